from pathlib import Path

import pytest

from brain.core.config import ModelConfig
from brain.models.native import llama_cpp
from brain.models.providers.llama_runner import LlamaRunner
from tests.support.packaging import script

llama_build = script("llama_build")


@pytest.fixture
def compiled(monkeypatch):
    """Stands in for ten minutes of pip."""
    builds = []

    def install(flags, *pip_flags):
        builds.append(flags)
        libraries = Path(pip_flags[pip_flags.index("--target") + 1], "llama_cpp", "lib")
        libraries.mkdir(parents=True)
        (libraries / "libllama.so").touch()

    monkeypatch.setattr(llama_build, "install", install)
    return builds


def test_a_gpu_build_is_made_once_apart_from_the_venv_and_stays_portable(compiled, tmp_path):
    cuda, again, vulkan = (
        llama_build.for_the_binary(tmp_path, flag) for flag in ("-DGGML_CUDA=on", "-DGGML_CUDA=on", "-DGGML_VULKAN=on")
    )
    assert cuda == again != vulkan and cuda.is_relative_to(tmp_path)
    assert compiled == [f"-DGGML_CUDA=on {llama_build.PORTABLE}", f"-DGGML_VULKAN=on {llama_build.PORTABLE}"]


def test_the_installed_build_is_taken_only_if_other_machines_can_run_it(compiled, tmp_path, monkeypatch):
    monkeypatch.setattr(llama_build, "is_portable", lambda: True)
    assert list(llama_build.for_the_binary(tmp_path, "").glob("libllama.*")) and not compiled
    monkeypatch.setattr(llama_build, "is_portable", lambda: False)
    assert llama_build.for_the_binary(tmp_path, "").is_relative_to(tmp_path) and compiled == [llama_build.PORTABLE]


@pytest.mark.parametrize("layers", [-1, 0, 20])
def test_gpu_layers_reach_llama_cpp(monkeypatch, tmp_path, layers):
    class Loading(Exception):
        pass

    def load(*_, n_gpu_layers, **__):
        raise Loading(n_gpu_layers)

    monkeypatch.setattr(llama_cpp, "Llama", load)
    with pytest.raises(Loading) as loading:
        LlamaRunner(tmp_path / "model.gguf", ModelConfig(gpu_layers=layers))
    assert loading.value.args == (layers,)

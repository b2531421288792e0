"""Pulling, against a stand-in for the model hub."""

import asyncio
import hashlib
import json

import pytest
from aiohttp import web

from brain.core.config import DEFAULT_MODEL, DEFAULT_MODEL_FILE, FALLBACK_MODEL, EncoderConfig, ModelConfig
from brain.core.errors import ModelError, ModelMissing
from brain.core.ports import no_progress
from brain.models.library import Library
from tests.support.checkpoints import tiny_bert
from tests.support.loopback import Server

WEIGHTS = bytes(range(256)) * 8192
CHOSEN = ModelConfig(model="acme/model")


class ModelHub(Server):
    def __init__(self):
        self.repos = {
            "acme/model": {"m-Q8_0.gguf": b"other", "m-Q4_K_M.gguf": WEIGHTS},
            FALLBACK_MODEL: {"f.gguf": b"fallback"},
        }
        self.refusal, self.offsets, self.after_half, self.corrupt = 403, [], [], False
        self.card, self.asked = None, []

    def routes(self):
        return [
            web.get("/api/models/{owner}/{name}", self._list),
            web.get("/{owner}/{name}/resolve/main/{file:.*}", self._file),
        ]

    def _repo(self, request):
        self.asked.append(request.path)
        return self.repos.get("{owner}/{name}".format(**request.match_info))

    async def _list(self, request):
        if not (files := self._repo(request)):
            return web.Response(status=self.refusal)
        siblings = [{"rfilename": name} for name in files]
        return web.json_response({"id": "x/y", "siblings": siblings, "cardData": self.card})

    async def _file(self, request):
        if request.match_info["file"] not in (files := self._repo(request) or {}):
            return web.Response(status=self.refusal)
        content = files[request.match_info["file"]]
        headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()}"', "X-Repo-Commit": "0" * 40}
        if request.method == "HEAD":
            return web.Response(body=content, headers=headers)
        if self.after_half == ["fail"] and self.offsets:
            return web.Response(status=500)
        self.offsets.append(start := request.http_range.start or 0)
        response = web.StreamResponse(status=206 if start else 200, headers=headers)
        response.content_length = len(content) - start
        await response.prepare(request)
        if self.after_half and not start:
            await response.write(content[: len(content) // 2])
            request.transport.close()
        else:
            await response.write((content[::-1] if self.corrupt else content)[start:])
        return response


@pytest.fixture
async def hub():
    async with ModelHub() as server:
        yield server


@pytest.fixture
def library(tmp_path, hub):
    return Library(tmp_path / "models", False, tmp_path, hub.url)


def pull(library, config, on_progress=no_progress, **options):
    return asyncio.to_thread(library.model, config, on_progress, **options)


async def test_a_pull_shows_progress_and_happens_once(library, hub):
    steps = []
    installed = await pull(library, CHOSEN, steps.append)
    assert installed.path.read_bytes() == WEIGHTS and (steps[-1].done, steps[-1].total) == (len(WEIGHTS),) * 2
    assert await pull(library, CHOSEN) == installed and hub.offsets == [0]


@pytest.mark.parametrize("then", ["serve", "fail"])
async def test_a_broken_download_resumes_where_it_stopped(library, hub, then):
    hub.after_half = [then]
    if then == "fail":
        with pytest.raises(ModelError, match="pull again to resume"):
            await pull(library, CHOSEN)
        assert library.find_model(CHOSEN) is None
        hub.after_half = []
    assert (await pull(library, CHOSEN)).path.read_bytes() == WEIGHTS
    assert len(hub.offsets) == 2 and hub.offsets[1] > 0


async def test_a_download_with_the_wrong_checksum_is_discarded(library, hub):
    hub.corrupt = True
    with pytest.raises(ModelError, match="did not match its checksum"):
        await pull(library, CHOSEN)
    assert not list(library.folder.rglob("*.gguf*"))


async def test_a_file_damaged_later_is_found_and_pulled_again(library):
    installed = await pull(library, CHOSEN)
    assert library.discard_damaged(installed, no_progress) == []
    installed.path.write_bytes(b"bit rot")
    assert library.discard_damaged(installed, no_progress) == ["m-Q4_K_M.gguf"]
    assert (await pull(library, CHOSEN)).path.read_bytes() == WEIGHTS


@pytest.mark.parametrize("refusal", [403, 404])
async def test_a_refused_default_falls_back_and_says_so_until_a_pull_gets_it(library, hub, refusal):
    hub.refusal, steps = refusal, []
    fallback = await pull(library, ModelConfig(), steps.append)
    assert (steps[0].fallback, steps[-1].fallback) == (None, FALLBACK_MODEL)
    assert fallback.name == FALLBACK_MODEL and f"the hub refused {DEFAULT_MODEL}" in fallback.note
    assert await pull(library, ModelConfig(), retry_default=True) == fallback

    hub.repos[DEFAULT_MODEL] = {DEFAULT_MODEL_FILE: b"default"}
    assert await pull(library, ModelConfig()) == fallback
    await pull(library, ModelConfig(), retry_default=True)
    assert (library.find_model(ModelConfig()).name, library.find_model(ModelConfig()).note) == (DEFAULT_MODEL, None)


async def test_a_passing_fault_or_another_refused_model_does_not_fall_back(library, hub):
    with pytest.raises(ModelError, match="refused acme/other"):
        await pull(library, ModelConfig(model="acme/other"))
    hub.refusal = 503
    with pytest.raises(ModelError, match="HTTP 503"):
        await pull(library, ModelConfig())
    assert hub.offsets == []


async def test_an_architecture_that_cannot_be_converted_is_refused_before_its_weights_are_pulled(library, hub):
    config = json.dumps({"model_type": "mamba"}).encode()
    hub.repos["acme/mamba"] = {"config.json": config, "tokenizer.json": b"{}", "model.safetensors": WEIGHTS}
    with pytest.raises(ModelError, match="its architecture is mamba"):
        await pull(library, ModelConfig(model="acme/mamba"))
    assert len(hub.offsets) == 2


async def test_offline_a_missing_model_is_named_and_one_copied_in_is_used(tmp_path, hub):
    library = Library(tmp_path, True, tmp_path, hub.url)
    with pytest.raises(ModelMissing, match="Xenova/all-MiniLM-L6-v2"):
        library.encoder(EncoderConfig(), no_progress)
    with pytest.raises(ModelMissing, match="acme/model"):
        await pull(library, CHOSEN)
    (tmp_path / "acme--model").mkdir()
    (tmp_path / "acme--model/mine.gguf").touch()
    assert (await pull(library, CHOSEN)).path.name == "mine.gguf" and hub.offsets == []


def test_a_path_to_a_gguf_is_used_as_it_is(tmp_path):
    library, config = Library(tmp_path / "models", True, tmp_path), ModelConfig(model="mine/Model.GGUF")
    with pytest.raises(ModelMissing, match="no model at"):
        library.model(config, no_progress)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/Model.GGUF").touch()
    assert library.model(config, no_progress).path == tmp_path / "mine/Model.GGUF"


async def test_an_encoder_with_no_onnx_file_is_converted_once_and_its_checkpoint_removed(library, hub):
    hub.repos["acme/bert"], config = tiny_bert(), EncoderConfig(model="acme/bert")
    installed = await asyncio.to_thread(library.encoder, config, no_progress)
    assert library.find_encoder(config) == installed and not list(library.folder.rglob("*.safetensors"))

    (installed.path / config.file).write_bytes(b"bit rot")
    assert library.discard_damaged(installed, no_progress) == [config.file]
    assert await asyncio.to_thread(library.encoder, config, no_progress) == library.find_encoder(config)


@pytest.mark.parametrize(
    ("settings", "file", "complaint"),
    [
        ({"model_type": "mpnet"}, {}, "its architecture is mpnet"),
        ({"pooling": "max_tokens"}, {}, "neither the mean of its tokens nor the first"),
        ({}, {"file": "misspelt.onnx"}, "refused acme/bert"),
    ],
)
async def test_an_encoder_that_would_not_work_is_refused_before_its_weights_are_pulled(
    library, hub, settings, file, complaint
):
    hub.repos["acme/bert"] = tiny_bert(**settings)
    with pytest.raises(ModelError, match=complaint):
        await asyncio.to_thread(library.encoder, EncoderConfig(model="acme/bert", **file), no_progress)
    assert not list(library.folder.rglob("*.safetensors"))

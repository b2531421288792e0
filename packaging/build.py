"""Builds dist/brain. With CMAKE_ARGS set, such as -DGGML_CUDA=on, it carries a llama.cpp built that way."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import llama_build
import onefile
from needs import Needs, needs_of

ROOT = Path(__file__).resolve().parent.parent
BUILD, TARGET = ROOT / "build", ROOT / "dist" / "brain"
MOST_BYTES = 150_000_000
_GPUS = {"cuda": "CUDA", "vulkan": "Vulkan", "hip": "HIP", "sycl": "SYCL"}


def collect(llama: Path) -> Path:
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level", "ERROR"]
    command += ["--distpath", BUILD, "--workpath", BUILD / "work", ROOT / "packaging" / "brain.spec"]
    # The one file is compressed anyway, so modules need not be inflated again at every import.
    settings = {"LLAMA_LIBRARIES": str(llama), "PYINSTALLER_ZLIB_COMPRESSION_LEVEL": "0"}
    if subprocess.run(command, env=os.environ | settings).returncode:
        sys.exit("PyInstaller failed; see the lines above.")
    return BUILD / "bundle"


def slim(libraries: Path) -> None:
    """Only Python's own files are stripped: `strip` can break the libraries that wheels have patched."""
    own = [*libraries.glob("libpython*.so*"), *libraries.glob("python3*/lib-dynload/*.so")]
    if own:
        subprocess.run(["strip", "--strip-debug", *own], check=True)
    first_with: dict[bytes, Path] = {}
    for path in sorted((libraries / "llama_cpp" / "lib").iterdir()):  # a wheel has a copy for each of a library's names
        with path.open("rb") as file:
            first = first_with.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
        if first != path:
            path.unlink()
            path.symlink_to(first.name)


def gpus_in(llama: Path) -> list[str]:
    return [name for backend, name in _GPUS.items() if any(llama.glob(f"libggml-{backend}.so*"))]


def description(needs: Needs, gpus: list[str]) -> str:
    major, minor = needs.glibc
    wanted = ", ".join([f"glibc {major}.{minor} or later", *needs.libraries])
    runs_on = " and ".join(["the CPU", *gpus])
    return f"Needs x86-64 Linux with AVX2, {wanted}. Models run on {runs_on}."


def check(binary: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="brain-build-") as folder:
        if subprocess.run([binary, "--check-bundle"], env={"HOME": folder}).returncode:
            sys.exit("dist/brain cannot load all of Brain; a missing module goes in packaging/brain.spec.")


def main() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit("The one file is built on and for x86-64 Linux; here, install Brain with `make run` or pip.")
    for folder in (BUILD, TARGET.parent):
        folder.mkdir(exist_ok=True)
    print("[1/4] Compiling the launcher", flush=True)
    launcher = onefile.compile_launcher(BUILD / "launcher")
    print("[2/4] Finding a llama.cpp that other machines can run", flush=True)
    llama = llama_build.for_the_binary(BUILD / "llama", os.environ.get("CMAKE_ARGS", ""))
    print("[3/4] Collecting Python, Brain and its libraries, which takes a minute or two", flush=True)
    bundle = collect(llama)
    slim(bundle / "_internal")
    print("[4/4] Packing and checking", flush=True)
    needs, gpus = needs_of(bundle), gpus_in(llama)
    (bundle / "_internal" / "build.txt").write_text(description(needs, gpus))
    room = onefile.write(launcher, bundle, needs.glibc, TARGET)
    shutil.rmtree(bundle)
    if not gpus:  # a builder need not have the GPU's driver
        check(TARGET)

    size = TARGET.stat().st_size
    print(f"dist/brain is {size / 1e6:.0f} MB, and {room / 1e6:.0f} MB unpacked. {description(needs, gpus)}")
    print(f"That glibc is needed by {', '.join(needs.because_of[:5])}. To lower it, build on an older system.")
    if size > MOST_BYTES and not gpus:
        sys.exit(f"That is over the limit of {MOST_BYTES // 10**6} MB; exclude something in packaging/brain.spec.")


if __name__ == "__main__":
    main()

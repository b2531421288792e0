"""Installs the pinned llama-cpp-python, which pip builds from source, and shows how the build is going.

On x86-64 it is built for AVX2 and no further, so that one cached wheel serves the checkout and `dist/brain`.
Set CMAKE_ARGS to build it another way. With --portable, a build that other machines could not run is replaced.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import deque
from pathlib import Path

PORTABLE = (
    "-DGGML_NATIVE=OFF -DGGML_AVX=ON -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON -DGGML_BMI2=ON -DLLAVA_BUILD=OFF"
)


def has_avx2() -> bool:
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and " avx2" in cpu.read_text()


def is_portable() -> bool:
    ask = "import llama_cpp; print(llama_cpp.llama_print_system_info())"
    features = subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True).stdout
    return "AVX2 = 1" in features and not re.search(r"(AVX512\w*|AVX_VNNI|AMX\w*) = 1", features)


def pinned() -> str:
    lock = (Path(__file__).parent.parent / "requirements.lock").read_text()
    (pin,) = re.findall(r"^llama.cpp.python==\S+", lock, re.MULTILINE)
    return pin


def install(cmake_args: str, *pip_flags: str) -> None:
    print("Unless pip has it cached, this compiles for five to ten minutes on two cores.", flush=True)
    environment = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 2)} | os.environ | {"CMAKE_ARGS": cmake_args}
    command = [sys.executable, "-m", "pip", "install", "--verbose", "--no-deps", *pip_flags, pinned()]
    last_lines: deque[str] = deque(maxlen=40)
    shown = -1
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as pip:
        for line in pip.stdout or ():
            last_lines.append(line[:300].rstrip())
            if step := re.match(r"\s*\[\s*(\d+)(?:/(\d+)|%)\]", line):
                percent = 100 * int(step[1]) // int(step[2] or 100)
                if percent // 5 != shown:
                    shown = percent // 5
                    print(f"  compiling llama.cpp: {percent}%", flush=True)
    if pip.returncode:
        has_compiler = shutil.which("c++") or shutil.which("g++")
        advice = "see the lines above" if has_compiler else "install a C++ compiler (on Debian, build-essential)"
        sys.exit("\n".join([*last_lines, f"Could not build llama.cpp; {advice}."]))


def for_the_binary(builds: Path, cmake_args: str) -> Path:
    """The folder of llama.cpp's libraries: the installed ones if they will do, and otherwise a build kept apart."""
    if not cmake_args and is_portable():
        return Path(sysconfig.get_path("platlib"), "llama_cpp", "lib")
    flags = f"{cmake_args} {PORTABLE}".strip()  # the last value of a flag wins, and the launcher checks for just these
    target = builds / hashlib.sha256(f"{pinned()} {flags}".encode()).hexdigest()[:12]
    libraries = target / "llama_cpp" / "lib"
    if not (libraries / "libllama.so").exists():
        print(f"Building llama.cpp with {flags}", flush=True)
        install(flags, "--no-cache-dir", "--upgrade", "--target", str(target))  # pip's cache knows nothing of flags
    return libraries


if __name__ == "__main__":
    if "--portable" not in sys.argv:
        install(os.environ.get("CMAKE_ARGS", PORTABLE if has_avx2() else ""))
    elif has_avx2() and not is_portable():
        install(PORTABLE, "--force-reinstall", "--no-cache-dir")

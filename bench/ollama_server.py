"""A real Ollama of a benchmark's own, serving one GGUF file."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import ollama

from tests.support.loopback import closed_port_url

NAME = "brain-bench"
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


@dataclass(frozen=True)
class Ollama:
    url: str
    pid: int
    version: str

    def cpu_seconds(self) -> float:
        """Of the server and of the runner that it starts, which share a process group."""
        ticks = 0
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                fields = stat.read_text().rpartition(")")[2].split()
                ticks += int(fields[11]) + int(fields[12]) if int(fields[2]) == self.pid else 0
        return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(executable: str, gguf: Path) -> Iterator[Ollama]:
    if not shutil.which(executable):
        sys.exit(f"There is no {executable} to compare with; install Ollama, or give its path with --ollama.")
    url = closed_port_url()
    with tempfile.TemporaryDirectory(prefix="brain-bench-") as folder:
        own = {"HOME": folder, "OLLAMA_MODELS": folder, "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        with subprocess.Popen([executable, "serve"], env=os.environ | own, process_group=0, **quiet) as server:
            try:
                version = _version(url)
                with ollama.Client(url) as client:
                    # Its repeat penalty is turned off, as Brain's is, so that both write the same words.
                    files, parameters = {gguf.name: client.create_blob(gguf)}, {"repeat_penalty": 1.0}
                    client.create(NAME, files=files, template=CHATML, parameters=parameters)
                yield Ollama(url, server.pid, version)
            finally:
                server.terminate()


def _version(url: str) -> str:
    for _ in range(300):
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/api/version").json()["version"]
        time.sleep(0.1)
    sys.exit("Ollama did not start within 30 seconds; run `ollama serve` to see why.")

"""How long `brain status` takes from the one file, beside the same command in this environment."""

import argparse
import asyncio
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.harness import fresh_brain, is_idle
from tests.support.loopback import until
from tests.support.process import Command

SETTINGS = 'offline = true\n[models.main]\nmodel = "HuggingFaceTB/SmolLM2-135M-Instruct"'


def timed(brain: Command, command: list[object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, env=brain.environment, cwd=brain.home.path, capture_output=True, text=True)
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    if not done.stdout:  # a fault makes `status` exit non-zero, and is still an answer
        sys.exit(done.stderr)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(brain: Command, title: str, commands: dict[str, list[object]], runs: int) -> None:
    """They take turns, so that whatever else the machine is doing falls on all alike."""
    rounds = [[timed(brain, command) for command in commands.values()] for _ in range(runs)]
    print(f"\n{title:<44}{'median':>9}{'slowest':>9}{'CPU':>9}")
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        clock, cpu = zip(*times, strict=True)
        print(f"  {name:<42}{statistics.median(clock):>8.3f}s{max(clock):>8.3f}s{statistics.median(cpu):>8.3f}s")


async def measure(binary: Path, runs: int) -> None:
    with tempfile.TemporaryDirectory(prefix="brain-startup-") as cache, fresh_brain([str(binary)]) as brain:
        brain.environment["BRAIN_CACHE"] = cache
        brain.configure(SETTINGS)
        status = {"one file": [binary, "status"], "this environment": [sys.executable, "-m", "brain", "status"]}
        first, _ = timed(brain, status["one file"])
        timed(brain, status["this environment"])
        print(
            f"{binary.name} is {binary.stat().st_size / 1e6:.0f} MB. Its first run, which unpacks, took {first:.2f}s."
        )

        (unpacked,) = Path(cache).glob("*/*/brain")
        floors = {
            "one file": [binary, "--version"],
            "the same without the launcher": [unpacked, "--version"],
            "this environment's Python, doing nothing": [sys.executable, "-c", "print()"],
        }
        compare(brain, "Before Brain's imports (--version)", floors, runs)
        compare(brain, "status, with the service stopped", status, runs)
        async with brain.service():
            await until(lambda: is_idle(brain), 120)
            compare(brain, "status, with the service running", status, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "dist/brain")
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    if not options.binary.is_file():
        sys.exit(f"There is no {options.binary}; run `make binary`.")
    asyncio.run(measure(options.binary.resolve(), options.runs))


if __name__ == "__main__":
    main()

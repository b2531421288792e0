"""Four processes race for each of 1,000 cards: through the board's claim, and through a read and then a write.

Every race starts at a barrier. With `--commands`, that many more are run through `brain board claim` itself.
"""

import argparse
import asyncio
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.harness import fresh_brain, with_brain
from tests.support.races import WAYS, command_race, race


def report(name: str, winners: list[list[str]], seconds: float) -> None:
    counts, wins = Counter(min(len(each), 2) for each in winners), Counter(n for each in winners for n in each)
    print(
        f"{name:<16} {len(winners):>5} races: {counts[1]} with one winner, {counts[2]} with several, {counts[0]} with "
        f"none; wins by process {'/'.join(str(wins[each]) for each in sorted(wins))}; {seconds:.0f} s"
    )


async def main(options: argparse.Namespace) -> None:
    print(f"{options.processes} processes on {os.cpu_count()} cores")
    for way in WAYS:
        with tempfile.TemporaryDirectory(prefix="brain-bench-") as folder:
            started = time.perf_counter()
            winners, _ = await race(Path(folder), way, options.races, options.processes)
            report(way, winners, time.perf_counter() - started)
    if options.commands:
        with fresh_brain(options.brain) as brain:
            started = time.perf_counter()
            results = [await command_race(brain, f"race {n}", options.processes) for n in range(options.commands)]
            winners = [[name for name, result in each.items() if result.code == 0] for each in results]
            report("the command", winners, time.perf_counter() - started)


if __name__ == "__main__":
    parser = with_brain(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--races", type=int, default=1000)
    parser.add_argument("--processes", type=int, default=4)
    parser.add_argument("--commands", type=int, default=5)
    asyncio.run(main(parser.parse_args()))

"""What a backup costs a service that is writing, beside the same writing alone; and a restore's and export's cost."""

import argparse
import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable
from itertools import count
from pathlib import Path

from bench.harness import megabytes, percentile
from brain.core.box_settings.backup import BackupConfig
from brain.core.clock import SystemClock
from brain.core.home import Home
from brain.core.tasks import cancel_and_wait
from brain.core.values import Message
from brain.ops.backup import back_up
from brain.store.store import Store, open_store

_WORDS = [f"word{number}" for number in range(20_000)]
_numbers = count()
_chance = random.Random(1)


def message() -> Message:
    number = next(_numbers)
    text = " ".join(_chance.choices(_WORDS, k=20))
    return Message(f"C{number % 200}", f"{1_700_000_000 + number}.000100", "U1", "Noor", text)


async def fill(store: Store, messages: int, gigabytes: float) -> None:
    """The rest of the size is random vectors, which are what a large database mostly is."""
    for _ in range(messages // 5000):
        await store.messages.save_many([message() for _ in range(5000)])
    while store.db.path.stat().st_size < gigabytes * 1e9:
        await store.db.write_many("INSERT INTO vectors (embedding) VALUES (randomblob(384))", [()] * 50_000)
    await store.db.empty_log()


async def while_writing(store: Store, label: str, work: Awaitable[object]) -> None:
    writes, lags, memory = [], [], []

    async def write() -> None:
        while True:
            started = time.perf_counter()
            await store.messages.save(message())
            writes.append((rested := time.perf_counter()) - started)
            await asyncio.sleep(0.01)
            lags.append(time.perf_counter() - rested - 0.01)
            memory.append(megabytes(os.getpid()))

    writing, started = asyncio.create_task(write()), time.perf_counter()
    await work
    await cancel_and_wait(writing)
    print(
        f"{label}: {time.perf_counter() - started:.0f} s, {max(memory):.0f} MB; "
        f"a write takes {percentile(writes, 0.99) * 1e3:.0f} ms at p99, and the loop is late by "
        f"{percentile(lags, 0.99) * 1e3:.0f} ms at p99 and {max(lags) * 1e3:.0f} ms at worst"
    )


def command(home: Home, *words: str) -> None:
    started, environment = time.perf_counter(), os.environ | {"BRAIN_HOME": str(home.path)}
    process = subprocess.Popen([sys.executable, "-m", "brain", *words], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"brain {words[0]}: {time.perf_counter() - started:.0f} s, {usage.ru_maxrss / 1e3:.0f} MB")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument("--gigabytes", type=float, default=2)
    options, clock = parser.parse_args(), SystemClock()
    with tempfile.TemporaryDirectory() as folder:
        home, file = Home(Path(folder), Path(folder)), Path(folder, "backup.zip")
        async with open_store(home.database, clock) as store:
            await fill(store, options.messages, options.gigabytes)
            await while_writing(store, "No backup", asyncio.sleep(20))
            await while_writing(store, "A backup", back_up(home, BackupConfig(), store, clock, file))
        print(f"Database {home.database.stat().st_size / 1e9:.2f} GB, backup {file.stat().st_size / 1e9:.2f} GB")
        command(home, "export")
        command(home, "restore", str(file), "--yes")


if __name__ == "__main__":
    asyncio.run(main())

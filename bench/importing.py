"""The rate and memory of `brain import`, beside the bare encoder on the same texts."""

import asyncio
import os
import subprocess
import time
from pathlib import Path

from bench.harness import arguments, fresh_brain, messages_in
from brain.core.config import Config
from brain.core.home import Home
from brain.models.catalogue import Models


async def bare_encoder(export: Path, home: Home) -> float:
    """At its best: loaded beforehand, with every text at hand to sort by length, and nothing to store."""
    texts = [message.text for message in messages_in(export)]
    models = Models(Config(), home)
    await models.encoder.encode(texts[:500])
    started = time.perf_counter()
    await models.encoder.encode(texts)
    seconds = time.perf_counter() - started
    await models.close()
    return len(texts) / seconds


async def main() -> None:
    options = arguments(__doc__).parse_args()
    export = options.data / "irc-train.zip"
    with fresh_brain(options.brain) as brain:
        assert (await brain("search", "pulls the encoder if need be")).code == 0
        started = time.perf_counter()
        command = [*brain.executable, "import", export]
        process = subprocess.Popen(command, env=brain.environment, cwd=brain.home.path, stderr=subprocess.DEVNULL)
        _, code, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        (status,) = (await brain("status", "--json")).objects
        assert code == 0 and status["unindexed"] == 0
        rate, bare = status["messages"] / seconds, await bare_encoder(export, brain.home)
    print(f"baseline, the bare encoder: {bare:.0f} messages/s")
    print(f"brain import, start to exit: {rate:.0f} messages/s, {rate / bare:.0%} of that")
    print(f"peak memory: {usage.ru_maxrss * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    asyncio.run(main())

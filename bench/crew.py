"""Seven agents in the built-in chat, for the team's benchmarks."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from brain.core.audience import OPERATOR
from brain.core.home import Home
from brain.core.values import Message, MessageKey
from brain.surfaces.chat.surface import channel_id
from tests.support.loopback import until
from tests.support.rig import Rig
from tests.support.team import staffed

ROOM = channel_id("general")
PATIENCE_SECONDS = 1800


@asynccontextmanager
async def crew(*, local: bool = False, parallel: int = 7, agents: int = 7, **team: object) -> AsyncIterator[Rig]:
    """With the `local` model and the real encoder, or else with a scripted model."""
    with tempfile.TemporaryDirectory(prefix="brain-bench-") as folder:
        rig = staffed(Rig(Home(Path(folder), Home.from_environment().models)), agents, parallel, **team)
        if local:
            rig.model = rig.encoder = None
            rig.settings["models"] = {}
        try:
            await rig.start()
            await rig.parts.models.main.loader.ready()
            await rig.parts.models.encoder.loader.ready()
            yield rig
        finally:
            await rig.stop()


async def thread_after(rig: Rig, request: str) -> list[Message]:
    """The agents' posts, once they have all fallen silent."""
    store, ts = rig.store, await rig.control.chat_send(channel=ROOM, text=request)

    async def is_quiet() -> bool:
        if await store.turn_history.count_running():
            return False
        async with store.transaction():  # so that work cannot pass from one queue to another during the look
            return not (await store.inbox.size() or await store.turns.open() or await store.outbox.size())

    await until(is_quiet, PATIENCE_SECONDS)
    return [post for post in await store.messages.thread(OPERATOR, MessageKey(ROOM, ts)) if post.own]

"""The one message that shows a slow turn's place in the queue, and then how far it is."""

import asyncio
from collections.abc import Callable

from brain.core.config import TurnsConfig
from brain.core.ports import Action
from brain.core.text import plural
from brain.core.values import Reply
from brain.engine.surfaces import Surfaces
from brain.engine.work import accounts
from brain.engine.work.work import Work
from brain.store.outbox import Purpose, SendState
from brain.store.store import Store
from brain.store.turns import Turn

_LOOK_SECONDS = 0.25
_UPDATE_SECONDS = 1.5  # Slack takes about 50 updates a minute
_ELSEWHERE = "This is with me, and I'll answer here."


def _queued(busy: int) -> str:
    if busy:
        return f"I'm busy with {plural(busy, 'other question')}. Yours is in the queue, and I'll answer here."
    return "My model is busy or still loading. I'll answer here."


class ProgressLine:
    def __init__(self, store: Store, surfaces: Surfaces, config: TurnsConfig, turn: Turn) -> None:
        self.work: Work | None = None
        self.is_elsewhere = False  # an outside agent has the turn
        self._store, self._surfaces, self._config, self._turn = store, surfaces, config, turn
        self._shown = ""

    async def run(self, others: Callable[[], int]) -> None:
        loop = asyncio.get_running_loop()
        started = loop.time()
        while True:
            await asyncio.sleep(_UPDATE_SECONDS if self._shown else _LOOK_SECONDS)
            work, waited = self.work, loop.time() - started
            if work and work.seconds > 0:
                is_due = self._shown or max(waited, work.seconds) >= self._config.progress_seconds
                if is_due and not work.desk.scheduled and (work.desk.point.entries or not self._turn.optional):
                    await self._show_work(work, work.coming)
            elif waited >= self._config.queue_notice_seconds and not self._turn.optional and not self._shown:
                await self._show(_ELSEWHERE if self.is_elsewhere else _queued(others()))

    async def rest(self) -> None:
        if self.work and await self._post():
            await self._show_work(self.work, "waiting for approval")

    async def _show_work(self, work: Work, coming: str) -> None:
        await self._show(accounts.progress(work.notes_found, await self._store.calls.of(self._turn.id), coming))

    async def _show(self, text: str) -> None:
        if text == self._shown:
            return
        self._shown, body = text, self._surfaces[self._turn.surface].render(Reply(text))[0]
        async with self._store.transaction():
            if not await self._store.turns.is_open(self._turn):
                return
            if post := await self._post():
                await self._store.outbox.rewrite(post, body)
            else:
                await self._store.outbox.add(self._turn, Purpose.NOTICE, Action.POST, body)

    async def _post(self) -> str | None:
        posts = await self._store.outbox.posts_of(self._turn.id, Purpose.NOTICE)
        return next((post.outgoing.id for post in reversed(posts) if post.state is not SendState.DROPPED), None)

"""Several servers that hold one model: the least busy takes a turn and keeps it, and another takes over if it fails."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Mapping
from contextvars import Context
from itertools import count

from brain.core.config import ModelConfig
from brain.core.errors import ModelError, PromptTooLong
from brain.core.ports import OnProgress
from brain.core.tasks import cancel_and_wait
from brain.core.values import MessageKey
from brain.models import errand
from brain.models.chat import OnText, Output, Request, StartsOver
from brain.models.providers.pool_member import Member
from brain.models.providers.server import LONGEST_PAUSE_SECONDS, TRIES, Declined, ServerBusy, server_urls
from brain.models.spacing import Spacing
from brain.models.tokens import estimate_tokens

_THREADS_KNOWN = 5000
_STRAGGLER_SECONDS = 1.0  # how long a start waits for the other servers, once one has answered


class ServerPool:
    def __init__(
        self, config: ModelConfig, spacings: Mapping[str, Spacing] | None = None, calls: Counter[str] | None = None
    ) -> None:
        """`calls` counts those under way by address, and is shared by all the models that a server may hold."""
        self.on_change: Callable[[str], None] = lambda sentence: None
        self._parallel, self._calls = config.parallel, Counter[str]() if calls is None else calls
        self._members = [
            Member(config.model_copy(update={"url": url}), (spacings or {}).get(shown), self._changed)
            for url, shown in zip(config.urls or (None,), server_urls(config), strict=True)
        ]
        self._threads: OrderedDict[MessageKey, str] = OrderedDict()
        self._watchers: list[asyncio.Task[None]] = []
        self._news = asyncio.Event()
        self._ticks = count(1)

    @property
    def slots(self) -> int:
        return self._parallel * max(1, sum(member.fault is None for member in self._members))

    @property
    def is_down(self) -> bool:
        return all(member.fault for member in self._members)

    @property
    def faults(self) -> list[str]:
        return [member.fault for member in self._members if member.fault]

    async def load(self, on_progress: OnProgress) -> None:
        """One server is enough to start with."""
        if not self._watchers:
            self._watchers = [asyncio.create_task(member.watch(), context=Context()) for member in self._members]
            while not (self.is_down or any(member.is_up for member in self._members)):
                await self._news.wait()
            await self._stragglers()
            if self.is_down:
                raise self._all_failed()
        elif not await self._usable(()):
            raise self._all_failed()

    async def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    async def generate(self, request: Request, on_text: OnText) -> Output:
        work, rounds = errand.current.get() or errand.Errand(), 1
        failed: dict[Member, ModelError] = {}
        while True:
            if member := await self._free_member(work, failed):
                try:
                    return await self._call(member, work, request, on_text)
                except (PromptTooLong, Declined):  # any other server would say the same
                    raise
                except ModelError as error:
                    failed[member] = error
                    if isinstance(on_text, StartsOver):
                        on_text.start_over()
                    elif member.broke_off:
                        raise
                    continue
            busy = {each: error for each, error in failed.items() if isinstance(error, ServerBusy)}
            pause = min((rounds / 2 if e.retry_after is None else e.retry_after for e in busy.values()), default=None)
            if pause is None or pause > LONGEST_PAUSE_SECONDS or (rounds := rounds + 1) > TRIES:
                raise self._all_failed(*failed.values())
            await asyncio.sleep(pause)
            failed = {each: error for each, error in failed.items() if each not in busy}

    async def close(self) -> None:
        await cancel_and_wait(*self._watchers)
        for member in self._members:
            await member.close()

    async def _call(self, member: Member, work: errand.Errand, request: Request, on_text: OnText) -> Output:
        work.servers[self], member.last_used = member.url, next(self._ticks)
        if work.thread:
            self._threads[work.thread] = member.url
            self._threads.move_to_end(work.thread)
            if len(self._threads) > _THREADS_KNOWN:
                self._threads.popitem(last=False)
        member.calls += 1
        member.background_calls += work.is_background
        self._calls[member.url] += 1
        try:
            return await member.generate(request, on_text)
        finally:
            member.calls -= 1
            member.background_calls -= work.is_background
            self._calls[member.url] -= 1
            self._wake()

    async def _free_member(self, work: errand.Errand, failed: Collection[Member]) -> Member | None:
        """A turn waits for its own server, but not behind background work. A follow-up only prefers its thread's."""
        while usable := await self._usable(failed):
            own = [each for each in usable if each.url == work.servers.get(self) and not each.background_calls]
            if free := [member for member in own or usable if member.calls < self._parallel]:
                warm = work.servers.get(self) or (work.thread and self._threads.get(work.thread))
                return min(free, key=lambda each: (each.url != warm, self._calls[each.url], each.last_used))
            await self._news.wait()
        return None

    async def _usable(self, failed: Collection[Member]) -> list[Member]:
        """With none up, the others are asked now, and any that answers at all is worth a try."""
        untried = [member for member in self._members if member not in failed]
        if up := [member for member in untried if member.is_up]:
            return up
        answers = await asyncio.gather(*(member.answers() for member in untried))
        return [member for member, answered in zip(untried, answers, strict=True) if answered]

    async def _stragglers(self) -> None:
        try:
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                while not all(member.is_up or member.fault for member in self._members):
                    await self._news.wait()
        except TimeoutError:
            return

    def _all_failed(self, *errors: ModelError) -> ModelError:
        cause = str(errors[-1]) if errors else next(iter(self.faults), "")
        several = len(self._members) > 1
        return ModelError(f"None of the {len(self._members)} model servers answers. {cause}" if several else cause)

    def _changed(self, sentence: str) -> None:
        self._wake()
        if sentence:
            self.on_change(sentence)

    def _wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

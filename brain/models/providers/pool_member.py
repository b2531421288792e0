"""One server of a pool, and its health."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from brain.core.config import ModelConfig
from brain.core.errors import ModelError, PromptTooLong
from brain.models.chat import TRIAL, OnText, Output, Request
from brain.models.providers.server import Declined, RateLimited, ServerProvider, Unreachable, server_url
from brain.models.spacing import Spacing

log = logging.getLogger(__name__)

_MISSES_TO_ABANDON = 2
_TRIAL = replace(TRIAL, max_tokens=1)


@dataclass(eq=False)
class _Call:
    abandon: asyncio.Timeout
    misses: int = 0  # checks that its server has failed since it last wrote
    has_written: bool = False


class Member:
    def __init__(self, config: ModelConfig, spacing: Spacing | None, on_change: Callable[[str], None]) -> None:
        self.url = server_url(config) or ""
        self.is_up = False  # with no fault either, it has yet to be checked
        self.fault: str | None = None
        self.calls = self.background_calls = self.last_used = 0
        self.broke_off = False  # its last failure came after some text
        self._provider, self._seconds = ServerProvider(config, spacing, tries=1), config.health_seconds
        self._on_change = on_change
        self._under_way: set[_Call] = set()
        self._owes_a_trial = False  # a server may pass every check, and still hang or fail in each call

    async def watch(self) -> None:
        while True:
            if not await self.answers():
                self._abandon_the_silent()
            elif self._owes_a_trial:
                await self._try_out()
            await asyncio.sleep(self._seconds)

    async def answers(self) -> bool:
        try:
            await self._provider.probe()
        except ModelError as error:
            self._take_out(str(error))
        except Exception as error:  # whatever is at that address may send anything, and the watch must go on
            log.debug("A health check failed.", exc_info=True)
            self._take_out(f"The model server at {self.url} gave an odd answer ({type(error).__name__}); check it.")
        else:
            for call in self._under_way:
                call.misses = 0
            if not self._owes_a_trial:
                self._bring_back()
            return True
        return False

    async def generate(self, request: Request, on_text: OnText) -> Output:
        call = _Call(asyncio.timeout(None))

        def forward(piece: str) -> None:
            call.misses, call.has_written = 0, True
            on_text(piece)

        try:
            async with call.abandon:
                self._under_way.add(call)
                output = await self._provider.generate(request, forward)
        except TimeoutError:
            self.broke_off = call.has_written
            raise ModelError(self.fault or f"The model server at {self.url} hung; check its log.") from None
        except ModelError as error:
            self.broke_off = call.has_written
            if not isinstance(error, PromptTooLong | Declined | RateLimited):
                self._owes_a_trial = not isinstance(error, Unreachable)
                self._take_out(str(error))
            raise
        finally:
            self._under_way.discard(call)
        self._owes_a_trial = False
        self._bring_back()
        return output

    async def close(self) -> None:
        await self._provider.close()

    async def _try_out(self) -> None:
        try:
            await self._provider.generate(_TRIAL, lambda piece: None)
        except (Declined, RateLimited):
            pass  # it is at work, though not on so short a reply
        except Exception:
            log.debug("A model server failed its trial.", exc_info=True)
            return
        self._owes_a_trial = False
        self._bring_back()

    def _abandon_the_silent(self) -> None:
        """Sooner than `timeout_seconds`, which has to allow for a long prompt on a healthy server."""
        for call in self._under_way:
            call.misses += 1
            if call.misses >= _MISSES_TO_ABANDON and call.abandon.when() is None:
                call.abandon.reschedule(0)

    def _take_out(self, fault: str) -> None:
        is_news, self.is_up, self.fault = self.fault is None, False, fault
        if is_news:
            self._on_change(f"A model server is out of use. {fault}")

    def _bring_back(self) -> None:
        if not self.is_up:
            was_out, self.is_up, self.fault = self.fault is not None, True, None
            self._on_change(f"The model server at {self.url} is back in use." if was_out else "")

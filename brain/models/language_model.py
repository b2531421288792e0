"""A provider with the guarantees that the engine relies on, whichever provider it is."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from brain.core.config import ModelConfig
from brain.core.errors import LocalOnly, ModelError, OverBudget, PromptTooLong
from brain.core.metering import Use
from brain.core.text import clean
from brain.models import errand, witness
from brain.models.chat import Completion, CountsSteps, GivesOdds, Odds, OnText, Provider, Request
from brain.models.finishing import VisibleStream, checked
from brain.models.hooks import Hooks
from brain.models.listing import in_full
from brain.models.loading import Loader, LoadState
from brain.models.providers.pool import ServerPool
from brain.models.reasoning import without_reasoning
from brain.models.structured import Malformed, is_step, spelled_out

log = logging.getLogger(__name__)

_TEMPLATE_TOKENS = 6  # a chat template's markers around one message
_MIN_REPLY_TOKENS = 16
_REST_SECONDS = 30.0  # for a model with no health checks, while its fallback answers
_RETIRING_SECONDS = 0.1


class LanguageModel:
    def __init__(self, config: ModelConfig, provider: Provider, fallback: "LanguageModel | None" = None) -> None:
        self.config, self.fallback, self.hooks = config, fallback, Hooks()
        self.on_slots: Callable[[int], None] = lambda slots: None
        self.loader = Loader(lambda on_progress: self._provider.load(on_progress))
        self.on_use: Callable[[Use], None] = lambda use: None
        self.before_call: Callable[[], Awaitable[None]] | None = None  # may refuse it
        self._provider = provider
        self._in_use: list[Provider] = []  # once for each call under way
        self._retiring: set[asyncio.Task[None]] = set()
        self._failed_at = float("-inf")
        self._join_up()

    def take_over(self, other: "LanguageModel") -> None:
        """Becomes that model. A call under way ends on the old one, which is closed after it."""
        old, self._provider, self.config = self._provider, other._provider, other.config
        self.loader.adopt(other.loader)
        old_fallback, self.fallback, self._failed_at = self.fallback, other.fallback, float("-inf")
        self._join_up()
        self._retiring.add(task := asyncio.create_task(self._retire(old, old_fallback)))
        task.add_done_callback(self._retiring.discard)

    def serve_under(self, hooks: Hooks, table: str) -> None:
        """`table` is where the config has it."""
        self.hooks, self.loader.table = hooks, table
        self._join_up()

    @property
    def slots(self) -> int:
        """How many calls it can take at once, as things stand."""
        if self.fallback and self._pool and self._pool.is_down:
            return self.fallback.slots
        return self._pool.slots if self._pool else self.config.slots

    @property
    def server_faults(self) -> list[str]:
        faults = [self.loader.worded(fault) for fault in (self._pool.faults if self._pool else ())]
        if self.fallback:
            faults += self.fallback.server_faults
            if (self.loader.fault or self._is_out) and not self.fallback.loader.fault:
                faults.append(
                    f"{self.config.model} is out of order, so {_called(self.fallback.config)} answers in its place."
                )
        return faults

    async def serving(self) -> "LanguageModel":
        """This model or its fallback, loaded: the one that may and can take the current errand's next call."""
        work, bar = errand.current.get() or errand.undeclared(), await self.hooks.bar()
        fallback = self.fallback if self.fallback and (self.fallback.config.is_local or not bar) else None
        why = work.given_up.get(self) if self.fallback else None
        if bar and not self.config.is_local:
            why = f"{self.config.model} is remote."
        elif fallback and self._is_out:
            why = why or self.loader.fault or self.server_faults[0]
        if why is None:
            try:
                await self.loader.ready()
            except ModelError as error:
                if self.fallback is None:
                    raise
                self._failed_at, why = time.monotonic(), str(error)
            else:
                return self
        work.given_up[self] = why
        if fallback is None:
            raise _no_local_model(bar, why)
        if self not in work.on_record:
            work.on_record.add(self)
            why = f"{bar}, and {why}" if bar and not self.config.is_local else why
            self.hooks.record(f"Fell back from {self.config.model} to {_called(fallback.config)}: {why}", work.about)
        try:
            await fallback.loader.ready()
        except ModelError as error:
            if bar:
                raise _no_local_model(bar, str(error)) from error
            raise
        return fallback

    @property
    def prompt_room(self) -> int:
        """The most that a prompt may take and still leave room for an answer."""
        return self.config.window - min(self.config.longest_reply, self.config.window // 4)

    @property
    def gives_odds(self) -> bool:
        return isinstance(self._provider, GivesOdds)

    async def count_tokens(self, text: str) -> int:
        await self.loader.ready()
        with self._using() as provider:
            return await provider.count_tokens(text)

    async def count_prompt(self, request: Request) -> int:
        await self.loader.ready()
        with self._using() as provider:
            if is_step(request) and isinstance(provider, CountsSteps):
                return await provider.count_step(request)
        plain = spelled_out(request, listing=in_full)
        text = "\n".join([plain.system, *(message.text for message in plain.messages)])
        return await self.count_tokens(text) + _TEMPLATE_TOKENS * (len(plain.messages) + 2)

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        """`on_text` gets the whole visible text so far, since a late closing tag can take some of it back."""
        if self.fallback is None:
            return await self._complete(request, on_text)
        with errand.running(errand.current.get() or errand.undeclared()) as work:
            if work.refits_for is self or await self.serving() is self:
                try:
                    return await self._complete(request, on_text)
                except (PromptTooLong, OverBudget):
                    raise
                except ModelError as error:
                    self._failed_at, work.given_up[self] = time.monotonic(), str(error)
                    if work.refits_for is self:
                        raise errand.FellBack(str(error)) from error
            model = await self.serving()
            longest = min(request.max_tokens, model.config.longest_reply)
            return await model.complete(replace(request, max_tokens=longest), on_text)

    async def _complete(self, request: Request, on_text: OnText | None) -> Completion:
        if self.before_call:
            await self.before_call()
        prompt_tokens = await self.count_prompt(request)
        room = self.config.window - prompt_tokens
        if room < _MIN_REPLY_TOKENS:
            raise PromptTooLong(
                f"The prompt takes about {prompt_tokens:,} tokens and the model's window is {self.config.window:,}; "
                "shorten it, or raise models.main.context_tokens."
            )
        request = replace(request, max_tokens=min(request.max_tokens, room))
        onlooker, started = witness.current.get(), time.perf_counter()
        stream = VisibleStream(on_text or (onlooker.wrote if onlooker else None), is_step(request))
        with self._using() as provider:
            await self._refuse_if_barred(config := self.config)
            if onlooker:
                onlooker.asked(request)
            with self.loader.watching():
                output = await provider.generate(request, stream)
        completion = Completion(
            text=clean(without_reasoning(output.text)),
            prompt_tokens=output.prompt_tokens or prompt_tokens,
            completion_tokens=output.completion_tokens or await self.count_tokens(output.text),
            cut_short=output.cut_short,
        )
        try:
            completion = checked(completion, output, request)
        except Malformed as problem:
            completion = replace(completion, text="", fault=str(problem))
        stream.show(completion.text)
        self._count(provider, config, completion, completion.prompt_tokens, started, stream.began_at)
        return completion

    async def odds_against(self, request: Request, openings: Collection[str]) -> Odds | None:
        """How likely the reply is to open otherwise than with one of these words, if the provider can tell."""
        if not self.gives_odds:
            return None
        if self.before_call:
            await self.before_call()
        tokens, started = await self.count_prompt(request), time.perf_counter()
        if onlooker := witness.current.get():
            onlooker.asked(request)
        with self._using() as provider:
            await self._refuse_if_barred(self.config)
            with self.loader.watching():
                odds = await provider.odds_against(request, openings) if isinstance(provider, GivesOdds) else None
        self._count(provider, self.config, None, tokens, started, None)
        return odds

    async def close(self) -> None:
        await self.loader.stop()
        await asyncio.gather(*self._retiring)
        await self._provider.close()
        if self.fallback:
            await self.fallback.close()

    async def _refuse_if_barred(self, config: ModelConfig) -> None:
        """Every prompt passes here on its way to a provider."""
        if not config.is_local and (bar := await self.hooks.bar()):
            raise _no_local_model(bar, f"{config.model} is remote.")

    @property
    def _pool(self) -> ServerPool | None:
        return self._provider if isinstance(self._provider, ServerPool) else None

    @property
    def _is_out(self) -> bool:
        if self._pool:
            return self._pool.is_down
        return self.loader.state is LoadState.FAILED and time.monotonic() - self._failed_at < _REST_SECONDS

    def _join_up(self) -> None:
        if self._pool:
            self._pool.on_change = self._server_changed
        if self.fallback:
            self.fallback.serve_under(self.hooks, f"{self.loader.table}.fallback")
            self.fallback.on_use, self.fallback.before_call = lambda use: self.on_use(use), self._allow

    async def _allow(self) -> None:
        if self.before_call:
            await self.before_call()

    def _server_changed(self, sentence: str) -> None:
        log.warning("%s", sentence := self.loader.worded(sentence))
        self.hooks.record(sentence, None)
        if not self._is_out:
            self.loader.mended()
        self.on_slots(self.slots)

    @contextmanager
    def _using(self) -> Iterator[Provider]:
        self._in_use.append(provider := self._provider)
        try:
            yield provider
        finally:
            self._in_use.remove(provider)

    async def _retire(self, provider: Provider, fallback: "LanguageModel | None") -> None:
        while provider in self._in_use or (fallback and fallback._in_use):
            await asyncio.sleep(_RETIRING_SECONDS)
        await provider.close()
        if fallback:
            await fallback.close()

    def _count(
        self,
        provider: Provider,
        config: ModelConfig,
        completion: Completion | None,
        read: int,
        started: float,
        writing_from: float | None,
    ) -> None:
        now, written = time.perf_counter(), completion.completion_tokens if completion else 0
        name = getattr(provider, "name", config.model)  # a fallback's differs
        use = Use(name, read, written, now - started, now - (writing_from or now), config.cost_of(read, written))
        self.on_use(use)
        if onlooker := witness.current.get():
            onlooker.answered(completion, use)


def _no_local_model(bar: str | None, why: str) -> LocalOnly:
    return LocalOnly(f"No local model can answer, and {bar}. {why}")


def _called(config: ModelConfig) -> str:
    return f"{config.model} ({'local' if config.is_local else 'remote'})"

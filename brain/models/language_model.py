"""A provider with the guarantees that the engine relies on, whichever provider it is."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from brain.core.config import ModelConfig
from brain.core.errors import PromptTooLong
from brain.core.metering import Use
from brain.core.text import clean
from brain.models import witness
from brain.models.chat import Completion, CountsSteps, GivesOdds, Odds, OnText, Output, Provider, Request
from brain.models.listing import in_full
from brain.models.loading import Loader
from brain.models.reasoning import visible_so_far, without_reasoning
from brain.models.structured import Malformed, checked_call, checked_json, is_step, spelled_out, written_calls
from brain.models.written_calls import before_any_call

_TEMPLATE_TOKENS = 6  # a chat template's markers around one message
_MIN_REPLY_TOKENS = 16
_STREAM_SECONDS = 0.05
_RETIRING_SECONDS = 0.1


class LanguageModel:
    def __init__(self, config: ModelConfig, provider: Provider) -> None:
        self.config = config
        self.loader = Loader(lambda on_progress: self._provider.load(on_progress))
        self.on_use: Callable[[Use], None] = lambda use: None
        self.before_call: Callable[[], Awaitable[None]] | None = None  # may refuse it
        self._provider = provider
        self._in_use: list[Provider] = []  # once for each call under way
        self._retiring: set[asyncio.Task[None]] = set()

    def take_over(self, other: "LanguageModel") -> None:
        """Becomes that model. A call under way ends on the old one, which is closed after it."""
        old, self._provider, self.config = self._provider, other._provider, other.config
        self.loader.adopt(other.loader)
        self._retiring.add(task := asyncio.create_task(self._retire(old)))
        task.add_done_callback(self._retiring.discard)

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
        config, onlooker, started = self.config, witness.current.get(), time.perf_counter()
        stream = _VisibleStream(on_text or (onlooker.wrote if onlooker else None), is_step(request))
        if onlooker:
            onlooker.asked(request)
        with self._using() as provider, self.loader.watching():
            output = await provider.generate(request, stream.add)
        completion = Completion(
            text=clean(without_reasoning(output.text)),
            prompt_tokens=output.prompt_tokens or prompt_tokens,
            completion_tokens=output.completion_tokens or await self.count_tokens(output.text),
            cut_short=output.cut_short,
        )
        try:
            completion = _checked(completion, output, request)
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
        with self._using() as provider, self.loader.watching():
            odds = await provider.odds_against(request, openings) if isinstance(provider, GivesOdds) else None
        self._count(provider, self.config, None, tokens, started, None)
        return odds

    async def close(self) -> None:
        await self.loader.stop()
        await asyncio.gather(*self._retiring)
        await self._provider.close()

    @contextmanager
    def _using(self) -> Iterator[Provider]:
        self._in_use.append(provider := self._provider)
        try:
            yield provider
        finally:
            self._in_use.remove(provider)

    async def _retire(self, provider: Provider) -> None:
        while provider in self._in_use:
            await asyncio.sleep(_RETIRING_SECONDS)
        await provider.close()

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


def _checked(completion: Completion, output: Output, request: Request) -> Completion:
    if request.schema is not None:
        return replace(completion, data=checked_json(completion.text, request.schema))
    try:
        written = written_calls(completion.text, request)
    except Malformed:
        if not output.calls:
            raise
        written = output.calls
    if written:
        completion = replace(completion, text="")
    calls = output.calls or written
    if calls and output.cut_short:
        raise Malformed("the tool call was cut short; make it shorter")
    return replace(completion, calls=tuple(checked_call(call, (*request.tools, *request.unlisted)) for call in calls))


class _VisibleStream:
    def __init__(self, on_text: OnText | None, may_call: bool) -> None:
        self._on_text, self._may_call = on_text, may_call
        self._pieces: list[str] = []
        self._shown = ""
        self._due = 0.0
        self.began_at: float | None = None

    def add(self, piece: str) -> None:
        self.began_at = self.began_at or time.perf_counter()
        self._pieces.append(piece)
        now = asyncio.get_running_loop().time()
        if self._on_text and now >= self._due:
            self._due = now + _STREAM_SECONDS
            text = clean(visible_so_far("".join(self._pieces)))
            self.show(before_any_call(text) if self._may_call else text)

    def show(self, text: str) -> None:
        if self._on_text and text != self._shown:
            self._shown = text
            self._on_text(text)

"""A provider with the guarantees that the engine relies on, whichever provider it is."""

import asyncio
from collections.abc import Collection
from dataclasses import replace

from brain.core.config import ModelConfig
from brain.core.errors import PromptTooLong
from brain.core.text import clean
from brain.models.chat import Completion, CountsSteps, GivesOdds, Odds, OnText, Output, Provider, Request
from brain.models.listing import in_full
from brain.models.loading import Loader
from brain.models.reasoning import visible_so_far, without_reasoning
from brain.models.structured import Malformed, checked_call, checked_json, is_step, spelled_out, written_calls
from brain.models.written_calls import before_any_call

_TEMPLATE_TOKENS = 6  # a chat template's markers around one message
_MIN_REPLY_TOKENS = 16
_STREAM_SECONDS = 0.05


class LanguageModel:
    def __init__(self, config: ModelConfig, provider: Provider) -> None:
        self.config = config
        self.loader = Loader(provider.load)
        self._provider = provider

    @property
    def prompt_room(self) -> int:
        """The most that a prompt may take and still leave room for an answer."""
        return self.config.window - min(self.config.longest_reply, self.config.window // 4)

    @property
    def gives_odds(self) -> bool:
        return isinstance(self._provider, GivesOdds)

    async def count_tokens(self, text: str) -> int:
        await self.loader.ready()
        return await self._provider.count_tokens(text)

    async def count_prompt(self, request: Request) -> int:
        if is_step(request) and isinstance(self._provider, CountsSteps):
            await self.loader.ready()
            return await self._provider.count_step(request)
        plain = spelled_out(request, listing=in_full)
        text = "\n".join([plain.system, *(message.text for message in plain.messages)])
        return await self.count_tokens(text) + _TEMPLATE_TOKENS * (len(plain.messages) + 2)

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        """`on_text` gets the whole visible text so far, since a late closing tag can take some of it back."""
        prompt_tokens = await self.count_prompt(request)
        room = self.config.window - prompt_tokens
        if room < _MIN_REPLY_TOKENS:
            raise PromptTooLong(
                f"The prompt takes about {prompt_tokens:,} tokens and the model's window is {self.config.window:,}; "
                "shorten it, or raise models.main.context_tokens."
            )
        request = replace(request, max_tokens=min(request.max_tokens, room))
        stream = _VisibleStream(on_text, is_step(request))
        with self.loader.watching():
            output = await self._provider.generate(request, stream.add)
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
        return completion

    async def odds_against(self, request: Request, openings: Collection[str]) -> Odds | None:
        """How likely the reply is to open otherwise than with one of these words, if the provider can tell."""
        if not isinstance(self._provider, GivesOdds):
            return None
        await self.loader.ready()
        with self.loader.watching():
            return await self._provider.odds_against(request, openings)

    async def close(self) -> None:
        await self.loader.stop()
        await self._provider.close()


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

    def add(self, piece: str) -> None:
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

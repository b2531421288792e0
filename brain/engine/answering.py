"""From a question to a checked reply: recall, one model call, and the check."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from brain.core.clock import Clock, SystemClock
from brain.core.config import Config
from brain.core.errors import ModelError, PromptTooLong
from brain.core.language import ENGLISH, language_of
from brain.core.values import Message, Reply
from brain.engine.context import Context, ContextLoader, Question
from brain.engine.follow_ups import Exchange, Sequel, keeps_prompts, sequel_to
from brain.engine.grounding import admits_ignorance
from brain.engine.notes import STRONG_FIT, SURE_FIT
from brain.engine.phrases import phrases_for
from brain.engine.prompt import NO_AIDS, Aids, Budget, Mode, Prompt, Voice, fit_prompt
from brain.engine.qualifying import qualified
from brain.engine.topic import Topics
from brain.engine.verdicts import check
from brain.engine.wording import Intent, intent_of, without_address
from brain.memory.terms import words
from brain.models.catalogue import Models
from brain.models.chat import ChatMessage, Completion, Request
from brain.models.language_model import LanguageModel
from brain.models.loading import LoadState

Watcher = Callable[[str, dict[str, Any]], None]

_ASKING = (Intent.QUESTION, Intent.LOOKUP)
_TRIES = 3
_SHORT_ANSWER_TOKENS = 120
_SUMMARY_ROOM = 2.5  # times the usual budgets
_ENCODER_PATIENCE_SECONDS = 60
_NARROWED = (
    "I don't know. I couldn't check who can read what just now, so I left some rooms out; please ask again shortly."
)
_CUT_SHORT = "_(I stopped here, at my length limit.)_"


class NoAnswer(ModelError):
    """The model was reached, and gave nothing that can be posted."""


@dataclass
class Usage:
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def count_tokens(self, completion: Completion) -> None:
        self.prompt_tokens += completion.prompt_tokens
        self.completion_tokens += completion.completion_tokens


@dataclass(frozen=True)
class Answer:
    reply: Reply
    reason: str
    read: list[Message] = field(default_factory=list)  # everything that the model was shown
    effect: Callable[[], Awaitable[object]] | None = None  # commits with the reply, and so happens once


@dataclass(frozen=True)
class Brief:
    """A request, with what was recalled for it."""

    request: str
    asker: str
    context: Context
    mode: Mode
    general: bool
    asked_in: tuple[Message, ...] = ()  # the messages that hold the request, if any do


@dataclass(frozen=True)
class Draft:
    prompt: Prompt
    completion: Completion
    text: str

    @property
    def read(self) -> list[Message]:
        recalled = (message for note in self.prompt.notes for message in note.read)
        return list(dict.fromkeys([*self.prompt.thread, *recalled, *self.prompt.also_read]))


class Answerer:
    def __init__(self, config: Config, models: Models, loader: ContextLoader, clock: Clock | None = None) -> None:
        self._clock = clock or SystemClock()
        self.config, self.models = config, models
        self.model = models.main
        self._encoder = models.encoder
        self._loader = loader
        self._topics = Topics(models.encoder)

    def with_model(self, model: LanguageModel) -> "Answerer":
        other = copy(self)
        other.model = model
        return other

    async def answer(self, question: Question, usage: Usage, watch: Watcher, *, insist: bool = True) -> Answer:
        """`usage` is counted up in place, so that it survives a failure. Unless it is to `insist`, it asks once."""
        await self.ready(watch)
        brief = await self.brief(question, watch)
        return self.checked(brief, await self.draft(brief, usage, watch, insist=insist))

    async def ready(self, watch: Watcher) -> None:
        if self.model.loader.state is not LoadState.READY:
            watch("loading", {})
        await self.model.loader.ready()
        with suppress(ModelError, TimeoutError):  # keywords alone are better than no answer
            await asyncio.wait_for(self._encoder.loader.ready(), _ENCODER_PATIENCE_SECONDS)

    async def brief(self, question: Question, watch: Watcher) -> Brief:
        request = without_address(question.text, self.config.name) or "Hello!"
        intent = intent_of(request)
        watch("recalling", {})
        context = await self._loader.load(question, request, intent)
        general = await self._is_general(request, intent)
        mode = self._mode(intent, context, general=general)
        return Brief(request, question.asker, context, mode, general, _asked_in(question, request))

    def checked(self, brief: Brief, draft: Draft) -> Answer:
        request, mode, prompt, read = brief.request, brief.mode, draft.prompt, draft.read
        strict = self.model.config.is_small
        checked = check(draft.text, request, prompt, mode, strict=strict, general=brief.general)
        if mode is Mode.FROM_NOTES:
            checked = qualified(checked, prompt.notes, phrases_for(request), self._clock.now(), strict=strict)
        if brief.context.narrowed and mode is Mode.FROM_NOTES and admits_ignorance(checked.reply.markdown):
            return Answer(Reply(_NARROWED), "rooms were left out, as their readers could not be checked", read)
        return Answer(checked.reply, checked.reason, read)

    async def _is_general(self, request: str, intent: Intent) -> bool:
        can_tell = intent in _ASKING and self._encoder.loader.state is LoadState.READY
        return can_tell and language_of(request) == ENGLISH and await self._topics.is_general(request)

    def _mode(self, intent: Intent, context: Context, *, general: bool) -> Mode:
        if intent not in _ASKING:
            return Mode.SUMMARY if intent is Intent.SUMMARY else Mode.FREE
        if any(note.fit >= (SURE_FIT if general else STRONG_FIT) for note in context.notes):
            return Mode.FROM_NOTES
        return Mode.FREE if general or (intent is Intent.LOOKUP and not self.model.config.is_small) else Mode.FROM_NOTES

    async def draft(
        self, brief: Brief, usage: Usage, watch: Watcher, aids: Aids = NO_AIDS, *, insist: bool = True
    ) -> Draft:
        """Words, or calls."""
        mode, context, name = brief.mode, brief.context, aids.voice.name if aids.voice else self.config.name
        short = mode is Mode.FROM_NOTES and not aids.at_work
        turns, scale = self.config.turns, _SUMMARY_ROOM if mode is Mode.SUMMARY else 1
        budget = Budget(self.model.prompt_room, int(turns.thread_tokens * scale), int(turns.evidence_tokens * scale))
        fault, cached = None, keeps_prompts(self.model.config) and turns.thread_tokens > 0
        sequels = _sequels(brief, aids.voice) if cached else []
        for tries_left in reversed(range(_TRIES)):
            prompt = await fit_prompt(
                self.model, name, brief.asker, brief.request, mode, context.thread, context.notes, budget, aids, sequels
            )
            watch("reading", {"evidence": [line.message.key for note in prompt.notes for line in note.lines]})
            usage.model_calls += 1
            try:
                completion = await self.model.complete(
                    self._adjusted(prompt.request, fault, short=short), lambda text: watch("writing", {"text": text})
                )
            except PromptTooLong:
                # The server counts more tokens than Brain estimated, or has a smaller window than it was told.
                if not tries_left or not (prompt.thread or prompt.notes):
                    raise
                budget, sequels = replace(budget, thread=budget.thread // 4, evidence=budget.evidence // 2), []
                continue
            usage.count_tokens(completion)
            if completion.text or completion.calls:
                if cached and brief.asked_in and not aids.steps and _is_in_order(aids.voice):
                    self._loader.exchanges.keep(_exchange(brief, prompt, completion.text, aids.voice))
                return Draft(prompt, completion, _tidied(completion, name, whole_sentences=short))
            fault = completion.fault or "the reply was empty"
            if not insist and not completion.fault:
                break
        raise NoAnswer(f"The model gave no usable answer ({fault}); ask again, or in other words.")

    def _adjusted(self, request: Request, fault: str | None, *, short: bool) -> Request:
        if short and self.model.config.provider == "llama-cpp":
            request = replace(request, max_tokens=min(request.max_tokens, _SHORT_ANSWER_TOKENS))
        if fault is None:
            return request
        *earlier, last = request.messages
        nudge = f"(Your last try failed: {fault}.{'' if request.tools else ' Reply in plain words.'})"
        nudged = (
            (last, ChatMessage("user", nudge)) if last.answers else (replace(last, text=f"{last.text}\n\n{nudge}"),)
        )
        return replace(request, messages=(*earlier, *nudged), temperature=0.5)


def _asked_in(question: Question, request: str) -> tuple[Message, ...]:
    """None if it has words from elsewhere, such as a teammate's letter, for which the thread cannot vouch."""
    said = (question.message, *question.additions) if question.message else ()
    return said if set(words(request)) <= {word for message in said for word in words(message.text)} else ()


def _is_in_order(voice: Voice | None) -> bool:
    """Agents who answer together are shown each other's posts after the request."""
    return voice is None or (voice.asked_at == math.inf and not voice.cues)


def _sequels(brief: Brief, voice: Voice | None) -> list[Sequel]:
    if brief.mode is Mode.SUMMARY or not _is_in_order(voice):
        return []
    context = brief.context
    speaker, papers, closing = (voice.name, voice.read, voice.closing) if voice else (None, (), "")
    alike = (each for each in context.earlier if each.closing == closing and set(each.papers) <= set(papers))
    sequels = (sequel_to(each, brief.asker, brief.request, context.thread, context.notes, speaker) for each in alike)
    return list(filter(None, sequels))


def _exchange(brief: Brief, prompt: Prompt, reply: str, voice: Voice | None) -> Exchange:
    asked, shown = brief.asked_in[0], (*prompt.thread, *brief.asked_in)
    return Exchange(
        asked,
        prompt.request,
        reply,
        shown,
        passed_over=frozenset(m.key for m in brief.context.thread) - {m.key for m in shown},
        notes=(*(prompt.sequel.earlier.notes if prompt.sequel else ()), *prompt.notes),
        papers=voice.read if voice else (),
        closing=voice.closing if voice else "",
        names_asker=f"{brief.asker}: {brief.request}" in prompt.request.messages[-1].text,
    )


def _tidied(completion: Completion, name: str, *, whole_sentences: bool) -> str:
    text = completion.text.removeprefix(f"{name}:").strip() or completion.text
    if not completion.cut_short:
        return text
    if whole_sentences and (end := text.rfind(". ")) > 0 and "```" not in text:
        return text[: end + 1]
    return text + ("\n```" if text.count("```") % 2 else "") + f"\n\n{_CUT_SHORT}"

"""`ask` and `search`, as the operator, or as any room or person would."""

import time
from dataclasses import asdict

from brain.control.api import AnswerView, SearchView
from brain.control.base_api import HIDDEN
from brain.control.knowledge import remember
from brain.control.parts import Parts
from brain.control.standpoints import Standpoint, audit, bounded, standpoint
from brain.control.veil import audit_matches, shown
from brain.control.views import message_view
from brain.core.config import OPERATOR_SCOPE
from brain.core.errors import BrainError
from brain.core.values import Reply, Standing
from brain.engine.answering import Answer, Usage
from brain.engine.commands import AboutMe, Command, Remember, command_in
from brain.engine.context import Question
from brain.engine.memory_requests import NOT_FOR_GUESTS, PASSING
from brain.engine.wording import without_address
from brain.engine.work.terminal import answer_at_terminal
from brain.memory.cues import is_passing
from brain.memory.recall import MAX_HITS
from brain.store.journal import Kind
from brain.surfaces.slack.payloads import link_to, stored_identity

_ELSEWHERE = (
    "For that, use `brain memory`: `about NAME` shows what is kept, and `forget` and `erase` ask before they act."
)


async def ask(parts: Parts, text: str, channel: str | None, user: str | None) -> AnswerView:
    started, usage, text = time.perf_counter(), Usage(), bounded(text)
    if not text:
        raise BrainError('There is no question; give one, as in brain ask "Who owns billing?".')
    view = await standpoint(parts, channel, user)
    question = Question(text, view.audience, view.person.name if view.person else "", view.channel)
    if command := command_in(without_address(text, parts.config.name)):
        answer = await _carry_out(parts, command, view, question)
    else:
        parts.models.check_available()
        if not (parts.running or parts.models.main.fallback):
            await parts.models.main.loader.ready()  # the likelier fault, so before any slow work
        await parts.catch_up()
        answer = await answer_at_terminal(parts.engine.shop, parts.engine.pacer, question, view.person, usage)

    seconds, us = round(time.perf_counter() - started, 3), await stored_identity(parts.store)
    await audit(parts, "ask", answer.read)
    await parts.store.journal.record(
        Kind.SYSTEM, f"The operator asked: {answer.reason}.", seconds=seconds, **asdict(usage)
    )
    return {
        "answer": answer.reply.markdown,
        "sources": [{**message_view(s.message, s.room), "url": link_to(us, s)} for s in answer.reply.sources],
        "reason": answer.reason,
        "model_calls": usage.model_calls,
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "seconds": seconds,
    }


async def search(
    parts: Parts, query: str, limit: int, channel: str | None, user: str | None, *, reveal: bool = True
) -> SearchView:
    if not 1 <= limit <= MAX_HITS:
        raise BrainError(f"A search gives from 1 to {MAX_HITS:,} hits; choose a number in that range.")
    view = await standpoint(parts, channel, user)
    await parts.catch_up()
    hits = await parts.engine.recall.search(await view.audience(), bounded(query), limit)
    views = await shown(parts, "search", [hit.message for hit in hits], reveal=reveal)
    await audit_matches(parts, query, [key for key, each in views.items() if each["text"] == HIDDEN])
    return {"query": query, "hits": [{**views[hit.message.key], "score": round(hit.score, 4)} for hit in hits]}


async def _carry_out(parts: Parts, command: Command, view: Standpoint, question: Question) -> Answer:
    person = view.person
    if isinstance(command, AboutMe) and person:
        await parts.catch_up()
        return await parts.engine.about.answer(person, question)
    if not isinstance(command, Remember):
        return Answer(Reply(_ELSEWHERE), "that request has a command of its own")
    if person and person.standing is not Standing.MEMBER:
        return Answer(Reply(NOT_FOR_GUESTS), "refused: a guest or outsider asked Brain to remember")
    if is_passing(command.statement):
        return Answer(Reply(PASSING.partition(". ")[0] + "."), "passing state is not stored as a fact")
    scope = f"#{view.channel}" if view.channel else f"@{person.id}" if person else OPERATOR_SCOPE
    fact = await remember(parts, command.statement, scope)
    return Answer(Reply(f"I'll remember that, as the operator's note. Its scope is: {fact['scope']}."), "remembered")

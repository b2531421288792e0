"""What an agent is shown: its request, the conversation as it is now, its notes, and the letter that woke it."""

import re
from dataclasses import replace
from functools import partial

from brain.core.agents import AgentConfig
from brain.core.audience import Audience, only
from brain.core.citations import without_sources
from brain.core.clock import DAY, Clock
from brain.core.config import Config
from brain.core.metering import Cause
from brain.core.text import one_line
from brain.core.values import Message, MessageKey
from brain.engine.context import Question
from brain.engine.prompt import Voice
from brain.engine.surfaces import Surfaces
from brain.engine.team.addressing import bare_request
from brain.engine.team.principles import preface
from brain.engine.team.roster import Roster
from brain.engine.wording import is_question
from brain.memory.terms import stems
from brain.store.outbox import Purpose
from brain.store.papers import Paper
from brain.store.store import Store
from brain.store.turns import Turn
from brain.store.wakes import Wake
from brain.tools.action import Caller

_NOTES, _LETTERS = 3, 6
_HANDING_OVER = re.compile(
    r"^(?:please )?(?:hand|pass) (?:it|this|that) (?:over |on )?to [^:,]{1,33}[:,]\s*(?=\S)", re.IGNORECASE
)


class NothingToGoOn(Exception):
    """The post or the letter that woke the agent has gone."""


class Looking:
    def __init__(self, config: Config, store: Store, surfaces: Surfaces, roster: Roster, clock: Clock) -> None:
        self._config, self._store, self._surfaces, self._roster, self._clock = config, store, surfaces, roster, clock

    async def look(
        self, agent: AgentConfig, turn: Turn, wake: Wake, question: Question, caller: Caller, *, small: bool
    ) -> tuple[Question, Voice]:
        request = bare_request(question.text, self._config.name, self._roster.names, together=bool(wake.company))
        request = _HANDING_OVER.sub("", request) if wake.tried[1:] else request
        since = await self._said_since(turn, question)
        question = replace(question, text=request or "Hello!", remarks=(*question.remarks, *since))
        read = partial(self._papers, agent, turn, wake, caller, request, small)
        (notes, letters), _ = await self._surfaces.read_checked(question.audience, question.channel, read)
        if any(paper.for_members for paper in (*notes, *letters)):
            await self._store.turns.keep_for_members(turn)
        teammates = [each for each in self._roster.present(caller.room) if each != agent] if caller.room else []
        voice = Voice(
            agent.name,
            preface(agent, teammates, [note.text for note in notes], small=small),
            read=tuple(dict.fromkeys(source for paper in (*notes, *letters) for source in paper.sources)),
        )
        if wake.cause is Cause.CALLED:
            return await self._called(wake, question, voice, since)
        if wake.cause is Cause.MAIL:
            return self._by_mail(wake, question, voice, letters, small=small)
        if wake.company and question.message:
            return question, replace(voice, asked_at=question.message.at, free=not is_question(request))
        # A small model would only repeat a note that was handed over with the request.
        return question, replace(voice, closing="" if small else _quoted(letters))

    def _by_mail(
        self, wake: Wake, question: Question, voice: Voice, letters: list[Paper], *, small: bool
    ) -> tuple[Question, Voice]:
        if not letters:
            raise NothingToGoOn
        *earlier, last = letters
        aside = f"\n(Your reply goes to {wake.reports_to[-1]} alone.)" if wake.reports_to and not small else ""
        if wake.reports_to[-1:] == (last.sender,):
            closing = f"{_quoted(earlier)}{aside}".strip()
            return _put_by(last.sender, last.text, question), replace(voice, closing=closing)
        return question, replace(voice, closing=_quoted(letters) + aside, free=True)  # that answer has been checked

    async def _said_since(self, turn: Turn, question: Question) -> list[Message]:
        """Its agents' progress lines and cards are no part of the conversation."""
        if question.message is None or not turn.thread_ts:
            return []
        passing = await self._store.outbox.notices_in(turn.root)
        thread = await self._store.messages.thread(only(turn.root.channel), turn.root)
        return [message for message in thread if message.at > question.message.at and message.ts not in passing]

    async def _called(
        self, wake: Wake, question: Question, voice: Voice, since: list[Message]
    ) -> tuple[Question, Voice]:
        posts = await self._store.outbox.posts_of(wake.called_by or 0, Purpose.REPLY)
        keys = {MessageKey(post.outgoing.channel, post.posted_ts or "") for post in posts}
        if not (call := [message for message in since if message.key in keys and message.text]):
            raise NothingToGoOn
        text = "\n".join(without_sources(message.text) for message in call)
        request = bare_request(text, self._config.name, self._roster.names, together=False)
        question = _put_by(call[0].author, request, question)
        question = replace(question, additions=(*question.additions, *call))  # they are its request, and shown once
        return question, replace(voice, asked_at=call[-1].at, read=(*voice.read, *call))

    async def _papers(
        self, agent: AgentConfig, turn: Turn, wake: Wake, caller: Caller, request: str, small: bool, audience: Audience
    ) -> tuple[tuple[list[Paper], list[Paper]], set[str]]:
        papers, asked = self._store.papers, stems(request[:1000])
        notes = await papers.notes(audience, agent.name, self._clock.now() - self._config.team.note_days * DAY)
        notes = [
            n for n in notes if (caller.members_only or not n.for_members) and (not small or stems(n.text) & asked)
        ]
        notes = sorted(notes, key=lambda note: -len(stems(note.text) & asked))[:_NOTES]
        letters = [
            letter
            for letter in (await papers.letters_in(audience, turn.root, 2 * _LETTERS) if wake.letter else ())
            if agent.name in (letter.agent, letter.sender) and letter.id <= (wake.letter or 0)
            if caller.members_only or not letter.for_members
        ][-_LETTERS:]
        letters = letters if letters and letters[-1].id == wake.letter else []
        return (notes, letters), {source.channel for paper in (*notes, *letters) for source in paper.sources}


def _put_by(agent: str, text: str, question: Question) -> Question:
    """What the person asked is then a part of the thread."""
    return replace(question, text=text, asker=agent, remarks=(*question.remarks, *filter(None, [question.message])))


def _quoted(letters: list[Paper]) -> str:
    return "\n".join(f'{each.sender} wrote to {each.agent} in private: "{one_line(each.text)}"' for each in letters)

"""Who is on record as owning, or knowing about, what a question is on."""

import re
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.text import tamed
from brain.core.values import Message
from brain.engine.admission import Admission
from brain.engine.notes import asks
from brain.memory.entities import Entities
from brain.memory.recall import Recall
from brain.memory.relations import Tie, relations_in
from brain.memory.terms import stem, stems, terms
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.store import Store

_HITS, _COMMON_IN, _MOST, _QUERY_TERMS = 20, 8, 3, 24
_NEAR_BY_SHARED_WORDS = (0.42, 0.3, 0.25)  # the least likeness, with none, one or more; chosen on the tuning threads
_KINDS_OF_THING = set(map(stem, ("project", "service", "team", "system", "app", "tool", "stuff", "questions", "new")))
_SOMEONE = r"(?:(?P<who>\b[Ii]\b|@?\b[A-Z][a-z]+\b)(?:, who)?(?:'ve|'m|'s|'ll)? |(?:^|[.!] ))"  # or no subject
_HELPERS = r"(?:(?:am|is|are|have|has|will|be|been|now|just|still|also|basically|finally|finished|the one who) ){0,3}"
_LOOKS_AFTER = (
    r"(?:own|manag|maintain|administer|handl|oversee|coordinat|organis|organiz|lead)(?:e|es|s|ing)?|runs"
    r"|r[au]n(?:ning)? (?:the|our|all)"
    r"|look(?:s|ing)? after|deal(?:s|ing)? with|(?:tak(?:e|es|en|ing)|took) (?:over|on|care of|ownership|charge)"
    r"|inherited|in charge of|responsible for|(?:do|does|did|doing|done) (?:all|our|the whole|every)|the one to"
)
_HAS_MADE = (
    r"(?:migrat|implement|design|negotiat|configur|integrat|audit|automat)(?:ed|ing)|(?:re)?(?:built|building|wrote"
    r"|written|writing)|shipped|set(?:ting)? up|knows?(?: \w+){0,2} (?:about|inside)|know the \w+ inside"
    r"|spent (?:\w+ ){1,3}(?:weeks?|months?|years?)"
)
_HAS_THE_POST = (
    r"(?:the|our|your) (?:[\w-]+ ){0,4}(?:admin(?:istrator)?|owner|lead|expert|contact|maintainer|person|guru|dri|rep"
    r"|specialist|champion|officer|manager|go-to)"
)
_IN_CHARGE = re.compile(
    rf"{_SOMEONE}(?i:{_HELPERS}(?:{_LOOKS_AFTER}|{_HAS_MADE}))\b"
    rf"|(?P<holder>\bI|@?\b[A-Z][a-z]+)(?:'m|'s| am| is| will be) (?:now )?{_HAS_THE_POST}\b"
    r"|\b(?i:ask|ping|talk to|shout at|DM|(?:come|go|goes) (?:to|through|via)|sits? with|belongs? to|(?:over|ones?"
    r"|questions) to) (?P<whom>me\b|@?[A-Z][a-z]+\b)"
    r"|\b(?:(?:is|are) (?:now |all )?mine|my (?:way|baby|area|patch|responsibility|job|department))\b"
    r"|\b(?:is|are) (?:now )?(?P<whose>[A-Z][a-z]+)'s (?:baby|area|patch|responsibility|thing|domain|job|now)"
)
_ONLY_TALK = re.compile(  # whoever builds or runs a thing in these is asking about it, or helping someone with it
    r"[?？]|^@|^\w+: |\b(?:problems?|issues?|errors?|trouble|new to|noob|stuck|can'?t|cannot|still get"
    r"|how (?:to|do|can)|ran into)\b",
    re.IGNORECASE,
)
_DOUBTED = re.compile(r"\b(?:no longer|used to|not|never|maybe|anymore|any more)\b|n't\b", re.IGNORECASE)


@dataclass(frozen=True)
class Knower:
    name: str
    message: Message  # that says so


class Knowers:
    def __init__(
        self, store: Store, recall: Recall, encoder: Encoder, entities: Entities, admission: Admission
    ) -> None:
        self._store, self._recall, self._encoder = store, recall, encoder
        self._entities, self._admission = entities, admission

    async def of(self, audience: Audience, question: str) -> list[Knower]:
        """The latest on record first, and none that a later statement has replaced."""
        question, found = question[:1000], list[Knower]()
        asked, query = stems(question) - _KINDS_OF_THING, " ".join(terms(question)[:_QUERY_TERMS])
        hits = await self._recall.search(audience, query, _HITS) if asked else []
        shared = {hit.message: asked & stems(hit.message.text[:2000]) for hit in hits}
        for message, words in shared.items():
            is_common = sum(bool(words & others) for others in shared.values()) > _COMMON_IN
            if len(found) == _MOST or asks(message):
                continue
            if name := await self._named_in(audience, message, question, asked, is_common=is_common):
                found += [Knower(name, message)] if await self._admission.admits(message) else []
        return sorted(found, key=lambda knower: -knower.message.at)

    async def _named_in(
        self, audience: Audience, message: Message, question: str, asked: set[str], *, is_common: bool
    ) -> str | None:
        """Where its subject `is_common` talk, only a plain statement of ownership singles a person out."""
        for relation in relations_in(message.text, message):
            thing = stems(relation.target) - _KINDS_OF_THING
            if relation.tie in (Tie.OWNS, Tie.KNOWS) and thing and thing <= asked:
                is_outdated = message in (await self._entities.look_up(audience, relation.target)).outdated
                return None if is_outdated else relation.subject
        text = tamed(message.text, 400)
        if message.in_file or message.from_bot or is_common or _ONLY_TALK.search(message.text[:2000]):
            return None
        if not (name := await self._in_charge(text, message.author)):
            return None
        if any(re.search(r"[a-z]\d", word) for word in asked & stems(text)):  # as in "G99", which no encoder knows
            return name
        if self._encoder.loader.state is not LoadState.READY:
            return None
        said, wanted = await self._encoder.encode([text, question])
        return name if said @ wanted >= _NEAR_BY_SHARED_WORDS[min(len(asked & stems(text)), 2)] else None

    async def _in_charge(self, text: str, author: str) -> str | None:
        for found in _IN_CHARGE.finditer(text):
            clause = re.split(r"[.!;,] ", text[: found.end()])[-1]
            who = (found["who"] or found["holder"] or found["whom"] or found["whose"] or "I").lstrip("@")
            if _DOUBTED.search(clause):
                continue
            if who.lower() in ("i", "me"):
                return author
            if who in self._store.agents.names or await self._store.directory.people_called(who):
                return who
        return None

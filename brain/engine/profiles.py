"""Evidence for a question about a person, team or project as a whole, which no single message answers."""

import re
from collections.abc import Collection

from brain.core.audience import Audience
from brain.core.values import Message, MessageKey
from brain.engine.admission import Admission
from brain.engine.notes import SURE_FIT, Note, Role
from brain.memory.entities import Entities
from brain.memory.particulars import NAME, particulars
from brain.memory.relations import Tie
from brain.memory.terms import stems
from brain.store.store import Store

_MOST_NOTES = 6
_NAME = r"(?P<name>[^?.!,]{2,60}?)"
_WHO_KNOWS = (Tie.KNOWS, Tie.OWNS)
_FOR_THE_THING_ITSELF = re.compile(r"\bany(?:one|body)(?: here)? knows? (?:the|our) (?!most\b)", re.IGNORECASE)
_QUESTIONS = [
    (re.compile(rf"\b{pattern}\W*$", re.IGNORECASE), ties)
    for pattern, ties in (
        (
            rf"(?:who|anyone|anybody)(?: here)? knows?(?: (?:most|the most|anything|a lot))?(?: about)? {_NAME}",
            _WHO_KNOWS,
        ),
        (rf"who(?: is|'s) (?:our|the|an) expert (?:on|in|for) {_NAME}", _WHO_KNOWS),
        (rf"who (?:should|can|do) i (?:ask|talk to) about {_NAME}", _WHO_KNOWS),
        (rf"who reports to {_NAME}", (Tie.REPORTS_TO,)),
        (rf"(?:who does {_NAME} report to)", (Tie.REPORTS_TO,)),
        (rf"who(?: is|'s) {_NAME}'s (?:manager|boss)", (Tie.REPORTS_TO,)),
        (rf"what (?:does|do) {_NAME} (?:own|maintain|lead|look after|work on)", (Tie.OWNS,)),
        (rf"what (?:does|do) {_NAME} know(?: about)?", (Tie.KNOWS,)),
        (r"who(?: is|'s| are) (?:in|on) (?P<name>(?:[\w-]+ ){1,3}team)", (Tie.MEMBER_OF,)),
        (
            r"(?:what do you know about|tell me about|who(?: is|'s)(?! (?:the"
            rf"|our|in|on|\w+ing|responsible)\b)) {_NAME}",
            tuple(Tie),
        ),
    )
]


class Profiles:
    def __init__(self, store: Store, entities: Entities, admission: Admission) -> None:
        self._directory = store.directory
        self._entities = entities
        self._admission = admission

    async def added_to(
        self, notes: list[Note], audience: Audience, query: str, skip: Collection[MessageKey]
    ) -> list[Note]:
        query = query[-200:].replace("’", "'")
        name, ties = next(
            ((asked["name"], ties) for form, ties in _QUESTIONS if (asked := form.search(query))), ("", ())
        )
        if not name or any(note.role is not Role.PLAIN for note in notes):
            return notes
        profile = await self._entities.look_up(audience, name)
        stated = [relation.message for relation in profile.relations if relation.tie in ties]
        if stated := [m for m in dict.fromkeys(stated) if m.key not in skip]:
            gloss = f"{name} means {profile.names[0]}." if name.lower() not in profile.names[0].lower() else ""
            found = [await self._note(message, query, Role.PLAIN, gloss) for message in stated]
            passed_over = {*stated, *profile.outdated}
            others = [note for note in notes if passed_over.isdisjoint(note.read)] if ties == tuple(Tie) else []
            return (found + others)[:_MOST_NOTES]
        notes = [note for note in notes if set(profile.outdated).isdisjoint(note.read)]
        for_itself = _FOR_THE_THING_ITSELF.search(query)
        if ties != _WHO_KNOWS or any(note.strong and (for_itself or _names_someone(note, name)) for note in notes):
            return notes
        return [await self._note(m, query, Role.WRITER) for m in profile.writers if m.key not in skip] or notes

    async def _note(self, message: Message, query: str, role: Role, gloss: str = "") -> Note:
        room = await self._directory.room(message.channel)
        return Note((self._admission.line(message, query),), room, SURE_FIT, role, gloss=gloss)


def _names_someone(note: Note, subject: str) -> bool:
    return any(particulars(line.text).get(NAME, set()) - stems(subject) for line in note.lines)

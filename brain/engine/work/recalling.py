"""The groups that read what Brain has stored: memory, and people and things. Every read is under the audience."""

from collections.abc import Sequence
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.citations import byline, day
from brain.core.text import one_line, shorten
from brain.core.values import Message
from brain.engine.evidence import Evidence
from brain.engine.notes import Note, Role
from brain.memory.cues import era_of
from brain.memory.entities import Entities
from brain.store.store import Store
from brain.tools.action import Action, Arguments, Caller, Result, Risk, Workbench, object_of, words

RECALLING = {"search_memory", "look_up", "read_thread", "search_channel"}
QUERY_CHARS = 1000

_NOTES, _STATEMENTS = 8, 12
_LEAST_FIT = 0.3
_QUOTED_CHARS = 2000
_STANDING = {Role.FORMER: " (no longer so)", Role.CURRENT: " (the latest on this)", Role.DIFFERING: " (disputed)"}


@dataclass(frozen=True)
class BuiltIn:
    name: str
    summary: str
    tools: tuple[Action, ...]
    always: bool = False
    fault: str | None = None

    def is_offered(self, caller: Caller) -> bool:
        return True

    async def actions(self, caller: Caller) -> Sequence[Action]:
        return [tool for tool in self.tools if tool.risk is Risk.READS or caller.is_member]


def memory_group(store: Store, evidence: Evidence) -> BuiltIn:
    async def search(bench: Workbench, arguments: Arguments) -> Result:
        query, asked = arguments["query"][:QUERY_CHARS], bench.caller.message

        async def read(audience: Audience) -> tuple[list[Note], set[str]]:
            skip = [asked.key] if asked else []
            notes = await evidence.find(audience, query, skip, _NOTES, era=era_of(query), least_fit=_LEAST_FIT)
            return notes, {message.channel for note in notes for message in note.read}

        notes = await bench.read(read) if query.strip() else []
        lines = [
            await quoted(store, line.message, line.text) + _STANDING.get(note.role, "")
            for note in notes
            for line in note.lines
        ]
        return Result("\n".join(lines) or "Nothing found.", read=tuple(m for note in notes for m in note.read))

    about = "Search the company's chat, documents and remembered facts."
    action = Action("search_memory", about, object_of({"query": words()}), search, Risk.READS)
    return BuiltIn("memory", "search chat, documents and facts", (action,))


def people_group(store: Store, entities: Entities) -> BuiltIn:
    async def look_up(bench: Workbench, arguments: Arguments) -> Result:
        name = arguments["name"][:200]

        async def read(audience: Audience) -> tuple[Result, set[str]]:
            profile = await entities.look_up(audience, name)
            said = {relation.message: relation.message.text for relation in profile.relations}
            said |= {fact.stated_in: fact.text for fact in profile.facts}
            said |= {message: message.text for message in profile.writers if message not in said}
            shown = list(said)[:_STATEMENTS]
            rests_on = (*shown, *(m for fact in profile.facts if fact.stated_in in shown for m in fact.sources))
            lines = [await quoted(store, message, said[message]) for message in shown]
            return Result("\n".join(lines) or "Nothing found.", read=rests_on), {m.channel for m in rests_on}

        return await bench.read(read) if name.strip() else Result("Give a name.", failed=True)

    about = "What is known of a person, team, project or service: owners, experts, other names."
    action = Action("look_up", about, object_of({"name": words()}), look_up, Risk.READS)
    return BuiltIn("people", "people, teams and projects", (action,))


async def quoted(store: Store, message: Message, text: str) -> str:
    room = await store.directory.room(message.channel)
    thread = "" if message.in_file else f", thread {message.root_ts}"
    return f'- {byline(message)}, {room.label}, {day(message.at)}{thread}: "{shorten(one_line(text), _QUOTED_CHARS)}"'

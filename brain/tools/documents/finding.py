"""Which document a call means, and what its caller has been shown of it."""

from dataclasses import dataclass
from typing import Any

from brain.core.audience import OPERATOR, Audience
from brain.core.config import OPERATOR_SCOPE, ORGANISATION_SCOPE
from brain.core.text import clean, literal, one_line, shorten
from brain.core.values import Room
from brain.memory.scopes import OPERATORS, ORGANISATION, is_personal
from brain.store.pages import Page
from brain.store.store import Store
from brain.tools.action import Arguments, Caller, ToolError, Workbench
from brain.tools.workplace import Workplace

MAX_TITLE_CHARS = 120
HERE = "here"

_SHELVES = {ORGANISATION.id: ORGANISATION_SCOPE, OPERATORS.id: OPERATOR_SCOPE}


def scope_name(room: Room) -> str:
    if is_personal(room):
        return "@" + room.name.removesuffix("'s shelf")
    return _SHELVES.get(room.id, room.label)


def title_from(written: str) -> str:
    title = one_line(clean(written[: 10 * MAX_TITLE_CHARS]))
    if not any(character.isprintable() and character != " " for character in title):
        raise ToolError("a document needs a title; give one.")
    if len(title) > MAX_TITLE_CHARS:
        raise ToolError(f"a title is at most {MAX_TITLE_CHARS} characters; shorten it.")
    return title


def quoted(title: str) -> str:
    return f"“{literal(title)}”"


async def one_of(store: Store, pages: list[Page], scope: str, here: Room | None = None) -> Page | None:
    """Among those with one title. With no scope, this room's own comes before any other."""
    rooms = {page: await store.directory.room(page.channel) for page in pages}
    own = [page for page in pages if here and page.channel == here.id]
    wanted = _as_compared(scope)
    if wanted == HERE or (own and not wanted):
        pages = own
    elif wanted:
        pages = [page for page in pages if wanted in map(_as_compared, (page.channel, scope_name(rooms[page])))]
    if pages[1:]:
        names = [scope_name(rooms[page]) for page in pages]
        scopes = [name if names.count(name) == 1 else page.channel for name, page in zip(names, pages, strict=True)]
        raise ToolError(f"several documents have that title; give the scope too: {literal(', '.join(sorted(scopes)))}.")
    return pages[0] if pages else None


async def look_up(place: Workplace, bench: Workbench, arguments: Arguments) -> Page | None:
    pages = place.store.pages
    if "id" in arguments:  # only the operator has that argument
        if page := await pages.get(OPERATOR, arguments["id"]):
            return page
        raise ToolError(f"there is no document {arguments['id']}; see `brain docs list`.")

    async def read(audience: Audience) -> tuple[list[Page], set[str]]:
        found = await pages.titled(audience, title_from(arguments.get("title", "")))
        return found, {page.channel for page in found}

    return await one_of(place.store, await bench.read(read), arguments.get("scope", ""), bench.caller.room)


async def existing(place: Workplace, bench: Workbench, arguments: Arguments) -> Page:
    if page := await look_up(place, bench, arguments):
        return page
    how = "see `brain docs list`" if bench.caller.at_terminal else "list the documents to see those that there are"
    raise ToolError(f"there is no document called {quoted(shorten(title_from(arguments['title']), 80))} here; {how}.")


async def described(place: Workplace, caller: Caller, page: Page, **more: object) -> dict[str, Any]:
    """Only the operator gets its number, which would tell anyone else how many there are."""
    scope = scope_name(await place.store.directory.room(page.channel))
    number: dict[str, Any] = {"id": page.id} if caller.at_terminal else {}
    return number | {"title": page.title, "scope": scope, "version": page.version} | more


@dataclass(frozen=True)
class Reader:
    """A model may write only on a version that it was shown at an earlier step. Knowing the number is not enough."""

    store: Store
    name: str  # empty for a person, who is taken at their word
    step: str

    @classmethod
    def at(cls, place: Workplace, bench: Workbench) -> "Reader":
        caller = bench.caller
        if caller.by_hand:
            return cls(place.store, "", "")
        if (agent := place.staff.agent(caller.agent)) and agent.outside:  # its context outlasts our turns
            return cls(place.store, f"agent {caller.agent}", "")
        return cls(place.store, f"turn {caller.turn_id}", bench.place.partition(".")[0])

    async def has_seen(self, page: Page, version: int) -> bool:
        if not self.name:
            return True
        sight = await self.store.pages.sight(page, self.name)
        return sight is not None and sight.version == version and not (self.step and sight.step == self.step)

    async def last_seen(self, page: Page) -> int | None:
        sight = await self.store.pages.sight(page, self.name)
        return sight.version if sight else None

    async def sees(self, page: Page, *, wrote_it: bool = False) -> None:
        if self.name:
            await self.store.pages.note_sight(page, self.name, "" if wrote_it else self.step)


def _as_compared(scope: str) -> str:
    return one_line(scope[:200]).casefold().lstrip("#@").replace("organization", ORGANISATION_SCOPE)

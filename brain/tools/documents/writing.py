"""One write to a document. It is held unless it was written on the latest version, which its transaction checks."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from brain.core.audience import OPERATOR, Audience, only
from brain.core.diffs import diff
from brain.core.text import clean, literal, redact
from brain.memory.pages import Passages, index, passages_in
from brain.store.pages import Page, Writer
from brain.tools.action import Arguments, Preview, Result, ToolError, Workbench
from brain.tools.documents.finding import HERE, Reader, described, existing, look_up, quoted, scope_name, title_from
from brain.tools.documents.reading import fenced, signed, text_of
from brain.tools.workplace import Workplace

MAX_CHARS, MAX_LINES, MAX_VERSIONS = 200_000, 5_000, 1_000

_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) |\|")
_TOO_LONG = f"a document is at most {MAX_CHARS:,} characters and {MAX_LINES:,} lines; split it."
_UNREAD = "you have not been shown that version. Call read_document first, and write once you have its result."


@dataclass(frozen=True)
class Change:
    """What a kind of write makes of the latest text."""

    apply: Callable[[Workplace, Page | None, str, Arguments], Awaitable[str]]
    creates: bool = False
    overwrites: bool = True  # and so needs the version that it was written on
    note: str = ""


@dataclass(frozen=True)
class _Plan:
    channel: str
    page: Page | None
    text: str | None  # None where it is held


class Write:
    """Made anew for each call. It runs only what its preview showed, as that is what the policy judged."""

    def __init__(self, place: Workplace, change: Change) -> None:
        self._place, self._store, self._change = place, place.store, change
        self._plan: _Plan | None = None

    async def preview(self, bench: Workbench, arguments: Arguments) -> Preview:
        place, caller = self._place, bench.caller
        if caller.by_hand and caller.message and not await self._store.keeping.may_keep(caller.message):
            raise ToolError("you have opted out, so I keep nothing that you say. `/brain optin` changes that.")
        page = await (look_up if self._change.creates else existing)(place, bench, arguments)
        if page and await self._is_stale(bench, page, arguments):
            seen = await Reader.at(place, bench).last_seen(page)
            if arguments.get("version") == page.version and seen in (None, page.version):
                # Refused and not failed, so that the very same call may follow the reading.
                await place.audit(caller, f"named a version of document {page.id} unread, and was held", page.channel)
                raise ToolError(_UNREAD)
            self._plan = _Plan(page.channel, page, None)
            return Preview(unasked="it is held, and changes nothing")
        if page is None and arguments.get("version") and (caller.by_hand or arguments["version"] > 1):
            raise ToolError("no document has that title here, or not any more; leave the version out to start one.")
        channel = page.channel if page else await self._new_scope(bench, arguments.get("scope", ""))
        old = await text_of(place, page) if page else ""
        self._plan = _Plan(channel, page, text := await self._applied(page, old, arguments))
        where = scope_name(await self._store.directory.room(channel))
        if page is None:
            return Preview(f"Starts the document “{title_from(arguments['title'])}” in {where}.", channel)
        tally = (await asyncio.to_thread(diff, old, text)).tally
        return Preview(f"Changes version {page.version} of the document “{page.title}” in {where} ({tally}).", channel)

    async def run(self, bench: Workbench, arguments: Arguments) -> Result:
        plan = self._plan
        assert plan
        passages = None if plan.text is None else await passages_in(plan.text)
        return Result("", effect=lambda: self._commit(bench, arguments, plan, passages))

    async def _commit(self, bench: Workbench, arguments: Arguments, plan: _Plan, passages: Passages | None) -> Result:
        place, pages, caller = self._place, self._store.pages, bench.caller
        writer, reader = Writer(caller.person.id, place.author(caller), caller.by_hand), Reader.at(place, bench)
        if plan.page is None:
            title = title_from(arguments["title"])
            if first := await pages.titled(only(plan.channel), title):
                return await self._hold(bench, first[0])
            old, text, knows_it = "", plan.text or "", True
            page = await pages.create(plan.channel, title, text, writer)
        else:
            if (latest := await pages.get(OPERATOR, plan.page.id)) is None:
                raise ToolError("that document has just been removed, so nothing was written.")
            if plan.text is None or await self._is_stale(bench, latest, arguments):
                return await self._hold(bench, latest)
            old, knows_it = await text_of(place, latest), await reader.has_seen(latest, latest.version)
            if (text := await self._applied(latest, old, arguments)) == old:
                return await self._told(bench, latest, "Nothing changed: {} is still at version {}.", changed=False)
            if len(await pages.versions(latest)) >= MAX_VERSIONS:
                raise ToolError(f"it has {MAX_VERSIONS:,} versions; the operator can `brain docs remove --history`.")
            page = await pages.add_version(latest, text, writer, self._change.note.format_map(arguments))
        await index(self._store, page, passages if text == plan.text else None)
        if caller.by_hand and caller.message:
            copied = set(filter(str.strip, text.split("\n"))) - set(old.split("\n"))
            await pages.note_copied(page, caller.message.key, sorted(copied) or [""] * (page.version == 1))
        if knows_it:
            await reader.sees(page, wrote_it=True)
        await place.audit(caller, f"wrote version {page.version} of document {page.id}", page.channel)
        has_secret = any(redact(given) != given for given in map(str, arguments.values()))
        told = "Saved {} as version {}." + " A secret in it was replaced by \\[secret\\]." * has_secret
        return await self._told(bench, page, told, changed=True)

    async def _new_scope(self, bench: Workbench, named: str) -> str:
        """One that can be read from here, as a hold would betray its titles."""
        channel = await self._place.scope_for(bench, "" if named.strip().casefold() == HERE else named)

        async def is_readable(audience: Audience) -> tuple[bool, set[str]]:
            return audience.may_read(channel), {channel}

        if not await bench.read(is_readable):
            raise ToolError("that scope cannot be read from here; leave it out, or ask in another room.")
        return channel

    async def _applied(self, page: Page | None, old: str, arguments: Arguments) -> str:
        if any(len(given) > 2 * MAX_CHARS for given in arguments.values() if isinstance(given, str)):
            raise ToolError(_TOO_LONG)
        text = clean(await self._change.apply(self._place, page, old, arguments)).rstrip("\n")
        if len(text) > MAX_CHARS or text.count("\n") >= MAX_LINES:
            raise ToolError(_TOO_LONG)
        return f"{text}\n" if text else ""

    async def _is_stale(self, bench: Workbench, page: Page, arguments: Arguments) -> bool:
        if (version := arguments.get("version")) is None:
            return self._change.overwrites
        is_unread = self._change.overwrites and not await Reader.at(self._place, bench).has_seen(page, version)
        return version != page.version or is_unread

    async def _hold(self, bench: Workbench, page: Page) -> Result:
        place, caller, reader = self._place, bench.caller, Reader.at(self._place, bench)
        await place.audit(caller, f"wrote on a stale version of document {page.id}, and was held", page.channel)
        data = await described(place, caller, page, held=True)
        told = f"Held, and nothing was written: {quoted(page.title)} ({literal(data['scope'])}) is at "
        told += f"{signed(page.latest)}."
        if caller.at_terminal:  # a view shows the changes, and audits that
            told = f"Held, and nothing was written: document {page.id} ({data['scope']}) is at version {page.version}."
        elif caller.by_hand:
            told += " Add to that one, or choose another title."
        else:
            text, seen = await text_of(place, page), await reader.last_seen(page)
            old = await self._store.pages.text(page, seen) if seen and seen < page.version else None
            told += f" If your change is still wanted, make it on this, with version={page.version}."
            if old is not None:
                told += f" Changed since version {seen}:\n\n{fenced(await asyncio.to_thread(diff, old, text))}"
            else:
                told += f" It says:\n\n{text}"
            await reader.sees(page)
        return Result(told, failed=True, read=(page.anchor.message,), data=data)

    async def _told(self, bench: Workbench, page: Page, told: str, *, changed: bool) -> Result:
        data = await described(self._place, bench.caller, page, changed=changed)
        named = f"{quoted(page.title)} ({literal(data['scope'])})"
        return Result(told.format(named, page.version), read=(page.anchor.message,), data=data)


async def _whole(place: Workplace, page: Page | None, old: str, arguments: Arguments) -> str:
    return str(arguments["text"])


async def _edited(place: Workplace, page: Page | None, old: str, arguments: Arguments) -> str:
    sought = clean(arguments["old"])
    if (count := old.count(sought) if sought else 0) != 1:
        how = f"stands {count} times in it; give more of its words" if count else "is not in it; copy it to the letter"
        raise ToolError(f"the old text {how}.")
    return old.replace(sought, arguments["new"])


async def _added_to(place: Workplace, page: Page | None, old: str, arguments: Arguments) -> str:
    """An item or a row joins the list or the table that the text ends with."""
    if not (text := clean(arguments["text"]).strip("\n")).strip():
        raise ToolError("there is no text to add; give some.")
    old = old.rstrip("\n")
    joins = _ITEM.match(text) and _ITEM.match(old.rpartition("\n")[2])
    return ("\n" if joins else "\n\n").join(filter(None, [old, text]))


async def _earlier(place: Workplace, page: Page | None, old: str, arguments: Arguments) -> str:
    assert page
    return await text_of(place, page, arguments["to"])


WHOLE = Change(_whole, creates=True)
EDIT = Change(_edited)
ADD = Change(_added_to, overwrites=False)
REVERT = Change(_earlier, overwrites=False, note="back to version {to}")

"""Listing documents, and showing one's text, changes and history."""

import asyncio
import re
from functools import partial

from brain.core.audience import Audience
from brain.core.citations import day
from brain.core.diffs import Diff, diff
from brain.core.text import code_block, literal, plural
from brain.store.pages import Page, Version
from brain.tools.action import Arguments, Caller, Result, ToolError, Workbench
from brain.tools.documents.finding import Reader, described, existing, quoted, scope_name
from brain.tools.workplace import Workplace

CHAT_CHARS = 6000  # of one reply to a person

_LISTED, _VERSIONS_TOLD, _VERSIONS_BESIDE_A_DIFF = 40, 20, 5


def fenced(change: Diff) -> str:
    return code_block(change.text, "diff") if change.text else "No line differs."


def signed(version: Version) -> str:
    by = f" by {literal(version.by)}" if version.author or not version.note else ""
    return f"version {version.number}{by}, {day(version.at)}" + (f" ({version.note})" if version.note else "")


async def text_of(place: Workplace, page: Page, number: int | None = None) -> str:
    if (text := await place.store.pages.text(page, number)) is None:
        raise ToolError(f"that version is not kept; the latest is {page.version}.")
    return text


class Reading:
    def __init__(self, place: Workplace) -> None:
        self._place, self._pages = place, place.store.pages

    async def list_(self, bench: Workbench, arguments: Arguments) -> Result:
        async def read(audience: Audience) -> tuple[list[Page], set[str]]:
            found = await self._pages.listed(audience, arguments.get("title", "")[:200])
            return found, {page.channel for page in found}

        found = await bench.read(read)
        shown, directory = found[:_LISTED], self._place.store.directory
        lines = [
            f"- {quoted(page.title)} ({literal(scope_name(await directory.room(page.channel)))}): {signed(page.latest)}"
            for page in shown
        ]
        lines += [f"\nThere are {len(found) - _LISTED:,} more; ask for a word of the title."] if found[_LISTED:] else []
        data = {"documents": [await described(self._place, bench.caller, page) for page in shown]}
        none = "No document here has that in its title." if arguments.get("title") else "There are no documents here."
        read_ = tuple(page.anchor.message for page in shown)
        return Result(
            "\n".join(lines) or none, read=read_, data=data, effect=partial(self._audit, bench.caller, *shown)
        )

    async def read(self, bench: Workbench, arguments: Arguments) -> Result:
        page = await existing(self._place, bench, arguments)
        number = arguments.get("version") or page.version
        text, versions = await text_of(self._place, page, number), await self._pages.versions(page)
        data = await described(self._place, bench.caller, page, version=number, text=text)
        head = f"{quoted(page.title)} ({literal(data['scope'])}), {signed(_numbered(versions, number))}"
        head += "" if number == page.version else f"; the latest is {page.version}"
        body = _part(text, arguments.get("part", 1)) if _is_in_chat(bench.caller) else text
        return self._result(bench, page, f"{head}:\n\n{body or '(It is empty.)'}", data, number)

    async def diff(self, bench: Workbench, arguments: Arguments) -> Result:
        page = await existing(self._place, bench, arguments)
        number, versions = arguments.get("version") or page.version, await self._pages.versions(page)
        new = await text_of(self._place, page, number)
        since = arguments.get("since") or next((v.number for v in versions if v.number < number), 0)
        change = await asyncio.to_thread(diff, await text_of(self._place, page, since) if since else "", new)
        data = await described(self._place, bench.caller, page, version=number, since=since)
        data |= {"diff": change.text, "added": change.added, "removed": change.removed}
        head = f"{quoted(page.title)}, from {f'version {since}' if since else 'nothing'} to {number} ({change.tally}):"
        if _is_in_chat(bench.caller) and len(change.text) > CHAT_CHARS:
            change = Diff(f"{change.text[:CHAT_CHARS]}\n… (the rest is too long for chat)", 0, 0)
        text = f"{head}\n\n{fenced(change)}\n\n{_history(versions, _VERSIONS_BESIDE_A_DIFF)}"
        knows_the_rest = not since or await Reader.at(self._place, bench).has_seen(page, since)
        return self._result(bench, page, text, data, number if knows_the_rest else 0)

    async def history(self, bench: Workbench, arguments: Arguments) -> Result:
        page = await existing(self._place, bench, arguments)
        text = f"{quoted(page.title)}:\n\n{_history(await self._pages.versions(page), _VERSIONS_TOLD)}"
        return self._result(bench, page, text, await described(self._place, bench.caller, page), 0)

    def _result(self, bench: Workbench, page: Page, text: str, data: Arguments, shown: int) -> Result:
        async def effect() -> None:
            await self._audit(bench.caller, page)
            if shown == page.version:
                await Reader.at(self._place, bench).sees(page)

        return Result(text, read=(page.anchor.message,), data=data, effect=effect)

    async def _audit(self, caller: Caller, *pages: Page) -> None:
        for page in pages if caller.at_terminal else ():
            await self._place.audit(caller, f"read document {page.id}", page.channel)


def _is_in_chat(caller: Caller) -> bool:
    return caller.by_hand and not caller.at_terminal


def _numbered(versions: list[Version], number: int) -> Version:
    if found := next((version for version in versions if version.number == number), None):
        return found
    raise ToolError("that version has just been removed; read the document again.")


def _history(versions: list[Version], most: int) -> str:
    lines = [f"- V{signed(version)[1:]}" for version in versions[:most]]
    return "\n".join(lines + ([f"- And {plural(len(versions) - most, 'earlier one')}"] if versions[most:] else []))


def _part(text: str, number: int) -> str:
    """Cut at line breaks where there are any."""
    parts: list[str] = re.findall(rf"(?s).{{1,{CHAT_CHARS}}}(?:(?<=\n)|\Z)|.{{{CHAT_CHARS}}}", text) or [""]
    if number > len(parts):
        raise ToolError(f"it has only {plural(len(parts), 'part')}.")
    more = f"\n\n_Part {number} of {len(parts)}. For the next, end the request with “part {number + 1}”._"
    return parts[number - 1] + (more if number < len(parts) else "")

"""Shared documents, for the operator."""

import asyncio

from brain.control.base_api import HIDDEN
from brain.control.pages_api import PageDiffView, PageTextView, PageView, VersionView
from brain.control.parts import Parts
from brain.control.veil import Veil
from brain.core.audience import OPERATOR
from brain.core.diffs import diff
from brain.core.errors import BrainError
from brain.store.pages import Page, Version
from brain.tools.action import ToolError
from brain.tools.documents.finding import one_of, scope_name, title_from

_COMMAND = "documents"


class LocalPages:
    _parts: Parts

    async def pages(self, *, reveal: bool, refreshing: bool = False) -> list[PageView]:
        veil = Veil(self._parts, reveal=reveal)
        views = [
            await _view(self._parts, page, page.latest, hidden=await veil.hides(page.anchor.message.key))
            for page in await self._parts.store.pages.listed(OPERATOR)
        ]
        await veil.audit("the list of documents", refreshing=refreshing)
        return views

    async def page_called(self, *, title: str, scope: str = "") -> int | None:
        store = self._parts.store
        try:
            page = await one_of(store, await store.pages.titled(OPERATOR, title_from(title)), scope)
        except ToolError as error:
            raise BrainError(str(error)[:1].upper() + str(error)[1:]) from None
        return page.id if page else None

    async def page(self, *, id: int, version: int | None = None, reveal: bool) -> PageTextView:
        page, versions = await _numbered(self._parts, id)
        wanted, text = await _text(self._parts, page, versions, version)
        hidden = await _is_hidden(self._parts, page, reveal=reveal)
        return {
            **await _view(self._parts, page, wanted, hidden=hidden),
            "latest": page.version,
            "text": HIDDEN if hidden else text,
            "versions": [_version_view(each) for each in versions],
        }

    async def page_diff(
        self, *, id: int, version: int | None = None, since: int | None = None, reveal: bool
    ) -> PageDiffView:
        page, versions = await _numbered(self._parts, id)
        wanted, new = await _text(self._parts, page, versions, version)
        since = next((v.number for v in versions if v.number < wanted.number), 0) if since is None else since
        old = (await _text(self._parts, page, versions, since))[1] if since else ""
        change, hidden = await asyncio.to_thread(diff, old, new), await _is_hidden(self._parts, page, reveal=reveal)
        return {
            **await _view(self._parts, page, wanted, hidden=hidden),
            "since": since,
            "diff": HIDDEN if hidden else change.text,
            "added": change.added,
            "removed": change.removed,
        }


async def _numbered(parts: Parts, id_: int) -> tuple[Page, list[Version]]:
    if (page := await parts.store.pages.get(OPERATOR, id_)) is None:
        raise BrainError(f"There is no document {id_}; see `brain docs list`.")
    return page, await parts.store.pages.versions(page)


async def _text(parts: Parts, page: Page, versions: list[Version], number: int | None) -> tuple[Version, str]:
    number = page.version if number is None else number
    version = next((each for each in versions if each.number == number), None)
    if version is None or (text := await parts.store.pages.text(page, number)) is None:
        raise BrainError(f"Document {page.id} has no version {number}; see `brain docs history {page.id}`.")
    return version, text


async def _is_hidden(parts: Parts, page: Page, *, reveal: bool) -> bool:
    veil = Veil(parts, reveal=reveal)
    hidden = await veil.hides(page.anchor.message.key)
    await veil.audit(_COMMAND)
    return hidden


async def _view(parts: Parts, page: Page, version: Version, *, hidden: bool) -> PageView:
    return {
        "id": page.id,
        "title": HIDDEN if hidden else page.title,
        "scope": scope_name(await parts.store.directory.room(page.channel)),
        "channel": page.channel,
        **_version_view(version),
    }


def _version_view(version: Version) -> VersionView:
    return {"version": version.number, "at": version.at, "author": version.author, "note": version.note}

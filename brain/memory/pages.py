"""Shared documents as a part of memory: the latest version's passages, and which documents hold some words."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress

from brain.core.audience import OPERATOR, Audience
from brain.memory.folders import passages_of
from brain.memory.reading.passages import Unreadable
from brain.memory.terms import stems
from brain.store.pages import Page
from brain.store.store import Store

Passages = list[tuple[str, str]]


async def passages_in(text: str) -> Passages:
    """What is too deeply nested for Markdown is read as plain text. It may start a process."""
    for name in ("page.md", "page.txt"):
        with suppress(Unreadable):
            return await passages_of(name, text.encode())
    return []


async def index(store: Store, page: Page, passages: Passages | None) -> None:
    """In the transaction that got the page. With None it is out of recall until `index_waiting` has run."""
    await store.documents.revise(page.anchor.document, page.title, passages or [], page.latest.at)
    if passages is not None:
        await store.pages.mark_indexed(page)


async def index_waiting(store: Store) -> None:
    for id_ in await store.pages.unindexed():
        if page := await store.pages.get(OPERATOR, id_):
            passages = await passages_in(await store.pages.text(page) or "")
            async with store.transaction():
                if await store.pages.get(OPERATOR, id_) == page:
                    await index(store, page, passages)


async def holding(
    store: Store, audience: Audience, subjects: Collection[str], share: float, but: Mapping[Page, set[str]]
) -> list[Page]:
    """Those in which a line of any version, `but` for some, has that share of a subject's words."""
    wanted = [words for words in map(stems, subjects) if words]

    def holds(title: str, lines: set[str]) -> bool:
        had = (stems(f"{title} {line}") for line in lines | {""})
        return any(len(words & each) >= share * len(words) for each in had for words in wanted)

    return [
        page
        for page in (await store.pages.listed(audience) if wanted else ())
        if await asyncio.to_thread(holds, page.title, await store.pages.lines_ever(page) - but.get(page, set()))
    ]

"""What only the operator does to a document: renaming it, and removing it or its history."""

from brain.core.audience import OPERATOR, only
from brain.memory.pages import index, passages_in
from brain.store.pages import Page
from brain.tools.action import Arguments, Result, ToolError, Workbench
from brain.tools.documents.finding import described, existing, quoted, title_from
from brain.tools.documents.reading import text_of
from brain.tools.workplace import Workplace


class Managing:
    def __init__(self, place: Workplace) -> None:
        self._place, self._store = place, place.store

    async def rename(self, bench: Workbench, arguments: Arguments) -> Result:
        page, title = await existing(self._place, bench, arguments), title_from(arguments["to"])
        passages = await passages_in(await text_of(self._place, page))

        async def effect() -> Result:
            await self._unless_changed(page)
            if any(other.id != page.id for other in await self._store.pages.titled(only(page.channel), title)):
                raise ToolError("another document in its scope has that title; choose another.")
            renamed = await self._store.pages.retitle(page, title)
            await index(self._store, renamed, passages)
            await self._place.audit(bench.caller, f"renamed document {page.id}", page.channel)
            data = await described(self._place, bench.caller, renamed)
            return Result(f"Document {page.id} is now called {quoted(title)}.", data=data)

        return Result("", effect=effect)

    async def remove(self, bench: Workbench, arguments: Arguments) -> Result:
        page, only_history = await existing(self._place, bench, arguments), arguments.get("history", False)
        passages = await passages_in(await text_of(self._place, page)) if only_history else []
        what = f"the history of document {page.id}" if only_history else f"document {page.id}"

        async def effect() -> Result:
            await self._unless_changed(page, arguments.get("version"))
            removed = len(await self._store.pages.versions(page)) - only_history
            if only_history:
                await index(self._store, await self._store.pages.drop_history(page), passages)
            else:
                await self._store.pages.remove(page)
            await self._place.audit(bench.caller, f"removed {what}", page.channel)
            return Result(f"Removed {what}.", data={"id": page.id, "removed_versions": removed})

        return Result("", effect=effect)

    async def _unless_changed(self, page: Page, version: int | None = None) -> None:
        if await self._store.pages.get(OPERATOR, page.id) != page or version not in (None, page.version):
            raise ToolError(f"document {page.id} has changed meanwhile, so nothing was done; look at it again.")

"""The part of `Control` that shows shared documents. They are "pages" here, as `documents` lists files."""

from typing import Protocol, TypedDict


class VersionView(TypedDict):
    version: int
    at: float
    author: str
    note: str


class PageView(VersionView):
    """With its latest version."""

    id: int
    title: str
    scope: str
    channel: str


class PageTextView(PageView):
    """With the version that was asked for."""

    latest: int
    text: str
    versions: list[VersionView]  # the newest first


class PageDiffView(PageView):
    since: int  # 0 for a first version
    diff: str
    added: int
    removed: int


class PagesControl(Protocol):
    async def pages(self, *, reveal: bool, refreshing: bool = False) -> list[PageView]:
        """The last written first."""

    async def page_called(self, *, title: str, scope: str = "") -> int | None:
        """Its id."""

    async def page(self, *, id: int, version: int | None = None, reveal: bool) -> PageTextView: ...

    async def page_diff(
        self, *, id: int, version: int | None = None, since: int | None = None, reveal: bool
    ) -> PageDiffView:
        """By default, what the latest version changed."""

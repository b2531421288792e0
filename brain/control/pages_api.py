"""The part of `Control` that shows shared documents. They are "pages" here, as `documents` lists files."""

from collections.abc import Sequence
from typing import Protocol, TypedDict

from brain.control.work_api import moment

HELD = "Held"  # how the error of a write on a stale version begins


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


def signed(version: VersionView) -> str:
    who = version["author"] or ("" if version["note"] else "someone")
    return ", ".join(filter(None, [moment(version["at"]), who and f"by {who}", version["note"]]))


def after_forgetting(losing: Sequence[int], keeping: Sequence[int]) -> list[str]:
    """What an operator who forgets messages should know of shared documents, in sentences."""
    return [
        *(f"Document {id_} loses the lines that were copied from this." for id_ in losing),
        *(f"Document {id_} keeps such words, in its text or history; see `brain docs remove`." for id_ in keeping),
    ]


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

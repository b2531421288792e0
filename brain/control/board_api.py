"""The part of `Control` that shows the board. Changes go through `act`."""

from typing import Protocol, TypedDict


class BoardColumnView(TypedDict):
    column: str
    pick_up: bool
    set_by: str


class BoardCardView(TypedDict):
    id: int
    title: str
    column: str
    owner: str | None
    # Of a claim: working, waiting (for an approval), claimed (by what Brain does not wake) or lapsed.
    state: str | None
    claimed_until: float | None
    due: str | None
    overdue: bool
    channel: str
    room: str
    thread_ts: str | None
    link: str | None
    comment_count: int
    made_at: float


class BoardCommentView(TypedDict):
    kind: str  # comment, report or note
    author: str
    text: str
    at: float


class BoardCardDetail(BoardCardView):
    details: str
    comments: list[BoardCommentView]


class BoardControl(Protocol):
    async def board_columns(self) -> list[BoardColumnView]: ...

    async def board_cards(
        self, *, reveal: bool, column: str = "", owner: str = "", everything: bool = False, refreshing: bool = False
    ) -> list[BoardCardView]:
        """By column. With `everything`, also the finished ones that have gone out of view."""

    async def board_card(self, *, id: int, reveal: bool, refreshing: bool = False) -> BoardCardDetail: ...

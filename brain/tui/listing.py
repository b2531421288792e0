"""A list that draws only the rows in view. Its cursor stays with an item, wherever that moves."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from brain.tui.keys import bindings
from brain.tui.panel import Panel
from brain.tui.text import Piece, text

T = TypeVar("T")
Line = tuple[Segment, ...]

STEADY_SECONDS = 1.0

_DRAWN_AT_MOST = 400
_NEVER = float("-inf")


@dataclass(frozen=True)
class Column:
    title: str
    width: int = 0  # 0 shares what is left
    share: int = 1
    from_width: int = 0  # a narrower list leaves it out


class Listing(ScrollView, Panel, Generic[T], can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = bindings("lists")
    COMPONENT_CLASSES: ClassVar[set[str]] = {"listing--cursor"}
    ALLOW_SELECT = False
    row_height = 1

    @dataclass
    class Moved(Message):
        listing: "Listing[Any]"

    class Opened(Message):
        pass

    def __init__(
        self,
        title: str,
        key: Callable[[T], Hashable],
        cells: Callable[[T], Sequence[Piece]] | None = None,
        columns: Sequence[Column] = (),
        *,
        empty: str,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id, classes="panel")
        self.border_title, self.empty = title, empty
        self.items: Sequence[T] = ()
        self.following = False  # the cursor keeps to the last row
        self._follows = False
        self._key, self._cells, self._columns = key, cells, columns
        self._index = 0
        self._filled = False
        self._slid_at = _NEVER
        self._drawn: dict[Hashable, tuple[T, list[Line]]] = {}
        self._drawn_for: object = None
        self._hint: tuple[object, list[Line]] = (None, [])

    @property
    def chosen(self) -> T | None:
        return self.items[self._index] if self.items else None

    @property
    def is_steady(self) -> bool:
        """False just after something else has come under the cursor by itself."""
        return time.monotonic() - self._slid_at > STEADY_SECONDS

    def follow(self) -> None:
        self._follows = self.following = True
        self._move(len(self.items) - 1)

    def show(self, items: Sequence[T], *, afresh: bool = False) -> None:
        """`afresh` is for another list altogether, which the operator asked for."""
        if self._filled and not afresh and items == self.items:
            return
        before, row = self._chosen_key, self._index * self.row_height - self.scroll_offset.y
        kept = None if afresh else next((n for n, item in enumerate(items) if self._key(item) == before), None)
        self.items = items
        if self.following:
            self._index = max(len(items) - 1, 0)
        else:
            self._index = kept if kept is not None else 0 if afresh else max(min(self._index, len(items) - 1), 0)
        if self._chosen_key != before:
            self._slid_at = time.monotonic() if self._filled and not afresh else _NEVER
            self.post_message(self.Moved(self))
        self._filled = True
        self._measure()
        if kept is None or self.following:
            self._bring_into_view()
        else:
            self._scroll(self._index * self.row_height - row)
        self.refresh()

    def choose(self, key: Hashable) -> None:
        self._move(next((n for n, item in enumerate(self.items) if self._key(item) == key), self._index))

    def redraw(self) -> None:
        self._drawn.clear()
        self.refresh()

    def lines_of(self, item: T, width: int) -> list[Content]:
        assert self._cells
        return [self._in_columns(self._cells(item), width)]

    def action_step(self, by: int) -> None:
        self._move(self._index + by)

    def action_page(self, by: int) -> None:
        self._move(self._index + by * max(self._view_height // self.row_height, 1))

    def action_first(self) -> None:
        self._move(0)

    def action_last(self) -> None:
        self._move(len(self.items) - 1)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y >= self._header:
            index = (offset.y - self._header + self.scroll_offset.y) // self.row_height
            if index < len(self.items):
                self._move(index, follow=False)
                if event.chain == 2:
                    self.post_message(self.Opened())

    def on_mouse_scroll_up(self) -> None:
        self._move(self._index, follow=False, scroll=False)

    def on_resize(self) -> None:
        self._measure()
        self._bring_into_view()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._width = self.scrollable_content_region.width
        if self._drawn_for != (drawn_for := (self.app.theme, self._width, self.row_height)):
            self._drawn_for, self._drawn = drawn_for, {}
        return super().render_lines(crop)

    def line_key(self, y: int) -> Hashable:
        return self._line(y)

    def render_line(self, y: int) -> Strip:
        return Strip(line) if (line := self._line(y)) else Strip.blank(self._width, self.rich_style)

    def _line(self, y: int) -> Line:
        width = self._width
        if not self.items:
            return self._hint_line(y, width)
        if y < self._header:
            titles = self._in_columns([(column.title, "bold dim") for column in self._columns], width - 2)
            return _segments(text(" ", titles), width, self.visual_style)
        index, line = divmod(y - self._header + self.scroll_offset.y, self.row_height)
        return self._row(index, width)[line] if index < len(self.items) else ()

    @property
    def _chosen_key(self) -> Hashable:
        return self._key(self.items[self._index]) if self.items else None

    @property
    def _header(self) -> int:
        return int(any(column.title for column in self._columns))

    @property
    def _view_height(self) -> int:
        return self.size.height - self._header

    def _move(self, index: int, *, follow: bool = True, scroll: bool = True) -> None:
        self._index, self._slid_at = max(min(index, len(self.items) - 1), 0), _NEVER
        self.following = self._follows and follow and self._index >= len(self.items) - 1
        if scroll:
            self._bring_into_view()
        self.refresh()
        self.post_message(self.Moved(self))

    def _measure(self) -> None:
        self.virtual_size = Size(0, len(self.items) * self.row_height + self._header)

    def _bring_into_view(self) -> None:
        top = self._index * self.row_height
        self._scroll(min(top, max(self.scroll_offset.y, top + self.row_height - self._view_height)))

    def _scroll(self, y: int) -> None:
        if self.size.height and y != self.scroll_offset.y:
            self.scroll_to(y=y, animate=False, force=True)

    def _hint_line(self, y: int, width: int) -> Line:
        words = self.empty if self._filled else ""
        if self._hint[0] != (drawn_for := (words, self._drawn_for)):
            wrapped = text((words, "dim")).wrap(max(width - 2, 1))
            self._hint = drawn_for, [_segments(text(" ", line), width, self.visual_style) for line in wrapped]
        return self._hint[1][y] if y < len(self._hint[1]) else ()

    def _row(self, index: int, width: int) -> list[Line]:
        item, chosen = self.items[index], index == self._index
        drawn = self._drawn.get(key := (self._key(item), chosen, chosen and self.has_focus))
        if drawn is None or drawn[0] != item:
            style = self.get_visual_style("listing--cursor") if chosen else self.visual_style
            mark = Content.styled("▌" if chosen else " ", "$primary")
            lines = [*self.lines_of(item, width - 2), *[Content()] * self.row_height][: self.row_height]
            if len(self._drawn) > _DRAWN_AT_MOST:
                self._drawn.clear()
            drawn = self._drawn[key] = (
                item,
                [_segments(mark + _fitted(line, width - 2), width, style) for line in lines],
            )
        return drawn[1]

    def _in_columns(self, cells: Sequence[Piece], width: int) -> Content:
        shown = [(c, cell) for c, cell in zip(self._columns, cells, strict=True) if width >= c.from_width]
        spare = max(width - sum(column.width + 1 for column, _ in shown) + 1, 0)
        shares = sum(column.share for column, _ in shown if not column.width) or 1
        return Content(" ").join(
            _fitted(text(cell), column.width or max(spare * column.share // shares, 1)) for column, cell in shown
        )


def _fitted(content: Content, width: int) -> Content:
    line = content.split("\n", allow_blank=True)[0] if "\n" in content.plain else content
    return line.truncate(width, ellipsis=True, pad=True)


def _segments(content: Content, width: int, base: Style) -> Line:
    """Textual's own way tags each style with its place in the text, which defeats every cache of styles."""
    segments: list[Segment] = []
    behind: object = None
    for words, style in _fitted(content, width).render(base, end=""):
        before, behind = behind, (style.background, style.reverse and style.foreground, style.underline)
        if behind == before and words.isspace():
            segments[-1] = Segment(segments[-1].text + words, segments[-1].style)  # fewer bytes for a slow link
        else:
            segments.append(Segment(words, style.rich_style))
    return tuple(segments)

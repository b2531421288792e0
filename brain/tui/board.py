"""The board: its columns side by side, and the chosen card beneath them."""

from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget

from brain.control.api import Control, EventView
from brain.control.base_api import HIDDEN
from brain.control.board_api import BoardCardDetail, BoardCardView, BoardColumnView
from brain.control.shared_api import ActView
from brain.core.errors import BrainError
from brain.core.work_settings.board import MOST_COLUMNS
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form, Page, Submit
from brain.tui.keys import bindings
from brain.tui.listing import Listing
from brain.tui.pane import THROUGH, Pane
from brain.tui.text import BAD, GOOD, NOTE, REVEALS, WARN, Piece, clock, lines, said, text, unmarked

_EMPTY = (
    "There are no cards yet. Press a to add one, or tell Brain in a thread to “make a card of this”.\n\n"
    "< and > move a card, and o gives it to a person or to an agent, which works it and reports."
)
_PICK_UP = "Idle agents will take this column's unassigned cards, and work them unasked. Their changes still ask first."
_DUE_HINT = "2027-03-31, Friday, tomorrow at 15:00"
_OWNER_HINT = "a person or an agent"
_STATES = {"working": ("●", GOOD), "waiting": ("‖", WARN), "claimed": ("○", NOTE), "lapsed": ("✕", BAD)}
_DOING = {"working": "at work", "waiting": "waits for an approval", "claimed": "has claimed it", "lapsed": "went quiet"}
_NARROWEST = 20
_ON_A_CARD = ("move", "assign", "comment", "open", "edit", "remove")


class Cards(Listing[BoardCardView]):
    row_height = 3

    def __init__(self) -> None:
        super().__init__("", lambda card: card["id"], empty="")

    def on_resize(self) -> None:
        self.post_message(self.Moved(self))  # its pane is never drawn, and so is told of no new size

    def lines_of(self, item: BoardCardView, width: int) -> list[Content]:
        first, *rest = text((f"{item['id']} ", "bold"), said(item["title"], 200)).wrap(max(width, 1))
        shown = [first, Content(" ").join(line.rstrip() for line in rest)] if rest else [first]
        late = item["overdue"]
        due = (f"{'!' * late}{_day(item['due'])}", BAD if late else "dim") if item["due"] else None
        mark, style = _STATES.get(item["state"] or "", ("·", "dim"))
        owner = text((f"{mark} ", style), (item["owner"], NOTE)) if item["owner"] else None
        spare = max(width - (len(due[0]) + 1 if due else 0), 1)
        return [*shown, lines([owner and owner.truncate(spare, ellipsis=True), due], " ")]


class BoardPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("board")
    DEFAULT_CSS = """
    BoardPane > Horizontal { height: 2fr; }
    BoardPane > Horizontal > Cards { width: 1fr; }
    """
    scope = "board"
    gather_seconds = 0.3
    every_seconds = 5

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._lists = [Cards() for _ in range(MOST_COLUMNS)]
        self._detail = Detail("Card")
        self._columns: list[BoardColumnView] = []
        self._at = 0
        self._leftmost = 0
        self._followed: int | None = None  # the card that the cursor goes to, once it is loaded
        self._hidden = False  # something of the chosen card
        for cards in self._lists[1:]:
            cards.display = False

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._lists)
        yield self._detail

    def first_focus(self) -> Widget:
        return self._lists[self._at]

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Cards) and event.widget.has_focus and event.widget is not self._lists[self._at]:
            self._go_to(self._lists.index(event.widget))

    def leave(self) -> None:
        if self.revealed:
            for cards in self._lists:
                cards.show([], afresh=True)
            self._detail.hint("")
        super().leave()

    def is_changed_by(self, event: EventView) -> bool:
        return bool(event.get("shared")) or event["kind"] == "approval"

    def hides_something(self) -> bool:
        return self._hidden or any(card["title"] == HIDDEN for cards in self._lists for card in cards.items)

    def label_of(self, action: str) -> str | None:
        is_on = self._columns and self._columns[self._at]["pick_up"]
        return "Pick-up off" if action == "pick_up" and is_on else super().label_of(action)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "pick_up":
            return self._at < len(self._columns) - 1
        return (action not in _ON_A_CARD or self._chosen is not None) and super().check_action(action, parameters)

    async def load(self) -> None:
        followed, self._followed = self._followed, None
        self._columns = await self.control.board_columns()
        found = await self.control.board_cards(reveal=self.revealed, refreshing=self.is_looking_again())
        for number, (column, cards) in enumerate(zip(self._columns, self._lists, strict=False)):
            cards.show(its := [card for card in found if card["column"] == column["column"]])
            cards.border_subtitle = "pick-up on" if column["pick_up"] else ""
            if any(card["id"] == followed for card in its):
                cards.choose(followed)
                self._at = number
        self._go_to(self._at)

    def action_column(self, by: int) -> None:
        self._go_to(self._at + by)

    async def action_move(self, by: int) -> None:
        """It loads before the next key is read, so that two quick presses move one card two columns."""
        if 0 <= self._at + by < len(self._columns) and (card := self.meant(self._lists[self._at])):
            try:
                await self._act("move_card", card=card["id"], column=self._columns[self._at + by]["column"])
                await self.load()
            except BrainError as error:
                self.complain(str(error))

    def action_add(self) -> None:
        column = self._columns[self._at]["column"] if self._at < len(self._columns) - 1 else ""

        async def add(typed: dict[str, str]) -> None:
            view = await self._act("add_card", column=column, **typed)
            if view["data"]["warning"] or not view["data"]["created"]:
                self.notify(unmarked(view["text"]), severity="warning", markup=False)

        fields = [
            Field("title", "Title"),
            Field("details", "Details"),
            Field("owner", "Owner", hint=_OWNER_HINT),
            Field("due", "Due", hint=_DUE_HINT),
            Field("scope", "Who may read it", hint="organisation, #channel, @person or operator"),
        ]
        self.app.push_screen(
            Form(f"Add a card{column and f' to {column}'}", "Only the title is needed.", "Add", add, fields)
        )

    def action_assign(self) -> None:
        if card := self._chosen:

            async def assign(typed: dict[str, str]) -> None:
                self.tell(unmarked((await self._act("assign_card", card=card["id"], **typed))["text"]))

            owner = Field("owner", "Owner", card["owner"] or "", f"{_OWNER_HINT}; empty for nobody")
            self._ask(card, "Assign card {}", "Assign", assign, owner)

    def action_comment(self) -> None:
        if card := self._chosen:

            async def comment(typed: dict[str, str]) -> None:
                await self._act("comment_on_card", card=card["id"], **typed)

            self._ask(card, "Comment on card {}", "Comment", comment, Field("text"))

    async def action_edit(self) -> None:
        if not (card := await self._whole()):
            return
        # Details of several lines do not fit a field, and would lose their breaks in one.
        before = {name: "" if value == HIDDEN or "\n" in value else value for name, value in _editable(card).items()}

        async def edit(typed: dict[str, str]) -> None:
            if changed := {name: value for name, value in typed.items() if value != before[name]}:
                await self._act("edit_card", card=card["id"], **changed)

        hints = {
            name: "as they are, unless you type here"
            for name, value in _editable(card).items()
            if value != before[name]
        }
        fields = [
            Field(name, name.title(), value, ({"due": _DUE_HINT} | hints).get(name, ""))
            for name, value in before.items()
        ]
        self._ask(card, "Edit card {}", "Save", edit, *fields)

    def action_remove(self) -> None:
        if card := self._chosen:

            async def remove(_: object) -> None:
                await self._act("remove_card", card=card["id"])

            self._ask(card, "Remove card {} and its comments for good?", "Remove it", remove)

    async def action_pick_up(self) -> None:
        column = self._columns[self._at]

        async def switch(_: object = None) -> None:
            await self._act("set_pick_up", column=column["column"], on=not column["pick_up"], through=THROUGH)

        if column["pick_up"]:
            await self.attempt(switch())
        else:
            self.app.push_screen(Form(f"Turn pick-up on in {column['column']}?", _PICK_UP, "Turn it on", switch))

    @on(Listing.Opened)
    async def action_open(self) -> None:
        if card := await self._whole():
            self.app.push_screen(Page(f"Card {card['id']}", _described(card)))

    @property
    def _chosen(self) -> BoardCardView | None:
        return self._lists[self._at].chosen

    async def _whole(self) -> BoardCardDetail | None:
        card = self._chosen
        return await self.attempt(self.control.board_card(id=card["id"], reveal=self.revealed)) if card else None

    async def _act(self, tool: str, **arguments: Any) -> ActView:
        view = await self.control.act(tool=tool, arguments=arguments)
        self._followed = view["data"].get("id")
        self.reload()
        return view

    def _ask(self, card: BoardCardView, title: str, verb: str, submit: Submit, *fields: Field) -> None:
        self.app.push_screen(Form(title.format(card["id"]), said(card["title"], 200), verb, submit, fields))

    def _go_to(self, column: int) -> None:
        was_in_list = isinstance(self.screen.focused, Cards)
        self._at = max(0, min(column, len(self._columns) - 1))
        self._lay_out()
        if was_in_list and self.display:
            self.take_focus()
        self._draw()

    def _lay_out(self) -> None:
        """As many columns as fit, with an arrow where there are more."""
        count = max(len(self._columns), 1)
        fit = min(count, max(self.app.size.width // _NARROWEST, 1))
        left = self._leftmost = min(max(self._leftmost, self._at - fit + 1), self._at, count - fit)
        for number, cards in enumerate(self._lists):
            cards.display = left <= number < left + fit
        for number, (column, cards) in enumerate(zip(self._columns, self._lists, strict=False)):
            before, after = "‹ " * (0 < number == left), " ›" * (count > number + 1 == left + fit)
            cards.border_title = text(before, column["column"], (f" {len(cards.items):,}", "not bold dim"), after)

    @on(Listing.Moved)
    def _draw(self) -> None:
        self._lay_out()
        self._show_chosen()
        self.refresh_bindings()

    @work(exclusive=True, group="card")
    async def _show_chosen(self) -> None:
        self._hidden = False
        if (chosen := self._chosen) is None:
            is_empty = not any(cards.items for cards in self._lists)
            return self._detail.hint(_EMPTY if is_empty else "This column has no cards.", title="Card")
        with suppress(BrainError):  # it has just been removed, or the service has gone; the next load shows which
            revealed = self.revealed
            card = await self.control.board_card(id=chosen["id"], reveal=revealed, refreshing=True)
            if revealed == self.revealed:
                self._hidden = HIDDEN in (card["title"], *(each["text"] for each in card["comments"]))
                foot = REVEALS if self._hidden else ""
                self._detail.show(_described(card, latest_first=True), title=f"Card {card['id']}", subtitle=foot)
        return None


def _editable(card: BoardCardDetail) -> dict[str, str]:
    return {"title": card["title"], "details": card["details"], "due": card["due"] or ""}


def _day(due: str) -> str:
    moment = datetime.fromisoformat(due)
    return f"{moment.day} {moment:%b}"


def _described(card: BoardCardDetail, *, latest_first: bool = False) -> Content:
    owner = " ".join(filter(None, [card["owner"] or "no owner", _DOING.get(card["state"] or "")]))
    due = card["due"] and f"due {card['due'].replace('T', ' ')}{', overdue' * card['overdue']}"
    facts = " · ".join(filter(None, [card["column"], owner, due, card["room"], card["link"]]))
    shown: list[Piece] = [said(card["title"], style="bold"), (facts, "dim")]
    details: list[Piece] = [said(card["details"])] if card["details"] else []
    comments = [
        text(
            (each["author"], NOTE),
            (f" {'reported ' * (each['kind'] == 'report')}{clock(each['at'])}: ", "dim"),
            said(unmarked(each["text"]) if each["kind"] == "report" else each["text"]),
        )
        for each in card["comments"]
    ]
    return lines(
        [*shown, *details, *comments[::-1]] if latest_first else [*shown, "", *details, *[""] * len(details), *comments]
    )

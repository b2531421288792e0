"""Each channel's mode and quotas, its shadow drafts, and how often each mode would have spoken there."""

import asyncio
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from brain.control.api import ChannelView, Control, EventView
from brain.control.base_api import HIDDEN
from brain.core.errors import BrainError
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form, Page
from brain.tui.drafts import Drafts, week, whole
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import THROUGH, Pane
from brain.tui.text import BAD, GOOD, NOTE, WARN, Piece, text

_NO_CHANNELS = "Channels appear here once Brain is invited to one in Slack, or an export is imported."
_RESTING_SECONDS = 0.3  # on one channel, before its week is read
_MODES = {"off": BAD, "mentions": "dim", "shadow": NOTE, "reserved": GOOD, "eager": WARN}
_COLUMNS = (
    Column("Channel"),
    Column("Mode", 8),
    Column("Set by"),
    Column("Hour", 6),
    Column("Threshold", 9, from_width=60),
    Column("Spacing", 8, from_width=90),
    Column("Reactions", 9, from_width=90),
    Column("Quiet", 11, from_width=75),
)
_SETTINGS = {
    "mode": ("Mode", "off, mentions, shadow, reserved or eager"),
    "posts_an_hour": ("Posts an hour", ""),
    "spacing_seconds": ("Seconds between", ""),
    "investigations": ("Looks at once", ""),
    "reactions_an_hour": ("Reactions an hour", ""),
    "quiet_hours": ("Quiet hours", "as in 22:00-07:00, or none"),
    "timezone": ("Time zone", "as in Europe/Berlin"),
}


class ChannelsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("channels")
    scope = "channels"
    gather_seconds = 1.0

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._list = Listing[ChannelView](
            "Channels", lambda view: view["channel"], _cells, _COLUMNS, empty=_NO_CHANNELS
        )
        self._week, self._drafts = Detail("Unprompted, last week", id="week"), Drafts()
        self._week.can_focus = False
        self._list_stale = True
        self._shown: ChannelView | None = None
        self._about_to_turn_off: str | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(self._list, self._week)
        yield self._drafts

    def reload(self) -> None:
        self._list_stale = True
        super().reload()

    def leave(self) -> None:
        super().leave()
        self._shown = None
        self._drafts.show([])
        self.workers.cancel_group(self, "week")

    def is_changed_by(self, event: EventView) -> bool:
        changed = bool(event["reason"]) and (event["kind"] in ("audit", "reaction", "system") or "unprompted" in event)
        self._list_stale |= changed
        return changed or event["reason"] == "deleted"

    def hides_something(self) -> bool:
        return any(draft["draft"] == HIDDEN for draft in self._drafts.items)

    def label_of(self, action: str) -> str | None:
        return "Read" if action == "open" and self._drafts.has_focus else super().label_of(action)

    async def load(self) -> None:
        if self._list_stale:
            self._list_stale = False
            self._list.show(await self.control.channel_rules())
        chosen, before = self._list.chosen, self._shown
        other = not (chosen and before and chosen["channel"] == before["channel"])
        self._shown, self.revealed = chosen, self.revealed and not other
        self._list.border_subtitle = text(_quotas(chosen) if chosen else "")
        if chosen != before:
            self._read_week(chosen, other=other)
        drafts = await self.control.drafts(channel=chosen["channel"], reveal=self.revealed) if chosen else []
        self._drafts.border_title = text(f"Shadow drafts in {chosen['name']}" if chosen else "Shadow drafts")
        self._drafts.show(drafts, afresh=other)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        draft = self._drafts.chosen
        if action == "mark":
            return bool(draft and draft["draft"] != HIDDEN)
        if action == "open" and self._drafts.has_focus:
            return bool(draft)
        return bool(self._list.chosen) and super().check_action(action, parameters)

    @on(Listing.Opened)
    def action_open(self) -> None:
        if self._drafts.has_focus and (draft := self._drafts.chosen):
            self.app.push_screen(Page(f"Draft {draft['id']}", whole(draft)))
        elif chosen := self._list.chosen:
            self.app.push_screen(self._settings_form(chosen))

    async def action_mark(self, mark: str) -> None:
        if draft := self.meant(self._drafts):
            await self.attempt(self.control.mark_draft(id=draft["id"], mark=None if draft["mark"] == mark else mark))

    async def action_turn_off(self) -> None:
        """What is said while a room is off is never kept, so one stray key must not do it."""
        if (chosen := self._list.chosen) and self._about_to_turn_off != chosen["channel"]:
            self._about_to_turn_off = chosen["channel"]
            self.tell(f"Press o again to have Brain keep and say nothing in {chosen['name']}.")
        else:
            await self._change({"mode": "off"})

    async def action_set_mode(self, mode: str | None) -> None:
        await self._change({"mode": mode})

    async def action_reset_threshold(self) -> None:
        await self._change({}, reset=True)

    @on(Listing.Moved)
    def _moved(self, moved: Listing.Moved) -> None:
        self._about_to_turn_off = None
        if moved.listing is self._list:
            self.nudge(urgent=True)
        self.refresh_bindings()

    async def _change(self, settings: dict[str, object], *, reset: bool = False) -> None:
        self._about_to_turn_off = None
        if chosen := self._list.chosen:
            await self.attempt(
                self.control.set_channel(
                    channel=chosen["channel"], settings=settings, reset_threshold=reset, through=THROUGH
                )
            )

    def _settings_form(self, view: ChannelView) -> Form:
        values = dict(view)
        before = {
            name: f"{values[name]:g}" if isinstance(values[name], float) else str(values[name]) for name in _SETTINGS
        }

        async def save(typed: dict[str, str]) -> None:
            changed = {name: value or None for name, value in typed.items() if value != before[name]}
            await self.control.set_channel(channel=view["channel"], settings=changed, through=THROUGH)
            self.reload()

        fields = [Field(name, label, before[name], hint) for name, (label, hint) in _SETTINGS.items()]
        return Form(view["name"], ("Empty a field to go back to config.toml's value.", "dim"), "Save", save, fields)

    @work(exclusive=True, group="week")
    async def _read_week(self, view: ChannelView | None, *, other: bool) -> None:
        if other:
            self._week.hint("Reading…" if view else "How often each mode would have spoken.")
            await asyncio.sleep(_RESTING_SECONDS)
        try:
            if view:
                found = await self.control.forecast(channel=view["channel"])
                self._week.show(week(found, view["mode"], self._week.size.width - 1), subtitle="an estimate")
        except BrainError as error:
            self._week.hint(f"✕ {error}")


def _threshold(view: ChannelView) -> str:
    return f"{view['threshold']}" + (f" ({view['moved_by_thumbs']:+})" if view["moved_by_thumbs"] else "")


def _quotas(view: ChannelView) -> str:
    return f"{view['posts_an_hour']}/h, {view['spacing_seconds']:g} s apart · threshold {_threshold(view)}"


def _cells(view: ChannelView) -> list[Piece]:
    return [
        view["name"],
        (view["mode"], _MODES[view["mode"]]),
        (view["set_by"]["mode"], "dim"),
        f"{view['posts_this_hour']}/{view['posts_an_hour']}",
        _threshold(view),
        f"{view['spacing_seconds']:g} s",
        f"{view['reactions_an_hour']}/h",
        view["quiet_hours"] or ("none", "dim"),
    ]

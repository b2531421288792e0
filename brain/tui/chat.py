"""The built-in chat: rooms, their messages and threads, and a line to type in."""

import asyncio
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Input, OptionList, Static

from brain.control.api import ChatMessageView, ChatView, Control, EventView, RoomView
from brain.core.errors import BrainError
from brain.tui.chat_line import ChatLine

_READING_SECONDS = 20


class ChatPane(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+n", "step_room(1)", "Next room", priority=True),
        Binding("ctrl+p", "step_room(-1)", "Previous room", show=False, priority=True),
        Binding("ctrl+t", "open_last_thread", "Thread", priority=True),
        Binding("escape", "leave_thread", "Leave thread"),
    ]

    def __init__(self, control: Control) -> None:
        super().__init__()
        self._control = control
        self._chat: ChatView = {"you": "", "brain": "Brain", "rooms": [], "suggestions": []}
        self._room: RoomView | None = None
        self._thread: str | None = None
        self._lines: dict[str, ChatLine] = {}
        self._stale = asyncio.Event()

    def compose(self) -> ComposeResult:
        self._rooms = OptionList(id="rooms", markup=False, compact=True)
        self._rooms.border_title = "Rooms"
        self._log, self._input = VerticalScroll(id="log", can_focus=False), Input(id="say")
        yield self._rooms
        with Vertical():
            yield self._log
            yield self._input

    def on_mount(self) -> None:
        self._keep_current()

    def take_focus(self) -> None:
        self._input.focus()

    def reload(self) -> None:
        self._stale.set()

    def show(self, event: EventView) -> None:
        if self._room is None or event["channel"] != self._room["channel"]:
            return
        if event["reason"] or event["kind"] in ("reaction", "outbox"):
            self.reload()
        elif event["kind"] == "turn" and (line := self._lines.get(event["ts"])):
            following = self._at_end
            line.show_draft(event.get("draft", ""))
            if following:
                self._log.scroll_end(animate=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"leave_thread": self._thread is not None, "open_last_thread": self._thread is None}.get(action, True)

    def action_step_room(self, step: int) -> None:
        if self._rooms.option_count:
            self._rooms.highlighted = ((self._rooms.highlighted or 0) + step) % self._rooms.option_count

    def action_open_last_thread(self) -> None:
        if self._lines:
            self._go(self._room, list(self._lines.values())[-1].root_ts)

    def action_leave_thread(self) -> None:
        self._go(self._room, None)

    @on(OptionList.OptionHighlighted)
    def _room_chosen(self, event: OptionList.OptionHighlighted) -> None:
        if (room := self._chat["rooms"][event.option_index]) != self._room:
            self._go(room, None)

    @on(OptionList.OptionSelected)
    def _room_entered(self) -> None:
        self.take_focus()

    @on(ChatLine.Opened)
    def _thread_chosen(self, event: ChatLine.Opened) -> None:
        self._go(self._room, event.root_ts)
        self.take_focus()

    @on(ChatLine.Reacted)
    async def _react(self, event: ChatLine.Reacted) -> None:
        try:
            if self._room:
                await self._control.chat_react(channel=self._room["channel"], ts=event.ts, emoji=event.emoji)
        except BrainError as error:
            self.notify(str(error), severity="error", markup=False)

    @on(Input.Submitted)
    async def _send(self, event: Input.Submitted) -> None:
        text = event.value.strip()
        if not text or self._room is None:
            return
        self._input.clear()
        try:
            if text.split()[0] == "/new":
                self._go(await self._control.chat_create_channel(name=text.removeprefix("/new")), None)
            elif text.split()[0] == "/brain":
                reply = await self._control.chat_command(
                    channel=self._room["channel"], text=text.removeprefix("/brain")
                )
                self.notify(reply, timeout=_READING_SECONDS, markup=False)
            else:
                await self._control.chat_send(channel=self._room["channel"], text=text, thread_ts=self._thread)
                self._log.scroll_end(animate=False)
        except BrainError as error:
            self._input.value = self._input.value or text
            self.notify(str(error), severity="error", markup=False)

    @property
    def _at_end(self) -> bool:
        return self._log.scroll_y >= self._log.max_scroll_y - 1

    def _go(self, room: RoomView | None, thread: str | None) -> None:
        self._room, self._thread = room, thread
        self.refresh_bindings()
        self.reload()

    @work
    async def _keep_current(self) -> None:
        drawn = None
        while True:
            await self._stale.wait()
            self._stale.clear()
            try:
                self._draw_rooms(await self._control.chat())
                assert self._room
                place = (self._room["channel"], self._thread)
                messages = await self._control.chat_messages(channel=place[0], thread_ts=place[1])
            except BrainError:
                continue  # the status bar says why, and reconnecting reloads
            await self._draw_messages(messages, afresh=place != drawn)
            drawn = place

    def _draw_rooms(self, chat: ChatView) -> None:
        changed, self._chat = chat["rooms"] != self._chat["rooms"], chat
        room = self._room = self._room if self._room in chat["rooms"] else chat["rooms"][0]
        assert room
        if changed:
            self._rooms.set_options(self._name_of(each) for each in chat["rooms"])
            self._rooms.highlighted = chat["rooms"].index(room)
        self._log.border_title = Content(self._name_of(room) + (" › thread" if self._thread else ""))
        self._log.border_subtitle = Content(f"you are {chat['you']}")
        mention = "" if room["kind"] == "dm" else f"; @{chat['brain']} to ask"
        self._input.placeholder = "Reply in the thread" if self._thread else f"Message {self._name_of(room)}{mention}"

    async def _draw_messages(self, messages: list[ChatMessageView], *, afresh: bool) -> None:
        following, wanted = afresh or self._at_end, {message["ts"] for message in messages}
        gone = [ts for ts in self._lines if afresh or ts not in wanted]
        async with self.batch():
            await self._log.remove_children([*(self._lines.pop(ts) for ts in gone), *self._log.query(".hint")])
            lines, last = {}, None
            for message in messages:
                if line := self._lines.get(message["ts"]):
                    line.show(message)
                else:
                    line = ChatLine(message, self._chat["brain"])
                    self._log.mount(line, after=last) if last else self._log.mount(line, before=0)
                lines[message["ts"]] = last = line
            self._lines = lines
            if not messages:
                await self._log.mount(Static(self._welcome(), classes="hint", markup=False))
        if following:
            self._log.scroll_end(animate=False)

    def _name_of(self, room: RoomView) -> str:
        if room["kind"] == "dm":
            return f"@{self._chat['brain']}"
        return room["name"] + ("*" if room["kind"] == "private" else "")

    def _welcome(self) -> str:
        tips = "\n\nCtrl+N goes to the next room (* is private), and /new NAME makes one."
        if not self._chat["suggestions"]:
            return f"Nothing has been said here yet. Type below, and press Enter.{tips}"
        questions = "".join(f"\n  {question}" for question in self._chat["suggestions"])
        return (
            f"You are {self._chat['you']}, at a made-up company that builds cargo bikes. Try asking:\n{questions}{tips}"
        )

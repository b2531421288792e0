"""The built-in chat: rooms, their messages and threads, and a line to type in."""

import re
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Input, Static

from brain.control.api import ChatMessageView, ChatView, Control, EventView, RoomView
from brain.control.chat_api import COMMANDS, OPERATOR_COMMANDS
from brain.core.errors import BrainError
from brain.tui.chat_line import ChatLine
from brain.tui.decision import DecisionPanel
from brain.tui.dialogs import Page
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import Pane
from brain.tui.text import now, text

_VERBS = {verb for usage in (*COMMANDS, *OPERATOR_COMMANDS) for verb in re.findall(r"/\w+", usage)} | {"/help"}
_READ_ON_A_PAGE = ("/brain", "/help", "/channels", "/who")
_UNTOLD_SECONDS = 5  # what is forgotten in another room goes with no event in this one


class ChatPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("chat")
    scope = "chat"

    def __init__(self, control: Control, *, alone: bool = False) -> None:
        """`alone`, it shows no decisions, and so calls only what `ChatControl` has."""
        super().__init__(control)
        self._alone, self.every_seconds = alone, _UNTOLD_SECONDS if alone else None
        self._unread: set[str] = set()
        self._since = now()
        self._seen_at: dict[str, float] = {}
        self._chat: ChatView = {"you": "", "brain": "Brain", "rooms": [], "suggestions": []}
        self._thread: str | None = None
        self._drawn: tuple[str, str | None] | None = None
        self._lines: dict[str, ChatLine] = {}
        self._rooms = Listing[RoomView](
            "Rooms",
            lambda room: room["channel"],
            lambda room: [("• " if room["channel"] in self._unread else "") + self._name_of(room)],
            [Column("")],
            empty="",
            id="rooms",
        )
        self._log = VerticalScroll(id="log", classes="panel", can_focus=False)
        self._input, self._decision = Input(id="say", classes="panel", select_on_focus=False), DecisionPanel()

    def compose(self) -> ComposeResult:
        yield self._rooms
        yield Vertical(self._log, self._input, id="talk")
        if not self._alone:
            yield self._decision

    def first_focus(self) -> Input:
        return self._input

    def is_changed_by(self, event: EventView) -> bool:
        if event["kind"] == "system" and event["channel"]:  # someone has joined or left
            return True
        if self._room is None or event["channel"] != self._room["channel"]:
            if event["kind"] in ("message", "outbox") and event["at"] > self._seen_at.get(
                event["channel"], self._since
            ):
                self._mark(event["channel"], unread=True)
            return False
        if event["kind"] == "turn" and not event["reason"] and (line := self._lines.get(event["ts"])):
            line.show_draft(event.get("draft", ""), event.get("agent", ""))
        return bool(event["reason"]) or event["kind"] in ("reaction", "outbox", "message")

    def label_of(self, action: str) -> str | None:
        if action != "back":
            return None
        return "Leave thread" if self._thread else "Messages" if self._input.has_focus else "Type"

    async def load(self) -> None:
        self._chat = await self.control.chat()
        lost = self._room and self._room["channel"] not in {room["channel"] for room in self._chat["rooms"]}
        self._rooms.show(self._chat["rooms"], afresh=bool(lost))  # to their DM, where a half-typed line does no harm
        assert self._room
        if self._drawn and self._drawn[0] != self._room["channel"]:
            self._thread = None
        place = (self._room["channel"], self._thread)
        messages = await self.control.chat_messages(channel=place[0], thread_ts=place[1])
        afresh, self._drawn = place != self._drawn, place
        await self._draw_messages(messages, afresh=afresh)
        self._seen_at[place[0]] = now()
        self._mark(place[0], unread=False)
        self._draw_titles(self._room)
        if self._shows_decisions:
            await self._load_decision(place[0])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open_last_thread" or (self._thread is None and bool(self._lines))

    def action_step_room(self, step: int) -> None:
        if (rooms := self._chat["rooms"]) and self._room:
            self._rooms.choose(rooms[(rooms.index(self._room) + step) % len(rooms)]["channel"])
            self.take_focus()

    def action_open_last_thread(self) -> None:
        self._go(list(self._lines.values())[-1].root_ts)

    def action_back(self) -> None:
        if self._thread:
            self._go(None)
        elif self._input.has_focus:
            (list(self._lines.values())[-1] if self._lines else self._rooms).focus()
        else:
            self.take_focus()

    def on_descendant_focus(self) -> None:
        if self._shows_decisions:
            self.reload()

    @on(Listing.Moved)
    def _room_chosen(self) -> None:
        self.reload()

    @on(Listing.Opened)
    def key_enter(self) -> None:
        if self._rooms.has_focus:
            self.take_focus()

    @on(ChatLine.Opened)
    def _thread_chosen(self, event: ChatLine.Opened) -> None:
        self._go(event.root_ts)

    @on(ChatLine.Reacted)
    async def _react(self, event: ChatLine.Reacted) -> None:
        if self._drawn:
            await self.attempt(self.control.chat_react(channel=self._drawn[0], ts=event.ts, emoji=event.emoji))

    @on(Input.Submitted)
    async def _send(self, event: Input.Submitted) -> None:
        words = event.value.strip()
        if not words or self._room is None:
            return
        channel = self._room["channel"]
        thread = self._thread if self._drawn and self._drawn[0] == channel else None
        self._input.clear()
        try:
            if (verb := words.split()[0].lower()) in _VERBS:
                await self._command(channel, verb, words[len(verb) :].strip())
            elif re.fullmatch(r"/[a-z]+", verb):  # a slip in a command is not for the whole room to read
                raise BrainError(f"There is no {verb[:30]}; /help lists the commands. To send it, put a word first.")
            else:
                await self.control.chat_send(channel=channel, text=words, thread_ts=thread)
                self._log.anchor()
        except BrainError as error:
            self._input.value = self._input.value or words
            self.complain(str(error))

    @property
    def _room(self) -> RoomView | None:
        return self._rooms.chosen

    @property
    def _shows_decisions(self) -> bool:
        return not self._alone and self._decision.display

    async def _command(self, channel: str, verb: str, rest: str) -> None:
        before = {room["channel"] for room in self._chat["rooms"]}
        reply = await self.control.chat_command(
            channel=channel, text=rest if verb == "/brain" else f"{verb[1:]} {rest}"
        )
        if verb in _READ_ON_A_PAGE:
            self.app.push_screen(Page(f"{verb} {rest}".strip()[:60], text(reply)))
        else:
            self.tell(reply)
        if verb in ("/new", "/join"):
            self._chat = await self.control.chat()
            self._rooms.show(self._chat["rooms"])
            for room in self._chat["rooms"]:
                if room["channel"] not in before or room["name"] == f"#{rest.lower().removeprefix('#')}":
                    self._rooms.choose(room["channel"])
        self.reload()

    def _mark(self, channel: str, *, unread: bool) -> None:
        if unread != (channel in self._unread) and any(room["channel"] == channel for room in self._chat["rooms"]):
            self._unread ^= {channel}
            self._rooms.redraw()

    def _go(self, thread: str | None) -> None:
        self._thread = thread
        self.take_focus()
        self.reload()

    async def _load_decision(self, channel: str) -> None:
        focused = self.screen.focused
        line = focused if isinstance(focused, ChatLine) else next(reversed(self._lines.values()), None)
        if line:
            self._decision.show(await self.control.decision(target=f"{channel} {line.ts}", score=True))
        else:
            self._decision.say(("What Brain makes of each message appears here.", "dim"))

    def _draw_titles(self, room: RoomView) -> None:
        name, chat = self._name_of(room), self._chat
        self._log.border_title = text(name + (" › thread" if self._thread else ""))
        self._log.border_subtitle = text(f"you are {chat['you']}")
        mention = "" if room["kind"] == "dm" else f"; @{chat['brain']} to ask"
        self._input.placeholder = "Reply in the thread" if self._thread else f"Message {name}{mention}"

    async def _draw_messages(self, messages: list[ChatMessageView], *, afresh: bool) -> None:
        wanted = {message["ts"] for message in messages}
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
                await self._log.mount(Static(text(self._welcome()), classes="hint"))
        if afresh:
            self._log.anchor()

    def _name_of(self, room: RoomView) -> str:
        if room["kind"] == "dm":
            return f"@{self._chat['brain']}"
        return room["name"] + ("*" if room["kind"] == "private" else "")

    def _welcome(self) -> str:
        tips = "\n\nCtrl+N goes to the next room (* is private), and /new NAME makes one."
        if self._alone:
            tips = (
                "\n\nCtrl+N goes to the next room (* is private), and F1 lists the commands."
                f"\n\n{self._chat['brain']} keeps what you say. The operator can read a DM or a private room, "
                "and each such look is recorded."
            )
        if not self._chat["suggestions"]:
            return f"Nothing has been said here yet. Type below, and press Enter.{tips}"
        questions = "".join(f"\n  {question}" for question in self._chat["suggestions"])
        return (
            f"You are {self._chat['you']}, at a made-up company that builds cargo bikes. Try asking:\n{questions}{tips}"
        )

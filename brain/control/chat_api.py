"""The part of `Control` that is the built-in chat, and all that a colleague can call."""

from collections.abc import AsyncGenerator
from typing import Protocol, TypedDict

from brain.control.api import ChatMessageView, ChatView, EventView, RoomView

MAX_REQUEST_BYTES = 512 * 1024
MAX_COLLEAGUE_CHARS = 40_000  # as JSON, the widest characters still fit a request

COMMANDS = {
    "/channels": "List the public channels",
    "/join NAME": "Join one",
    "/new NAME [private]": "Make a channel",
    "/invite ACCOUNT": "Bring someone in, who can then read it all",
    "/who": "List who is in this room",
    "/leave": "Leave this channel",
    "/stop": "Stop your own requests in this room",
    "/approve ID, /deny ID": "Decide a request for approval",
    "/brain why": "Explain what Brain made of your last message",
    "/brain mode": "Show how freely Brain speaks here",
}
OPERATOR_COMMANDS = {
    "/brain mode NAME": "Set that",
    "/brain reset": "Undo what thumbs have moved",
    "/remove ACCOUNT": "Take a colleague out of this channel",
    "/retire ACCOUNT": "Part an account from its DM and rooms, for good",
}


class FileView(TypedDict):
    name: str
    base64: str


class ChatControl(Protocol):
    async def chat(self) -> ChatView: ...

    async def chat_messages(self, *, channel: str, thread_ts: str | None = None) -> list[ChatMessageView]: ...

    async def chat_send(self, *, channel: str, text: str, thread_ts: str | None = None) -> str: ...

    async def chat_react(self, *, channel: str, ts: str, emoji: str) -> None: ...

    async def chat_command(self, *, channel: str, text: str) -> str:
        """One of `COMMANDS`, without its slash or its `/brain`."""

    async def chat_create_channel(self, *, name: str) -> RoomView: ...

    def events(self, *, recent: int = 0) -> AsyncGenerator[EventView, None]: ...


class ColleagueControl(ChatControl, Protocol):
    async def chat_file(self, *, id: str) -> FileView:
        """One that Brain made, and saved in its home, where they cannot reach it."""


CHAT_CALLS = frozenset(name for name in dir(ColleagueControl) if not name.startswith("_") and name != "events")

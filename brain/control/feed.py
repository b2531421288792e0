"""The journal's stream, with the text that its entries only name. Private text stays hidden."""

from collections.abc import AsyncGenerator
from typing import cast

from brain.control.api import EventView
from brain.control.base_api import HIDDEN as HIDDEN
from brain.control.base_api import MessageView
from brain.control.parts import Parts
from brain.control.veil import Veil
from brain.core.text import shorten
from brain.core.values import MessageKey
from brain.store.journal import Entry, Kind

_PASSED_ON = (
    "verdict",
    "act",
    "emoji",
    "scores",
    "unprompted",
    "phase",
    "tool",
    "state",
    "approval",
    "purpose",
    "steer",
    "agent",
    "model_calls",
    "prompt_tokens",
    "completion_tokens",
    "seconds",
)
_TEXT_CHARS = 600


class Feed:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._store = parts.store

    async def events(self, recent: int) -> AsyncGenerator[EventView, None]:
        await self._parts.chat.user()
        with self._store.journal.listening() as live:
            past = await self._store.journal.recent(recent)
            for entry in past:
                yield await self._view(entry)
            while True:
                yield await self._view(await live.get())

    async def _view(self, entry: Entry) -> EventView:
        veil, data = Veil(self._parts), entry.data
        about = _brief(await veil.view_of(entry.about))
        passed_on = {key: data[key] for key in _PASSED_ON if key in data}
        view = cast(EventView, {"at": entry.at, "kind": entry.kind, "reason": entry.reason, **about, **passed_on})
        if entry.kind is Kind.OUTBOX and entry.reason.endswith("posted") and not entry.reason.startswith("file"):
            view["own"] = True
        if "read" in data:
            view["read"] = len(data["read"])
        if "text" in data:
            view["draft"] = HIDDEN if await veil.hides(entry.about) else data["text"]
        if "evidence" in data:
            view["evidence"] = [_brief(await veil.view_of(MessageKey(*key))) for key in data["evidence"]]
        if "sources" in data:
            view["sources"] = [_brief(await veil.view_of(MessageKey(*key))) for key in data["sources"]]
        return view


async def withdrawn(parts: Parts, keys: list[list[str]]) -> list[list[str]]:
    """Forgetting, retention and a room's turning private each reach many messages, with no event for any one."""
    veil, kept = Veil(parts), await parts.store.messages.with_text([MessageKey(*key) for key in keys])
    drawn_from = await parts.store.provenance.rooms_of_posts(kept)
    return [
        [*key, HIDDEN if key in kept else ""]
        for key in map(MessageKey._make, keys)
        if key not in kept or await veil.hides(key, drawn_from[key])
    ]


def _brief(message: MessageView) -> MessageView:
    return {**message, "text": shorten(message["text"], _TEXT_CHARS)}

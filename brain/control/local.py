"""`Control`, in the process that holds the parts."""

from collections.abc import AsyncGenerator, Mapping

from brain.control import asking, chatting, keeping, knowledge, retracting, speaking
from brain.control.api import (
    AnswerView,
    ChannelView,
    ChatMessageView,
    ChatView,
    DistilView,
    DocumentView,
    DraftView,
    ErasureView,
    EventView,
    ExplanationView,
    FactHistoryView,
    FactView,
    ForecastView,
    ForgetView,
    ProfileView,
    RetentionView,
    RetractionView,
    RoomView,
    SearchView,
    StatusView,
)
from brain.control.feed import Feed
from brain.control.local_shared import LocalShared
from brain.control.local_watch import LocalWatch
from brain.control.local_work import LocalWork
from brain.control.status import status
from brain.control.teaming import LocalTeam
from brain.control.views import room_view
from brain.core.errors import BrainError
from brain.core.values import LOCAL, RoomKind


class LocalControl(LocalWork, LocalWatch, LocalTeam, LocalShared):
    async def status(self) -> StatusView:
        return await status(self._parts)

    async def ask(self, *, text: str, channel: str | None = None, user: str | None = None) -> AnswerView:
        return await asking.ask(self._parts, text, channel, user)

    async def search(
        self, *, query: str, limit: int = 10, channel: str | None = None, user: str | None = None, reveal: bool = True
    ) -> SearchView:
        return await asking.search(self._parts, query, limit, channel, user, reveal=reveal)

    async def facts(
        self,
        *,
        query: str = "",
        limit: int = 50,
        channel: str | None = None,
        user: str | None = None,
        reveal: bool = True,
    ) -> list[FactView]:
        return await knowledge.facts(self._parts, query, limit, channel, user, reveal=reveal)

    async def fact(
        self, *, id: int, channel: str | None = None, user: str | None = None, reveal: bool = True
    ) -> FactHistoryView:
        return await knowledge.history(self._parts, id, channel, user, reveal=reveal)

    async def about(self, *, name: str, channel: str | None = None, user: str | None = None) -> ProfileView:
        return await knowledge.about(self._parts, name, channel, user)

    async def remember(self, *, text: str, scope: str) -> FactView:
        return await knowledge.remember(self._parts, text, scope)

    async def correct(self, *, id: int, text: str) -> FactView:
        return await knowledge.correct(self._parts, id, text)

    async def to_forget(self, *, text: str = "", fact: int | None = None, message: str = "") -> ForgetView:
        return await keeping.to_forget(self._parts, text, fact, message)

    async def forget(self, *, keys: list[list[str]]) -> int:
        return await keeping.forget(self._parts, keys)

    async def erase(self, *, person: str, confirmed: bool = False) -> ErasureView:
        return await keeping.erase(self._parts, person, confirmed=confirmed)

    async def retention(self) -> list[RetentionView]:
        return await keeping.retention(self._parts)

    async def set_retention(self, *, channel: str, days: float | None, confirmed: bool = False) -> RetentionView:
        return await keeping.set_retention(self._parts, channel, days, confirmed=confirmed)

    async def documents(self) -> list[DocumentView]:
        return await knowledge.documents(self._parts)

    async def distil(self, *, calls: int) -> DistilView:
        return await knowledge.distil(self._parts, calls)

    async def retract(self, *, target: str, citing: bool = False) -> list[RetractionView]:
        return await retracting.retract(self._parts, target, citing=citing)

    async def channels(self) -> list[RoomView]:
        rooms = await self._parts.store.directory.rooms()
        return [room_view(room) for room in rooms if room.kind is not RoomKind.DM and room.surface != LOCAL]

    async def join_channels(self, *, pattern: str) -> list[RoomView]:
        if self._parts.slack is None:
            raise BrainError("Slack is off, as there are no tokens; run `brain init` first.")
        joined = []
        for room, outcome in await self._parts.slack.join(pattern):
            view = room_view(await self._parts.store.directory.room(room.id))
            view["outcome"] = outcome
            joined.append(view)
        return joined

    async def channel_rules(self, *, channel: str | None = None) -> list[ChannelView]:
        return await speaking.channel_rules(self._parts, channel)

    async def set_channel(
        self, *, channel: str, settings: Mapping[str, object], reset_threshold: bool = False, through: str = "control"
    ) -> ChannelView:
        return await speaking.set_channel(self._parts, channel, settings, reset_threshold, through)

    async def drafts(self, *, channel: str | None = None, limit: int = 20, reveal: bool = False) -> list[DraftView]:
        return await speaking.drafts(self._parts, channel, limit, reveal=reveal)

    async def mark_draft(self, *, id: int, mark: str | None) -> DraftView:
        return await speaking.mark_draft(self._parts, id, mark)

    async def forecast(self, *, channel: str) -> ForecastView:
        return await speaking.forecast(self._parts, channel)

    async def why(self, *, target: str) -> ExplanationView:
        return await speaking.why(self._parts, target)

    async def chat(self) -> ChatView:
        return await chatting.overview(self._parts)

    async def chat_messages(self, *, channel: str, thread_ts: str | None = None) -> list[ChatMessageView]:
        return await chatting.messages(self._parts, channel, thread_ts)

    async def chat_send(self, *, channel: str, text: str, thread_ts: str | None = None) -> str:
        chat = self._parts.chat
        return (await chat.send(await chat.user(), channel, text, thread_ts)).ts

    async def chat_react(self, *, channel: str, ts: str, emoji: str) -> None:
        await chatting.toggle_reaction(self._parts, channel, ts, emoji)

    async def chat_command(self, *, channel: str, text: str) -> str:
        return await chatting.command(self._parts, channel, text)

    async def chat_create_channel(self, *, name: str) -> RoomView:
        chat = self._parts.chat
        return room_view(await chat.open_channel(name, [(await chat.user()).id]))

    def events(self, *, recent: int = 0) -> AsyncGenerator[EventView, None]:
        return Feed(self._parts).events(recent)

"""`add_card`. The same thread or the same title gives the card that there is already."""

import asyncio
from dataclasses import dataclass, replace

from brain.core.audience import OPERATOR, Audience, only
from brain.core.text import literal
from brain.core.values import Message, MessageKey
from brain.store.board_cards import BoardCard, Standing, Words, headline
from brain.tools.action import Arguments, Caller, Preview, Result, ToolError, Workbench
from brain.tools.board import wording
from brain.tools.board.asking import MOST_DETAILS_CHARS, Asking, bounded, title_of
from brain.tools.board.custody import Owner
from brain.tools.board.due import Due, due_words
from brain.tools.board.titles import same_as, similar_to
from brain.tools.workplace import Workplace

MOST_UNFINISHED = 5000  # in one room

_JUST_SAID_SECONDS = 1800
_WHICH = "I can't tell what to make a card of; give it a title, as in “make a card: renew the certificate”."


@dataclass(frozen=True)
class _Draft:
    channel: str
    thread_ts: str
    title: str
    is_titled: bool  # or else its title is the opening of `quoted`
    quoted: MessageKey | None
    details: str
    column: str
    owner: Owner | None
    due: Due


@dataclass(frozen=True)
class _Likes:
    audience: Audience
    newest: int
    same: BoardCard | None
    similar: list[BoardCard]


class Adding(Asking):
    def __init__(self, place: Workplace) -> None:
        super().__init__(place)
        self._only_looking: set[int | None] = set()  # the turns whose call nobody was asked about

    async def preview(self, bench: Workbench, arguments: Arguments) -> Preview:
        draft = await self._draft(bench, arguments)
        self._only_looking.discard(turn := bench.caller.turn_id)
        if not bench.caller.by_hand and await self._twin(bench.caller, draft, await self._likes(bench, draft)):
            self._only_looking.add(turn)
            return Preview("Look up a card", unasked="the card is there already")
        label = (await self._store.directory.room(draft.channel)).label
        owner = f", for {draft.owner.name}" if draft.owner else ""
        due = f", due {due_words(draft.due.iso)}" if draft.due.iso else ""
        return Preview(f"Add a card in {label}{owner}{due}", draft.channel)

    async def add(self, bench: Workbench, arguments: Arguments) -> Result:
        caller, draft = bench.caller, await self._draft(bench, arguments)
        likes = await self._likes(bench, draft)
        may_add = caller.turn_id not in self._only_looking
        self._only_looking.discard(caller.turn_id)

        async def make() -> Result:
            if twin := await self._twin(caller, draft, likes):
                return await self._existing(caller, *twin)
            if not may_add:
                raise ToolError("The card that had that title or thread has just gone; add it again.")
            return await self._added(caller, await self._make(caller, draft), likes.similar)

        return Result("", effect=make)

    async def _twin(self, caller: Caller, draft: _Draft, likes: _Likes) -> tuple[BoardCard, str] | None:
        """With why it counts as the same. It may have been added since `likes` were looked for."""
        board, audience = self._board, likes.audience
        in_thread = draft.thread_ts and await board.of_thread(audience, MessageKey(draft.channel, draft.thread_ts))
        if in_thread and in_thread.made_in != caller.turn_id:  # one request may ask for several
            return in_thread, "This thread has a card already"
        number = same_as(draft.title, await board.titles(audience, after=likes.newest))
        same = await board.get(audience, likes.same.id if likes.same else number or 0)
        return (same, "There is a card with that title already") if same else None

    async def _draft(self, bench: Workbench, arguments: Arguments) -> _Draft:
        caller, channel = bench.caller, await self._place.scope_for(bench, arguments.get("scope", ""))
        asked = caller.message if caller.message and not caller.scheduled else None
        asked = asked if asked and asked.channel == channel and await self._is_kept(asked) else None
        quoted = await self._meant_by(asked, is_titled="title" in arguments) if arguments.get("this") else None
        if "title" not in arguments and quoted is None:
            raise ToolError(_WHICH)
        if arguments.keys() & {"title", "details"}:
            await self._unless_opted_out(caller)
        return _Draft(
            channel,
            quoted.root_ts if quoted else asked.root_ts if asked else "",
            title_of(arguments["title"] if "title" in arguments or not quoted else headline(quoted.text)),
            "title" in arguments,
            quoted.key if quoted else None,
            bounded("A card's details", arguments.get("details", ""), MOST_DETAILS_CHARS),
            self._column(arguments.get("column") or self._settings.columns[0]),
            await self._owner(caller, arguments.get("owner", ""), channel),
            await self._due(caller, arguments.get("due", "")),
        )

    async def _is_kept(self, message: Message) -> bool:
        return await self._store.messages.get(only(message.channel), message.key) is not None

    async def _meant_by(self, asked: Message | None, *, is_titled: bool) -> Message | None:
        """What "this" is: the thread's first message; or outside one, what has just been said."""
        if asked is None or (is_titled and not asked.thread_ts):
            return None
        messages, here = self._store.messages, only(asked.channel)
        if asked.thread_ts:
            said = await messages.thread(here, MessageKey(asked.channel, asked.thread_ts), before=asked.at)
        else:
            said = await messages.latest(here, asked.channel, before=asked.at, limit=1)
            said = [each for each in said if asked.at - each.at < _JUST_SAID_SECONDS]
        # Brain's own posts may draw on rooms that the card's later readers cannot read.
        return next((each for each in said if each.text.strip() and not each.own), None)

    async def _likes(self, bench: Workbench, draft: _Draft) -> _Likes:
        """Among the cards that both the caller and the new card's readers can read."""
        here = bench.caller.room
        wider = OPERATOR if here and here.id == draft.channel else await self._store.directory.audience(draft.channel)

        async def read(audience: Audience) -> tuple[_Likes, set[str]]:
            if not wider.unrestricted:
                audience = replace(wider, rooms=frozenset(filter(audience.may_read, wider.rooms)))
            titles = await self._board.titles(audience)
            same = await asyncio.to_thread(same_as, draft.title, titles)
            numbers = [same] if same else await asyncio.to_thread(similar_to, draft.title, titles)
            cards = list(filter(None, [await self._board.get(audience, number) for number in numbers]))
            likes = _Likes(
                audience, max(titles, default=0), cards[0] if same and cards else None, [] if same else cards
            )
            return likes, {card.channel for card in cards}

        return await bench.read(read)

    async def _make(self, caller: Caller, draft: _Draft) -> BoardCard:
        if await self._board.unfinished_in(draft.channel) >= MOST_UNFINISHED:
            raise ToolError(f"A room can have {MOST_UNFINISHED:,} unfinished cards; finish or remove some.")
        now = Standing(
            draft.column,
            draft.column,
            self._place.clock.now(),
            finished=draft.column == self._settings.done,
            thread_ts=draft.thread_ts,
            due=draft.due.iso,
            due_at=draft.due.at,
            asker="" if caller.person.is_bot else caller.person.id,
            family=await self._family(caller),
        )
        number = await self._board.add(draft.channel, now, caller.turn_id, draft.quoted)
        for kind, text in ((Words.TITLE, draft.title if draft.is_titled else ""), (Words.DETAILS, draft.details)):
            if text:
                await self._board.write(number, kind, text, self._writer(caller))
        await self._place.audit(caller, f"added card {number}", draft.channel)
        card = await self._board.save(number, now)
        if (
            draft.owner
            and not draft.owner.person
            and (bar := await self._custody.bar_to_waking(card, draft.owner.name))
        ):
            raise ToolError(f"{bar}; choose another owner, or none.")
        return await self._custody.give(card, draft.owner, caller.person) if draft.owner else card

    async def _added(self, caller: Caller, card: BoardCard, similar: list[BoardCard]) -> Result:
        await self._audit_reading(caller, similar)
        text = f"Added {wording.named(card)} ({wording.placed(card, self._place.clock.now())})."
        text += f" {literal(card.owner)} will report on it." if card.now.turn else ""
        warning = f"It looks like {'; and '.join(map(wording.named, similar))}." if similar else ""
        data = {"created": True, "similar": [each.id for each in similar], "warning": warning or None}
        return await self._result([card, *similar], f"{text}\n\n{warning}".strip(), data)

    async def _existing(self, caller: Caller, card: BoardCard, why: str) -> Result:
        await self._audit_reading(caller, [card])
        link = await self._board.link(card)
        is_here = caller.message is not None and caller.message.root_ts == card.now.thread_ts
        where = wording.placed(card, self._place.clock.now()) + (f", [thread]({link})" if link and not is_here else "")
        text = f"{why}: {wording.named(card)} ({where}). I have changed nothing."
        return await self._result([card], text, {"created": False, "similar": [], "warning": None})

    async def _result(self, cards: list[BoardCard], text: str, data: dict[str, object]) -> Result:
        about = wording.as_data(cards[0]) | {"title": cards[0].title, "link": await self._board.link(cards[0])}
        return Result(text, read=await self._drawn_on(cards), data=about | data)

"""The board as the operator sees it."""

import asyncio

from brain.control.base_api import HIDDEN
from brain.control.board_api import BoardCardDetail, BoardCardView, BoardColumnView, BoardCommentView
from brain.control.parts import Parts
from brain.control.veil import Veil
from brain.core.agents import name_in
from brain.core.audience import OPERATOR
from brain.core.errors import BrainError
from brain.store.board_cards import BoardCard, Comment
from brain.tools.board.asking import column_called
from brain.tools.board.reading import is_owned_by
from brain.tools.board.wording import words_of


class LocalBoard:
    _parts: Parts

    async def board_columns(self) -> list[BoardColumnView]:
        found = await self._parts.store.board.pick_up()
        return [{"column": column, "pick_up": each.on, "set_by": each.set_by} for column, each in found.items()]

    async def board_cards(
        self, *, reveal: bool, column: str = "", owner: str = "", everything: bool = False, refreshing: bool = False
    ) -> list[BoardCardView]:
        parts, veil, owner = self._parts, Veil(self._parts, reveal=reveal), name_in(owner)
        column = column and column_called(parts.config.board, column)
        cards = await parts.store.board.cards(OPERATOR, everything=everything)
        views = []
        for card in cards:
            if column in ("", card.column) and is_owned_by(card, owner):
                views.append(await _view(parts, veil, card))
                await asyncio.sleep(0)  # none of its reads lets go of the loop
        await veil.audit("the board", refreshing=refreshing)
        return views

    async def board_card(self, *, id: int, reveal: bool, refreshing: bool = False) -> BoardCardDetail:
        parts, veil = self._parts, Veil(self._parts, reveal=reveal)
        if (card := await parts.store.board.get(OPERATOR, id)) is None:
            raise BrainError(f"There is no card {str(id)[:20]}; see `brain board list`.")
        comments = [
            await _comment(parts, veil, card, each) for each in await parts.store.board.comments(OPERATOR, card)
        ]
        details = HIDDEN if card.details and await veil.hides(card.anchor.message.key) else card.details
        view: BoardCardDetail = {**await _view(parts, veil, card), "details": details, "comments": comments}
        await veil.audit(f"card {card.id}", refreshing=refreshing)
        return view


async def _view(parts: Parts, veil: Veil, card: BoardCard) -> BoardCardView:
    now, its = parts.clock.now(), card.now
    at_work = "waiting" if card.waiting else "working" if its.turn else "claimed"
    return {
        "id": card.id,
        "title": HIDDEN if await veil.hides(card.anchor.message.key) else card.title,
        "column": card.column,
        "owner": card.owner or None,
        "state": None if not its.claimed else "lapsed" if card.has_lapsed(now) else at_work,
        "claimed_until": card.claimed_until or None,
        "due": its.due or None,
        "overdue": card.is_overdue(now),
        "channel": card.channel,
        "room": (await parts.store.directory.room(card.channel)).label,
        "thread_ts": its.thread_ts or None,
        "link": await parts.store.board.link(card),
        "comment_count": card.comments,
        "made_at": card.made_at,
    }


async def _comment(parts: Parts, veil: Veil, card: BoardCard, comment: Comment) -> BoardCommentView:
    source = comment.source
    drawn_from = (await parts.store.provenance.rooms_of_posts([source]))[source] if source else ()
    text = HIDDEN if await veil.hides(card.anchor.message.key, drawn_from) else words_of(comment)
    return {"kind": comment.kind.value, "author": comment.author, "text": text, "at": comment.at}

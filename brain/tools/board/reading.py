"""`list_cards` and `read_card`."""

from brain.core.agents import name_in
from brain.core.audience import Audience
from brain.store.board_cards import BoardCard, Comment
from brain.tools.action import Arguments, Result, Workbench
from brain.tools.board import wording
from brain.tools.board.asking import Asking
from brain.tools.board.custody import missing
from brain.tools.board.titles import title_key


class Reading(Asking):
    async def list_(self, bench: Workbench, arguments: Arguments) -> Result:
        caller = bench.caller
        column = self._column(arguments["column"]) if arguments.get("column") else None
        owner, words = name_in(arguments.get("owner", "")[:200]), title_key(arguments.get("query", "")[:200]).split()
        if owner.casefold() == "me":
            owner = caller.person.name if self._is_for_a_person(caller) else self._place.author(caller)

        def fits(card: BoardCard) -> bool:
            has_words = not words or all(word in title_key(card.title) for word in words)
            return column in (None, card.column) and is_owned_by(card, owner) and has_words

        async def read(audience: Audience) -> tuple[list[BoardCard], set[str]]:
            found = list(filter(fits, await self._board.cards(audience, everything=bool(words))))
            return found, {card.channel for card in found}

        cards = await bench.read(read)
        shown = wording.listed_of(cards)
        await self._audit_reading(caller, shown)
        none = (
            "No card that can be read from here fits that." if column or owner or words else "There are no cards here."
        )
        # Its counts draw on the rest too, so one card of each room stands for those.
        counted = {card.channel: card for card in cards}.values()
        return Result(
            wording.listed(cards, self._place.clock.now()) or none,
            read=await self._drawn_on([*shown, *counted]),
            data={"cards": [wording.as_data(card) | {"title": card.title} for card in shown], "count": len(cards)},
        )

    async def read(self, bench: Workbench, arguments: Arguments) -> Result:
        async def read(audience: Audience) -> tuple[tuple[BoardCard | None, list[Comment]], set[str]]:
            if (card := await self._board.get(audience, int(arguments["card"]))) is None:
                return (None, []), set()
            comments = await self._board.comments(audience, card)
            drawn_from = await self._store.provenance.rooms_of_posts([c.source for c in comments if c.source])
            return (card, comments), {card.channel}.union(*drawn_from.values())

        card, comments = await bench.read(read)
        if card is None:
            raise missing(arguments["card"])
        await self._audit_reading(bench.caller, [card])
        link, shown = await self._board.link(card), comments[-wording.MOST_SHOWN_COMMENTS :]
        said = [{"author": each.author, "text": wording.words_of(each), "kind": each.kind.value} for each in shown]
        return Result(
            wording.described(card, comments, link, self._place.clock.now()),
            read=await self._drawn_on([card], (each.source for each in shown if each.source)),
            data=wording.as_data(card) | {"title": card.title, "details": card.details, "link": link, "comments": said},
        )


def is_owned_by(card: BoardCard, name: str) -> bool:
    """By their whole name, or their first. An empty name fits every card, and "nobody" those with no owner."""
    owner, name = card.owner.casefold() or "nobody", name.casefold()
    return name in ("", owner, owner.split()[0])

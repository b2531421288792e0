"""The actions that change a card that exists. Each looks at it again inside its transaction."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from brain.core.agents import name_in
from brain.core.audience import only
from brain.core.text import literal
from brain.store.board import PickUp
from brain.store.board_cards import BoardCard, Words
from brain.store.turns import TurnState
from brain.tools.action import Arguments, Caller, Preview, Result, ToolError, Workbench
from brain.tools.board import wording
from brain.tools.board.asking import (
    MOST_COMMENT_CHARS,
    MOST_DETAILS_CHARS,
    MOST_NAME_CHARS,
    Asking,
    bounded,
    title_of,
)
from brain.tools.board.custody import Owner
from brain.tools.board.due import due_words
from brain.tools.board.titles import same_as

MOST_COMMENTS = 200

# Given the card as it is now, it makes the change. It returns the card, the deed for the audit trail, and what to say.
Change = Callable[[BoardCard], Awaitable[tuple[BoardCard, str, str]]]
Plan = Callable[[Workbench, BoardCard, Arguments], Awaitable[tuple[Preview, Change]]]

_ITS_OWN = "it is the card that the agent holds"


class Changing(Asking):
    """Each plan checks a call, and says what it would do and how. It is made once to ask, and again to run."""

    async def preview(self, plan: Plan, bench: Workbench, arguments: Arguments) -> Preview:
        card = await self._card(bench, arguments["card"])
        return replace((await plan(bench, card, arguments))[0], destination=card.channel)

    async def run(self, plan: Plan, bench: Workbench, arguments: Arguments) -> Result:
        caller, seen = bench.caller, await self._card(bench, arguments["card"])
        preview, change = await plan(bench, seen, arguments)

        async def effect() -> Result:
            card = await self._touched(caller, seen)
            if preview.unasked == _ITS_OWN and not self._holds(caller, card):
                raise ToolError(f"Card {card.id} is no longer yours.")
            card, deed, text = await change(card)
            if deed:
                await self._place.audit(caller, deed, card.channel)
            return Result(text, data=wording.as_data(card))

        return Result("", read=() if plan == self.remove else (seen.anchor.message,), effect=effect)

    async def claim(self, bench: Workbench, card: BoardCard, arguments: Arguments) -> tuple[Preview, Change]:
        caller = bench.caller
        taker = self._taker(caller, arguments)
        if arguments.get("renew"):
            return Preview(f"Renew the claim on {card.subject}"), self._renewal(taker)
        self._custody.check_free(card)
        if not caller.by_hand and (bar := await self._custody.bar_to_waking(card, taker.name)):
            raise ToolError(f"{bar}.")

        async def change(card: BoardCard) -> tuple[BoardCard, str, str]:
            card = await self._custody.claim(card, taker, caller.person)
            for_whom = f" for {taker.name}" if caller.by_hand and not taker.person else ""
            return card, f"claimed {card.subject}{for_whom}", await self._given(card)

        return Preview(f"Claim {card.subject}", unasked="an agent may claim a card that nobody has"), change

    async def assign(self, bench: Workbench, card: BoardCard, arguments: Arguments) -> tuple[Preview, Change]:
        caller = bench.caller
        owner = await self._owner(caller, arguments["owner"], card.channel)
        if owner and not owner.person and (bar := await self._custody.bar_to_waking(card, owner.name)):
            raise ToolError(f"{bar}; choose another owner.")

        async def change(card: BoardCard) -> tuple[BoardCard, str, str]:
            if owner is None:
                deed = f"released {card.subject}" if card.owner else ""
                card = await self._custody.release(card) if card.owner else card
                return card, deed, f"Card {card.id} has no owner, and is in {literal(card.column)}."
            if owner == Owner(card.owner, card.now.owner_id) and (owner.person or card.turn_state is TurnState.OPEN):
                return card, "", f"{literal(owner.name)} has {card.subject} already."
            card = await self._custody.give(card, owner, caller.person)
            deed = f"assigned {card.subject} to {'a person' if owner.person else owner.name}"
            return card, deed, await self._given(card)

        about = f"Assign {card.subject} to {owner.name}" if owner else f"Release {card.subject}"
        return Preview(about, unasked="" if owner else self._unasked(caller, card)), change

    async def move(self, bench: Workbench, card: BoardCard, arguments: Arguments) -> tuple[Preview, Change]:
        caller, column = bench.caller, self._column(arguments["column"])

        async def change(card: BoardCard) -> tuple[BoardCard, str, str]:
            if card.column == column and self._settings.called(card.now.stage):
                return card, "", f"Card {card.id} is in {literal(column)} already."
            now, stopped = card.now, ""
            if not self._holds(caller, card):
                # A report that is on its way is still to be kept.
                if column == self._settings.done and now.claimed and card.turn_state is not TurnState.ANSWERED:
                    stopped = f" {literal(card.owner)} has stopped work on it." if now.turn else ""
                    now = await self._custody.call_off(card)
                now = replace(now, home=column, orphaned=False)
            card = await self._board.save(card.id, self._custody.moved(now, column))
            return card, f"moved {card.subject} to {column}", f"Moved {card.subject} to {literal(column)}.{stopped}"

        return Preview(f"Move {card.subject} to {column}", unasked=self._unasked(caller, card)), change

    async def comment(self, bench: Workbench, card: BoardCard, arguments: Arguments) -> tuple[Preview, Change]:
        if not (text := bounded("A comment", arguments["text"], MOST_COMMENT_CHARS)):
            raise ToolError("The comment is empty; say something in it.")
        await self._unless_opted_out(bench.caller)

        async def change(card: BoardCard) -> tuple[BoardCard, str, str]:
            if card.comments >= MOST_COMMENTS:
                raise ToolError(f"A card can have {MOST_COMMENTS} comments; go on in its thread, or in a new card.")
            await self._board.write(card.id, Words.COMMENT, text, self._writer(bench.caller))
            return card, f"commented on {card.subject}", f"Added the comment to {card.subject}."

        return Preview(f"Comment on {card.subject}", unasked=self._unasked(bench.caller, card)), change

    async def edit(self, bench: Workbench, card: BoardCard, arguments: Arguments) -> tuple[Preview, Change]:
        caller, words = bench.caller, dict[Words, str]()
        if "title" in arguments:
            words[Words.TITLE] = title_of(arguments["title"])
        if "details" in arguments:
            words[Words.DETAILS] = bounded("A card's details", arguments["details"], MOST_DETAILS_CHARS)
        due = await self._due(caller, arguments["due"]) if "due" in arguments else None
        if not (what := " and ".join([*words, *(["due date"] if due else [])])):
            raise ToolError("Say what to change: the title, the details or the due date.")

        async def change(card: BoardCard) -> tuple[BoardCard, str, str]:
            if Words.TITLE in words:
                await self._refuse_twin(card, words[Words.TITLE])
            for kind, text in words.items():
                await self._board.write(card.id, kind, text, self._writer(caller))
            card = await self._board.save(card.id, replace(card.now, due=due.iso, due_at=due.at) if due else card.now)
            when = "" if not due else f" It is due {due_words(due.iso)}." if due.iso else " It has none now."
            return card, f"changed the {what} of {card.subject}", f"Changed the {what} of {card.subject}.{when}"

        return Preview(f"Change the {what} of {card.subject}"), change

    async def remove(self, bench: Workbench, card: BoardCard, arguments: Arguments) -> tuple[Preview, Change]:
        if not (bench.caller.is_operator or card.maker == bench.caller.person.id):
            raise ToolError(f"Only whoever made {card.subject}, or an operator, can remove it.")

        async def change(card: BoardCard) -> tuple[BoardCard, str, str]:
            await self._custody.call_off(card)
            await self._store.anchors.remove(card.anchor)
            return card, f"removed {card.subject}", f"Removed {card.subject}."

        return Preview(f"Remove {card.subject}"), change

    async def set_pick_up(self, bench: Workbench, arguments: Arguments) -> Result:
        column, on = self._column(arguments["column"]), arguments.get("on")
        if column == self._settings.done:
            raise ToolError(f"The cards in {literal(column)} are finished; name another column.")

        async def effect() -> Result:
            through = bounded("That", arguments.get("through") or "the operator", MOST_NAME_CHARS)
            await self._board.set_pick_up(column, None if on is None else PickUp(on, through))
            now = (await self._board.pick_up())[column]
            state = "on" if now.on else "off"
            await self._place.audit(bench.caller, f"turned pick-up {state} in {column}", "")
            data = {"column": column, "pick_up": now.on, "set_by": now.set_by}
            return Result(f"Pick-up is {state} in {literal(column)} ({now.set_by}).", data=data)

        return Result("", effect=effect)

    def _taker(self, caller: Caller, arguments: Arguments) -> Owner:
        """Only the operator may claim under another's name."""
        if not caller.by_hand:
            return Owner(self._place.author(caller))
        if "agent" not in arguments:
            return Owner(caller.person.name, caller.person.id)
        if not (name := name_in(bounded("An agent's name", arguments["agent"], MOST_NAME_CHARS))):
            raise ToolError("The agent's name is empty; give one.")
        return Owner(self._custody.agent_called(name) or name)

    def _renewal(self, holder: Owner) -> Change:
        async def change(card: BoardCard) -> tuple[BoardCard, str, str]:
            if not card.now.claimed or card.owner.casefold() != holder.name.casefold():
                raise ToolError(f"Card {card.id} is not claimed by {literal(holder.name)}; claim it again.")
            await self._custody.extend(card)
            return card, "", f"{literal(card.owner)} keeps {card.subject}."

        return change

    def _unasked(self, caller: Caller, card: BoardCard) -> str:
        return _ITS_OWN if self._holds(caller, card) else ""

    async def _given(self, card: BoardCard) -> str:
        has = f"{literal(card.owner)} has {card.subject}"
        if card.now.turn:
            return f"{has}, and will report on it."
        is_on_team = card.now.claimed and self._custody.agent_called(card.owner)
        bar = await self._custody.bar_to_waking(card, card.owner) if is_on_team else None
        return f"{has}, but was not woken. {bar}." if bar else f"{has}."

    async def _refuse_twin(self, card: BoardCard, title: str) -> None:
        """In its own room alone, which whoever edits it can read."""
        titles = await self._board.titles(only(card.channel))
        titles.pop(card.id, None)
        if twin := same_as(title, titles):
            raise ToolError(f"Card {twin} has that title; choose another.")

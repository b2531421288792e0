"""The board's actions, and who is offered which."""

import re
from collections.abc import Sequence
from functools import partial

from brain.core.agents import name_in
from brain.core.values import Message
from brain.models.chat import Schema
from brain.tools.action import Action, Arguments, Caller, Risk, object_of, words
from brain.tools.board.adding import Adding
from brain.tools.board.changing import Changing, Plan
from brain.tools.board.custody import Custody
from brain.tools.board.dictation import call_in, is_dictated, names_in
from brain.tools.board.reading import Reading
from brain.tools.workplace import SCOPE, SharedGroup, Workplace

_CARD: dict[str, Schema] = {"card": {"type": "integer"}}
_FLAG: Schema = {"type": "boolean"}
_DUE = words('As in "Friday" or 2027-03-31')


class BoardGroup(SharedGroup):
    name, summary = "board", "add, list, claim, assign, move and comment on cards"
    # Not the closing words of a card's own brief, or a small model would fiddle with the card instead of working it.
    cue = re.compile(
        r"(?<!\(This is )(?<!credit )(?<!debit )(?<!graphics )(?<!gift )(?<!sim )"
        r"\bcard #?\d{1,6}\b(?![ -]\d)|\b(?:kanban|task board)\b"
        r"|\b(?:on|to|onto|check|show|list) (?:me )?(?:the|our) board\b(?! (?:of|meeting|member|deck|room|call))"
        r"|\b(?:add|make|create|open|file|list|show|new|which|what|any) (?:(?:an?|the|me|my|new|open|two|three) ){0,3}"
        r"cards?\b(?! (?:payment|reader|number|game|detail|statement|fee)|-| (?:\w+ ){1,2}(?:use|accept|charge|pay)\b)",
        re.IGNORECASE,
    )

    def __init__(self, place: Workplace) -> None:
        super().__init__(place)
        self._custody = Custody(place)
        self._adding, self._changing, self._reading = Adding(place), Changing(place), Reading(place)

    async def actions(self, caller: Caller) -> Sequence[Action]:
        changing, columns = self._changing, ", ".join(self.place.config.board.columns)
        column, filters = (
            {"column": words(f"One of: {columns}")},
            {"owner": words(), "query": words("Words of a title")},
        )
        actions = [
            Action(
                "list_cards",
                "List the board's cards.",
                object_of({}, column | filters),
                self._reading.list_,
                Risk.READS,
            ),
            Action("read_card", "Read a card and its comments.", object_of(_CARD), self._reading.read, Risk.READS),
        ]
        if not (caller.is_member or caller.by_hand):
            return actions
        named = {"agent": words(), "renew": _FLAG} if caller.at_terminal else {}
        owner = {"owner": words('A person, an agent, or "nobody"')}
        edited = {"title": words(), "details": words(), "due": _DUE}
        actions += [
            self._add_card(caller),
            self._change("claim_card", "Take a card that nobody has, to work it yourself.", changing.claim, {}, named),
            self._change("assign_card", "Give a card to its owner.", changing.assign, owner),
            self._change("move_card", "Move a card to another column.", changing.move, column),
            self._change("comment_on_card", "Add a comment to a card.", changing.comment, {"text": words()}),
            self._change("edit_card", "Change a card's title, details or due date.", changing.edit, {}, edited),
        ]
        if caller.by_hand:
            actions.append(self._change("remove_card", "Remove a card for good.", changing.remove, {}))
        if caller.at_terminal:
            switch, about = object_of(column, {"on": _FLAG, "through": words()}), "Let agents take a column's cards."
            actions.append(Action("set_pick_up", about, switch, changing.set_pick_up, atomic=True))
        return actions

    async def dictated(self, request: str, message: Message) -> tuple[str, Arguments] | None:
        columns = self.place.config.board.columns
        if not is_dictated(request, columns):
            return None
        known = {name for name in names_in(request) if await self._is_name(name_in(name))}
        return call_in(request, columns, known.__contains__)

    async def _is_name(self, name: str) -> bool:
        is_agent = name.casefold() in ("me", "you", "yourself") or self._custody.agent_called(name)
        return bool(is_agent or await self.place.store.directory.people_called(name))

    def _add_card(self, caller: Caller) -> Action:
        title, more = {"title": words()}, {"details": words(), "owner": words(), "due": _DUE}
        if caller.by_hand or not self._custody.is_small(caller.agent):  # a small model fills in whatever it is shown
            more |= {"column": words(), "scope": SCOPE}
        schema = object_of({}, title | more | {"this": _FLAG}) if caller.by_hand else object_of(title, more)
        adding = self._adding
        return Action("add_card", "Add a card to the board.", schema, adding.add, atomic=True, preview=adding.preview)

    def _change(
        self, name: str, about: str, plan: Plan, required: dict[str, Schema], optional: dict[str, Schema] | None = None
    ) -> Action:
        run, preview = partial(self._changing.run, plan), partial(self._changing.preview, plan)
        return Action(name, about, object_of(_CARD | required, optional), run, atomic=True, preview=preview)

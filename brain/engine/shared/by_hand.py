"""Calls that a person makes themselves, in plain words or at the terminal. They pass the gate as a model's do."""

from brain.core.audience import OPERATOR, Audience
from brain.core.errors import BrainError
from brain.core.values import Message, Reply
from brain.engine.answering import Answer
from brain.engine.context import Question
from brain.engine.surfaces import as_read
from brain.engine.wording import without_address
from brain.engine.work.desk import Desk, Outdated
from brain.engine.work.vetting import NO_SUCH_TOOL
from brain.engine.work.workshop import Workshop
from brain.store.calls import Call, CallState
from brain.store.turns import Turn
from brain.tools.action import Arguments
from brain.tools.workplace import SharedGroup

_PLACE = "0.0"  # before any step of a model's
_FOR_MEMBERS = "Only full members can have me do that."
_TURNED_OFF = "Whoever runs me has turned that off here."
_UNDONE = {
    CallState.DENIED: "That was denied, so I have not done it.",
    CallState.EXPIRED: "Nobody approved that in time, so I have not done it.",
    CallState.REPEATED: "That has been dealt with already.",
}


class ByHand:
    def __init__(self, shop: Workshop) -> None:
        self._shop, self._store = shop, shop.store
        self._groups = [group for group in shop.toolbox.groups if isinstance(group, SharedGroup)]

    async def takes(self, message: Message) -> bool:
        return await self._dictated(message) is not None

    async def answer(self, turn: Turn, question: Question) -> Answer | None:
        if question.message is None or (dictated := await self._dictated(question.message)) is None:
            return None
        desk = Desk(self._shop, turn, question, by_hand=True)
        await desk.load()
        try:
            await desk.rest_on(desk.request)
            call = await self._call(desk, *dictated)
        except Outdated:
            await desk.start_over()
            raise
        if call.state is CallState.REFUSED and not (await desk.caller()).is_member:
            return Answer(Reply(_FOR_MEMBERS), f"{call.tool} was refused to a guest or outsider")
        if call.state is CallState.REFUSED and call.result == NO_SUCH_TOOL:
            return Answer(Reply(_TURNED_OFF), f"{call.tool} is denied or off")
        found = [await self._store.messages.get(OPERATOR, key) for key in call.reads]  # read under the audience
        read = [message for message in found if message and as_read(message) in desk.point.reads]
        return Answer(Reply(told(call)), f"{call.tool}, as it was asked for in plain words: {call.state}", read)

    async def at_terminal(self, tool: str, arguments: Arguments) -> Call:
        """Raises `BrainError` unless it was done."""
        turn = await self._store.turns.at_terminal("", "")
        try:
            desk = Desk(self._shop, turn, Question("", _everything), by_hand=True)
            call = await self._call(desk, tool, arguments)
        finally:
            self._shop.tracer.leave(turn)
            await self._store.turns.discard(turn)
        if call.state is not CallState.DONE:
            off = f"There is no {tool[:64]} here: see `tools.off` and `[[tools.rules]]` in config.toml."
            raise BrainError(off if call.result == NO_SUCH_TOOL else told(call))
        return call

    async def _call(self, desk: Desk, tool: str, arguments: Arguments) -> Call:
        desk.point.groups = dict.fromkeys((group.name for group in self._groups), "")
        return await self._shop.gate.call(desk, await desk.verify(), _PLACE, tool, arguments)

    async def _dictated(self, message: Message) -> tuple[str, Arguments] | None:
        request = without_address(message.text, self._shop.config.name, self._store.agents.names)
        for group in self._groups:
            if group.takes_dictation and (dictated := await group.dictated(request, message)):
                return dictated
        return None


def told(call: Call) -> str:
    """For a person, where a result is worded for a model."""
    text = _UNDONE.get(call.state) or call.result.removeprefix("Not run: ").replace("Not run, as", "Not done, as", 1)
    return text[:1].upper() + text[1:]


async def _everything() -> Audience:
    return OPERATOR

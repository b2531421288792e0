"""A turn for `brain ask`. It has no thread to show a card in, so what needs approval is not done."""

from dataclasses import replace
from functools import partial

from brain.core.audience import OPERATOR
from brain.core.errors import ModelError
from brain.core.values import OPERATOR_ID, Person
from brain.engine.answering import Answer, Usage
from brain.engine.context import Question
from brain.engine.work import concluding
from brain.engine.work.desk import Desk
from brain.engine.work.work import Unfinished, Work
from brain.engine.work.workshop import Workshop
from brain.models.pacer import Pacer, Priority


async def answer_at_terminal(
    shop: Workshop, pacer: Pacer, question: Question, person: Person | None, usage: Usage
) -> Answer:
    store = shop.store
    turn = await store.turns.at_terminal(question.channel or "", person.id if person else "")
    desk, seat = Desk(shop, turn, question), partial(pacer.slot, Priority.PERSON, OPERATOR_ID)
    try:
        try:
            answer = await Work(shop, desk, usage, lambda phase, data: None, seat).run()
        except (ModelError, Unfinished) as error:
            if not (calls := await store.calls.of(turn.id)):
                raise
            answer = concluding.unfinished(str(error), "the turn did not finish", calls)
        read = [await store.messages.get(OPERATOR, each.key) for each in desk.point.reads]
        return replace(answer, read=list(dict.fromkeys([*answer.read, *filter(None, read)])))
    finally:
        await store.turns.discard(turn)
        await shop.clear_scratch(turn)

"""What is refused before any policy is asked: a tool that is not there, arguments that do not fit, a repeat. Pure."""

import hashlib
import json
from collections.abc import Sequence

from brain.models.chat import RawCall
from brain.models.structured import Malformed, checked_call
from brain.store.calls import MAY_HAVE_RUN, Call, CallState
from brain.tools.action import Action, Arguments, Caller, Risk

NO_SUCH_TOOL = "Not run: there is no such tool here now."


class NotRun(Exception):
    def __init__(self, why: str, state: CallState = CallState.REFUSED) -> None:
        super().__init__(why)
        self.state = state


def exactly(arguments: Arguments) -> str:
    """As JSON in which a reader misses nothing: what would be invisible is an escape."""
    text = json.dumps(arguments, ensure_ascii=False, default=repr)
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def fingerprint_of(name: str, arguments: Arguments) -> str:
    return hashlib.sha256(json.dumps([name, arguments], sort_keys=True, default=repr).encode()).hexdigest()


def chosen(actions: Sequence[Action], call: Call, arguments: Arguments, caller: Caller) -> Action:
    action = next((action for action in actions if action.name == call.tool), None)
    if action is None:
        raise NotRun(NO_SUCH_TOOL)
    if call.is_nested or caller.by_hand:  # a model's own calls have been checked already
        try:
            checked_call(RawCall("", call.tool, arguments), (action.tool,))
        except Malformed as problem:
            raise NotRun(f"Not run: {problem}.") from problem
    return action


def refuse_repeat(call: Call, action: Action, before: Sequence[Call], *, is_barred: bool) -> None:
    """What reads, or stays in the sandbox, may be repeated once something else has changed things."""
    same = [index for index, each in enumerate(before) if each.fingerprint == call.fingerprint]
    if any(before[index].state is CallState.DENIED for index in same) or is_barred:
        raise NotRun("Not run: a person has denied this already. Do not try again.", CallState.REPEATED)
    ran = [index for index in same if before[index].state in MAY_HAVE_RUN]
    if ran and action.risk is Risk.WRITES:
        raise NotRun(f"Not run again: this call was made already ({before[ran[-1]].state}).", CallState.REPEATED)
    ran = [index for index in ran if not before[index].is_earlier]
    if ran and not call.is_nested and not any(c.writes and c.state in MAY_HAVE_RUN for c in before[ran[-1] + 1 :]):
        raise NotRun("Not run again: you have this call's result above. Use it, or conclude.", CallState.REPEATED)

"""Earlier calls and their results, in the shapes that servers and chat templates insist on."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from brain.models.chat import ChatMessage, ToolCall

_USABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def has_calls(messages: Sequence[ChatMessage]) -> bool:
    return any(message.calls or message.role == "tool" for message in messages)


def paired(messages: tuple[ChatMessage, ...]) -> tuple[ChatMessage, ...]:
    """Every call has an id of its own and one result, and a step's results come straight after it, in its order."""
    if not has_calls(messages):
        return messages
    ordered: list[ChatMessage] = []
    awaited: list[tuple[ToolCall, int]] = []  # the latest step's calls as they were given, and their results' places
    taken: set[str] = set()
    for message in messages:
        if message.calls:
            calls = tuple(_with_own_id(call, taken) for call in message.calls)
            ordered.append(replace(message, calls=calls))
            awaited = [(call, place) for place, call in enumerate(message.calls, len(ordered))]
            ordered += [ChatMessage("tool", "(This call was not run.)", answers=call) for call in calls]
        elif message.role == "tool":
            if found := _answered(message.answers, awaited):
                awaited.remove(found)
                ordered[found[1]] = replace(ordered[found[1]], text=_result(message))
            else:
                ordered.append(_as_words(message))
        elif message.text.strip():
            ordered.append(message)
    return tuple(ordered)


def narrated(messages: tuple[ChatMessage, ...]) -> tuple[ChatMessage, ...]:
    """With each result told in words beside its call, and no call left for the model to imitate."""
    if not has_calls(messages):
        return messages
    told = (_as_words(m) if m.role == "tool" else ChatMessage(m.role, m.text) for m in paired(messages))
    return alternating(told)


def alternating(messages: Iterable[ChatMessage]) -> tuple[ChatMessage, ...]:
    """For plain messages: neighbours of one role are joined, and a person speaks first."""
    joined: list[ChatMessage] = []
    for message in (message for message in messages if message.text.strip()):
        if joined and joined[-1].role == message.role:
            message = ChatMessage(message.role, f"{joined.pop().text}\n\n{message.text}")
        elif not joined and message.role == "assistant":
            joined.append(ChatMessage("user", "(Begin.)"))
        joined.append(message)
    return tuple(joined)


def _with_own_id(call: ToolCall, taken: set[str]) -> ToolCall:
    own, number = call.id or "", len(taken)
    while own in taken or not _USABLE_ID.fullmatch(own):
        own, number = f"call{number:05}", number + 1  # nine letters and digits, which suits the strictest
    taken.add(own)
    return replace(call, id=own)


def _answered(call: ToolCall | None, awaited: list[tuple[ToolCall, int]]) -> tuple[ToolCall, int] | None:
    alike = [entry for entry in awaited if call is None or (entry[0].id, entry[0].name) == (call.id, call.name)]
    return next((entry for entry in alike if entry[0] == call), alike[0] if alike else None)


def _result(message: ChatMessage) -> str:
    return message.text if message.text.strip() else "(No output.)"


def _as_words(result: ChatMessage) -> ChatMessage:
    call = result.answers
    source = f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}" if call else "a tool"
    return ChatMessage("user", f"Result of {source}:\n<result>\n{_result(result)}\n</result>")

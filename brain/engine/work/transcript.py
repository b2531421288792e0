"""A turn's steps as the model reads them, trimmed and compacted to fit. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from brain.core.text import shorten
from brain.core.values import Message
from brain.engine.work.checkpoint import Entry
from brain.models.chat import ChatMessage, ToolCall
from brain.models.tokens import estimate_tokens
from brain.store.calls import Call, CallState

READ_MORE = "read_more"

_COMPACT_TOKENS = 40
_COMPACT_CHARS = 200
_UPDATE_CHARS = 4000
_MESSAGE_TOKENS = 12


def head_of(text: str, tokens: int) -> str:
    head = text[: tokens * 6]
    while (cost := estimate_tokens(head)) > tokens:
        head = head[: int(len(head) * tokens / cost * 0.97)]
    return head


def page_of(call: Call, start: int, tokens: int) -> str:
    head = head_of(call.result[start:], tokens)
    end, whole = start + len(head), len(call.result)
    if end >= whole:
        return head
    return f'{head}\n[{whole - end:,} more characters: {READ_MORE}(result="{call.place}", start={end})]'


def transcript(
    entries: Sequence[Entry], calls: Sequence[Call], updates: Mapping[str, Message], each: int, total: int
) -> tuple[list[ChatMessage], bool]:
    """And whether a result was trimmed. Older results shrink first, then older steps go; people's words never do."""
    by_place = {call.place: call for call in calls}
    steps = [entry.step for entry in entries if entry.calls]
    shown = {index: _shown(entry, by_place, updates, each) for index, entry in enumerate(entries)}
    costs = {index: cost_of(messages) for index, messages in shown.items()}
    older = [index for index, entry in enumerate(entries) if entry.calls and entry.step != steps[-1]]
    latest = [index for index, entry in enumerate(entries) if entry.calls and entry.step == steps[-1]]
    stages = [
        *((index, _COMPACT_TOKENS) for index in older),
        *((index, 0) for index in older),
        *((index, tokens) for tokens in (each // 2, each // 4, _COMPACT_TOKENS) for index in latest),
    ]
    for index, tokens in stages:
        if sum(costs.values()) <= total:
            break
        entry = entries[index]
        shown[index] = _shown(_compact(entry), by_place, updates, tokens) if tokens else _summed_up(entry, by_place)
        costs[index] = cost_of(shown[index])
    messages = [message for index in range(len(entries)) for message in shown[index]]
    return [*_earlier(calls), *messages], any(f"{READ_MORE}(" in m.text[-80:] for m in messages if m.answers)


def _shown(entry: Entry, calls: Mapping[str, Call], updates: Mapping[str, Message], tokens: int) -> list[ChatMessage]:
    if entry.direction:
        return [ChatMessage("user", f"The operator: {entry.direction}")]
    if entry.update:
        said = updates.get(entry.update)
        return [ChatMessage("user", f"{said.author}: {shorten(said.text, _UPDATE_CHARS)}")] if said else []
    messages = [ChatMessage("assistant", entry.said, entry.calls)] if entry.said or entry.calls else []
    for position, made in enumerate(entry.calls):
        call = calls[entry.place(position)]
        paged = call.tool == READ_MORE and len(call.result) <= tokens * 6 + 100 and tokens > _COMPACT_TOKENS
        text = call.result if paged else page_of(call, 0, tokens)
        messages.append(
            ChatMessage("tool", f"Failed: {text}" if call.state is CallState.FAILED else text, answers=made)
        )
    return [*messages, *([ChatMessage("user", entry.nudge)] if entry.nudge else [])]


def _compact(entry: Entry) -> Entry:
    def short(call: ToolCall) -> ToolCall:
        arguments = {k: shorten(v, _COMPACT_CHARS) if isinstance(v, str) else v for k, v in call.arguments.items()}
        return replace(call, arguments=arguments)

    return entry.model_copy(
        update={"said": shorten(entry.said, _COMPACT_CHARS), "calls": tuple(map(short, entry.calls))}
    )


def _summed_up(entry: Entry, calls: Mapping[str, Call]) -> list[ChatMessage]:
    made = (calls[entry.place(position)] for position in range(len(entry.calls)))
    return [ChatMessage("user", "(Earlier: " + "; ".join(f"{c.tool} {c.state}, result {c.place}" for c in made) + ")")]


def _earlier(calls: Sequence[Call]) -> list[ChatMessage]:
    made = [f"{c.tool}: {c.state}" for c in calls if c.is_earlier]
    return (
        [ChatMessage("user", f"(Calls already made for this, and not to be repeated: {'; '.join(made)})")]
        if made
        else []
    )


def cost_of(messages: Sequence[ChatMessage]) -> int:
    calls = (f"{call.name} {call.arguments}" for message in messages for call in message.calls)
    return sum(estimate_tokens(text) + _MESSAGE_TOKENS for text in (*calls, *(message.text for message in messages)))

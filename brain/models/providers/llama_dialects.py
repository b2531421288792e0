"""How a local model is shown tools, and how it opens a call."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from brain.models.chat import ChatMessage, Request, Tool, ToolCall
from brain.models.listing import declaration
from brain.models.structured import as_json, spelled_out
from brain.models.transcript import narrated, paired

Chat = dict[str, Any]  # `messages`, and perhaps `tools`, for a chat template

CALL_START = '{"name":'

_PROBE_CALL = ToolCall("call00000", "probe", {"depth": 1})
_PROBE = Request(
    "",
    (ChatMessage("user", "?"), ChatMessage("assistant", "", (_PROBE_CALL,)), ChatMessage("tool", "!", (), _PROBE_CALL)),
    tools=(Tool("probe", "Sounds the template.", {}),),
)
_PROBE_RENDERED = re.compile(
    r'Sounds the template.*(<tool_call>\s*)\{"name": "probe", "arguments": \{"depth": 1\}\}', re.DOTALL
)
_SMOL_HOW_TO_CALL = (
    "You can call the functions below. If one of them does what is asked, and the question gives the parameters that "
    'it requires, reply only with <tool_call>[{"name": "function_name", "arguments": {"parameter": "value"}}]'
    "</tool_call>. If not, answer in words."
)


@dataclass(frozen=True)
class Dialect:
    chat: Callable[[Request], Chat]
    opening: str  # what a call has before its JSON
    weighed: bool = False  # a request's lean has a say in whether it calls


def dialect_of(metadata: dict[str, str], render: Callable[[Chat], str]) -> Dialect:
    """A template that writes calls as Qwen's does is used as it is. `render` raises `ValueError` on a refusal."""
    try:
        if native := _PROBE_RENDERED.search(render(_native(_PROBE))):
            return Dialect(_native, native[1])
    except ValueError:
        pass
    if metadata.get("tokenizer.ggml.pre") == "smollm":
        return Dialect(_smol, "<tool_call>[", weighed=True)
    return Dialect(_bare, "")


def plain_chat(request: Request) -> Chat:
    turns = [("system", request.system), *((message.role, message.text) for message in request.messages)]
    return {"messages": [{"role": role, "content": text} for role, text in turns]}


def without_tools(request: Request) -> Chat:
    return plain_chat(replace(request, messages=narrated(request.messages)))


def _bare(request: Request) -> Chat:
    return plain_chat(spelled_out(request)) if request.tools else without_tools(request)


def _smol(request: Request) -> Chat:
    """SmolLM2 was trained on calls as a list in a tag, though its template does not say so."""

    def tagged(calls: Sequence[ToolCall]) -> str:
        return f"<tool_call>[{as_json(calls, ', ')}]</tool_call>"

    if not request.tools:
        return without_tools(request)
    return plain_chat(spelled_out(request, how_to_call=_SMOL_HOW_TO_CALL, written=tagged))


def _native(request: Request) -> Chat:
    messages: list[dict[str, Any]] = [{"role": "system", "content": request.system}]
    for message in paired(request.messages):
        calls = [{"type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in message.calls]
        messages.append({"role": message.role, "content": message.text} | ({"tool_calls": calls} if calls else {}))
    return {"messages": messages, "tools": list(map(declaration, request.tools)) or None}

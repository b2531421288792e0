"""A model on an Ollama server."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from typing import Any

import httpx
import ollama

from brain.core.config import ModelConfig
from brain.core.errors import ModelError
from brain.core.ports import OnProgress, Progress
from brain.models.chat import ChatMessage, OnText, Output, RawCall, Request, Schema, Tool
from brain.models.providers import server
from brain.models.schemas import inline_references
from brain.models.structured import arguments_schema, call_schema, spelled_out
from brain.models.transcript import narrated, paired

_KEEP_LOADED = "1h"
_WORDS: Schema = {
    "type": "object",
    "properties": {"reply": {"type": "string"}},
    "required": ["reply"],
    "additionalProperties": False,
}


class OllamaClient:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._capabilities: list[str] | None = None  # unknown
        key = {"authorization": f"Bearer {config.api_key.get_secret_value()}"} if config.api_key else None
        timeout = httpx.Timeout(config.timeout_seconds, connect=server.CONNECT_SECONDS)
        self._client = ollama.AsyncClient(server.base_url(config), timeout=timeout, headers=key)

    async def check(self, *, health: bool = False) -> None:
        with self._explaining():
            try:
                async with asyncio.timeout(2 * server.CONNECT_SECONDS):
                    shown = await self._client._request_raw("POST", "/api/show", json={"model": self._config.model})
                self._capabilities = shown.json().get("capabilities")
            except ollama.ResponseError as error:
                # Otherwise it is a proxy that passes only the chat on.
                if "model" in str(error.error) or (health and error.status_code in server.AILING):
                    raise

    async def generate(self, request: Request, on_text: OnText) -> Output:
        if self._capabilities is not None and "tools" not in self._capabilities:
            if request.tools:
                return await self._call_by_grammar(request, on_text)
            request = replace(request, messages=narrated(request.messages))  # its template would drop the results
        if request.schema is not None:
            return await self._chat(spelled_out(request), on_text, format=inline_references(request.schema))
        return await self._chat(request, on_text, tools=[_tool(tool) for tool in request.tools] or None)

    async def pull(self, on_progress: OnProgress) -> None:
        with self._explaining():
            names = {model.model for model in (await self._client.list()).models}
            if not names & {self._config.model, f"{self._config.model}:latest"}:
                async for step in await self._client.pull(self._config.model, stream=True):
                    on_progress(Progress(f"Ollama: {step.status}", step.completed or 0, step.total, "bytes"))

    async def close(self) -> None:
        await self._client.close()

    async def _call_by_grammar(self, request: Request, on_text: OnText) -> Output:
        """For a model whose template has no tools. Ollama's grammars are JSON only, so words come wrapped."""
        either = {"anyOf": [*call_schema(request.tools)["anyOf"], _WORDS]}
        output = await self._chat(spelled_out(request), lambda _: None, format=either)
        if output.text.lstrip("{ \n\t").startswith('"reply"'):
            output.text = "" if output.cut_short else json.loads(output.text, strict=False)["reply"]
            on_text(output.text)
        return output

    async def _chat(self, request: Request, on_text: OnText, **extra: Any) -> Output:
        body = {
            "model": self._config.model,
            "messages": [{"role": "system", "content": request.system}, *map(_message, paired(request.messages))],
            "stream": True,
            "truncate": False,
            "shift": False,
            "keep_alive": _KEEP_LOADED,
            "options": {
                "num_ctx": self._config.window,
                "num_predict": request.max_tokens,
                "temperature": request.temperature,
            },
            **({"think": False} if "thinking" in (self._capabilities or ()) else {}),
            **{key: value for key, value in extra.items() if value is not None},
        }
        output, finished = Output(), False
        with self._explaining():
            # The client's `chat` can send neither `truncate` nor a nested tool schema, so go one level down.
            parts: Any = await self._client._request(ollama.ChatResponse, "POST", "/api/chat", json=body, stream=True)
            async with aclosing(parts):
                async for part in parts:
                    if piece := part.message.content:
                        output.text += piece
                        on_text(piece)
                    for call in part.message.tool_calls or ():
                        name, arguments = call.function.name, dict(call.function.arguments)
                        output.calls.append(RawCall(f"call_{len(output.calls)}", name, arguments))
                    if part.done:
                        output.prompt_tokens, output.completion_tokens = part.prompt_eval_count, part.eval_count
                        output.cut_short, finished = part.done_reason == "length", True
        if not finished:
            raise server.broke_off(self._config)
        return output

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except ollama.ResponseError as error:
            status = error.status_code if error.status_code > 0 else 500
            raise server.refusal(self._config, status, str(error.error)) from error
        except (OSError, httpx.HTTPError, ValueError) as error:
            raise server.transport_fault(self._config, error) from error


connect = OllamaClient


async def pull(config: ModelConfig, on_progress: OnProgress) -> None:
    """On each of its servers. One that fails does not keep the model from the others."""
    faults = []
    for url in config.urls or (None,):
        client = OllamaClient(config.model_copy(update={"url": url}))
        try:
            await client.pull(on_progress)
        except ModelError as error:
            faults.append(error)
        finally:
            await client.close()
    if faults:
        raise faults[0]


def _message(message: ChatMessage) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.calls:
        wire["tool_calls"] = [{"function": {"name": c.name, "arguments": c.arguments}} for c in message.calls]
    if message.answers:
        wire["tool_name"] = message.answers.name
    return wire


def _tool(tool: Tool) -> dict[str, Any]:
    parameters = _defaults_described(arguments_schema(tool))
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }


def _defaults_described(schema: Any) -> Any:
    """The server drops a property's `default`, so say it in the description. It takes no `true` or `false` as one."""
    if not isinstance(schema, dict):
        return {}
    described = dict(schema)
    if isinstance(schema.get("properties"), dict):
        allowed = {name: inner for name, inner in schema["properties"].items() if inner is not False}
        described["properties"] = {name: _defaults_described(inner) for name, inner in allowed.items()}
    if "default" in schema:
        described["description"] = f"{schema.get('description', '')} Default: {json.dumps(schema['default'])}".strip()
    return described

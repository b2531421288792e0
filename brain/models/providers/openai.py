"""A model behind OpenAI's chat API: vLLM, llama.cpp's server, Ollama's /v1, or OpenAI itself."""

import json
import os
import re
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletion

from brain.core.config import ModelConfig
from brain.models.chat import ChatMessage, OnText, Output, RawCall, Request
from brain.models.providers import server
from brain.models.transcript import has_calls, narrated, paired

_ABOUT_HISTORY = re.compile(r"\brole|alternate|tool.?call.?id|tool_?config|tools?\W+ (?:param|must be)", re.IGNORECASE)


class OpenAIClient:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._refused: set[str] = set()  # optional arguments that this server has turned down
        key = config.api_key.get_secret_value() if config.api_key else os.environ.get("OPENAI_API_KEY")
        self._client = openai.AsyncOpenAI(
            base_url=server.base_url(config),
            api_key=key or "none",
            timeout=httpx2.Timeout(config.timeout_seconds, connect=server.CONNECT_SECONDS),
            max_retries=0,
        )
        self._completions = self._client.chat.completions

    async def check(self, *, health: bool = False) -> None:
        # Not every compatible server lists its models, so any answer at all will do.
        with self._explaining():
            try:
                patience = 2 * server.CONNECT_SECONDS
                await self._client.get("/models", cast_to=httpx2.Response, options={"timeout": patience})
            except openai.APIStatusError as error:
                if health and error.status_code in server.AILING:
                    raise

    async def generate(self, request: Request, on_text: OnText) -> Output:
        output, heard = Output(), False
        calls: dict[int, dict[str, str]] = defaultdict(lambda: {"id": "", "name": "", "arguments": ""})
        with self._explaining():
            async with await self._open_stream(request) as stream, aclosing(_chunks(stream)) as chunks:
                async for chunk in chunks:
                    if chunk.usage:
                        output.prompt_tokens = chunk.usage.prompt_tokens
                        output.completion_tokens = chunk.usage.completion_tokens
                    for choice in chunk.choices or ():
                        heard, output.cut_short = True, output.cut_short or choice.finish_reason == "length"
                        said: Any = getattr(choice, "delta", None) or getattr(choice, "message", None)
                        if said and said.content:
                            output.text += said.content
                            on_text(said.content)
                        for position, piece in enumerate((said and said.tool_calls) or ()):
                            index = getattr(piece, "index", None)
                            _extend(calls[position if index is None else index], piece)
        if not heard:  # not every server sends a finish reason, and a broken connection has raised already
            raise server.broke_off(self._config)
        output.calls = [
            RawCall(call["id"] or f"call_{index}", server.own_name(call["name"], request), call["arguments"])
            for index, call in sorted(calls.items())
        ]
        return output

    async def close(self) -> None:
        await self._client.close()

    async def _open_stream(self, request: Request) -> Any:
        request = replace(request, messages=paired(request.messages))
        while True:
            arguments = self._arguments(request)
            try:
                return await self._completions.create(**arguments)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                optional = ("max_tokens", "temperature", "stream_options")
                named = {name for name in optional if name in arguments and name in error.message}
                if server.is_overflow(error.message):
                    raise
                if not named and has_calls(request.messages) and _ABOUT_HISTORY.search(error.message):
                    # Some take no person's words straight after a result, or no results without tools.
                    request = replace(request, messages=narrated(request.messages))
                elif not named:
                    raise
                self._refused |= named

    def _arguments(self, request: Request) -> dict[str, Any]:
        arguments: dict[str, Any] = {
            "model": self._config.model,
            "messages": [{"role": "system", "content": request.system}, *map(_message, request.messages)],
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": request.temperature,
            "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": request.max_tokens,
        }
        if request.tools:
            arguments["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": server.wire_name(tool.name),
                        "description": tool.description,
                        "parameters": server.wire_schema(tool),
                    },
                }
                for tool in request.tools
            ]
        if request.schema is not None:
            shape = {"name": "reply", "schema": request.schema}
            arguments["response_format"] = {"type": "json_schema", "json_schema": shape}
        return {name: value for name, value in arguments.items() if name not in self._refused}

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after")
            raise server.refusal(self._config, error.status_code, error.message, wait) from error
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise server.transport_fault(self._config, error) from error
        except (openai.APIError, ValueError) as error:
            raise server.refusal(self._config, 500, str(error)) from error


connect = OpenAIClient


async def _chunks(stream: Any) -> AsyncGenerator[Any, None]:
    """A server that cannot stream sends the whole completion at once."""
    if "application/json" in stream.response.headers.get("content-type", ""):
        yield ChatCompletion.construct(**json.loads(await stream.response.aread()))
        return
    async for chunk in stream:
        yield chunk


def _extend(call: dict[str, str], piece: Any) -> None:
    call["id"] = piece.id or call["id"]
    if piece.function:
        call["name"] = piece.function.name or call["name"]
        call["arguments"] += piece.function.arguments or ""


def _message(message: ChatMessage) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.calls:
        wire["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": server.wire_name(call.name), "arguments": json.dumps(call.arguments)},
            }
            for call in message.calls
        ]
    if message.answers:
        wire["tool_call_id"] = message.answers.id
    return wire

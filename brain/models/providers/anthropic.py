"""A model behind Anthropic's Messages API."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import anthropic
import httpx2

from brain.core.config import ModelConfig
from brain.core.errors import ModelError
from brain.models.chat import ChatMessage, OnText, Output, RawCall, Request
from brain.models.providers import server
from brain.models.transcript import narrated, paired

_CUT_SHORT = ("max_tokens", "model_context_window_exceeded")


class AnthropicClient:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._key = config.api_key.get_secret_value() if config.api_key else os.environ.get("ANTHROPIC_API_KEY")
        self._client = anthropic.AsyncAnthropic(
            base_url=server.base_url(config),
            api_key=self._key or "none",
            timeout=httpx2.Timeout(config.timeout_seconds, connect=server.CONNECT_SECONDS),
            max_retries=0,
        )
        self._messages = self._client.messages

    async def check(self, *, health: bool = False) -> None:
        if not self._key and not self._config.url:
            raise ModelError("Anthropic needs an API key; set ANTHROPIC_API_KEY, or models.main.api_key.")

    async def generate(self, request: Request, on_text: OnText) -> Output:
        output, stop_reason = Output(), None
        calls: dict[int, RawCall] = {}
        with self._explaining():
            stream: Any = await self._messages.create(**self._arguments(request))
            async with stream:
                async for event in stream:
                    if event.type == "message_start":
                        output.prompt_tokens = _read_tokens(event.message.usage)
                    elif event.type == "content_block_start" and event.content_block.type == "tool_use":
                        block = event.content_block
                        calls[event.index] = RawCall(block.id, server.own_name(block.name, request), "")
                    elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                        output.text += event.delta.text
                        on_text(event.delta.text)
                    elif event.type == "content_block_delta" and event.delta.type == "input_json_delta":
                        call = calls[event.index]
                        calls[event.index] = replace(call, arguments=f"{call.arguments}{event.delta.partial_json}")
                    elif event.type == "message_delta":
                        stop_reason, output.completion_tokens = event.delta.stop_reason, event.usage.output_tokens
        if stop_reason is None:
            raise server.broke_off(self._config)
        if stop_reason == "refusal":
            return replace(output, text="The model declined to answer this.")
        return replace(output, calls=list(calls.values()), cut_short=stop_reason in _CUT_SHORT)

    async def close(self) -> None:
        await self._client.close()

    def _arguments(self, request: Request) -> dict[str, Any]:
        arguments: dict[str, Any] = {
            "model": self._config.model,
            "system": request.system,
            # The API refuses calls and results in a request that defines no tools.
            "messages": _turns(paired(request.messages) if request.tools else narrated(request.messages)),
            "max_tokens": request.max_tokens,
            "stream": True,
        }
        if request.tools:
            arguments["tools"] = [
                {
                    "name": server.wire_name(tool.name),
                    "description": tool.description,
                    "input_schema": server.wire_schema(tool),
                }
                for tool in request.tools
            ]
        if request.schema is not None:
            shape = anthropic.transform_schema(request.schema)
            arguments["output_config"] = {"format": {"type": "json_schema", "schema": shape}}
        return arguments

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            status = error.status_code if error.status_code >= 400 else 529  # an error event inside a stream
            wait = error.response.headers.get("retry-after")
            raise server.refusal(self._config, status, error.message, wait) from error
        except (anthropic.APIError, httpx2.HTTPError, ValueError) as error:
            raise server.transport_fault(self._config, error) from error


connect = AnthropicClient


def _read_tokens(usage: Any) -> int:
    return sum(n or 0 for n in (usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens))


def _turns(messages: tuple[ChatMessage, ...]) -> list[dict[str, Any]]:
    """Neighbours of one role are merged, since all of a step's results must be in the very next message."""
    turns: list[dict[str, Any]] = []
    for message in messages:
        blocks: list[dict[str, Any]] = []
        if message.answers:
            blocks.append({"type": "tool_result", "tool_use_id": message.answers.id, "content": message.text})
        elif message.text.strip():
            blocks.append({"type": "text", "text": message.text})
        for call in message.calls:
            name = server.wire_name(call.name)
            blocks.append({"type": "tool_use", "id": call.id, "name": name, "input": call.arguments})
        role = "assistant" if message.role == "assistant" else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    return turns

"""One loopback server that speaks the OpenAI, Anthropic and Ollama wire formats, for the real SDKs to talk to."""

import asyncio
import json
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.support.loopback import Server


@dataclass
class Step:
    text: str = "here you are"
    reasoning: str = ""
    call: tuple[str, str] | None = None  # a name, and arguments as JSON
    status: int = 200
    error: str = "no"
    cut_short: bool = False
    then: str = "finish"  # or "hang", "break", "unstreamed", or "stop" with no word of why


class ModelServer(Server):
    def __init__(self):
        self.script, self.requests, self.hung_up = deque(), [], 0
        self.headers = []
        self.capabilities = ["completion", "tools"]

    def routes(self):
        return [
            web.post("/v1/chat/completions", self._serving(_openai, "data: {}\n\n")),
            web.post("/v1/messages", self._serving(_anthropic, "event: {type}\ndata: {}\n\n")),
            web.post("/api/chat", self._serving(_ollama, "{}\n")),
            web.post("/api/show", self._show),
        ]

    async def _show(self, _):
        return web.json_response({"capabilities": self.capabilities}) if self.capabilities else web.Response(status=404)

    def _serving(self, events_of, frame):
        async def handle(request):
            self.requests.append(await request.json())
            self.headers.append(dict(request.headers))
            step = self.script.popleft() if self.script else Step()
            if step.status != 200:
                error = step.error if events_of is _ollama else {"type": "error", "message": step.error}
                return web.json_response({"error": error}, status=step.status, headers={"Retry-After": "0"})
            if step.then == "unstreamed":
                return web.json_response({"choices": [{"message": {"content": step.text}, "finish_reason": "stop"}]})
            response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
            await response.prepare(request)
            body, ending = events_of(step)
            for event in body + (ending if step.then == "finish" else []):
                await response.write(frame.format(json.dumps(event), type=event.get("type")).encode())
            if step.then == "break":
                request.transport.close()
            if step.then == "hang":
                try:
                    await asyncio.Event().wait()
                finally:
                    self.hung_up += 1
            return response

        return handle


def _pieces(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def _openai(step):
    def chunk(delta, finish=None):
        return {
            "id": "1",
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        }

    body = [chunk({"role": "assistant", "content": None, "reasoning_content": step.reasoning})]
    body += [chunk({"content": piece}) for piece in _pieces(step.text)]
    if step.call:
        body.append(chunk({"tool_calls": [{"index": 0, "id": "c1", "function": {"name": step.call[0]}}]}))
        body += [chunk({"tool_calls": [{"index": 0, "function": {"arguments": p}}]}) for p in _pieces(step.call[1])]
    usage = {"id": "1", "choices": [], "usage": {"prompt_tokens": 31, "completion_tokens": 7, "total_tokens": 38}}
    return body, [chunk({}, "length" if step.cut_short else "stop"), usage]


def _anthropic(step):
    def block(index, start, deltas):
        return [
            {"type": "content_block_start", "index": index, "content_block": start},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]

    usage = {"input_tokens": 11, "cache_read_input_tokens": 20, "output_tokens": 1}
    body = [{"type": "message_start", "message": {"id": "1", "role": "assistant", "content": [], "usage": usage}}]
    body += block(0, {"type": "thinking", "thinking": ""}, [{"type": "thinking_delta", "thinking": step.reasoning}])
    body += block(1, {"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in _pieces(step.text)])
    if step.call:
        pieces = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(step.call[1])]
        body += block(2, {"type": "tool_use", "id": "c1", "name": step.call[0], "input": {}}, pieces)
    stop = {"stop_reason": "max_tokens" if step.cut_short else "end_turn"}
    return body, [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": 7}}, {"type": "message_stop"}]


def _ollama(step):
    def part(**message):
        return {"model": "m", "message": {"role": "assistant", "content": "", **message}, "done": False}

    body = [part(thinking=step.reasoning), *(part(content=piece) for piece in _pieces(step.text))]
    if step.call:
        body.append(part(tool_calls=[{"function": {"name": step.call[0], "arguments": json.loads(step.call[1])}}]))
    done = {
        "done": True,
        "done_reason": "length" if step.cut_short else "stop",
        "prompt_eval_count": 31,
        "eval_count": 7,
    }
    return body, [part() | done]

"""From what a provider writes to what may be shown and used."""

import asyncio
import time
from dataclasses import replace

from brain.core.text import clean
from brain.models.chat import Completion, OnText, Output, Request
from brain.models.reasoning import visible_so_far
from brain.models.structured import Malformed, checked_call, checked_json, written_calls
from brain.models.written_calls import before_any_call

_STREAM_SECONDS = 0.05


def checked(completion: Completion, output: Output, request: Request) -> Completion:
    if request.schema is not None:
        return replace(completion, data=checked_json(completion.text, request.schema))
    try:
        written = written_calls(completion.text, request)
    except Malformed:
        if not output.calls:
            raise
        written = output.calls
    if written:
        completion = replace(completion, text="")
    calls = output.calls or written
    if calls and output.cut_short:
        raise Malformed("the tool call was cut short; make it shorter")
    return replace(completion, calls=tuple(checked_call(call, (*request.tools, *request.unlisted)) for call in calls))


class VisibleStream:
    def __init__(self, on_text: OnText | None, may_call: bool) -> None:
        self._on_text, self._may_call = on_text, may_call
        self._pieces: list[str] = []
        self._shown = ""
        self._due = 0.0
        self.began_at: float | None = None

    def __call__(self, piece: str) -> None:
        self.began_at = self.began_at or time.perf_counter()
        self._pieces.append(piece)
        now = asyncio.get_running_loop().time()
        if self._on_text and now >= self._due:
            self._due = now + _STREAM_SECONDS
            text = clean(visible_so_far("".join(self._pieces)))
            self.show(before_any_call(text) if self._may_call else text)

    def start_over(self) -> None:
        self._pieces, self._due, self.began_at = [], 0.0, None
        self.show("")

    def show(self, text: str) -> None:
        if self._on_text and text != self._shown:
            self._shown = text
            self._on_text(text)

"""One step of work with tools on a local model: a call held to its schema, or words."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Protocol

import numpy as np

from brain.models.chat import OnText, Output, RawCall, Request
from brain.models.grammar import call_grammar
from brain.models.providers.llama_dialects import CALL_START
from brain.models.providers.llama_grammar import Logits
from brain.models.providers.llama_template import Template
from brain.models.structured import tool_names
from brain.models.written_calls import call_start

_WORDS = r"root ::= [^{<\[ \t\r\n] [^\x00]*"


class Runner(Protocol):
    template: Template

    def tokens(self, prompt: str) -> list[int]: ...

    def read(self, tokens: list[int], stop: threading.Event) -> None: ...

    def logits(self) -> Logits: ...

    def held(self, temperature: float, *grammars: str) -> Iterator[int]: ...

    def continued(self, last: int, temperature: float) -> Iterator[int]: ...

    def pieces(self, tokens: Iterator[int], limit: int, output: Output, stop: threading.Event) -> Iterator[str]: ...


class Step:
    def __init__(self, runner: Runner, request: Request, on_text: OnText, stop: threading.Event) -> None:
        self._runner, self._request, self._on_text, self._stop = runner, request, on_text, stop
        self._dialect = runner.template.dialect
        self._prompt = runner.template.prompt(request)
        self._output = Output(prompt_tokens=len(runner.tokens(self._prompt)))

    def run(self) -> Output:
        if not self._read(self._prompt):
            return self._output
        if self._request.tools and self._odds_of_a_call() + self._request.lean * self._dialect.weighed > 0:
            self._call(self._prompt)
        else:
            self._words()
        return self._output

    def _read(self, prompt: str) -> bool:
        self._runner.read(self._runner.tokens(prompt), self._stop)
        return not self._stop.is_set()

    def _odds_of_a_call(self) -> float:
        """Of opening with a call, against the likeliest other opening. In natural logarithms."""
        known = self._output.prompt_tokens or 0
        openings = (self._dialect.opening + CALL_START, CALL_START, "{", "[" + CALL_START, "<tool_call>")
        firsts = list({self._runner.tokens(self._prompt + opening)[known:][0] for opening in openings})
        logits = self._runner.logits()
        return float(np.logaddexp.reduce(logits[firsts]) - np.delete(logits, firsts).max())

    def _call(self, before: str) -> None:
        if not self._read(before + self._dialect.opening + CALL_START):
            return
        tools, text = self._request.tools, CALL_START
        for piece in self._pieces(self._held(call_grammar(tools), call_grammar(tools, loose=True))):
            text += piece
            with suppress(ValueError, RecursionError):
                call, _ = json.JSONDecoder().raw_decode(text)
                self._output.calls = [RawCall("call_0", call["name"], call["arguments"])]
                return
        self._output.calls, self._output.cut_short = [RawCall("call_0", "", text)], True

    def _words(self) -> None:
        """A model may say what it is about to do and then begin a call, which is held to its schema like any other."""
        output, names = self._output, tool_names(self._request)
        first = next(self._held(_WORDS))
        for piece in self._pieces(chain([first], self._runner.continued(first, self._request.temperature))):
            output.text += piece
            if self._request.tools and (start := call_start(output.text, names)) is not None:
                output.text = output.text[:start].rstrip("[ \n").removesuffix("json").rstrip("` \n")
                return self._call(f"{self._prompt}{output.text}\n")
            self._on_text(piece)
        return None

    def _held(self, *grammars: str) -> Iterator[int]:
        return self._runner.held(self._request.temperature, *grammars)

    def _pieces(self, tokens: Iterator[int]) -> Iterator[str]:
        return self._runner.pieces(tokens, self._request.max_tokens, self._output, self._stop)

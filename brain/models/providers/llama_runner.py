"""The blocking half of the llama-cpp provider: the prompt cache, and sampling."""

import codecs
import ctypes
import json
import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from llama_cpp.llama_grammar import LlamaGrammar, json_schema_to_gbnf

from brain.core.config import ModelConfig
from brain.core.errors import ModelError, PromptTooLong
from brain.core.tasks import usable_cores
from brain.models.chat import Odds, OnText, Output, Request
from brain.models.native import llama_cpp
from brain.models.providers.llama_cache import PromptCache
from brain.models.providers.llama_grammar import Logits, first_usable
from brain.models.providers.llama_step import Step
from brain.models.providers.llama_stop import Stop
from brain.models.providers.llama_template import Template
from brain.models.schemas import inline_references
from brain.models.structured import is_step

_BATCH = 256
_CACHE_BYTES = 512 * 2**20  # of prompts set aside, beside the one in the window
_MAX_DEFAULT_THREADS = 16  # writing is bound by memory, and only slows down with more


class LlamaRunner:
    def __init__(self, path: Path, config: ModelConfig) -> None:
        threads = config.threads or min(usable_cores(), _MAX_DEFAULT_THREADS)
        batch = config.batch_tokens or _BATCH
        try:
            self._llama = llama_cpp.Llama(
                str(path),
                n_ctx=config.window,
                n_batch=batch,
                n_ubatch=batch,
                n_threads=threads,
                n_threads_batch=config.threads or usable_cores(),
                n_gpu_layers=config.gpu_layers,
                flash_attn=True,
                verbose=False,
            )
        except (ValueError, RuntimeError) as error:
            raise ModelError(
                f"llama.cpp could not load {path}; check that it is a whole GGUF file (`brain models pull` "
                "replaces a damaged one) and that it fits in memory."
            ) from error
        self.cache = PromptCache(self._llama, _CACHE_BYTES)
        self.vocabulary: Any = llama_cpp.llama_model_get_vocab(self._llama.model)
        bos, eos = self._spelling(self._llama.token_bos()), self._spelling(self._llama.token_eos())
        self.template = Template(self._llama.metadata, self._control_markers(), bos=bos, eos=eos)

    def count_tokens(self, text: str) -> int:
        return len(self._llama.tokenize(text.encode(errors="replace"), add_bos=False))

    def count_step(self, request: Request) -> int:
        return len(self._tokenised(self.template.prompt(request)))

    def generate(self, request: Request, on_text: OnText, stop: threading.Event) -> Output:
        with self._recovering():
            if is_step(request):
                return Step(self, request, on_text, stop).run()
            prompt = self.tokens(self.template.prompt(request))
            output = Output(prompt_tokens=len(prompt))
            self.read(prompt, stop, one_off=request.schema is not None)
            if not stop.is_set():
                grammar, temperature = _grammar(request), request.temperature
                tokens = self.held(temperature, grammar) if grammar else self.continued(None, temperature)
                for piece in self.pieces(tokens, request.max_tokens, output, stop):
                    output.text += piece
                    on_text(piece)
        return output

    def odds_against(self, request: Request, openings: Collection[str], stop: threading.Event) -> Odds | None:
        prompt = self.tokens(self.template.prompt(request))
        opening = [token for word in openings for token in self._tokens_for(word)]
        if not opening:
            return None
        with self._recovering():
            self.read(prompt, stop, one_off=True)
        if stop.is_set():
            return None
        logits = self.logits()
        others = np.delete(logits, opening)
        against, certainty = (others.max() - np.logaddexp.reduce(rivals) for rivals in (logits[opening], others))
        return Odds(float(against), float(certainty))

    def tokens(self, prompt: str) -> list[int]:
        tokens = self._tokenised(prompt)
        if len(tokens) >= self._llama.n_ctx():
            raise PromptTooLong("The prompt does not fit the model's window; raise models.main.context_tokens.")
        return tokens

    def read(self, tokens: list[int], stop: threading.Event, *, one_off: bool = False) -> None:
        """Reads what the cache does not already hold, and always the last token, so that the logits are its."""
        llama = self._llama
        self.cache.rewind_to(tokens[:-1], one_off=one_off)
        should_stop, flag = _abort_callback(stop)  # writing checks between tokens instead
        llama_cpp.llama_set_abort_callback(llama.ctx, should_stop, flag)
        try:
            llama.eval(tokens[llama.n_tokens :])
        except RuntimeError:
            if not stop.is_set():
                raise
        finally:
            llama_cpp.llama_set_abort_callback(llama.ctx, llama_cpp.ggml_abort_callback(), None)

    def logits(self) -> Logits:
        """For the next token. Good only until more is read."""
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._llama.ctx, -1), (self._llama.n_vocab(),))

    def feed(self, token: int) -> None:
        self._llama.eval([token])

    def continued(self, last: int | None, temperature: float, grammar: str | None = None) -> Iterator[int]:
        """From what has been read, and then `last`."""
        held = LlamaGrammar.from_string(grammar) if grammar else None
        return self._llama.generate([] if last is None else [last], reset=False, temp=temperature, grammar=held)

    def held(self, temperature: float, *grammars: str) -> Iterator[int]:
        """From what has been read, under the first of the grammars that llama.cpp can use."""
        chance = np.random.default_rng()
        with first_usable(self.vocabulary, *grammars) as grammar:
            while True:
                logits = self.logits()
                if temperature > 0:  # the largest after this noise is a fair draw
                    logits = logits + (temperature * chance.gumbel(size=len(logits))).astype(np.float32)
                if (token := grammar.pick(logits)) is None:
                    return
                yield token
                self.feed(token)

    def pieces(self, tokens: Iterator[int], limit: int, output: Output, stop: threading.Event) -> Iterator[str]:
        """Their text, until the reply ends or is out of room. They are counted in `output`."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        for token in tokens:
            output.completion_tokens = (output.completion_tokens or 0) + 1
            if stop.is_set() or llama_cpp.llama_vocab_is_eog(self.vocabulary, token):
                return
            if piece := decoder.decode(self._llama.detokenize([token], prev_tokens=[token])):
                yield piece
            if output.completion_tokens >= limit or self._llama.n_tokens + 1 >= self._llama.n_ctx():
                output.cut_short = True
                return

    def close(self) -> None:
        self.cache.clear()
        self._llama.close()

    @contextmanager
    def _recovering(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            self._llama.reset()
            raise ModelError(f"llama.cpp failed ({error}); check the box's free memory.") from error

    def _tokens_for(self, word: str) -> list[int]:
        spellings = (space + form for space in ("", " ") for form in (word, word.title(), word.upper()))
        tokenised = (self._llama.tokenize(spelling.encode(), add_bos=False) for spelling in spellings)
        return sorted({tokens[0] for tokens in tokenised if len(tokens) == 1})

    def _tokenised(self, prompt: str) -> list[int]:
        return self._llama.tokenize(prompt.encode(errors="replace"), add_bos=False, special=True)

    def _spelling(self, token: int) -> str:
        return llama_cpp.llama_vocab_get_text(self.vocabulary, token).decode(errors="replace") if token >= 0 else ""

    def _control_markers(self) -> list[str]:
        special = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
        tokens = range(self._llama.n_vocab())
        return [self._spelling(t) for t in tokens if llama_cpp.llama_vocab_get_attr(self.vocabulary, t) & special]


def _abort_callback(stop: threading.Event) -> tuple[Any, Any]:
    if isinstance(stop, Stop) and os.name == "posix":
        return ctypes.cast(ctypes.CDLL(None).strlen, llama_cpp.ggml_abort_callback), stop.flag
    return llama_cpp.ggml_abort_callback(lambda _: stop.is_set()), None


def _grammar(request: Request) -> str | None:
    return None if request.schema is None else str(json_schema_to_gbnf(json.dumps(inline_references(request.schema))))

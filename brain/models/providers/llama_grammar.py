"""Picks tokens under a grammar."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brain.core.errors import ModelError
from brain.models.native import llama_cpp

Logits = NDArray[np.float32]

_CANDIDATE = np.dtype([("id", np.intc), ("logit", np.single), ("p", np.single)], align=True)


class Grammar:
    def __init__(self, sampler: Any) -> None:
        self._sampler = sampler

    def pick(self, logits: Logits) -> int | None:
        """The likeliest that may come next, if any may. Trying the favourite alone spares a pass over all."""
        for tokens in (logits.argmax(0, keepdims=True), np.arange(len(logits))):
            candidates = np.zeros(len(tokens), _CANDIDATE)
            candidates["id"], candidates["logit"] = tokens, logits[tokens]
            pointer = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
            offered: Any = llama_cpp.llama_token_data_array(pointer, len(tokens), -1, False)
            llama_cpp.llama_sampler_apply(self._sampler, offered)
            best = candidates[candidates["logit"].argmax()]
            if np.isfinite(best["logit"]):
                llama_cpp.llama_sampler_accept(self._sampler, int(best["id"]))
                return int(best["id"])
        return None


@contextmanager
def first_usable(vocabulary: Any, *grammars: str) -> Iterator[Grammar]:
    """llama.cpp answers a grammar that it cannot use with a null pointer, which the binding would go on to follow."""
    for grammar in grammars:
        if sampler := llama_cpp.llama_sampler_init_grammar(vocabulary, grammar.encode(), b"root"):
            try:
                yield Grammar(sampler)
            finally:
                llama_cpp.llama_sampler_free(sampler)
            return
    raise ModelError("llama.cpp could not make a grammar of these tools; offer fewer at once.")

"""What a local model has already read: the prompt in its window, and others set aside in memory."""

import ctypes
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brain.models.native import llama_cpp

Tokens = NDArray[np.intc]

_WORTH_A_COPY = 16  # tokens; fewer are read again about as fast


@dataclass(frozen=True, eq=False)
class _Aside:
    tokens: Tokens
    state: NDArray[np.uint8]
    one_off: bool


class PromptCache:
    """Only tokens that open the new prompt too are ever reused, so one prompt cannot colour the reply to another."""

    def __init__(self, llama: llama_cpp.Llama, most_bytes: int) -> None:
        self._llama, self._most_bytes = llama, most_bytes
        self._aside: list[_Aside] = []  # the least recently used first
        self._holds_one_off = False

    @property
    def bytes_aside(self) -> int:
        return sum(each.state.nbytes for each in self._aside)

    def rewind_to(self, wanted: list[int], *, one_off: bool = False) -> None:
        """Leaves the model having read as much of these as it can. Nothing will follow up a `one_off` prompt."""
        llama, tokens = self._llama, np.array(wanted, np.intc)
        held = llama.input_ids[: llama.n_tokens]
        kept = _shared(held, tokens)
        best = max(self._aside, key=lambda each: _shared(each.tokens, tokens), default=None)
        offered = _shared(best.tokens, tokens) if best else 0
        if offered < kept + _WORTH_A_COPY:
            best = None
        elif best and len(best.tokens) < offered + _WORTH_A_COPY:
            self._aside.remove(best)
        if len(held) >= kept + _WORTH_A_COPY:
            self._set_aside(held.copy())
        if best:
            kept = offered if self._restore(best, offered) else 0
        if kept and llama._ctx.kv_cache_seq_rm(-1, kept, -1):
            llama.n_tokens = kept
        else:
            llama.reset()
        self._holds_one_off = one_off

    def clear(self) -> None:
        self._aside.clear()

    def _set_aside(self, tokens: Tokens) -> None:
        size = llama_cpp.llama_state_seq_get_size(self._llama.ctx, 0)
        others = [each for each in self._aside if _shared(each.tokens, tokens) + _WORTH_A_COPY <= len(each.tokens)]
        safe = sum(each.state.nbytes for each in others if self._holds_one_off and not each.one_off)
        if safe + size > self._most_bytes:
            return
        self._aside = others
        while self.bytes_aside + size > self._most_bytes:
            self._aside.remove(min(self._aside, key=lambda each: not each.one_off))
        try:
            state = np.empty(size, np.uint8)
        except MemoryError:
            return
        if llama_cpp.llama_state_seq_get_data(self._llama.ctx, _pointer(state), size, 0):
            self._aside.append(_Aside(tokens, state, self._holds_one_off))

    def _restore(self, aside: _Aside, wanted: int) -> bool:
        llama = self._llama
        llama._ctx.kv_cache_clear()
        if not llama_cpp.llama_state_seq_set_data(llama.ctx, _pointer(aside.state), aside.state.nbytes, 0):
            return False
        llama.input_ids[: len(aside.tokens)] = aside.tokens
        # A model with a sliding window saves only its latest tokens, and so cannot go back from there.
        is_whole = llama_cpp.llama_memory_seq_pos_min(llama_cpp.llama_get_memory(llama.ctx), 0) == 0
        return is_whole or wanted == len(aside.tokens)


def _shared(one: Tokens, other: Tokens) -> int:
    length = min(len(one), len(other))
    differing = np.flatnonzero(one[:length] != other[:length])
    return int(differing[0]) if len(differing) else length


def _pointer(state: NDArray[np.uint8]) -> "ctypes.Array[ctypes.c_uint8]":
    return (ctypes.c_uint8 * state.nbytes).from_buffer(state.data)

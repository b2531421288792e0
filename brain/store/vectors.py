"""A vector is stored at a byte a dimension, and searched roughly at a bit."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]

WORD_BITS = 64
BLOCK = 32_768  # small enough to stay in cache


def blocks(size: int) -> Iterator[slice]:
    return (slice(start, min(start + BLOCK, size)) for start in range(0, size, BLOCK))


def quantised(floats: bytes) -> bytes:
    """Scaled to fill the byte's range, which a cosine does not notice, and padded to whole words of bits."""
    vector = np.frombuffer(floats, np.float32)
    scaled = np.rint(vector * (127 / (np.abs(vector).max() or 1)))
    return bytes(scaled.astype(np.int8)) + bytes(-len(vector) % WORD_BITS)


def rough_similarities(columns: Bits, vector: bytes) -> NDArray[np.float32]:
    """The cosine of a quantised vector with each column of sign bits, as far as the signs tell it."""
    signs = np.packbits(np.frombuffer(vector, np.int8) > 0, bitorder="little").view(np.uint64)
    differing = np.zeros(columns.shape[1], np.uint16)
    for row, word in zip(columns, signs, strict=True):
        differing += np.bitwise_count(row ^ word)
    similarities: NDArray[np.float32] = np.cos(differing * np.float32(np.pi / len(vector)))
    return similarities

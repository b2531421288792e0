"""Which of a room's messages belong together: a thread, a file, or a run at the top level with no long pause."""

import numpy as np
from numpy.typing import NDArray

PAUSE_SECONDS = 1800
MAX_SITTING = 50  # a busy room never pauses


def strands(at: NDArray[np.float64], strand: NDArray[np.float64]) -> NDArray[np.float64]:
    """With each root in its thread."""
    return np.where((strand == 0) & np.isin(at, strand[strand > 0]), at, strand)


def arrange(
    at: NDArray[np.float64], strand: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.bool_]]:
    """The messages' order, and in that order whether each follows on from the last, and whether it opens a sitting.

    `strand` is a reply's root's time, a passage's document negated, or else 0. Passages keep the order given.
    """
    strand = strands(at, strand)
    order = np.lexsort((np.where(strand < 0, 0, at), strand))
    at, strand = at[order], strand[order]

    follows = np.zeros(len(order), np.bool_)
    follows[1:] = (strand[1:] == strand[:-1]) & ((strand[1:] != 0) | (np.diff(at) <= PAUSE_SECONDS))
    position = np.arange(len(order))
    run_start = np.maximum.accumulate(np.where(follows, 0, position))
    return order, follows, (position - run_start) % MAX_SITTING == 0

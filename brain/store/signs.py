"""Every vector's sign bits, in blocks of slots. They are half of the outline, so most of a large one's are on disk."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from brain.store.vectors import BLOCK, Bits

HELD_BLOCKS = 2  # the last ones, which take nearly every write


class Signs:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, all stay in memory. The file has no name, and so goes when the process does."""
        self.words = 0
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._held: dict[int, Bits] = {}
        self._on_disk: set[int] = set()

    def block(self, number: int, spare: Bits | None = None) -> Bits:
        """A row for each word, and a column for each slot. One on disk is read into `spare`, if that is given."""
        if number in self._held:
            return self._held[number]
        if not (self._file and number in self._on_disk):
            return self.blank()
        bits = self.blank() if spare is None else spare
        os.preadv(self._file.fileno(), [bits.data], number * bits.nbytes)
        return bits

    def blank(self) -> Bits:
        return np.zeros((self.words, BLOCK), np.uint64)

    def put(self, slots: NDArray[np.integer[Any]], columns: Bits | None) -> None:
        """None clears them."""
        if columns is not None:
            self.words = len(columns)
        for number in np.unique(slots // BLOCK).tolist() if self.words else ():
            bits = self._held[number] = self.block(number)
            inside = slots // BLOCK == number
            bits[:, slots[inside] % BLOCK] = 0 if columns is None else columns[:, inside]
            self._put_away()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _put_away(self) -> None:
        for number in sorted(self._held)[:-HELD_BLOCKS] if self._folder else ():
            bits = self._held[number]
            with suppress(OSError):  # on a full disk it stays in memory
                self._file = self._file or tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
                if os.pwrite(self._file.fileno(), bits.data, number * bits.nbytes) == bits.nbytes:
                    self._on_disk.add(number)
                    del self._held[number]

"""A safetensors checkpoint's settings and weights, read a piece at a time."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brain.core.errors import ModelError
from brain.core.text import decode

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class Weights:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            (length,) = struct.unpack("<Q", file.read(8))
            self._header = json.loads(file.read(min(length, path.stat().st_size)))
        self._start = 8 + length

    def __contains__(self, name: str) -> bool:
        return name in self._header

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: tuple(entry["shape"]) for name, entry in self._header.items() if name != "__metadata__"}

    def rows(self, name: str) -> int:
        return int(self._header[name]["shape"][0])

    def read(self, name: str, first: int = 0, most: int | None = None) -> NDArray[np.float32]:
        """The whole tensor, or up to `most` of its rows."""
        entry = self._header[name]
        stored, (rows, *shape) = np.dtype(_STORED_AS[entry["dtype"]]), entry["shape"]
        count, width = min(most or rows, rows - first), int(np.prod(shape))
        offset = self._start + entry["data_offsets"][0] + first * width * stored.itemsize
        data = np.fromfile(self._path, stored, count * width, offset=offset).reshape(count, *shape)
        if entry["dtype"] == "BF16":  # the upper half of a float32
            return (data.astype(np.uint32) << 16).view(np.float32)
        return data.astype(np.float32, copy=False)


def read_json(path: Path) -> Any:
    try:
        return json.loads(decode(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise ModelError(f"The checkpoint has no readable {path.name}; fetch it again.") from error

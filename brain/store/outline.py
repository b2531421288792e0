"""What ranking needs to know of every searchable message, held in memory as columns. It holds no message's text."""

import json
import mmap
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brain.store.database import Query, Row
from brain.store.signs import Signs
from brain.store.sittings import arrange, strands
from brain.store.vectors import WORD_BITS, blocks

Slots = NDArray[np.integer[Any]]

NOBODY = 0  # the slot, room and author that stand for none

_BATCH = 5000
_FIRST_SLOTS = 65_536
_ROWS = """
SELECT id, channel, iif(from_bot OR document NOT NULL, '', author),
    iif(document IS NULL, CAST(ts AS REAL), at), coalesce(-document, CAST(thread_ts AS REAL), 0),
    min(length(text), 255), document IS NULL AND instr(text, '?') + instr(text, '？') > 0,
    iif(embedding IS NULL, NULL, vec_quantize_binary(vec_int8(embedding)))
FROM messages LEFT JOIN vectors ON message = id WHERE NOT (own OR transient)
"""


class Outline:
    """Each column has a message at the same slot. Slots from `size` on are spare."""

    def __init__(self, folder: Path | None = None) -> None:
        self._seen: int | None = None
        self._folder = folder
        self.signs = Signs(folder)
        self._clear()

    def catch_up(self, query: Query) -> None:
        """Takes in what any process has changed since the last call."""
        oldest, newest = query(
            "SELECT (SELECT coalesce(min(seq), 0) FROM index_changes),"
            " (SELECT coalesce(max(seq), 0) FROM index_changes)",
            (),
        )[0]
        if newest == self._seen:
            return
        seen, self._seen = self._seen, None  # so that after a failure halfway the next call starts afresh
        if seen is None or not oldest - 1 <= seen < newest or self._emptied > self.size // 2:
            self._load(query)
        else:
            changed = {row[0] for row in query("SELECT DISTINCT message FROM index_changes WHERE seq > ?", (seen,))}
            self._load(query) if None in changed else self._update(query, sorted(changed))
        self._seen = newest

    def slots_of(self, ids: Slots) -> Slots:
        return self._slot_by_id[ids[ids < len(self._slot_by_id)]]

    def _clear(self) -> None:
        self.size, self._emptied = 1, 0
        self._slot_by_id = np.zeros(1, np.int32)
        self.room_numbers: dict[str, int] = {}
        self._author_numbers = {"": NOBODY}
        self._last_loose: dict[int, int] = {}  # by room, the latest that is in no thread and no file
        self.authors_by_word: dict[str, list[int]] = defaultdict(list)

        self.id = np.zeros(1, np.uint32)
        self.room = np.zeros(1, np.int32)
        self.author = np.zeros(1, np.int32)  # only people count
        self.at = np.zeros(1, np.float64)
        self.strand = np.zeros(1, np.float64)
        self.length = np.zeros(1, np.uint8)  # up to 255
        self.asks = np.zeros(1, np.bool_)
        self.before = np.zeros(1, np.int32)
        self.after = np.zeros(1, np.int32)
        self.sitting = np.zeros(1, np.int32)  # the slot of its first message
        self.sitting_size = np.zeros(1, np.uint8)  # at that slot, and 0 at the others
        self.has_vector = np.zeros(1, np.bool_)
        self.signs.close()
        self.signs = Signs(self._folder)

    def _load(self, query: Query) -> None:
        self._clear()
        last = 0
        while rows := query(f"{_ROWS} AND id > ? ORDER BY id LIMIT {_BATCH}", (last,)):
            self._put(rows)
            last = rows[-1][0]
        self._link(np.flatnonzero(self.room))

    def _update(self, query: Query, ids: list[int]) -> None:
        known = self.slots_of(np.array(ids))
        known = known[known != NOBODY]
        left = self._places(known)
        self.room[known] = NOBODY
        for start in range(0, len(ids), _BATCH):
            wanted = json.dumps(ids[start : start + _BATCH])
            if rows := query(f"{_ROWS} AND id IN (SELECT value FROM json_each(?)) ORDER BY id", (wanted,)):
                self._put(rows)
        gone = known[self.room[known] == NOBODY]
        self._slot_by_id[self.id[gone]] = NOBODY
        self.signs.put(gone, None)
        self._emptied += len(gone)

        earliest: dict[int, float] = {}
        for _, room, at, strand in left ^ self._places(self.slots_of(np.array(ids))):
            earliest[room] = min(earliest.get(room, at), at, strand or at) if strand >= 0 else -np.inf
        if any(self.at[slot] != at for slot, _, at, _ in left):
            earliest = dict.fromkeys(earliest, -np.inf)  # the old links no longer run in order of time
        self._link_ends({room: self._opener_before(room, at) for room, at in earliest.items()})

    def _places(self, slots: Slots) -> set[tuple[int, int, float, float]]:
        slots = slots[self.room[slots] != NOBODY]
        return set(zip(slots.tolist(), *(c[slots].tolist() for c in (self.room, self.at, self.strand)), strict=True))

    def _opener_before(self, room: int, at: float) -> int:
        """A sitting at the top level that began earlier, and before which a change at that time alters nothing."""
        slot = self.sitting[self._last_loose.get(room, NOBODY)]
        while slot and (self.at[slot] >= at or (self.before[slot] and self.at[self.before[slot]] == self.at[slot])):
            slot = self.sitting[self.before[slot]]
        return int(slot)

    def _link_ends(self, openers: dict[int, int]) -> None:
        """Each of these rooms from that slot on, or whole for `NOBODY`. A busy room's past is most of the work."""
        if not openers:
            return
        since = np.full(len(self.room_numbers) + 1, np.inf)
        since[list(openers)] = [self.at[slot] if slot else -np.inf for slot in openers.values()]
        members: list[Slots] = []
        for part in blocks(self.size):
            at, strand, room = self.at[part], self.strand[part], self.room[part]
            members.append(part.start + np.flatnonzero(np.where(strand == 0, at, strand) >= since.take(room)))
        for room_number in openers:
            self._last_loose.pop(room_number, None)
        firsts = list(filter(None, openers.values()))
        joints = self.before[firsts]
        self._link(np.concatenate(members))
        self.before[firsts] = joints

    def _put(self, rows: Sequence[Row]) -> None:
        ids, channels, authors, at, strand, length, asks, bits = zip(*rows, strict=True)
        slots = self._allot(np.array(ids))
        for channel in set(channels).difference(self.room_numbers):
            self.room_numbers[channel] = len(self.room_numbers) + 1
        for author in set(authors).difference(self._author_numbers):
            self._author_numbers[author] = len(self._author_numbers)
            for word in re.findall(r"[^\W_]+", author.lower()):
                self.authors_by_word[word].append(self._author_numbers[author])
        self.room[slots] = [self.room_numbers[channel] for channel in channels]
        self.author[slots] = [self._author_numbers[author] for author in authors]
        self.at[slots], self.strand[slots], self.length[slots], self.asks[slots] = at, strand, length, asks

        self.has_vector[slots] = [signs is not None for signs in bits]
        self.signs.put(slots[~self.has_vector[slots]], None)
        if present := list(filter(None, bits)):
            words = len(present[0]) * 8 // WORD_BITS
            columns = np.frombuffer(b"".join(present), np.uint64).reshape(-1, words).T
            self.signs.put(slots[self.has_vector[slots]], columns)

    def _allot(self, ids: Slots) -> Slots:
        self._slot_by_id = _with_room_for(self._slot_by_id, int(ids[-1]) + 1)
        new = ids[self._slot_by_id[ids] == NOBODY]
        start, self.size = self.size, self.size + len(new)
        for name, column in vars(self).items():
            if isinstance(column, np.ndarray) and not name.startswith("_"):
                setattr(self, name, _with_room_for(column, self.size))
        self._slot_by_id[new], self.id[start : self.size] = np.arange(start, self.size), new
        return self._slot_by_id[ids]

    def _link(self, slots: Slots) -> None:
        """Works out neighbours and sittings, given all the slots of some rooms from some sitting on."""
        if not len(slots):
            return
        slots = slots[np.argsort(self.room[slots], kind="stable")]
        for members in np.split(slots, np.flatnonzero(np.diff(self.room[slots])) + 1):
            order, follows, opens = arrange(self.at[members], self.strand[members])
            members, number = members[order], np.cumsum(opens) - 1
            self.before[members] = np.where(follows, np.roll(members, 1), NOBODY)
            self.after[members] = np.roll(np.where(follows, members, NOBODY), -1)
            self.sitting[members] = members[opens][number]
            self.sitting_size[members] = np.bincount(number)[number] * opens
            if len(loose := members[strands(self.at[members], self.strand[members]) == 0]):
                self._last_loose[int(self.room[members[0]])] = int(loose[-1])


def _with_room_for(column: NDArray[Any], size: int) -> NDArray[Any]:
    """On pages of its own: those not yet written to take no memory, and all go back to the system after it."""
    if size <= len(column):
        return column
    pages = mmap.mmap(-1, max(2 * size, _FIRST_SLOTS) * column.itemsize, mmap.MAP_PRIVATE)
    larger = np.frombuffer(pages, column.dtype)
    larger[: len(column)] = column
    return larger

"""The messages that one audience may read, at one moment, in the form that ranking works on."""

import json
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from brain.core.audience import Audience
from brain.core.text import spaced
from brain.core.values import Message
from brain.store.database import Query
from brain.store.messages import message_from
from brain.store.outline import Outline, Slots
from brain.store.vectors import blocks, quantised, rough_similarities

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]

SPACE_KEY = "index.space"
SIMILARITIES = """SELECT message, 1 - vec_distance_cosine(vec_int8(embedding), vec_int8(?))
                  FROM json_each(?) CROSS JOIN vectors ON message = value"""


class Corpus:
    """Columns run over all slots. Counts and matches take in only the readable ones, so no other room sways a rank."""

    def __init__(self, outline: Outline, query: Query, audience: Audience) -> None:
        self._outline = outline
        self._query = query
        self._audience = audience
        used = slice(outline.size)
        self.id, self.at, self.length = outline.id[used], outline.at[used], outline.length[used]
        self.asks, self.has_vector = outline.asks[used], outline.has_vector[used]
        self.before, self.after = outline.before[used], outline.after[used]
        self.sitting, self.sitting_size = outline.sitting[used], outline.sitting_size[used]

    @cached_property
    def readable(self) -> Mask:
        allowed = np.array([False, *map(self._audience.may_read, self._outline.room_numbers)])
        readable: Mask = allowed[self._outline.room[: len(self.id)]]
        return readable

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.readable))

    def space(self) -> str | None:
        rows = self._query("SELECT value FROM state WHERE key = ?", (SPACE_KEY,))
        return json.loads(rows[0][0]) if rows else None

    def holding(self, term: str) -> Slots:
        """Those with the term in their text or their author's name."""
        ids = self._query("SELECT group_concat(rowid) FROM keywords WHERE keywords MATCH ?", (phrase(term),))[0][0]
        slots = self._outline.slots_of(np.fromstring(ids or "", np.int64, sep=","))
        return slots.compress(self.readable[slots])

    def written_by(self, name: str, among: Slots) -> Slots:
        """Those by any person who has this word in their name."""
        authors = self._outline.authors_by_word.get(name)
        return among[np.isin(self._outline.author[among], authors)] if authors else among[:0]

    def share_written_by(self, name: str) -> float:
        authors = self._outline.authors_by_word.get(name)
        if not authors or not self.count:
            return 0
        theirs = np.isin(self._outline.author[: len(self.id)], authors, kind="sort")
        return int(np.count_nonzero(theirs & self.readable)) / self.count

    def rough_similarities(self, vector: bytes) -> Scores:
        """For every slot, from the sign bits. Meaningless where there is no vector."""
        signs, sought, found = self._outline.signs, quantised(vector), np.zeros(len(self.id), np.float32)
        spare = signs.blank()
        for number, part in enumerate(blocks(len(found)) if signs.words else ()):
            found[part] = rough_similarities(signs.block(number, spare)[:, : part.stop - part.start], sought)
        return found

    def similarities(self, slots: Slots, vector: bytes) -> Scores:
        """By sqlite-vec, from the stored vectors."""
        ids = self.id[slots].tolist()
        found = dict(map(tuple, self._query(SIMILARITIES, (quantised(vector), json.dumps(ids)))))
        return np.array([found.get(id_) or 0 for id_ in ids], np.float32)

    def messages(self, slots: Slots) -> list[Message]:
        assert self.readable[slots].all()
        rows = self._query(
            "SELECT m.* FROM json_each(?) wanted CROSS JOIN messages m ON m.id = wanted.value ORDER BY wanted.key",
            (json.dumps(self.id[slots].tolist()),),
        )
        return [message_from(row) for row in rows]


def best(scores: Scores, among: Mask, count: int) -> Slots:
    """The slots with the highest scores, in slot order. Of those that tie for the last place, the later get in."""
    slots: Slots = np.empty(0, np.intp)
    least = np.float32(-np.inf)
    for part in blocks(len(among)):
        contenders = part.start + np.flatnonzero(among[part] & (scores[part] >= least))
        slots = _best_of(scores, np.concatenate([slots, contenders]), count)
        least = scores[slots].min() if 0 < count == len(slots) else least
    return slots


def _best_of(scores: Scores, slots: Slots, count: int) -> Slots:
    if len(slots) <= count:
        return slots
    scores = scores[slots]
    least = np.partition(scores, -count)[-count]
    chosen = scores > least
    chosen[np.flatnonzero(scores == least)[np.count_nonzero(chosen) - count :]] = True
    return slots.compress(chosen)


def phrase(term: str) -> str:
    return '"' + spaced(term).replace('"', '""') + '"'

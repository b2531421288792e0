"""A made-up workspace of any size, grown from real chat without encoding more of it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np

from bench.harness import messages_in
from brain.core.values import Message, Person, Room, RoomKind
from brain.models.encoder import Encoder, Vectors
from brain.store.store import Store

ROOMS = [Room(f"C{n:04}", f"room-{n}", RoomKind.PRIVATE if n % 5 == 4 else RoomKind.PUBLIC) for n in range(2000)]
ASKING_ROOM = ROOMS[0]
SMALL_ROOM = Room("GSMALL", "small", RoomKind.PRIVATE)
MEMBER = Person("UMEMBER", "member")

_RUN = 25
_START, _RUN_SECONDS = 1_500_000_000, 3600


@dataclass(frozen=True)
class Sample:
    messages: list[Message]
    vectors: Vectors


async def real_sample(export: Path, encoder: Encoder, cache: Path) -> Sample:
    messages, saved = messages_in(export), cache / f"{export.stem}.npy"
    if not saved.exists():
        np.save(saved, await encoder.encode([message.text for message in messages]))
    return Sample(messages, np.load(saved))


def grown(real: Sample, size: int) -> Iterator[Sample]:
    """Runs of consecutive messages, each run in a room drawn by Zipf's law, and every room used.

    Once the real ones are used up, each message is the first half of a real one's words and the second half of
    another's, and its vector is the normalised sum of their two.
    """
    chance, count = random.Random(1), len(real.messages)
    popularity = list(accumulate(1 / rank for rank in range(1, len(ROOMS) + 1)))
    for run, start in enumerate(range(0, size, _RUN)):
        room = ROOMS[run] if run < len(ROOMS) else chance.choices(ROOMS, cum_weights=popularity)[0]
        numbers = range(start, min(start + _RUN, size))
        firsts, seconds = [n % count for n in numbers], [n if n < count else chance.randrange(count) for n in numbers]
        messages = []
        for place, (first, second) in enumerate(zip(firsts, seconds, strict=True)):
            model, ts = real.messages[first], f"{_START + run * _RUN_SECONDS + place * 30}.000000"
            head, tail = model.text.split(), real.messages[second].text.split()
            text = " ".join(head[: len(head) // 2] + tail[len(tail) // 2 :])
            messages.append(Message(room.id, ts, model.user, model.author, text))
        vectors = real.vectors[firsts] + real.vectors[seconds]
        yield Sample(messages, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


async def add_rooms(store: Store) -> None:
    async with store.transaction():
        await store.directory.save_people([MEMBER])
        await store.directory.save_rooms([*ROOMS, SMALL_ROOM])
        await store.directory.set_members(ASKING_ROOM.id, [MEMBER.id])


async def add(store: Store, space: str, samples: list[Sample]) -> None:
    """The way that an import does, but for the encoding."""
    messages = [message for sample in samples for message in sample.messages]
    await store.messages.save_many(messages)
    waiting = (await store.index.backlog(len(messages)))[::-1]
    vectors = np.concatenate([sample.vectors for sample in samples])
    encoded = {item.message_id: vector.tobytes() for item, vector in zip(waiting, vectors, strict=True)}
    await store.index.save_vectors(space, waiting, encoded)

from contextlib import asynccontextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.audience import OPERATOR
from brain.core.values import Message, Room, RoomKind
from brain.memory.indexer import Indexer
from brain.memory.recall import Recall
from brain.store.corpus import best
from brain.store.database import Database
from brain.store.index import SearchIndex
from brain.store.migrations import MIGRATIONS, migrate
from brain.store.signs import HELD_BLOCKS, Signs
from brain.store.sittings import MAX_SITTING, arrange
from brain.store.state import State
from brain.store.store import open_store
from brain.store.vectors import BLOCK
from tests.support.fakes import ManualClock, WordEncoder


@asynccontextmanager
async def first_format(path, texts):
    db = Database(path)
    await db.open()
    await migrate(db, MIGRATIONS[:1])
    await db.write_many(
        "INSERT INTO messages VALUES (?1, 'C1', ?1 || '.0', ?1, NULL, 'U1', 'Noor', ?2, 0, 0, 0, 0)",
        enumerate(texts, 1),
    )
    yield db
    await db.close()


async def test_the_first_format_keeps_its_vectors_but_not_those_out_of_date(tmp_path):
    encoder = WordEncoder(synonyms={"car": "van"})
    texts = ["the van broke", "王芳负责账单", "to be edited", "to be deleted"]
    async with first_format(tmp_path / "brain.db", texts) as db:
        await db.write("CREATE VIRTUAL TABLE vectors USING vec0 (embedding float[512], room integer)")
        vectors = [vector.tobytes() for vector in await encoder.encode(texts)]
        await db.write_many("INSERT INTO vectors (rowid, embedding, room) VALUES (?, ?, 1)", enumerate(vectors, 1))
        await State(db).set("index.space", encoder.space)
        await db.write("DELETE FROM vector_backlog")
        await db.write("UPDATE messages SET text = 'lunch' WHERE id = 3")
        await db.write("DELETE FROM messages WHERE id = 4")

    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        assert [item.text for item in await store.index.backlog(10)] == ["lunch"]
        assert await store.index.backlog_size() == 1
        assert (await store.index.similarities([1, 2, 3, 4], vectors[0])) == pytest.approx({1: 1, 2: 0}, abs=1e-4)
        for query, text in (("car", "the van broke"), ("账单", "王芳负责账单"), ("lunch", "lunch")):
            assert (await Recall(store, encoder).search(OPERATOR, query))[0].message.text == text
        await store.db.write("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")


async def test_the_first_format_opens_when_it_never_had_vectors(tmp_path):
    encoder = WordEncoder(synonyms={"car": "van"})
    async with first_format(tmp_path / "brain.db", ["the van broke", "lunch"]):
        pass
    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        await Indexer(store, encoder).drain()
        assert (await Recall(store, encoder).search(OPERATOR, "car"))[0].message.text == "the van broke"


async def test_the_nearest_vectors_are_those_of_an_exact_scan(store):
    chance = np.random.default_rng(1)
    vectors = (chance.normal(size=(3000, 24)) @ chance.normal(size=(24, 384))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    await store.messages.save_many([Message("C1", f"{n}.0", "U1", "Noor", "text") for n in range(3000)])
    await store.index.use_space("made up", 384)
    encoded = {id_: vector.tobytes() for id_, vector in enumerate(vectors, 1)}
    await store.index.save_vectors("made up", await store.index.backlog(3000), encoded)
    exact = vectors @ vectors[0]
    expected = {int(row) + 1: exact[row] for row in np.argsort(-exact)[:10]}
    assert await store.index.by_vector(OPERATOR, encoded[1], 10) == pytest.approx(expected, abs=0.003)


def surroundings(corpus):
    columns = (np.arange(len(corpus.id)), corpus.before, corpus.after, corpus.sitting)
    return sorted(np.column_stack([corpus.id[column] for column in columns])[corpus.readable].tolist())


@pytest.mark.parametrize("log_trimmed", [False, True])
async def test_an_outline_kept_up_to_date_equals_one_read_afresh(store, log_trimmed):
    chance = np.random.default_rng(2)
    for _ in range(30):
        for at, room, root, action in chance.integers([1, 0, 0, 0], [40, 2, 12, 3], (8, 4)):
            thread = f"{root * 900}.0" if 0 < root < min(at, 4) else None
            message = Message(f"C{room}", f"{at * 900}.0", "U1", "Noor", "text", thread)
            await (store.messages.save(message) if action else store.messages.delete(message.key))
        if log_trimmed:
            await store.db.write("DELETE FROM index_changes WHERE seq < (SELECT max(seq) FROM index_changes)")
        afresh = await SearchIndex(store.db, store.state).study(OPERATOR, surroundings)
        assert await store.index.study(OPERATOR, surroundings) == afresh
        assert len(afresh) == await store.messages.count()


async def test_a_busy_rooms_outline_is_right_though_only_its_end_is_linked_again(store):
    chance, said, at = np.random.default_rng(3), [], 1000
    for _ in range(120):
        for _ in range(chance.integers(1, 12)):
            at += chance.choice([0, 1, 2000], p=[0.05, 0.94, 0.01])
            earlier, luck = said[-chance.integers(1, min(len(said), 130) + 1)] if said else None, chance.random()
            if earlier and luck < 0.08:
                await store.messages.delete(earlier.key)
                continue
            thread = earlier.root_ts if earlier and luck < 0.25 else None
            room, late = earlier.channel if thread else f"C{int(luck > 0.8)}", 70 * (0.3 < luck < 0.35)
            said.append(Message(room, f"{at - late}." + "0" * chance.integers(1, 7), "U1", "Noor", "text", thread))
            await store.messages.save(said[-1])
        afresh = await SearchIndex(store.db, store.state).study(OPERATOR, surroundings)
        assert await store.index.study(OPERATOR, surroundings) == afresh


@given(st.lists(st.sampled_from([1, 1, 1, 1, 60, 5000]), min_size=1, max_size=300))
def test_a_sitting_has_no_long_pause_and_is_bounded(gaps):
    at = np.cumsum(gaps).astype(float)
    order, _, opens = arrange(at[::-1], np.zeros(len(at)))
    assert at[::-1][order].tolist() == at.tolist()
    for sitting in np.split(at, np.flatnonzero(opens)[1:]):
        assert len(sitting) <= MAX_SITTING and (np.diff(sitting) < 5000).all()


def test_a_room_that_never_pauses_is_cut_into_sittings():
    _, follows, opens = arrange(np.arange(120.0), np.zeros(120))
    assert (np.flatnonzero(opens).tolist(), follows[1:].all()) == ([0, 50, 100], True)


async def test_the_rooms_are_right_at_once_after_another_process_or_a_rollback(store):
    public, private = Room("C1", "eng", RoomKind.PUBLIC), Room("C1", "eng", RoomKind.PRIVATE)
    await store.directory.save_rooms([public])
    assert await store.directory.rooms() == [public]
    with pytest.raises(KeyError):
        async with store.transaction():
            await store.directory.save_rooms([Room("C2", "ops", RoomKind.PUBLIC)])
            assert len(await store.directory.rooms()) == 2
            raise KeyError
    async with open_store(store.db.path, ManualClock()) as other:
        await other.directory.save_rooms([private])
    assert await store.directory.rooms() == [private]


@pytest.mark.parametrize("count", [1, 500, 90_000])
def test_the_best_of_many_blocks_are_the_best_of_all_and_the_later_win_ties(count):
    chance = np.random.default_rng(4)
    scores, among = chance.integers(0, 300, 100_000).astype(np.float32), chance.random(100_000) < 0.7
    ranked = sorted(np.flatnonzero(among).tolist(), key=lambda slot: (scores[slot], slot))
    assert best(scores, among, count).tolist() == sorted(ranked[-count:])


@pytest.mark.parametrize("disk_is_full", [False, True])
def test_sign_bits_read_the_same_from_disk_as_from_memory(tmp_path, monkeypatch, disk_is_full):
    if disk_is_full:
        monkeypatch.setattr("os.pwrite", lambda descriptor, data, offset: 100)
    chance, signs, expected = np.random.default_rng(5), Signs(tmp_path), np.zeros((2, 5 * BLOCK), np.uint64)
    for round_ in range(8):
        slots = chance.choice(5 * BLOCK, 20_000, replace=False)
        columns = None if round_ % 3 == 2 else chance.integers(1, 2**63, (2, len(slots)), np.uint64)
        signs.put(slots, columns)
        expected[:, slots] = 0 if columns is None else columns
        assert (np.hstack([signs.block(number) for number in range(5)]) == expected).all()
    in_memory = sum(signs.block(number) is signs.block(number) for number in range(5))
    assert (in_memory, list(tmp_path.iterdir())) == (5 if disk_is_full else HELD_BLOCKS, [])
    signs.close()


async def test_the_nearest_vector_is_found_in_any_block(store, monkeypatch):
    for module in ("vectors", "signs"):
        monkeypatch.setattr(f"brain.store.{module}.BLOCK", 128)
    vectors = np.random.default_rng(6).normal(size=(1000, 384)).astype(np.float32)
    await store.messages.save_many([Message("C1", f"{n + 1}.0", "U1", "Noor", "text") for n in range(1000)])
    await store.index.use_space("made up", 384)
    encoded = {id_: vector.tobytes() for id_, vector in enumerate(vectors, 1)}
    await store.index.save_vectors("made up", await store.index.backlog(1000), encoded)
    for id_ in (1, 127, 128, 300, 700, 1000):
        assert list(await store.index.by_vector(OPERATOR, encoded[id_], 1)) == [id_]

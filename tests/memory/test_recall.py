from dataclasses import replace

import pytest

from brain.core.audience import OPERATOR, only
from brain.core.values import Message
from brain.memory.indexer import Indexer
from brain.memory.recall import Recall
from tests.support.fakes import WordEncoder


def said(n, text, channel="C1"):
    return Message(channel, f"{1000 + n}.000000", "U1", "Noor", text)


async def found(store, encoder, query, audience=OPERATOR, limit=10):
    await encoder.loader.ready()
    return [hit.message.text for hit in await Recall(store, encoder).search(audience, query, limit)]


async def test_a_message_is_found_by_its_words_before_it_has_a_vector(store):
    encoder = WordEncoder()
    await store.messages.save_many([said(n, f"deploy note {n}") for n in range(100)])
    await Indexer(store, encoder).drain()
    await store.messages.save(said(200, "Priya deploys the gizmo"))
    assert (await found(store, encoder, "gizmo deploying"))[0] == "Priya deploys the gizmo"


async def test_a_message_is_found_by_meaning_with_no_word_in_common(store):
    encoder = WordEncoder(synonyms={"car": "van"})
    await store.messages.save_many([said(0, "the van broke"), *(said(n, f"note {n}") for n in range(1, 100))])
    await Indexer(store, encoder).drain()
    assert (await found(store, encoder, "car"))[0] == "the van broke"


@pytest.mark.parametrize("query", ["car", "van"])
async def test_the_audience_filters_before_ranking(store, query):
    encoder = WordEncoder(synonyms={"car": "van"})
    await store.messages.save_many(
        [said(n, "van", "CPRIVATE") for n in range(300)] + [said(0, "a van among other things")]
    )
    await Indexer(store, encoder).drain()
    assert await found(store, encoder, query, only("C1")) == ["a van among other things"]
    assert await found(store, encoder, query, only("CNOWHERE")) == []


async def test_an_edit_while_encoding_does_not_keep_the_old_vector(store):
    encoder = WordEncoder()
    await Indexer(store, encoder).prepare()
    await store.messages.save(said(0, "apples"))
    (stale,) = await store.index.backlog(10)
    await store.messages.save(replace(said(0, "pears"), edited_at=2000))
    apples = (await encoder.encode(["apples"]))[0].tobytes()
    await store.index.save_vectors(encoder.space, [stale], {stale.message_id: apples})
    await Indexer(store, encoder).drain()
    assert (await store.index.by_vector(OPERATOR, apples, 5))[stale.message_id] == pytest.approx(0, abs=1e-5)


async def test_a_deleted_message_leaves_both_indexes(store):
    encoder = WordEncoder()
    await store.messages.save(said(0, "the code is 7314"))
    await Indexer(store, encoder).drain()
    await store.messages.delete(said(0, "").key)
    await Indexer(store, encoder).drain()
    assert await found(store, encoder, "code 7314") == []
    assert await store.db.read_value("SELECT count(*) FROM vectors") == 0
    await store.db.write("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")


@pytest.mark.parametrize("size", [512, 64])
async def test_another_encoders_vectors_are_never_compared(store, size):
    await store.messages.save_many([said(0, "the van broke"), said(1, "lunch")])
    await Indexer(store, WordEncoder()).drain()
    other = WordEncoder("other", size, {"car": "van"})
    assert (await found(store, other, "van"), await found(store, other, "car")) == (["the van broke"], [])
    await Indexer(store, other).drain()
    assert (await found(store, other, "car"))[0] == "the van broke"


@pytest.mark.parametrize("query", ['"', "gizmo AND (NOT", "a* NEAR/2 ^b", "text:", "", "🙂"])
async def test_search_syntax_in_a_query_is_only_text(store, query):
    await store.messages.save(said(0, "gizmo"))
    assert await found(store, WordEncoder(), query) == (["gizmo"] if "gizmo" in query else [])

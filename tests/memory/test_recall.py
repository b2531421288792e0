from dataclasses import replace

import numpy as np
import pytest

from brain.core.audience import OPERATOR, only
from brain.core.values import Message
from brain.memory.indexer import Indexer
from brain.memory.recall import Recall
from brain.store.store import open_store
from tests.support.fakes import ManualClock, WordEncoder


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


async def test_a_vector_goes_with_its_text_before_any_indexer_runs(store):
    await store.messages.save_many([said(0, "apples"), said(1, "plums")])
    await Indexer(store, WordEncoder()).drain()
    await store.messages.save(replace(said(0, "pears"), edited_at=2000))
    await store.messages.delete(said(1, "").key)
    assert await store.db.read_value("SELECT count(*) FROM vectors") == 0


async def test_what_another_process_adds_edits_or_deletes_is_seen_by_the_next_search(store):
    encoder = WordEncoder(synonyms={"car": "van", "ship": "boat"})
    await store.messages.save_many([said(n, f"note {n}") for n in range(1, 600)])
    await Indexer(store, encoder).drain()
    await found(store, encoder, "car")
    async with open_store(store.db.path, ManualClock()) as other:
        await other.messages.save(said(0, "the van broke", "CNEW"))
        assert (await found(store, encoder, "van"))[0] == "the van broke"
        await Indexer(other, encoder).drain()
        assert (await found(store, encoder, "car"))[0] == "the van broke"

        await other.messages.save(replace(said(0, "the boat sank", "CNEW"), edited_at=2000))
        await Indexer(other, encoder).drain()
        assert (await found(store, encoder, "ship"))[0] == "the boat sank"
        await other.directory.change_room_id("CNEW", "CMOVED")
        assert await found(store, encoder, "ship", only("CNEW")) == []
        assert await found(store, encoder, "ship", only("CMOVED")) == ["the boat sank"]

        await other.messages.delete_room("CMOVED")
        assert "the boat sank" not in await found(store, encoder, "boat")


async def test_a_search_follows_a_change_of_encoder_made_by_another_process(store):
    old, new = WordEncoder(), WordEncoder("other", 100, {"car": "van"})
    await store.messages.save_many([said(0, "the van broke"), said(1, "lunch")])
    await Indexer(store, old).drain()
    await found(store, old, "van")
    async with open_store(store.db.path, ManualClock()) as other:
        await Indexer(other, new).drain()
    assert await found(store, old, "van") == ["the van broke"]
    assert (await found(store, new, "car"))[0] == "the van broke"


async def test_rooms_that_an_audience_cannot_read_do_not_sway_its_scores(store):
    encoder = WordEncoder()
    recall = Recall(store, encoder)
    await store.messages.save_many([said(0, "which van?"), said(2, "the red one"), said(4, "a van for hire")])
    await Indexer(store, encoder).drain()
    alone = await recall.search(only("C1"), "red van")
    await store.messages.save_many([said(n, "red van?", "CPRIVATE") for n in range(900)])
    await Indexer(store, encoder).drain()
    assert len(alone) == 3
    assert await recall.search(only("C1"), "red van") == alone


async def test_a_message_held_only_to_be_answered_is_never_indexed(store):
    await store.db.write(
        """INSERT INTO messages (channel, ts, at, user, author, text, edited_at, from_bot, own, to_brain, transient)
           VALUES ('C1', '1.0', 1, 'U1', 'Noor', 'gizmo', 0, 0, 0, 1, 1)"""
    )
    encoder = WordEncoder()
    await Indexer(store, encoder).drain()
    assert await found(store, encoder, "gizmo") == []
    await store.db.write("UPDATE messages SET text = 'gadget'")
    await store.db.write("DELETE FROM messages")
    await store.db.write("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")


class NearToAllInOtherScripts(WordEncoder):
    """As an English encoder is: whatever it cannot read looks alike."""

    async def encode(self, texts):
        return await super().encode([text if text.isascii() else "unreadable" for text in texts])


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("谁负责账单？", "从下周起王芳负责账单系统"),
        ("猫", "我家的猫叫小白"),
        ("Redis的端口是什么", "新的Redis端口改成６３８０了"),
        ("6380", "新的Redis端口改成６３８０了"),
        ("請求書の締め切りはいつですか", "請求書の締め切りは毎月25日です"),
        ("サーバー", "ｻｰﾊﾞｰを再起動しました"),
        ("배포는 언제 입니까", "배포를 목요일에 합니다"),
        ("ประชุมที่ไหน", "พรุ่งนี้ประชุมห้องใหญ่"),
    ],
)
async def test_scripts_without_spaces_are_found_by_keyword(store, query, text):
    encoder = NearToAllInOtherScripts()
    others = ["今天中午吃什么？", "单位的账号在哪里", "明日の会議はいつですか", "점심은 언제 입니까", "กินข้าวที่ไหน"]
    await store.messages.save_many([said(n, each) for n, each in enumerate([text, *others])])
    await Indexer(store, encoder).drain()
    assert (await found(store, encoder, query))[0] == text
    await store.messages.delete(said(0, "").key)
    assert text not in await found(store, encoder, query)
    await store.db.write("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")


async def test_meaning_counts_only_in_scripts_that_the_encoder_reads(store):
    class Bilingual(WordEncoder):
        async def encode(self, texts):
            subjects = ("train 火车", "password 密码 口令", "soup 汤")
            rows = np.array([[any(w in text for w in s.split()) for s in subjects] for text in texts], np.float32)
            return np.column_stack([rows, 1 - rows.any(axis=1)]).astype(np.float32)

    encoder = Bilingual()
    await store.messages.save_many([said(0, "口令在保险箱里"), said(1, "今天中午一起去楼下吃饭")])
    await Indexer(store, encoder).drain()
    recall = Recall(store, encoder)
    assert (await found(store, encoder, "密码"))[0] == "口令在保险箱里"
    assert [await recall.understands(q) for q in ("密码", "パスワード", "what did 민수 decide")] == [True, False, True]


async def test_only_a_change_of_encoder_counts_as_rebuilding(store):
    await store.messages.save(said(0, "lunch"))
    first, second = Indexer(store, WordEncoder()), Indexer(store, WordEncoder("other"))
    await first.prepare()
    assert not await first.rebuilding()
    await second.prepare()
    assert await second.rebuilding()
    await second.drain()
    await store.messages.save(said(1, "dinner"))
    assert not await second.rebuilding()

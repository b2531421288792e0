from datetime import datetime

import pytest

from brain.core.audience import OPERATOR
from brain.core.clock import DAY
from brain.core.values import Message
from brain.memory.dates import period_in
from brain.memory.indexer import Indexer
from brain.memory.recall import Recall
from tests.support.fakes import ManualClock, WordEncoder


def noon(year, month, day):
    return datetime(year, month, day, 12).timestamp()  # noqa: DTZ001


NOW = noon(2024, 6, 12)


def said(at, text, author="Noor", channel="C1", thread=None):
    return Message(channel, f"{at:.6f}", author, author, text, thread and f"{thread:.6f}")


async def ranked(store, messages, query):
    encoder = WordEncoder()
    chatter = [said(9 * DAY + n, f"chatter {n}", "Ola", "COTHER") for n in range(50)]
    await store.messages.save_many([*messages, *chatter])
    await Indexer(store, encoder).drain()
    return [hit.message for hit in await Recall(store, encoder, ManualClock(NOW)).search(OPERATOR, query, 100)]


async def test_an_answer_is_found_by_its_questions_words(store):
    question, answer = said(100, "which port does the registry use?"), said(130, "5443", "Theo")
    elsewhere, much_later = said(110, "lunch is here", channel="C2"), said(DAY, "good morning")
    hits = await ranked(store, [answer, elsewhere, much_later, question], "registry port")
    assert set(hits[:2]) == {question, answer}


async def test_a_reply_belongs_to_its_thread_however_late_it_comes(store):
    question, answer = said(100, "which port does the registry use?"), said(DAY, "5443", "Theo", thread=100)
    hits = await ranked(store, [question, said(110, "lunch is here"), answer], "registry port")
    assert set(hits[:2]) == {question, answer}


async def test_a_deleted_question_lends_its_answer_nothing(store):
    question, answer = said(100, "which port does the registry use?"), said(130, "5443")
    await ranked(store, [question, answer], "registry port")
    await store.messages.delete(question.key)
    assert answer not in (await ranked(store, [], "registry port"))[:10]


async def test_of_two_alike_the_one_whose_sitting_is_on_the_subject_wins(store):
    texts = ["the registry is down", "one", "two", "three", "restarted it"]
    sitting = [said(100 + n, text) for n, text in enumerate(texts)]
    unrelated = said(DAY, "restarted it")
    hits = await ranked(store, [*sitting, unrelated], "registry restarted")
    assert hits.index(sitting[-1]) < hits.index(unrelated)


async def test_a_named_person_is_found_as_the_author_and_as_the_subject(store):
    hers, his = said(DAY, "I prefer tabs", "Priya Nair"), said(2 * DAY, "I prefer spaces", "Theo")
    about = said(3 * DAY, "Priya owns billing", "Theo")
    assert (await ranked(store, [hers, his, about], "What does Priya prefer?"))[0] == hers
    assert (await ranked(store, [], "What does Priya own?"))[0] == about


@pytest.mark.parametrize(
    ("when", "which"), [("on 3 March 2023", 0), ("in May", 1), ("yesterday", 2), ("on 19 December", 3), ("today", 4)]
)
async def test_a_date_picks_what_was_written_then_or_names_it(store, when, which):
    messages = [
        said(noon(2023, 3, 3), "we deployed alpha"),
        said(noon(2024, 5, 20), "we deployed gamma"),
        said(noon(2024, 6, 11), "we deployed delta"),
        said(noon(2024, 1, 15), "we deployed omega on 19 December"),
        said(noon(2024, 6, 12), "we deployed sigma"),
    ]
    assert (await ranked(store, messages, f"What was deployed {when}?"))[0] == messages[which]


@pytest.mark.parametrize("wording", ["2023-03-03", "March 3rd, 2023", "the 3rd of Mar", "2023年3月3日", "3月3号"])
def test_a_day_is_read_in_its_usual_forms(wording):
    spans = period_in(f"what broke, {wording}?", NOW).spans
    assert [any(a <= noon(2023, 3, day) < b for a, b in spans) for day in (2, 3, 4)] == [False, True, False]


@pytest.mark.parametrize(
    "query", ["may I deploy", "a 2048 bit key", "on 2023-13-45", "31 February", "the marching band"]
)
def test_what_only_looks_like_a_date_is_not_one(query):
    assert period_in(query, NOW) is None


async def test_a_rare_word_comes_first_in_a_busy_room(store):
    busy = [said(n * 10, f"is the build broken again? problem {n % 7}", f"P{n % 9}") for n in range(1500)]
    rare = said(7005, "zanzibar fell over")
    assert (await ranked(store, [*busy, rare], "who had a problem with zanzibar in the build?"))[0] == rare


async def test_a_passage_is_found_by_its_heading_and_leans_only_on_its_own_file(store):
    chat = said(100.5, "lunch")
    await store.messages.save(chat)
    await store.db.write("INSERT INTO documents (origin, locator, name, channel) VALUES ('', '', 'guide.md', 'C1')")
    await store.db.write_many(
        """INSERT INTO messages
           (channel, ts, at, user, author, text, edited_at, from_bot, own, to_brain, document, place)
           VALUES ('C1', ?1, ?1, '', 'guide.md', ?2, 0, 0, 0, 0, 1, ?3)""",
        [("100.1", "twenty days", "Holidays"), ("100.9", "ask first", "Page 2")],
    )
    assert [item.text for item in await store.index.backlog(2)] == ["Page 2: ask first", "Holidays: twenty days"]
    hits = await ranked(store, [], "holidays")
    assert [hit.text for hit in hits[:2]] == ["twenty days", "ask first"]
    assert chat not in hits[:10]

    await store.db.write("DELETE FROM documents")
    assert all(hit.author != "guide.md" for hit in await ranked(store, [], "holidays"))
    await store.db.write("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")

"""Which statement an answer rests on, when there are several."""

import time

import pytest

from brain.core.audience import OPERATOR
from brain.core.citations import day
from brain.core.clock import DAY
from brain.core.values import FactKind, Message, MessageKey, Person, Room, RoomKind

JUNE_2, JUNE_20 = 1_717_329_600, 1_717_329_600 + 18 * DAY
WHEN = "When do releases go out?"


@pytest.fixture
async def memory(alone):
    async with alone.assembled():
        directory = alone.store.directory
        rooms = [Room(f"C{name}", name.lower(), RoomKind.PUBLIC) for name in ("ENG", "OPS", "A", "B", "C", "D")]
        await directory.save_rooms([*rooms, Room("CHIRE", "hiring", RoomKind.PRIVATE)])
        await directory.save_people(
            [Person("UNoor", "Noor"), Person("UTheo", "Theo"), Person("UP", "Priya Nair", aliases=("pnair",))]
        )
        for room in await directory.rooms():
            await directory.set_members(room.id, {"UNoor"})

        async def say(text, at, who="Noor", room="CENG", **fields):
            await alone.store.messages.save(Message(room, f"{at:.6f}", f"U{who}", who, text, **fields))

        async def ask(question, draft, **standpoint):
            alone.model.default = draft
            got = await alone.control.ask(text=question, **standpoint)
            return got["answer"], [source["text"] for source in got["sources"]], alone.model.prompts[-1]

        alone.said, alone.asked = say, ask
        yield alone


@pytest.fixture
async def changed(memory):
    await memory.said("Releases go out on Tuesdays.", JUNE_2)
    await memory.said("We now release on Thursdays.", JUNE_20, "Theo")
    return memory


async def test_the_newer_statement_is_given_with_its_date_and_the_older_reaches_no_model(changed):
    answer, sources, prompt = await changed.asked(WHEN, "On Thursdays.")
    assert (answer, sources) == (f"On Thursdays. (As of {day(JUNE_20)}.)", ["We now release on Thursdays."])
    assert "Tuesday" not in prompt


async def test_a_draft_with_the_old_value_is_never_sent(memory):
    await memory.said("Releases go out on Tuesdays.", JUNE_2)
    await memory.said("Releases moved from Tuesdays to Thursdays.", JUNE_20, "Theo", "COPS")
    answer, sources, _ = await memory.asked(WHEN, "On Tuesdays.")
    assert answer.startswith("The latest on this is:")
    assert sources == ["Releases moved from Tuesdays to Thursdays."]


@pytest.mark.parametrize(
    ("said", "question"),
    [
        (
            [("Dogs are allowed in the office.", 0), ("Dogs are no longer allowed in the office.", DAY)],
            "Are dogs allowed in the office?",
        ),
        (
            [("Releases go out on Tuesdays.", 0), ("We decided today that we now release on Thursdays.", DAY)],
            "What days do releases go out?",
        ),
        ([("Releases go out on Tuesdays.", 0), ("Actually, make that Thursdays", 60)], WHEN),
        ([("when do releases go out?", 0), ("Tuesdays", 60), ("We now release on Thursdays.", DAY)], WHEN),
    ],
)
async def test_a_change_may_be_a_denial_an_afterthought_or_of_a_bare_answer(memory, said, question):
    for n, (text, after) in enumerate(said):
        await memory.said(text, JUNE_2 + after, "Theo" if n and len(said) == 3 else "Noor")
    answer, sources, _ = await memory.asked(question, said[-1][0])
    assert ("(As of" in answer, sources) == (True, [said[-1][0]])


async def test_a_fact_supersedes_as_its_source_does(memory):
    await memory.said("Releases go out on Tuesdays.", JUNE_2)
    await memory.said("ok from now on we do it Thursdays", JUNE_20, "Theo")
    source = await memory.store.messages.get(OPERATOR, MessageKey("CENG", f"{JUNE_20:.6f}"))
    id_ = await memory.store.facts.add(FactKind.DECISION, "Releases go out on Thursdays.", [source])
    answer, sources, prompt = await memory.asked(WHEN, "On Thursdays.")
    assert ("conflict" in answer, "Tuesday" in prompt, sources) == (False, False, [source.text])
    assert [m["text"] for m in (await memory.control.fact(id=id_))["earlier"]] == ["Releases go out on Tuesdays."]


async def test_what_it_was_before_is_still_known(changed):
    await changed.said("Releases are on Mondays from now on.", JUNE_20 + DAY)
    answer, sources, _ = await changed.asked("When did releases go out before?", "On Thursdays.")
    assert (answer, sources) == (
        f"On Thursdays. (That changed on {day(JUNE_20 + DAY)}.)",
        ["We now release on Thursdays."],
    )
    assert (await changed.asked("When did releases go out originally?", "On Tuesdays."))[1] == [
        "Releases go out on Tuesdays."
    ]


async def test_what_was_it_before_works_as_a_follow_up(brain):
    await brain.say("CENG", "UNOOR", "Releases go out on Tuesdays.", ago=20 * DAY)
    await brain.say("CENG", "UTHEO", "We now release on Thursdays.", ago=2 * DAY)
    brain.model.script.extend(["On Thursdays.", "On Thursdays."])
    thread, _ = await brain.ask_in_slack("COPS", "UTHEO", WHEN)
    _, reply = await brain.ask_in_slack("COPS", "UTHEO", "What was it before?", thread)
    assert "Before that, it was:" in reply
    assert "Tuesdays" in reply


async def test_a_private_correction_supersedes_only_for_those_who_can_read_it(memory):
    await memory.said("Releases go out on Tuesdays.", JUNE_2)
    await memory.said("We now release on Thursdays.", JUNE_20, room="CHIRE")
    answer, _, prompt = await memory.asked(WHEN, "On Tuesdays.", channel="eng")
    assert (answer, "Thursday" in prompt) == ("On Tuesdays.", False)
    assert "Tuesday" not in (await memory.asked(WHEN, "On Thursdays.", user="Noor"))[2]


async def test_when_the_update_is_deleted_the_older_statement_stands_again(changed):
    await changed.store.messages.delete(("CENG", f"{JUNE_20:.6f}"))
    assert (await changed.asked(WHEN, "On Tuesdays."))[:2] == ("On Tuesdays.", ["Releases go out on Tuesdays."])


async def test_five_differing_statements_all_reach_the_model_and_the_answer_says_so(memory):
    for n, room in enumerate(("CENG", "COPS", "CA", "CB", "CC", "CD")):
        await memory.said(f"The upload limit is {21 + n} MB.", JUNE_2 + n * DAY, f"P{n}", room)
    answer, sources, prompt = await memory.asked("What is the upload limit?", "It is 26 MB.")
    assert [f"{size} MB" in prompt for size in range(21, 27)] == [False] + [True] * 5
    assert "conflict" in answer
    assert all(f"{size} MB" in answer for size in range(22, 27))
    assert len(sources) == 5


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        ("Releases go out on Tuesdays.", "Releases go out on Tuesday.", WHEN),
        ("Releases go out on Tuesdays.", "Releases now need two approvals.", WHEN),
        ("Releases go out on Tuesdays.", "Releases now also go out on Fridays.", WHEN),
        ("Releases go out on Tuesdays.", "Releases go out on Wednesday this week.", WHEN),
        ("The platform standup is at 9:15.", "The design standup has moved to 11:30.", "When is the platform standup?"),
        ("Priya owns billing.", "Priya moved to Berlin.", "Who owns billing?"),
        ("Priya owns billing.", "Tobias is taking over search from Priya.", "Who owns billing?"),
        ("CI runs on Jenkins.", "Jenkins moved to a bigger box.", "What does CI run on?"),
        ("Priya owns billing.", "Dmitri now owns search.", "Who owns billing?"),
        ("Priya owns the billing service.", "Dmitri owns the wiki.", "Who owns billing?"),
        ("Priya owns billing.", "Billing now supports refunds.", "Who owns billing?"),
        ("We lease our vans from Arval.", "We lease our trailers from Tipco.", "Who do we lease vans from?"),
        ("Night shift premium is €2.40 an hour.", "Sunday premium is €4.75 an hour.", "What is the night premium?"),
        (
            "the server needs to know the port that it listens on",
            "when starting a silo that has a membership provider configured, it gets that port "
            "and writes it to the table",
            "What port does the server listen on?",
        ),
        ("Kim reports to Dana.", "Lee reports to Dana.", "Who reports to Dana?"),
        ("Ticket 88 is about login.", "Ticket 89 is now about search.", "What is ticket 88 about?"),
    ],
)
@pytest.mark.parametrize("elsewhere", [{}, {"who": "Theo", "room": "COPS"}])
async def test_what_only_shares_words_neither_replaces_nor_conflicts(memory, first, second, question, elsewhere):
    await memory.said(first, JUNE_2)
    await memory.said(second, JUNE_20, **elsewhere)
    answer, _, prompt = await memory.asked(question, first)
    assert (answer, first in prompt) == (first, True)


async def test_passing_state_is_given_with_its_age_and_the_latest_wins(memory):
    await memory.said("Ticket 88 is blocked.", time.time() - 9 * DAY)
    await memory.said("Ticket 88 is in review.", time.time() - 3.5 * 3600, "Theo", "COPS")
    answer, _, prompt = await memory.asked("What is the status of ticket 88?", "It is in review.")
    assert answer == "It is in review. (That was said 3 hours ago, and may have changed since.)"
    assert "blocked" not in prompt


async def test_questions_put_to_brain_and_its_replies_are_not_evidence_however_many(memory):
    await memory.said("Our releases go out on Tuesdays, after the smoke tests have passed.", JUNE_2)
    for n in range(60):
        await memory.said("Do releases go out on Sundays?", JUNE_20 + n * DAY, to_brain=True)
    await memory.said("Releases go out on Saturdays.", JUNE_20 + 1, "Brain", own=True, from_bot=True)
    _, _, prompt = await memory.asked(WHEN, "On Tuesdays.")
    assert ("Tuesdays" in prompt, "Sundays" in prompt, "Saturdays" in prompt) == (True, False, False)


async def test_a_thing_or_a_person_is_found_by_an_alias_where_that_can_be_read(memory):
    await memory.said("Priya Nair owns the redesign.", JUNE_2)
    await memory.said("The redesign goes by the codename Bluefinch.", JUNE_20, room="CHIRE")
    assert (await memory.asked("Who owns Bluefinch?", "Priya Nair.", user="Noor"))[1] == [
        "Priya Nair owns the redesign."
    ]
    assert "means" not in (await memory.asked("Who owns Bluefinch?", "No idea.", channel="eng"))[2]
    assert "owns the redesign" in (await memory.asked("What does pnair own?", "The redesign."))[2]


async def test_a_profile_gives_what_stands_of_owners_experts_and_managers(memory):
    said = [
        "Priya owns billing.",
        "Priya owns the search service.",
        "Priya reports to Dana.",
        "Kim reports to Priya.",
        "Ask Priya about Kubernetes.",
        "Does Priya own payroll?",
        "Tobias is taking over billing.",
        "Priya now reports to Lee.",
    ]
    for n, text in enumerate(said):
        await memory.said(text, JUNE_2 + n * DAY, f"P{n}")
    await memory.said("Priya owns the layoffs.", JUNE_20, room="CHIRE")
    profile = await memory.control.about(name="pnair", channel="eng")
    assert {(r["subject"], r["relation"], r["target"]) for r in profile["relations"]} == {
        ("Priya", "owns", "search service"),
        ("Priya", "reports to", "Lee"),
        ("Kim", "reports to", "Priya"),
        ("Priya", "knows about", "Kubernetes"),
    }
    assert "Ask Priya about" in (await memory.asked("Who knows about Kubernetes?", "Priya."))[2]


async def test_with_nobody_on_record_those_who_write_about_it_are_named(memory):
    await memory.said("I rolled the kafka brokers over the weekend and rebalanced every partition", JUNE_2, "Theo")
    answer, _, _ = await memory.asked("Who knows about kafka?", "I don't know.")
    assert "written most about it" in answer
    assert "Theo" in answer


@pytest.mark.parametrize(
    ("old", "new", "question", "draft", "language", "dated"),
    [
        ("发布日是每周二。", "发布日现在改为每周四。", "发布日是哪天？", "每周四。", "Chinese", "截至"),
        (
            "定例会議は火曜日です。",
            "定例会議は木曜日に変更しました。",
            "定例会議はいつですか",
            "木曜日です。",
            "Japanese",
            "時点",
        ),
    ],
)
async def test_an_answer_is_current_and_in_the_askers_language(memory, old, new, question, draft, language, dated):
    await memory.said(old, JUNE_2)
    await memory.said(new, JUNE_20)
    answer, sources, prompt = await memory.asked(question, draft)
    assert (answer.startswith(draft), dated in answer, sources) == (True, True, [new])
    assert f"Write in {language}." in prompt
    assert old not in prompt


async def test_what_code_says_in_the_models_place_is_in_the_askers_language_too(memory):
    answer, _, _ = await memory.asked("¿Cuál es el código de la puerta?", "El código de la puerta es 4411.")
    assert answer.startswith("No lo sé.")

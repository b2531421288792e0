import pytest

from brain.core.errors import BrainError, PromptTooLong
from brain.core.values import Message, Room, RoomKind
from brain.engine.grounding import unsupported
from brain.engine.verdicts import NOTHING_FOUND
from brain.models.chat import Output
from brain.models.tokens import estimate_tokens
from tests.support.loopback import until
from tests.support.slack import BRAIN

CALL_AS_TEXT = '{"name":"search_memory","arguments":{"query":"office move"}}'


@pytest.fixture
async def small(alone):
    """A Brain that takes its model for a small one, and remembers a few things."""
    alone.settings["models"]["main"]["small"] = True
    async with alone.assembled():
        await alone.store.directory.save_rooms([Room("C1", "eng", RoomKind.PUBLIC)])
        said = [
            ("Noor", "Priya owns billing.", None),
            ("Theo", "Dmitri owns search.", None),
            ("Theo", "We keep database backups for 45 days.", None),
            ("Sam", "where is the pager rota?", None),
            ("Noor", "In the wiki, under Operations.", "3000.000000"),
        ]
        await alone.store.messages.save_many(
            [Message("C1", f"{n * 1000}.000000", who, who, text, thread) for n, (who, text, thread) in enumerate(said)]
        )
        yield alone


async def ask(rig, question, draft):
    rig.model.default = draft
    answer = await rig.control.ask(text=question)
    return answer["answer"], [source["text"] for source in answer["sources"]]


async def test_an_answer_from_memory_is_one_call_and_cites_only_what_it_used(small):
    assert await ask(small, "Who owns billing?", "Priya does.") == ("Priya does.", ["Priya owns billing."])
    assert len(small.model.requests) == 1


async def test_a_question_in_memory_brings_its_answer(small):
    assert await ask(small, "Where is the pager rota?", "In the wiki.") == (
        "In the wiki.",
        ["In the wiki, under Operations."],
    )


@pytest.mark.parametrize(
    "draft", ["Margaret owns billing.", "Dmitri owns billing.", "Priya, since 2019.", "I don't know."]
)
async def test_a_draft_that_fails_its_check_gives_way_to_the_source(small, draft):
    answer, sources = await ask(small, "Who owns billing?", draft)
    assert answer.endswith("> Noor: Priya owns billing.") and draft not in answer
    assert sources == ["Priya owns billing."]


@pytest.mark.parametrize(
    "draft", ["Our CFO is Margaret Hale.", "It is the person in the corner office.", "I do not know."]
)
async def test_with_nothing_in_memory_the_model_is_asked_and_nothing_is_invented(small, draft):
    assert await ask(small, "Who is our finance chief?", draft) == (NOTHING_FOUND, [])
    assert len(small.model.requests) == 1


async def test_a_note_on_the_same_subject_is_not_passed_off_as_the_answer(small):
    answer, _ = await ask(small, "How long do we keep audit days?", "We keep audit days for 45 days.")
    assert "couldn't find" in answer


@pytest.mark.parametrize("request_", ["Write a limerick about Paris", "hello!", "What is the capital of France?"])
async def test_it_still_writes_and_chats(small, request_):
    assert await ask(small, request_, "Paris has 20 districts.") == ("Paris has 20 districts.", [])


async def test_summing_up_a_channel_reads_its_latest_messages(small):
    await ask(small, "summarise #eng", "Ownership, mostly.")
    assert "Priya owns billing." in small.model.prompts[0] and "45 days" in small.model.prompts[0]


async def test_a_reply_at_the_length_limit_says_so_and_closes_its_code(small):
    answer, _ = await ask(small, "write a script", Output("```sh\nls", cut_short=True))
    assert answer == "```sh\nls\n```\n\n_(I stopped here, at my length limit.)_"


async def test_the_relevant_part_of_a_long_message_is_what_the_model_sees(small):
    text = "Nothing of note happened. " * 300 + "The gizmo ships in May. " + "Nor after that. " * 300
    await small.store.messages.save(Message("C1", "9000.000000", "U1", "Noor", text))
    await small.control.ask(text="Write a line on when the gizmo ships")
    await small.control.ask(text="When does the gizmo ship?")
    assert "The gizmo ships in May." in small.model.prompts[-1] and estimate_tokens(small.model.prompts[-1]) < 400


async def test_unknown_standpoints_are_refused_and_never_widened(small):
    with pytest.raises(BrainError, match="did you mean eng"):
        await small.control.ask(text="Who owns billing?", channel="engg")
    with pytest.raises(BrainError, match="nobody called"):
        await small.control.search(query="billing", user="")


@pytest.mark.parametrize(
    ("draft", "shown", "lacking"),
    [
        ("It is Priya's, on Thursday.", "priya ships on thursdays", []),
        ("Yes. Releases go out in September.", "releases: 3 Sept", []),
        ("There are three, costing 1,800 or 12000.", "3 at 1800 or 12k", []),
        ("At 2:00 PM.", "at 14:00", []),
        ("1. Ask Noor\n2. Wait", "ask noor and wait", []),
        ("Margaret owns it.", "Priya owns it", ["margaret"]),
        ("It is on the third floor.", "it is upstairs", ["3"]),
        ("The code is 731.", "the code is 7314", ["731"]),
    ],
)
def test_names_and_numbers_are_checked_in_any_spelling(draft, shown, lacking):
    assert unsupported(draft, shown) == lacking


async def test_an_earlier_question_to_brain_and_its_own_reply_are_not_evidence(brain, slack):
    brain.model.default = "the zeppelin is moored in the yard"
    await slack.say("CENG", "UNOOR", f"<@{BRAIN}> is the zeppelin moored at the pier? I heard so.")
    await brain.settled()
    await slack.say("CENG", "UTHEO", f"<@{BRAIN}> where is the zeppelin moored?")
    await brain.settled()
    assert "pier" not in brain.model.prompts[1] and "yard" not in brain.model.prompts[1]


async def test_a_call_written_as_text_is_asked_again_and_never_posted(brain, slack):
    brain.model.script.extend([CALL_AS_TEXT, f"```json\n{CALL_AS_TEXT}\n```", "in words"])
    await slack.say("CENG", "UNOOR", f"<@{BRAIN}> when is the office move?")
    await brain.settled()
    brain.model.default = CALL_AS_TEXT
    await slack.say("CENG", "UNOOR", f"<@{BRAIN}> when is the office move?")
    await brain.settled()
    first, second = (post["text"] for post in slack.posts)
    assert first == "in words" and second.startswith("Sorry, I couldn't answer") and len(brain.model.requests) == 6


async def test_an_empty_reply_is_silence_for_lunch_and_one_message_for_a_direct_question(brain, slack):
    root = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> hello")
    await brain.settled()
    brain.model.default = ""
    for user, text in [("UNOOR", "lunch at noon?"), ("UTHEO", "sure, the Thai place?"), ("UNOOR", "where is that?")]:
        await slack.say("CENG", user, text, thread_ts=root)
        await brain.settled()
    assert (len(slack.posts), len(brain.model.requests)) == (1, 2)

    await slack.say("CENG", "UNOOR", f"<@{BRAIN}> who owns billing?", thread_ts=root)
    await brain.settled()
    assert len(brain.model.requests) == 5
    assert [post["text"][:30] for post in slack.posts[1:]] == ["Sorry, I couldn't answer that."]


async def test_two_questions_in_a_thread_of_300_messages(rig, slack):
    root = slack.write("CENG", "UNOOR", "Planning the migration", ago=9000)["ts"]
    for n in range(300):
        slack.write("CENG", "UNOOR", f"Step {n} of the plan has several words in it.", thread_ts=root, ago=8000)
    await rig.start()
    rig.model.gate.clear()
    for text in ("which step is last?", "and which is first?"):
        await slack.say("CENG", "UTHEO", f"<@{BRAIN}> {text}", thread_ts=root)
    await until(lambda: len(slack.reactions) == 2 and rig.model.active)
    rig.model.gate.set()
    await rig.settled()

    first, second = rig.model.requests
    assert first.system == second.system and rig.model.most_at_once == 1
    assert all(estimate_tokens(prompt) <= 1200 for prompt in rig.model.prompts)
    assert "Planning the migration" in rig.model.prompts[0] and "Step 299" in rig.model.prompts[0]
    assert "which is first" not in rig.model.prompts[0] and "here you are" in rig.model.prompts[1]


async def test_history_is_trimmed_to_the_window_and_a_question_that_cannot_fit_is_told(rig, slack):
    rig.settings["models"]["main"]["context_tokens"] = 1024
    rig.settings["turns"]["thread_tokens"] = 50_000
    await rig.start()
    root = await slack.say("CENG", "UNOOR", "notes")
    for n in range(60):
        await slack.say("CENG", "UNOOR", f"Point {n}. " + "word " * 180, thread_ts=root)
    await slack.say("CENG", "UTHEO", f"<@{BRAIN}> what is the last point?", thread_ts=root)
    await rig.settled()
    (request,) = rig.model.requests
    assert request.messages[-1].text.endswith("what is the last point?") and "Point 59." in rig.model.prompts[0]
    assert request.max_tokens >= 256 and estimate_tokens(rig.model.prompts[0]) + request.max_tokens <= 1024

    await slack.say("CENG", "UTHEO", f"<@{BRAIN}> sum up: " + "word " * 2000)
    await rig.settled()
    assert len(rig.model.requests) == 1 and "too long" in slack.posts[-1]["text"]


async def test_when_a_server_finds_the_prompt_too_long_a_shorter_one_is_sent(brain, slack):
    root = await slack.say("CENG", "UNOOR", "notes")
    for n in range(30):
        await slack.say("CENG", "UNOOR", f"Point {n}. " + "word " * 20, thread_ts=root)
    brain.model.script.append(PromptTooLong("too long"))
    await slack.say("CENG", "UTHEO", f"<@{BRAIN}> what is the last point?", thread_ts=root)
    await brain.settled()
    assert len(brain.model.prompts[1]) < len(brain.model.prompts[0]) / 2 and slack.posts[0]["text"] == "here you are"


async def test_a_turn_is_on_record_with_its_cost_and_without_its_text(brain, slack):
    brain.model.default = Output("a private reply", prompt_tokens=40, completion_tokens=3)
    await slack.say("DNOOR", "UNOOR", "a private request for you")
    await brain.settled()
    entries = await brain.store.journal.recent(100)
    (turn,) = (entry.data for entry in entries if entry.kind == "turn")
    assert (turn["phase"], turn["model_calls"], turn["prompt_tokens"], turn["completion_tokens"]) == (
        "answered",
        1,
        40,
        3,
    )
    assert "private" not in repr(entries)


async def test_one_huge_message_is_shortened_and_costs_the_thread_nothing_else(brain, slack):
    root = await slack.say("CENG", "UNOOR", "The shop-eu deploy failed")
    await slack.say("CENG", "UNOOR", "ERROR 12:00:01 pod 4417 exit 137\n" * 400, thread_ts=root)
    await slack.say("CENG", "UTHEO", f"<@{BRAIN}> what went wrong here?", thread_ts=root)
    await brain.settled()
    assert "shop-eu" in brain.model.prompts[0] and "exit 137" in brain.model.prompts[0]
    assert estimate_tokens(brain.model.prompts[0]) < 700


async def test_a_large_model_may_explain_from_its_own_knowledge_but_not_invent_a_fact(alone):
    async with alone.assembled():
        how_to = "Use the Standard Library:\n```python\ncsv.reader(open(path), 3)\n```"
        assert await ask(alone, "How do we parse a CSV?", how_to) == (how_to, [])
        assert await ask(alone, "Who owns our payroll?", "Zebediah owns payroll.") == (NOTHING_FOUND, [])


async def test_a_chance_match_does_not_take_over_a_question_about_the_world(small):
    await small.store.messages.save(Message("C1", "9000.000000", "U1", "Noor", "12 builds ran, 14 broke, sadly"))
    assert await ask(small, "What is 12 times 14?", "168") == ("168", [])
    assert "12 builds" in small.model.prompts[0]

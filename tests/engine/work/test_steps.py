"""Budgets, repeats, promises, failures, progress, and what fits in a prompt."""

import re
from dataclasses import replace

import pytest

from brain.core.errors import ModelError
from brain.engine.work.accounts import only_promises
from tests.support.loopback import until
from tests.support.mcp_tickets import tickets_table
from tests.support.tools import Thread, calling, opening

ASK = "what is the state of ticket 88?"


def names(request):
    return [tool.name for tool in request.tools]


async def test_a_result_reaches_the_model_and_its_answer_is_posted(tickets, brain):
    thread = await Thread.ask(brain, ASK, calling("get_ticket", id="88"), "It is open.")
    assert await thread.answer() == "It is open."
    assert brain.model.requests[1].messages[-1].text == "Ticket 88 is open."
    assert "get_ticket: done; it only reads" in await brain.reasons()


async def test_the_model_is_told_at_three_steps_and_has_no_tools_at_the_last(tickets, rig):
    rig.settings["turns"]["steps"] = 5
    steps = [calling("get_ticket", id=str(n)) for n in range(4)]
    thread = await Thread.ask(await rig.start(), ASK, *steps, "Four are open.")
    assert await thread.answer() == "Four are open."
    assert ["3 steps left" in prompt for prompt in rig.model.prompts] == [False, False, True, False, False]
    assert [bool(request.tools) for request in rig.model.requests] == [True] * 4 + [False]


async def test_a_model_that_only_repeats_a_call_is_stopped_and_its_findings_are_told(tickets, brain):
    brain.model.default = calling("get_ticket", id="88")
    answer = await (await Thread.ask(brain, ASK)).answer()
    assert tickets.read == ["88"]
    assert "Ticket 88 is open." in answer
    assert len(brain.model.requests) < 8


async def test_a_promise_is_sent_back_and_never_posted(tickets, brain):
    thread = await Thread.ask(brain, ASK, "I'll look into it!", calling("get_ticket", id="88"), "It is open.")
    assert await thread.answer() == "It is open."
    brain.model.default = "Sure, let me check on that."
    answer = await (await Thread.ask(brain, "and ticket 89?", calling("get_ticket", id="89"))).answer()
    assert "let me check" not in answer
    assert "Ticket 89 is open." in answer


@pytest.mark.parametrize(
    ("draft", "is_promise"),
    [
        ("I'll look into it.", True),
        ("Great question! I will get back to you shortly.", True),
        ("On it", True),
        ("Let me know if you need more.", False),
        ("If you give me the id, I'll check.", False),
        ("Noor owns billing.", False),
    ],
)
def test_what_counts_as_a_mere_promise(draft, is_promise):
    assert only_promises(draft, ASK) is is_promise


async def test_a_turn_that_fails_says_what_it_found(tickets, brain):
    thread = await Thread.ask(brain, ASK, calling("get_ticket", id="88"), ModelError("http://gpu-box is down"))
    answer = await thread.answer()
    assert "Ticket 88 is open." in answer
    assert "unavailable" in answer
    assert "gpu-box" not in answer


async def test_the_deadline_ends_a_call_that_hangs(tickets, rig):
    rig.settings["turns"]["deadline_seconds"] = 1
    tickets.gate.clear()
    thread = await Thread.ask(await rig.start(), ASK, calling("get_ticket", id="88"))
    assert "ran out of time" in await thread.answer()
    assert tickets.cancelled == 1


async def test_progress_is_one_message_that_is_updated_and_then_gives_way(tickets, rig, slack):
    rig.settings["turns"]["progress_seconds"] = 0.2
    tickets.gate.clear()
    thread = await Thread.ask(await rig.start(), ASK, calling("get_ticket", id="88"), "It is open.")
    await until(lambda: any("Next: running `get_ticket`" in text for text in thread.said))
    rig.model.gate.clear()
    tickets.gate.set()
    await until(lambda: any("Ticket 88 is open." in text for text in thread.said))
    assert len(slack.posts) == 1
    rig.model.gate.set()
    assert await thread.answer() == "It is open."


async def test_a_large_result_is_trimmed_and_can_be_read_on(tickets, brain):
    tickets.texts["88"] = "filler words here. " * 2000 + "The last word is zebra."
    more = calling("read_more", result="1.0", start=38_000)
    await (await Thread.ask(brain, ASK, calling("get_ticket", id="88"), more, "Zebra.")).answer()
    _, second, third = brain.model.prompts
    assert len(second) < 5000
    assert re.search(r'read_more\(result="1.0", start=\d+\)', second)
    assert ("zebra" in second, "zebra" in third) == (False, True)


async def test_many_large_results_still_fit_a_small_window(tickets, rig):
    rig.settings["models"]["main"]["context_tokens"] = 2048
    tickets.texts = {str(n): f"Ticket {n}: " + "filler words here. " * 500 for n in range(9)}
    thread = await Thread.ask(await rig.start(), ASK, *(calling("get_ticket", id=n) for n in tickets.texts), "Read.")
    assert await thread.answer() == "Read."
    assert "Ticket 8: filler" in rig.model.prompts[-1]


async def test_a_long_thread_keeps_its_start_its_end_and_what_bears_on_the_request(brain, slack):
    root = await slack.say("CENG", "UTHEO", "Planning the offsite")
    for n in range(80):
        text = "The caterer is Dumpling House" if n == 10 else f"Remark {n} about the weather and the long drive there"
        await slack.say("CENG", "UTHEO", text, thread_ts=root)
    await brain.ask_in_slack("CENG", "UNOOR", "write a note to the caterer", root)
    prompt = brain.model.prompts[-1]
    assert all(part in prompt for part in ("Planning the offsite", "Dumpling House", "Remark 79", "left out"))
    assert "Remark 30" not in prompt


@pytest.mark.parametrize("small", [True, False])
async def test_a_plain_question_stays_cheap_with_200_tools(rig, tmp_path, small):
    rig.settings |= {"mcp": {"tickets": tickets_table(tmp_path / "calls", "--tools", "200")}}
    rig.settings["models"]["main"]["small"] = small
    await rig.start()
    assert sum(len(group["tools"]) for group in await rig.control.tools()) > 200
    await rig.say("CENG", "UTHEO", "Noor owns the billing service")
    answer = await rig.control.ask(text="Who owns the billing service?")
    assert (answer["model_calls"], answer["prompt_tokens"] < 700) == (1, True)


async def test_a_group_is_unlocked_on_demand_and_shows_the_tools_that_are_needed(rig, tmp_path):
    rig.settings |= {"mcp": {"tickets": tickets_table(tmp_path / "calls", "--tools", "200", trust_read_only=True)}}
    steps = [
        calling("open_tools", group="Tickets", need="show a ticket"),
        calling("tickets_get_ticket", id="88"),
        "Open.",
    ]
    assert await (await Thread.ask(await rig.start(), ASK, *steps)).answer() == "Open."
    assert names(rig.model.requests[0]) == ["open_tools"]
    assert "Status: open" in rig.model.prompts[-1]


async def test_an_answer_from_a_search_is_checked_and_cited(brain):
    await brain.say("COPS", "UTHEO", "The zephyr rollout is owned by Priya")
    steps = [opening("memory"), calling("search_memory", query="zephyr rollout")]
    right = await (await Thread.ask(brain, "who runs the big launch?", *steps, "Priya owns it.")).answer()
    assert right.startswith("Priya owns it.")
    assert "#ops" in right
    wrong = await (await Thread.ask(brain, "who runs the big launch?", *steps, "It is run by Marcus Webb.")).answer()
    assert "Marcus" not in wrong


async def test_a_small_model_gets_the_tools_that_the_request_names_and_its_inventions_are_dropped(tickets, rig):
    rig.settings["models"]["main"]["small"] = True
    tickets.always = False
    await (await Thread.ask(await rig.start(), "who owns billing?")).answer()
    assert names(rig.model.requests[0]) == []
    thread = await Thread.ask(rig, ASK, calling("get_ticket", id="88"), "Marcus Webb closed it on 4 May.")
    assert "Ticket 88 is open." in await thread.answer()
    assert "Marcus" not in await thread.answer()


async def test_a_claim_of_a_deed_with_no_call_is_marked(tickets, brain):
    answer = await (await Thread.ask(brain, "close ticket 88", "I have closed ticket 88.")).answer()
    assert "nothing has been changed" in answer


async def test_ask_at_the_terminal_reads_and_does_not_write(tickets, brain):
    brain.model.script.extend([calling("get_ticket", id="88"), calling("close_ticket", id="88"), "It is still open."])
    answer = await brain.control.ask(text="close ticket 88 if it is open")
    assert (tickets.read, tickets.closed, answer["model_calls"]) == (["88"], [], 3)
    assert "needs approval" in brain.model.prompts[-1]
    assert not await brain.store.db.read("SELECT * FROM calls")


@pytest.mark.parametrize(("crashes", "told"), [(4, "It is open."), (5, "I was interrupted each time")])
async def test_a_turn_that_keeps_crashing_is_given_up_with_what_it_found(tickets, brain, crashes, told):
    tickets.gate.clear()
    thread = await Thread.ask(brain, ASK, calling("get_ticket", id="88"), "It is open.")
    await until(lambda: tickets.read)
    brain.model.gate.clear()
    tickets.gate.set()
    await until(lambda: brain.model.active)
    await brain.stop()
    async with brain.assembled():
        (turn,) = await brain.store.turns.open()
        assert await brain.store.turns.count_start(turn, crashes) == crashes  # a kill leaves its start counted
    brain.model.gate.set()
    await brain.start()
    assert told in await thread.answer()
    assert ("Ticket 88 is open." in await thread.answer()) == (crashes == 5)


async def test_a_small_model_leans_towards_a_tool_on_the_subject_and_away_from_one_that_is_not(tickets, rig):
    rig.settings["models"]["main"]["small"] = True
    await rig.start()
    for request in ("please close ticket 88", "please write me a poem about the sea"):
        await (await Thread.ask(rig, request, "Fine.")).answer()
    on, off = (request.lean for request in rig.model.requests)
    assert on > 0 > off


async def test_a_tool_of_an_open_group_can_be_called_though_there_was_no_room_to_describe_it(tickets, rig):
    rig.settings["models"]["main"]["context_tokens"] = 2000
    get, close = await tickets.actions(None)

    async def actions(caller):
        return [replace(get, description="Shows the state of a ticket. " * 20), replace(close, description="x " * 1000)]

    tickets.actions = actions
    thread = await Thread.ask(await rig.start(), ASK, calling("close_ticket", id="88"))
    assert '"id": "88"' in (await thread.card())["shown"]
    assert "close_ticket" not in names(rig.model.requests[0])


@pytest.mark.parametrize(
    "written",
    [
        'get_ticket: {"id": "88"}',
        'get_ticket {"id": "88"}',
        'get_ticket({"id": "88"})',
        'I will look.\n`get_ticket`: {\n  "id": "88"\n}',
        'get_ticket(id="88")',
        '{"name": "get_ticket", "arguments": {"id": "88"}}',
    ],
)
async def test_a_call_that_is_written_as_words_is_run_and_never_posted(tickets, brain, written):
    assert await (await Thread.ask(brain, ASK, written, "It is open.")).answer() == "It is open."
    assert tickets.read == ["88"]


@pytest.mark.parametrize("repeats", [False, True])
async def test_a_small_models_deed_is_told_in_the_tools_own_words(rig, repeats):
    rig.settings["models"]["main"]["small"] = True
    post = calling("post_message", channel="ops", text="Lunch is at noon")
    thread = await Thread.ask(
        await rig.start(), "post in #ops that lunch is at noon", post, post if repeats else "I found it."
    )
    await thread.click("Approve")
    assert "Posted in" in (answer := await thread.answer())
    assert "found" not in answer
    assert len(rig.model.requests) == 2


@pytest.mark.parametrize(
    ("asked", "only"),
    [
        ('post "Firmware 3.3 is out." in #ops', True),
        ("Please announce in #ops that the lift works again", True),
        ("post a summary of #eng in #ops", False),
    ],
)
async def test_a_small_model_that_is_given_a_post_word_for_word_sees_that_tool_alone(rig, asked, only):
    rig.settings["models"]["main"]["small"] = True
    await (await Thread.ask(await rig.start(), asked)).answer()
    names = [tool.name for tool in rig.model.requests[0].tools]
    assert "post_message" in names
    assert (len(names) == 1) == only

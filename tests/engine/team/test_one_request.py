"""A request may have several agents' turns. It is still done once, answered once, and steered by name."""

import pytest

from brain.core.errors import ModelError
from brain.models.chat import Output
from tests.support.loopback import until
from tests.support.team import ask, posts, staffed
from tests.support.tools import calling, opening

ALLOWED = {"tools": {"rules": [{"tool": "*", "decision": "allow"}]}}


def closing():
    return calling("close_ticket", id="88")


def writing_to(agent, text="write the motto"):
    return calling("message_agent", agent=agent, text=text)


async def at_work(rig, *agents):
    """Each is asked by itself, in one thread, and is still writing."""
    ts = None
    for agent in agents:
        rig.model.gates[agent].clear()
        said = await rig.slack.say("CENG", "UNOOR", f"{agent}, write a line", **({"thread_ts": ts} if ts else {}))
        await until(lambda agent=agent: agent in rig.model.woken)
        ts = ts or said
    return ts


async def then(rig, ts, text):
    await rig.slack.say("CENG", "UNOOR", text, thread_ts=ts)
    await rig.taken_in()
    for gate in rig.model.gates.values():
        gate.set()
    await rig.settled()
    return posts(rig, ts)


@pytest.mark.parametrize("allowed", [True, False])
async def test_two_agents_make_one_write_or_ask_for_one_approval(tickets, rig, allowed):
    rig.settings |= ALLOWED if allowed else {}
    await staffed(rig, parallel=2).start()
    rig.model.minds = {name: [closing(), "Ticket 88 is dealt with.", "PASS"] for name in ("Ada", "Bo")}
    ts = await rig.say("CENG", "UNOOR", "Ada and Bo, close ticket 88")
    assert (tickets.closed, len(rig.slack.cards("CENG", ts))) == ((["88"], 0) if allowed else ([], 1))


async def test_a_write_is_not_made_again_after_mail_or_a_takeover(tickets, rig):
    rig.settings |= ALLOWED
    await staffed(rig).start()
    rig.model.minds["Ada"] = [closing(), opening("team"), writing_to("Bo"), "PASS", closing(), ModelError("Down.")]
    rig.model.minds["Bo"] = ["Ship small", closing(), "All finished."]
    said = await ask(rig, "Ada, close ticket 88")
    assert (tickets.closed, said[-1]) == (["88"], ("Bo", "All finished."))
    assert "PASS" not in str(said)


async def test_a_denial_is_not_got_round_through_a_teammate(tickets, rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = [closing(), opening("team"), writing_to("Bo", "close it"), "PASS"]
    rig.model.minds["Bo"] = [calling("close_ticket", id="#88"), "I may not."]
    ts = await rig.say("CENG", "UNOOR", "Ada, close ticket 88")
    await rig.slack.click("CENG", rig.slack.cards("CENG", ts)[0]["ts"], "UNOOR", "Deny")
    await rig.settled()
    assert ("Bo" in rig.model.woken, len(rig.slack.cards("CENG", ts)), tickets.closed) == (True, 1, [])


async def test_the_asker_hears_of_a_teammates_write_though_the_answer_fails(tickets, rig):
    rig.settings |= ALLOWED
    await staffed(rig, 2).start()
    rig.model.minds["Ada"] = [opening("team"), writing_to("Bo"), "PASS", ModelError("Down.")]
    rig.model.minds["Bo"] = [closing(), "It is closed.", ModelError("Down.")]
    ((_, said),) = await ask(rig, "Ada, close ticket 88")
    assert "Already done: `close_ticket`" in said


async def test_two_letters_lead_to_one_answer_that_has_read_both_replies(rig):
    await staffed(rig).start()
    both = Output(calls=[*writing_to("Bo").calls, *writing_to("Cy").calls])
    rig.model.minds = {"Ada": [opening("team"), both, "PASS", "Both."], "Bo": "Ship small", "Cy": "Hire slowly"}
    assert await ask(rig, "Ada, write a line") == [("Ada", "Both.")]
    assert all(words in rig.model.calls[-1].text for words in ("Ship small", "Hire slowly"))


async def test_mail_outlasts_a_restart_and_a_sender_that_is_paused_meanwhile_is_taken_over(rig):
    await staffed(rig, parallel=2).start()
    rig.model.gates["Bo"].clear()
    rig.model.minds = {"Ada": [opening("team"), writing_to("Bo"), "PASS"], "Bo": ["Ship small", "A line."]}
    ts = await rig.slack.say("CENG", "UNOOR", "Ada, write a line on releases")

    async def only_bo_is_at_work():
        return [turn.agent for turn in await rig.store.turns.open()] == ["Bo"]

    await until(only_bo_is_at_work)
    await rig.control.pause_agent(name="Ada", paused=True)
    await rig.stop()
    rig.model.gates["Bo"].set()
    await rig.start()
    assert posts(rig, ts) == [("Bo", "A line.")]


async def test_the_part_of_an_agent_that_was_named_is_taken_over_when_it_fails(rig):
    await staffed(rig).start()
    rig.model.minds = {"Ada": ["Apples.", "PASS"], "Bo": ModelError("Down."), "Cy": "Notes."}
    ts = await rig.say("CENG", "UNOOR", "Ada, write the invoice. Bo, write the release notes.")
    assert posts(rig, ts) == [("Ada", "Apples."), ("Cy", "Notes.")]
    assert "do what was asked of Bo" in next(call.text for call in rig.model.calls if call.agent == "Cy")


async def test_what_is_said_to_one_agent_neither_stops_nor_steers_another(rig):
    await staffed(rig, parallel=3).start()
    said = await then(rig, await at_work(rig, "Ada", "Bo"), "Bo, stop")
    assert sorted(said) == [("Ada", "here you are"), ("Bo", "Stopped.")]
    rig.model.calls.clear()
    said = await then(rig, await at_work(rig, "Ada"), "Cy, also write the job ad")
    assert sorted(name for name, _ in said) == ["Ada", "Cy"]


async def test_a_persons_request_does_not_go_to_a_turn_that_may_pass(rig):
    await staffed(rig, parallel=2).start()
    rig.model.minds = {"Ada": ["A line. @Bo anything to add?", "Friday."], "Bo": ["PASS", "Friday."]}
    rig.model.gates["Bo"].clear()
    ts = await rig.slack.say("CENG", "UNOOR", "Ada, write a line")
    await until(lambda: "Bo" in rig.model.woken)
    assert (await then(rig, ts, "Ada, also add the date"))[-1] == ("Ada", "Friday.")


async def test_the_rest_of_a_burst_is_answered_though_its_first_message_is_deleted(rig):
    await staffed(rig, burst_seconds=30).start()
    typo = await rig.slack.say("DNOOR", "UNOOR", "wirte a")
    ts = await rig.slack.say("DNOOR", "UNOOR", "write a line about hiring")
    await rig.taken_in()
    await rig.slack.delete("DNOOR", typo)
    await rig.settled()
    assert posts(rig, ts, "DNOOR") == [("Cy", "here you are")]


async def test_a_small_model_is_shown_the_one_team_tool_that_was_asked_for_and_uses_it_once(rig):
    staffed(rig).settings["models"]["main"]["small"] = True
    await rig.start()
    rig.model.minds = {"Ada": [writing_to("Bo"), "Bo says: ship small."], "Bo": "Ship small"}
    assert await ask(rig, "Ada, ask Bo in private to write a motto") == [("Ada", "Bo says: ship small.")]
    assert [[tool.name for tool in request.tools] for request in rig.model.requests] == [["message_agent"], [], []]


async def test_a_second_question_in_a_thread_comes_last_in_its_prompt_after_the_first_answer(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = ["First.", "First.", "Second."]
    said = await then(rig, await at_work(rig, "Ada"), "Ada, write a poem too?")
    assert said == [("Ada", "First."), ("Ada", "Second.")]
    assert [message.text.split("\n")[0] for message in rig.model.requests[-1].messages[-2:]] == [
        "First.",
        "Noor: write a poem too?",
    ]

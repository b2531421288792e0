"""Who wakes for a request, and who takes over."""

import asyncio

import pytest

from brain.core.errors import ModelError
from tests.support.loopback import until
from tests.support.slack import BRAIN
from tests.support.team import ask, posts, staffed
from tests.support.tools import calling, opening


async def test_a_question_wakes_one_of_seven_agents_by_its_role_and_it_posts_under_its_own_name(rig):
    staffed(rig, 7).settings["agents"][1] |= {"icon": "🚀", "persona": "Dry and exact."}
    await rig.start()
    assert await ask(rig, "write a line about the next release") == [("Bo", "here you are")]
    assert rig.model.woken == ["Bo"]
    assert rig.slack.posts[-1]["icon_emoji"] == ":rocket:"
    assert "Dry and exact." in rig.model.requests[0].system


async def test_with_no_agents_a_reply_is_brains_own_and_nothing_of_the_team_is_written(brain):
    await brain.ask_in_slack("CENG", "UNOOR", "write a line")
    assert "username" not in brain.slack.posts[-1]
    for table in ("talk", "wakes", "claims", "holds"):
        assert await brain.store.db.read(f"SELECT 1 FROM {table}") == []


@pytest.mark.parametrize("said", ["Cy, write a line on releases", "hey cy write a line", "write a line, @Cy"])
async def test_a_name_beats_a_role_and_needs_no_mention(rig, said):
    await staffed(rig).start()
    assert posts(rig, await rig.say("CENG", "UNOOR", said)) == [("Cy", "here you are")]


async def test_speaking_of_an_agent_or_to_a_colleague_of_the_same_name_wakes_nobody(rig):
    rig.slack.add_user("UADA", "Ada")
    await staffed(rig).start()
    for said in ("Bo is wrong about that", "Ada, write me a line", "<@UADA> write me a line"):
        await rig.say("CENG", "UNOOR", said)
    assert rig.model.woken == []
    assert await ask(rig, "Ada, write a line") == [("Ada", "here you are")]
    assert "A person is called Ada too" in " ".join((await rig.control.status())["notes"])


async def test_a_thread_stays_with_its_agent_and_an_owner_on_record_beats_a_role(rig):
    rig.slack.write("COPS", "UTHEO", "Cy owns the release calendar.", ago=3600)
    await staffed(rig).start()
    ts = await rig.say("CENG", "UNOOR", "Bo, write a line")
    assert (await ask(rig, "write another", thread_ts=ts))[-1][0] == "Bo"
    assert (await ask(rig, "write a line on the release calendar"))[0][0] == "Cy"


@pytest.mark.parametrize(("channel", "user"), [("CENG", "UNOOR"), ("DTHEO", "UTHEO")])
async def test_a_burst_is_one_wakeup_that_reads_all_of_it(rig, channel, user):
    await staffed(rig, burst_seconds=30).start()
    ts = await rig.slack.say(channel, user, f"<@{BRAIN}> write a line")
    for more in ("about hiring", "and keep it short"):
        await rig.slack.say(channel, user, more)
    await rig.taken_in()
    await asyncio.sleep(0.1)
    assert rig.model.woken == []
    rig.clock.skipped += 31
    await rig.settled()
    assert posts(rig, ts, channel) == [("Cy", "here you are")]
    (call,) = rig.model.calls
    assert "write a line\nabout hiring\nand keep it short" in call.text


async def test_two_whole_requests_at_the_top_level_are_each_answered_in_their_own_thread(rig):
    await staffed(rig, burst_seconds=0.5).start()
    asked = [await rig.slack.say("CENG", "UNOOR", f"<@{BRAIN}> write a line on {on}") for on in ("hiring", "billing")]
    await rig.settled()
    assert [posts(rig, ts)[0][0] for ts in asked] == ["Cy", "Ada"]


@pytest.mark.parametrize("how", ["PASS", "pass.", "", ModelError("The server is down.")], ids=str)
async def test_the_next_agent_takes_over_from_one_that_declines_or_fails(rig, how):
    await staffed(rig).start()
    rig.model.minds["Bo"] = how
    assert await ask(rig, "Bo, write a line on hiring") == [("Cy", "here you are")]
    assert rig.model.woken == ["Bo", "Cy"]


async def test_when_all_decline_only_three_are_woken_and_the_asker_is_told(rig):
    await staffed(rig, 7).start()
    rig.model.default = "PASS"
    ((_, said),) = await ask(rig, "write a line")
    assert said.startswith("Sorry, I couldn't answer that.")
    assert len(rig.model.woken) == 3


async def test_an_agent_that_is_paused_or_not_in_the_room_is_absent_and_with_none_brain_answers(rig):
    staffed(rig, 2).settings["agents"][0] |= {"rooms": ["#ops", "DM"]}
    await rig.start()
    assert (await ask(rig, "Ada, write a line"))[0][0] == "Bo"
    assert (await ask(rig, "Ada, write a line", "COPS"))[0][0] == "Ada"
    assert (await ask(rig, "Ada, write a line", "DNOOR"))[0][0] == "Ada"
    await rig.control.pause_agent(name="bo", paused=True)
    assert await ask(rig, "Bo, write a line") == [(None, "here you are")]


async def test_pausing_an_agent_at_work_hands_its_request_on_and_its_late_reply_is_refused(rig):
    await staffed(rig, parallel=2).start()
    rig.model.gates["Bo"].clear()
    ts = await rig.slack.say("CENG", "UNOOR", "Bo, write a line on hiring")
    await until(lambda: rig.model.woken)
    await rig.control.pause_agent(name="Bo", paused=True)
    rig.model.gates["Bo"].set()
    await rig.settled()
    assert posts(rig, ts) == [("Cy", "here you are")]


@pytest.mark.parametrize(
    ("said", "speakers"),
    [
        ("Ada and Cy, write a line each", {"Ada", "Cy"}),
        (f"<@{BRAIN}> everyone, write a line", {"Ada", "Bo", "Cy"}),
        ("Ada, write a line. Bo, write two.", {"Ada", "Bo"}),
        (f"<@{BRAIN}> write that everyone gets an invoice", {"Ada"}),
    ],
)
async def test_several_speak_only_when_several_are_asked(rig, said, speakers):
    await staffed(rig).start()
    rig.model.minds = {"Ada": ["Apples.", "PASS"], "Bo": ["Boats.", "PASS"], "Cy": ["Cats.", "PASS"]}
    found = posts(rig, await rig.say("CENG", "UNOOR", said))
    assert sorted(name for name, _ in found) == sorted(speakers)


async def test_work_that_is_handed_over_is_answered_once_by_the_other_agent_which_reads_the_note(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = [opening("team"), calling("hand_over", agent="bo", note="Noor wants it in verse.")]
    rig.model.minds["Bo"] = [opening("team"), calling("hand_over", agent="Ada"), "A verse."]
    assert await ask(rig, "Ada, write a line") == [("Bo", "A verse.")]
    assert "Noor wants it in verse." in rig.model.calls[2].text
    assert "passed on enough" in rig.model.calls[-1].text


async def test_an_agent_has_only_its_own_tools_and_its_approved_call_runs_once_after_a_restart(tickets, rig):
    staffed(rig).settings["agents"][0] |= {"tools": ["memory"]}
    await rig.start()
    await ask(rig, "Ada, write a line")
    assert "close_ticket" not in [tool.name for tool in rig.model.requests[-1].tools]
    rig.model.minds["Bo"] = [calling("close_ticket", id="88"), "It is closed now."]
    ts = await rig.say("CENG", "UNOOR", "Bo, close ticket 88")
    await rig.restart()
    (card,) = rig.slack.cards("CENG", ts)
    await rig.slack.click("CENG", card["ts"], "UNOOR", "Approve")
    await until(lambda: posts(rig, ts))
    assert (card["username"], posts(rig, ts), tickets.closed) == ("Bo", [("Bo", "It is closed now.")], ["88"])


async def test_what_code_carries_out_is_done_once_under_the_name_that_was_called(rig):
    await staffed(rig).start()
    ts = await rig.say("CENG", "UNOOR", "Bo and Cy, remember that the offsite is in Ghent.")
    assert [name for name, _ in posts(rig, ts)] == ["Bo"]
    assert (await rig.facts(), rig.model.woken) == (["the offsite is in Ghent."], [])


async def test_an_agent_with_a_model_of_its_own_uses_it(rig, model_server):
    own = {"Provider": "openai", "model": "big", "url": f"{model_server.url}/v1"}
    staffed(rig).settings["agents"][1] |= {"model": own}
    await rig.start()
    assert (await ask(rig, "Bo, write a line"))[0][0] == "Bo"
    assert rig.model.woken == []
    assert [(each["role"], each["model"]) for each in (await rig.control.status())["models"]][-1] == ("Bo", "big")
    assert [each["name"] for each in await rig.control.spend()] == ["Bo"]

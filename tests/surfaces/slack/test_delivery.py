"""Each question gets exactly one reply, whatever Slack does."""

import asyncio

import pysqlite3
import pytest

from brain.core.clock import DAY
from brain.core.errors import ModelError
from tests.support.loopback import until
from tests.support.slack import BRAIN, BRAIN_BOT

ASK = f"<@{BRAIN}> who owns billing?"


async def test_a_mention_is_answered_in_its_thread_with_a_link_to_the_source(brain, slack):
    fact = await slack.say("COPS", "UTHEO", "Priya owns billing.")
    brain.model.default = "Priya does."
    ts = await slack.say("CENG", "UNOOR", ASK)
    await brain.settled()

    (post,) = slack.posts
    assert (post["channel"], post["thread_ts"]) == ("CENG", ts)
    link = f"https://larkspur.slack.com/archives/COPS/p{fact.replace('.', '')}"
    assert post["text"].startswith(f"Priya does.\n\nSources: <{link}|Theo in #ops, ")
    assert post["unfurl_links"] is False and post["unfurl_media"] is False and "link_names" not in post
    assert len(brain.model.requests) == 1


@pytest.mark.parametrize("mention_first", [False, True])
async def test_twins_and_retries_get_one_reply_even_after_a_restart(brain, slack, mention_first):
    brain.model.gate.clear()
    question = slack.write("CENG", "UNOOR", ASK)
    await slack.deliver("CENG", question, mention_first=mention_first)
    await until(lambda: brain.model.active)
    await slack.deliver("CENG", question, retry=1)
    await until(lambda: len(slack.acks) == 4)  # while the model is still busy
    assert await until(lambda: slack.reactions) == {("CENG", question["ts"], "eyes")}

    brain.model.gate.set()
    await brain.settled()
    await brain.restart()
    await slack.deliver("CENG", question, retry=2)
    await brain.settled()
    assert (len(slack.posts), len(brain.model.requests), slack.reactions) == (1, 1, set())


async def test_an_event_is_not_acknowledged_until_it_is_on_disk(brain, slack):
    other = pysqlite3.connect(str(brain.home.database), isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    await slack.say("CENG", "UNOOR", "The storeroom is on the left.")
    command = await slack.envelope("slash_commands", {"command": "/brain"})
    await until(lambda: command in slack.acks)  # sent later, and needs no disk
    assert len(slack.unacked) == 1
    other.close()
    await brain.settled()
    assert await brain.found("storeroom") == ["The storeroom is on the left."]


async def test_a_retry_is_answered_when_it_is_the_only_delivery(brain, slack):
    await slack.deliver("CENG", slack.write("CENG", "UNOOR", ASK, ago=300), retry=3)
    await brain.settled()
    assert len(slack.posts) == 1


async def test_an_event_over_a_day_old_is_stored_and_not_answered(brain, slack):
    await slack.say("CENG", "UNOOR", ASK, ago=DAY + 60)
    await brain.settled()
    assert not slack.posts
    assert "mentions Brain, but is over a day old" in await brain.reasons()


async def test_editing_an_answered_question_gets_no_second_reply(brain, slack):
    ts = await slack.say("CENG", "UNOOR", ASK)
    await brain.settled()
    await slack.edit("CENG", ts, f"{ASK} please")
    await brain.settled()
    assert len(slack.posts) == 1


async def test_an_edit_that_adds_the_mention_is_answered(brain, slack):
    ts = await slack.say("CENG", "UNOOR", "who owns billing?")
    await brain.settled()
    assert not slack.posts
    await slack.edit("CENG", ts, ASK)
    await brain.settled()
    assert len(slack.replies("CENG", ts)) == 1


async def test_a_question_edited_while_the_model_writes_is_answered_as_it_now_reads(brain, slack):
    brain.model.gate.clear()
    brain.model.script.extend(["about cats", "about dogs"])
    ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> write about cats")
    await until(lambda: brain.model.active)
    await slack.edit("CENG", ts, f"<@{BRAIN}> write about dogs")
    await brain.taken_in()
    brain.model.gate.set()
    await brain.settled()
    assert [post["text"] for post in slack.posts] == ["about dogs"]


async def test_deleting_a_question_stops_its_turn(brain, slack):
    brain.model.gate.clear()
    ts = await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: brain.model.active)
    await slack.delete("CENG", ts)
    await brain.settled()
    assert (brain.model.cancelled, slack.posts) == (1, [])


async def test_a_turn_that_a_restart_cut_off_is_finished(brain, slack):
    brain.model.gate.clear()
    await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: brain.model.active)
    await brain.stop()
    brain.model.gate.set()
    await brain.start()
    assert len(slack.posts) == 1


@pytest.mark.parametrize("fault", [429, 502, "internal_error", "hang", "hang after", "drop after"])
async def test_a_post_arrives_once_through_a_fault(rig, slack, fault):
    rig.settings["slack"]["timeout_seconds"] = 1
    await rig.start()
    slack.faults["chat.postMessage"].extend([fault] * (1 if "after" in str(fault) else 2))
    ts = await slack.say("CENG", "UNOOR", ASK)
    await rig.settled()
    assert len(slack.replies("CENG", ts)) == len(slack.posts) == 1


async def test_a_post_in_doubt_is_not_sent_again_while_it_cannot_be_looked_for(brain, slack):
    slack.faults["chat.postMessage"].append("drop after")
    slack.faults["conversations.replies"].extend([502, 429])
    await slack.say("CENG", "UNOOR", ASK)
    await brain.settled()
    assert len(slack.called("chat.postMessage")) == 1
    assert "reply found already posted" in await brain.reasons()


async def test_a_post_in_flight_when_the_process_ends_is_found_and_not_repeated(brain, slack):
    slack.faults["chat.postMessage"].append("hang after")
    await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: slack.posts)
    await brain.restart()
    assert len(slack.posts) == 1


async def test_a_rate_limit_pauses_the_method_in_every_room(brain, slack):
    slack.faults["chat.postMessage"].append(429)
    await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: slack.called("chat.postMessage"))
    await slack.say("COPS", "UTHEO", ASK)
    await brain.settled()
    assert len(slack.posts) == 2
    assert slack.call_times["chat.postMessage"][1] - slack.call_times["chat.postMessage"][0] >= 1


async def test_a_post_that_slack_refuses_for_good_is_not_retried(brain, slack):
    slack.broken["chat.postMessage"] = "is_archived"
    await slack.say("CENG", "UNOOR", ASK)
    await brain.settled()
    assert len(slack.called("chat.postMessage")) == 1
    assert "post failed: Slack refused chat.postMessage (is_archived)." in await brain.reasons()


async def test_a_reaction_that_fails_does_not_hold_up_the_reply(brain, slack):
    slack.broken["reactions.add"] = "hang"
    for _ in range(12):
        await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: len(slack.posts) == 12, 10)
    assert not slack.reactions


async def test_twelve_drops_and_then_a_dead_socket(rig, slack):
    rig.settings["slack"]["ping_seconds"] = 0.2
    await rig.start()
    slack.drop_sockets = 11
    await slack.disconnect()
    await until(lambda: slack.connections >= 13 and slack.sockets, 60)
    await rig.settled()

    slack.refuse_sockets = True
    slack.mute.update(slack.sockets)
    ts = await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: not rig.parts.slack.link.connected)
    assert (await rig.control.status())["slack"]["state"] == "disconnected"

    slack.refuse_sockets = False
    await until(lambda: slack.posts)
    await rig.settled()
    assert (len(slack.sockets), len(slack.replies("CENG", ts))) == (1, 1)


async def test_a_routine_refresh_reconnects_without_a_fault(brain, slack):
    await slack.disconnect("refresh_requested")
    await until(lambda: slack.connections == 2)
    await brain.settled()
    assert len(slack.sockets) == 1
    assert not any("is down" in reason for reason in await brain.reasons())


async def test_a_slow_answer_lands_in_its_own_thread_and_nowhere_else(brain, slack):
    brain.model.gate.clear()
    brain.model.script.extend(["the export is ready", "hello there"])
    a = await slack.say("COPS", "UNOOR", "Quarterly numbers")
    await slack.say("COPS", "UNOOR", f"<@{BRAIN}> export the ledger", thread_ts=a)
    await until(lambda: brain.model.active)
    b = await slack.say("COPS", "UTHEO", f"<@{BRAIN}> hi")
    await brain.taken_in()
    brain.model.gate.set()
    await brain.settled()
    assert {post["thread_ts"]: post["text"] for post in slack.posts} == {a: "the export is ready", b: "hello there"}
    assert "ledger" not in brain.model.prompts[1]


async def test_a_reply_to_a_thread_that_brain_began_and_does_not_have(brain, slack):
    root = slack.write("COPS", BRAIN, "The certificate for shop-eu expires on 9 May", bot_id=BRAIN_BOT, ago=9000)
    await slack.say("COPS", "UTHEO", "which one, and when?", thread_ts=root["ts"])
    await brain.settled()
    *_, own, reply = brain.model.requests[0].messages
    assert (own.role, own.text) == ("assistant", root["text"])
    assert reply.role == "user" and reply.text.endswith("Theo: which one, and when?")
    assert len(slack.posts) == 1


async def test_a_long_wait_is_announced_and_the_notice_gives_way_to_the_answer(rig, slack):
    rig.settings["turns"]["queue_notice_seconds"] = 0.3
    await rig.start()
    rig.model.gate.clear()
    first = await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: rig.model.active)
    second = await slack.say("CENG", "UTHEO", "about billing")
    await slack.say("CENG", "UTHEO", ASK, thread_ts=second)
    (notice,) = await until(lambda: slack.replies("CENG", second))
    assert "busy with 1 other question" in notice["text"]

    rig.model.gate.set()
    await rig.settled()
    assert [[m["text"] for m in slack.replies("CENG", ts)] for ts in (first, second)] == [["here you are"]] * 2
    assert "busy with" not in rig.model.prompts[1]


async def test_past_the_queue_limit_the_asker_is_told_at_once(rig, slack):
    rig.settings["turns"]["queue_limit"] = 1
    await rig.start()
    rig.model.gate.clear()
    asked = [await slack.say("CENG", "UNOOR", f"{ASK} {n}") for n in range(3)]
    (post,) = await until(lambda: slack.posts)
    assert post["thread_ts"] == asked[2] and "Too many questions" in post["text"]


async def test_a_burst_of_questions_gets_one_reply_each(brain, slack):
    asked = await asyncio.gather(*(slack.say("CENG", "UNOOR", f"<@{BRAIN}> say {n}") for n in range(25)))
    await brain.settled()
    assert sorted(post["thread_ts"] for post in slack.posts) == sorted(asked)


@pytest.mark.parametrize(
    ("error", "told"),
    [(ModelError("Could not reach http://gpu-box:8000"), "model is unavailable"), (KeyError("gpu-box"), "went wrong")],
)
async def test_a_failed_turn_tells_the_asker_and_keeps_details_for_the_operator(brain, slack, error, told):
    brain.model.script.append(error)
    await slack.say("CENG", "UNOOR", ASK)
    await brain.settled()
    (post,) = slack.posts
    assert told in post["text"] and "gpu-box" not in post["text"]
    assert not slack.reactions


async def test_a_dm_shows_a_status_where_the_app_has_assistant_threads(rig, slack):
    slack.scopes += ",assistant:write"
    await rig.start()
    root = slack.write("DNOOR", BRAIN, "New Assistant Thread", subtype="assistant_app_thread")
    await slack.say("DNOOR", "UNOOR", "who owns billing?", thread_ts=root["ts"])
    await rig.settled()
    assert slack.statuses == ["is looking into it…", ""]
    assert len(slack.replies("DNOOR", root["ts"])) == 1 and not slack.called("reactions.add")

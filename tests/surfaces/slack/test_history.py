"""What happened while Brain was not listening."""

import pytest

from brain.core.clock import DAY
from brain.core.errors import BrainError
from tests.support.loopback import until
from tests.support.slack import BRAIN, BRAIN_BOT

ASK = f"<@{BRAIN}> who owns billing?"


async def test_the_first_start_reads_every_page_and_thread_and_answers_nothing(rig, slack):
    slack.page_size = 2
    slack.faults["conversations.history"].extend([429, 502])
    for day in range(1, 6):
        root = slack.write("CENG", "UNOOR", f"gizmo note {day}", ago=day * DAY)
    for n in range(3):
        slack.write("CENG", "UTHEO", f"gizmo reply {n}", thread_ts=root["ts"], ago=DAY)
    slack.write("CENG", "UTHEO", "gizmo broadcast", thread_ts=root["ts"], subtype="thread_broadcast", ago=3600)
    slack.write("CENG", "UNOOR", ASK, ago=600)
    await rig.start()
    assert len([text for text in await rig.found("gizmo") if "gizmo" in text]) == 9
    assert not slack.posts
    assert "mentions Brain, but is from before Brain joined" in await rig.reasons()


async def test_on_being_invited_it_reads_the_room_and_answers_only_what_comes_after(brain, slack):
    slack.add_channel("CNEW", "new", ["UNOOR"])
    slack.write("CNEW", "UNOOR", "The gizmo ships in May.", ago=40 * DAY)
    slack.write("CNEW", "UNOOR", ASK)
    await slack.join("CNEW", BRAIN)
    after = await slack.say("CNEW", "UNOOR", ASK)
    await brain.settled()
    assert "The gizmo ships in May." in await brain.found("gizmo")
    assert [post.get("thread_ts") for post in slack.posts] == [None, after]


async def test_after_an_outage_missed_questions_are_answered_once(rig, slack):
    old = slack.write("CENG", "UTHEO", "An old thread", ago=60 * DAY)
    await rig.start()
    await rig.stop()
    slack.add_user("UKIM", "Kim")
    slack.add_dm("DKIM", "UKIM")
    slack.add_channel("CNEW", "new", ["UNOOR"])
    slack.write("CNEW", "UNOOR", ASK)
    await slack.join("CNEW", BRAIN)
    missed = {
        ("CENG", slack.write("CENG", "UNOOR", ASK)["ts"]),
        ("CENG", slack.write("CENG", "UNOOR", ASK, thread_ts=old["ts"])["thread_ts"]),
        ("DKIM", slack.write("DKIM", "UKIM", "who owns billing?")["ts"]),
        ("CNEW", slack.write("CNEW", "UNOOR", ASK)["ts"]),
    }
    await rig.start()
    await rig.restart()
    assert sorted((post["channel"], post["thread_ts"]) for post in slack.posts) == sorted(missed)


async def test_a_question_that_slack_shows_as_answered_is_left_alone(brain, slack):
    await brain.stop()
    question = slack.write("CENG", "UNOOR", ASK)
    slack.write("CENG", BRAIN, "Priya.", bot_id=BRAIN_BOT, thread_ts=question["ts"])
    await brain.start()
    await slack.deliver("CENG", question, retry=3)
    await brain.settled()
    assert not slack.posts


async def test_an_answer_to_one_question_does_not_hide_another_that_was_missed(brain, slack):
    brain.model.gate.clear()
    root = await slack.say("CENG", "UNOOR", ASK)
    await until(lambda: brain.model.active)
    slack.write("CENG", "UTHEO", f"<@{BRAIN}> and who owns search?", thread_ts=root)
    brain.model.gate.set()
    await brain.settled()
    await brain.restart()
    assert len(slack.replies("CENG", root)) == 2


async def test_edits_and_deletions_in_an_outage_are_found(brain, slack):
    gone = await slack.say("CENG", "UTHEO", "The storeroom code is 7314")
    root = await slack.say("CENG", "UTHEO", "The storeroom is on floor 1")
    reply_gone = await slack.say("CENG", "UNOOR", "The storeroom key is under the mat", thread_ts=root)
    other = await slack.say("CENG", "UTHEO", "storeroom hours")
    reply = await slack.say("CENG", "UNOOR", "The storeroom shuts at 5", thread_ts=other)
    await brain.settled()
    await brain.stop()
    await slack.delete("CENG", gone)
    await slack.delete("CENG", reply_gone)
    await slack.edit("CENG", root, "The storeroom is on floor 2")
    await slack.edit("CENG", reply, "The storeroom shuts at 6")
    await brain.start()
    assert sorted(await brain.found("storeroom")) == [
        "The storeroom is on floor 2",
        "The storeroom shuts at 6",
        "storeroom hours",
    ]


async def test_slacks_hourly_cap_is_treated_as_an_outage(brain, slack):
    slack.write("CENG", "UNOOR", ASK)
    await slack.envelope("events_api", {"type": "app_rate_limited", "minute_rate_limited": 1})
    await brain.settled()
    assert len(slack.posts) == 1


async def test_joining_by_pattern_takes_public_channels_only(brain, slack):
    slack.add_channel("CA", "team-a", ["UNOOR"])
    slack.add_channel("CB", "team-b", ["UNOOR"], is_private=True)
    slack.add_channel("CC", "team-c", ["UNOOR"], is_archived=True)
    slack.add_channel("CD", "team-d", ["UNOOR", BRAIN])
    slack.write("CA", "UNOOR", "The gizmo ships in May.", ago=DAY)
    joined = await brain.control.join_channels(pattern="#Team-*")
    assert [(room["name"], room["outcome"]) for room in joined] == [
        ("#team-a", "joined"),
        ("#team-d", "already joined"),
    ]
    await brain.settled()
    assert await brain.found("gizmo") == ["The gizmo ships in May."]
    with pytest.raises(BrainError, match="No public channel matches nothing"):
        await brain.control.join_channels(pattern="nothing")


async def test_a_scope_that_history_needs_is_named_in_the_status(rig, slack):
    slack.scopes = None
    slack.broken["conversations.history"] = "missing_scope channels:history"
    await rig.start()
    assert (await rig.control.status())["faults"] == [
        "The Slack app lacks the scope channels:history; add it under OAuth & Permissions, and reinstall the app."
    ]


@pytest.mark.parametrize("method", ["users.list", "conversations.list"])
async def test_a_listing_that_keeps_failing_is_shown_and_does_not_block_missed_questions(brain, slack, method):
    await brain.stop()
    slack.broken[method] = 502
    slack.write("CENG", "UNOOR", ASK)
    await brain.start(settle=False)
    await until(lambda: slack.posts)
    assert method in (await brain.control.status())["faults"][0]


async def test_a_message_that_history_omits_once_comes_back(brain, slack):
    await slack.say("CENG", "UTHEO", "hello")
    ts = await slack.say("CENG", "UTHEO", "The gizmo ships in May.")
    await brain.settled()
    omitted = slack.history["CENG"].pop(ts)
    await brain.restart()
    await slack.deliver("CENG", omitted, retry=3)
    await brain.settled()
    assert await brain.found("gizmo") == ["hello"]
    slack.history["CENG"][ts] = omitted
    await brain.restart()
    assert omitted["text"] in await brain.found("gizmo")

"""The audience rule, as it shows in what the model is given."""

import pytest

from tests.support.loopback import until
from tests.support.slack import BRAIN

QUESTION = "what is the gizmo launch date?"


async def sees(brain, channel, user, secret="ides"):
    await brain.slack.say(channel, user, f"<@{BRAIN}> {QUESTION}")
    await brain.settled()
    return secret in brain.model.prompts[-1]


async def tell(brain, channel, user="UNOOR"):
    await brain.slack.say(channel, user, "The gizmo launch date is the ides.")
    await brain.settled()


async def test_what_is_said_in_a_dm_stays_there_and_is_recalled_there(brain):
    await tell(brain, "DNOOR")
    assert not await sees(brain, "DTHEO", "UTHEO")
    assert not await sees(brain, "CENG", "UNOOR")
    assert await sees(brain, "DNOOR", "UNOOR")


async def test_a_private_room_reaches_its_members_dms_until_they_leave(brain, slack):
    await tell(brain, "CHIRE")
    assert await sees(brain, "DNOOR", "UNOOR")
    assert not await sees(brain, "DTHEO", "UTHEO")
    assert not await sees(brain, "CENG", "UNOOR")
    slack.members["CHIRE"].remove("UNOOR")
    await slack.emit({"type": "member_left_channel", "channel": "CHIRE", "user": "UNOOR"})
    assert not await sees(brain, "DNOOR", "UNOOR")


@pytest.mark.parametrize("newcomer", ["USAM", "UOLA", "UNOBODYKNOWS"])
async def test_a_room_narrows_when_a_guest_or_outsider_joins(brain, slack, newcomer):
    await tell(brain, "COPS")
    assert await sees(brain, "CENG", "UNOOR")
    await slack.join("CENG", newcomer)
    assert not await sees(brain, "CENG", "UNOOR")


async def test_a_guests_dm_draws_on_their_rooms_only(rig, slack):
    slack.add_dm("DSAM", "USAM")
    slack.members["CENG"].add("USAM")
    await rig.start()
    await tell(rig, "COPS")
    assert not await sees(rig, "DSAM", "USAM")
    await tell(rig, "CENG")
    assert await sees(rig, "DSAM", "USAM")


@pytest.mark.parametrize("change", [{"is_private": True}, {"is_ext_shared": True}, {"is_pending_ext_shared": True}])
async def test_a_source_that_narrowed_with_no_event_is_checked_before_use(brain, slack, change):
    await tell(brain, "COPS")
    slack.rooms["COPS"].update(change)
    assert not await sees(brain, "CENG", "UNOOR")


@pytest.mark.parametrize("method", ["conversations.info", "conversations.members"])
async def test_when_a_room_cannot_be_checked_only_the_room_itself_is_used(brain, slack, method):
    await tell(brain, "COPS")
    await slack.say("CENG", "UTHEO", "The gizmo launch date slipped, alas.")
    slack.broken[method] = "internal_error"
    assert not await sees(brain, "CENG", "UNOOR")
    assert "alas" in brain.model.prompts[-1] and len(slack.posts) == 1


@pytest.mark.parametrize("change", ["a guest joins", "the source is deleted"])
async def test_a_reply_is_checked_again_as_it_is_sent(brain, slack, change):
    source = await slack.say("COPS", "UNOOR", "The gizmo launch date is the ides.")
    brain.model.gate.clear()
    brain.model.script.extend(["on the ides", "I don't know."])
    await slack.say("CENG", "UNOOR", f"<@{BRAIN}> {QUESTION}")
    await until(lambda: brain.model.active)
    await (slack.join("CENG", "USAM") if change == "a guest joins" else slack.delete("COPS", source))
    await brain.taken_in()
    brain.model.gate.set()
    await brain.settled()
    assert [post["text"] for post in slack.posts] == ["I don't know."]
    assert ["ides" in prompt for prompt in brain.model.prompts] == [True, False]


async def test_a_guests_join_counts_from_its_acknowledgement_though_the_inbox_is_held_up(brain, slack):
    await tell(brain, "COPS")
    brain.model.gate.clear()
    brain.model.script.extend(["on the ides", "I don't know."])
    await slack.say("CENG", "UNOOR", f"<@{BRAIN}> {QUESTION}")
    await until(lambda: brain.model.active)
    slack.faults["users.info"].append("hang")
    await slack.say("COPS", "USTRANGER", "hello")
    await slack.join("CENG", "USAM")
    await until(lambda: not slack.unacked and not slack.faults["users.info"])
    brain.model.gate.set()
    await brain.settled()
    assert [post["text"] for post in slack.posts] == ["I don't know."]


async def test_an_answer_narrowed_by_a_failed_check_says_so(brain, slack):
    await tell(brain, "COPS")
    slack.broken["conversations.members"] = 502
    brain.model.default = "I don't know."
    assert not await sees(brain, "CENG", "UNOOR")
    assert "couldn't check who can read" in slack.posts[0]["text"]


@pytest.mark.parametrize(("change", "whole"), [("edited", True), ("deleted", False)])
async def test_a_long_reply_whose_thread_changes_midway_is_finished_or_says_why_not(brain, slack, change, whole):
    brain.model.default = "\n\n".join(f"part {n} " + "word " * 600 for n in range(3))
    slack.faults["chat.postMessage"].extend([None, 429])
    root = await slack.say("CENG", "UNOOR", "notes")
    await slack.say("CENG", "UNOOR", f"<@{BRAIN}> write it up", thread_ts=root)
    await until(lambda: not slack.faults["chat.postMessage"])
    await (slack.edit("CENG", root, "notes!") if change == "edited" else slack.delete("CENG", root))
    await brain.settled()
    assert [post["text"][:6] for post in slack.posts] == (
        ["part 0", "part 1", "part 2"] if whole else ["part 0", "I stop"]
    )

import time

import pytest

from brain.core.errors import Refused
from brain.core.home import SlackTokens
from tests.support.loopback import closed_port_url, until
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN


async def verdicts(brain):
    return [entry.data["verdict"] for entry in await brain.store.journal.recent(100) if entry.kind == "message"]


@pytest.mark.parametrize(
    ("channel", "text", "fields", "verdict", "answered", "stored"),
    [
        ("CENG", "Brain, where is the gizmo?", {}, "explicit", True, True),
        ("DNOOR", "where is the gizmo?", {}, "explicit", True, True),
        ("CENG", f"<@{BRAIN}> see this gizmo", {"subtype": "file_share"}, "explicit", True, True),
        ("CENG", "where is the gizmo?", {}, "passive", False, True),
        ("CENG", "<@UTHEO> where is the gizmo?", {}, "context", False, True),
        ("CENG", f"<@{BRAIN}> gizmo is down", {"bot_id": "BALERT"}, "context", False, True),
        ("CENG", "fwd", {"attachments": [{"is_share": True, "text": f"<@{BRAIN}> gizmo?"}]}, "passive", False, True),
        ("CENG", "set the topic: gizmo", {"subtype": "channel_topic"}, "ignored", False, False),
        ("DNOOR", "gizmo", {"subtype": "something_new"}, "ignored", False, False),
    ],
)
async def test_each_class_of_event(brain, slack, channel, text, fields, verdict, answered, stored):
    await slack.say(channel, "UNOOR", text, **fields)
    await brain.settled()
    assert (await verdicts(brain))[0] == verdict
    assert (len(slack.posts), bool(await brain.found("gizmo"))) == (answered, stored)


async def test_edits_and_deletions_reach_search_and_a_late_retry_undoes_neither(brain, slack):
    edited, deleted = (slack.write("CENG", "UTHEO", text) for text in ("The code is 1111", "The pin is 7314"))
    originals = [dict(edited), dict(deleted)]
    for message in originals:
        await slack.deliver("CENG", message)
    await slack.edit("CENG", edited["ts"], "The code is 2222")
    await slack.delete("CENG", deleted["ts"])
    for message in originals:
        await slack.deliver("CENG", message, retry=2)
    await brain.settled()
    assert await brain.found("code pin 1111 7314") == ["The code is 2222"]


async def test_a_tombstone_deletes_the_parent_and_keeps_its_replies(brain, slack):
    root = await slack.say("CENG", "UTHEO", "gizmo secret")
    await slack.say("CENG", "UNOOR", "gizmo reply", thread_ts=root)
    tombstone = {"subtype": "tombstone", "ts": root, "user": "USLACKBOT", "text": "This message was deleted."}
    change = {"subtype": "message_changed", "message": tombstone, "previous_message": []}
    await slack.emit({"type": "message", "channel": "CENG", "ts": f"{time.time():.6f}", **change})
    await brain.settled()
    assert await brain.found("gizmo") == ["gizmo reply"]


async def test_odd_envelopes_are_acknowledged_and_stop_nothing(brain, slack):
    for event in (
        None,
        [],
        {},
        {"type": "message"},
        {"type": "message", "channel": "CENG", "ts": 5},
        {"type": "user_change"},
    ):
        await slack.emit(event)
    await slack.emit(
        {"type": "message", "channel": "CENG", "subtype": "message_changed", "message": "?", "thread_ts": []}
    )
    await slack.envelope("interactive", {"type": "block_actions"})
    await slack.envelope("from_the_future", None)
    await slack.say("DNOOR", "UNOOR", "hello \ud83d \x1b[31m")
    await brain.settled()
    assert len(slack.posts) == 1


async def test_a_file_stub_from_slack_connect_gets_its_name(brain, slack):
    await slack.say(
        "CENG", "UNOOR", "", subtype="file_share", files=[{"id": "FPLAN", "file_access": "check_file_info"}]
    )
    await brain.settled()
    assert await brain.found("fplan") == ["[file: fplan.pdf]"]


async def test_a_private_rooms_name_is_not_spelled_out_in_a_public_one(brain, slack):
    await slack.say("CENG", "UNOOR", "gizmo: see <#COPS> and <#CHIRE|>")
    await brain.settled()
    assert await brain.found("gizmo") == ["gizmo: see #ops and #CHIRE"]


async def test_a_room_keeps_its_history_when_its_id_changes(brain, slack):
    await slack.say("CHIRE", "UNOOR", "gizmo offer")
    slack.add_channel("CNEWID", "hiring", slack.members["CHIRE"], is_private=True)
    slack.history["CNEWID"] = slack.history.pop("CHIRE")
    del slack.rooms["CHIRE"]
    await slack.emit({"type": "channel_id_changed", "old_channel_id": "CHIRE", "new_channel_id": "CNEWID"})
    await brain.settled()
    assert await brain.found("gizmo", channel="CNEWID") == ["gizmo offer"]


async def test_a_deleted_channel_takes_its_messages_with_it(brain, slack):
    await slack.say("COPS", "UNOOR", "gizmo")
    await slack.emit({"type": "channel_deleted", "channel": "COPS"})
    await brain.settled()
    assert await brain.found("gizmo") == []


async def test_a_pasted_token_reaches_no_prompt_and_no_file(brain, slack):
    await slack.say("DNOOR", "UNOOR", "is xoxb-1234567890-abcdefghij still valid?")
    await brain.settled()
    await brain.stop()
    assert "is [secret] still valid?" in brain.model.prompts[0]
    assert not any(b"abcdefghij" in path.read_bytes() for path in brain.home.path.iterdir() if path.is_file())


@pytest.mark.parametrize(
    ("tokens", "named"),
    [(("xoxb-wrong", APP_TOKEN), "SLACK_BOT_TOKEN"), ((BOT_TOKEN, "xapp-wrong"), "SLACK_APP_TOKEN")],
)
async def test_a_wrong_token_stops_the_start_and_is_named(rig, tokens, named):
    rig.tokens = SlackTokens(*tokens)
    with pytest.raises(Refused, match=f"refused the token in {named}"):
        await rig.start()


async def test_a_missing_essential_scope_stops_the_start_and_a_lesser_one_is_a_fault(rig, slack):
    whole = slack.scopes
    slack.scopes = whole.replace("chat:write,", "")
    with pytest.raises(Refused, match="lacks the scope chat:write"):
        await rig.start()
    slack.scopes = whole.replace("reactions:write,", "")
    await rig.start()
    (fault,) = (await rig.control.status())["faults"]
    assert "reactions:write, so Brain cannot show that it is on a question" in fault


async def test_with_slack_out_of_reach_the_service_runs_and_says_so(rig):
    rig.settings["slack"]["api_url"] = closed_port_url()
    await rig.start(settle=False)
    status = await rig.control.status()
    assert status["slack"]["state"] == "disconnected" and "Could not reach Slack" in status["faults"][0]


async def test_a_token_revoked_later_is_shown(brain, slack):
    slack.broken["auth.test"] = "token_revoked"
    await slack.emit({"type": "tokens_revoked", "tokens": {"bot": [BRAIN]}})
    await until(lambda: any("token_revoked" in fault for fault in brain.parts.slack.faults))


async def test_a_second_program_on_the_same_app_is_noticed(rig, slack):
    slack.other_connections = 1
    await rig.start()
    assert "takes a share of its events" in (await rig.control.status())["faults"][0]

"""An outside agent's call that needs approval returns at once, and the service runs it."""

import pytest

from brain.control.door_api import BadCredential
from brain.core.audience import OPERATOR
from brain.engine.outside.desk import MOST_WAITING
from tests.support.loopback import until
from tests.support.outside import Client, opened, posted


async def titles(rig):
    return [card.title for card in await rig.store.board.cards(OPERATOR)]


async def decide(rig, approves=True):
    (waiting,) = await rig.store.approvals.waiting()
    await rig.parts.engine.approvals.decide_as_operator(waiting.id, approves)


async def at_work(rig):
    await opened(rig).start()
    client, ts = await Client.of(rig), await rig.slack.say("CENG", "UNOOR", "Claude, sort out the door")
    await client.work()
    assert "waits for a person's approval" in await client.does("add_card", title="Fix the door")
    return client, ts


async def test_an_approved_call_runs_once_after_a_restart_and_its_outcome_brings_the_work_back(rig):
    client, ts = await at_work(rig)
    assert "approval" in await client.is_refused("reply", text="Done.")
    assert "already" in await client.is_refused("add_card", title="Fix the door")
    (card,) = await until(lambda: rig.slack.cards("CENG", ts))
    await rig.restart()
    assert not await client.has_work()
    await rig.slack.click("CENG", card["ts"], "UNOOR", "Approve")
    work = await client.work()
    assert "add_card" in work and ": done." in work and "sort out the door" in work
    assert "made already" in await client.is_refused("add_card", title="Fix the door")
    await client.does("reply", text="It is card 1.")
    assert await posted(rig, ts) == [("Claude", "It is card 1.")]
    assert await titles(rig) == ["Fix the door"]
    assert not await client.has_work()


async def test_with_no_client_left_the_asker_is_told_what_was_done(rig):
    client, ts = await at_work(rig)
    await decide(rig)
    await until(lambda: client.has_work())

    def has_been_told():
        rig.clock.skipped += 121
        return [post["text"] for post in rig.slack.replies("CENG", ts) if "went quiet" in post["text"]]

    assert "Already done: `add_card`" in (await until(has_been_told))[0]
    assert rig.model.requests == []
    assert ": done." in await client.work()


async def test_a_denial_holds_whatever_the_arguments(rig):
    client, _ = await at_work(rig)
    await decide(rig, approves=False)
    assert "Denied" in await client.work()
    assert "denied" in await client.is_refused("add_card", title="Mend the door")
    assert await titles(rig) == []


async def test_a_stop_withdraws_what_waits_and_the_client_hears_so(rig):
    client, ts = await at_work(rig)
    await rig.slack.say("CENG", "UNOOR", "stop", thread_ts=ts)
    assert "withdrawn" in await client.work()
    assert (await rig.store.approvals.waiting(), await titles(rig)) == ([], [])


async def test_a_call_with_no_work_in_hand_posts_nothing_and_is_the_operators_to_decide(rig):
    await opened(rig).start()
    client, before = await Client.of(rig, room="#eng"), len(rig.slack.called("chat.postMessage"))
    await client.does("add_card", title="Order chairs")
    await decide(rig)
    assert ": done." in await client.work()
    await rig.settled()
    assert [(card.title, card.channel) for card in await rig.store.board.cards(OPERATOR)] == [("Order chairs", "CENG")]
    assert len(rig.slack.called("chat.postMessage")) == before
    assert await rig.store.turns.unfinished_in() == []


async def test_revoking_withdraws_what_waits_and_only_so_many_can(rig):
    await opened(rig).start()
    client = await Client.of(rig)
    for number in range(MOST_WAITING):
        await client.does("add_card", title=f"Chore {number}")
    assert "wait for approval already" in await client.is_refused("add_card", title="One more")
    await rig.control.revoke_credential(id=client.id)

    async def has_none_left():
        return not await rig.store.turns.unfinished_in()

    await until(has_none_left)
    assert (await rig.store.approvals.waiting(), await titles(rig)) == ([], [])


async def test_a_write_in_flight_is_refused_once_its_credential_is_revoked(rig, monkeypatch):
    rig.settings["tools"] = {"rules": [{"tool": "add_card", "decision": "allow"}]}
    await opened(rig).start()
    client, grants = await Client.of(rig), rig.store.approvals.grants
    await client.does("add_card", title="In time")

    async def revoking():
        await rig.control.revoke_credential(id=client.id)
        return await grants()

    monkeypatch.setattr(rig.store.approvals, "grants", revoking)
    with pytest.raises(BadCredential):
        await client.call("add_card", title="Too late")
    assert await titles(rig) == ["In time"]


async def test_what_it_reads_after_asking_does_not_void_the_approval(rig):
    await opened(rig).start()
    client = await Client.of(rig, room="#hiring")
    await rig.say("CHIRE", "UNOOR", "The offer is out")
    await rig.slack.say("CHIRE", "UNOOR", "Claude, sort out the desks")
    await client.work()
    await client.does("add_card", title="Order desks", scope="organisation")
    await client.does("read_room")
    await decide(rig)
    assert ": done." in await client.work()
    assert await titles(rig) == ["Order desks"]


async def test_an_events_brief_reaches_it_and_a_pass_posts_nothing(rig):
    await opened(rig).start()
    client = await Client.of(rig)
    event = {"title": "Check", "when": "in 10 minutes", "agent": "Claude", "brief": "Look at the backups"}
    await rig.control.act(tool="add_event", arguments=event | {"scope": "#eng"})
    before = len(rig.slack.called("chat.postMessage"))
    rig.clock.skipped += 601
    rig.store.calendar.changed.ring()
    assert "Look at the backups" in await client.work()
    await client.does("pass_on")
    await rig.settled()
    assert (len(rig.slack.called("chat.postMessage")), rig.model.requests) == (before, [])

"""Holds, their tokens, repeats and claims."""

import asyncio
import random
from itertools import count

import pytest

from brain.core.values import SLACK, Message, MessageKey
from brain.engine.team.repeats import repeats
from brain.store.claims import Claimable, Task
from brain.store.store import open_store
from brain.store.talk import TOKEN_SECONDS, Saying
from tests.support.fakes import ManualClock
from tests.support.loopback import until
from tests.support.team import ask, posts, staffed

ROOT = MessageKey("C1", "1.0")


async def alert(rig, ts, text):
    await rig.slack.say("CENG", "UAPP", text, thread_ts=ts, bot_id="BOTHER")
    await rig.taken_in()


async def stalled(rig, said="Ada, write a line"):
    rig.model.gates["Ada"].clear()
    ts = await rig.slack.say("CENG", "UNOOR", said)
    await until(lambda: "Ada" in rig.model.woken)
    return ts


async def test_a_reply_is_held_when_the_thread_has_moved_and_its_author_decides_again(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = ["It is down.", "It is back up."]
    ts = await stalled(rig)
    await alert(rig, ts, "RESOLVED: the site is up")
    rig.model.gates["Ada"].set()
    await rig.settled()
    assert posts(rig, ts) == [("Ada", "It is back up.")]
    assert ["RESOLVED" in call.text for call in rig.model.calls] == [False, True]
    assert [each["what"] for each in await rig.control.team_activity()] == ["held by a new message"]


async def test_the_held_draft_goes_out_on_its_token_but_not_once_the_room_has_moved_again(rig):
    await staffed(rig).start()

    async def moves_meanwhile(call):
        await alert(rig, ts, "another alert")
        return "SEND"

    rig.model.minds["Ada"] = ["A long draft.", moves_meanwhile, "SEND"]
    ts = await stalled(rig)
    await alert(rig, ts, "an alert")
    rig.model.gates["Ada"].set()
    await rig.settled()
    assert posts(rig, ts) == [("Ada", "A long draft.")]
    assert "another alert" in rig.model.calls[2].text
    assert [hold.spent for hold in await rig.store.talk.holds(0, 9)] == [True, False]


async def test_with_no_hold_the_word_for_sending_anyway_sends_nothing(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = "SEND"
    assert await ask(rig, "Ada, write a line on releases") == [("Bo", "here you are")]


async def test_a_token_is_for_one_use_one_turn_a_short_while_and_one_state_of_the_room(store):
    clock, talk = store.talk._clock, store.talk
    turn, other = [await store.turns.create(SLACK, Message("C1", ts, "U1", "N", "?", "1.0")) for ts in ("2.0", "3.0")]
    await talk.heard(ROOT, Saying.WORD, "2.0", 0)
    token = await talk.hold(turn, by_peer=False)
    assert [await talk.redeem(*each) for each in ((turn, "made up"), (other, token))] == [None, None]
    assert [await talk.redeem(turn, token), await talk.redeem(turn, token)] == [1, None]
    token = await talk.hold(turn, by_peer=False)
    clock.time += TOKEN_SECONDS + 1
    assert await talk.redeem(turn, token) is None
    token = await talk.hold(turn, by_peer=False)
    await talk.spoke(other, Saying.REPLY)
    assert await talk.redeem(turn, token) is None


async def test_a_question_is_answered_in_a_room_that_never_stands_still(rig):
    await staffed(rig).start()
    numbers = count(1)

    async def overtaken(call):
        await alert(rig, ts, f"alert {next(numbers)}")
        return "Here it is."

    rig.model.minds["Ada"] = overtaken
    ts = await stalled(rig)
    rig.model.gates["Ada"].set()
    await rig.settled()
    assert (posts(rig, ts), rig.model.woken) == ([("Ada", "Here it is.")], ["Ada"] * 4)


async def test_a_reply_that_repeats_a_peers_is_refused(rig):
    await staffed(rig, parallel=3).start()
    rig.model.minds = {"Ada": "We ship on **Thursday**.", "Bo": "we ship on thursday!", "Cy": "We ship Thursday"}
    assert len(await ask(rig, "everyone, write when we ship")) == 1
    assert sum("repeated" in reason for reason in await rig.reasons()) >= 2


@pytest.mark.parametrize(
    ("reply", "earlier", "same"),
    [
        ("千", "千", True),
        ("里", "千", False),
        ("14", "13", False),
        (
            "My next character for the relay we are all playing is 里",
            "My next character for the relay we are all playing is 千",
            False,
        ),
        (
            "The count so far in this long thread of careful agents has reached 14",
            "The count so far in this long thread of careful agents has reached 13",
            False,
        ),
        ("It is safe to deploy.", "It is not safe to deploy.", False),
        ("Priya owns billing.", "Marek owns billing.", False),
        ("Billing is owned by Priya.", "Priya owns billing.\n\nSources: Noor in #ops", True),
        (
            "The nightly backup failed because the storage volume filled up, so clear old snapshots first.",
            "The nightly backup failed because the storage volume filled up, so delete old snapshots first.",
            True,
        ),
        ("Turn the flag off.", "Turn the flag on.", False),
        ("Roll back from 5 to 4.", "Roll back from 4 to 5.", False),
        ("Marek owns billing and Priya search.", "Priya owns billing and Marek search.", False),
        ("👍", "🎉", False),
    ],
)
def test_what_counts_as_a_repeat(reply, earlier, same):
    assert repeats(reply, earlier) is same


@pytest.mark.parametrize("seed", range(3))
async def test_seven_agents_under_random_delays_take_each_step_once_and_in_order(rig, seed):
    steps, chance = list("千里之行始于足下"), random.Random(seed)

    async def next_step(call):
        await asyncio.sleep(chance.random() / 30)
        return steps[len(call.posts)] if len(call.posts) < len(steps) else "PASS"

    await staffed(rig, 7, parallel=7).start()
    rig.model.default, rig.model.minds["Dee"] = next_step, ""
    assert [text for _, text in await ask(rig, "everyone, post 千里之行始于足下, one character each")] == steps
    assert await rig.store.talk.holds(0, 1)


async def test_while_a_run_lives_its_claim_outlasts_a_slow_call_and_after_it_is_taken_a_late_write_is_refused(
    tickets, rig
):
    await staffed(rig, claim_seconds=1).start()
    ts = await stalled(rig)
    task, claims = Task(Claimable.REQUEST, ts, MessageKey("CENG", ts)), rig.store.claims
    await asyncio.sleep(1.5)
    assert await claims.take(task, "Bo", 60) is None
    rig.clock.skipped += 10  # as if Ada's run had gone quiet
    async with rig.store.transaction():
        rig.clock.skipped += 10
        taken = await claims.take(task, "Bo", 60)
    rig.model.minds["Ada"] = "A late reply."
    rig.model.gates["Ada"].set()
    await asyncio.sleep(0.5)
    assert (taken.holder, posts(rig, ts)) == ("Bo", [])
    rig.model.minds["Ada"] = "A reply once the claim is free."
    await claims.release(taken)
    await rig.settled()
    assert posts(rig, ts) == [("Ada", "A reply once the claim is free.")]
    assert await claims.latest(5) == []


async def test_a_card_is_held_while_its_run_lives_and_then_has_one_winner_among_processes(rig):
    await staffed(rig, claim_seconds=1).start()
    card, claims = Task(Claimable.CARD, "audit the invoices", ROOT), rig.store.claims
    adas = await claims.take(card, "Ada", 1)
    async with rig.parts.engine.team.keeping(adas):
        await asyncio.sleep(1.5)
        assert await claims.take(card, "Bo", 60) is None
    later = ManualClock(rig.clock.now() + 2)
    async with open_store(rig.home.database, later) as one, open_store(rig.home.database, later) as another:
        tries = [each.claims.take(card, name, 60) for each in (one, another) for name in ("Bo", "Cy")]
        assert sum(claim is not None for claim in await asyncio.gather(*tries)) == 1
    await claims.renew(adas, 60)
    assert not await claims.stands(adas)


async def test_a_reply_is_still_checked_after_its_channel_has_changed_its_id(store):
    turn = await store.turns.create(SLACK, Message("C1", "1.0", "U1", "N", "?"))
    await store.talk.heard(ROOT, Saying.WORD, "1.0", 0)
    claim = await store.claims.take(Task(Claimable.REQUEST, "1.0", ROOT), "Ada", 60)
    await store.directory.change_room_id("C1", "C2")
    root = (await store.turns.get(turn.id)).root
    assert (len(await store.talk.of(root)), len(await store.claims.in_thread(root))) == (1, 1)
    assert await store.claims.stands(claim)

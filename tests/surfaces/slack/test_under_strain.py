"""A locked database, a flood of messages, a clock that jumps, and history that holds nothing new."""

import asyncio
import sys
import time

import pytest

from brain.core.values import SLACK, MessageKey
from brain.engine.ladder.filters import BEHIND, FLOODED
from brain.engine.scheduler import Timers
from tests.support.fakes import ManualClock
from tests.support.loopback import until
from tests.support.slack import BRAIN

HOLD_THE_LOCK = """
import sqlite3, sys, time
db = sqlite3.connect(sys.argv[1], timeout=30)
db.execute("BEGIN IMMEDIATE")
print("held", flush=True)
time.sleep(6)
"""


def as_event(channel, message):
    return {"type": "event_callback", "event": message | {"channel": channel, "channel_type": "channel"}}


async def ruling_on(rig, channel, ts):
    return (await rig.store.journal.about(MessageKey(channel, ts)))[0].reason


async def test_eight_turns_a_job_and_the_tui_all_outlast_a_lock_of_six_seconds(rig, slack, caplog):
    rig.settings["models"]["main"] |= {"provider": "openai", "model": "scripted", "parallel": 8}
    rig.settings["slack"]["ping_seconds"] = 1
    rig.clock = ManualClock(time.time())
    await rig.start()
    reminder, _ = await rig.ask_in_slack("COPS", "UTHEO", "remind me in 5 minutes to water the plants")
    at_work, locked = [], asyncio.Event()
    generate = rig.model.generate

    async def once_locked(request, on_text):
        at_work.append(request)
        await locked.wait()
        return await generate(request, on_text)

    rig.model.generate = once_locked
    threads = [await slack.say("CENG", "UNOOR", f"<@{BRAIN}> write haiku number {n}") for n in range(8)]
    await until(lambda: len(at_work) == 8)
    other = await asyncio.create_subprocess_exec(sys.executable, "-c", HOLD_THE_LOCK, rig.home.database, stdout=-1)
    await other.stdout.readline()
    locked.set()
    rig.clock.time += 301
    rig.store.jobs.changed.ring()
    typed = asyncio.create_task(rig.control.chat_create_channel(name="from-the-tui"))
    for n in range(20):
        await slack.say("CENG", "UTHEO", f"The pallet number {n} has arrived.")
    await asyncio.sleep(1)
    assert not typed.done() and len(slack.unacked) >= 20
    await other.wait()
    await typed
    await until(lambda: len(slack.replies("COPS", reminder)) == 2)
    await rig.settled()

    assert [len(slack.replies("CENG", thread)) for thread in threads] == [1] * 8
    assert "water the plants" in slack.replies("COPS", reminder)[-1]["text"]
    assert sum("pallet" in text for text in await rig.found("pallet")) == 20
    assert "#from-the-tui" in [room["name"] for room in (await rig.control.chat())["rooms"]]
    assert slack.connections == 1
    assert "lock" not in caplog.text + " ".join(post["text"] for post in slack.posts)


async def test_one_faulty_event_in_a_run_holds_up_no_other_and_is_kept(brain, slack, monkeypatch):
    save = brain.store.messages.save

    async def failing(message, **options):
        if "poison" in message.text:
            raise KeyError
        return await save(message, **options)

    monkeypatch.setattr(brain.store.messages, "save", failing)
    async with brain.store.transaction():
        for text in ("crate one", "crate two", "crate of poison", "crate three"):
            await brain.store.inbox.put(SLACK, as_event("CENG", slack.write("CENG", "UNOOR", text)))

    async def only_it_is_left():
        return await brain.store.inbox.size() == 1 and not await brain.store.inbox.holds_live_events()

    await until(only_it_is_left)
    assert sorted(await brain.found("crate")) == ["crate one", "crate three", "crate two"]


@pytest.mark.parametrize(("waiting", "reason"), [(260, BEHIND), (1050, FLOODED)])
async def test_in_a_flood_what_nobody_asked_is_passed_over_and_a_mention_is_answered(rig, slack, waiting, reason):
    await rig.start()
    await rig.stop()
    async with rig.assembled() as parts:
        await parts.slack.link.identify()
        said = ["Does anyone know where the staging keys are kept?", *(f"Lunch {n} was good." for n in range(waiting))]
        messages = [slack.write("CENG", "UNOOR", text) for text in [*said, f"<@{BRAIN}> say hello"]]
        for message in messages:
            for event in await parts.slack.interpret(as_event("CENG", message)):
                await parts.engine.intake.apply(SLACK, event)
    await rig.start()
    assert await ruling_on(rig, "CENG", messages[0]["ts"]) == reason
    assert len(slack.replies("CENG", message["ts"])) == 1

    later = await rig.say("COPS", "UTHEO", said[0])
    assert await ruling_on(rig, "COPS", later) not in (BEHIND, FLOODED)


async def test_after_a_gap_only_what_changed_goes_through_the_inbox_again(brain, slack, monkeypatch):
    said = [await brain.say("CENG", "UNOOR", f"Shelf {n} is full.") for n in range(4)]
    slack.history["CENG"][said[1]].update(text="Shelf 1 is empty.", edited={"ts": f"{time.time():.6f}"})
    slack.history["CENG"][said[2]]["reactions"] = [{"name": "tada", "users": ["UTHEO"]}]
    missed, again, put = slack.write("CENG", "UTHEO", "Shelf 9 is new.")["ts"], [], brain.store.inbox.put

    async def noting(surface, payload, **options):
        again.extend(message["ts"] for message in payload.get("messages", ()))
        await put(surface, payload, **options)

    monkeypatch.setattr(brain.store.inbox, "put", noting)
    await slack.disconnect()
    await until(lambda: again)
    await brain.settled()
    assert again == [said[1], said[2], missed]
    assert {"Shelf 1 is empty.", "Shelf 9 is new."} < set(await brain.found("shelf"))


async def test_a_reply_that_waits_for_a_retry_goes_out_though_the_clock_is_set_back(rig, slack):
    rig.clock = ManualClock(time.time())
    await rig.start()
    slack.faults["chat.postMessage"].append(429)
    thread = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> say hello")

    async def put_off():
        return any(queued.attempts for queued in await rig.store.outbox.heads([SLACK]))

    await until(put_off)
    await asyncio.sleep(1.1)  # Slack's own pause
    rig.clock.time -= 7200
    await until(lambda: slack.replies("CENG", thread))
    assert len(slack.posts) == 1


async def test_timers_keep_their_distance_when_the_clock_is_set_back():
    timers, fired = Timers(), asyncio.Event()

    async def job():
        fired.set()

    running = asyncio.create_task(timers.run())
    await asyncio.sleep(0)
    timers.every(3600, job)  # as a timer that is due looks once the clock has gone back an hour
    timers.follow_clock(-3600)
    await asyncio.wait_for(fired.wait(), 20)
    running.cancel()

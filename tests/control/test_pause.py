import pytest

from brain.core.clock import DAY
from brain.engine.memory_requests import MemoryRequests
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.speaking import ANSWER, GRACE, after_grace, ask_the_room, knowing, why
from tests.support.tools import Thread, calling
from tests.support.watching import every_stage_has_looked, running


async def test_a_pause_holds_everything_through_a_restart_and_brain_goes_on_reading(brain, slack):
    await brain.control.set_paused(paused=True)
    thread = await Thread.ask(brain, "write a haiku", "Rain on the canal.")
    await slack.say("COPS", "UTHEO", "The kettle is on the third floor.")
    await every_stage_has_looked(brain)
    await brain.stop()
    await brain.start(settle=False)
    await every_stage_has_looked(brain)
    assert (await brain.control.status())["paused_at"]
    assert (thread.said, brain.model.requests) == ([], [])
    assert not slack.called("reactions.add")
    assert "The kettle is on the third floor." in await brain.found("kettle")
    assert (await running(brain, "paused"))["request"].endswith("write a haiku")

    await brain.control.set_paused(paused=False)
    assert await thread.answer() == "Rain on the canal."


async def test_an_answer_that_was_being_written_is_held(brain):
    brain.model.gate.clear()
    thread = await Thread.ask(brain, "write a haiku", "Rain on the canal.")
    await running(brain, "reading")
    await brain.control.set_paused(paused=True)
    brain.model.gate.set()
    await until(lambda: brain.store.outbox.has_reply_waiting(("CENG", thread.ts)))
    await every_stage_has_looked(brain)
    assert thread.said == []
    await brain.control.set_paused(paused=False)
    assert (await thread.answer(), len(brain.model.requests)) == ("Rain on the canal.", 1)


@pytest.mark.parametrize("granted", [True, False])
async def test_no_tool_runs_in_a_pause_and_each_runs_once_after_it(tickets, brain, granted):
    if granted:
        await brain.control.grant(channel="eng", tool="close_ticket", seconds=60)
        brain.model.gate.clear()
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"), "Closed.")
    await running(brain, "reading" if granted else "waiting")
    await brain.control.set_paused(paused=True)
    brain.model.gate.set()
    for request in await brain.control.approvals():
        await brain.control.decide(id=request["id"], approves=True)
    await running(brain, "paused")
    await every_stage_has_looked(brain)
    assert tickets.closed == []
    await brain.control.set_paused(paused=False)
    assert (await thread.answer(), tickets.closed) == ("Closed.", ["88"])


async def test_the_operators_own_question_is_answered_in_a_pause_and_reaches_no_app(tickets, brain):
    await brain.control.set_paused(paused=True)
    brain.model.script.extend([calling("get_ticket", id="88"), "I could not look."])
    assert "could not look" in (await brain.control.ask(text="show ticket 88"))["answer"]
    assert tickets.read == []


@pytest.mark.parametrize("written", [True, False])
@pytest.mark.parametrize(
    ("seconds", "answered_by_then", "posted"), [(60, False, True), (700, False, False), (60, True, False)]
)
async def test_resuming_drops_what_nobody_asked_for_only_if_it_is_stale(
    rig, written, seconds, answered_by_then, posted
):
    await knowing(rig)
    rig.model.gate.clear()
    ts = await ask_the_room(rig)
    if written:
        rig.clock.skipped += GRACE
        await running(rig, "reading")
    await rig.control.set_paused(paused=True)
    rig.model.gate.set()
    if written:
        await until(lambda: rig.store.outbox.has_reply_waiting(("CENG", ts)))
    rig.clock.skipped += seconds
    if answered_by_then:
        await rig.slack.say("CENG", "UNOOR", "That is Priya.", thread_ts=ts, ago=-rig.clock.skipped)
    await every_stage_has_looked(rig)
    assert rig.slack.replies("CENG", ts) == []

    dropped = (await rig.control.set_paused(paused=False))["dropped"]
    await after_grace(rig, 0)
    assert [ANSWER in post["text"] for post in rig.slack.replies("CENG", ts)] == [True] * posted
    assert dropped == (written and not posted)
    assert posted or "kept quiet" in (await why(rig, ts))["outcome"]


async def test_a_reminder_that_fell_in_a_pause_comes_once_after_it(rig):
    rig.clock = FastClock()
    await rig.start()
    thread, _ = await rig.ask_in_slack("CENG", "UNOOR", "remind me in 20 minutes to stretch")
    await rig.control.set_paused(paused=True)
    rig.clock.skipped += 3600
    await every_stage_has_looked(rig)
    assert [job["runs"] for job in await rig.control.jobs()] == [[]]
    await rig.control.set_paused(paused=False)
    await until(lambda: len(rig.slack.replies("CENG", thread)) == 2)
    assert "Late" in rig.slack.replies("CENG", thread)[1]["text"]


async def test_a_question_outlasts_a_pause_of_days(rig):
    rig.clock = FastClock()
    await rig.start()
    await rig.control.set_paused(paused=True)
    thread = await Thread.ask(rig, "write a haiku", "Rain on the canal.")
    await every_stage_has_looked(rig)
    rig.clock.skipped += 3 * DAY
    await rig.control.set_paused(paused=False)
    assert await thread.answer() == "Rain on the canal."
    rig.clock.skipped += 2 * DAY
    assert await rig.store.pause.age_of(float(thread.ts), rig.clock.now()) == pytest.approx(2 * DAY, abs=600)


async def test_a_request_that_needs_no_model_is_not_carried_out_if_a_pause_comes_first(brain, monkeypatch):
    answer = MemoryRequests.answer

    async def answer_and_pause(*arguments):
        monkeypatch.setattr(MemoryRequests, "answer", answer)
        answered = await answer(*arguments)
        await brain.control.set_paused(paused=True)
        return answered

    monkeypatch.setattr(MemoryRequests, "answer", answer_and_pause)
    thread = await Thread.ask(brain, "remember that the kettle is on the third floor")
    await running(brain, "paused")
    await every_stage_has_looked(brain)
    assert await brain.control.facts() == []
    await brain.control.set_paused(paused=False)
    assert "remember" in await thread.answer()
    assert len(await brain.control.facts()) == 1

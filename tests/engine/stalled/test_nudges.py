"""Threads that go quiet."""

import pytest

from brain.core.clock import HOUR
from brain.core.errors import ModelError
from brain.core.values import Message
from brain.engine.stalled.promises import NEVER, overdue_at, promises
from brain.models.loading import LoadState
from tests.support.loopback import until
from tests.support.slack import BRAIN
from tests.support.speaking import ANSWER, QUESTION, after_grace, ask_the_room, knowing
from tests.support.team import staffed
from tests.support.tools import Thread, calling

MINUTE = 60
TO_NOOR = f"<@UNOOR> {QUESTION}"  # which triage leaves to her


async def later(rig, seconds, step=None):
    for _ in range(int(seconds // (step or seconds))):
        rig.clock.skipped += step or seconds
        await rig.parts.engine.sweeper.sweep()
        if await rig.store.investigations.open():
            await after_grace(rig, 0)


def said(rig, ts, channel="CENG"):
    return [post["text"] for post in rig.slack.replies(channel, ts)]


async def promised(rig, promise="I'll send them in 30 minutes"):
    ts = await ask_the_room(rig, "<@UNOOR> can you send me the Q3 figures?")
    await ask_the_room(rig, promise, user="UNOOR", thread_ts=ts)
    return ts


async def test_an_open_question_gets_its_answer_once_the_thread_has_been_quiet_for_five_minutes_and_only_once(rig):
    ts = await ask_the_room(await knowing(rig), TO_NOOR)
    await later(rig, 4 * MINUTE)
    assert said(rig, ts) == []
    await later(rig, 2 * MINUTE)
    await ask_the_room(rig, "bump", thread_ts=ts)
    await later(rig, 6 * HOUR, 30 * MINUTE)
    (nudge,) = said(rig, ts)
    assert nudge.startswith(f"{ANSWER}\n\nSources:")


async def test_with_seven_agents_one_of_them_nudges(rig):
    await knowing(staffed(rig, 7))
    ts = await ask_the_room(rig, TO_NOOR)
    await later(rig, HOUR, 6 * MINUTE)
    assert [post["username"] for post in rig.slack.replies("CENG", ts)] == ["Ada"]
    assert len(rig.model.calls) == 1
    assert [(each["kind"], each["what"]) for each in await rig.control.team_activity()] == [
        ("nudge", "nudged an open question")
    ]


@pytest.mark.parametrize(("told_in", "nudged"), [("COPS", True), ("CHIRE", False)])
async def test_who_is_on_record_as_knowing_is_named_where_that_record_may_be_read(rig, told_in, nudged):
    await knowing(rig, told_in)
    rig.model.default = "NO_ANSWER"
    ts = await ask_the_room(rig, "Does anyone know why the billing service rounds refunds down?")
    await after_grace(rig)
    await later(rig, 6 * MINUTE)
    assert [text.partition(":")[0] for text in said(rig, ts)] == ["Priya may know"] * nudged


async def test_an_answer_that_is_given_elsewhere_in_the_meantime_counts(rig):
    await knowing(rig)
    rig.model.default = "The guest wifi password is tulip42."
    ts = await ask_the_room(rig, "Does anyone know the guest wifi password?")
    await later(rig, 6 * MINUTE)
    await ask_the_room(rig, "The guest wifi password is tulip42.", "COPS", "UNOOR")
    await later(rig, 30 * MINUTE)
    assert "tulip42" in said(rig, ts)[0]


async def test_after_three_declines_nothing_is_spent_until_the_thread_changes(rig):
    await knowing(rig)
    ts = await ask_the_room(rig, "Does anyone know where the zeppelin is parked?")

    async def looks():
        return sum("nothing to add" in reason for reason in await rig.reasons())

    await later(rig, 5 * HOUR, 10 * MINUTE)
    await ask_the_room(rig, "Status: unchanged", user="UAPP", bot_id="BOTHER", thread_ts=ts)
    await later(rig, 10 * MINUTE)
    assert await looks() == 3
    await ask_the_room(rig, "bump", thread_ts=ts)
    await later(rig, 6 * MINUTE)
    assert (await looks(), said(rig, ts), rig.model.requests) == (4, [], [])


async def test_a_promise_is_recalled_to_its_author_only_once_it_is_overdue(rig):
    ts = await promised(await knowing(rig))
    await ask_the_room(rig, "thanks!", thread_ts=ts)
    await later(rig, 40 * MINUTE, 10 * MINUTE)
    assert said(rig, ts) == []
    await later(rig, 10 * MINUTE)
    (nudge,) = said(rig, ts)
    assert nudge.startswith("<@UNOOR> is this still open?")
    assert "Q3 figures" in nudge
    assert rig.model.requests == []


@pytest.mark.parametrize("how", ["in the thread", "elsewhere", "ticked", "called off", "tomorrow"])
async def test_a_promise_that_was_kept_called_off_or_is_for_another_day_is_left_alone(rig, how):
    await knowing(rig)
    ts = await promised(rig, *["I'll send them tomorrow"] * (how == "tomorrow"))
    if how == "in the thread":
        await ask_the_room(rig, "q3.xlsx", user="UNOOR", thread_ts=ts)
    elif how == "elsewhere":
        await ask_the_room(rig, "The Q3 figures are in the drive.", "COPS", "UNOOR")
    elif how == "ticked":
        await rig.slack.react("CENG", ts, "UTHEO", "white_check_mark")
        await rig.settled()
    elif how == "called off":
        await ask_the_room(rig, "thanks, but no need any more", thread_ts=ts)
    await later(rig, 7 * HOUR, 30 * MINUTE)
    assert said(rig, ts) == []


async def test_work_that_waits_for_approval_is_recalled_after_an_hour(tickets, rig):
    await knowing(rig)
    thread = await Thread.ask(rig, "close ticket 88", calling("close_ticket", id="88"))
    await thread.card()
    await later(rig, 50 * MINUTE, 10 * MINUTE)
    assert thread.said == []
    await later(rig, 3 * HOUR, 20 * MINUTE)
    assert thread.said == ["<@UNOOR> this still waits for a decision on the request above."]


async def test_while_triage_is_down_only_an_unanswered_request_wakes_an_agent(rig):
    await knowing(rig)
    open_question = await ask_the_room(rig, TO_NOOR)
    rig.model.script.append(ModelError("The server is down."))
    request = await ask_the_room(rig, f"<@{BRAIN}> {QUESTION}", "COPS")
    rig.encoder.loader.state, rig.encoder.loader._load = LoadState.FAILED, _broken
    await later(rig, HOUR, 6 * MINUTE)
    assert said(rig, open_question) == []
    assert [text.split("\n")[0][:14] for text in said(rig, request, "COPS")] == ["Sorry, I could", ANSWER]


async def _broken(on_progress):
    raise ModelError("The encoder is damaged.")


@pytest.mark.parametrize(
    "settings",
    [{"mode": "mentions"}, {"posts_an_hour": 0}, {"quiet_hours": "00:00-24:00"}, {"mode": "shadow"}],
    ids=str,
)
async def test_modes_quotas_and_quiet_hours_apply(rig, settings):
    ts = await ask_the_room(await knowing(rig, **settings), TO_NOOR)
    await later(rig, HOUR, 6 * MINUTE)
    assert said(rig, ts) == []
    assert len(await rig.control.drafts()) == len(rig.model.requests) == (settings == {"mode": "shadow"})


async def test_a_thread_that_stirs_while_the_nudge_is_written_gets_none(rig):
    ts = await ask_the_room(await knowing(rig), TO_NOOR)
    rig.model.gate.clear()
    rig.clock.skipped += 6 * MINUTE
    await rig.parts.engine.sweeper.sweep()
    assert await rig.store.investigations.open()
    await ask_the_room(rig, "hm", user="UNOOR", thread_ts=ts)
    rig.model.gate.set()
    await after_grace(rig, 0)
    assert said(rig, ts) == []


async def test_an_answer_that_brain_may_not_keep_still_counts_as_one(rig):
    await knowing(rig)
    await rig.store.keeping.opt_out("UOLA")
    ts = await ask_the_room(rig, TO_NOOR)
    await ask_the_room(rig, "Priya does", user="UOLA", thread_ts=ts)
    await ask_the_room(rig, "will ping her", thread_ts=ts)
    await later(rig, HOUR, 6 * MINUTE)
    assert said(rig, ts) == []


async def test_a_restart_brings_no_burst_and_nothing_after_six_hours(rig):
    await knowing(rig, spacing_seconds=0)
    for channel in ("CENG", "COPS") * 3:
        ts = await ask_the_room(rig, "<@UNOOR> could you look?", channel)
        await ask_the_room(rig, "on it", channel, "UNOOR", thread_ts=ts)
    rig.clock.skipped += 5.9 * HOUR
    await rig.restart()
    before = len(rig.slack.posts)
    await later(rig, 90, 30)
    assert len(rig.slack.posts) - before <= 1
    rig.clock.skipped += HOUR
    before = len(rig.slack.posts)
    await later(rig, HOUR, 10 * MINUTE)
    assert len(rig.slack.posts) == before


async def test_history_from_before_brain_joined_is_never_nudged(rig):
    rig.slack.write("CENG", "UTHEO", QUESTION, ago=20 * MINUTE)
    await knowing(rig)
    await later(rig, HOUR, 6 * MINUTE)
    assert (rig.slack.posts, rig.model.requests) == ([], [])


NINE = 1_717_405_200  # 09:00 UTC


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("I'll send them by 11", 135),
        ("give me an hour and I'll review", 75),
        ("will disable it in the next half hour", 45),
        ("I'll do it this afternoon", 495),
        ("mine. looking now", 60),
        ("on it", 120),
        ("I'll do it by 8", NEVER),
        ("I'll send it once legal signs off", NEVER),
        ("I'll redo it on Friday", NEVER),
    ],
)
def test_when_a_promise_is_overdue(text, minutes):
    overdue = (overdue_at(Message("C", str(NINE), "U", "N", text), "UTC") - NINE) / MINUTE
    assert promises(text)
    assert overdue == minutes or (minutes == NEVER and overdue > 360)


@pytest.mark.parametrize(
    "text",
    [
        "I'll be honest, I liked it",
        "I'll be back at 11",
        "I'll never doubt you",
        "will you do it?",
        "I'll look fabulous",
    ],
)
def test_what_promises_nothing(text):
    assert not promises(text)


@pytest.mark.parametrize(
    "talk", ["I am building the zeppelin and get errors", "@Theo I run the zeppelin with no flags"]
)
async def test_someone_who_only_talked_about_a_thing_is_not_pointed_to(rig, talk):
    rig.slack.write("COPS", "UNOOR", talk, ago=HOUR)
    await knowing(rig)
    rig.model.default = "NO_ANSWER"
    ts = await ask_the_room(rig, "Does anyone know why the zeppelin leaks?")
    await after_grace(rig)
    await later(rig, 6 * MINUTE)
    assert said(rig, ts) == []


async def test_the_scheduler_sweeps_by_itself(rig, monkeypatch):
    monkeypatch.setattr("brain.app.SWEEP_SECONDS", 0.1)
    ts = await ask_the_room(await knowing(rig), TO_NOOR)
    rig.clock.skipped += 6 * MINUTE
    await until(lambda: said(rig, ts))

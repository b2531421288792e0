"""Scores on demand, marks, last week, schedules, corrections and the log."""

import pytest

from brain.core.clock import DAY
from brain.core.errors import BrainError
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.speaking import OTHER_QUESTION, QUESTION, answers_unprompted, ask_the_room, knowing, why
from tests.support.watching import every_stage_has_looked


async def test_a_message_that_a_rule_decided_is_scored_when_the_operator_looks(rig):
    await knowing(rig, mode="mentions")
    target = f"CENG {await ask_the_room(rig)}"
    assert (await rig.control.decision(target=target))["scores"] is None
    view = await rig.control.decision(target=target, score=True)
    assert (view["action"], view["reason"]) == ("PASS", "a muted room: its mode is mentions")
    assert view["scored_afterwards"]
    assert view["scores"].keys() == view["bars"].keys()
    assert view["scores"]["usefulness"] > view["bars"]["usefulness"]


async def test_a_mark_moves_the_threshold_once_and_can_be_changed_or_taken_back(rig):
    await answers_unprompted(await knowing(rig, mode="shadow"))
    (draft,) = await rig.control.drafts()
    for mark, threshold in (("bad", 54), ("bad", 54), ("good", 48), (None, 50)):
        assert (await rig.control.mark_draft(id=draft["id"], mark=mark))["mark"] == mark
        assert (await rig.control.channel_rules(channel="eng"))[0]["threshold"] == threshold
    with pytest.raises(BrainError, match="good or bad"):
        await rig.control.mark_draft(id=draft["id"], mark="fine")


async def test_last_week_counts_what_each_mode_would_have_said_with_what_was_known_then(rig, slack):
    slack.write("COPS", "UNOOR", "The pager rota is owned by Ola.", ago=20 * DAY)
    asked = "Who owns the pager rota?"
    slack.write("CENG", "UTHEO", asked, ago=9 * DAY)  # not last week
    late = slack.write("CENG", "UTHEO", asked, ago=5 * DAY)
    slack.write("CENG", "UNOOR", "It is Ola.", ago=5 * DAY - 900, thread_ts=late["ts"])
    in_time = slack.write("CENG", "UTHEO", asked, ago=4 * DAY)
    slack.write("CENG", "UNOOR", "It is Ola.", ago=4 * DAY - 10, thread_ts=in_time["ts"])
    slack.write("CENG", "UTHEO", QUESTION, ago=3 * DAY)  # nobody had said it yet
    slack.write("CENG", "UTHEO", OTHER_QUESTION, ago=3600)
    await knowing(rig, mode="mentions")
    entries = len(await rig.reasons())

    week = await rig.control.forecast(channel="eng")
    assert (week["messages"], week["days"]) == (6, 7)
    assert {mode: (n["posts"], n["drafts"]) for mode, n in week["modes"].items()} == {
        "off": (0, 0),
        "mentions": (0, 0),
        "shadow": (0, 2),
        "reserved": (2, 0),
        "eager": (2, 0),
    }
    assert (len(await rig.reasons()), rig.model.requests) == (entries, [])
    await rig.control.set_channel(channel="eng", settings={"posts_an_hour": 0})
    assert (await rig.control.forecast(channel="eng"))["modes"]["eager"]["posts"] == 0


async def test_a_paused_job_waits_can_be_run_by_hand_and_makes_nothing_up(rig):
    rig.clock = FastClock()
    await rig.start()
    await rig.ask_in_slack("CENG", "UNOOR", "remind me every hour to stretch")
    (job,) = await rig.control.jobs()
    await rig.control.pause_job(id=job["id"])
    rig.clock.skipped += 5 * 3600
    await every_stage_has_looked(rig)
    assert [(each["paused"], each["runs"]) for each in await rig.control.jobs()] == [(True, [])]
    resumed = await rig.control.pause_job(id=job["id"], paused=False)
    assert 0 < resumed["next_at"] - rig.clock.now() <= 3600

    await rig.control.pause_job(id=job["id"])
    await rig.control.run_job(id=job["id"])
    await every_stage_has_looked(rig)
    assert [(each["paused"], len(each["runs"])) for each in await rig.control.jobs()] == [(True, 1)]


async def test_a_wakeup_is_paused_run_early_or_cancelled(rig):
    ts = await ask_the_room(await knowing(rig, spacing_seconds=0))
    (wakeup,) = await rig.control.wakeups()
    await rig.control.change_wakeup(id=wakeup["id"], change="pause")
    rig.clock.skipped += 100
    await every_stage_has_looked(rig)
    assert rig.slack.replies("CENG", ts) == []
    await rig.control.change_wakeup(id=wakeup["id"], change="resume")
    await until(lambda: rig.slack.replies("CENG", ts))

    ts = await ask_the_room(rig, OTHER_QUESTION, "COPS")
    await rig.control.change_wakeup(id=(await rig.control.wakeups())[0]["id"], change="run")
    await until(lambda: rig.slack.replies("COPS", ts))

    ts = await ask_the_room(rig, OTHER_QUESTION)
    await rig.control.change_wakeup(id=(await rig.control.wakeups())[0]["id"], change="cancel")
    assert ((await why(rig, ts))["outcome"], await rig.control.wakeups()) == (
        "kept quiet: cancelled by the operator",
        [],
    )


async def test_a_correction_has_the_facts_readers_and_is_what_brain_then_goes_by(brain):
    await brain.ask_in_slack("CHIRE", "UNOOR", "remember that the offer is 94,000 euros")
    (fact,) = await brain.control.facts()
    first = await brain.control.correct(id=fact["id"], text="The offer is 95,000 euros.")
    second = await brain.control.correct(id=first["id"], text="The offer is 96,000 euros.")
    await brain.settled()
    assert await brain.facts(channel="hiring") == ["The offer is 96,000 euros."]
    assert await brain.facts(channel="eng") == await brain.found("offer", channel="eng") == []
    assert "95,000" not in " ".join(await brain.found("offer"))
    await brain.control.ask(text="What is the offer?", channel="hiring")
    assert "96,000" in brain.model.prompts[-1]
    with pytest.raises(BrainError, match="1 to"):
        await brain.control.correct(id=second["id"], text=" ")
    assert await brain.facts() == ["The offer is 96,000 euros."]


async def test_the_log_is_read_from_its_end_and_styles_nothing(brain):
    assert await brain.control.logs() == []
    brain.home.log.write_bytes(b"old\n" * 500_000 + b"\x1b[31mred\xff\r\nlast\n")
    assert await brain.control.logs(lines=3) == ["old", "red\ufffd", "last"]

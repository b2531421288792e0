from datetime import UTC, datetime

import pytest

from brain.engine.jobs.quiet import has_nothing_to_say
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.tools import Thread, calling, opening

HOUR = 3600


@pytest.fixture
async def brain(rig, slack):
    slack.users["UNOOR"]["tz"] = "America/Denver"
    rig.clock = FastClock()
    return await rig.start()


async def later(brain, seconds):
    brain.clock.skipped += seconds
    await brain.parts.engine.dispatcher.fire_due()
    await brain.settled()


def at_top_level(slack, channel="CENG"):
    return [post["text"] for post in slack.posts if post["channel"] == channel and not post.get("thread_ts")]


async def test_a_reminder_comes_by_itself_and_needs_no_model(brain):
    thread = await Thread.ask(brain, "remind me in 1 second to stretch, <!channel>")
    await until(lambda: len(thread.said) == 2)
    assert thread.said[1].startswith("<@UNOOR> Reminder: stretch")
    assert "<!channel>" not in thread.said[1]
    assert (brain.model.requests, await brain.control.jobs()) == ([], [])


async def test_a_reminder_that_fell_in_an_outage_is_posted_once_and_marked_late(brain):
    thread = await Thread.ask(brain, "remind me in 10 minutes to call the bank")
    await brain.settled()
    await brain.stop()
    brain.clock.skipped += 3 * HOUR
    await brain.start()
    await until(lambda: len(thread.said) == 2)
    await brain.restart()
    assert [("Reminder: call the bank" in text, "Late" in text) for text in thread.said] == [
        (False, False),
        (True, True),
    ]
    assert await brain.control.jobs() == []


async def test_a_digest_keeps_its_local_time_through_a_run_by_hand_a_restart_and_the_clocks(brain, slack, monkeypatch):
    def utc(text):
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()

    thread = await Thread.ask(brain, "write a digest on weekdays at 09:15")
    assert "every weekday at 09:15 (America/Denver)" in await thread.answer()
    async with brain.store.transaction():
        await brain.store.jobs.move_on(1, utc("2037-03-06 16:15"))  # a Friday, two days before the clocks change
    await later(brain, utc("2037-03-05 20:00") - brain.clock.now())
    await brain.control.run_job(id=1)
    await until(lambda: at_top_level(slack))
    await brain.restart()
    for due in ("2037-03-06 16:15", "2037-03-09 15:15"):
        (job,) = await brain.control.jobs()
        assert (job["next_at"], job["when"].count("09:15")) == (utc(due), 2)
        await later(brain, utc(due) - brain.clock.now())
    assert len(at_top_level(slack)) == 3
    assert "Late" not in repr(at_top_level(slack))


async def test_a_quiet_run_posts_nothing_and_an_alert_that_quotes_the_signal_is_posted(brain, slack):
    await (await Thread.ask(brain, "every hour, check for failed backups")).answer()
    alert = "The log says NOTHING_TO_REPORT, but the backup failed."
    brain.model.script.extend(["nothing_to_report.", "**NOTHING TO REPOR**", alert])
    for _ in range(3):
        await later(brain, HOUR)
    (post,) = at_top_level(slack)
    assert "but the backup failed." in post
    (job,) = await brain.control.jobs()
    assert [run["outcome"] for run in job["runs"]] == ["nothing to say", "nothing to say", "posted"]


@pytest.mark.parametrize("text", ["Nothing to report, except that db-2 is down", "Something to report", "No"])
def test_anything_beside_the_signal_is_said(text):
    assert not has_nothing_to_say(text)


@pytest.mark.parametrize("change", [{"deleted": True}, {"is_restricted": True}])
async def test_a_job_runs_with_its_owners_present_rights(brain, slack, change):
    await (await Thread.ask(brain, "every hour, write a haiku")).answer()
    slack.users["UNOOR"] |= change
    await slack.emit({"type": "user_change", "user": slack.users["UNOOR"]})
    await brain.taken_in()
    await later(brain, HOUR)
    assert (brain.model.requests, at_top_level(slack)) == ([], [])


async def test_a_job_reads_as_its_destination(brain):
    await brain.say("CHIRE", "UNOOR", "The offer for the architect is quokkaberry")
    for channel in ("CENG", "DNOOR"):
        await (
            await Thread.ask(brain, "every hour, tell me what the offer for the architect is", channel=channel)
        ).answer()
    await later(brain, HOUR)
    assert sorted("quokkaberry" in prompt for prompt in brain.model.prompts) == [False, True]


async def test_jobs_are_listed_under_the_audience_and_cancelled_only_by_their_owner(brain):
    await (await Thread.ask(brain, "remind me tomorrow to resign", channel="DNOOR")).answer()
    assert "resign" not in await (await Thread.ask(brain, "list my reminders")).answer()
    assert "resign" in await (await Thread.ask(brain, "list my reminders", channel="DNOOR")).answer()
    assert "You have no" in await (await Thread.ask(brain, "cancel reminder 1", user="UTHEO")).answer()
    assert await (await Thread.ask(brain, "cancel reminder 1")).answer() == "Cancelled reminder 1."
    assert await brain.control.jobs() == []


async def test_a_job_goes_with_its_request(brain, slack):
    thread = await Thread.ask(brain, "remind me tomorrow to buy quokkaberry")
    await thread.answer()
    await slack.delete("CENG", thread.ts)
    await until(lambda: not brain.on_disk("quokkaberry"))
    await later(brain, 48 * HOUR)
    assert "Reminder" not in repr(slack.posts)


@pytest.mark.parametrize(
    ("user", "words", "told"),
    [("USAM", "remind me tomorrow to ask", "Only full members"), ("UNOOR", "every minute, post a joke", "15 minutes")],
)
async def test_what_is_refused_says_why(brain, slack, user, words, told):
    await slack.join("CENG", "USAM")
    assert told in await (await Thread.ask(brain, words, user=user)).answer()
    assert await brain.control.jobs() == []


async def test_a_model_sets_a_job_only_through_a_card(brain):
    steps = [opening("schedule"), calling("set_reminder", text="Bank anrufen", when="tomorrow at 9"), "Erledigt."]
    thread = await Thread.ask(brain, "erinnere mich morgen an die Bank", *steps)
    assert "09:00 (America/Denver)" in (await thread.card())["shown"]
    await thread.click("Approve")
    assert [job["text"] for job in await brain.control.jobs()] == ["Bank anrufen"]

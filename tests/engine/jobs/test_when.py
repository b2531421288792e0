from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.engine.jobs.wording import CancelJobs, ListJobs, NewJob, RunJob, errand_in
from brain.store.jobs import JobKind
from brain.tools.schedules.when import UnclearTime, schedule_of

DENVER = "America/Denver"


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(DENVER)).timestamp()


NOW = at("2027-03-11 10:00")  # a Thursday, three days before the clocks change


def firings(words, now=NOW, most=3):
    schedule, found = schedule_of(words, now, DENVER), []
    while len(found) < most and (now := schedule.next_after(now)):
        found.append(f"{datetime.fromtimestamp(now, ZoneInfo(DENVER)):%m-%d %H:%M}")
    return found


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("in 20 minutes", "03-11 10:20"),
        ("in half an hour", "03-11 10:30"),
        ("in 1 hour and 15 mins", "03-11 11:15"),
        ("in 2h", "03-11 12:00"),
        ("in a week", "03-18 10:00"),
        ("in 2 days at 8am", "03-13 08:00"),
        ("at 3", "03-11 15:00"),
        ("at 9", "03-12 09:00"),
        ("at 03:00", "03-12 03:00"),
        ("Tomorrow", "03-12 09:00"),
        ("tomorrow afternoon", "03-12 14:00"),
        ("tonight at 9", "03-11 21:00"),
        ("on Monday at noon", "03-15 12:00"),
        ("thursday at 9:30 a.m.", "03-18 09:30"),
        ("on 1 April at 12am", "04-01 00:00"),
        ("March 20th, 2027, 5pm", "03-20 17:00"),
        ("2027-05-01T08:30:00", "05-01 08:30"),
        ("on the 5th", "04-05 09:00"),
        ("at 18:00 UTC", "03-11 11:00"),
        ("tomorrow at 17:00 Europe/Berlin", "03-12 09:00"),
        ("on weekdays at 09:15", "03-12 09:15, 03-15 09:15, 03-16 09:15"),
        ("every mon, wed and fri at 4pm", "03-12 16:00, 03-15 16:00, 03-17 16:00"),
        ("every monday to wednesday", "03-15 09:00, 03-16 09:00, 03-17 09:00"),
        ("daily at 9 and 17:00", "03-11 17:00, 03-12 09:00, 03-12 17:00"),
        ("every evening", "03-11 18:00, 03-12 18:00, 03-13 18:00"),
        ("hourly", "03-11 11:00, 03-11 12:00, 03-11 13:00"),
        ("every 30 minutes", "03-11 10:30, 03-11 11:00, 03-11 11:30"),
        ("every 12 hours on weekends", "03-13 00:00, 03-13 12:00, 03-14 00:00"),
        ("every other friday at 10", "03-12 10:00, 03-26 10:00, 04-09 10:00"),
        ("every 2 days", "03-12 09:00, 03-14 09:00, 03-16 09:00"),
        ("every week on tuesday", "03-16 09:00, 03-23 09:00, 03-30 09:00"),
        ("on the last day of every month", "03-31 09:00, 04-30 09:00, 05-31 09:00"),
        ("every month on the 15th", "03-15 09:00, 04-15 09:00, 05-15 09:00"),
        ("the first monday of each month at 8", "04-05 08:00, 05-03 08:00, 06-07 08:00"),
    ],
)
def test_plain_words_become_times_in_the_askers_zone(words, expected):
    assert firings(words) == expected.split(", ")


def test_a_daily_job_runs_once_on_the_days_when_the_clocks_change():
    assert firings("daily at 1:30am", at("2027-11-06 12:00"), 2) == ["11-07 01:30", "11-08 01:30"]
    assert [day[:5] for day in firings("daily at 2:30am", at("2027-03-13 12:00"), 2)] == ["03-14", "03-15"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("whenever", "can't tell"),
        ("today at 8am", "has passed"),
        ("on 30 February", "no such date"),
        ("at 25:00", "no such date"),
        ("in 9999 weeks", "five years"),
        ("tomorrow on friday", "more than one"),
        ("at 9 europe/atlantis", "time zone"),
    ],
)
def test_a_bad_time_is_refused_with_its_cause(words, cause):
    with pytest.raises(UnclearTime, match=cause):
        schedule_of(words, NOW, DENVER)


PIECES = (
    "every|in|at 9|0 days|999999 weeks|0.5 s|3 days|90 minutes|on the 99th|the 0th of every month|monthly|"
    "weekends|friday|noon|other|utc|31 feb|hourly|5th friday of each month"
)


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=5))
def test_any_words_give_a_time_to_come_or_a_refusal(pieces):
    try:
        schedule = schedule_of(" ".join(pieces), NOW, DENVER)
    except UnclearTime:
        return
    assert schedule.next_after(NOW) > NOW


@pytest.mark.parametrize(
    ("request_", "errand"),
    [
        ("remind me in 20 minutes to call Ana", NewJob(JobKind.REMINDER, "call Ana", "in 20 minutes")),
        ("Can you remind me to call Ana tomorrow at 3pm?", NewJob(JobKind.REMINDER, "call Ana", "tomorrow at 3pm")),
        ("remind me tomorrow to call Ana at 3pm", NewJob(JobKind.REMINDER, "call Ana", "tomorrow at 3pm")),
        ("at 14:00, remind me that the oven is on", NewJob(JobKind.REMINDER, "the oven is on", "at 14:00")),
        ("remind me in an hour to book it for Friday", NewJob(JobKind.REMINDER, "book it for Friday", "in an hour")),
        (
            "every weekday at 9:15 post a digest of #eng",
            NewJob(JobKind.TASK, "post a digest of #eng", "every weekday at 9:15"),
        ),
        ("send me a digest on weekdays at 09:15", NewJob(JobKind.TASK, "send me a digest", "on weekdays at 09:15")),
        ("check the backups every hour", NewJob(JobKind.TASK, "check the backups", "every hour")),
        ("list my reminders", ListJobs()),
        ("cancel reminder #3", CancelJobs(3, "", JobKind.REMINDER)),
        ("run job 2 now", RunJob(2)),
        ("remind me who is on call tomorrow", None),
        ("remind me of the wifi password", None),
        ("who is on call every Monday at 9?", None),
        ("every Monday we have a standup", None),
        ("list what we do every Monday at 9", None),
    ],
)
def test_which_requests_are_about_jobs(request_, errand):
    assert errand_in(request_) == errand

"""Times, recurrences and plain words, with no store."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import assume, given
from hypothesis import strategies as st

from brain.engine.jobs.wording import errand_in
from brain.tools.action import ToolError
from brain.tools.calendar.dictation import call_in
from brain.tools.calendar.group import CalendarGroup
from brain.tools.calendar.occurrences import DAWN, DUSK, occurrences
from brain.tools.calendar.planning import Asked, timing_for
from brain.tools.calendar.repeats import in_words
from brain.tools.calendar.rules import DAY_CODES, checked, first_of, starts
from brain.tools.calendar.times import period_of

NOW = datetime(2031, 1, 8, 17, 0, tzinfo=UTC).timestamp()  # a Wednesday, 10:00 in Denver
DENVER = "America/Denver"


def made(when, end="", repeat="", zone="", old=None):
    return timing_for(Asked(when, end, repeat, zone), NOW, DENVER, old)


def first(timing, count, zone=DENVER, form="%Y-%m-%d %H:%M"):
    found = islice(occurrences(timing, DAWN, DUSK, zone), count)
    return [datetime.fromtimestamp(each.start, ZoneInfo(zone)).strftime(form) for each in found]


@pytest.mark.parametrize(
    ("when", "end", "start", "hours"),
    [
        ("2031-03-14T09:00", "", "2031-03-14 09:00", 1),
        ("2031-03-14 09:00:00", "2031-03-14T11:30", "2031-03-14 09:00", 2.5),
        ("2031-03-14T09:00:00Z", "PT1H30M", "2031-03-14 03:00", 1.5),
        ("2031-03-14T09:00+01:00", "45m", "2031-03-14 02:00", 0.75),
        ("2031-03-14T09:00 Europe/Berlin", "10:30", "2031-03-14 02:00", 1.5),
        ("Friday at 3", "1h30m", "2031-01-10 15:00", 1.5),
        ("Friday 10 January, 7-9pm", "", "2031-01-10 19:00", 2),
        ("tomorrow 11-1pm", "", "2031-01-09 11:00", 2),
        ("tomorrow from 9 to 5", "", "2031-01-09 09:00", 8),
        ("tomorrow at 9 for 20 minutes", "", "2031-01-09 09:00", 1 / 3),
        ("friday at 22:00", "2:00", "2031-01-10 22:00", 4),
        ("Friday at 14:00 until Saturday at noon", "", "2031-01-10 14:00", 22),
        ("9:30", "", "2031-01-09 09:30", 1),
        ("in 90 minutes", "", "2031-01-08 11:30", 1),
        ("in two weeks", "", "2031-01-22 00:00", 24),
        ("today", "", "2031-01-08 00:00", 24),
        ("3-5 February", "", "2031-02-03 00:00", 72),
        ("2031-02-03 to 2031-02-04", "", "2031-02-03 00:00", 48),
        ("2031-03-09", "", "2031-03-09 00:00", 23),
        ("2031-03-09T01:30", "03:30", "2031-03-09 01:30", 1),
    ],
)
def test_times_are_read_in_iso_or_english_in_the_askers_zone(when, end, start, hours):
    (only,) = occurrences(timing := made(when, end), DAWN, DUSK, DENVER)
    assert (first(timing, 2), (only.end - only.start) / 3600) == ([start], pytest.approx(hours))


@pytest.mark.parametrize(
    ("when", "repeat", "days", "words"),
    [
        ("monthly on the 31st at 9", "", "31.01 28.02 31.03 30.04", "every month on the last day"),
        ("2031-01-31 09:00", "monthly", "31.01 28.02 31.03 30.04", "every month on the last day"),
        ("2031-01-30", "monthly", "30.01 28.02 30.03 30.04", "every month on the 30th or the last day"),
        ("2031-01-31", "FREQ=MONTHLY", "31.01 31.03 31.05 31.07", "every month on the 31st, if it has one"),
        ("29 February", "yearly", "29.02 28.02 28.02 28.02", "every year on the last day of Feb"),
        ("every other Tuesday at 9", "", "14.01 28.01 11.02 25.02", "every 2 weeks on Tuesday"),
        ("every weekday 9:15-9:30", "", "09.01 10.01 13.01 14.01", "every weekday"),
        ("the last Friday of every month", "", "31.01 28.02 28.03 25.04", "every month on the last Friday"),
        ("2031-01-15", "quarterly", "15.01 15.04 15.07 15.10", "every 3 months on the 15th"),
        ("Friday at 9", "weekly, 3 times", "10.01 17.01 24.01", "every Friday until 24 Jan 2031"),
        ("every Monday at 9 until 20 January", "", "13.01 20.01", "every Monday until 20 Jan 2031"),
        ("every Monday at 9 for 3 weeks", "", "13.01 20.01 27.01", "every Monday until 2 Feb 2031"),
        ("daily at 8 starting 1 March", "", "01.03 02.03 03.03 04.03", "every day"),
        ("2031-01-10T09:00", "FREQ=DAILY;UNTIL=20310111T160000Z", "10.01 11.01", "every day until 11 Jan 2031"),
    ],
)
def test_an_event_repeats_as_it_was_asked_to(when, repeat, days, words):
    timing = made(when, repeat=repeat)
    assert (first(timing, 4, form="%d.%m"), in_words(timing)) == (days.split(), words)
    assert (timing.days, timing.seconds) in ((1, 0), (0, 3600), (0, 900))


def test_nine_oclock_stays_nine_when_the_clocks_change():
    timing = made("2031-03-08 09:00", repeat="daily")
    assert first(timing, 2, form="%H:%M") == ["09:00", "09:00"]
    assert first(timing, 2, "UTC", "%H:%M") == ["16:00", "15:00"]


def test_a_skipped_time_comes_an_hour_later_and_a_repeated_one_once():
    assert first(made("2031-03-08T02:30", repeat="daily"), 3, form="%H:%M") == ["02:30", "03:30", "02:30"]
    assert first(made("2031-03-09T01:00", repeat="hourly"), 3, form="%H:%M") == ["01:00", "03:00", "04:00"]
    assert first(made("2031-11-02T01:30", repeat="daily"), 2, "UTC") == ["2031-11-02 07:30", "2031-11-03 08:30"]
    assert first(made("2031-11-02T01:30-07:00"), 1, "UTC") == ["2031-11-02 08:30"]


@pytest.mark.parametrize(
    ("when", "zone", "seen"), [("2031-06-01", "", "00:00"), ("2031-06-01 08:00", "floating", "08:00")]
)
def test_all_day_and_floating_events_are_the_same_on_every_wall(when, zone, seen):
    for reader in ("Pacific/Auckland", "Pacific/Honolulu"):
        assert first(made(when, zone=zone), 1, reader) == [f"2031-06-01 {seen}"]


@pytest.mark.parametrize("zone", ["europe/berlin", "CET", "W. Europe Standard Time", "Berlin"])
def test_a_zone_is_known_by_its_usual_names(zone):
    assert made("2031-06-01 09:00", zone=zone).zone == "Europe/Berlin"


def test_a_series_is_moved_by_the_readers_clock_and_keeps_its_own_and_its_exceptions():
    old = made("2031-01-13 17:00", "30m", "weekly", "Europe/Berlin")
    old = old.but(skipped=(old.start + timedelta(7),))
    later = made("at 10:00", old=old)
    assert first(later, 2, "Europe/Berlin") == ["2031-01-13 18:00", "2031-01-27 18:00"]
    assert (later.zone, later.seconds) == ("Europe/Berlin", 1800)
    assert first(made("14 January", old=old), 2, "Europe/Berlin") == ["2031-01-14 17:00", "2031-01-21 17:00"]
    assert first(made("", repeat="until 27 January", old=old), 9, form="%d") == ["13", "27"]
    assert first(made("", repeat="never", old=old), 2, "Europe/Berlin") == ["2031-01-13 17:00"]
    assert first(made("", repeat="daily", old=old), 2, "Europe/Berlin") == ["2031-01-13 17:00", "2031-01-14 17:00"]


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        (("2031-02-30",), "no such date"),
        (("29 February 2031 at 9",), "no such date"),
        (("tomorrow at 25:00",), "no such date"),
        (("2031-01-10T09:61",), "no such date"),
        (("0001-01-01T00:00+14:00",), "no such date|from the year"),
        (("9999-12-31",), "from the year 1600"),
        (("3/4/2031",), "can't tell when"),
        (("soonish " * 5000,), "can't tell when"),
        (("",), "can't tell when"),
        (("Monday 10 January",), "is a Friday"),
        (("tomorrow at 9 and 10:00",), "more than one time"),
        (("2031-01-10 09:00", "2031-01-09 09:00"), "ends after it starts"),
        (("2031-01-10", "2 hours"), "whole days"),
        (("2031-01-10 09:00", "", "now and then"), "how that repeats"),
        (("2031-01-10 09:00", "", "every 5 minutes"), "whole hours"),
        (("2031-01-10 09:00", "", "FREQ=SECONDLY"), "at most once an hour"),
        (("2031-01-10 09:00", "", "FREQ=DAILY;INTERVAL=0"), "INTERVAL is wrong"),
        (("2031-01-10 09:00", "", "FREQ=DAILY;COUNT=999999999"), "10,000 times"),
        (("2031-01-10 09:00", "", "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"), "matches no day"),
        (("2031-01-10 09:00", "", "FREQ=YEARLY;BYMONTH=5;BYMONTHDAY=3;BYSETPOS=3"), "matches no day"),
        (("2031-01-10 09:00", "", "FREQ=HOURLY;BYMINUTE=0,1,2"), "24 times a day"),
        (("2031-01-10 09:00", "", "weekly until 2030-01-01"), "before it first"),
        (("2031-01-10 09:00", "2031-06-01", "weekly"), "beyond its next occurrence"),
        (("2031-01-10 09:00", "", "daily starting 1 March"), "not as how it repeats"),
        (("3-5 March 9-17",), "more than one end"),
        (("monthly on the 45th",), "wrong|no such"),
        (("2031-01-10 09:00", "", "", "Mars/Olympus"), "no time zone called"),
        (("2031-01-10 09:00", "", "", "../../etc/passwd"), "no time zone called"),
    ],
)
def test_a_bad_time_is_refused_in_a_sentence(asked, told):
    with pytest.raises(ToolError, match=told):
        made(*asked)


_WORDS = (
    "at on from to until for every other monthly yearly daily hourly the last 31st 0th 0 9 99 9:15 24:00 7-9pm noon "
    "friday mondays weekdays february 29 2031-02-28 2199-12-31 3-5 in 999999 weeks days hours times all day utc , -"
)
_SAID = st.lists(st.sampled_from(_WORDS.split()), max_size=5).map(" ".join)


@given(_SAID, _SAID, _SAID)
def test_no_words_break_the_reading_of_times(when, end, repeat):
    for asked in ((when,), ("friday 9:00", end), ("friday", "", repeat), (f"friday {when}",)):
        try:
            assert first(made(*asked), 2)
        except ToolError as refusal:
            assert str(refusal).endswith(".")


def _some(name, values):
    listed = st.lists(st.sampled_from(values), min_size=1, max_size=3, unique=True)
    return st.just("") | listed.map(lambda each: f";{name}={','.join(map(str, each))}")


@given(
    st.sampled_from(["DAILY", "WEEKLY", "MONTHLY", "YEARLY"]),
    st.sampled_from([1, 2, 3, 5]),
    st.tuples(_some("BYDAY", DAY_CODES), _some("BYMONTH", range(1, 13)), _some("BYHOUR", [0, 9, 23])).map("".join),
    st.sampled_from(["", ";WKST=SU", ";BYMONTHDAY=-1,13", ";BYSETPOS=-1"]),
    st.integers(0, 800),
    st.integers(0, 900),
)
def test_a_rule_gives_what_dateutil_gives_walking_from_its_start(frequency, interval, by, more, began, skip):
    rule, start = f"FREQ={frequency};INTERVAL={interval}{by}{more}", first_of(2030) + timedelta(began, hours=9)
    since, until = start + timedelta(7 + skip), start + timedelta(skip + 500)
    try:
        checked(rule, start)
    except ToolError:
        assume(False)
    assert list(starts(rule, start, since, until)) == rrulestr(rule, dtstart=start).between(since, until, inc=True)


@pytest.mark.parametrize(
    ("words", "day", "days"),
    [
        ("", "01-08", 14),
        ("wednesday", "01-08", 1),
        ("next week", "01-13", 7),
        ("this month", "01-01", 31),
        ("the next 3 days", "01-08", 3),
        ("February", "02-01", 28),
        ("2031-03-01 to 2031-03-10", "03-01", 10),
    ],
)
def test_an_agendas_period_is_read(words, day, days):
    found, length = period_of(words, NOW, DENVER)
    assert (found.isoformat(), length) == (f"2031-{day}", days)


@pytest.mark.parametrize(
    ("said", "tool", "arguments"),
    [
        ("What's on the calendar this week?", "list", {"when": "this week"}),
        ("could you show me the agenda for tomorrow, please", "list", {"when": "tomorrow"}),
        ("when is the offsite on the calendar?", "list", {"event": "offsite"}),
        ("show event 12", "list", {"event": 12}),
        ("add Design review to the calendar on Friday at 15:00", "add", ["Design review", "on Friday at 15:00"]),
        ("put weekly sync every Monday 9-9:30 on our calendar", "add", ["weekly sync", "every Monday 9-9:30"]),
        ("add an event: Lunch with May, tomorrow at noon", "add", ["Lunch with May", "tomorrow at noon"]),
        ('create an event "All hands on Monday" for 3 March', "add", ["All hands on Monday", "3 March"]),
        ("add Launch to the calendar for 30 February", "add", ["Launch", "30 February"]),
        (
            "add Audit to the calendar monthly on the 31st at 9 and wake Ada to check the invoices",
            "add",
            ["Audit", "monthly on the 31st at 9", "Ada", "check the invoices"],
        ),
        ("cancel event 3", "cancel", {"event": 3}),
        ("cancel event #3 on Friday", "cancel", {"event": 3, "on": "on Friday"}),
        ("skip event 3", "cancel", {"event": 3, "on": "next"}),
        ("remove the design review from the calendar", "cancel", {"event": "design review"}),
        ("move event 3 to Monday at 10", "change", {"event": 3, "when": "Monday at 10"}),
        ("move event 3 on Friday to 16:00", "change", {"event": 3, "on": "on Friday", "when": "16:00"}),
    ],
)
def test_plain_words_make_one_call(said, tool, arguments):
    if isinstance(arguments, list):
        arguments = dict(zip(("title", "when", "agent", "brief"), arguments, strict=False))
    assert call_in(said) == (f"{tool}_event{'s' * (tool == 'list')}", arguments)
    assert errand_in(said) is None


@pytest.mark.parametrize(
    "said",
    [
        "the calendar service is down",
        "remind me on Friday to look at the calendar",
        "every Monday at 9, post the agenda",
        "what's on the agenda for the board meeting?",
        "add an event handler for Friday",
        "add dark mode to the calendar app tomorrow",
        "add a week view to the calendar",
        "put that on the calendar for Friday",
        "cancel event 3 if it rains",
        "cancel reminder 3",
        "is there anything on the calendar?",
        "remove tomorrow's standup from the calendar",
        "list events from the audit log",
    ],
)
def test_a_request_about_something_else_is_left_alone(said):
    assert call_in(said) is None


def test_in_a_thread_the_agenda_is_taken_for_a_meetings():
    assert (bool(call_in("show the agenda")), call_in("show the agenda", in_thread=True)) == (True, None)


def test_the_tools_open_for_a_small_model_only_on_the_subject():
    asked = (
        "book a follow-up next Tuesday",
        "is the offsite on the calendar?",
        "the calendar service is down",
        "add an event handler",
    )
    assert [bool(CalendarGroup.cue.search(each)) for each in asked] == [True, True, False, False]

"""Importing and exporting .ics files."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import icalendar
import pytest
import recurring_ical_events
from hypothesis import given
from hypothesis import strategies as st

from brain.core.audience import OPERATOR
from brain.core.errors import BrainError
from brain.core.ics_file import saved
from brain.tools.action import ToolError
from brain.tools.calendar.ics_reading import series_in
from brain.tools.calendar.ics_zones import shifts_of
from brain.tools.calendar.occurrences import DUSK, bounds_of, occurrences
from brain.tools.calendar.zones import defined
from tests.support.calendars import APPLE, GOOGLE, OUTLOOK, act, calendar, event, outlook_zone, shown, take_in

AT_NINE = "DTSTART:20370105T090000Z"
EXPECTED = [
    "01-30T09:00 Payroll",
    "02-28T09:00 Payroll",
    "03-02T14:00 Planning",
    "03-07T17:00 Café",
    "03-08T16:00 Café",
    "03-09T13:00 Planning",
    "03-24T18:00 Planning (late)",
    "03-28T07:00 Handover",
    "03-29T06:00 Handover",
    "03-30T08:00 Payroll",
    "04-01T01:00 Flight",
    "04-05T08:00 Stretch",
    "04-06T09:00 Stretch",
    "06-04 Bins",
    "06-12 Bins",
    "06-18 Bins",
]


@pytest.fixture
async def control(alone):
    async with alone.assembled():
        yield alone.control


def entries(data):
    return [series.entry(None) for series in series_in(data)]


async def test_the_three_programs_files_import_and_importing_again_doubles_nothing(control):
    assert [(await take_in(control, data))["added"] for data in (GOOGLE, OUTLOOK, APPLE)] == [2, 3, 3]
    assert await shown(control) == EXPECTED
    again = await take_in(control, GOOGLE + OUTLOOK + APPLE)
    assert (again["unchanged"], again["problems"], await shown(control)) == (8, [], EXPECTED)
    planning, flight = [await control.calendar_event(id=number, zone="UTC") for number in (1, 7)]
    assert planning["notes"] == "Bring numbers, not slides.\nDial in from anywhere"
    assert (flight["end"], flight["place"]) == ("2037-04-01T14:00:00+00:00", "Gate 4, Terminal 2")
    assert [await shown(control, f"{year}-01-01") for year in (2036, 2040)] == [[], ["02-29 Birthday"]]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + GOOGLE,
        GOOGLE.decode().encode("utf-16"),
        GOOGLE.decode().encode("utf-16-be"),
        GOOGLE.decode().encode("cp1252"),
        GOOGLE.replace(b"\r\n", b"\n").rstrip(),
        GOOGLE.replace(b"\r\n", b"\r"),
        b"\n\n" + GOOGLE.replace(b"\r\n", b"\r\n\r\n"),
        GOOGLE.replace(b"\xc3\xa9", b"\xc3\r\n\t\xa9"),
        GOOGLE.replace(b"BEGIN:VEVENT", b"begin:vevent ").replace(b"DTSTART;TZID", b"dtstart;tzid"),
    ],
    ids=["bom", "utf-16", "no mark", "windows", "lf", "cr", "blank lines", "fold in a letter", "case"],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert entries(saved) == entries(GOOGLE)


async def test_two_files_may_mean_different_things_by_one_zones_name(control):
    for uid, winter, summer in (("a", "+0100", "+0200"), ("b", "-0500", "-0400")):
        zone = outlook_zone("Customized Time Zone", winter, summer)
        await take_in(control, calendar(event(uid, uid, "DTSTART;TZID=Customized Time Zone:20370701T090000"), zone))
    assert await shown(control) == ["07-01T07:00 a", "07-01T13:00 b"]
    a, b = entries((await act(control, "export_events"))["ics"].encode())
    assert [next(occurrences(each.timing, 0, DUSK)).start % 86400 / 3600 for each in (a, b)] == [7, 13]


@pytest.mark.parametrize(
    "name", ["/mozilla.org/20070129_1/Europe/Berlin", '"(UTC+01:00) Amsterdam, Berlin, Bern"', "Romance Standard Time"]
)
def test_a_zone_that_the_file_only_names_is_found(name):
    (entry,) = entries(calendar(event("a", "A", f"DTSTART;TZID={name}:20370701T090000")))
    assert next(occurrences(entry.timing, 0, DUSK)).start == datetime(2037, 7, 1, 7, tzinfo=UTC).timestamp()


async def test_a_newer_file_updates_moves_one_occurrence_or_cancels_and_an_older_one_does_nothing(control):
    def version(title, sequence, *more, head=""):
        return calendar(event("a", title, f"SEQUENCE:{sequence}", *more), head=head)

    twice = (AT_NINE, "RRULE:FREQ=DAILY;COUNT=2")
    await take_in(control, version("Old", 1, *twice))
    assert (await take_in(control, version("New", 2, *twice)))["updated"] == 1
    assert (await take_in(control, version("Old", 1, *twice)))["unchanged"] == 1
    await take_in(control, version("Moved", 3, "RECURRENCE-ID:20370106T090000Z", "DTSTART:20370107T100000Z"))
    assert await shown(control) == ["01-05T09:00 New", "01-07T10:00 Moved"]
    assert (await take_in(control, version("New", 4, head="METHOD:CANCEL")))["cancelled"] == 1
    assert await shown(control) == []


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        (["DTSTART:20370230T090000Z"], "DTSTART is no date"),
        (["DTEND:20370105T090000Z"], "no DTSTART"),
        (["DTSTART:00010101T000000Z"], "from the year 1600"),
        ([AT_NINE, "DTEND:20360105T090000Z"], "ends before"),
        ([AT_NINE, "DURATION:P99999999999999W"], "DURATION"),
        (["DTSTART;TZID=Nowhere:20370105T090000"], "“Nowhere” is not known"),
        (["DTSTART;TZID=Spinning:20370105T090000"], "definition of its time zone"),
        ([AT_NINE, "RRULE:FREQ=SECONDLY"], "once an hour"),
        ([AT_NINE, "RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"], "matches no day"),
        ([AT_NINE, "RRULE:FREQ=DAILY;COUNT=2000000000"], "10,000 times"),
        ([AT_NINE, "EXDATE:" + ",".join(["20370105T090000Z"] * 5001)], "5,000 exceptions"),
        ([AT_NINE, "BEGIN:VALARM"], "lacks an END"),
    ],
)
def test_a_damaged_event_is_named_and_the_others_are_read(lines, told):
    zone = outlook_zone("Spinning", "+0100", "+0200").replace("YEARLY", "SECONDLY")
    bad, good = series_in(calendar(event("bad", "Bad one", *lines), event("good", "Good", AT_NINE), zone))
    assert (bad.name, told in bad.fault) == ("“Bad one” at line 3", True)
    assert (good.fault, good.entry(None).title) == ("", "Good")


async def test_a_damaged_file_gets_a_clear_error_and_changes_nothing(control):
    for data, told in (
        (b"", "not an .ics file"),
        (bytes(range(256)) * 50, "not an .ics file"),
        (b"PK\x03\x04", "it is a zip"),
        (GOOGLE[:-40], "cut short"),
        (calendar("BEGIN:X\n" * 10_000), "nested too deeply"),
        (calendar("BEGIN:VEVENT\n" * 20_001), "more than 20,000 events"),
        (b" " * 30_000_001, "limit of 30 MB"),
        (calendar(event("a", "Only one", "DTSTART:soon")), "(?s)Nothing was imported.*Only one"),
    ):
        with pytest.raises(BrainError, match=told):
            await take_in(control, data)
    done = await take_in(control, calendar(event("a", "Bad", "DTSTART:soon"), event("b", "\x1b[31mGood", AT_NINE)))
    assert (len(done["problems"]), await shown(control)) == (1, ["01-05T09:00 Good"])


@given(
    st.sampled_from([GOOGLE, OUTLOOK, APPLE]),
    st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(b'09-:;,"\\\n Z')), max_size=6),
)
def test_no_damage_breaks_the_reading_of_a_file(sound, damage):
    data = bytearray(sound)
    for at, byte in damage:
        data[at % len(data)] = byte
    try:
        found = [series.entry(None) for series in series_in(bytes(data)) if not series.fault]
    except ToolError as refusal:
        assert "file" in str(refusal)
    else:
        for entry in filter(None, found):
            since, until = bounds_of(entry.timing)
            assert all(since <= each.start <= until for each in occurrences(entry.timing, 2.11e9, 2.13e9))


async def test_an_export_comes_back_the_same_and_means_the_same_to_another_program(control, alone):
    await take_in(control, GOOGLE + OUTLOOK + APPLE)
    await act(
        control,
        "add_event",
        title="Close; books, \\ all",
        when="2037-01-31 09:00",
        repeat="monthly, 4 times",
        zone="Sydney",
    )
    await act(control, "add_event", title="Rent", when="2037-01-29", repeat="monthly, 3 times")
    await act(control, "add_event", title="Night", when="2037-10-25T01:30", end="2 hours", zone="Berlin")
    await act(control, "change_event", event=9, on="2037-03-30T22:00Z", when="2037-04-02T03:00Z", title="Late close")
    text = (await act(control, "export_events"))["ics"]
    assert entries(text.encode()) == [each.entry for each in await alone.store.calendar.every(OPERATOR)]

    def named(part):
        at = part.start
        at = at.astimezone(UTC) if getattr(at, "tzinfo", None) else at
        return f"{at.isoformat()[5:16]} {part['SUMMARY']}"

    theirs = icalendar.Calendar.from_ical(text)
    assert sorted(map(named, recurring_ical_events.of(theirs).at(2037))) == sorted(await shown(control))
    assert {"02-27T22:00 Close; books, \\ all", "02-28 Rent"} < set(await shown(control))
    assert theirs.get_missing_tzids() <= {"UTC"}


@pytest.mark.parametrize(
    "zone", ["America/New_York", "Australia/Lord_Howe", "Asia/Jerusalem", "America/Sao_Paulo", "Asia/Tokyo"]
)
def test_an_exported_zone_has_the_real_zones_offsets(zone):
    real, exported = ZoneInfo(zone), defined(shifts := shifts_of(zone, 2005, 2031))
    for at in range(1_105_000_000, 2_500_000_000, 170_011):
        assert datetime.fromtimestamp(at, exported).utcoffset() == datetime.fromtimestamp(at, real).utcoffset()
    assert zone != "America/New_York" or sum(bool(each.onsets.rule) for each in shifts) == 2


async def test_a_file_makes_no_event_wake_an_agent_and_changes_none_that_does(control):
    await act(control, "add_event", title="Audit", when="2037-01-05T09:00Z", brief="Check the invoices")
    text = (await act(control, "export_events"))["ics"]
    assert "invoices" not in text
    done = await take_in(control, text.replace("20370105", "20370106").encode() + GOOGLE)
    assert "wakes an agent" in done["problems"][0]
    found = (await control.agenda(when="2037-01-01", days=365, zone="UTC"))["occurrences"]
    assert [view["start"][:10] for view in found if view["wakes"]] == ["2037-01-05"]


async def test_private_events_stay_private_through_an_import_and_an_export_which_is_audited(brain):
    control = brain.control
    await act(control, "add_event", title="Offer call", when="2037-01-02", scope="#hiring")
    await take_in(control, calendar(event("a", "Open day", AT_NINE), event("b", "Dentist", AT_NINE)))
    done = await take_in(control, calendar(event("b", "Dentist", AT_NINE, "CLASS:PRIVATE")))
    assert (done["private"], await shown(control, channel="eng")) == (1, ["01-05T09:00 Open day"])

    async def exported(**which):
        return [entry.title for entry in entries((await act(control, "export_events", **which))["ics"].encode())]

    assert await exported(audience="#eng") == await exported(audience="@theo") == ["Open day"]
    assert not [reason for reason in await brain.reasons() if "read private" in reason]
    assert await exported(audience="@noor") == ["Offer call", "Open day"]
    assert await exported(scope="#hiring") == ["Offer call"]
    assert [reason for reason in await brain.reasons() if "read private text through the calendar" in reason]
    assert (await take_in(control, (await act(control, "export_events"))["ics"].encode()))["unchanged"] == 3
    assert await shown(control, channel="eng") == ["01-05T09:00 Open day"]


@pytest.mark.parametrize("held", [b"# Runbook\n", b"SQLite format 3\x00"])
def test_an_export_leaves_alone_a_file_that_is_no_calendar(tmp_path, held):
    (file := tmp_path / "mine").write_bytes(held)
    with pytest.raises(BrainError, match="exists and is not an \\.ics file"):
        saved(file, "BEGIN:VCALENDAR")
    assert file.read_bytes() == held


@pytest.mark.parametrize("held", [b"", b"\xef\xbb\xbf\r\nbegin:vcalendar\r\n", "BEGIN:VCALENDAR".encode("utf-16")])
def test_an_export_replaces_an_earlier_calendar_or_an_empty_file(tmp_path, held):
    (file := tmp_path / "team.ics").write_bytes(held)
    assert saved(file, "the new one").read_text() == "the new one"

"""Made-up .ics files, in the ways of the programs that write them."""

import zlib
from base64 import b64encode


def calendar(*parts, head=""):
    text = "\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *filter(None, [head]), *parts, "END:VCALENDAR", ""])
    return text.replace("\n", "\r\n").encode()


def event(uid, title, *lines):
    return "\n".join(["BEGIN:VEVENT", f"UID:{uid}", f"SUMMARY:{title}", *lines, "END:VEVENT"])


def outlook_zone(name, winter, summer, forward="BYDAY=-1SU;BYMONTH=3", back="BYDAY=-1SU;BYMONTH=10"):
    return f"""BEGIN:VTIMEZONE
TZID:{name}
BEGIN:STANDARD
DTSTART:16010101T030000
TZOFFSETFROM:{summer}
TZOFFSETTO:{winter}
RRULE:FREQ=YEARLY;INTERVAL=1;{back}
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:{winter}
TZOFFSETTO:{summer}
RRULE:FREQ=YEARLY;INTERVAL=1;{forward}
END:DAYLIGHT
END:VTIMEZONE"""


GOOGLE = calendar(
    event(
        "g1@google.com",
        "Planning",
        "DTSTART;TZID=America/New_York:20370302T090000",
        "DTEND;TZID=America/New_York:20370302T093000",
        "RRULE:FREQ=WEEKLY;WKST=SU;UNTIL=20370331T035959Z;BYDAY=MO",
        "EXDATE;TZID=America/New_York:20370316T090000",
        "DESCRIPTION:Bring numbers\\, not slides.\\nDial in",
        "  from anywhere",
        "BEGIN:VALARM\nACTION:EMAIL\nSUMMARY:Alarm notification\nDESCRIPTION:Soon\nTRIGGER:-P0DT0H30M0S\nEND:VALARM",
    ),
    event(
        "g1@google.com",
        "Planning (late)",
        "DTSTART;TZID=America/New_York:20370324T140000",
        "DTEND;TZID=America/New_York:20370324T143000",
        "RECURRENCE-ID;TZID=America/New_York:20370323T090000",
        "SEQUENCE:1",
    ),
    event("g1@google.com", "Planning", "RECURRENCE-ID:20370330T130000Z", "STATUS:CANCELLED"),
    event("g2@google.com", "Café", "DTSTART:20370307T170000Z", "DTEND:20370307T180000Z", "RRULE:FREQ=DAILY;COUNT=2"),
    head="PRODID:-//Google Inc//Google Calendar 70.9054//EN\nMETHOD:PUBLISH\nX-WR-TIMEZONE:America/New_York",
)
OUTLOOK = calendar(
    outlook_zone("W. Europe Standard Time", "+0100", "+0200"),
    outlook_zone("Customized Time Zone", "+0200", "+0300"),
    event(
        "0400000082\n 00E00074C5",
        "Payroll",
        'DTSTART;TZID="W. Europe Standard Time":20370130T100000',
        'DTEND;TZID="W. Europe Standard Time":20370130T110000',
        "RRULE:FREQ=MONTHLY;COUNT=3;BYMONTHDAY=28,29,30;BYSETPOS=-1",
        "LOCATION;LANGUAGE=en-GB:",
        "X-MICROSOFT-CDO-ALLDAYEVENT:FALSE",
    ),
    event(
        "o2",
        "Handover",
        "DTSTART;TZID=Customized Time Zone:20370328T090000",
        "DURATION:PT15M",
        "RRULE:FREQ=DAILY;COUNT=2",
    ),
    event(
        "o3",
        "Bins",
        "DTSTART;VALUE=DATE:20370604",
        "DTEND;VALUE=DATE:20370605",
        "RRULE:FREQ=WEEKLY;UNTIL=20370617T220000Z",
    ),
    event(
        "o3",
        "Bins",
        "RECURRENCE-ID;TZID=W. Europe Standard Time:20370611T000000",
        "DTSTART;TZID=W. Europe Standard Time:20370612T000000",
        "DTEND;TZID=W. Europe Standard Time:20370613T000000",
        "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
    ),
    head="PRODID:-//Microsoft Corporation//Outlook 16.0 MIMEDIR//EN",
)
APPLE = calendar(
    event(
        "A-1",
        "Birthday",
        "DTSTART;VALUE=DATE:16040229",
        "RRULE:FREQ=YEARLY;UNTIL=20400301",
        "EXDATE;VALUE=DATE:20360229",
    ),
    event(
        "A-2",
        "Flight",
        "DTSTART;TZID=Asia/Tokyo:20370401T100000",
        "DTEND;TZID=Europe/London:20370401T150000",
        "LOCATION:Gate 4\\nTerminal 2",
        'X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-ADDRESS=Gate 4\\\\nTerminal "2;X-TITLE=:geo:35.5,139.7',
        "BEGIN:VALARM\nUID:not-the-events\nTRIGGER;VALUE=DATE-TIME:19760401T005545Z\nACTION:NONE\nEND:VALARM",
    ),
    event(
        "A-3",
        "Stretch",
        "DTSTART:20370402T070000",
        "RDATE:20370405T080000,20370406T090000",
        "EXDATE;VALUE=DATE:20370402",
    ),
    head="PRODID:-//Apple Inc.//macOS 15.1//EN",
)


async def take_in(control, data, **more):
    packed = b64encode(zlib.compress(data)).decode()
    return (await control.act(tool="import_events", arguments={"packed": packed, **more}))["data"]


async def act(control, tool, **arguments):
    return (await control.act(tool=tool, arguments=arguments))["data"]


async def shown(control, when="2037-01-01", zone="UTC", **more):
    found = await control.agenda(when=when, days=365, zone=zone, **{"reveal": True} | more)
    return [f"{view['start'][5:16]} {view['title']}" for view in found["occurrences"]]

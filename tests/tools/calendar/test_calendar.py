"""The calendar in chat, for models, as it wakes agents, and at the terminal."""

import asyncio
import os
from datetime import UTC, datetime

import pytest

from brain.core.errors import BrainError
from brain.memory.erasing import carry_out, erasure_of
from brain.tui.app import ControlRoom
from tests.support.calendars import GOOGLE, act, shown
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.process import Command
from tests.support.screens import shows, type_line
from tests.support.team import TeamModel
from tests.support.tools import Thread, calling, opening

DAY = 86_400
WAKING = "add Digest to the calendar daily at 9:00 starting 2037-03-06 and wake Brain to sum up the day"


@pytest.fixture
async def brain(rig, slack):
    slack.users["UNOOR"]["tz"] = "America/Denver"
    rig.clock = FastClock()
    return await rig.start()


async def told(brain, text, channel="CENG", user="UNOOR"):
    return (await brain.ask_in_slack(channel, user, text))[1]


async def at(brain, utc):
    brain.clock.skipped += datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp() - brain.clock.now()
    await asyncio.gather(brain.parts.engine.waker.wake_due(), brain.parts.engine.waker.wake_due())
    await brain.settled()


def woken(brain, channel="CENG"):
    return [post["text"] for post in brain.slack.posts if post["channel"] == channel and not post.get("thread_ts")]


async def test_events_are_added_shown_moved_and_cancelled_in_plain_words_with_no_model(brain, slack):
    slack.users["UTHEO"]["tz"] = "Europe/Berlin"
    added = await told(brain, "add Review <!channel> to the calendar every Friday 9-9:30 starting 2037-03-06")
    assert "every Friday, next on Fri 6 Mar 2037, 09:00–09:30 (America/Denver)" in added
    assert "<!channel>" not in added
    assert "The others stay" in await told(brain, "cancel event 1 on 2037-03-20")
    assert "Changed event 1" in await told(brain, "move event 1 on 2037-03-27 to 2037-03-30 at 10:00")
    agenda = await told(brain, "what's on the calendar in March 2037?", "COPS", "UTHEO")
    assert [line[2:13] for line in agenda.splitlines() if "Review" in line] == [
        "17:00–17:30",
        "16:00–16:30",
        "18:00–18:30",
    ]
    assert "Next is “Review" in await told(brain, "what's on the calendar on 2037-03-01?")
    assert "no such date" in await told(brain, "add Launch to the calendar on 30 February")
    assert "like that of event 1" in await told(brain, "remove the review from the calendar")
    assert "all of its occurrences" in await told(brain, "cancel event 1")
    assert (await shown(brain.control), brain.model.requests) == ([], [])
    assert not [reason for reason in await brain.reasons() if "Review" in reason]


async def test_a_private_event_is_as_one_that_does_not_exist_and_a_guest_changes_nothing(brain, slack):
    asks = (
        "show event 1",
        "agenda for 2037-03-01",
        "cancel event 1",
        "remove Offer call from the calendar",
        "show the calendar for 2037-03-06",
    )
    before = [await told(brain, ask, "DTHEO", "UTHEO") for ask in asks]
    await told(brain, "add Offer call to the calendar on 2037-03-06", "CHIRE")
    assert [await told(brain, ask, "DTHEO", "UTHEO") for ask in asks] == before
    assert "Offer" not in await told(brain, asks[-1])
    assert "Offer call" in await told(brain, asks[-1], "DNOOR")
    assert await shown(brain.control, reveal=False) == ["03-06 (private)"]
    slack.add_dm("DSAM", "USAM")
    assert "Only full members" in await told(brain, "add Party to the calendar on 2037-03-07", "DSAM", "USAM")
    assert not [reason for reason in await brain.reasons() if "read private" in reason]
    assert (await act(brain.control, "change_event", event=1, place="Room 2"))["title"] == "Offer call"
    assert "The operator read private text through the calendar." in await brain.reasons()
    assert await shown(brain.control) == ["03-06 Offer call"]


async def test_an_events_words_go_with_the_message_that_gave_them_and_with_their_author(brain, slack):
    thread, _ = await brain.ask_in_slack("CENG", "UNOOR", "add Zanzibar to the calendar on 2037-03-06")
    await told(brain, "add Quokka to the calendar on 2037-03-07", user="UTHEO")
    await act(brain.control, "add_event", title="Kept", when="2037-03-08")
    await slack.delete("CENG", thread)
    await brain.settled()
    assert await shown(brain.control) == ["03-07 Quokka", "03-08 Kept"]
    change = calling("change_event", event=3, title="Theo's words", place="", brief="")
    await (await Thread.ask(brain, "rename it", opening("calendar"), change, "Done.", user="UTHEO")).click(
        "Approve", "UTHEO"
    )
    assert "03-08 Theo's words" in await shown(brain.control)
    theo = (await brain.store.directory.people(["UTHEO"]))["UTHEO"]
    await carry_out(brain.store, await erasure_of(brain.store, theo), brain.clock.now())
    assert await shown(brain.control) == ["03-08 (erased)"]
    assert await brain.store.db.read_value("SELECT count(*) FROM documents") == 1


async def test_a_models_event_waits_for_approval_and_names_the_private_sources_it_may_carry(brain):
    await act(brain.control, "add_event", title="Offer call", when="2037-03-06", scope="#hiring")
    steps = (
        opening("calendar"),
        calling("list_events", event="offer", when="March 2037"),
        calling("add_event", title="Welcome", when="2020-03-09 10:00", scope="organisation"),
        calling("add_event", title="Welcome", when="2037-03-09 10:00", scope="organisation"),
        "Booked.",
    )
    thread = await Thread.ask(brain, "book a welcome after the offer call", *steps, channel="CHIRE")
    card = (await thread.card())["shown"]
    assert "Mon 9 Mar 2037, 10:00–11:00 (America/Denver)" in card
    assert "#hiring" in card
    assert await shown(brain.control, channel="eng") == []
    await thread.click("Approve")
    assert await shown(brain.control, channel="eng") == ["03-09T16:00 Welcome"]


async def test_an_event_wakes_its_agent_by_itself_with_its_brief(rig):
    rig.model, rig.settings["agents"] = TeamModel(), [{"name": "Ada"}, {"name": "Bo"}]
    rig.model.minds["Bo"] = "All 3 deploys went well."
    await rig.start()
    with pytest.raises(BrainError, match="those that do are Ada, Bo"):
        await act(rig.control, "add_event", title="Check", when="tomorrow", agent="Cy", brief="Look")
    await act(
        rig.control,
        "add_event",
        title="Check",
        when="in 2 seconds",
        agent="bo",
        brief="Look at the deploys",
        scope="#eng",
    )
    await until(lambda: woken(rig))
    assert "All 3 deploys went well." in woken(rig)[0]
    assert [(call.agent, "Look at the deploys" in call.text) for call in rig.model.calls] == [("Bo", True)]


async def test_each_occurrence_wakes_once_and_an_outage_or_a_pause_makes_one_late_waking(brain):
    await told(brain, WAKING)
    await told(brain, "cancel event 1 on 2037-03-07")
    assert "only whoever gave its brief" in await told(brain, "move event 1 to 11:00", user="UTHEO")
    for utc, count in (("03-06 15:59", 0), ("03-06 16:00", 1), ("03-07 16:00", 1), ("03-08 15:00", 2)):
        await at(brain, f"2037-{utc}")
        assert len(woken(brain)) == count
    await brain.stop()
    brain.clock.skipped += 3.5 * DAY
    await brain.start()
    await until(lambda: len(woken(brain)) == 3)
    await brain.restart()
    await brain.store.pause.begin()
    await at(brain, "2037-03-12 18:00")
    await act(brain.control, "change_event", event=1, title="Evening digest")
    assert len(woken(brain)) == 3
    await brain.store.pause.end()
    await at(brain, "2037-03-12 18:01")
    assert ["Late" in text for text in woken(brain)] == [False, False, True, True]
    assert "Mon 9 Mar 2037, 09:00" in woken(brain)[2]


async def test_an_event_with_no_room_to_talk_in_is_worked_on_all_the_same(brain):
    brain.model.script.append("The books balance.")
    await act(brain.control, "add_event", title="Audit", when="2037-03-06T09:00Z", brief="Check the books")
    await at(brain, "2037-03-06 09:00")
    (answer,) = await brain.store.db.read("SELECT channel FROM messages WHERE text LIKE '%The books balance.'")
    assert (answer["channel"], brain.slack.posts) == ("local-organisation", [])


async def test_an_event_wakes_nobody_once_its_maker_has_left_the_room(brain, slack):
    await told(brain, WAKING, "CHIRE")
    slack.members["CHIRE"] = (slack.members["CHIRE"] - {"UNOOR"}) | {"UTHEO"}
    await at(brain, "2037-03-06 16:00")
    assert (woken(brain, "CHIRE"), brain.model.requests) == ([], [])
    assert "Skipped event 1, as its owner has left the room." in await brain.reasons()


async def test_a_woken_turn_adds_no_waking_event_without_a_person_whatever_the_rules_allow(rig):
    rig.clock, rig.settings["tools"] = FastClock(), {"rules": [{"tool": "*_event", "decision": "allow"}]}
    await rig.start()
    await act(rig.control, "add_event", title="Seed", when="2037-03-06T09:00Z", brief="Plan", scope="#eng")
    plain, waking = (
        calling("add_event", title="More", when="2037-03-07T09:00Z", **more) for more in ({}, {"brief": "Again"})
    )
    rig.model.script.extend([opening("calendar"), plain, waking, "Done."])
    await at(rig, "2037-03-06 09:00")
    (approval,) = await rig.control.approvals()
    assert await shown(rig.control) == ["03-06T09:00 Seed", "03-07T09:00 More"]
    await act(rig.control, "cancel_event", event=1)
    await rig.settled()
    assert (approval["tool"], await rig.control.approvals()) == ("add_event", [])


async def test_waking_is_limited_in_number_and_rate_and_what_waits_is_not_lost(rig):
    rig.clock, rig.settings["calendar"] = FastClock(), {"wakes_an_hour": 2, "waking_events_a_person": 3}
    await rig.start()
    adding = (
        act(rig.control, "add_event", title=t, when="2037-03-06T09:00Z", brief="Go", scope="#eng") for t in "abcd"
    )
    refused = [
        str(each) for each in await asyncio.gather(*adding, return_exceptions=True) if isinstance(each, BrainError)
    ]
    assert refused == ["One person can have 3 events that wake an agent; cancel one first."]
    await at(rig, "2037-03-06 09:00")
    assert len(woken(rig)) == 2
    await at(rig, "2037-03-06 10:01")
    assert ["Late" in text for text in woken(rig)] == [False, False, True]


async def test_the_agenda_screen_adds_changes_cancels_reveals_and_imports(brain, tmp_path):
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("C")
        await shows(app, "Nothing is on the calendar")
        await pilot.press("a", *"Retro", "tab")
        await type_line(app, pilot, "31 February")
        await shows(app, "no such date", "Retro")
        await type_line(app, pilot, "every week at 23:59 starting tomorrow, 2 times")
        await shows(app, "Retro ↻", "Repeats every", but=["Add an event"])
        await pilot.press("e")
        await type_line(app, pilot, "[b]Demo")
        await shows(app, "[b]Demo ↻", "Retro ↻", but=["Change event"])
        await pilot.press("j", "x")
        await type_line(app, pilot, "this")
        await shows(app, "[b]Demo ↻", but=["Retro ↻", "Cancel event"])
        await act(brain.control, "add_event", title="Offer call", when="today", scope="#hiring")
        await shows(app, "(private)", but=["Offer call"])
        await pilot.press("v")
        await shows(app, "Offer call")
        await pilot.press("l")
        await shows(app, "Nothing is on the calendar")
        (tmp_path / "in.ics").write_bytes(GOOGLE)
        await pilot.press("i")
        await type_line(app, pilot, str(tmp_path / "in.ics"))
        await shows(app, but=["Import it"])
        await pilot.press("o")
        await type_line(app, pilot, str(tmp_path / "out.ics"))
        await until((tmp_path / "out.ics").exists)
    text = (tmp_path / "out.ics").read_text()
    assert ("Planning" in text, "Offer call" in text) == (True, False)
    assert "The operator read private text through the agenda." in await brain.reasons()


async def test_the_commands_work_with_no_service(home, tmp_path):
    brain = Command(home, TZ="Europe/Berlin")
    (added,) = (await brain("calendar", "add", "Close", "2037-01-31 09:00", "--repeat", "monthly", "--json")).objects
    (tmp_path / "out.ics").write_text((await brain("calendar", "export")).out.replace("Close", "Books"))
    assert (await brain("calendar", "import", str(tmp_path / "out.ics"), "--json")).objects[0]["updated"] == 1
    (listed,) = (await brain("calendar", "list", "April 2037", "--json")).objects
    assert (listed["id"], listed["title"], listed["start"]) == (added["id"], "Books", "2037-04-30T09:00:00+02:00")
    refused = await brain("calendar", "cancel", "1", "--on", "2037-04-29", "--json")
    assert (refused.code, refused.out, refused.err) == (
        1,
        "",
        "On Wed 29 Apr 2037 that event does not take place; see the agenda for when it does.\n",
    )


async def test_an_argument_in_another_encoding_is_refused_by_its_name(home):
    refused = await Command(home, PYTHONUTF8="1")("calendar", "add", os.fsdecode(b"Caf\xe9"), "tomorrow", "--json")
    assert (refused.code, refused.out) == (1, "")
    assert refused.err.startswith("The title is not UTF-8 text;")


async def test_an_event_that_a_pause_overtakes_as_it_wakes_is_tried_again_soon(brain, monkeypatch):
    await told(brain, WAKING)
    waker, surfaces = brain.parts.engine.waker, brain.parts.engine.shop.surfaces
    checking = surfaces.unverified

    async def pausing_meanwhile(*rooms):
        await brain.control.set_paused(paused=True)
        return await checking(*rooms)

    monkeypatch.setattr(surfaces, "unverified", pausing_meanwhile)
    brain.clock.skipped += await brain.store.calendar.next_wake() - brain.clock.now()
    assert await waker.wake_due()
    assert woken(brain) == [] and len(await brain.store.calendar.due()) == 1

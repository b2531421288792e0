"""The Team screen."""

from brain.tui.app import ControlRoom
from tests.support.screens import shows, type_line
from tests.support.team import staffed
from tests.support.tools import calling, opening


async def test_an_agent_is_added_edited_paused_and_removed(brain, monkeypatch):
    monkeypatch.setattr("brain.tui.listing.STEADY_SECONDS", 0)
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("9")
        await shows(app, "No agents are defined")
        await pilot.press("a")
        await type_line(app, pilot, "everyone")
        await shows(app, "cannot be an agent's name")
        await type_line(app, pilot, "Birch")
        await shows(app, "Birch", "· idle")
        await pilot.press("enter")
        await type_line(app, pilot, "releases")
        await shows(app, "· idle", "releases", but=["[Enter] Save"])
        await pilot.press("space")
        await shows(app, "‖ paused")
        await pilot.press("x", "y")
        await shows(app, "No agents are defined")


async def test_it_shows_who_is_on_what_and_a_private_note_is_revealed_and_removed(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = [opening("team"), calling("keep_note", text="The offer is 90k"), "Noted down."]
    await rig.say("CHIRE", "UNOOR", "Ada, write that down")
    rig.model.gates["Bo"].clear()
    await rig.slack.say("CENG", "UNOOR", "Bo, write a haiku")
    app = ControlRoom(rig.control)
    async with app.run_test(size=(120, 30)) as pilot:
        await pilot.press("f10")
        await shows(
            app, "● working", "#eng, asked: Bo, write a haiku", "Bo has the request", "note: (private)", "asked "
        )
        await pilot.press("v")
        await shows(app, "note: The offer is 90k")
        await pilot.press("tab", "tab", "x", "y")
        await shows(app, "None.", but=["90k"])
    assert await rig.control.agent_papers(name="Ada") == []

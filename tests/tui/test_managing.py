"""Channels, Memory, Schedules and System."""

from brain.tui.app import ControlRoom
from brain.tui.memory import Found, in_one_order
from tests.support.loopback import closed_port_url, until
from tests.support.screens import shows, type_line
from tests.support.speaking import ANSWER, QUESTION, answers_unprompted, knowing


async def test_a_mode_and_a_quota_are_set_and_a_draft_is_read_and_marked(rig, monkeypatch):
    monkeypatch.setattr("brain.tui.listing.STEADY_SECONDS", 0)
    await knowing(rig)
    app = ControlRoom(rig.control)
    async with app.run_test() as pilot:
        await pilot.press("f3")
        await shows(app, "#eng", "›reserved")
        await pilot.press("s")
        await shows(app, "shadow   the TUI")
        assert not await answers_unprompted(rig)
        await shows(app, QUESTION, ANSWER, "Noor in #ops")
        await pilot.press("b")
        await shows(app, "✕ bad", "threshold 54 (+4)", "1 draft")

        await pilot.press("enter", "tab")
        await type_line(app, pilot, "many")
        await shows(app, "posts_an_hour should be", "many")
        await type_line(app, pilot, "3")
        await shows(app, "3/h, ")
        await pilot.press("o")
        assert (await rig.control.channel_rules(channel="eng"))[0]["mode"] == "shadow"
        await pilot.press("o")
        await shows(app, "off      the TUI")


async def test_memory_is_searched_as_a_room_or_a_person_and_a_fact_corrected_and_forgotten(brain):
    await brain.ask_in_slack("CENG", "UNOOR", "remember that the offsite is in Ghent")
    await brain.say("CHIRE", "UNOOR", "The offsite budget is 94,000.")
    app = ControlRoom(brain.control)
    async with app.run_test(size=(120, 40)) as pilot:
        await pilot.press("f6")
        await shows(app, "◆ fact", "Sources", "Noor in #eng")
        await pilot.press("slash")
        await type_line(app, pilot, "offsite")
        await shows(app, "Noor: (private)", but=["94,000"])
        await pilot.press("v")
        await shows(app, "94,000")
        for who, sees in (("#eng", False), ("Noor", True), ("@theo", False)):
            await pilot.press("at")
            await type_line(app, pilot, who)
            await shows(
                app, f"Found as {who}", "Ghent", *["(private)"] * sees, but=["94,000", *["(private)"] * (not sees)]
            )
        await pilot.press("at")
        await type_line(app, pilot, "#enq")
        await shows(app, "There is no channel #enq")
        await pilot.press("at")
        await type_line(app, pilot, "")

        await shows(app, "c Correct")
        await pilot.press("c")
        await type_line(app, pilot, "The offsite is in Bruges.")
        await shows(app, "Bruges", but=["Correct fact"])
        assert await brain.facts() == ["The offsite is in Bruges."]
        await pilot.press("home", "x")
        await shows(app, "Forget this?")
        await pilot.press("y")
        await shows(app, "Found as", but=["Bruges"])
        assert await brain.facts() == []


def test_a_fact_takes_its_messages_place_and_a_far_one_does_not_come_first():
    def found(ts, fact=None):
        return Found({"channel": "C", "ts": ts, "text": ts}, fact and {"text": fact})

    facts, hits = [found("z", "far"), found("b", "stated in b")], [found(ts) for ts in "abcde"]
    assert [each.text for each in in_one_order(facts, hits)] == ["a", "stated in b", "c", "far", "d", "e"]
    assert in_one_order(facts, []) == facts


async def test_a_job_is_paused_resumed_run_and_cancelled(brain):
    thread, _ = await brain.ask_in_slack("CENG", "UNOOR", "remind me every 3 hours to stretch")
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("f7")
        await shows(app, "in 3 h", "Noor: stretch", "It has not run yet")
        await pilot.press("space")
        await shows(app, "‖ paused", "Resume it")
        await pilot.press("space")
        await shows(app, "in 3 h")
        await pilot.press("r")
        await shows(app, "posted")
        assert "Reminder: stretch" in brain.slack.replies("CENG", thread)[-1]["text"]
        await pilot.press("x", "enter")
        await shows(app, "Nothing is scheduled")


async def test_system_shows_its_signs_and_changes_the_main_model(brain, model_server):
    await brain.ask_in_slack("CENG", "UNOOR", "write a haiku")
    brain.home.log.write_text("2026-01-02 03:04:05,678 WARNING The [b]disk[/b] is filling.\n")
    app = ControlRoom(brain.control)
    async with app.run_test(size=(120, 40)) as pilot:
        await pilot.press("f8")
        await shows(app, "● up", "median", "● memory", "warning The [b]disk[/b] is filling.", "m Change model")
        await pilot.press("m")
        await until(lambda: len(app.screen.query("Input")) > 2)
        _model, provider, url, *_ = app.screen.query("Input")
        provider.value, url.value = "openai", closed_port_url()
        await type_line(app, pilot, "big")
        await shows(app, "was not changed")
        url.value = f"{model_server.url}/v1"
        await pilot.press("enter")
        await shows(app, "main    big", "set through the TUI")

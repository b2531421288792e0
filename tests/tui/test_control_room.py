"""What holds on every screen."""

import asyncio
import stat

import pytest

from brain.control.socket import connect
from brain.core.home import SlackTokens
from brain.core.ports import Progress
from brain.tui.app import ControlRoom
from brain.tui.keys import KEYS, SCREENS, WORK_SCREENS
from tests.support.loopback import until
from tests.support.screens import click_on, screen, shows, type_line
from tests.support.slack import APP_TOKEN, BOT_TOKEN
from tests.support.tools import Thread, calling

EMPTY = {
    "live": "Nothing is running",
    "chat": "Nothing has been said here yet",
    "channels": "In shadow mode, what Brain would have said",
    "approvals": "Nothing waits",
    "turn": "Each question to Brain is a turn",
    "memory": "Press / to search",
    "schedules": "Nothing is scheduled",
    "system": "no model call yet",
    "team": "No agents are defined",
    "board": "There are no cards yet",
    "agenda": "Nothing is on the calendar",
    "documents": "No documents yet",
    "mail": "mailbox",
}


async def test_two_terminals_attach_see_one_pause_and_come_back_with_the_service(alone):
    await alone.start()
    assert stat.S_IMODE(alone.home.socket.stat().st_mode) == 0o600
    app, other = ControlRoom(await connect(alone.home.socket)), ControlRoom(await connect(alone.home.socket))
    async with app.run_test() as pilot:
        async with other.run_test():
            await shows(app, "Slack off")
            await pilot.press("p")
            await shows(other, "PAUSED", "p Resume")
        await alone.stop()
        await shows(app, "The service is not running")
        await pilot.press("f5", "f8", "p", "f1")
        await alone.start()
        await alone.control.chat_send(channel="chat-room-general", text="back again")
        await shows(app, "PAUSED", "back again")
        await pilot.press("f2", "f9")  # while typing
        await shows(app, "F9 Pause", but=["PAUSED"])


async def test_each_empty_screen_says_what_will_appear_and_no_key_breaks_it(alone):
    await alone.start()
    app = ControlRoom(alone.control)
    async with app.run_test() as pilot:
        tabs = {name: f"{number}{name.title()}" for number, name in enumerate(SCREENS, 1)}
        for name, tab in (tabs | dict.fromkeys(WORK_SCREENS, "0Work")).items():
            await click_on(app, pilot, tab)
            await shows(app, EMPTY[name])
            for key in (*KEYS[name], *KEYS["lists"]):
                await pilot.press(key.keys.split(",")[0])
                if len(app.screen_stack) > 1:
                    await pilot.press("escape")
        assert app.is_running


@pytest.mark.parametrize("key", ["f1", "f2", "f8", "question_mark"])
async def test_a_new_request_is_announced_wherever_the_operator_is(tickets, brain, key):
    app = ControlRoom(brain.control)
    async with app.run_test(notifications=True) as pilot:
        await shows(app, "● Slack")
        await pilot.press(key)
        await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"))
        await shows(app, "1 to approve (F4)", "Noor in #eng asks for close_ticket")
        await pilot.press("f4")
        await shows(app, '"id": "88"')


async def test_help_the_palette_and_the_footer_offer_the_screens_own_keys(brain):
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("3", "question_mark")
        await shows(app, "Mark the draft good")
        await pilot.press("escape", "ctrl+k", *"eager")
        await shows(app, "Set the mode to eager", but=["Go to Chat"])
        await pilot.press("enter")
        await shows(app, "eager    the TUI")
        await click_on(app, pilot, "s Shadow")
        await shows(app, "shadow   the TUI")
        await pilot.press("t")
        assert not app.current_theme.dark


async def test_q_asks_first_only_where_it_would_stop_the_service(alone):
    await alone.start()
    for stop in (asyncio.Event(), None):
        app = ControlRoom(alone.control, stop=stop)
        async with app.run_test() as pilot:
            await pilot.press("q")
            if stop:
                await shows(app, "Stop Brain?")
                await pilot.press("enter")
            await until(lambda app=app: app.return_code == 0)


async def test_a_first_run_shows_the_download_and_then_starts_the_demo(alone):
    here = asyncio.Event()

    async def download(on_progress):
        on_progress(Progress("Downloading the model", 250e6, 1000e6, "bytes"))
        await here.wait()

    alone.model.load = download
    await alone.start()
    app = ControlRoom(alone.control, guide=True)
    async with app.run_test() as pilot:
        await shows(app, "Welcome to Brain", "25% (250.0 of 1,000.0 MB)")
        await pilot.press("d")
        await shows(app, "as soon as the models are here")
        here.set()
        await until(lambda: app.return_value == "demo")


async def test_the_guide_checks_and_stores_slacks_tokens(alone, slack):
    alone.settings["slack"]["api_url"] = slack.api_url
    await alone.start()
    app = ControlRoom(alone.control, guide=True)
    async with app.run_test() as pilot:
        await shows(app, "ready")
        await click_on(app, pilot, "[s] Connect Slack")
        await type_line(app, pilot, BOT_TOKEN)
        await shows(app, "SLACK_APP_TOKEN is missing")
        assert (BOT_TOKEN not in screen(app), alone.home.slack_tokens()) == (True, None)
        await pilot.press("tab")
        await type_line(app, pilot, APP_TOKEN)
        await until(lambda: app.return_value == "run")
    assert alone.home.slack_tokens() == SlackTokens(BOT_TOKEN, APP_TOKEN)
    assert "shadow" in alone.home.config.read_text()


async def test_the_guide_is_for_a_first_run_alone(alone):
    await alone.start()
    app = ControlRoom(alone.control, guide=True)
    async with app.run_test() as pilot:
        await shows(app, "Welcome to Brain")
        await pilot.press("escape")
        await shows(app, "Running", but=["Welcome"])
    assert not (await alone.control.welcome())["first_run"]

"""Every screen, cell by cell. After a change that is meant, run with UPDATE_SNAPSHOTS=1 and read the difference."""

import asyncio
import os
import time
from pathlib import Path

import pytest
from rich.cells import cell_len
from textual.widget import Widget

from brain.tui.app import ControlRoom
from brain.tui.keys import SCREENS, WORK_SCREENS
from brain.tui.panel import Panel
from tests.support.screens import screen, shows
from tests.tui.canned import NOW, Canned

SNAPSHOTS = Path(__file__).with_name("snapshots")
KEYS = {name: f"f{number}" for number, name in enumerate(SCREENS, 1)} | {"team": "f10", "help": "question_mark"}


@pytest.fixture(autouse=True)
def at_one_moment(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        patch.setattr("brain.tui.text.seconds_now", lambda: NOW)
        for name in ("NO_COLOR", "BRAIN_THEME", "COLORFGBG"):
            patch.delenv(name, raising=False)
        time.tzset()
        yield
    time.tzset()


async def settles_as(app, name):
    path = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        await asyncio.sleep(1.5)
        path.write_text(screen(app) + "\n", "utf-8")
    wanted, deadline = path.read_text("utf-8").removesuffix("\n"), time.monotonic() + 15
    while screen(app) != wanted and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
    assert screen(app) == wanted
    assert {cell_len(line) for line in wanted.split("\n")} == {app.size.width}
    assert not set(wanted) & set("\x1b\x07\u202e\t")


@pytest.mark.parametrize(("size", "theme"), [((80, 24), "dark"), ((200, 50), "light")])
async def test_each_screen_is_as_it_was_last_looked_at(monkeypatch, size, theme):
    monkeypatch.setenv("BRAIN_THEME", theme)
    app = ControlRoom(Canned())
    async with app.run_test(size=size) as pilot:
        assert app.current_theme.dark == (theme == "dark")
        for name, key in KEYS.items():
            await pilot.press(key)
            await settles_as(app, f"{name}-{size[0]}")
        await pilot.press("escape")
        for name, (key, _) in WORK_SCREENS.items():
            await pilot.press(key)
            await settles_as(app, f"{name}-{size[0]}")


async def test_the_guide_is_as_it_was_last_looked_at():
    app = ControlRoom(Canned(), guide=True)
    async with app.run_test():
        await settles_as(app, "guide-80")


async def test_without_colour_the_cursor_and_the_focus_still_show(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    app = ControlRoom(Canned())
    async with app.run_test():
        await shows(app, "┏━ Live", "╭─ Running", "▌20:26:00 ✓ answered", "! 1 to approve")
        colours = [
            s.style.color.get_truecolor()
            for strip in app.screen._compositor.render_strips()
            for s in strip
            if s.style and s.style.color
        ]
        assert colours
        assert all(red == green == blue for red, green, blue in colours)


async def test_kept_lines_are_what_textual_would_draw_afresh():
    app = ControlRoom(Canned())
    async with app.run_test(size=(150, 40)) as pilot:
        await shows(app, "✓ answered")
        for step in ("up", "tab", "t", "f8", "tab", (80, 24), "f5", "down", "f3", "tab", "t", "f1", "home", "f"):
            await (pilot.press(step) if isinstance(step, str) else pilot.resize_terminal(*step))
            await pilot.pause(0.1)
            panels = [panel for panel in app.screen.walk_children(Panel, with_self=True) if panel.region]
            assert len(panels) > 2
            for panel in panels:
                whole = panel.region.reset_offset
                kept = panel.render_lines(whole)
                panel.refresh()
                assert list(map(list, kept)) == list(map(list, Widget.render_lines(panel, whole))), (step, panel)

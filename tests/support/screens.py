"""Reading the TUI, as a person does."""

import asyncio
import time

from textual.widgets import Input

from tests.support.loopback import until


def screen(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def shows(app, *texts, but=()):
    deadline = time.monotonic() + 20
    while not (all(text in screen(app) for text in texts) and not any(text in screen(app) for text in but)):
        assert time.monotonic() < deadline and app.is_running, f"wanted {texts}, without {but}:\n{screen(app)}"
        await asyncio.sleep(0.02)


async def type_line(app, pilot, text):
    await until(lambda: isinstance(app.focused, Input))
    app.focused.value = text
    await pilot.press("enter")


async def click_on(app, pilot, text, **options):
    await shows(app, text)
    y, line = next((y, line) for y, line in enumerate(screen(app).splitlines()) if text in line)
    await pilot.click(offset=(line.index(text), y), **options)

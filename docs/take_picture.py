"""Writes control-room.svg: the real TUI at the end of the demo's day, which the real local model has played."""

import asyncio
import tempfile
from pathlib import Path

from brain.core.home import Home
from brain.core.ports import no_progress
from brain.launcher import Launcher
from brain.tui.app import ControlRoom
from brain.tui.live import Feed

QUESTION = "Why did we change battery supplier?"
CHOSEN = "how long database backups are kept"
WORDS_WRITTEN = 8


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), Home.from_environment().models)
        async with Launcher().service(home, no_progress, demo=True) as control:
            app = ControlRoom(control)
            async with app.run_test(size=(150, 34)) as pilot, asyncio.timeout(600):
                while not await control.approvals():
                    await asyncio.sleep(1)
                feed = app.query_one(Feed)
                feed.choose(next(row.key for row in feed.items if CHOSEN in (row.text or "")))
                await control.chat_send(channel="chat-dm-chat-sam", text=QUESTION)
                while not any(len(turn["text"].split()) >= WORDS_WRITTEN for turn in await control.running_turns()):
                    await asyncio.sleep(0.05)
                await pilot.pause(0.1)
                Path(__file__).with_name("control-room.svg").write_text(app.export_screenshot(), "utf-8")


if __name__ == "__main__":
    asyncio.run(main())

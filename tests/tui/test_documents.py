from textual.widgets import TextArea

from brain.tui.app import ControlRoom
from tests.support.pages import RUNBOOK, text, write
from tests.support.screens import shows, type_line


async def test_a_document_is_written_and_a_held_write_keeps_what_was_typed_with_the_other_change(brain):
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("D")
        await shows(app, "No documents yet")
        await pilot.press("a")
        await type_line(app, pilot, "Runbook")
        await type_line(app, pilot, "#nowhere")
        app.screen.query_one(TextArea).insert(RUNBOOK)
        await pilot.press("ctrl+s")
        await shows(app, "channel is called #nowhere", "unwind script")
        await pilot.press("shift+tab")
        await type_line(app, pilot, "#eng")
        await pilot.press("ctrl+s")
        await shows(app, "Version 1 of 1", "Deploys happen on Tuesday.")

        await pilot.press("enter")
        await shows(app, "on version 1")
        await pilot.press("p", "q", "enter", "escape")
        await shows(app, "This is not saved")
        await write(brain, theirs := RUNBOOK.replace("unwind", "undo"), version=1)
        await pilot.press("ctrl+s")
        await shows(app, "Held: the operator wrote version 2", "+Run the undo script.", "pq")
        assert await text(brain) == theirs
        await pilot.press("ctrl+s")
        await shows(app, "Version 3 of 3")
        assert await text(brain) == f"pq\n{theirs}"
        await pilot.press("left", "d")
        await shows(app, "Version 2 of 3: +1 −1", "-Run the unwind script.")


async def test_a_private_document_is_hidden_until_revealed_and_is_exported_and_removed(brain, tmp_path):
    await write(brain, "Kim gets 94,000.", "Offers", scope="#hiring")
    app = ControlRoom(brain.control)
    async with app.run_test(size=(200, 50)) as pilot:
        await pilot.press("D")
        await shows(app, "(private)", "#hiring", "v reveals", but=["Offers", "94,000"])
        await pilot.press("enter", "v")
        await shows(app, "Offers", "94,000", but=["Ctrl+S"])
        assert "The operator read private text through documents." in await brain.reasons()
        await pilot.press("1", "D")
        await shows(app, "v reveals", but=["Offers", "94,000"])
        await pilot.press("o")
        await type_line(app, pilot, str(tmp_path / "out"))
        await shows(app, "o Export", but=["Export the documents"])
        assert (tmp_path / "out/private/hiring/Offers.md").exists()
        await pilot.press("x", "enter")
        await shows(app, "No documents yet")


async def test_typed_text_survives_a_key_for_another_screen_and_the_end_of_the_tui(brain, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    await write(brain)
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("D")
        await shows(app, "Version 1 of 1")
        for keys in (("x", "escape", "escape"), ("y", "f2")):
            await pilot.press("enter")
            await shows(app, "on version 1")
            await pilot.press(*keys)
        await shows(app, "y# Deploys")
        await pilot.press("ctrl+q")
    assert [draft.read_text() for draft in tmp_path.glob("brain-draft-*")] == [f"y{RUNBOOK}"]

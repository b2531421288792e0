"""The Board screen."""

from brain.tui.app import ControlRoom
from tests.support.board import Board
from tests.support.screens import shows, type_line


async def test_a_card_is_added_moved_by_key_changed_and_removed(brain):
    board, app = Board(brain), ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("B")
        await shows(app, "There are no cards yet", "To do 0", "Done 0")
        await pilot.press("a")
        await type_line(app, pilot, "Order [b]chairs")
        await shows(app, "1 Order", "Order [b]chairs", "To do 1", but=["[Enter] Add"])
        await pilot.press(">", ">")
        await shows(app, "Review 1", "To do 0")
        await pilot.press("o")
        await type_line(app, pilot, "Nemo")
        await shows(app, "No person or agent is called Nemo")
        await type_line(app, pilot, "Theo")
        await shows(app, "Review · Theo")
        await pilot.press("c")
        await type_line(app, pilot, "Twelve of them")
        await shows(app, ": Twelve of them", but=["[Enter] Comment"])
        await pilot.press("e")
        await type_line(app, pilot, "Order stools")
        await board.comes_to(title="Order stools", column="Review", owner="Theo")
        await shows(app, "1 Order stools", but=["[Enter] Save"])
        await pilot.press("u", "y")
        await shows(app, "pick-up on")
        await pilot.press("x", "y")
        await shows(app, "There are no cards yet")


async def test_a_private_card_is_hidden_until_revealed_and_columns_that_do_not_fit_scroll(rig):
    rig.settings["board"] = {"columns": ["One", "Two", "Three", "Four", "Five", "Six"]}
    board = Board(await rig.start())
    await board.add("Offer 90k", details="To the designer", scope="#hiring", column="Six")
    app = ControlRoom(rig.control)
    async with app.run_test() as pilot:
        await pilot.press("B")
        await shows(app, "Four 0 ›", but=["Six"])
        await pilot.press(*["right"] * 5)
        await shows(app, "‹ Three", "1 (private)", "v reveals", but=["90k", "designer"])
        await pilot.press("v")
        await shows(app, "1 Offer 90k", "To the designer")
        assert "The operator read private text through card 1." in await rig.reasons()
        await pilot.press("1", "B")
        await shows(app, "1 (private)", but=["90k", "designer"])

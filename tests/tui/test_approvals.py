import pytest

from brain.tui.app import ControlRoom
from tests.support.screens import shows, type_line
from tests.support.tools import Thread, calling
from tests.support.watching import private_reads


async def asking(brain, id_, **where):
    thread = await Thread.ask(brain, "close a ticket", calling("close_ticket", id=id_), **where)
    await thread.card()
    return thread


async def test_a_request_shows_who_where_why_and_its_exact_arguments_and_is_approved_with_a_key(tickets, brain):
    thread = await asking(brain, "[b]88\u200b")
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("f4")
        await shows(app, "close_ticket", '"id": "[b]88\\u200b"', "Noor in #eng", "as it may change something")
        await pilot.press("a")
        await shows(app, "Approved by the operator")
    assert (await thread.answer(), tickets.closed) == ("here you are", ["[b]88\u200b"])


@pytest.mark.parametrize(("key", "outcome"), [("d", "Denied"), ("A", "Approved")])
async def test_a_decision_takes_a_reason(tickets, brain, key, outcome):
    thread = await asking(brain, "88")
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await pilot.press("f4")
        await shows(app, '"id": "88"')
        await pilot.press(key)
        await type_line(app, pilot, "Ask Priya.")
        await shows(app, f"{outcome} by the operator: “Ask Priya.”")
    await thread.answer()
    assert ("Ask Priya." in thread.cards[0]["shown"], tickets.closed) == (True, ["88"] * (key == "A"))


async def test_no_request_slides_under_a_key_that_was_meant_for_another(tickets, brain, monkeypatch):
    monkeypatch.setattr("brain.tui.listing.STEADY_SECONDS", 3600)
    app = ControlRoom(brain.control)
    async with app.run_test(notifications=True) as pilot:
        await pilot.press("f4")
        await shows(app, "Nothing waits")
        first = await asking(brain, "1")
        await shows(app, '"id": "1"')
        await pilot.press("a")  # it has only just appeared
        await shows(app, "only just come under the cursor")

        await pilot.press("home")
        await asking(brain, "2")
        await shows(app, "2 waiting")
        await first.click("Deny")  # someone else is quicker
        await shows(app, "Denied by Noor", "1 waiting")
        await pilot.press("a")
        await asking(brain, "3")
        await pilot.press("down")
        await shows(app, '"id": "2"', "2 waiting")
        await pilot.press("a", "a", "a")
        await shows(app, "Approved by the operator", "1 waiting")
    await brain.settled()
    assert tickets.closed == ["2"]


async def test_a_private_request_cannot_be_approved_unread(tickets, brain):
    await asking(brain, "Quillfeather", channel="CHIRE")
    app = ControlRoom(brain.control)
    async with app.run_test(notifications=True) as pilot:
        await pilot.press("f4")
        await shows(app, "(private)", but=["Quillfeather"])
        await pilot.press("a")
        await shows(app, "Press v to read them")
        assert (await private_reads(brain), len(await brain.control.approvals())) == ([], 1)
        app.clear_notifications()
        await pilot.press("v")
        await shows(app, "Quillfeather")
        assert len(await private_reads(brain)) == 1
        await pilot.press("a")
        await shows(app, "Approved by the operator")

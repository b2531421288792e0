"""Mail at the operator's terminal."""

import tomlkit
from textual.widgets import TextArea

from brain.tui.app import ControlRoom
from tests.support.mail import PASSWORD
from tests.support.process import Command
from tests.support.screens import shows, type_line


async def test_the_command_sends_with_no_service_from_an_offline_box(home, office):
    brain, box = Command(home, BRAIN_MAIL_PASSWORD_DESK=PASSWORD), office.settings(receives=False, ca_file="")
    brain.configure(
        tomlkit.dumps({"offline": True, "network": {"ca_file": str(office.ca_file)}, "mail": {"boxes": {"desk": box}}})
    )
    body = b"\xef\xbb\xbfOne\r\nTwo\r\n"
    sent = await brain("mail", "send", "ada@example.org", "--subject", "Hello", "--json", stdin=body)
    assert sent.objects == [{"id": 1, "thread": 1, "state": "sent", "why": ""}]
    assert [each.text for each in office.sent] == ["One\nTwo"]
    (shown,) = (await brain("mail", "show", "1", "--json")).objects
    assert (shown["to"], shown["text"]) == (["ada@example.org"], "One\nTwo")


async def test_the_screen_hides_a_thread_until_it_is_revealed_and_sends_what_is_written(alone, office):
    office.mailbox(alone)
    app = ControlRoom((await office.connected(alone)).control)
    async with app.run_test() as pilot:
        await pilot.press("M")
        await shows(app, "No mail has come or gone.")
        await office.receive(alone, office.letter("Write [b]about[/b] quokkas."))
        await shows(app, "? waiting", "ada@example.org", "(private)", but=["quokkas"])
        await pilot.press("v")
        await shows(app, "Write [b]about[/b] quokkas.", "here you are")
        assert "The operator read private text through mail." in await alone.reasons()

        await pilot.press("r", "h", "i", "enter", "o", "escape")
        await shows(app, "Reply to ada@example.org", "Esc again drops it")
        await pilot.press("ctrl+s")
        sent = await office.arrived()
        assert (sent.text, sent.message["Subject"]) == ("hi\no", "Re: A question")

        await shows(app, "→ sent")
        await pilot.press("a")
        await type_line(app, pilot, "bo")
        app.screen.query_one(TextArea).text = "Kept."
        await pilot.press("ctrl+s")
        await shows(app, "is not a mail address", "Kept.")
        await pilot.press("f1")
        assert app.screen.query_one(TextArea).text == "Kept."

import pytest

from brain.tui.app import ControlRoom
from brain.tui.chat_app import ChatApp
from tests.support.colleagues import GENERAL, Office, box_of_its_own
from tests.support.loopback import until
from tests.support.screens import screen, shows, type_line


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_chatting_in_a_channel_a_dm_and_a_thread(alone, size):
    await alone.start()
    alone.model.default = "**Priya** does."
    app = ControlRoom(alone.control, chat_first=True)
    async with app.run_test(size=size) as pilot:
        await shows(app, "Nothing has been said here yet")
        await pilot.press("ctrl+n")
        await shows(app, "Message #general")
        await type_line(app, pilot, "Priya owns billing.")
        await shows(app, "Priya owns billing.")

        await pilot.press("ctrl+p")
        await shows(app, "Message @Brain")
        alone.model.gate.clear()
        await type_line(app, pilot, "Who owns billing?")
        await shows(app, "Brain is on it")
        alone.model.gate.set()
        await shows(app, "Priya does.", "↳ Operator in #general")

        await pilot.press("ctrl+t")
        await shows(app, "Reply in the thread")
        await type_line(app, pilot, "are you sure")
        await until(lambda: len(alone.model.requests) == 2)
        assert alone.model.requests[1].messages[1].role == "assistant"
        await pilot.press("escape")
        await type_line(app, pilot, "/new ideas")
        await shows(app, "Message #ideas")


async def test_the_chat_has_reactions_and_brains_commands(alone):
    await alone.start()
    control, room = alone.control, "chat-room-general"
    thread = await control.chat_send(channel=room, text="@Brain write a haiku")
    await alone.settled()
    await control.chat_send(channel=room, text="thanks!", thread_ts=thread)
    await alone.settled()
    post = (await control.chat_messages(channel=room))[1]["ts"]
    await control.chat_react(channel=room, ts=post, emoji="thumbsdown")
    await alone.settled()
    assert [message["reactions"] for message in await control.chat_messages(channel=room)] == [[], ["👎"], ["👍"]]
    assert "moved +4" in await control.chat_command(channel=room, text="mode eager")
    await control.chat_react(channel=room, ts=post, emoji="-1")
    await alone.settled()
    assert (await control.channel_rules(channel="general"))[0]["threshold"] == 35


async def test_a_message_is_chosen_and_given_a_thumb_by_key_and_nothing_in_it_styles_the_terminal(alone):
    await alone.start()
    alone.model.default = "&#27;[31mred &#x9b;1m [bold]plain[/bold] &#8238;"
    app = ControlRoom(alone.control, chat_first=True)
    async with app.run_test() as pilot:
        await shows(app, "Message @Brain")
        await type_line(app, pilot, "write something [link=x]odd[/link]")
        await shows(app, "[link=x]odd[/link]", "[bold]plain[/bold]", but=["is on it"])
        assert not set(screen(app)) & set("\x1b\x9b\u202e")
        await pilot.press("escape", "plus")
        await shows(app, "👍")


@pytest.fixture
def office(alone, monkeypatch):
    with box_of_its_own(monkeypatch):
        yield Office(alone, monkeypatch)


async def test_a_colleague_has_the_chat_alone_with_rooms_commands_and_help(office, alone):
    await alone.start()
    alone.model.default = "Hello there."
    app = ChatApp(office.alice)
    async with app.run_test(notifications=True) as pilot:
        await shows(app, "you are alice", "each such look is recorded", "F1 Help", but=["Pause", "Live"])
        await type_line(app, pilot, "hi")
        await shows(app, "Hello there.")
        await office.bob.say("lunch is here", GENERAL)
        await shows(app, "• #general", but=["lunch"])
        await pilot.press("ctrl+n")
        await shows(app, "lunch is here", but=["•"])
        await type_line(app, pilot, "/invte bob")
        await shows(app, "There is no /invte")
        app.clear_notifications()
        await type_line(app, pilot, "/new plans private")
        await shows(app, "Message #plans*")
        await type_line(app, pilot, "/invite bob")
        await shows(app, "bob is now in #plans")
        await type_line(app, pilot, "/leave")
        await shows(app, "Message @Brain", but=["#plans*"])
        await pilot.press("f1")
        await shows(app, "/invite ACCOUNT")
        await pilot.press("escape", "ctrl+q")
    assert app.return_code == 0 and await office.bob.read(GENERAL) == ["lunch is here"]


async def test_a_colleagues_chat_outlasts_a_restart_and_keeps_what_was_typed(office, alone):
    await alone.start()
    app = ChatApp(office.alice)
    async with app.run_test() as pilot:
        await shows(app, "you are alice")
        await alone.stop()
        await shows(app, "Brain is not running")
        await type_line(app, pilot, "still there")
        await alone.start()
        await shows(app, "still there", but=["not running"])
        await pilot.press("enter")
        await until(lambda: alone.model.requests)

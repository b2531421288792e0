import pytest

from brain.tui.app import ControlRoom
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

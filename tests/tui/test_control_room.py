import pytest
from textual.widgets import Input

from brain.control.socket import connect
from brain.tui.app import ControlRoom
from tests.support.loopback import until
from tests.support.slack import BRAIN
from tests.support.speaking import ANSWER, QUESTION, answers_unprompted, knowing
from tests.support.tools import Thread, calling


def screen(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def shows(app, *texts):
    await until(lambda: all(text in screen(app) for text in texts))


async def type_line(app, pilot, text):
    await until(lambda: isinstance(app.focused, Input))
    app.focused.value = text
    await pilot.press("enter")


async def test_live_shows_each_message_with_its_class_and_the_turn_with_its_evidence(brain, slack):
    app = ControlRoom(brain.control)
    async with app.run_test(size=(100, 30)):
        await shows(app, "● Slack", "Connected to Slack")
        await slack.say("COPS", "UTHEO", "Priya owns [b]billing[/b].")
        await shows(app, "passive", "Theo: Priya owns [b]billing[/b].", "nobody asked Brain")

        brain.model.gate.clear()
        brain.model.default = "Priya does."
        await slack.say("CENG", "UNOOR", f"<@{BRAIN}> who owns billing?")
        await shows(app, "explicit", "[1] #ops Theo: Priya owns", "reading the evidence")
        assert "Priya does." not in screen(app)
        brain.model.gate.set()
        await shows(app, "Priya does.", "1 call")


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


async def test_an_attached_terminal_says_when_the_service_goes_and_comes_back_with_it(alone):
    await alone.start()
    app = ControlRoom(await connect(alone.home.socket))
    async with app.run_test():
        await shows(app, "Slack off")
        await alone.stop()
        await shows(app, "✕")
        await alone.start()
        await alone.control.chat_send(channel="chat-room-general", text="back again")
        await shows(app, "Slack off", "back again")


async def test_a_mode_is_set_by_key_and_shadow_drafts_are_read(rig):
    await knowing(rig)
    app = ControlRoom(rig.control)
    async with app.run_test(size=(80, 24)) as pilot:
        await pilot.press("f3")
        await shows(app, "#eng", "reserved")
        await pilot.press("s")
        await shows(app, "shadow", "the TUI")
        assert not await answers_unprompted(rig)
        await shows(app, QUESTION, ANSWER, "Noor in #ops")
        await pilot.press("o")
        assert (await rig.control.channel_rules(channel="eng"))[0]["mode"] == "shadow"
        await pilot.press("o")
        await shows(app, " off ")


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


async def test_a_request_for_approval_shows_its_arguments_and_is_decided_with_a_key(tickets, brain):
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="[b]88"), "Closed.")
    await thread.card()
    app = ControlRoom(brain.control)
    async with app.run_test(size=(80, 24)) as pilot:
        await pilot.press("f4")
        await shows(app, "close_ticket", '"id": "[b]88"', "For Noor in #eng")
        await pilot.press("a")
        await shows(app, "Approved by the operator")
    assert (await thread.answer(), tickets.closed) == ("Closed.", ["[b]88"])

import asyncio
import stat
from contextlib import aclosing

import pytest

from brain.control.socket import NotRunning, connect
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.surfaces.chat.demo import seed_demo
from tests.support.loopback import until
from tests.support.rig import Rig

DM, GENERAL = "chat-dm-chat-operator", "chat-room-general"


async def say(rig, channel, text, **place):
    ts = await rig.control.chat_send(channel=channel, text=text, **place)
    await rig.settled()
    return ts


async def test_channels_threads_and_dms_run_on_the_same_engine_and_survive_a_restart(alone):
    await alone.start()
    alone.model.default = "Priya does."
    await say(alone, GENERAL, "Priya owns billing.")
    root = await say(alone, DM, "Who owns billing?")
    await say(alone, DM, "are you sure", thread_ts=root)
    await alone.restart()

    shown = await alone.control.chat_messages(channel=DM)
    assert [(m["author"], m["thread_ts"]) for m in shown] == [
        ("Operator", None),
        ("Brain", root),
        ("Operator", root),
        ("Brain", root),
    ]
    assert [(s["room"], s["text"]) for s in shown[1]["sources"]] == [("#general", "Priya owns billing.")]
    assert len(await alone.control.chat_messages(channel=GENERAL)) == 1


async def test_bad_input_to_the_chat_is_named(alone):
    await alone.start()
    assert (await alone.control.chat_create_channel(name="#Big Ideas"))["name"] == "#big-ideas"
    for call, cause in [
        (alone.control.chat_create_channel(name="big-ideas"), "already a channel"),
        (alone.control.chat_create_channel(name="../x"), "letters, digits"),
        (alone.control.chat_send(channel="CSLACK", text="hi"), "no room"),
        (alone.control.chat_send(channel=DM, text=" "), "from 1 to"),
        (alone.control.chat_send(channel=DM, text="hi", thread_ts="1.0"), "no such thread"),
    ]:
        with pytest.raises(BrainError, match=cause):
            await call


async def test_the_demo_is_seeded_once_and_keeps_its_private_room_from_its_user(alone):
    async with alone.assembled() as parts:
        await seed_demo(parts.store, parts.chat, parts.clock)
        count = await parts.store.messages.count()
        await seed_demo(parts.store, parts.chat, parts.clock)
        assert await parts.store.messages.count() == count > 40
    await alone.start()
    chat = await alone.control.chat()
    assert [room["name"] for room in chat["rooms"]] == ["DM", "#engineering", "#fleet-launch", "#general", "#workshop"]
    for question in ("What is the offer for the new firmware lead?", "What is the fleet app's codename?"):
        await say(alone, chat["rooms"][0]["channel"], question)
    assert "94,000" not in alone.model.prompts[0] and "Kingfisher" in alone.model.prompts[1]
    assert await alone.control.chat_messages(channel="chat-room-hiring") == []


async def test_slack_cannot_draw_on_the_built_in_chat(brain, slack):
    await say(brain, GENERAL, "The gizmo ships in May.")
    assert await brain.found("gizmo", channel="CENG") == [] and await brain.found("gizmo", channel=GENERAL)


async def test_the_stream_hides_private_text(brain, slack):
    events = []

    async def watch():
        async with aclosing(brain.control.events(recent=10)) as stream:
            async for event in stream:
                events.append(event)

    watcher = asyncio.create_task(watch())
    await until(lambda: events)
    brain.model.default = "halden"
    await slack.say("CHIRE", "UNOOR", "The offer from halden is large.")
    await slack.say("DNOOR", "UNOOR", "How large is the offer from halden?")
    await slack.say("CENG", "UNOOR", "in the open")
    await until(lambda: any(event["reason"] == "reply posted" for event in events))
    watcher.cancel()
    assert any(event.get("evidence") for event in events) and any(event.get("draft") for event in events)
    assert "halden" not in str(events) and "in the open" in str(events)


async def test_control_is_the_same_over_its_socket_however_deep_the_home(tmp_path):
    rig = await Rig(Home(tmp_path / ("deep" * 40), tmp_path)).start()
    try:
        remote = await connect(rig.home.socket)
        assert stat.S_IMODE(rig.home.socket.stat().st_mode) == 0o600
        assert await remote.chat() == await rig.control.chat()
        with pytest.raises(BrainError, match="no channel nowhere"):
            await remote.search(query="x", channel="nowhere")

        rig.model.gate.clear()
        abandoned = asyncio.create_task(remote.ask(text="hello"))
        await until(lambda: rig.model.active)
        abandoned.cancel()
        await until(lambda: rig.model.cancelled)
    finally:
        await rig.stop()
    with pytest.raises(NotRunning):
        await remote.status()


async def test_a_model_that_cannot_load_is_a_fault_and_the_asker_is_told(alone):
    async def broken(on_progress):
        raise ImportError("libllama.so")

    alone.model.load = broken
    await alone.start()
    await say(alone, DM, "hello")
    assert "model is unavailable" in (await alone.control.chat_messages(channel=DM))[-1]["text"]
    assert "libllama.so" in (await alone.control.status())["faults"][0]

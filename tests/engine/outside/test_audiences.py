"""One audience to a credential: what its client has read is never repeated to anyone who could not read it."""

import pytest

from brain.control import backups
from brain.control.door_api import BadCredential
from brain.core.audience import OPERATOR
from brain.core.errors import BrainError
from tests.support.backups import remove, spare
from tests.support.loopback import closed_port_url, until
from tests.support.outside import Client, opened, posted
from tests.support.slack import BRAIN

SECRET, PUBLIC = "The offer to Mara is ninety thousand", "The launch is on Friday"


@pytest.fixture
async def office(rig, slack):
    slack.add_channel("CPART", "partners", ["UNOOR", "USAM", BRAIN])
    rig.settings["tools"] = {"rules": [{"tool": "*", "decision": "allow"}]}
    await opened(rig).start()
    rig.secret_ts, rig.public_ts = await rig.say("CHIRE", "UNOOR", SECRET), await rig.say("COPS", "UNOOR", PUBLIC)
    for channel in ("eng", "ops", "partners", "hiring"):
        await rig.control.set_channel(channel=channel, settings={"mode": "eager"})
    return rig


async def test_with_no_room_it_reads_public_channels_and_a_private_one_is_as_none(office):
    client = await Client.of(office)
    assert "Friday" in await client.does("search_memory", query="when is the launch")
    assert "ninety" not in await client.does("search_memory", query="the offer to Mara")
    assert "hiring" not in await client.does("list_rooms")
    absent = await client.is_refused("read_room", room="#nowhere")
    assert await client.is_refused("read_room", room="#hiring") == absent
    assert await client.is_refused("read_room", room="CHIRE", thread=office.secret_ts) == absent
    assert await client.is_refused("reply", text="Hello", room="CHIRE", thread=office.secret_ts) == absent


async def test_with_no_room_it_gets_no_work_and_has_no_say_in_private_or_where_a_guest_reads(office):
    client = await Client.of(office)
    for channel in ("CHIRE", "CPART", "DNOOR"):
        ts = await office.slack.say(channel, "UNOOR", f"<@{BRAIN}> Claude, write a line")
        assert await posted(office, ts, channel=channel) == [(None, "here you are")]
    assert not await client.has_work()
    there = {"room": "#partners", "thread": await office.say("CPART", "USAM", "Lovely weather")}
    await client.does("read_room", **there)
    assert "may not speak" in await client.is_refused("reply", text=PUBLIC, **there)
    assert "approval" in await client.does("add_card", title=PUBLIC, scope="#partners")
    assert await office.store.board.cards(OPERATOR) == []


async def test_a_rooms_credential_speaks_and_writes_only_there_and_anything_wider_names_the_room(office):
    inside, outside = await Client.of(office, room="#hiring"), await Client.of(office)
    assert "ninety" in await inside.does("search_memory", query="the offer to Mara")
    await inside.does("read_room", room="#ops", thread=office.public_ts)
    assert "may not speak" in await inside.is_refused("reply", text=SECRET, room="#ops", thread=office.public_ts)
    await inside.does("add_card", title=SECRET)
    await office.control.act(tool="add_card", arguments={"title": "Tidy the wiki"})
    await inside.does("add_card", title="Pay Mara ninety", scope="organisation")
    await inside.does("claim_card", card=2)
    await inside.does("comment_on_card", card=2, text=SECRET)
    waiting = await office.store.approvals.waiting()
    assert ["#hiring" in " ".join(each.proposal.carries) for each in waiting] == [True] * 3
    assert "ninety" not in await outside.does("list_cards") + await outside.does("read_card", card=2)

    ts = await office.slack.say("CENG", "UNOOR", "Claude, what is new?")
    assert await outside.has_work(20)
    assert not await inside.has_work()
    await outside.work()
    await inside.is_refused("reply", text=SECRET)
    await inside.is_refused("reply", text=SECRET, room="#eng", thread=ts)
    assert "ninety" not in str(office.slack.calls)


async def test_a_mail_from_a_private_room_asks_and_names_it_even_to_an_allowed_recipient(rig, monkeypatch):
    monkeypatch.setenv("BRAIN_MAIL_PASSWORD_DESK", "not used")
    box = {"address": "desk@example.com", "smtp_url": closed_port_url().replace("http", "smtps"), "shared": True}
    rig.settings["mail"] = {"boxes": {"desk": box | {"allow": ["ada@example.com"]}}}
    await opened(rig).start()
    client = await Client.of(rig, room="#hiring")
    await client.does("send_mail", to="ada@example.com", subject="News", body=SECRET)
    (waiting,) = await rig.store.approvals.waiting()
    assert "#hiring" in " ".join(waiting.proposal.carries)


async def test_once_a_guest_joins_its_room_it_repeats_nothing_that_it_has_learnt(office):
    client, ts = (
        await Client.of(office, room="#hiring"),
        await office.slack.say("CHIRE", "UNOOR", "Claude, write a line"),
    )
    await client.work()
    assert "Friday" in await client.does("search_memory", query="when is the launch")
    await office.slack.join("CHIRE", "USAM")
    await office.taken_in()
    assert "a guest reads" in await client.is_refused("reply", text=PUBLIC)
    assert "a guest reads" in await client.is_refused("add_card", title=PUBLIC)
    assert await posted(office, ts, channel="CHIRE") == [(None, "here you are")]
    assert "a guest reads" in (await office.control.credentials())[0]["fault"]

    fresh = await Client.of(office, room="#hiring")
    assert "Friday" not in await fresh.does("search_memory", query="when is the launch")
    assert "approval" in await fresh.does("add_card", title="What the guest asked for")


async def test_once_a_channel_that_it_has_read_turns_private_it_speaks_nowhere(office):
    reader, other = await Client.of(office), await Client.of(office, "Codex")
    await reader.does("read_room", room="#ops")
    ts = await office.slack.say("CENG", "UNOOR", "Claude, write a line")
    await reader.work()
    office.slack.rooms["COPS"]["is_private"] = True
    await office.slack.emit({"type": "channel_convert_to_private", "channel": "COPS"})
    await office.taken_in()
    assert "#ops" in await reader.is_refused("reply", text=PUBLIC)
    assert "#ops" in await reader.is_refused("add_card", title=PUBLIC)
    assert await posted(office, ts) == [(None, "here you are")]
    await other.does("add_card", title="It never read that channel")


async def test_a_reply_in_the_outbox_is_withheld_if_what_the_client_once_read_has_turned_private(office, monkeypatch):
    client = await Client.of(office)
    await client.does("read_room", room="#ops")
    ts = await office.slack.say("CENG", "UNOOR", "Claude, write a line")
    await client.work()
    with monkeypatch.context() as patch:
        patch.setattr(office.parts.engine.courier, "_wait_for", lambda *_: 0.05)
        await client.does("reply", text=PUBLIC)
        office.slack.rooms["COPS"]["is_private"] = True
        await office.slack.emit({"type": "channel_convert_to_private", "channel": "COPS"})
        await office.taken_in()
    assert await posted(office, ts) == [(None, "here you are")]


async def test_a_local_only_room_is_closed_to_it(rig):
    rig.settings["models"]["local_only"] = ["#ops"]
    await opened(rig).start()
    await rig.say("COPS", "UNOOR", PUBLIC)
    client = await Client.of(rig)
    assert "Friday" not in await client.does("search_memory", query="when is the launch")
    await client.is_refused("read_room", room="#ops")
    ts = await rig.slack.say("COPS", "UNOOR", "Claude, write a line")
    assert await posted(rig, ts, channel="COPS") == [(None, "here you are")]
    with pytest.raises(BrainError, match="local only"):
        await Client.of(rig, room="#ops")


async def test_the_built_in_chat_is_its_room_without_slack_and_hidden_from_it_with_slack(alone, rig):
    await opened(alone).start()
    client, room = await Client.of(alone), await alone.control.chat_create_channel(name="plans")
    ts = await alone.control.chat_send(channel=room["channel"], text="Claude, write a line")
    await client.work()
    await client.does("reply", text="A line.")

    async def has_answered():
        return "A line." in str(await alone.control.chat_messages(channel=room["channel"], thread_ts=ts))

    await until(has_answered)
    await alone.stop()
    await rig.start()
    client.rig = rig
    assert "#plans" in await client.is_refused("list_rooms")
    assert "#plans" not in await (await Client.of(rig)).does("list_rooms")


@pytest.mark.parametrize("harm", [spare, remove])
async def test_a_restore_brings_no_revoked_credential_back(alone, tmp_path, harm):
    async with alone.assembled():
        revoked, kept = await Client.of(alone), await Client.of(alone)
    await backups.back_up(alone.home, tmp_path / "out.zip")
    async with alone.assembled():
        await alone.control.revoke_credential(id=revoked.id)
    harm(alone.home)
    await backups.restore(alone.home, tmp_path / "out.zip")
    async with alone.assembled():
        await kept.does("list_rooms")
        with pytest.raises(BadCredential):
            await revoked.call("list_rooms")

"""Where the colleagues' socket is, and what it stands up to."""

import asyncio
import json
import shutil
import stat

import pytest
from pydantic import ValidationError

from brain.control import chat_address, chat_limits, chat_server, colleagues
from brain.control.chat_api import MAX_COLLEAGUE_CHARS, MAX_REQUEST_BYTES
from brain.control.chat_limits import Bucket
from brain.control.socket import NotRunning
from brain.core.box_settings.chat import ChatConfig
from brain.core.errors import BrainError, ConfigError, StoreError
from brain.core.home import Home
from brain.core.values import MessageKey
from brain.store.journal import Kind
from brain.surfaces.chat.accounts import Account, standing_of
from brain.surfaces.chat.demo import seed_demo
from tests.support.colleagues import GENERAL, UIDS, Office, box_of_its_own
from tests.support.loopback import until
from tests.support.rig import Rig


@pytest.fixture
def office(alone, monkeypatch):
    with box_of_its_own(monkeypatch):
        yield Office(alone, monkeypatch)


@pytest.mark.parametrize("demo", [False, True])
async def test_there_is_no_socket_by_default_nor_for_the_demo(office, alone, demo):
    if demo:
        async with alone.assembled() as parts:
            await seed_demo(parts.store, parts.chat, parts.clock)
    else:
        del alone.settings["chat"]
    await alone.start()
    assert not office.path.parent.exists()


async def test_it_is_outside_the_home_and_goes_with_the_service(office, alone):
    await alone.start()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (office.path, office.path.parent, alone.home.path)]
    assert modes == [0o666, 0o755, 0o700]
    with pytest.raises(BrainError, match=r"mallory is not let into the chat.*\[chat\]"):
        await office.mallory.chat()
    del office.accounts[UIDS["alice"]]
    with pytest.raises(BrainError, match="no account 61001"):
        await office.alice.chat()
    await alone.stop()
    with pytest.raises(NotRunning, match="not running"):
        await office.bob.chat()


async def test_a_second_brain_does_not_take_the_firsts_socket(office, alone, tmp_path):
    await alone.start()
    second = Rig(Home(tmp_path / "second", tmp_path))
    second.settings["chat"] = {"members": ["mallory"], "socket": str(office.path)}
    with pytest.raises(ConfigError, match="Another Brain"):
        await second.start()
    assert (await office.alice.chat())["you"] == "alice"


async def test_a_folder_that_others_can_write_to_is_not_used_until_it_is_mended(office, alone, monkeypatch):
    monkeypatch.setattr(colleagues, "REVIEW_SECONDS", 0.05)
    office.path.parent.mkdir()
    office.path.parent.chmod(0o777)
    await alone.start()
    assert not office.path.exists() and any("could replace a socket" in reason for reason in await alone.reasons())
    for _ in ("mended", "and emptied by a cleaner"):
        shutil.rmtree(office.path.parent)
        await until(office.path.exists)
        assert (await office.alice.chat())["you"] == "alice"


async def test_a_name_that_the_box_lacks_is_pointed_out(office, alone):
    alone.settings["chat"] = {"members": "alcie", "guest_groups": ["no-such-group"]}
    await alone.start()

    async def told():
        return any("the account alcie and the group no-such-group" in reason for reason in await alone.reasons())

    await until(told)


@pytest.mark.parametrize("table", [{"members": ["a,b"]}, {"guests": ["@staff"]}, {"members": ["*"]}, {"socket": "x"}])
def test_a_setting_that_would_not_do_what_it_seems_to_is_refused(table):
    with pytest.raises(ValidationError, match="should"):
        ChatConfig(**table)


def test_an_accounts_own_entry_beats_its_groups_and_guest_beats_member():
    config = ChatConfig(members=["a", "b"], guests=["b"], member_groups=["staff"], guest_groups=["temps"])
    cases = [("a", {"temps"}), ("b", {"staff"}), ("c", {"staff", "temps"}), ("c", {"staff"}), ("A", set())]
    found = [standing_of(Account(1, name, frozenset(groups)), config) for name, groups in cases]
    assert found == ["member", "guest", "guest", "member", None]


async def test_a_bad_request_is_named_and_harms_nothing(office, alone, monkeypatch):
    await alone.start()
    for request, cause in [
        (b"hello\n", "one line of JSON"),
        (b"\xff\xfe\n", "one line of JSON"),
        (b"[]\n", "one line of JSON"),
        (b"[" * 100_000 + b"\n", "one line of JSON"),
        (b'{"call": "chat_file", "with": {"id": "\\ud800"}}\n', "one line of JSON"),
        (b"x" * (MAX_REQUEST_BYTES + 1), "at most 512 KiB"),
        ({"call": "chat_send", "with": {"channel": GENERAL}}, "not the arguments"),
        ({"call": "chat_send", "with": {"channel": GENERAL, "text": 7}}, "not the arguments"),
        ({"call": "events", "with": {"channel": GENERAL}}, "not the arguments"),
        ({"call": "chat_send", "with": {"channel": GENERAL, "text": "x" * 40_001}}, "1 to 40,000"),
        ({"call": "chat_send", "with": {"channel": GENERAL, "text": "x", "thread_ts": "1.0"}}, "no such thread"),
        ({"call": "chat_command", "with": {"channel": GENERAL, "text": "invite \0"}}, "needs a name"),
    ]:
        assert cause in (await office.exchange("alice", request))["error"], cause
    await office.alice.say("😀" * MAX_COLLEAGUE_CHARS, GENERAL)
    assert await office.bob.read(GENERAL) == ["😀" * MAX_COLLEAGUE_CHARS]
    monkeypatch.setattr(chat_server, "PATIENCE_SECONDS", 0.1)
    assert "No whole request" in (await office.exchange("alice", b'{"call"'))["error"]


async def test_a_fault_in_the_service_names_none_of_its_paths(office, alone, monkeypatch):
    async def full(*_):
        raise StoreError(f"{alone.home.database} is full.")

    await alone.start()
    monkeypatch.setattr(alone.store.inbox, "put", full)
    with pytest.raises(BrainError, match="tell the operator") as caught:
        await office.alice.say("hello")
    assert "brain.db" not in str(caught.value)


async def test_one_accounts_flood_is_refused_and_the_next_is_still_served(office, alone):
    alone.settings["chat"]["messages_a_minute"] = 1
    await alone.start()
    await office.alice.chat_send(channel=GENERAL, text="one")
    with pytest.raises(BrainError, match=r"1 messages and commands a minute; try again in \d+ s"):
        await office.alice.chat_send(channel=GENERAL, text="two")
    streams = [office.alice.events() for _ in range(chat_limits.MAX_CONNECTIONS_EACH)]
    for stream in streams:
        await anext(stream)
    with pytest.raises(BrainError, match="16 connections"):
        await office.alice.chat_send(channel=GENERAL, text="x" * MAX_COLLEAGUE_CHARS)
    await office.bob.say("three", GENERAL)
    assert await office.bob.read(GENERAL) == ["one", "three"]
    for stream in streams:
        await stream.aclose()


def test_an_allowance_refills_and_is_not_saved_up():
    now = [0.0]
    bucket = Bucket(2, 0.5, lambda: now[0])
    for now[0] in (0.0, 1000.0):
        bucket.take(""), bucket.take("")
        with pytest.raises(BrainError, match="again in 2 s"):
            bucket.take("")


async def test_a_client_that_stops_reading_is_dropped(office, alone, monkeypatch):
    monkeypatch.setattr(chat_limits, "MAX_CONNECTIONS", 1)
    await alone.start()
    reader, writer = await office.raw("alice")
    writer.write(json.dumps({"call": "events"}).encode() + b"\n")
    await reader.readline()
    writer.transport.pause_reading()
    monkeypatch.setattr(chat_server, "PATIENCE_SECONDS", 0.5)
    with pytest.raises(BrainError, match="as many connections"):
        await office.bob.chat()

    async def there_is_room():
        for _ in range(200):
            alone.store.journal.announce(Kind.OUTBOX, "", MessageKey(GENERAL, "1.0"))
        await asyncio.sleep(0.1)
        try:
            return await office.bob.chat()
        except BrainError:
            return None

    await until(there_is_room)
    writer.close()


async def test_accounts_that_a_user_namespace_merges_are_not_taken_for_one(office, alone, monkeypatch):
    assert not chat_address.stands_for_strangers(UIDS["alice"])
    await alone.start()
    monkeypatch.setattr(chat_address, "stands_for_strangers", lambda uid: True)
    with pytest.raises(BrainError, match="user namespace"):
        await office.alice.chat()

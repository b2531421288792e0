"""What colleagues may read and do."""

import base64

import pytest

from brain.control import chat_server
from brain.control.api import CALLS
from brain.control.base_api import HIDDEN
from brain.control.chat_api import CHAT_CALLS
from brain.core.errors import BrainError
from brain.core.ports import Action
from brain.core.values import Attachment
from brain.store.outbox import Purpose, SendState
from tests.support.colleagues import GENERAL, UIDS, Office, box_of_its_own
from tests.support.loopback import until
from tests.support.tools import calling

PLANS = "chat-room-plans"


@pytest.fixture
def office(alone, monkeypatch):
    with box_of_its_own(monkeypatch):
        yield Office(alone, monkeypatch)


async def refused(call, cause):
    with pytest.raises(BrainError, match=cause):
        await call


async def test_each_has_a_dm_that_nobody_else_can_read_write_or_draw_on(office, alone):
    await alone.start()
    alice, bob = office.alice, office.bob
    ts = await alice.say("My locker code is halden-7.")
    hers = await alice.dm()
    assert hers != await bob.dm()
    assert "halden-7" in await alice.prompt_for("What is my locker code?")
    assert "halden-7" not in await bob.prompt_for("What is the locker code?")
    assert "halden-7" not in await alice.prompt_for("@Brain what is the locker code?", GENERAL)
    for call in (
        bob.read(hers),
        bob.say("hi", hers),
        bob.do("why", hers),
        bob.chat_react(channel=hers, ts=ts, emoji="+1"),
    ):
        await refused(call, "bob is in no room")
    await alone.restart()
    assert (await alice.read())[0] == "My locker code is halden-7."


async def test_a_private_room_is_for_those_who_are_in_it_now(office, alone):
    await alone.start()
    alice, bob, question = office.alice, office.bob, "What is the launch codename?"
    await alice.do("new Plans private")
    await alice.say("The launch codename is Kingfisher.", PLANS)
    assert await bob.do("channels") == "#general (you are in it)"
    await refused(bob.do("join plans"), "no public channel")
    await refused(bob.do("new plans"), "already a channel")
    assert "Kingfisher" not in await bob.prompt_for(question)

    await alice.do("invite @bob", PLANS)
    assert await bob.do("who", PLANS) == "alice\nbob"
    assert "Kingfisher" in await bob.prompt_for(question)
    await bob.do("leave", PLANS)
    await refused(bob.read(PLANS), "no room")
    assert "Kingfisher" not in await bob.prompt_for("Tell me again, what is the launch codename?")
    await refused(alice.do("invite mallory", PLANS), "not let into")
    await refused(alice.do("invite bob"), "A DM is for one person")
    await refused(alice.do("leave"), "cannot be left")


async def test_a_member_joins_a_public_channel_and_a_guest_has_only_what_they_are_brought_into(office, alone):
    await alone.start()
    alice, gus = office.alice, office.gus
    await alice.chat_create_channel(name="plans")
    await office.bob.do("join #Plans")
    assert await office.bob.rooms() == ["DM", "#general", "#plans"] and await gus.rooms() == ["DM"]
    for command in ("channels", "join general", "new mine", "invite bob"):
        await refused(gus.do(command), "A guest cannot")
    await refused(gus.chat_create_channel(name="mine"), "A guest cannot")
    await refused(alice.do("invite gus", PLANS), "only the operator")

    await alice.say("The gizmo ships in May.", GENERAL)
    assert "in May" not in await gus.prompt_for("When does the gizmo ship?")
    alone.model.default = "It ships in May."
    await alice.say("@Brain when does the gizmo ship?", PLANS)
    await alone.control.chat_command(channel=PLANS, text="invite gus")
    assert "in May" in str(await alice.read(PLANS))
    shown = await gus.chat_messages(channel=PLANS)
    assert len(shown) == 2 and "May" not in str(shown)
    assert "May" not in await gus.do(f"why {shown[1]['ts']}", PLANS)
    assert "in May" not in await alice.prompt_for("@Brain which month does the gizmo ship?", PLANS)
    await alone.control.chat_command(channel=PLANS, text="remove gus")
    assert await gus.rooms() == ["DM"]


async def test_members_draw_on_slacks_public_channels_and_guests_do_not(rig, slack, monkeypatch):
    with box_of_its_own(monkeypatch):
        office = Office(rig, monkeypatch)
        await rig.start()
        await rig.say("CENG", "UNOOR", "The gizmo ships in May.")
        await rig.say("CHIRE", "UNOOR", "The gizmo lead gets 94,000.")
        prompt = await office.alice.prompt_for("When does the gizmo ship, and what does the gizmo lead get?")
        assert "in May" in prompt and "94,000" not in prompt
        assert "in May" not in await office.gus.prompt_for("When does the gizmo ship?")
        await refused(office.alice.read("CENG"), "no room")
        await refused(office.alice.do("new hiring"), "already a channel")


async def test_the_operator_sees_a_colleagues_private_words_only_by_an_audited_reveal(office, alone):
    await alone.start()
    await office.alice.do("new plans private")
    await office.alice.say("halden is the buyer", PLANS)
    ts, dm, control = await office.alice.say("Is halden hiring?"), await office.alice.dm(), alone.control
    assert [room["name"] for room in (await control.chat())["rooms"]] == ["DM", "#general"]
    assert await control.chat_messages(channel=dm) == await control.chat_messages(channel=PLANS) == []
    await refused(control.chat_command(channel=PLANS, text="invite Operator"), "no room")
    await control.chat_send(channel="chat-dm-chat-operator", text="Who is the buyer?")
    await alone.settled()
    assert "halden" not in alone.model.prompts[-1]
    assert (await control.decision(target=f"{dm} {ts}"))["message"]["text"] == HIDDEN
    assert not any("read private text" in reason for reason in await alone.reasons())
    assert "halden" in (await control.decision(target=f"{dm} {ts}", reveal=True))["message"]["text"]
    assert any("read private text" in reason for reason in await alone.reasons())


async def test_the_socket_has_none_of_the_operators_calls_and_takes_no_name(office, alone):
    await alone.start()
    for call in [*sorted(CALLS - CHAT_CALLS), "__init__", "_view"]:
        assert "only these calls" in (await office.exchange("alice", {"call": call, "with": {}}))["error"]
    words = {"channel": GENERAL, "text": "I am Bob"}
    for request in (
        *({"call": "chat_send", "with": words | {name: "unix-bob"}} for name in ("user", "person", "self")),
        {"call": "chat_send", "with": words, "uid": UIDS["bob"]},
    ):
        assert "error" in await office.exchange("alice", request)
    await office.alice.say("I am Bob", GENERAL)
    assert [message["author"] for message in await office.bob.chat_messages(channel=GENERAL)] == ["alice"]


async def test_commands_have_a_members_rights(office, alone):
    await alone.start()
    for command in ("mode off", "off", "reset"):
        assert "Only an operator" in await office.alice.do(command, GENERAL)
    assert "is reserved" in await office.alice.do("mode", GENERAL)
    for command in ("retire bob", "remove bob"):
        await refused(office.alice.do(command, GENERAL), "Only the operator")
    assert "/retire" not in await office.alice.do("help")
    assert "is eager" in await alone.control.chat_command(channel=GENERAL, text="mode eager")


async def test_a_name_that_the_settings_give_something_to_cannot_be_taken(office, alone):
    alone.settings["tools"] = {"rules": [{"tool": "*", "decision": "allow", "rooms": ["#Ops"]}]}
    alone.settings["documents"] = {"folders": [{"path": "pay", "scope": "#payroll"}]}
    await alone.start()
    await refused(office.alice.do("new ops private"), "settings name #ops")
    await refused(office.alice.chat_create_channel(name="Payroll"), "settings name #payroll")
    assert (await alone.control.chat_create_channel(name="ops"))["name"] == "#ops"


async def test_the_stream_tells_of_their_own_rooms_and_shows_only_their_own_answer(office, alone):
    await alone.start()
    alone.model.default = "halden halden halden"
    await office.alice.say("hello")
    async with office.bob.watching() as bobs:
        async with office.alice.watching() as hers:
            await office.alice.say("Write a word.")
            await office.alice.say("@Brain write a word.", GENERAL)
            await until(lambda: any(event["channel"] == GENERAL and event.get("draft") for event in hers))
        await office.alice.do("new plans private")
        await office.alice.do("invite bob", PLANS)
        await until(lambda: bobs[-1]["channel"] == PLANS)
    assert {event["channel"] for event in bobs} == {"", GENERAL, PLANS}
    assert "halden" not in str(bobs) and "word" not in str(bobs)


async def test_they_stop_their_own_request(office, alone):
    await alone.start()
    alone.model.gate.clear()
    await office.alice.chat_send(channel=GENERAL, text="@Brain write a long poem")
    await until(lambda: alone.model.active)
    await refused(office.bob.do("stop", GENERAL), "No request of yours")
    await office.alice.do("stop", GENERAL)
    await until(lambda: alone.model.cancelled)
    await alone.settled()


@pytest.mark.parametrize("approver", ["alice", "bob"])
async def test_a_request_is_approved_as_configured(tickets, office, alone, approver):
    if approver == "bob":
        alone.settings["approvals"] = {"own_requests": False, "approvers": ["unix-bob"]}
    await alone.start()
    may, may_not = (office.alice, office.bob) if approver == "alice" else (office.bob, office.alice)
    alone.model.script.append(calling("close_ticket", id="88"))
    await office.alice.say("@Brain close ticket 88", GENERAL)
    (waiting,) = await alone.store.approvals.waiting()
    assert f"/approve {waiting.id}" in (await may.read(GENERAL))[-1]
    await refused(may_not.do(f"approve {waiting.id}", GENERAL), "can decide this. The request stays open")
    await refused(may.do(f"approve {waiting.id}"), "no request with that id")
    assert tickets.closed == []
    assert await may.do(f"approve {waiting.id}", GENERAL) == f"Approved by {approver}."
    await until(lambda: tickets.closed == ["88"])
    await refused(may.do(f"deny {waiting.id}", GENERAL), "settled already")


async def test_they_have_their_own_words_forgotten(office, alone):
    await alone.start()
    await office.alice.say("The storeroom code is halden-7.", GENERAL)
    await office.alice.say("forget the storeroom code")
    await office.alice.say("yes")
    assert await office.bob.read(GENERAL) == [] and "halden" not in str(await alone.found("halden-7"))


async def test_a_file_can_be_copied_by_those_in_its_room(office, alone):
    await alone.start()
    await office.alice.say("hello")
    turn = await alone.store.turns.get(1)
    async with alone.store.transaction():
        id_ = await alone.store.outbox.add(turn, Purpose.SIGNAL, Action.UPLOAD, {})
        await alone.parts.chat.upload((row := await alone.store.outbox.get(id_)).outgoing, Attachment("a.csv", b"1,2"))
        await alone.store.outbox.finish(row, SendState.SENT)
    assert f"brain chat save {id_}" in (await office.alice.read())[-1]
    assert base64.b64decode((await office.alice.chat_file(id=id_))["base64"]) == b"1,2"
    await refused(office.bob.chat_file(id=id_), "no file")
    await refused(office.alice.chat_file(id="../brain.db"), "no file")


@pytest.mark.parametrize("change", ["the uid goes to another name", "the name goes to another uid", "retired"])
async def test_a_recycled_account_inherits_nothing(office, alone, change):
    await alone.start()
    await office.bob.do("new plans private")
    await office.bob.say("My locker code is halden-7.")
    old_dm, heir = await office.bob.dm(), office.bob
    if change == "retired":
        await alone.control.chat_command(channel=GENERAL, text="retire bob")
    elif change == "the uid goes to another name":
        office.set_account("carol", UIDS["bob"], {"staff"})
    else:
        del office.accounts[UIDS["bob"]]
        office.set_account("bob", UIDS["mallory"], {"staff"})
        heir = office.mallory
    assert await heir.read() == [] and await heir.rooms() == ["DM", "#general"]
    await refused(heir.read(old_dm), "no room")
    assert "halden" not in await heir.prompt_for("What is my locker code?")
    assert len((await heir.do("who", GENERAL)).splitlines()) == 2


async def test_someone_taken_out_of_their_group_is_cut_off_and_keeps_their_dm_for_a_return(office, alone, monkeypatch):
    monkeypatch.setattr(chat_server, "RECHECK_SECONDS", 0.05)
    await alone.start()
    await office.bob.say("hello")
    stream = office.bob.events()
    await anext(stream)
    office.set_account("bob")
    with pytest.raises(BrainError, match="bob is not let into"):
        async for _ in stream:
            pass
    await refused(office.bob.chat(), "not let into")
    office.set_account("bob", groups={"staff"})
    assert (await office.bob.read())[0] == "hello"


async def test_a_member_who_is_made_a_guest_narrows_their_rooms_before_they_next_come(office, alone):
    await alone.start()
    await office.bob.chat()
    await office.alice.do("new plans")
    await office.alice.say("The gizmo ships in May.", PLANS)
    alone.settings["chat"]["guests"] = ["bob"]
    await alone.restart()
    assert "in May" not in await office.alice.prompt_for("@Brain when does the gizmo ship?", GENERAL)


async def test_they_cannot_stop_anothers_request_and_the_operator_can(office, alone):
    await alone.start()
    alone.model.gate.clear()
    ts = await office.alice.chat_send(channel=GENERAL, text="@Brain write a long poem")
    await until(lambda: alone.model.active)
    await office.bob.chat_send(channel=GENERAL, text="@Brain stop", thread_ts=ts)
    assert "Only the person who asked" in (await until(lambda: office.bob.read()))[0]
    assert not alone.model.cancelled
    await alone.control.chat_send(channel=GENERAL, text="@Brain stop", thread_ts=ts)
    await until(lambda: alone.model.cancelled)


async def test_they_cannot_have_anothers_words_forgotten(office, alone):
    await alone.start()
    await office.alice.say("The storeroom code is halden-7.", GENERAL)
    await office.bob.say("forget the storeroom code")
    await office.bob.say("yes")
    assert await office.bob.read(GENERAL) == ["The storeroom code is halden-7."]


async def test_they_cannot_cancel_anothers_reminder(office, alone):
    await alone.start()
    await office.alice.say("remind me in 2 hours to call halden")
    await office.bob.say("cancel reminder 1")
    assert "You have no reminder" in (await office.bob.read())[-1]
    await office.alice.say("cancel reminder 1")
    assert "Cancelled" in (await office.alice.read())[-1]

"""Credentials, and what a client may send through the door."""

import asyncio

import pytest

from brain.control.door import door_of
from brain.control.door_api import CREDENTIAL_PREFIX, BadCredential
from brain.core.errors import BrainError
from brain.engine.outside.doorway import CALLS_A_MINUTE, MAX_ARGUMENT_CHARS
from tests.support.loopback import until
from tests.support.outside import Client, opened


async def test_a_credential_is_shown_once_kept_as_a_hash_and_audited(brain):
    made = await brain.control.new_credential(name="Claude")
    assert made["secret"].startswith(CREDENTIAL_PREFIX)
    identity = await door_of(brain.parts).identify(credential=made["secret"] + "\n")
    assert (identity["id"], identity["agent"], identity["audience"]) == (made["id"], "Claude", "public channels")
    assert [(a["name"], a["outside"], a["status"]) for a in await brain.control.agents()] == [("Claude", True, "away")]
    assert ["secret" in each for each in await brain.control.credentials()] == [False]
    assert not brain.on_disk(made["secret"].removeprefix(CREDENTIAL_PREFIX))
    assert f"Credential {made['id']} of Claude was made through control." in await brain.reasons()


async def test_no_credential_is_made_for_a_built_in_agent_or_a_room_that_is_not_there(brain):
    await brain.control.set_agent(name="Birch", settings={})
    for given, why in [
        ({"name": "birch"}, "built-in"),
        ({"name": "Brain"}, "own name"),
        ({"name": "<@here>"}, "letters"),
        ({"name": "Claude", "room": "#nowhere"}, "no channel"),
        ({"name": "Claude", "room": ""}, "no channel"),
    ]:
        with pytest.raises(BrainError, match=why):
            await brain.control.new_credential(**given)
    assert await brain.control.credentials() == []
    assert [agent["name"] for agent in await brain.control.agents()] == ["Birch"]


async def test_revoking_ends_a_wait_and_removing_the_agent_revokes_the_rest(brain):
    first, second = await Client.of(brain), await Client.of(brain, room="#hiring")
    waiting = asyncio.create_task(first.call("wait_for_work", seconds=300))

    async def is_present():
        return (await brain.control.credentials())[0]["present"]

    await until(is_present)
    await brain.control.revoke_credential(id=first.id)
    with pytest.raises(BadCredential):
        await asyncio.wait_for(waiting, 20)
    await second.does("list_rooms")
    await brain.control.remove_agent(name="Claude")
    await brain.control.new_credential(name="Claude")
    for secret in (first.secret, second.secret, "", "brain-agent-\udc80"):
        with pytest.raises(BadCredential):
            await door_of(brain.parts).call(credential=secret, name="list_rooms", arguments={})


async def test_its_tools_are_memory_rooms_and_the_shared_work_that_it_is_allowed(rig, tickets):
    await rig.start()
    client, door = await Client.of(rig), door_of(rig.parts)
    tools = {tool["name"]: tool for tool in await door.tools(credential=client.secret)}
    own = {"wait_for_work", "reply", "pass_on", "list_rooms", "read_room", "search_memory"}
    assert own | {"add_card", "claim_card"} <= set(tools)
    assert not set(tools) & {"get_ticket", "post_message", "open_tools", "remove_card", "hand_over"}
    assert set(tools["claim_card"]["parameters"]["properties"]) == {"card"}  # only the operator claims for another
    assert set(tools) <= {tool["name"] for tool in await door.tools(credential="")}
    await rig.control.set_agent(name="Claude", settings={"tools": "memory"})
    assert {tool["name"] for tool in await door.tools(credential=client.secret)} == own
    assert "no tool called add_card" in await client.is_refused("add_card", title="Tidy up")


async def test_bad_arguments_and_too_many_calls_are_refused_in_a_sentence(rig):
    await opened(rig).start()
    client, nested = await Client.of(rig), []
    for _ in range(5000):
        nested = [nested]
    assert "lacks" in await client.is_refused("search_memory")
    assert "may have only" in await client.is_refused("search_memory", query="x", agent="Birch")
    assert "must be of type" in await client.is_refused("search_memory", query=7)
    assert "Not run" in await client.is_refused("search_memory", query=nested)
    assert "characters" in await client.is_refused("search_memory", query="x" * MAX_ARGUMENT_CHARS)
    assert "Not run" in await client.is_refused("wait_for_work", seconds=float("nan"))
    assert "name a room and a thread" in await client.is_refused("reply", text="Hello")
    assert "#eng" in await client.does("list_rooms", room=None)
    results = [await client.call("nothing") for _ in range(CALLS_A_MINUTE)]
    assert "calls a minute" in results[-1]["text"]
    rig.clock.skipped += 60
    await client.does("list_rooms")


async def test_it_reads_with_no_service_running(rig):
    await rig.start()
    await rig.say("CENG", "UNOOR", "The launch is on Friday")
    client = await Client.of(rig)
    await rig.stop()
    rig.tokens = None
    async with rig.assembled():
        assert "Friday" in await client.does("search_memory", query="when is the launch")
        assert "Friday" in await client.does("read_room", room="eng")
        assert "No work" in await client.does("wait_for_work", seconds=0)

"""The real door, behind the real commands and the official SDK's client."""

import asyncio
import json
import signal
import sys
from asyncio.subprocess import PIPE

import pytest

from brain.control.bridge.terms import TERMS, socket_of
from brain.control.guarded import Terms, remote_at
from brain.core.errors import BrainError
from tests.support.bridge import UNKNOWN, bridged, free_port, needs_sandbox, over_http
from tests.support.loopback import until
from tests.support.outside import opened, posted
from tests.support.process import Command

CLIENT = """
import asyncio, json, os, pathlib
from mcp import Client, StdioServerParameters

async def main():
    server = json.loads(pathlib.Path("mcp.json").read_text())["mcpServers"]["brain"]
    async with Client(StdioServerParameters(**server)) as brain:
        work = (await brain.call_tool("wait_for_work")).content[0].text
        if not pathlib.Path("forgot").exists():
            return pathlib.Path("forgot").touch()
        assert (await brain.call_tool("reply", {"text": f"Mine is {os.environ['ITS_KEY']}."})).is_error
        await brain.call_tool("reply", {"text": f"Read {'release' in work}; key of {len(os.environ['ITS_KEY'])}."})

asyncio.run(main())
"""


async def test_a_client_on_stdio_answers_in_slack_across_a_restart(rig, slack):
    await opened(rig).start()
    made = await rig.control.new_credential(name="Birch")
    async with bridged(rig.home, made["secret"], mode="legacy") as birch:
        assert "You are Birch" in birch.client.instructions
        waiting = asyncio.create_task(birch("wait_for_work"))

        async def is_present():
            return (await rig.control.credentials())[0]["present"]

        await until(is_present)
        await rig.restart()
        ts = await slack.say("CENG", "UNOOR", "Birch, when is the release?")
        assert "when is the release" in await waiting
        await birch("reply", text="On Friday.")
        assert await posted(rig, ts) == [("Birch", "On Friday.")]
        await rig.control.revoke_credential(id=made["id"])
        assert "revoked" in await birch.refused("list_rooms")


async def test_the_agents_socket_offers_nothing_of_the_operators(alone):
    await alone.start()
    asking = remote_at(socket_of(alone.home), Terms(frozenset({"new_credential"}), TERMS.request_bytes))
    with pytest.raises(BrainError, match="takes only these calls"):
        await asking.new_credential(name="Birch")


async def test_with_no_service_it_says_what_is_missing_and_works_once_that_is_there(alone, tmp_path):
    async with alone.assembled():
        secret = (await alone.control.new_credential(name="Birch"))["secret"]
    file, errors = tmp_path / "credential", tmp_path / "stderr"
    with errors.open("w") as log:
        async with bridged(alone.home, "", "--credential-file", file, errors=log) as birch:
            assert {"wait_for_work", "reply", "read_room"} <= (await birch.tools()).keys()
            assert "brain agent credentials new" in await birch.refused("list_rooms")
            file.write_text(secret)
            assert "No work" in await birch("wait_for_work", seconds=0)
    assert "brain agent credentials new" in errors.read_text()


async def test_a_bad_credential_is_told_on_stderr_and_stdout_has_only_the_protocol(alone):
    await alone.start()
    process = await Command(alone.home).spawn(
        ["mcp"], {"BRAIN_CREDENTIAL": UNKNOWN}, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    answers = []
    for method, params in (("initialize", hello), ("tools/list", {}), ("tools/call", {"name": "list_rooms"})):
        request = json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        process.stdin.write(f"{request}\n".encode())
        answers.append(json.loads(await process.stdout.readline())["result"])
        process.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\nnot JSON\n')
    out, errors = await process.communicate(b"")
    assert answers[1]["tools"] and answers[2]["isError"] and "unknown or revoked" in answers[2]["content"][0]["text"]
    assert (process.returncode, out) == (0, b"")
    assert b"unknown or revoked" in errors and UNKNOWN.encode() not in errors


async def test_a_client_over_http_answers_in_slack(rig, slack):
    opened(rig).settings["bridge"] = {"http": True, "port": (port := free_port())}
    await rig.start()
    made = await rig.control.new_credential(name="Birch")
    async with over_http(f"http://127.0.0.1:{port}/mcp", made["secret"]) as birch:
        await birch("wait_for_work", seconds=0)
        ts = await slack.say("CENG", "UNOOR", "Birch, when is the release?")
        assert "when is the release" in await birch("wait_for_work")
        await birch("reply", text="On Friday.")
    assert await posted(rig, ts) == [("Birch", "On Friday.")]


@needs_sandbox
async def test_a_sandboxed_client_is_started_for_a_request_and_again_if_it_drops_it(rig, slack, tmp_path):
    await opened(rig).start()
    (script := tmp_path / "client.py").write_text(CLIENT)
    script.chmod(0o644)
    brain, key = Command(rig.home, XDG_DATA_HOME=str(tmp_path / "data")), "provider-key-1234"
    run = ["agent", "run", "Birch", "--json", "--env", "ITS_KEY", "--", sys.executable, script]
    process = await brain.spawn(run, {"ITS_KEY": key}, stdout=PIPE)

    async def next_event():
        return json.loads(await process.stdout.readline())

    async def is_present():
        return (await rig.control.credentials())[0]["present"]

    try:
        ready = await next_event()
        await until(is_present)
        ts = await slack.say("CENG", "UNOOR", "Birch, when is the release?")
        events = [await next_event() for _ in range(4)]
    finally:
        process.send_signal(signal.SIGTERM)
        await process.wait()
    assert [event.get("outcome", event["event"]) for event in events] == ["started", "undone", "started", "done"]
    assert await posted(rig, ts) == [("Birch", "Read True; key of 17.")]
    assert (process.returncode, await next_event()) == (0, {"event": "stopped"})
    assert not any(key.encode() in file.read_bytes() for file in rig.home.path.rglob("*") if file.is_file())

    await rig.control.revoke_credential(id=ready["credential"])
    refused = await brain("agent", "run", "birch", "--once", "--now", "--", "true")
    assert refused.code == 1 and "--new-credential" in refused.err and not await rig.control.credentials()

import asyncio
import socket
import ssl
from contextlib import asynccontextmanager

import httpx2
import pytest

from brain.control.bridge import http, listener, server
from brain.control.bridge.http import serving_http
from brain.control.bridge.terms import REQUEST_BYTES, WAIT_TOOL
from brain.core.config_file import load_config
from brain.core.errors import ConfigError
from brain.core.tasks import cancel_and_wait
from brain.core.work_settings.bridge import BridgeConfig
from tests.support.bridge import GOOD, OTHER, UNKNOWN, StandInDoor, free_port, over_http
from tests.support.loopback import until
from tests.support.network import Authority

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])


@asynccontextmanager
async def served(folder, **settings):
    door, config = StandInDoor(), BridgeConfig(http=True, **{"port": free_port()} | settings)
    door.port, door.url = config.port, f"http{'s' * bool(config.certificate_file)}://127.0.0.1:{config.port}/mcp"
    async with serving_http(door, config, folder):
        yield door


async def post(door, credential, method="initialize", params=HELLO, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers |= {"Accept": "application/json, text/event-stream"}
    headers |= {"Authorization": f"Bearer {credential}"} if credential else {}
    async with httpx2.AsyncClient(trust_env=False) as client:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return await client.post(door.url, json=body, headers=headers)


@both_eras
async def test_each_client_is_whoever_its_credential_says(tmp_path, mode):
    async with (
        served(tmp_path) as door,
        over_http(door.url, GOOD, mode=mode) as one,
        over_http(door.url, OTHER, mode=mode) as two,
    ):
        assert (one.client.instructions, two.client.instructions) == ("You hold number 1.", "You hold number 2.")
        assert await one("reply", credential=OTHER) == "reply as 1"
        assert await two("reply") == "reply as 2"
        hints = {name: tool.annotations.read_only_hint for name, tool in (await one.tools()).items()}
        assert hints["read"] and not hints["reply"]
        assert "/srv/private" not in await one.refused("break")


@both_eras
async def test_a_long_wait_is_shortened_shows_life_and_can_be_cancelled_cleanly(tmp_path, monkeypatch, mode):
    monkeypatch.setattr(server, "PROGRESS_SECONDS", 0.02)
    signs = []

    async def on_progress(progress, total, message):
        signs.append(progress)

    async with served(tmp_path) as door, over_http(door.url, GOOD, mode=mode) as agent:
        door.open.clear()
        wait = asyncio.create_task(agent.client.call_tool(WAIT_TOOL, {"seconds": 300}, progress_callback=on_progress))
        await until(lambda: signs and door.calls)
        await cancel_and_wait(wait)
        await until(lambda: door.tidied)
        assert door.calls == [(WAIT_TOOL, {"seconds": 50})]


async def test_a_session_serves_only_its_own_credential_and_only_until_that_is_revoked(tmp_path):
    async with served(tmp_path) as door:
        session = (await post(door, GOOD)).headers["mcp-session-id"]

        async def status_of(credential):
            return (await post(door, credential, "ping", {}, mcp_session_id=session)).status_code

        assert [await status_of(each) for each in (GOOD, OTHER, UNKNOWN, "")] == [200, 404, 401, 401]
        del door.credentials[GOOD]
        assert await status_of(GOOD) == 401


@pytest.mark.parametrize(
    ("headers", "status", "words"),
    [
        ({"Host": "elsewhere.test"}, 421, "bridge.names"),
        ({"Host": "BRAIN.test:443"}, 200, "number 1"),
        ({"Host": "localhost:1"}, 200, "number 1"),
        ({"Origin": "https://elsewhere.test"}, 403, "bridge.origins"),
        ({"Origin": "https://tools.test"}, 200, "number 1"),
    ],
)
async def test_only_listed_hosts_and_origins_are_answered(tmp_path, headers, status, words):
    async with served(tmp_path, names="Brain.test", origins=["https://Tools.test/"]) as door:
        response = await post(door, GOOD, **headers)
    assert response.status_code == status and words in response.text


async def test_wrong_credentials_are_slowed_and_a_known_client_at_that_address_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(http, "TRIES_A_MINUTE", 2)
    async with served(tmp_path) as door:
        answers = [(await post(door, each)).status_code for each in (GOOD, UNKNOWN, UNKNOWN, GOOD)]
    assert answers == [200, 401, 429, 200]


async def test_a_huge_request_is_refused_unread(tmp_path):
    async with served(tmp_path) as door:
        reader, writer = await asyncio.open_connection("127.0.0.1", door.port)
        head = f"POST /mcp HTTP/1.1\nHost: localhost\nAuthorization: Bearer {GOOD}\nContent-Length: {REQUEST_BYTES + 1}"
        writer.write(f"{head}\n\n".replace("\n", "\r\n").encode())
        assert b" 413 " in await reader.readline()
        writer.close()


async def test_silent_connections_are_few_and_do_not_last_but_a_wait_does(tmp_path, monkeypatch):
    async with served(tmp_path) as door:
        with monkeypatch.context() as patch:
            patch.setattr(listener, "MOST_CONNECTIONS_EACH", 1)
            patch.setattr(listener, "PATIENCE_SECONDS", 3600)
            (first, kept), (second, extra) = [await asyncio.open_connection("127.0.0.1", door.port) for _ in "12"]
            assert await second.read() == b"" and not first.at_eof()
            kept.close(), extra.close()
        monkeypatch.setattr(listener, "PATIENCE_SECONDS", 1)
        async with over_http(door.url, GOOD) as agent:
            door.open.clear()
            wait = asyncio.create_task(agent(WAIT_TOOL))
            await until(lambda: door.calls)
            reader, writer = await asyncio.open_connection("127.0.0.1", door.port)
            writer.write(b"POST /mcp HTTP/1.1\r\n")
            assert await reader.read() == b""
            writer.close()
            door.open.set()
            assert await wait == f"{WAIT_TOOL} as 1"


async def test_tls_uses_the_operators_certificate(tmp_path):
    trusting = ssl.create_default_context(cafile=Authority(tmp_path).file)
    async with served(tmp_path, certificate_file="server.pem") as door, over_http(door.url, GOOD, trusting) as agent:
        assert await agent("read") == "read as 1"
    for key, cause in (("lost.pem", "bridge.key_file, or"), ("server.pem", "matching pair")):
        with pytest.raises(ConfigError, match=cause):
            async with served(tmp_path, certificate_file="ca.pem", key_file=key):
                pass


async def test_a_port_that_is_taken_is_a_clear_fault(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConfigError, match=r"in use.*bridge\.port"):
        async with served(tmp_path, port=taken.getsockname()[1]):
            pass


def test_plain_http_stays_on_loopback_unless_the_operator_says_otherwise(tmp_path):
    (file := tmp_path / "config.toml").write_text(text := '[bridge]\nhttp = true\nhost = "0.0.0.0"\n')
    with pytest.raises(ConfigError, match=r"unencrypted.*allow_plain_http"):
        load_config(file)
    file.write_text(f"{text}allow_plain_http = true")
    assert load_config(file).bridge.http and not BridgeConfig().http

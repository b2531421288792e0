"""Agents from outside, on dist/brain: the SDK and uvicorn import by name, and the sandbox must run the one file."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from brain.core.home import Home
from tests.support.bridge import bridged, free_port, over_http
from tests.support.process import Command

pytestmark = [
    pytest.mark.skipif(not os.environ.get("BRAIN_TEST_BINARY"), reason="set BRAIN_TEST_BINARY to dist/brain"),
    pytest.mark.real_model,
    pytest.mark.timeout(300),
]

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


async def test_agents_are_served_on_stdio_over_http_and_in_the_sandbox(tmp_path, tiny_gguf, real_encoder_folder):
    home, port = Home(tmp_path / "home", tiny_gguf.parents[1]), free_port()
    binary = Path(os.environ["BRAIN_TEST_BINARY"]).absolute()
    brain = Command(home, (binary,), BRAIN_CACHE=str(tmp_path), XDG_DATA_HOME=str(tmp_path / "data"))
    model = '[models.main]\nmodel = "HuggingFaceTB/SmolLM2-135M-Instruct"'
    brain.configure(f"offline = true\n{model}\n[bridge]\nhttp = true\nport = {port}")
    (made,) = (await brain("agent", "credentials", "new", "Birch", "--json")).objects

    async with bridged(brain, made["secret"]) as birch:
        waiting = asyncio.create_task(birch("wait_for_work"))
        async with brain.service() as service:
            service.kill()
            await service.wait()
        async with brain.service():
            await brain("chat", "send", "general", "Birch, what is two and two?")
            work = await waiting
            assert "two and two" in (await birch("wait_for_work") if work.startswith("No work") else work)
            async with over_http(f"http://127.0.0.1:{port}/mcp", made["secret"]) as remote:
                assert await remote("reply", text="Four.") == "Sent."

    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    client = 'coproc brain mcp; echo "$0" >&${COPROC[1]}; head -1 <&${COPROC[0]}'
    ran = await brain("agent", "run", "Rowan", "--once", "--now", "--", "bash", "-c", client, hello)
    assert ran.code == 0 and "You are Rowan" in ran.out, ran.err

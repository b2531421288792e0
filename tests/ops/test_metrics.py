"""Prometheus's view of the service."""

import socket

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from brain.core.errors import ConfigError
from tests.support.loopback import closed_port_url
from tests.support.team import staffed


async def get(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return response.status, await response.text()


def port_of(url):
    return int(url.rpartition(":")[2])


async def test_nothing_listens_unless_it_is_asked_for(alone):
    alone.settings["metrics"] = {"port": port_of(url := closed_port_url())}
    await alone.start()
    with pytest.raises(aiohttp.ClientConnectorError):
        await get(f"{url}/health")


async def test_the_figures_follow_the_work_and_name_nobody(rig):
    staffed(rig).settings["metrics"] = {"enabled": True, "port": port_of(url := closed_port_url())}
    await rig.start()
    await rig.ask_in_slack("CHIRE", "UNOOR", "write about the offer")
    await rig.parts.engine.meter.flush()
    _, text = await get(f"{url}/metrics")
    found = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert found["brain_model_call_seconds_count",] == len(rig.model.requests) > 0
    assert found["brain_messages",] == (await rig.control.status())["messages"] > 0
    assert found["brain_model_tokens_total", "prompt"] > 0 and found["brain_journal_entries_total", "message"] > 0
    assert (found["brain_slack_connected",], found["brain_waiting", "outbox"], found["brain_faults",]) == (1, 0, 0)
    assert not any(word in text for word in ("CHIRE", "hiring", "Noor", "UNOOR", "offer", "Ada", "Larkspur"))

    assert await get(f"{url}/health") == (200, '{"ok": true, "faults": 0}')
    rig.parts.models.main.loader.fault = "The model at http://private is down."
    assert await get(f"{url}/health") == (503, '{"ok": false, "faults": 1}')


async def test_a_port_that_is_taken_is_named_at_the_start(alone):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        alone.settings["metrics"] = {"enabled": True, "port": taken.getsockname()[1]}
        with pytest.raises(ConfigError, match=r"already in use.*metrics\.port"):
            await alone.start()

"""The service as systemd and an operator's scripts see it: readiness, stopping, and the status."""

import asyncio
import json
import socket
import sqlite3
import sys
from contextlib import closing

import pytest
from aiohttp import web

from brain.app import assemble
from brain.control.local import LocalControl
from brain.control.resting import BUILT_IN_GROUPS, SHARED_GROUPS, resting_status
from brain.core.config import Config
from brain.ops.systemd import supervised
from tests.support.loopback import Server, until
from tests.support.mcp_tickets import calls_in, tickets_table
from tests.support.model_server import Step
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN

real_model = pytest.mark.real_model
LONG_BEFORE_ANY_TIMEOUT = 20  # each of these waits would otherwise last a minute or more. bench/stopping.py times them


@pytest.fixture
def brain(home, slack, model_server, real_encoder_folder):
    def configure(more=""):
        command.configure(
            f'[slack]\napi_url = "{slack.api_url}"\n[models.encoder]\nmodel = "{real_encoder_folder}"\n'
            f'[models.main]\nprovider = "openai"\nmodel = "m"\nurl = "{model_server.url}/v1"\n{more}'
        )

    command = Command(home, SLACK_BOT_TOKEN=BOT_TOKEN, SLACK_APP_TOKEN=APP_TOKEN)
    command.add = configure
    configure()
    return command


@pytest.fixture
def systemd(tmp_path_factory):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(address := str(tmp_path_factory.mktemp("sd") / "notify"))
        listener.setblocking(False)

        async def hears(word):
            heard = []
            while word not in heard:
                heard += (await asyncio.get_running_loop().sock_recv(listener, 1000)).decode().splitlines()
            return heard

        hears.environment = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "200000"}
        yield hears


async def stops(service):
    service.terminate()
    assert await asyncio.wait_for(service.wait(), LONG_BEFORE_ANY_TIMEOUT) == 0


async def test_a_slow_start_keeps_asking_for_time_and_feeds_no_watchdog_until_it_is_ready(systemd, monkeypatch):
    monkeypatch.setattr("faulthandler.enable", lambda file: None)
    for name, value in systemd.environment.items():
        monkeypatch.setenv(name, value)
    async with supervised() as supervisor:
        for _ in range(3):
            assert (await systemd("STATUS=Starting"))[0].startswith("EXTEND_TIMEOUT_USEC=")
        with supervisor.ready():
            assert "READY=1" in await systemd("WATCHDOG=1")
        await systemd("STOPPING=1")


@real_model
async def test_ready_means_that_commands_work_and_stderr_is_json_if_asked(brain, systemd):
    brain.add('[logs]\nformat = "JSON"')
    brain.environment |= systemd.environment
    async with brain.service() as service:
        await systemd("READY=1")
        await systemd("WATCHDOG=1")
        assert json.loads((await brain("status", "--json")).out)["pid"] == service.pid
        await stops(service)
    for file in (brain.home.log, brain.home.path / "stderr.txt"):
        assert any("running headless" in json.loads(line)["message"] for line in file.read_text().splitlines())
    assert " INFO Brain is running headless" in (await brain("logs")).out


@real_model
async def test_sigterm_with_a_hanging_model_and_a_locked_database_loses_no_question(brain, slack, model_server):
    model_server.script.append(Step(then="hang"))
    async with brain.service() as service:
        await until(lambda: slack.sockets)
        ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> hello")
        await until(lambda: model_server.requests, 60)
        with closing(sqlite3.connect(brain.home.database, isolation_level=None, timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            await slack.say("CENG", "UTHEO", "this one waits for the lock")
            await stops(service)
    async with brain.service():
        await until(lambda: any("here you are" in post["text"] for post in slack.replies("CENG", ts)), 60)


@real_model
async def test_sigterm_in_the_middle_of_a_write_does_not_repeat_it(brain, slack, model_server, tmp_path):
    app = tickets_table(calls := tmp_path / "calls", "--faults")
    brain.add(
        f"[mcp.tickets]\ncommand = {json.dumps(app['command'])}\nargs = {json.dumps(app['args'])}\nalways = true\n"
        '[[tools.rules]]\ntool = "tickets_*"\ndecision = "allow"'
    )
    model_server.script.append(Step("", call=("tickets_slow", '{"seconds": 600}')))
    async with brain.service() as service:
        await until(lambda: slack.sockets)
        ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> do the slow thing")
        await until(lambda: calls_in(calls), 60)
        await stops(service)
    async with brain.service():
        await until(lambda: any("unknown" in post["text"] for post in slack.replies("CENG", ts)), 60)
    assert [call["tool"] for call in calls_in(calls)].count("slow") == 1


async def test_sigterm_while_the_hub_hangs(home):
    class Hub(Server):
        asked = False

        def routes(self):
            return [web.route("*", "/{any:.*}", self.hang)]

        async def hang(self, _):
            self.asked = True
            await asyncio.Event().wait()

    async with Hub() as hub, Command(home, HF_ENDPOINT=hub.url).service() as service:
        await until(lambda: hub.asked, 60)
        await stops(service)


async def test_status_prints_everything_and_exits_with_1_only_while_a_fault_stands(home):
    brain = Command(home)
    assert (await brain("status")).code == 0
    brain.configure("[alerts]\ndisk_percent = 100\ndisk_megabytes = 1e12")
    words, as_json = await brain("status"), await brain("status", "--json")
    assert (words.code, as_json.code) == (1, 1) and "Memory" in words.out and "Fault    The disk" in words.out
    assert "is filling" in json.loads(as_json.out)["faults"][0] and "1 fault" in as_json.err


async def test_status_imports_no_engine_and_no_heavy_library(home):
    result = await Command(home, (sys.executable, "-X", "importtime", "-m", "brain"))("status")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    heavy = {"brain.engine.engine", "aiohttp", "jsonschema", "yaml", "apscheduler", "onnxruntime", "textual"}
    assert result.code == 0 and "brain.store.store" in imported and not heavy & imported


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"memory": {"retention": {"#nowhere": 3}}, "triage": {"channels": {"#gone": {}}, "emoji": ["tadaa"]}},
        {"mcp": {"memory": {"command": "x"}, "bad": {}}, "tools": {"off": ["nothing", "sandbox"]}},
        {"agents": [{"name": "Ada", "role": "a", "tools": ["code", "no"], "rooms": ["#no"]}, {"name": "Ada"}]},
    ],
)
async def test_a_stopped_homes_quick_status_is_the_whole_engines(home, settings):
    config = Config.model_validate(settings)
    (skill := home.path / "skills/empty/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("")
    async with assemble(home, config) as parts:
        whole = await LocalControl(parts).status()
        names = sorted(group.name for group in parts.engine.shop.toolbox.groups)
        assert settings or names == sorted([*BUILT_IN_GROUPS, *SHARED_GROUPS, "skills"])
    assert await resting_status(home, config, has_tokens=False) == whole
    assert whole["notes"] and bool(whole["faults"]) == bool(settings)

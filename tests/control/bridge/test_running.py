import asyncio
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from brain.control.bridge import client, running
from brain.control.bridge.running import Watcher, pause_after, run_agent
from brain.control.builder import AgentRunOptions
from brain.control.door_api import BadCredential
from brain.core.errors import BrainError
from brain.core.tasks import cancel_and_wait
from brain.launcher import Launcher
from brain.tools.sandbox.programs import Needs
from tests.support.bridge import GOOD, OTHER, StandInDoor, needs_sandbox
from tests.support.loopback import until


class Runner:
    def __init__(self, home, door):
        self.home, self.door, self.events, self.said = home, door, [], []

    async def __call__(self, *command, sandbox=False, name="Birch", **options):
        options = AgentRunOptions(name, tuple(map(str, command)), sandbox=sandbox, **options)
        return await run_agent(Launcher(), self.home, options, Watcher(self.events.append, *[self.said.append] * 2))

    async def once(self, script, **options):
        self.said.clear()
        await self("sh", "-c", script, once=True, now=True, **options)
        return "".join(self.said)

    @asynccontextmanager
    async def running(self, script, **options):
        task = asyncio.create_task(self("sh", "-c", script, **options))
        try:
            yield task
        finally:
            await cancel_and_wait(task)

    def of(self, kind):
        return [event for event in self.events if event["event"] == kind]


@pytest.fixture
async def runner(home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "operator"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("BRAIN_CREDENTIAL", GOOD)
    async with (door := StandInDoor()).at(home):
        yield Runner(home, door)


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@needs_sandbox
async def test_the_sandbox_has_the_network_its_folder_and_its_key_and_nothing_of_brains(runner, monkeypatch, tmp_path):
    async def greet(_, writer):
        writer.write(b"reached\n")
        writer.close()

    runner.home.secrets.write_text("SLACK_BOT_TOKEN=stored")
    for name in ("SLACK_BOT_TOKEN", "UNPASSED", "ITS_KEY"):
        monkeypatch.setenv(name, f"value-of-{name}")
    tools = script(tmp_path / "notes.txt", "shown\n").parent  # it holds Brain's home, and every agent's folder
    tools.chmod(0o755)
    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        text = f"""#!/usr/bin/env bash
        env; cat /proc/*/environ; echo; echo kept > kept; touch "$0" || echo read-only
        cat {tools}/notes.txt; cat < /dev/tcp/127.0.0.1/{server.sockets[0].getsockname()[1]}
        echo "found: [$(find {runner.home.path} {tmp_path}/data/brain-agents /etc/shadow -type f -o -type s)]"
        cat /agent/kit/credential; printf '\\033[31mplain\\n'"""
        program = script(tmp_path / "installed" / "client", text)
        await runner(program, sandbox=True, once=True, now=True, variables=("ITS_KEY",), read_only=(tools,))
    lines = (said := "".join(runner.said)).splitlines()
    assert {"ITS_KEY=value-of-ITS_KEY", "read-only", "shown", "reached", "found: []", "[secret]", "plain"} <= set(lines)
    assert "SLACK" not in said and "UNPASSED" not in said and "BRAIN_HOME" not in said
    assert (Path(runner.events[0]["folder"]) / "kept").stat().st_uid != 0
    assert "ITS_KEY" not in os.environ


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])
async def test_a_stop_lets_the_client_finish_and_leaves_none_of_its_processes(runner, sandbox):
    stubborn = '(trap "" TERM; exec flock held sh -c "echo up; sleep 600") & trap "echo bye; exit" TERM; wait'
    async with runner.running(stubborn, sandbox=sandbox, now=True):
        await until(lambda: "up\n" in runner.said)
    assert "bye\n" in runner.said
    assert await runner.once("flock -w 20 held echo free") == "free\n"


async def test_it_starts_only_for_work_and_ever_more_slowly_while_that_stays_undone(runner, monkeypatch):
    monkeypatch.setattr(running, "FIRST_PAUSE_SECONDS", 0.01)
    async with runner.running("[ -e ran ] || { touch ran; exit 3; }"):
        await until(lambda: runner.events)
        with pytest.raises(BrainError, match="Another `brain agent run`"):
            await runner.once("true")
        assert not runner.of("started")
        runner.door.work.set()
        await until(lambda: len(runner.of("ended")) >= 3)
    endings = [(event["outcome"], event["status"], event["pause"]) for event in runner.of("ended")]
    assert endings[:3] == [("failed", 3, 0.01), ("undone", 0, 0.02), ("undone", 0, 0.04)]
    assert pause_after(10_000) == running.LONGEST_PAUSE_SECONDS


async def test_a_client_that_overruns_and_will_not_leave_is_killed(runner, monkeypatch):
    monkeypatch.setattr(client, "GRACE_SECONDS", 0.1)
    assert await runner("sh", "-c", 'trap "" TERM; sleep 600', once=True, now=True, seconds=0.3) == 124
    assert runner.of("ended")[0]["outcome"] == "out_of_time"


async def test_a_revocation_ends_a_client_at_work(runner, monkeypatch):
    monkeypatch.setattr(running, "RECHECK_SECONDS", 0.02)
    async with runner.running("echo up; sleep 600", now=True) as task:
        await until(lambda: runner.said)
        del runner.door.credentials[GOOD]
        with pytest.raises(BadCredential):
            await task


async def test_each_credential_has_a_lasting_folder_of_its_own(runner, monkeypatch):
    assert await runner.once("echo one >> memory; cat memory") == "one\n"
    assert await runner.once("cat ~/memory") == "one\n"
    monkeypatch.setenv("BRAIN_CREDENTIAL", OTHER)
    assert await runner.once("[ -e memory ] || echo none") == "none\n"


async def test_a_login_is_copied_in_when_newer_and_never_through_a_link(runner, tmp_path):
    login, elsewhere = script(Path.home() / ".tool" / "auth.json", "first\n"), tmp_path / "elsewhere"
    elsewhere.mkdir()
    assert await runner.once("cat .tool/auth.json; echo renewed > .tool/auth.json", logins=(login,)) == "first\n"
    assert (
        await runner.once(f"cat .tool/auth.json; rm -r .tool; ln -s {elsewhere} .tool", logins=(login,)) == "renewed\n"
    )
    assert await runner.once("cat .tool/auth.json", logins=(login,)) == "first\n"
    assert not list(elsewhere.iterdir())


async def test_where_there_is_no_sandbox_it_refuses_unless_the_operator_opts_out(runner, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BrainError, match=r"sandbox cannot be had here \(bubblewrap .*--no-sandbox"):
        await runner("/bin/true", sandbox=True, once=True, now=True)
    assert runner.events == []
    assert await runner("/bin/true", once=True, now=True) == 0


async def test_what_would_leak_or_cannot_work_is_refused_before_anything_starts(runner):
    runner.home.secrets.write_text("")
    for options, cause in (
        ({"variables": ("KEY=hunter2",)}, "only a variable's name"),
        ({"variables": ("SLACK_BOT_TOKEN",)}, "not passed"),
        ({"variables": ("NEVER_SET_ANYWHERE",)}, "is not set"),
        ({"logins": (runner.home.secrets,)}, "Brain's own files"),
        ({"read_only": (runner.home.path,)}, "Brain's own files"),
        ({"read_only": (Path("/"),)}, "would open the sandbox"),
        ({"name": "Rowan"}, "Birch's, not Rowan's"),
    ):
        with pytest.raises(BrainError, match=cause) as refusal:
            await runner.once("true", sandbox=True, **options)
        assert "hunter2" not in str(refusal.value)
    with pytest.raises(BrainError, match="no program called"):
        await runner("no-such-client")
    assert runner.events == []


def test_a_program_is_shown_with_its_installation_and_no_more(tmp_path, monkeypatch):
    node = script(tmp_path / "node-22" / "bin" / "node", "")
    real = script(tmp_path / "project" / "node_modules" / "@maker" / "tool" / "cli.js", "#!/usr/bin/env -S node -x\n")
    (tmp_path / "node-22" / "lib").mkdir()
    (tmp_path / "current").symlink_to("node-22")
    (node.parent / "tool").symlink_to(real)
    monkeypatch.setenv("PATH", str(tmp_path / "current" / "bin"))
    needs = Needs()
    assert needs.add_command(["tool", sys.executable]) == [str(tmp_path / "current/bin/tool"), sys.executable]
    assert needs.outermost() == [node, tmp_path / "node-22" / "lib", tmp_path / "project" / "node_modules"]
    assert needs.missing_links() == {tmp_path / "current": Path("node-22"), node.parent / "tool": real}

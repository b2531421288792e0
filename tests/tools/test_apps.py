"""On real MCP servers."""

import asyncio
import json
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx
import pytest

from brain.core.errors import OutcomeUnknown
from brain.core.values import Person, Room, RoomKind, Standing
from brain.tools.action import Caller, Risk, ToolError
from brain.tools.apps.apps import Apps
from tests.support.loopback import until
from tests.support.mcp_http import guarded_tickets
from tests.support.mcp_tickets import calls_in, tickets_table
from tests.support.tools import Thread, calling, opening

NOOR, ENG = Person("UNOOR", "Noor"), Room("CENG", "eng", RoomKind.PUBLIC)
CALLER = Caller(NOOR, ENG, members_only=True)


@asynccontextmanager
async def app_of(table, home):
    apps = Apps({"tickets": table}, home)
    try:
        yield apps.groups[0]
    finally:
        await apps.close()


async def call(app, tool, **arguments):
    action = next(action for action in await app.actions(CALLER) if action.name == f"tickets_{tool}")
    return await action.run(SimpleNamespace(caller=CALLER), arguments)


@pytest.mark.parametrize("trusted", [False, True])
async def test_a_read_only_hint_counts_only_where_it_is_trusted(tmp_path, trusted):
    async with app_of(tickets_table(tmp_path / "calls", trust_read_only=trusted), tmp_path) as app:
        reading = [action.name for action in await app.actions(CALLER) if action.risk is Risk.READS]
        assert reading == ["tickets_get_ticket"] * trusted
        assert (await call(app, "get_ticket", id="missing")).failed


async def test_a_server_that_dies_in_a_call_is_restarted_and_the_call_is_not_repeated(tmp_path):
    async with app_of(tickets_table(tmp_path / "calls", "--faults"), tmp_path) as app:
        with pytest.raises(OutcomeUnknown):
            await call(app, "crash")
        assert "Status: open" in (await call(app, "get_ticket", id="88")).text
    assert calls_in(tmp_path / "calls") == [{"tool": "crash"}]


async def test_a_cancelled_call_is_cancelled_on_the_server(tmp_path):
    async with app_of(tickets_table(tmp_path / "calls"), tmp_path) as app:
        slow = asyncio.create_task(call(app, "slow", seconds=90))
        await until(lambda: calls_in(tmp_path / "calls"))
        slow.cancel()
        await until(lambda: {"tool": "cancelled"} in calls_in(tmp_path / "calls"))


async def test_a_server_gets_none_of_brains_secrets_and_its_own_reach_no_result(tmp_path, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "brains-own-secret")
    monkeypatch.setenv("TICKETS_KEY", "hunter2-hunter2")
    table = tickets_table(tmp_path / "calls", "--faults", env={"API_KEY": "${TICKETS_KEY}"})
    async with app_of(table, tmp_path) as app:
        text = (await call(app, "environment")).text
    assert ("API_KEY" in text, "hunter2" in text, "SLACK_BOT_TOKEN" in text) == (True, False, False)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"command": "no-such-server"}, "There is no program"),
        ({"command": sys.executable, "args": ["-c", "raise SystemExit('bad flag')"]}, "bad flag"),
        ({"comand": "x"}, "did you mean command"),
        ({"command": "x", "url": "http://127.0.0.1:9"}, "only one"),
    ],
)
async def test_an_app_that_cannot_start_says_why_to_the_operator_alone(tmp_path, table, cause):
    async with app_of(table, tmp_path) as app:
        with pytest.raises(ToolError) as told:
            await app.actions(CALLER)
        assert cause in app.fault
        assert cause not in str(told.value)


@pytest.mark.parametrize(
    ("settings", "caller", "offered"),
    [
        ({}, CALLER, True),
        ({}, Caller(NOOR, ENG, members_only=False), False),
        ({"guest_rooms": True}, Caller(NOOR, ENG, members_only=False), True),
        ({"guest_rooms": True}, Caller(Person("USAM", "Sam", Standing.GUEST), ENG), False),
        ({"rooms": ["#ENG"]}, CALLER, True),
        ({"rooms": ["#ops"]}, CALLER, False),
        ({"people": ["UTHEO"]}, CALLER, False),
    ],
)
def test_an_app_is_limited_to_rooms_and_people(tmp_path, settings, caller, offered):
    assert Apps({"x": {"command": "x"} | settings}, tmp_path).groups[0].is_offered(caller) is offered


@pytest.mark.parametrize("preset", ["github", "linear", "notion", "gmail"])
def test_a_preset_is_open_to_nobody_until_the_operator_says_to_whom(tmp_path, preset):
    table = {"preset": preset} | ({"oauth": {"client_id": "ours"}} if preset == "gmail" else {})
    closed, opened = Apps({"a": table, "b": table | {"people": "UNOOR"}}, tmp_path).groups
    assert not closed.is_offered(Caller(NOOR, ENG, is_operator=True, members_only=True))
    assert "open to nobody" in closed.fault
    assert (opened.is_offered(CALLER), opened.fault) == (True, None)


async def test_http_with_a_bearer_token_from_a_file_as_people_save_it(tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfright-token\r\n")
    async with guarded_tickets(tmp_path / "calls") as server:
        server.accepted = {"right-token"}
        async with app_of({"url": f"{server.url}/mcp", "token_file": "token"}, tmp_path) as app:
            assert (await call(app, "close_ticket", id="88")).text == "Closed ticket 88."
        async with app_of({"url": f"{server.url}/mcp", "token": "wrong-token"}, tmp_path) as app:
            with pytest.raises(ToolError):
                await app.actions(CALLER)
            assert "HTTP 401" in app.fault


async def test_oauth_from_login_through_renewal_to_logout(tmp_path):
    async with guarded_tickets(tmp_path / "calls") as server, httpx.AsyncClient(trust_env=False) as browser:
        table, visits = {"url": f"{server.url}/mcp", "oauth": True}, []
        async with app_of(table, tmp_path) as app:
            app.start()
            await until(lambda: app.state == "needs login")
            elsewhere = Apps({"tickets": table}, tmp_path)
            await elsewhere.login(
                "tickets", lambda url: visits.append(asyncio.create_task(browser.get(url, follow_redirects=True)))
            )
            assert (await visits[0]).status_code == 200
            assert (tmp_path / "logins/tickets.json").stat().st_mode & 0o077 == 0
            await until(lambda: app.state == "running")
            server.accepted = set()
            await call(app, "close_ticket", id="88")
            assert server.grants == ["authorization_code", "refresh_token"]
            assert elsewhere.logout("tickets")
            with pytest.raises(ToolError):
                await call(app, "close_ticket", id="89")
    assert calls_in(tmp_path / "calls") == [{"tool": "close_ticket", "id": "88"}]


async def test_memory_names_the_branch_and_the_git_server_gives_its_state(rig, tmp_path):
    def git(*arguments):
        who = ["-c", "user.name=Noor", "-c", "user.email=noor@example.com"]
        return subprocess.check_output(["git", "-C", tmp_path / "repo", *who, *arguments], text=True)

    (repo := tmp_path / "repo").mkdir()
    git("init", "-q", "-b", "pg16")
    git("commit", "-q", "--allow-empty", "-m", "Backfill the ledger")
    server = {"command": sys.executable, "args": ["-m", "mcp_server_git", "-r", str(repo)], "trust_read_only": True}
    rig.settings |= {"mcp": {"git": server}}
    await (await rig.start()).say("CENG", "UTHEO", "The migration is on the branch pg16")
    steps = [
        opening("git"),
        calling("git_git_log", repo_path=str(repo)),
        calling("git_git_create_branch", repo_path=str(repo), branch_name="review"),
    ]
    thread = await Thread.ask(rig, "where is the migration?", *steps, "The backfill is in.")
    await thread.card()
    assert all(part in rig.model.prompts[-1] for part in ("branch pg16", "Backfill the ledger"))
    assert "review" not in git("branch")
    await thread.click("Approve")
    assert "review" in git("branch")


@pytest.mark.skipif(not shutil.which("mcp-server-filesystem"), reason="needs the filesystem server; .ci/run has it")
async def test_the_filesystem_server_reads_unasked_and_writes_once_approved(rig, tmp_path):
    (folder := tmp_path / "shared").mkdir()
    (folder / "plan.json").write_text(json.dumps({"launch": "9 March"}))
    server = {"command": "mcp-server-filesystem", "args": [str(folder)], "trust_read_only": True, "always": True}
    rig.settings |= {"mcp": {"files": server}}
    rig.settings["models"]["main"]["context_tokens"] = 32_000
    steps = [
        calling("files_read_text_file", path=str(folder / "plan.json")),
        calling("files_write_file", path=str(folder / "note.txt"), content="9 March"),
    ]
    thread = await Thread.ask(await rig.start(), "note down the launch date", *steps, "Noted.")
    await thread.card()
    assert "9 March" in rig.model.prompts[-1]
    assert not (folder / "note.txt").exists()
    await thread.click("Approve")
    assert (folder / "note.txt").read_text() == "9 March"

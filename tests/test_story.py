"""Shared work from end to end: the real service, mail server, MCP bridge and TUI, on the Slack stand-in.

The built-in agent's model is scripted, and the outside agent is the official SDK's client.
"""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path

import pytest
import tomlkit

from brain.control.socket import connect
from brain.core.home import Home
from brain.tui.app import ControlRoom
from tests.support.bridge import bridged
from tests.support.loopback import until
from tests.support.model_server import Step
from tests.support.process import Command
from tests.support.screens import shows
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN

BINARY = os.environ.get("BRAIN_TEST_BINARY")
BUILT_IN, OUTSIDE = "Birch", "Cody"
WORK = {
    "documents": ("write_document", {"title": "Renewal terms", "text": "# Terms\n\nThe hosting fee stays at 480."}),
    "calendar": ("add_event", {"title": "Follow up on the renewal", "when": "in 10 days at 10:00"}),
    "mail": ("send_mail", {"to": "ada@example.org", "subject": "Our renewal", "body": "We accept the terms."}),
}
REPORT = "The terms are written up, a follow-up is booked, and the mail has gone."

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(300)]  # the encoder is the real one


@pytest.fixture
def brain(request, home, slack, model_server, post_office, real_encoder_folder, tmp_path):
    if request.param == "binary" and not BINARY:
        pytest.skip("set BRAIN_TEST_BINARY to dist/brain")
    executable = [Path(BINARY).absolute()] if request.param == "binary" else [sys.executable, "-m", "brain"]
    command = Command(home, executable, SLACK_BOT_TOKEN=BOT_TOKEN, SLACK_APP_TOKEN=APP_TOKEN, BRAIN_CACHE=str(tmp_path))
    settings = {
        "offline": True,
        "slack": {"api_url": slack.api_url},
        "models": {
            "main": {"provider": "openai", "model": "scripted", "url": f"{model_server.url}/v1"},
            "encoder": {"model": str(real_encoder_folder)},
        },
        "triage": {"mode": "mentions"},
        "memory": {"distil_calls_a_day": 0},
        "team": {"burst_seconds": 0},
        "agents": [{"name": BUILT_IN}],
        "tools": {
            "rules": [{"tool": tool, "decision": "allow"} for tool in ("write_document", "add_event", "send_mail")]
        },
        "mail": {"boxes": {"desk": post_office.settings(receives=False, shared=True)}},
    }
    command.configure(tomlkit.dumps(settings))
    post_office.keep_password(home)
    for group, (tool, arguments) in WORK.items():
        model_server.script.append(Step("", call=("open_tools", json.dumps({"group": group}))))
        model_server.script.append(Step("", call=(tool, json.dumps(arguments))))
    model_server.script.append(Step(REPORT))
    return command


async def race(control, outsider, card, head_start):
    """Each side tries for the card. Returns who has it."""

    async def owner():
        return (await control.board_card(id=card, reveal=False))["owner"]

    async def start(name, go):
        if head_start not in (None, name):
            await until(owner)
        return await go()

    _, (lost, told) = await asyncio.gather(
        start(BUILT_IN, lambda: control.act(tool="set_pick_up", arguments={"column": "To do", "on": True})),
        start(OUTSIDE, lambda: outsider.attempt("claim_card", card=card)),
    )
    winner = await owner()
    assert winner == (BUILT_IN if lost else OUTSIDE) == (head_start or winner), told
    assert not lost or f"{BUILT_IN} has it" in told
    return winner


async def approve_in_the_tui(home):
    app = ControlRoom(await connect(home.socket))
    async with app.run_test(size=(120, 40)) as pilot:
        await pilot.press("B")
        await shows(app, "Doing", "hosting contract")
        await pilot.press("f4")
        await shows(app, "send_mail", "ada@example.org", "We accept the terms.")
        await asyncio.sleep(1.1)  # a key does not count for a row that has only just appeared
        await pilot.press("a")
        await shows(app, "Approved by the operator")


async def shared_work(brain):
    lists = (("board", "list"), ("docs", "list"), ("calendar", "agenda", "--days", 30), ("mail", "list"))
    return [(await brain(*command, "--json")).objects for command in lists]


@pytest.mark.parametrize(
    ("brain", "head_start"),
    [("checkout", BUILT_IN), ("checkout", OUTSIDE), ("checkout", None), ("binary", None)],
    indirect=["brain"],
)
async def test_a_request_becomes_a_card_that_one_agent_wins_and_its_mail_arrives_once_after_a_kill(
    brain, head_start, slack, model_server, post_office, tmp_path
):
    def said():
        return [(post.get("username"), post["text"]) for post in slack.replies("CENG", ts) if not post.get("blocks")]

    async def has(listing, state=None):
        return [each for each in await listing(reveal=True) if state in (None, each.get("state"))]

    (credential,) = (await brain("agent", "credentials", "new", OUTSIDE, "--json")).objects
    async with bridged(brain, credential["secret"]) as outsider:
        async with brain.service() as service:
            control = await connect(brain.home.socket)
            await until(lambda: slack.sockets)
            ts = await slack.say("CENG", "UNOOR", "The hosting contract has to be renewed this month.")
            await slack.say("CENG", "UNOOR", f"<@{BRAIN}> make a card of this", thread_ts=ts)
            await until(said)
            (card,) = await has(control.board_cards)
            assert (card["owner"], card["thread_ts"], model_server.requests) == (None, ts, [])

            winner = await race(control, outsider, card["id"], head_start)
            if winner == OUTSIDE:
                results = [await outsider(tool, **arguments) for tool, arguments in WORK.values()]
                assert "waits for a person's approval" in results[-1]
            await until(lambda: slack.cards("CENG", ts), 60)
            (request,) = await has(control.approvals)
            service.send_signal(signal.SIGKILL)
            assert await service.wait() == -signal.SIGKILL and not post_office.sent

        async with brain.service():
            assert [each["id"] for each in await has(control.approvals)] == [request["id"]] and not post_office.sent
            await approve_in_the_tui(brain.home)
            mail = await post_office.arrived()
            assert (mail.recipients, mail.text) == (["ada@example.org"], "We accept the terms.")
            if winner == OUTSIDE:
                assert "send_mail" in await outsider("wait_for_work", seconds=30)
                await outsider("reply", text=REPORT)

            async def is_reported():
                return (await control.board_card(id=card["id"], reveal=False))["comments"]

            await until(is_reported, 60)
            await until(lambda: has(control.mails, "sent"))
            (hit, *_) = (await control.search(query="hosting fee", channel="ops"))["hits"]
            assert (hit["file"], "480" in hit["text"]) == ("Renewal terms", True)

    assert [name for name, text in said() if REPORT in text] == [winner]
    assert len(post_office.sent) == len(slack.cards("CENG", ts)) == 1
    assert len(model_server.requests) == (7 if winner == BUILT_IN else 0)
    (card,), (document,), (event,), (sent,) = kept = await shared_work(brain)
    assert (card["owner"], document["author"], event["author"], sent["state"]) == (winner, winner, winner, "sent")

    if head_start is None:
        export = (await brain("export")).out
        assert all(words in export for words in ("The hosting fee", "Follow up on the renewal", "We accept", REPORT))
        assert credential["secret"] not in export
        assert (await brain("backup", tmp_path / "b.zip")).code == 0
        elsewhere = Command(
            Home(tmp_path / "elsewhere", brain.home.models), brain.executable, BRAIN_CACHE=str(tmp_path)
        )
        assert (await elsewhere("restore", tmp_path / "b.zip")).code == 0
        assert await shared_work(elsewhere) == kept

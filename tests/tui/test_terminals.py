"""The real command, in real terminals."""

import asyncio
import shlex
import shutil
import subprocess

import pytest

from tests.support.loopback import until
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN
from tests.support.terminal import on_terminal


@pytest.fixture
def tmux(tmp_path_factory):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    socket = tmp_path_factory.mktemp("tmux") / "s"

    def run(*arguments, env=None):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", socket, *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout

    yield run
    run("kill-server")


async def test_in_tmux_a_key_and_a_click_work_and_closing_it_leaves_the_service_running(brain, tmux):
    command = Command(brain.home, LANG="C.UTF-8")
    tmux(
        "new-session",
        "-d",
        "-x",
        "80",
        "-y",
        "24",
        shlex.join([*command.executable, "attach"]),
        env=command.environment,
    )
    await brain.say("CENG", "UNOOR", "发布在周三 🚲 [b]ok[/b]")

    async def shows(text):
        await until(lambda: text in tmux("capture-pane", "-p"), 40)

    await shows("Noor: 发布在周三 🚲 [b]ok[/b]")
    tmux("send-keys", "p")
    await shows("PAUSED")
    column = tmux("capture-pane", "-p").splitlines()[1].index("Schedules") + 1
    tmux("send-keys", "-l", f"\x1b[<0;{column};2M\x1b[<0;{column};2m")
    await shows("Nothing is scheduled")
    tmux("kill-server")
    assert (await command("resume", "--json")).objects == [{"paused": False, "paused_at": None, "dropped": 0}]
    assert (await brain.ask_in_slack("CENG", "UNOOR", "write a haiku"))[1] == "here you are"


@pytest.mark.real_model
async def test_a_terminal_that_stops_reading_holds_up_neither_answers_nor_a_stop(
    home, slack, model_server, real_encoder_folder
):
    command = Command(home, SLACK_BOT_TOKEN=BOT_TOKEN, SLACK_APP_TOKEN=APP_TOKEN)
    command.configure(
        f'offline = true\n[slack]\napi_url = "{slack.api_url}"\n[models.encoder]\nmodel = "{real_encoder_folder}"\n'
        f'[models.main]\nprovider = "openai"\nmodel = "m"\nurl = "{model_server.url}/v1"'
    )
    async with on_terminal([*command.executable, "run"], command.environment, (200, 50)) as terminal:
        await terminal.shows("● Slack", 60)
        terminal.stall()
        for _ in range(60):  # each repaints the screen, until every buffer is full
            terminal.press("t")
            await asyncio.sleep(0.1)
        terminal.press("p")
        ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> write a haiku")
        await until(lambda: slack.replies("CENG", ts))
        assert (await command("status", "--json")).objects[0]["paused_at"] is None, "the TUI was never stuck"
        terminal.process.terminate()
        assert await asyncio.wait_for(terminal.process.wait(), 30) == 0
    assert not home.socket.exists()

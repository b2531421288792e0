"""Two real Ollama servers with SmolLM2-135M, of which one is stopped."""

import asyncio
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress

import pytest

from brain.core.config import Config
from brain.models.catalogue import Models
from brain.models.errand import Errand, running
from tests.models.test_real_models import NAME, asking, with_model
from tests.support.fakes import WordEncoder
from tests.support.loopback import closed_port_url, until

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]

STORY = asking("Write a long story about a lighthouse keeper.", max_tokens=80)


class Ollama:
    def __init__(self, folder):
        self.folder, self.url = folder, closed_port_url()

    def start(self):
        own = {"HOME": str(self.folder), "OLLAMA_MODELS": str(self.folder), "OLLAMA_HOST": self.url}
        self.process = subprocess.Popen(
            ["ollama", "serve"],
            env=os.environ | own | {"OLLAMA_NO_CLOUD": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def signal(self, number):
        """Its runner too, as when the box goes."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def stop(self):
        if self.process.returncode is None:
            self.signal(signal.SIGKILL)
            self.process.wait()


@pytest.fixture
def servers(tmp_path_factory, request):
    if not shutil.which("ollama"):
        assert not os.environ.get("BRAIN_TEST_OLLAMA"), "Ollama is not on the PATH"
        pytest.skip("Ollama is not installed, so the tests on two real servers did not run")
    with ExitStack() as stack:
        both = [Ollama(tmp_path_factory.mktemp("ollama")) for _ in range(2)]
        for server in both:
            server.start()
            stack.callback(server.stop)
        for server in both:
            with_model(server.url, request.getfixturevalue("tiny_gguf"))
        yield both


def table(servers):
    return {"provider": "ollama", "model": NAME, "url": [server.url for server in servers], "health_seconds": 0.5}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
async def test_a_reply_outlives_its_server_which_is_used_again_once_it_is_back(servers, home, how):
    models, shown, by_url = Models(Config(models={"main": table(servers)}), home, encoder=WordEncoder()), [], {}
    by_url |= {server.url: server for server in servers}

    def stop_it_midway(text):
        if not shown:
            by_url[next(iter(turn.servers.values()))].signal(how)
            stopped.extend(turn.servers.values())
        shown.append(text)

    try:
        with running(Errand()) as turn:
            stopped = []
            reply = await models.main.complete(STORY, stop_it_midway)
        assert list(turn.servers.values()) != stopped
        after = shown[shown.index("") + 1 :]
        assert len(reply.text) > 40 and all(reply.text.startswith(text.strip()) for text in after)
        assert stopped[0] in " ".join(models.server_faults)

        lost = by_url[stopped[0]]
        if how is signal.SIGSTOP:
            lost.signal(signal.SIGCONT)
        else:
            await asyncio.to_thread(lost.stop)
            lost.start()
        await until(lambda: not models.server_faults, 300)
        with running(Errand()) as turn:
            assert (await models.main.complete(asking("Say hello.", max_tokens=8))).text
        assert list(turn.servers.values()) == stopped
    finally:
        await models.close()


async def test_a_question_in_slack_gets_one_answer_though_its_server_is_killed(servers, rig, slack):
    rig.model, rig.settings["models"]["main"] = None, table(servers) | {"reply_tokens": 80}
    rig.settings["turns"]["progress_seconds"] = 900
    await rig.start()
    ts = await slack.say("CENG", "UNOOR", "<@UBRAIN> write a long story about a lighthouse keeper")
    await until(lambda: any(each.text for each in rig.parts.engine.tracer.activities.values()), 300)
    (busy,) = [server for server in servers if rig.parts.models._calls[server.url]]
    busy.signal(signal.SIGKILL)
    await until(lambda: slack.replies("CENG", ts), 300)
    await rig.settled()
    (reply,) = slack.replies("CENG", ts)
    assert not reply["text"].startswith("Sorry")
    assert busy.url in " ".join((await rig.control.status())["faults"])

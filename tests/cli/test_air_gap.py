"""What the real command connects to, with real models, as the kernel sees it."""

import shutil

import pytest

from brain.core.config import DEFAULT_ENCODER
from brain.core.home import Home
from tests.support.exports import small_export, write_zip
from tests.support.loopback import until
from tests.support.network import NO_PROXIES, Recorder, Witness, port_of
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN
from tests.support.terminal import on_terminal

TOKENS = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
TINY = '[models.main]\nmodel = "HuggingFaceTB/SmolLM2-135M-Instruct"\nreply_tokens = 24\n'
ENCODER = DEFAULT_ENCODER.replace("/", "--")
NATIVE_CALL = """
import ctypes, socket, struct, sys, threading
address = struct.pack("H", socket.AF_INET) + struct.pack("!H4B8x", int(sys.argv[1]), 127, 0, 0, 1)
libc = ctypes.CDLL(None)
threading.Thread(target=lambda: libc.connect(libc.socket(socket.AF_INET, 1, 0), address, 16)).start()
"""

pytestmark = [
    pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed"),
    pytest.mark.timeout(600),
]
real_model = pytest.mark.real_model


@pytest.fixture
def recorder(tmp_path):
    return Recorder(tmp_path / "connections.txt")


@pytest.fixture
async def hub():
    async with Witness() as server:
        yield server


@pytest.fixture
def brain(home, tmp_path, recorder, hub):
    """With empty caches."""
    caches = {name: str(tmp_path / "empty") for name in ("HOME", "XDG_CACHE_HOME", "HF_HOME")}
    command = Command(home, recorder.brain, HF_ENDPOINT=hub.url, **NO_PROXIES, **caches)
    for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):  # Brain has to set them itself
        command.environment.pop(name, None)
    return command


@pytest.fixture
def copied_by_hand(home, tiny_gguf, real_encoder_folder):
    for folder in (tiny_gguf.parent, real_encoder_folder):
        shutil.copytree(folder, home.models / folder.name, ignore=shutil.ignore_patterns("SHA256SUMS", "*licence*"))


async def answer_from_memory(slack):
    await until(lambda: slack.sockets, 120)
    await slack.say("CENG", "UTHEO", "The storeroom key is in the blue drawer.")
    ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> where is the storeroom key?")
    await until(lambda: [each for each in slack.replies("CENG", ts) if "/archives/CENG/" in each["text"]], 180)


async def test_the_recorder_sees_native_code_and_a_pull(brain, recorder, hub):
    async with Witness() as other:
        assert (await Command(brain.home, recorder.python)("-c", NATIVE_CALL, port_of(other.url))).code == 0
    assert recorder.reached == {other.url.removeprefix("http://")}
    await brain("models", "pull")
    assert recorder.reached == {each.url.removeprefix("http://") for each in (other, hub)}


@real_model
async def test_import_ask_the_tui_and_a_whole_turn_reach_only_slack(
    brain, recorder, slack, tmp_path, real_library, tiny_gguf, real_encoder_folder
):
    """Without `offline`, whose refusals would hide a dependency that tried."""
    near = Command(Home(tmp_path / "near", real_library.folder))
    near.configure(f"offline = true\n{TINY}[models.reader]\nenabled = false")
    assert (await near("models", "pack", "models.tar")).code == 0
    assert (await brain("models", "unpack", "models.tar")).code == 0
    brain.configure(f'[slack]\napi_url = "{slack.api_url}"\n{TINY}')

    assert (await brain("import", write_zip(tmp_path / "export.zip", small_export()))).code == 0
    (answer,) = (await brain("ask", "When do releases go out?", "--json")).objects
    assert answer["answer"] and answer["model_calls"] >= 1 and answer["sources"]
    async with on_terminal([*brain.executable, "demo"], brain.environment, (200, 50)) as terminal:
        await terminal.shows("Schedules", 120)
    assert recorder.reached == set()

    async with on_terminal([*brain.executable, "run"], brain.environment | TOKENS, (200, 50)) as terminal:
        await terminal.shows("● Slack", 120)
        await answer_from_memory(slack)
    assert recorder.reached == {slack.url.removeprefix("http://")}


@real_model
async def test_a_first_start_with_files_copied_in_by_hand_answers_and_reaches_only_slack(
    brain, recorder, slack, copied_by_hand
):
    brain.environment |= TOKENS
    brain.configure(f'offline = true\n[slack]\napi_url = "{slack.api_url}"\n{TINY}')
    async with brain.service():
        await answer_from_memory(slack)
    assert recorder.reached == {slack.url.removeprefix("http://")}
    assert "forbids connecting" not in brain.home.log.read_text()


@real_model
@pytest.mark.parametrize("missing", ["tokenizer.json", "onnx/model_quantized.onnx"])
async def test_a_file_that_was_not_copied_is_named_at_once(brain, recorder, copied_by_hand, missing):
    (brain.home.models / ENCODER / missing).unlink()
    brain.configure(f"offline = true\n{TINY}")
    result = await brain("run", "--headless")
    assert result.code == 1 and f"{brain.home.models / ENCODER} ({missing} is missing)" in result.err
    assert recorder.reached == set()

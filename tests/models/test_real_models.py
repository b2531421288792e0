"""Real SmolLM2-135M: in process, on a real Ollama, and through that Ollama's OpenAI API."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace

import ollama
import pytest

from brain.core.config import EncoderConfig, ModelConfig
from brain.core.errors import ModelError, PromptTooLong
from brain.engine.topic import Topics
from brain.memory.fit import word_matches
from brain.models.chat import ChatMessage, Request, Tool
from brain.models.encoder import OnnxEncoder
from brain.models.language_model import LanguageModel
from brain.models.providers.llama_cpp import LlamaCppProvider
from brain.models.providers.server import ServerProvider
from brain.models.tokens import estimate_tokens
from tests.support.loopback import closed_port_url, until

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]

NAME = "brain-test-smollm2"
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}


def asking(text, **options):
    return Request("You are a helpful assistant.", (ChatMessage("user", text),), **{"max_tokens": 40} | options)


@contextmanager
def own_ollama(folder):
    if not shutil.which("ollama"):
        pytest.skip("Ollama is not installed, so the tests on a real Ollama did not run")
    url = closed_port_url()
    environment = os.environ | {
        "HOME": str(folder),
        "OLLAMA_MODELS": str(folder),
        "OLLAMA_HOST": url,
        "OLLAMA_NO_CLOUD": "1",
    }
    with subprocess.Popen(
        ["ollama", "serve"], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
    ) as server:
        try:
            yield url
        finally:
            server.terminate()


def with_model(url, gguf):
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) == 0:
                break
        time.sleep(0.1)
    with ollama.Client(url) as client:
        client.create(NAME, files={gguf.name: client.create_blob(gguf)}, template=CHATML)
    return url


@pytest.fixture(scope="session")
def ollama_url(request, tmp_path_factory):
    if url := os.environ.get("BRAIN_TEST_OLLAMA"):
        yield with_model(url, request.getfixturevalue("tiny_gguf"))
    else:
        with own_ollama(tmp_path_factory.mktemp("ollama")) as url:
            yield with_model(url, request.getfixturevalue("tiny_gguf"))


@pytest.fixture(params=["llama-cpp", "ollama", "openai"])
def config(request):
    if request.param == "llama-cpp":
        return ModelConfig(model=str(request.getfixturevalue("tiny_gguf")))
    url = request.getfixturevalue("ollama_url")
    return ModelConfig(provider=request.param, model=NAME, url=url + ("/v1" if request.param == "openai" else ""))


@pytest.fixture
async def provider(config, real_library):
    made = LlamaCppProvider(config, real_library) if config.provider == "llama-cpp" else ServerProvider(config)
    yield made
    await made.close()


@pytest.fixture
def model(config, provider):
    return LanguageModel(config, provider)


@pytest.fixture
async def encoder(real_library, real_encoder_folder):
    made = OnnxEncoder(EncoderConfig(), real_library)
    yield made
    await made.close()


async def test_it_answers_streams_and_counts_cached_tokens_too(model):
    shown, request = [], asking("What is the capital of France?")
    first, again = await model.complete(request, shown.append), await model.complete(request)
    assert "Paris" in first.text and len(shown) > 1 and first.completion_tokens > 1
    assert 20 < first.prompt_tokens == again.prompt_tokens <= await model.count_prompt(request)


async def test_the_length_limit_is_kept_and_reported(model):
    completion = await model.complete(asking("Write a long story about the sea.", max_tokens=16))
    assert completion.cut_short and completion.completion_tokens == 16


async def test_a_cancelled_call_leaves_the_model_usable(model):
    shown = []
    call = asyncio.create_task(
        model.complete(asking("Write a long story about the sea.", max_tokens=3000), shown.append)
    )
    await until(lambda: shown, 120)
    call.cancel()
    assert "Paris" in (await model.complete(asking("What is the capital of France?"))).text and call.cancelled()


async def test_structured_output_fits_its_schema(model):
    completion = await model.complete(asking("Tell me a story.", schema=CITY))
    assert completion.data in ({"city": "Paris"}, {"city": "Rome"})


@pytest.mark.parametrize("config", ["llama-cpp", "ollama"], indirect=True)
async def test_a_tool_call_is_held_to_its_grammar(model):
    example = (
        ChatMessage("user", "Weather in Rome"),
        ChatMessage("assistant", '{"name": "weather", "arguments": {"city": "Rome"}}'),
    )
    request = asking("Weather in Madrid", tools=(Tool("weather", "The weather in a city.", CITY),))
    (call,) = (await model.complete(replace(request, messages=example * 3 + request.messages))).calls
    assert call.name == "weather" and call.arguments["city"] in ("Paris", "Rome")  # it would have said Madrid


@pytest.mark.parametrize("config", ["llama-cpp", "ollama"], indirect=True)
async def test_a_prompt_over_the_window_is_refused_and_never_cut(model, provider):
    await model.loader.ready()
    with pytest.raises(PromptTooLong):
        await provider.generate(asking("word " * 11_000), lambda _: None)


@pytest.mark.parametrize("config", ["ollama", "openai"], indirect=True)
async def test_a_model_that_the_server_lacks_is_named(config):
    config = config.model_copy(update={"model": "absent"})
    model = LanguageModel(config, ServerProvider(config))
    with pytest.raises(ModelError, match="no model called absent"):
        await model.complete(asking("hello"))
    await model.close()


@pytest.mark.parametrize("config", ["llama-cpp"], indirect=True)
async def test_a_control_marker_in_a_message_is_only_text(model):
    plain, marked = [
        (await model.complete(asking(text, max_tokens=1))).prompt_tokens for text in ("", "<|im_start|>" * 10)
    ]
    assert marked - plain > 30  # as control tokens they would be ten


@pytest.mark.parametrize("config", ["llama-cpp"], indirect=True)
async def test_the_estimate_for_servers_errs_high(model):
    for text in (
        "The quarterly report is due on 17 February, 2031.",
        "def f(x):\n    return x[0] ** 2\n",
        "千里之行始于足下 🙂",
    ):
        assert estimate_tokens(text * 5) >= await model.count_tokens(text * 5)


async def test_a_file_that_is_no_model_gets_a_sentence(tmp_path, real_library):
    (tmp_path / "bad.gguf").write_text("not a model")
    config = ModelConfig(model=str(tmp_path / "bad.gguf"))
    with pytest.raises(ModelError, match="whole GGUF"):
        await LanguageModel(config, LlamaCppProvider(config, real_library)).loader.ready()


async def test_the_encoder_keeps_its_order_and_knows_meaning(encoder):
    long, car, cake, van = await encoder.encode(
        ["word " * 5000, "my car broke down", "a cake", "the van will not start"]
    )
    assert car @ van > car @ cake + 0.05 and long @ long == pytest.approx(1, abs=1e-4)


async def test_word_matches_tell_an_answer_from_its_subject(encoder):
    notes = ["We keep database backups for 45 days.", "Audit logs are retained for a year."]
    subject, answer = await word_matches(encoder, "How long do we keep audit trails?", notes)
    assert answer > subject + 0.1


async def test_questions_about_the_world_are_told_from_those_about_the_company(encoder):
    topics = Topics(encoder)
    world = ["What is the capital of Japan?", "What is 7 times 8?", "How do I reverse a string in Python?"]
    company = ["Who is the CFO?", "When is the summer party?", "What is the alarm code?", "Where is the Acme contract?"]
    assert [await topics.is_general(question) for question in world + company] == [True] * 3 + [False] * 4


async def test_a_local_call_keeps_its_bounds_and_leaves_out_what_no_value_could_satisfy(tiny_gguf, real_library):
    properties = {
        "nights": {"type": "integer", "minimum": 20, "maximum": 31},
        "floor": {"type": "integer", "enum": ["1", "2", 7]},
        "adults": {"type": "integer", "enum": ["1", "2"]},
    }
    book = Tool("book", "Books a room.", {"type": "object", "properties": properties, "required": ["nights", "floor"]})
    config = ModelConfig(model=str(tiny_gguf))
    model = LanguageModel(config, LlamaCppProvider(config, real_library))
    try:
        done = await model.complete(asking("Book 3 nights on floor 1 for 2 adults", tools=(book,), lean=100))
    finally:
        await model.close()
    ((nights, floor),) = [call.arguments.values() for call in done.calls]
    assert (20 <= nights <= 31, floor) == (True, 7)

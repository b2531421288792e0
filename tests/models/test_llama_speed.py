"""What the real SmolLM2-135M has to read, counted where llama.cpp is handed tokens."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from brain.core.config import ModelConfig
from brain.models.chat import ChatMessage, Request
from brain.models.language_model import LanguageModel
from brain.models.native import llama_cpp
from brain.models.providers import llama_runner
from brain.models.providers.llama_cpp import LlamaCppProvider
from tests.support.loopback import until
from tests.support.slack import BRAIN

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]

MARKERS = 14  # a chat template's, around a reply's end and a new message
YES_OR_NO = {"enum": ["yes", "no"]}


@pytest.fixture
def batches(monkeypatch):
    """The size of each that is decoded. A token that is written is a batch of one."""
    sizes, decode = [], llama_cpp.llama_cpp.llama_decode

    def counted(context, batch):
        sizes.append(batch.n_tokens)
        return decode(context, batch)

    monkeypatch.setattr(llama_cpp.llama_cpp, "llama_decode", counted)
    return sizes


@pytest.fixture
def loaded(tiny_gguf, real_library):
    @asynccontextmanager
    async def load(**settings):
        config = ModelConfig(model=str(tiny_gguf), **{"threads": 1} | settings)
        model = LanguageModel(config, provider := LlamaCppProvider(config, real_library))
        try:
            await model.loader.ready()
            yield model, provider._runner
        finally:
            await model.close()

    return load


def about(city, **options):
    text = f"Our office is in {city}. " + "It has a kitchen, a garden and many desks. " * 4 + "Which city is it in?"
    return Request("You are a helpful assistant.", (ChatMessage("user", text),), 12, **options)


def following(request, reply, text="Name the city again."):
    return replace(request, messages=(*request.messages, ChatMessage("assistant", reply), ChatMessage("user", text)))


async def reading(model, batches, request):
    """The reply, and the tokens that were read before its first was written."""
    batches.clear()
    done = await model.complete(request)
    return done, sum(batches) - (done.completion_tokens - 1)


async def test_a_follow_up_reads_only_its_new_tokens_whatever_came_between(loaded, batches):
    async with loaded() as (model, _):
        first, read = await reading(model, batches, about("Lisbon"))
        assert read == first.prompt_tokens
        follow_up = following(about("Lisbon"), first.text)
        at_once, read = await reading(model, batches, follow_up)
        new = await model.count_tokens("Name the city again.") + MARKERS
        assert read <= new < first.prompt_tokens / 3

        other = await model.complete(about("Dublin"))
        await model.odds_against(about("Vienna"), ["yes"])
        await model.complete(about("Madrid", schema=YES_OR_NO))
        _, read = await reading(model, batches, following(follow_up, at_once.text))
        assert read <= new
        for city, was in (("Dublin", other), ("Lisbon", first)):
            again, read = await reading(model, batches, about(city))
            assert (read, again.text) == (1, was.text) and first.text != other.text


async def test_what_is_set_aside_stays_within_its_bound_and_threads_outlast_one_off_calls(loaded, batches, monkeypatch):
    monkeypatch.setattr(llama_runner, "_CACHE_BYTES", bound := 5 * 2**20)  # two of these prompts
    async with loaded() as (model, runner):
        for request in (*map(about, ("Lisbon", "Dublin", "Vienna")), *(about(c, schema=YES_OR_NO) for c in "ABC")):
            await model.complete(request)
            assert runner.cache.bytes_aside <= bound
        assert (await reading(model, batches, about("Dublin")))[1] == 1
        assert (await reading(model, batches, about("Lisbon")))[1] > 50


async def test_a_prompt_that_is_cancelled_is_dropped_in_mid_batch_and_spoils_no_other(loaded, batches, monkeypatch):
    codes, decode = [], llama_cpp.llama_cpp.llama_decode
    monkeypatch.setattr(llama_cpp.llama_cpp, "llama_decode", lambda *given: codes.append(decode(*given)) or codes[-1])
    async with loaded(batch_tokens=2048) as (model, _):
        before = await model.complete(about("Lisbon"))
        call = asyncio.create_task(model.complete(Request("", (ChatMessage("user", "word " * 2000),))))
        await until(lambda: max(batches) > 2000, 120)
        call.cancel()
        after, _ = await reading(model, batches, about("Lisbon"))
    aborted = 2
    assert aborted in codes and after.text == before.text and max(batches) == 1


@pytest.mark.parametrize(("settings", "threads"), [({"threads": 3}, 3), ({"threads": None}, 5)])
async def test_threads_are_as_set_or_else_the_cores_allowed(loaded, monkeypatch, settings, threads):
    monkeypatch.setattr(llama_runner, "usable_cores", lambda: 5)
    async with loaded(**settings) as (_, runner):
        context = runner._llama.ctx
        assert llama_cpp.llama_n_threads(context) == llama_cpp.llama_n_threads_batch(context) == threads


async def test_a_prompt_is_read_in_batches_of_the_size_that_is_set(loaded, batches):
    async with loaded(batch_tokens=32) as (model, _):
        await model.complete(about("Lisbon"))
    assert batches[:2] == [32, 32] and max(batches) == 32
    async with loaded(batch_tokens=1024) as (_, runner):
        assert llama_cpp.llama_n_ubatch(runner._llama.ctx) == 1024


@pytest.mark.parametrize(("layers", "given"), [(0, 0), (7, 7), (-1, 2**31 - 1)])
async def test_gpu_layers_reach_llama_cpp(loaded, monkeypatch, layers, given):
    seen, load = [], llama_cpp.llama_cpp.llama_model_load_from_file

    def watched(path, params):
        seen.append(params.n_gpu_layers)
        return load(path, params)

    monkeypatch.setattr(llama_cpp.llama_cpp, "llama_model_load_from_file", watched)
    async with loaded(gpu_layers=layers):
        assert seen == [given]


async def test_in_slack_a_follow_up_reads_only_its_new_words_and_notes(rig, batches, tiny_gguf, real_library):
    rig.settings["models"]["main"] = {"model": str(tiny_gguf), "threads": 1, "reply_tokens": 40}
    rig.model = LlamaCppProvider(ModelConfig(**rig.settings["models"]["main"]), real_library)
    await rig.start()
    await rig.say("COPS", "UTHEO", "Priya owns billing.")
    await rig.say("COPS", "UTHEO", note := "We keep database backups for 45 days.")

    async def read_for(text, thread_ts=None):
        batches.clear()
        fields = {"thread_ts": thread_ts} if thread_ts else {}
        before = len(rig.slack.posts)
        ts = await rig.slack.say("CENG", "UNOOR", f"<@{BRAIN}> {text}", **fields)
        await until(lambda: batches and len(rig.slack.posts) > before, 600)
        await until(idle, 600)
        return ts, sum(size for size in batches if size > 1)

    async def idle():
        return not (await rig.control.status())["open_turns"]

    root, _ = await read_for("who owns billing?")
    await rig.settled()
    await read_for("write one line about the sea, with no rhyme and no title, for a card")
    _, read = await read_for(question := "how long do we keep database backups?", root)
    new = f"""Notes from the company's chat:\n- Theo wrote: "{note}"\n
Answer in a sentence or two from the notes, or say that you don't know.\nQuestion: {question}"""
    assert 0 < read <= await rig.parts.models.main.count_tokens(new) + MARKERS

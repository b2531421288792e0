"""The three server providers, through their real SDKs, against a stand-in that speaks each wire format."""

import asyncio
from dataclasses import replace

import pytest

from brain.core.config import Config, ModelConfig
from brain.core.errors import ModelError, PromptTooLong
from brain.models.catalogue import Models
from brain.models.chat import ChatMessage, Request, Tool, ToolCall
from brain.models.language_model import LanguageModel
from brain.models.providers.server import ServerProvider
from brain.models.spacing import Spacing
from tests.support.loopback import closed_port_url, until
from tests.support.model_server import Step

HELLO = Request("Be brief.", (ChatMessage("user", "hello"),))
PLACE = {
    "type": "object",
    "properties": {"city": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
    "required": ["city"],
}
WEATHER = Tool(
    "weather",
    "The weather.",
    {
        "type": "object",
        "$defs": {"place": PLACE},
        "properties": {"at": {"$ref": "#/$defs/place"}, "days": {"default": 3}},
    },
)
ONLY_OLLAMA = pytest.mark.parametrize("model", ["ollama"], indirect=True)
ONLY_OPENAI = pytest.mark.parametrize("model", ["openai"], indirect=True)


def model_at(provider, url, **settings):
    config = ModelConfig(provider=provider, model="m", url=url + ("/v1" if provider == "openai" else ""), **settings)
    return LanguageModel(config, ServerProvider(config))


@pytest.fixture(params=["openai", "anthropic", "ollama"])
async def model(request, model_server):
    made = model_at(request.param, model_server.url)
    yield made
    await made.close()


async def test_it_streams_counts_tokens_and_shows_no_reasoning(model, model_server):
    model_server.script.append(Step("<think>secret</think>Hello there", reasoning="secret"))
    shown = []
    completion = await model.complete(HELLO, shown.append)
    assert (completion.text, completion.prompt_tokens, completion.completion_tokens) == ("Hello there", 31, 7)
    assert shown[-1] == "Hello there" and not any("secret" in text for text in shown)


async def test_text_arrives_before_the_end_and_cancelling_hangs_up(model, model_server):
    model_server.script.append(Step("Hello", then="hang"))
    shown = []
    call = asyncio.create_task(model.complete(HELLO, shown.append))
    await until(lambda: shown)
    call.cancel()
    await until(lambda: model_server.hung_up)
    assert shown == ["Hello"] and call.cancelled()


async def test_a_tool_call_is_parsed_and_its_result_goes_back(model, model_server):
    model_server.script.append(Step("", call=("weather", '{"at": {"city": "Ghent"}}')))
    (call,) = (await model.complete(replace(HELLO, tools=(WEATHER,)))).calls
    assert (call.name, call.arguments) == ("weather", {"at": {"city": "Ghent"}})
    assert "anyOf" in str(model_server.requests[0]["tools"])

    exchange = (ChatMessage("assistant", "", calls=(call,)), ChatMessage("tool", "drizzle", answers=call))
    await model.complete(replace(HELLO, messages=HELLO.messages + exchange, tools=(WEATHER,)))
    asked, answered = map(str, model_server.requests[1]["messages"][-2:])
    assert "Ghent" in asked and "drizzle" in answered and "tool" in answered


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (Step("", call=("weather", '{"at": {}}')), "does not fit its schema"),
        (Step("", call=("rm", "{}")), "no such tool"),
        (Step("", call=("weather", "{}"), cut_short=True), "cut short"),
    ],
)
async def test_a_bad_call_is_a_fault_and_no_call(model, model_server, step, fault):
    model_server.script.append(step)
    completion = await model.complete(replace(HELLO, tools=(WEATHER,)))
    assert fault in completion.fault and not completion.calls


async def test_structured_output_is_asked_for_and_checked(model, model_server):
    model_server.script.extend([Step('{"city": "Ghent"}'), Step('{"town": "Ghent"}')])
    good, bad = [await model.complete(replace(HELLO, schema=PLACE)) for _ in range(2)]
    assert (good.data, good.fault, bad.data) == ({"city": "Ghent"}, None, None) and bad.fault
    assert {"response_format", "output_config", "format"} & model_server.requests[0].keys()


async def test_a_busy_server_is_tried_again_a_bounded_number_of_times(model, model_server):
    model_server.script.extend([Step(status=429), Step(status=503), Step("fine"), *[Step(status=500)] * 9])
    assert (await model.complete(HELLO)).text == "fine"
    with pytest.raises(ModelError, match="HTTP 500"):
        await model.complete(HELLO)
    assert len(model_server.requests) == 6


@pytest.mark.parametrize(
    ("step", "error", "sentence"),
    [
        (Step(status=401), ModelError, "refused the API key"),
        (Step(status=404), ModelError, "no model called m"),
        (Step(status=400, error="max_tokens plus input exceeds the context length"), PromptTooLong, "context_tokens"),
        (Step("half an ans", then="break"), ModelError, "no whole reply"),
    ],
)
async def test_a_fault_gets_its_sentence_and_no_retry(model, model_server, step, error, sentence):
    model_server.script.append(step)
    with pytest.raises(error, match=sentence):
        await model.complete(HELLO)
    assert len(model_server.requests) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
async def test_a_server_that_is_down_or_silent_is_named(provider, model_server):
    down, silent = (
        model_at(provider, url := closed_port_url()),
        model_at(provider, model_server.url, timeout_seconds=0.3),
    )
    model_server.script.append(Step(then="hang"))
    with pytest.raises(ModelError, match=f"Could not reach the model server at {url}"):
        await down.complete(HELLO)
    with pytest.raises(ModelError, match="did not answer in time"):
        await silent.complete(HELLO)
    await down.close()
    await silent.close()


async def test_a_prompt_over_the_window_never_reaches_the_server(model, model_server):
    with pytest.raises(PromptTooLong):
        await model.complete(Request("", (ChatMessage("user", "word " * 40_000),)))
    assert not model_server.requests


@ONLY_OLLAMA
async def test_ollama_gets_its_window_no_truncation_and_whole_schemas(model, model_server):
    model_server.capabilities.append("thinking")
    await model.complete(replace(HELLO, tools=(WEATHER,)))
    (sent,) = model_server.requests
    assert (sent["options"]["num_ctx"], sent["truncate"], sent["shift"], sent["think"]) == (4096, False, False, False)
    described = {"at": PLACE, "days": {"default": 3, "description": "Default: 3"}}
    assert sent["tools"][0]["function"]["parameters"]["properties"] == described


@ONLY_OLLAMA
async def test_an_ollama_model_without_tools_is_held_to_a_grammar(model, model_server):
    model_server.capabilities.remove("tools")
    model_server.script.extend([Step('{"name": "weather", "arguments": {}}'), Step('{"reply": "Hello"}')])
    called, worded = [await model.complete(replace(HELLO, tools=(WEATHER,))) for _ in range(2)]
    assert (called.calls, worded.text) == ((ToolCall("call_0", "weather", {}),), "Hello")
    assert "tools" not in model_server.requests[0] and "anyOf" in model_server.requests[0]["format"]


@ONLY_OPENAI
async def test_openai_adapts_to_a_reasoning_model_and_maps_tool_names(model, model_server):
    model_server.script.extend(
        [Step(status=400, error="Unsupported: 'max_tokens'"), Step("", call=("tickets_close", "{}"))]
    )
    completion = await model.complete(replace(HELLO, tools=(Tool("tickets.close", "", {}),)))
    assert completion.calls[0].name == "tickets.close"
    assert model_server.requests[1]["max_completion_tokens"] == 512 and "max_tokens" not in model_server.requests[1]


@ONLY_OPENAI
@pytest.mark.parametrize("ending", ["stop", "unstreamed"])
async def test_a_compatible_server_that_gives_no_finish_reason_or_cannot_stream(model, model_server, ending):
    model_server.script.append(Step("Hello there", then=ending))
    completion = await model.complete(HELLO)
    assert completion.text == "Hello there" and completion.prompt_tokens > 0


@ONLY_OLLAMA
async def test_an_ollama_behind_a_proxy_that_passes_only_the_chat(model, model_server):
    model_server.capabilities = None
    assert (await model.complete(HELLO)).text == "here you are"


async def test_calls_keep_a_fixed_spacing_that_doubles_on_a_rate_limit_and_shrinks_after_successes(model_server):
    config = ModelConfig(provider="openai", model="m", url=f"{model_server.url}/v1")
    spacing, seconds = Spacing(0.05), []
    model = LanguageModel(config, ServerProvider(config, spacing))
    model_server.script.extend([Step(status=429), Step(status=429)])
    for _ in range(7):
        await model.complete(HELLO)
        seconds.append(spacing.seconds)
    await model.close()
    assert seconds == [0.2, 0.2, 0.1, 0.1, 0.1, 0.05, 0.05]


async def test_callers_of_one_endpoint_go_in_order_and_no_closer_than_its_spacing():
    spacing, now, went = Spacing(0.02), asyncio.get_running_loop().time, []

    async def call(number):
        await spacing.wait()
        went.append((number, now()))

    await asyncio.gather(*map(call, range(5)))
    assert [number for number, _ in went] == list(range(5))
    assert went[-1][1] - went[0][1] >= 4 * 0.0199


def test_models_on_one_endpoint_share_a_spacing_which_only_a_team_has_by_default(home):
    main = {"provider": "openai", "model": "m", "url": "http://gpu-box/v1"}
    teams = ([], [{"name": "Ada", "model": "other"}])
    spacings = [Models(Config(models={"main": main}, agents=agents), home).spacings for agents in teams]
    assert [[each.seconds for each in found.values()] for found in spacings] == [[0], [0.25]]

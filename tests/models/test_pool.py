"""Several servers behind one model, through the real SDKs."""

import asyncio

import pytest

from brain.core.config import Config
from brain.core.errors import ModelError, PromptTooLong
from brain.core.values import MessageKey
from brain.models.catalogue import Models
from brain.models.chat import ChatMessage, Request
from brain.models.errand import Errand, running
from tests.support.boxes import boxes, call_of, pooled
from tests.support.fakes import WordEncoder
from tests.support.loopback import until
from tests.support.model_server import Step
from tests.support.tools import Thread

HELLO = Request("Be brief.", (ChatMessage("user", "hello"),))


@pytest.fixture
async def two():
    async with boxes(2) as servers:
        yield servers


@pytest.fixture(params=["openai", "ollama"])
async def models(request, two, home):
    made = Models(Config(models={"main": pooled(two, request.param)}), home, encoder=WordEncoder())
    yield made
    await made.close()


@pytest.fixture
def quick_checks(monkeypatch):
    monkeypatch.setattr("brain.models.providers.server.CONNECT_SECONDS", 0.5)


async def ready(models):
    await models.main.loader.ready()
    await until(lambda: all(member.is_up for member in models.main._pool._members))
    return models.main


async def within(errand, model):
    with running(errand):
        return await model.complete(HELLO)


def counts(servers):
    return [len(server.requests) for server in servers]


async def test_the_least_busy_server_takes_a_call(models, two):
    model = await ready(models)
    two[0].writing.clear()
    slow = asyncio.create_task(model.complete(HELLO))
    await until(lambda: two[0].arrived)
    for _ in range(3):
        await model.complete(HELLO)
    two[0].writing.set()
    await slow
    assert counts(two) == [1, 3]


async def test_a_turn_waits_for_its_own_server_and_a_follow_up_prefers_it_while_it_is_free(models, two):
    model, thread = await ready(models), MessageKey("C", "1")
    turn = Errand(thread=thread)
    for errand in (turn, turn, Errand(thread=thread)):
        await within(errand, model)
    assert counts(two) == [3, 0]

    two[0].writing.clear()
    busy = asyncio.create_task(within(Errand(thread=thread), model))
    await until(lambda: two[0].arrived == 4)
    next_step = asyncio.create_task(within(turn, model))
    await within(Errand(thread=thread), model)
    assert (two[0].arrived, next_step.done()) == (4, False)
    two[0].writing.set()
    await asyncio.gather(busy, next_step)
    assert counts(two) == [5, 1]


async def test_a_turn_does_not_wait_behind_background_work(models, two):
    model, turn = await ready(models), Errand()
    for errand in (turn, Errand()):
        await within(errand, model)
    two[0].writing.clear()
    background = asyncio.create_task(within(Errand(is_background=True), model))
    await until(lambda: two[0].arrived == 2)
    await asyncio.wait_for(within(turn, model), 20)
    two[0].writing.set()
    await background
    assert counts(two) == [2, 2]


async def test_a_reply_that_breaks_off_is_written_anew_elsewhere_with_nothing_doubled(models, two):
    model, shown = await ready(models), []
    two[0].says(Step("Half of", then="hang"))
    two[1].says("A whole reply.")
    call = asyncio.create_task(model.complete(HELLO, shown.append))
    await until(lambda: shown)
    await two[0].stop()
    assert (await call).text == shown[-1] == "A whole reply."
    assert all("Half of".startswith(text) or "A whole reply.".startswith(text) for text in shown)


async def test_a_dead_server_is_taken_out_with_no_call_made_and_comes_back(models, two):
    model = await ready(models)
    await two[0].stop()
    (fault,) = await until(lambda: models.server_faults)
    assert two[0].url in fault and model.slots == 1
    await two[0].start()
    await until(lambda: not models.server_faults)
    await asyncio.gather(model.complete(HELLO), model.complete(HELLO))
    assert (counts(two), model.slots) == ([1, 1], 2)


async def test_a_call_leaves_a_frozen_server_long_before_its_timeout(quick_checks, models, two):
    model = await ready(models)
    two[0].thawed.clear()
    assert (await asyncio.wait_for(model.complete(HELLO), 60)).text == "here you are"
    assert (two[0].arrived, counts(two)) == (1, [0, 1])
    assert "did not answer in time" in models.server_faults[0]
    two[0].thawed.set()
    await until(lambda: not models.server_faults)


async def test_a_server_that_passes_checks_and_fails_calls_stays_out_until_it_writes_again(models, two):
    model = await ready(models)
    two[0].says(*[Step(status=500, error="CUDA out of memory")] * 1000)
    await model.complete(HELLO)
    await until(lambda: len(two[0].requests) > 3)
    await model.complete(HELLO)
    assert len(two[1].requests) == 2 and "CUDA" in models.server_faults[0]
    two[0].script.clear()
    await until(lambda: not models.server_faults)


async def test_it_starts_with_a_server_that_is_still_loading_and_says_so_when_none_answers(models, two):
    two[0].health_status = 503
    await models.main.complete(HELLO)
    assert counts(two) == [0, 1]
    await two[1].stop()
    with pytest.raises(ModelError, match="None of the 2 model servers answers"):
        await models.main.complete(HELLO)
    two[0].health_status = 200
    await until(lambda: not models.main.loader.fault)
    assert (await models.main.complete(HELLO)).text == "here you are"


@pytest.mark.parametrize(("error", "raised"), [("bad schema", ModelError), ("context length", PromptTooLong)])
async def test_a_request_that_is_at_fault_takes_no_server_out(models, two, error, raised):
    model = await ready(models)
    two[0].says(Step(status=400, error=error))
    with pytest.raises(raised):
        await model.complete(HELLO)
    assert (counts(two), models.server_faults) == ([1, 0], [])


async def test_servers_that_are_only_busy_stay_in_and_are_tried_a_bounded_number_of_times(models, two):
    model = await ready(models)
    for server in two:
        server.says(*[Step(status=429)] * 3)
    with pytest.raises(ModelError, match="429"):
        await model.complete(HELLO)
    assert (counts(two), models.server_faults) == ([3, 3], [])


@pytest.fixture
async def on_two(tickets, two, rig):
    rig.model, rig.settings["models"]["main"] = None, pooled(two)
    rig.settings["tools"] = {"rules": [{"tool": "close_ticket", "decision": "allow"}]}
    await ready((await rig.start()).parts.models)
    return rig


async def test_two_servers_answer_two_people_at_once(on_two, two, slack):
    for server in two:
        server.writing.clear()
    await slack.say("DNOOR", "UNOOR", "write a haiku")
    await slack.say("DTHEO", "UTHEO", "write a limerick")
    await until(lambda: all(server.arrived for server in two))
    for server in two:
        server.writing.set()
    await on_two.settled()
    assert [post["text"] for post in slack.posts] == ["here you are"] * 2


async def test_a_turn_whose_server_dies_goes_on_elsewhere_and_runs_no_call_twice(on_two, two, tickets, slack):
    two[0].says(call_of("close_ticket", id="7"), Step("I have cl", call=("close_ticket", '{"id": "8"}'), then="hang"))
    two[1].says("Closed ticket 7.")
    thread = Thread(on_two, "CENG", await slack.say("CENG", "UNOOR", "<@UBRAIN> close ticket 7"))
    await until(lambda: len(two[0].requests) == 2)
    await two[0].stop()
    assert (await thread.answer(), tickets.closed) == ("Closed ticket 7.", ["7"])
    assert "Closed ticket 7" in two[1].heard
    assert two[0].url in " ".join((await on_two.control.status())["faults"])
    await on_two.parts.engine.meter.flush()
    assert any("out of use" in reason for reason in await on_two.reasons())


async def test_the_list_and_its_key_survive_a_change_of_model_and_a_restart(two, rig):
    rig.model, rig.settings["models"]["main"] = None, pooled(two, api_key="hunter2hunter2")
    await rig.start()
    await rig.control.use_model(settings={"model": "bigger"})
    await rig.restart()
    await ready(rig.parts.models)
    for _ in range(2):
        await rig.ask_in_slack("CENG", "UNOOR", "write a haiku")
    for server in two:
        assert server.requests[-1]["model"] == "bigger" and "hunter2" in server.headers[-1]["Authorization"]
    assert (await rig.control.status())["models"][0]["url"] == ", ".join(f"{server.url}/v1" for server in two)


async def test_a_list_may_be_named_at_run_time(brain, two):
    await brain.control.use_model(settings={"provider": "ollama", "model": "m", "url": f"{two[0].url},{two[1].url}"})
    assert brain.parts.models.main.config.urls == (two[0].url, two[1].url)
    with pytest.raises(Exception, match="password"):
        await brain.control.use_model(settings={"model": "m", "url": [two[0].url, two[1].url + "?key=k"]})


async def test_triage_and_agents_may_have_lists_too(two, home):
    config = Config(models={"triage": pooled(two)}, agents=[{"name": "Ada", "model": pooled(two, "ollama")}])
    models = Models(config, home, encoder=WordEncoder())
    await two[0].stop()
    for model in (models.triage, *models._of_agents.values()):
        await model.complete(HELLO)
    assert counts(two) == [0, 2]
    await until(lambda: len(models.server_faults) == 2)
    assert "models.triage.url" in models.server_faults[0] and "agents.model.url" in models.server_faults[1]
    await models.close()

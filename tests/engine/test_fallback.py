"""A model's fallback, which is the operator's choice."""

import pytest

from brain.core.errors import BrainError
from brain.models.tokens import estimate_tokens
from tests.support.boxes import boxes, call_of
from tests.support.loopback import until
from tests.support.model_server import Step
from tests.support.tools import Thread


@pytest.fixture
async def servers(tickets, rig):
    async with boxes(2) as (near, far):
        fallback = far.table(model="hosted", local=False, input_price=1000, context_tokens=1024)
        rig.model = None
        rig.settings["models"]["main"] = near.table(context_tokens=32_768, health_seconds=0.05, fallback=fallback)
        rig.settings["tools"] = {"rules": [{"tool": "close_ticket", "decision": "allow"}]}
        yield near, far
        await rig.stop()


async def faults(rig):
    return " ".join((await rig.control.status())["faults"])


async def test_it_answers_only_while_the_model_cannot_and_is_on_record_in_status_and_at_its_own_price(servers, rig):
    near, far = servers
    await (await rig.start()).ask_in_slack("CENG", "UNOOR", "write a haiku")
    assert (len(near.requests), far.requests, await faults(rig)) == (1, [], "")

    await near.stop()
    far.says("From afar.")
    assert (await rig.ask_in_slack("CENG", "UNOOR", "write a haiku"))[1] == "From afar."
    assert "hosted (remote) answers in its place" in await faults(rig)
    assert sum((await rig.control.vitals())["spend"]) == pytest.approx(31 * 1000 / 1e6)
    (reason,) = [each for each in await rig.reasons() if each.startswith("Fell back from m to hosted (remote)")]
    assert near.url in reason
    assert [each["role"] for each in (await rig.control.status())["models"]] == ["main", "encoder", "fallback"]

    async def mended():
        return not await faults(rig)

    await near.start()
    await until(mended)
    await rig.ask_in_slack("CENG", "UNOOR", "write a haiku")
    assert len(far.requests) == 1


async def test_there_is_none_by_default(servers, rig):
    near, far = servers
    del rig.settings["models"]["main"]["fallback"]
    await near.stop()
    assert "unavailable" in (await (await rig.start()).ask_in_slack("CENG", "UNOOR", "write a haiku"))[1]
    assert not far.requests


async def test_a_turn_that_falls_back_midway_is_fitted_to_the_smaller_window(servers, rig, tickets, slack):
    near, far = servers
    rig.settings["turns"] |= {"result_tokens": 5000}
    tickets.texts["7"] = "The printer is on fire again. " * 400
    near.says(call_of("close_ticket", id="6"), call_of("get_ticket", id="7"), Step("The pr", then="hang"))
    far.says("It is about the printer.")
    await rig.start()
    thread = Thread(rig, "CENG", await slack.say("CENG", "UNOOR", "<@UBRAIN> close ticket 6 and read ticket 7"))
    await until(lambda: len(near.requests) == 3)
    await near.stop()
    assert (await thread.answer()).startswith("It is about the printer.")
    assert (tickets.closed, tickets.read) == (["6"], ["7"])
    sizes = [sum(estimate_tokens(m["content"]) for m in box.requests[-1]["messages"]) for box in servers]
    assert sizes[1] < 1024 < sizes[0]


async def test_brain_ask_uses_it_when_the_model_is_down_from_the_start(servers, rig):
    await servers[0].stop()
    servers[1].says("From afar.")
    async with rig.assembled():
        assert (await rig.control.ask(text="write a haiku"))["answer"] == "From afar."


async def test_it_does_not_pass_a_new_models_trial_in_its_place(servers, rig):
    await rig.start()
    servers[0].says(Step(status=404))
    with pytest.raises(BrainError, match="was not changed"):
        await rig.control.use_model(settings={"model": "typo"})
    assert not servers[1].requests

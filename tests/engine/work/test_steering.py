import pytest

from brain.engine.work.steering_rules import steer_of
from brain.store.updates import Steer
from tests.support.loopback import until
from tests.support.tools import Thread, calling

EUROS = "use euros, not dollars"


@pytest.mark.parametrize(
    ("words", "steer"),
    [
        *(
            (words, Steer.STOP)
            for words in ("stop", "STOP!!", "please stop", "never mind", "cancel that", "nvm, found it")
        ),
        *((words, Steer.REPLACE) for words in ("stop, list the open ones instead", "change of plan: close 89")),
        *((words, Steer.IGNORE) for words in ("thanks!", "don't stop", ":eyes:")),
        *((words, Steer.APPEND) for words in (EUROS, "also include March", "stop at the third quarter's end")),
        ("the bus stop is closed", Steer.APPEND),
        ("we had to cancel the order", Steer.APPEND),
        ("the board wants it by noon", Steer.UNCLEAR),
    ],
)
def test_clear_cases_are_decided_by_rule(words, steer):
    assert steer_of(words, addressed=False) is steer


@pytest.mark.parametrize("when", ["during an action", "during the last model call", "after the turn"])
async def test_a_correction_reaches_the_model_once_as_its_authors_words(tickets, brain, when):
    tickets.gate.clear()
    brain.model.default = "In euros."
    thread = await Thread.ask(brain, "draft the report", calling("get_ticket", id="1"))
    await until(lambda: tickets.read)
    if when != "during an action":
        brain.model.script.append("In dollars.")
        brain.model.gate.clear()
        tickets.gate.set()
        await until(lambda: brain.model.active)
    if when == "after the turn":
        brain.model.gate.set()
        await brain.settled()
    await thread.say(EUROS, "UTHEO")
    tickets.gate.set()
    brain.model.gate.set()
    await brain.settled()
    assert brain.model.prompts[-1].count(EUROS) == brain.model.prompts[-1].count(f"Theo: {EUROS}") == 1
    assert thread.said == ["In dollars."] * (when == "after the turn") + ["In euros."]


async def test_an_update_survives_a_restart(tickets, brain):
    tickets.gate.clear()
    thread = await Thread.ask(brain, "draft the report", calling("get_ticket", id="1"))
    await until(lambda: tickets.read)
    await thread.say("the board wants it by noon")
    await brain.stop()
    tickets.gate.set()
    await brain.start()
    assert brain.model.prompts[-1].count("Noor: the board wants it by noon") == 1


async def test_a_write_that_was_chosen_before_an_update_is_not_made(tickets, rig):
    rig.settings |= {"tools": {"rules": [{"tool": "*", "decision": "allow"}]}}
    rig.model.gate.clear()
    thread = await Thread.ask(await rig.start(), "close ticket 88", calling("close_ticket", id="88"))
    await until(lambda: rig.model.active)
    rig.model.script.extend([calling("close_ticket", id="89"), "Closed 89."])
    await thread.say("sorry, I meant 89")
    rig.model.gate.set()
    assert (await thread.answer(), tickets.closed) == ("Closed 89.", ["89"])


async def test_a_stop_cancels_the_command_and_no_other_turn(tickets, brain):
    tickets.gate.clear()
    thread = await Thread.ask(brain, "do five things", calling("get_ticket", id="2"))
    await until(lambda: tickets.read)
    other = await Thread.ask(brain, "and mine", calling("get_ticket", id="other"), "Yours is open.", user="UTHEO")
    await until(lambda: len(tickets.read) == 2)
    await thread.say("stop")
    await until(lambda: thread.said)
    assert tickets.cancelled == 1
    tickets.gate.set()
    assert (await thread.answer(), await other.answer()) == ("Stopped.", "Yours is open.")
    assert len(brain.model.requests) == 3


@pytest.mark.parametrize("in_thread", [True, False])
async def test_a_stop_reaches_a_model_that_is_writing(brain, slack, in_thread):
    brain.model.gate.clear()
    thread = await Thread.ask(brain, "write a long poem", channel="DNOOR")
    await until(lambda: brain.model.active)
    await (thread.say("stop") if in_thread else slack.say("DNOOR", "UNOOR", "stop"))
    assert (await thread.answer(), brain.model.cancelled, len(slack.posts)) == ("Stopped.", 1, 1)


@pytest.mark.parametrize("operators", [[], ["UTHEO"]])
async def test_only_the_asker_or_an_operator_stops_a_turn(rig, slack, operators):
    rig.settings |= {"operators": operators}
    rig.model.gate.clear()
    thread = await Thread.ask(await rig.start(), "write a poem", "Roses.")
    await until(lambda: rig.model.active)
    await thread.say("stop", "UTHEO")
    rig.model.gate.set()
    assert await thread.answer() == ("Stopped." if operators else "Roses.")
    assert len(slack.ephemerals) == (not operators)


async def test_a_replacement_is_answered_in_place_of_the_request(brain):
    brain.model.gate.clear()
    thread = await Thread.ask(brain, "write a poem", "A joke.")
    await until(lambda: brain.model.active)
    await thread.say("scratch that, tell me a joke instead")
    await until(lambda: brain.model.cancelled)
    brain.model.gate.set()
    assert await thread.answer() == "A joke."
    assert brain.model.prompts[-1].endswith("tell me a joke instead")


@pytest.mark.parametrize(("verdict", "answer"), [('{"does": "stop"}', "Stopped."), ("no idea", "Again.")])
async def test_a_triage_model_judges_what_is_unclear_and_doubt_means_append(rig, verdict, answer):
    rig.settings["models"]["triage"] = {"provider": "openai", "model": "judge", "url": "http://127.0.0.1:9/v1"}
    rig.triage_model.default = verdict
    rig.model.gate.clear()
    thread = await Thread.ask(await rig.start(), "write a poem", "Roses.", "Again.")
    await until(lambda: rig.model.active)
    await thread.say("marketing has one already")
    rig.model.gate.set()
    assert await thread.answer() == answer

import asyncio
import json

import pytest

from brain.core.clock import DAY
from brain.core.values import Message
from brain.engine.extraction import sources_for
from brain.memory.promise import promise_of
from brain.models.pacer import Priority
from tests.support.fakes import FastClock, WordEncoder
from tests.support.loopback import until
from tests.support.slack import BRAIN

DECIDED = "We decided that the launch party is in Porto."


def facts(*texts):
    return json.dumps({"facts": texts})


@pytest.fixture
async def brain(rig):
    rig.clock = FastClock()
    return await rig.start()


async def test_a_settled_conversation_gives_a_fact_with_sources_a_date_and_a_scope(brain):
    root = await brain.say("CHIRE", "UNOOR", "Which agency for the designer search, Halden or Voss?", ago=DAY)
    reply = await brain.say("CHIRE", "UNOOR", "let's go with Voss", thread_ts=root, ago=DAY - 60)
    brain.model.script.append(facts("The agency for the designer search is Voss."))
    await brain.control.distil(calls=5)
    (fact,) = await brain.control.facts()
    assert (fact["kind"], fact["scope"], fact["at"]) == ("decision", "room", float(reply))
    assert [source["ts"] for source in fact["sources"]] == [root, reply]
    assert await brain.facts(channel="eng") == []
    await brain.ask_in_slack("DNOOR", "UNOOR", "what is the agency for the designer search?")
    assert "Voss" in brain.model.prompts[-1]


async def test_it_waits_until_a_conversation_has_settled_and_then_runs_by_itself(brain):
    root = await brain.say("CENG", "UNOOR", DECIDED, ago=DAY)
    await brain.say("CENG", "UTHEO", "hold on", thread_ts=root)
    assert (await brain.control.distil(calls=5))["model_calls"] == 0
    brain.model.script.append(facts("The launch party is in Porto."))
    brain.clock.skipped = 3600
    assert await until(brain.facts) == ["The launch party is in Porto."]


async def test_the_days_budget_holds_across_a_restart_and_is_new_the_next_day(rig):
    rig.clock, rig.settings["memory"], rig.model.default = FastClock(), {"distil_calls_a_day": 2}, facts()
    await rig.start()
    for n in range(5):
        await rig.say("CENG", "UNOOR", f"We decided on plan {n}.", ago=(2 + n) * DAY)
    assert (await rig.control.distil(calls=9))["model_calls"] == 2
    await rig.restart()
    assert (await rig.control.distil(calls=9))["model_calls"] == 0
    rig.clock.skipped = DAY
    await rig.control.distil(calls=9)
    assert len(rig.model.requests) == 4


async def test_it_gives_way_to_a_person_and_loses_nothing(brain):
    await brain.say("CENG", "UNOOR", DECIDED, ago=DAY)
    brain.model.gate.clear()
    distilling = asyncio.create_task(brain.control.distil(calls=1))
    await until(lambda: brain.model.active)
    await brain.slack.say("COPS", "UTHEO", f"<@{BRAIN}> write a haiku")
    await until(lambda: brain.model.cancelled)
    brain.model.gate.set()
    await asyncio.gather(distilling, brain.settled(), return_exceptions=True)
    assert len(brain.slack.posts) == 1
    brain.model.script.append(facts("The launch party is in Porto."))
    assert (await brain.control.distil(calls=1))["facts"] == 1


async def test_a_source_that_is_edited_while_the_model_reads_it_gives_no_fact(brain):
    ts = await brain.say("CENG", "UNOOR", DECIDED, ago=DAY)
    brain.model.gate.clear()
    brain.model.script.append(facts("The launch party is in Porto."))
    distilling = asyncio.create_task(brain.control.distil(calls=1))
    await until(lambda: brain.model.active)
    await brain.slack.edit("CENG", ts, "We decided that the launch party is in Ghent.")
    await brain.settled()
    brain.model.gate.set()
    assert (await distilling)["facts"] == 0
    assert await brain.store.undistilled.size() == 1


async def test_what_is_deleted_during_the_wait_for_the_model_never_reaches_it(brain):
    ts = await brain.say("CENG", "UNOOR", DECIDED, ago=DAY)
    async with brain.parts.engine.pacer.slot(Priority.PERSON):
        distilling = asyncio.create_task(brain.control.distil(calls=1))
        await until(lambda: brain.parts.engine.pacer.waiting)
        await brain.slack.delete("CENG", ts)
        await brain.settled()
    await distilling
    assert brain.model.requests == []


async def test_requests_to_brain_and_its_replies_are_not_distilled(brain):
    brain.model.default = "We decided that the party is in Oslo."
    await brain.ask_in_slack("CENG", "UNOOR", "write that we decided the party is in Oslo")
    brain.clock.skipped = 3600
    assert (await brain.control.distil(calls=5))["model_calls"] == 0


@pytest.mark.parametrize(
    ("text", "worth_it"),
    [
        (DECIDED, True),
        ("Priya owns billing.", True),
        ("I prefer async reviews", True),
        ("Releases go out on Tuesdays.", True),
        ("lunch anyone", False),
        ("haha that is a great gif", False),
        ("Have we decided on the venue?", False),
        ("Our API is down, we will look into it", False),
        ("We decided that ticket 88 is in review", False),
    ],
)
def test_cheap_signals_choose_what_deserves_a_call(text, worth_it):
    assert bool(promise_of(Message("C1", "1.0", "U1", "Noor", text))) == worth_it


@pytest.mark.parametrize(
    ("fact", "sources"),
    [
        ("The queue is Kafka.", [0, 1]),
        ("Theo owns the rollout.", [2]),
        ("The queue is Pulsar.", []),
        ("Kim owns billing and refunds.", []),
        ("Theo owns billing and refunds.", []),
        ("Priya owns billing and refunds.", [4]),
        ("Noor suggested a queue.", []),
        ("Theo owns the rollout of 4 regions.", []),
        ("The queue is not Kafka.", []),
        ("Which queue do we pick?", []),
        ("Staging is down.", []),
        ("Staging has disk trouble.", []),
        ("The budget was doubled for hardware.", []),
    ],
)
def test_a_fact_is_kept_only_if_its_sources_bear_it_out_and_it_lasts(fact, sources):
    said = [
        ("Noor", "Which queue do we pick?"),
        ("Kim", "Kafka it is"),
        ("Theo", "I own the rollout"),
        ("Kim", "staging is down, disk trouble"),
        ("Kim", "Priya owns billing and refunds"),
    ]
    conversation = [Message("C1", f"{n}.0", who, who, text) for n, (who, text) in enumerate(said)]
    assert sources_for(fact, conversation) == [conversation[n] for n in sources]


async def test_five_hundred_facts_survive_two_changes_of_encoder_and_no_spaces_mix(alone):
    async with alone.assembled():
        for n in range(500):
            await alone.control.remember(text=f"The van in bay b{n} is blue.", scope="organisation")
        await alone.parts.catch_up()
    for encoder in (WordEncoder("smaller", 64, {"car": "van"}), WordEncoder("same size", 64, {"lorr": "van"})):
        alone.encoder = encoder
        async with alone.assembled():
            assert f"changed to {encoder.space}" in (await alone.control.status())["notes"][0]
            await encoder.loader.ready()
            everything = await alone.parts.store.directory.audience("local-organisation")
            assert await alone.parts.engine.facts.search(everything, "car lorry", 5) == []
            assert (await alone.parts.engine.facts.search(everything, "b417", 1))[
                0
            ].text == "The van in bay b417 is blue."
            assert len(await alone.facts(query="car lorry", limit=1000)) == 500
            assert (await alone.control.status())["notes"] == []

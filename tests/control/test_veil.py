"""Everything that the TUI asks for, with private text in every place that it could be."""

import asyncio
import json
from contextlib import aclosing

import pytest

from brain.core.tasks import cancel_and_wait
from tests.support.speaking import answers_unprompted, ask_the_room, knowing
from tests.support.tools import Thread, calling
from tests.support.watching import last_turn, private_reads, running

SECRET = "Quillfeather"


@pytest.fixture
async def secretive(tickets, rig):
    await knowing(rig, mode="shadow", spacing_seconds=0)
    rig.seen, rig.model.default = [], f"Priya, of {SECRET}."

    async def watch():
        async with aclosing(rig.control.events(recent=100)) as events:
            async for event in events:
                rig.seen.append(event)

    watching = asyncio.create_task(watch())
    await rig.say("CHIRE", "UNOOR", f"The {SECRET} deal is owned by Priya.", ago=7200)
    await rig.ask_in_slack("CHIRE", "UNOOR", f"remember that {SECRET} signs in March")
    await rig.ask_in_slack("DNOOR", "UNOOR", f"remind me in 2 hours to call {SECRET}")
    rig.question, _ = await rig.ask_in_slack("DNOOR", "UNOOR", f"who owns the {SECRET} deal?")
    await rig.slack.join("CHIRE", "UTHEO")
    await answers_unprompted(rig, f"Who owns the {SECRET} deal?", "CHIRE")
    await (await Thread.ask(rig, f"close {SECRET}", calling("close_ticket", id=SECRET), channel="CHIRE")).card()
    await ask_the_room(rig, f"Does anyone know who owns the search index, for {SECRET}?", "CHIRE")
    yield rig
    await cancel_and_wait(watching)


async def views(rig, **reveal):
    control = rig.control
    facts = await control.facts(**reveal)
    return {
        "decision": await control.decision(target=f"DNOOR {rig.question}", **reveal),
        "turns": await control.turns(**reveal),
        "timelines": [await control.turn(id=turn["id"], **reveal) for turn in await control.turns()],
        "approvals": await control.approvals(**reveal),
        "search": (await control.search(query="deal", **reveal))["hits"],
        "facts": facts,
        "fact": await control.fact(id=facts[0]["id"], **reveal),
        "drafts": await control.drafts(**reveal),
        "jobs": await control.jobs(**reveal),
        "wakeups": await control.wakeups(**reveal),
    }


async def test_nothing_private_shows_until_it_is_revealed_and_each_reveal_is_audited(secretive):
    rig, control = secretive, secretive.control
    hidden = await views(rig, reveal=False)
    always = [rig.seen, await control.running_turns(), await control.pulse(), await control.vitals()]
    assert SECRET not in json.dumps([hidden, always, await control.forecast(channel="hiring")])
    assert await private_reads(rig) == []

    revealed = await views(rig, reveal=True)
    assert [name for name, view in revealed.items() if SECRET not in json.dumps(view)] == []
    through = {entry.reason.partition("through ")[2].rstrip(".") for entry in await private_reads(rig)}
    assert through == {
        *("the Live screen", "turns", "a turn's timeline", "approvals", "search", "memory", "drafts", "jobs", "wakeups")
    }


async def test_a_view_that_keeps_refreshing_is_audited_once_a_minute(rig):
    await knowing(rig)
    await rig.ask_in_slack("DNOOR", "UNOOR", "write a haiku")
    for skipped, refreshing, audits in ((0, False, 1), (1, True, 1), (61, True, 2), (1, False, 3)):
        rig.clock.skipped += skipped
        await last_turn(rig, reveal=True, refreshing=refreshing)
        assert len(await private_reads(rig)) == audits


async def test_a_search_that_matches_hidden_text_is_audited(brain):
    await brain.say("CHIRE", "UNOOR", f"The {SECRET} deal is owned by Priya.")
    for _ in range(2):
        assert (await brain.control.search(query=SECRET, reveal=False))["hits"][0]["text"] == "(private)"
    assert sum("matched private text" in entry.reason for entry in await brain.store.journal.recent(100)) == 1


async def test_a_public_turn_is_hidden_once_a_room_that_it_read_turns_private(brain, slack):
    await brain.say("COPS", "UTHEO", f"The {SECRET} deal is owned by Priya.")
    brain.model.default = f"Priya owns the {SECRET} deal."
    thread, _ = await brain.ask_in_slack("CENG", "UNOOR", "who owns the deal?")
    post = [(turn := await last_turn(brain))["post"]["channel"], turn["post"]["ts"]]
    assert SECRET in json.dumps(turn)
    assert (len(await brain.control.turns(query=SECRET)), await brain.control.withdrawn(keys=[post])) == (1, [])
    await brain.store.db.write("UPDATE rooms SET kind = 'private' WHERE id = 'COPS'")
    assert SECRET not in json.dumps([await last_turn(brain), await brain.control.decision(target=f"CENG {thread}")])
    assert await brain.control.turns(query=SECRET) == []
    assert await brain.control.withdrawn(keys=[post]) == [[*post, "(private)"]]


async def test_what_an_app_for_a_few_people_returned_is_hidden_in_a_public_turn(tickets, brain):
    tickets.confidential, tickets.texts["88"] = True, SECRET
    brain.model.script.append(calling("get_ticket", id="88"))
    await (await Thread.ask(brain, "show ticket 88", "It is open.")).answer()
    assert SECRET not in json.dumps(await last_turn(brain))
    assert SECRET in json.dumps(await last_turn(brain, reveal=True))


async def test_a_private_turns_streaming_text_is_hidden(brain):
    brain.model.gate.clear()
    await Thread.ask(brain, f"write about {SECRET}", channel="DNOOR")
    turn = await running(brain, "reading")
    brain.parts.engine.tracer.watch(await brain.store.turns.get(turn["id"]), "writing", {"text": SECRET})
    assert (await running(brain, "writing"))["text"] == "(private)"

import json

import pytest

from brain.core.errors import BrainError
from brain.models.chat import Output
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.speaking import answers_unprompted, ask_the_room, knowing
from tests.support.tools import Thread, calling, opening
from tests.support.watching import last_turn, private_reads, running


def texts(view, kind):
    return [step["text"] for step in view["timeline"] if step["kind"] == kind]


async def test_a_timeline_has_every_step_in_order_with_tokens_and_cost(tickets, rig):
    rig.settings["models"]["main"] |= {"input_price": 3, "output_price": 15}
    await rig.start()
    await rig.say("COPS", "UTHEO", "Ticket 88 is about the billing export.")
    answer = Output("It is open.", prompt_tokens=1000, completion_tokens=100)
    await (await Thread.ask(rig, "what is ticket 88 about?", calling("get_ticket", id="88"), answer)).answer()
    view = await last_turn(rig)
    kinds = "request ruling evidence prompt model call result prompt model end post"
    assert [step["kind"] for step in view["timeline"]] == kinds.split()
    assert view["timeline"][2]["messages"][0]["text"] == "Ticket 88 is about the billing export."
    assert "what is ticket 88 about?" in texts(view, "prompt")[0]
    assert (texts(view, "call"), texts(view, "result")) == (['{"id": "88"}'], ["Ticket 88 is open."])
    assert view["timeline"][8]["cost"] == pytest.approx(0.0045)
    assert view["cost"] == pytest.approx((view["prompt_tokens"] * 3 + view["completion_tokens"] * 15) / 1e6)
    vitals = await rig.control.vitals()
    assert (sum(vitals["spend"]), len(vitals["latency"])) == (pytest.approx(view["cost"]), 2)
    assert [(tool["calls"], tool["failures"]) for tool in vitals["tools"] if tool["name"] == "tickets"] == [(1, 0)]


async def test_an_unprompted_turn_has_a_timeline_too(rig):
    assert await answers_unprompted(await knowing(rig))
    view = await last_turn(rig)
    assert view["cause"] == "unprompted"
    assert "owned by Priya" in texts(view, "prompt")[0]


@pytest.mark.parametrize("how", ["deleted", "edited", "while it runs", "after it failed"])
async def test_a_trace_loses_its_text_with_any_message_that_was_in_a_prompt(brain, slack, how):
    source = await brain.say("COPS", "UTHEO", "The storeroom code is 73149265.")
    if how == "while it runs":
        brain.model.gate.clear()
    brain.model.default = "I can't say."
    steps = [BrainError("broken")] if how == "after it failed" else []
    thread = await Thread.ask(brain, "what is the storeroom code?", *steps)
    await (running(brain, "reading") if how == "while it runs" else thread.answer())
    assert "73149265" in texts(await last_turn(brain), "prompt")[0]
    await (slack.edit("COPS", source, "No comment.") if how == "edited" else slack.delete("COPS", source))
    await brain.taken_in()
    brain.model.gate.set()
    await brain.settled()
    view = await last_turn(brain, reveal=True)
    assert view["wiped"]
    assert "73149265" not in json.dumps(view)
    await brain.store.db.empty_log()
    assert not brain.on_disk("73149265")


async def test_a_message_that_goes_before_its_prompt_is_written_down_is_not_written_down(brain, slack):
    source = await brain.say("COPS", "UTHEO", "The storeroom code is 73149265.")
    brain.model.gate.clear()
    async with brain.parts.engine.tracer._writing:
        await Thread.ask(brain, "what is the storeroom code?")
        await until(lambda: brain.model.requests)
        await slack.delete("COPS", source)
        await brain.taken_in()
    assert texts(await last_turn(brain), "prompt") == [""]


@pytest.mark.parametrize(("days", "skipped", "kept"), [(0, 0, False), (7, 6, True), (7, 8, False)])
async def test_prompts_are_kept_for_the_days_that_are_set_and_figures_for_good(rig, days, skipped, kept):
    rig.clock, rig.settings["turns"]["trace_days"] = FastClock(), days
    await rig.start()
    await rig.ask_in_slack("CENG", "UNOOR", "write a haiku")
    await rig.stop()
    rig.clock.skipped += skipped * 86_400
    await rig.start()
    view = await last_turn(rig)
    assert (bool(texts(view, "prompt")[0]), view["model_calls"]) == (kept, 1)


async def test_past_turns_are_found_by_request_reply_room_asker_and_tool(tickets, brain):
    await (await Thread.ask(brain, "show Überweisung 88", calling("get_ticket", id="88"), "100% open.")).answer()
    await (await Thread.ask(brain, "write a haiku", "Rain on the canal.", channel="COPS", user="UTHEO")).answer()
    await (await Thread.ask(brain, "write about the merger", "Hush.", channel="CHIRE")).answer()

    async def found(query, **options):
        return [turn["room"] for turn in await brain.control.turns(query=query, **options)]

    assert await found("") == ["#hiring", "#ops", "#eng"]
    assert await found("CANAL haiku") == await found("theo") == await found("#ops") == ["#ops"]
    assert await found("get_ticket") == await found("überweisung") == await found("%") == ["#eng"]
    assert (await found("merger"), await private_reads(brain)) == ([], [])
    assert await found("merger", reveal=True) == ["#hiring"]
    assert len(await private_reads(brain)) == 1


async def test_the_operator_stops_a_turn_and_the_asker_is_told(brain):
    brain.model.gate.clear()
    thread = await Thread.ask(brain, "write a saga")
    turn = await running(brain, "reading")
    await brain.control.stop_turn(id=turn["id"])
    assert (await thread.answer(), brain.model.cancelled) == ("The operator stopped this.", 1)
    with pytest.raises(BrainError, match="ended already"):
        await brain.control.stop_turn(id=turn["id"])


async def test_a_stop_while_the_service_is_down_voids_the_request_and_is_told_at_the_next_start(tickets, brain):
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"))
    await thread.card()
    await brain.stop()
    async with brain.assembled():
        await brain.control.stop_turn(id=(await running(brain, "waiting"))["id"])
        assert await brain.control.approvals() == []
    await brain.start()
    await until(lambda: thread.said)
    assert (thread.said, tickets.closed) == (["The operator stopped this."], [])


async def test_a_draft_that_was_written_before_the_steering_is_not_sent(brain):
    brain.model.gate.clear()
    thread = await Thread.ask(brain, "write a haiku", "Rain on the canal.", "Regen op de gracht.")
    await brain.control.steer_turn(id=(await running(brain, "reading"))["id"], text="Write it in Dutch.")
    brain.model.gate.set()
    assert await thread.answer() == "Regen op de gracht."
    assert ["in Dutch" in prompt for prompt in brain.model.prompts] == [False, True]
    assert texts(await last_turn(brain), "update") == ["Write it in Dutch."]


async def test_steering_holds_back_a_write_that_was_decided_without_it(tickets, brain):
    await brain.control.grant(channel="eng", tool="close_ticket", seconds=60)
    tickets.gate.clear()
    steps = calling("get_ticket", id="88"), calling("close_ticket", id="89"), "Done."
    thread = await Thread.ask(brain, "close ticket 88", *steps)
    turn = await running(brain, "calling")
    await brain.control.steer_turn(id=turn["id"], text="Close 89 in its place.")
    tickets.gate.set()
    await thread.answer()
    assert brain.model.requests[1].messages[-1].text == "The operator: Close 89 in its place."

    brain.model.gate.clear()
    thread = await Thread.ask(brain, "close ticket 90", calling("close_ticket", id="90"), "Left open.")
    await brain.control.steer_turn(id=(await running(brain, "reading"))["id"], text="Leave it open.")
    brain.model.gate.set()
    await thread.answer()
    assert tickets.closed == ["89"]


async def test_steering_withdraws_a_request_that_was_made_without_it(tickets, brain):
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"), "Left open.")
    await thread.card()
    (request,) = await brain.control.approvals()
    await brain.control.steer_turn(id=request["turn"], text="Leave it open.")
    assert await thread.answer() == "Left open."
    assert "Leave it open." in brain.model.prompts[-1]
    assert (await brain.control.approvals(), tickets.closed) == ([], [])


async def test_an_unprompted_turn_can_be_stopped_and_not_steered(rig):
    ts = await ask_the_room(await knowing(rig))
    turn = await running(rig, "grace")
    with pytest.raises(BrainError, match="stopped, not steered"):
        await rig.control.steer_turn(id=turn["id"], text="be brief")
    assert (await rig.control.stop_turn(id=turn["id"]))["state"] == "silent"
    await rig.settled()
    assert rig.slack.replies("CENG", ts) == []


@pytest.mark.parametrize("number", [0, -1, 7, 2**70])
async def test_a_turn_that_is_not_there_is_named(brain, number):
    with pytest.raises(BrainError, match=f"no turn {number}"):
        await brain.control.turn(id=number)


async def test_a_denials_reason_is_on_the_card_and_told_to_the_model(tickets, brain):
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"), "I left it open.")
    await thread.card()
    (request,) = await brain.control.approvals()
    assert request["why"] == "it may change something"
    with pytest.raises(BrainError, match="at most 300"):
        await brain.control.decide(id=request["id"], approves=False, reason="x" * 301)
    await brain.control.decide(id=request["id"], approves=False, reason="The customer is still waiting.")
    await thread.answer()
    assert "The customer is still waiting." in json.dumps(thread.cards)
    assert "The customer is still waiting." in brain.model.prompts[-1]


async def test_retracting_a_post_in_another_channel_takes_that_post_and_not_the_reply(brain, slack):
    await brain.control.grant(channel="eng", tool="post_message", seconds=60)
    thread = await Thread.ask(
        brain, "tell ops", opening("slack"), calling("post_message", channel="#ops", text="Hello."), "Told them."
    )
    await thread.answer()
    (post,) = await brain.store.messages.latest(await brain.store.directory.audience("COPS"), "COPS")
    assert [each["ts"] for each in await brain.control.retract(target=f"COPS {post.ts}")] == [post.ts]
    assert thread.said == ["Told them."]

import pytest

from brain.core.errors import BrainError
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.tools import Thread, calling, opening


async def closing(rig, *then, **where):
    thread = await Thread.ask(rig, "close ticket 88", calling("close_ticket", id="88"), *(then or ["Closed."]), **where)
    await thread.card()
    return thread


async def test_two_clicks_after_a_restart_run_the_action_once(tickets, brain):
    thread = await closing(brain)
    assert thread.cards[0]["buttons"] == ["Approve", "Deny"]
    assert '"id": "88"' in thread.cards[0]["shown"]
    assert tickets.closed == []
    await brain.restart()
    await thread.click("Approve")
    await thread.click("Approve")
    assert (tickets.closed, thread.said) == (["88"], ["Closed."])
    assert thread.cards[0]["buttons"] == []
    assert "Approved by Noor" in thread.cards[0]["shown"]
    assert len(brain.model.requests) == 2
    assert "close ticket 88" in brain.model.prompts[1]
    assert "close_ticket was approved." in await brain.reasons()


@pytest.mark.parametrize("user", ["USAM", "UOLA", "UTHEO"])
async def test_someone_who_may_not_decide_is_told_privately_and_the_card_stays(tickets, brain, slack, user):
    thread = await closing(brain)
    slack.members["CENG"].add(user)
    await thread.click("Approve", user)
    assert tickets.closed == []
    assert [told["user"] for told in slack.ephemerals] == [user]
    assert thread.cards[0]["buttons"] == ["Approve", "Deny"]


@pytest.mark.parametrize(
    ("settings", "may", "may_not"),
    [
        ({"operators": ["UTHEO"]}, "UTHEO", "USAM"),
        ({"approvals": {"approvers": ["UTHEO"], "own_requests": False}}, "UTHEO", "UNOOR"),
        ({"tools": {"rules": [{"tool": "close_*", "decision": "ask", "approvers": ["UTHEO"]}]}}, "UTHEO", "UNOOR"),
    ],
)
async def test_who_may_approve_is_configured(tickets, rig, settings, may, may_not):
    rig.settings |= settings
    thread = await closing(await rig.start())
    await thread.click("Approve", may_not)
    assert tickets.closed == []
    await thread.click("Approve", may)
    assert tickets.closed == ["88"]


async def test_the_first_decision_wins_and_a_denial_ends_the_action(tickets, brain):
    thread = await closing(brain, calling("close_ticket", id="88"), calling("close_ticket", id="88", note="x"), "Done!")
    (waiting,) = await brain.control.approvals()
    await brain.control.decide(id=waiting["id"], approves=False)
    await thread.click("Approve")
    with pytest.raises(BrainError, match="settled already"):
        await brain.control.decide(id=waiting["id"], approves=True)
    assert (tickets.closed, len(thread.cards)) == ([], 1)
    assert "Denied by the operator" in thread.cards[0]["shown"]
    assert "Not done: `close_ticket`, as it was denied." in await thread.answer()


async def test_a_decision_made_while_brain_is_down_reaches_the_card_and_the_turn(tickets, brain):
    thread = await closing(brain)
    await brain.stop()
    async with brain.assembled():
        await brain.control.decide(id=(await brain.control.approvals())[0]["id"], approves=True)
    await brain.start()
    await until(lambda: not thread.cards[0]["buttons"])
    assert (await thread.answer(), tickets.closed) == ("Closed.", ["88"])


async def test_an_approval_is_good_for_its_arguments_once(tickets, brain):
    thread = await closing(brain, calling("close_ticket", id="88"), calling("close_ticket", id="89"), "Both.")
    await thread.click("Approve")
    assert '"id": "89"' in (await thread.card(2))["shown"]
    assert tickets.closed == ["88"]


async def test_a_request_expires(tickets, rig):
    rig.clock = FastClock()
    thread = await closing(await rig.start(), "It was not closed.")
    rig.clock.skipped = 721 * 60
    await thread.click("Approve")
    assert tickets.closed == []
    assert "Expired" in thread.cards[0]["shown"]
    assert "nobody approved it in time" in await thread.answer()


@pytest.mark.parametrize("how", ["stop", "actually, write a haiku instead", "deleted", "edited"])
async def test_a_turn_that_is_stopped_or_changed_withdraws_its_card(tickets, brain, slack, how):
    thread = await closing(brain, "A haiku.")
    card = thread.cards[0]
    if how == "deleted":
        await slack.delete("CENG", thread.ts)
    else:
        await (slack.edit("CENG", thread.ts, "<@UBRAIN> write a haiku") if how == "edited" else thread.say(how))
    await until(lambda: "Withdrawn" in str(slack.history["CENG"][card["ts"]]))
    await slack.click("CENG", card["ts"], "UNOOR", "Approve")
    await brain.settled()
    assert (tickets.closed, await brain.control.approvals()) == ([], [])
    assert thread.said == {"stop": ["Stopped."], "deleted": []}.get(how, ["A haiku."])


async def test_a_grant_spares_the_card_in_its_room_for_its_time(tickets, rig):
    rig.clock = FastClock()
    await (await rig.start()).control.grant(channel="eng", tool="close_*", seconds=600)
    thread = await Thread.ask(rig, "close ticket 1", calling("close_ticket", id="1"), "Closed.")
    assert (await thread.answer(), thread.cards) == ("Closed.", [])
    await (await Thread.ask(rig, "close ticket 2", calling("close_ticket", id="2"), channel="COPS")).card()
    rig.clock.skipped = 601
    await (await Thread.ask(rig, "close ticket 3", calling("close_ticket", id="3"))).card()
    assert tickets.closed == ["1"]


async def test_rules_allow_and_deny_by_arguments(tickets, rig):
    rules = [
        {"tool": "close_ticket", "decision": "deny", "arguments": {"id": "sec-*"}},
        {"tool": "close_ticket", "decision": "allow", "rooms": ["#eng"]},
    ]
    rig.settings |= {"tools": {"rules": rules}}
    steps = [calling("close_ticket", id=" SEC-1"), calling("close_ticket", id="2"), "One of two."]
    thread = await Thread.ask(await rig.start(), "close both", *steps)
    await thread.answer()
    assert (tickets.closed, thread.cards) == (["2"], [])


async def test_a_write_that_was_cut_off_is_not_run_again(tickets, brain):
    thread = await closing(brain, calling("close_ticket", id="88"), "Closed.")
    tickets.gate.clear()
    await brain.slack.click("CENG", thread.cards[0]["ts"], "UNOOR", "Approve")
    await until(lambda: tickets.closed)
    await brain.stop()
    tickets.gate.set()
    await brain.start()
    assert "The outcome of `close_ticket` is unknown" in await thread.answer()
    assert tickets.closed == ["88"]
    assert "close_ticket: outcome unknown" in await brain.reasons()


async def test_each_call_of_a_program_passes_the_policy_and_can_wait_through_a_restart(tickets, brain):
    code = """
import random
lucky = random.randint(1, 10**6)
for id in ("1", "2"):
    if "open" in get_ticket(id):
        print(await close_ticket(id=id, note=str(lucky)))
"finished"
"""
    thread = await Thread.ask(brain, "close the open ones", opening("code"), calling("run_code", code=code), "Done.")
    await thread.card()
    await brain.restart()
    await thread.click("Approve")
    await thread.click("Approve", number=2)
    assert (tickets.read, tickets.closed, thread.said) == (["1", "2"], ["1", "2"], ["Done."])
    assert "Closed ticket 1.\nClosed ticket 2.\nfinished" in brain.model.prompts[-1]


async def test_a_program_cannot_catch_a_denial(tickets, brain):
    code = "for id in '123':\n    try:\n        close_ticket(id)\n    except Exception:\n        pass"
    thread = await Thread.ask(brain, "close them", opening("code"), calling("run_code", code=code), "No.")
    await thread.click("Deny")
    assert (tickets.closed, len(thread.cards)) == ([], 1)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("while True: pass", "TimeoutError"),
        ("x = 'a' * 10**10", "MemoryError"),
        ("open('brain.db').read()", "Error"),
        ("import os\nos.environ['HOME']", "Error"),
        ("search_memory(query='x')", "open its group first"),
        ("get_ticket(id=5)", "does not fit its schema"),
        ("for n in range(99): get_ticket(str(n))", "at most 50 calls"),
        ("def f(:", "SyntaxError"),
    ],
)
async def test_a_program_is_held_to_its_limits(tickets, rig, code, told):
    rig.settings |= {"sandbox": {"program_seconds": 0.3}}
    await (await Thread.ask(await rig.start(), "go", opening("code"), calling("run_code", code=code))).answer()
    result = rig.model.requests[-1].messages[-1].text
    assert result.startswith("Failed:")
    assert told in result

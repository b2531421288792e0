"""The commands for approvals, tools, jobs and skills, on a running service."""

from tests.support.process import Command
from tests.support.tools import Thread, calling


async def test_a_request_is_listed_and_decided_once(tickets, brain):
    command = Command(brain.home)
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"), "Closed.")
    await thread.card()
    (waiting,) = (await command("approvals", "list", "--json")).objects
    assert (waiting["tool"], waiting["arguments"]) == ("close_ticket", {"id": "88"})
    assert (await command("approvals", "approve", waiting["id"].upper())).code == 0
    late = await command("approvals", "deny", waiting["id"])
    assert (late.code, "Approved by the operator" in late.err) == (1, True)
    assert (await thread.answer(), tickets.closed, thread.cards[0]["buttons"]) == ("Closed.", ["88"], [])


async def test_tools_grants_and_jobs_are_listed(tickets, brain):
    command = Command(brain.home)
    rulings = {
        t["name"]: t["ruling"] for group in (await command("tools", "list", "--json")).objects for t in group["tools"]
    }
    assert [rulings[name] for name in ("get_ticket", "close_ticket", "post_message")] == ["allow", "ask", "ask"]
    assert "close_* is granted in #eng" in (await command("approvals", "grant", "close_*", "--channel", "eng")).out
    await (await Thread.ask(brain, "remind me tomorrow to stretch")).answer()
    assert "stretch" in (await command("jobs", "cancel", 1)).out
    assert "There is no reminder or job 1" in (await command("jobs", "run", 1)).err

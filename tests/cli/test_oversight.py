"""Whatever the TUI can change, from the command line."""

import re
from pathlib import Path

import brain as package
from brain.control.api import CALLS
from tests.support.process import Command
from tests.support.speaking import OTHER_QUESTION, answers_unprompted, ask_the_room, knowing
from tests.support.tools import Thread, calling
from tests.support.watching import running

ONLY_SHOWS = {"approval", "withdrawn", "pulse", "decision", "running_turns", "vitals", "welcome", "end_welcome"}
BY_ANOTHER_ROUTE = {
    "status": "brain status",
    "connect_slack": "brain init",
}


def test_every_call_that_the_tui_makes_has_a_command():
    def used_in(folder):
        code = "".join(path.read_text("utf-8") for path in (Path(package.__file__).parent / folder).glob("*.py"))
        return CALLS & set(re.findall(r"(?:control|\bc)\.(\w+)\(", code))

    assert used_in("tui") - used_in("cli") == ONLY_SHOWS | set(BY_ANOTHER_ROUTE)


async def test_turns_are_steered_stopped_searched_and_read(tickets, brain):
    command = Command(brain.home)
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"))
    (request,) = (await thread.card(), await brain.control.approvals())[1]
    brain.model.gate.clear()
    (denied,) = (await command("approvals", "deny", request["id"], "--reason", "Not yet.", "--json")).objects
    assert denied["reason"] == "Not yet."
    await running(brain, "reading")
    assert (await command("turns", "steer", 1, "be", "brief", "--json")).objects[0]["state"] == "open"
    assert (await command("turns", "stop", 1, "--json")).code == 0
    assert (await thread.answer()).startswith("The operator stopped this.")
    assert [turn["state"] for turn in (await command("turns", "list", "ticket", "--json")).objects] == ["stopped"]
    assert "be brief" in (await command("turns", "show", 1)).out


async def test_drafts_wakeups_jobs_facts_and_the_chat(rig):
    await answers_unprompted(await knowing(rig, mode="shadow", spacing_seconds=0))
    command = Command(rig.home)

    async def one(*arguments):
        (only,) = (await command(*arguments, "--json")).objects
        return only

    assert (await one("mark", (await one("drafts"))["id"], "Good"))["mark"] == "good"
    assert (await one("channels", "forecast", "eng"))["modes"]["shadow"]["drafts"] == 1
    ts = await ask_the_room(rig, OTHER_QUESTION)
    assert (await one("wakeups", "pause", (await rig.control.wakeups())[0]["id"]))["paused"]
    assert (await one("memory", "forget", "--message", f"CENG/{ts}", "--yes"))["forgotten"] == 1
    await rig.ask_in_slack("CENG", "UNOOR", "remind me tomorrow to stretch")
    assert (await one("jobs", "pause", 1))["paused"]
    fact = await rig.control.remember(text="The offsite is in Ghent.", scope="organisation")
    assert (await one("memory", "correct", fact["id"], "The offsite is in Bruges."))["scope"] == "organisation"
    await one("chat", "send", "#General", "Morning, all.")
    await rig.settled()
    assert (await one("chat", "read", "general"))["text"] == "Morning, all."


async def test_a_pause_and_a_model_that_are_set_with_no_service_hold_when_it_starts(rig, model_server):
    command = Command(rig.home)
    assert (await command("pause", "--json")).objects[0]["paused"]
    used = await command("models", "use", "big", "--provider", "openai", "--url", f"{model_server.url}/v1", "--json")
    assert used.objects[0]["set_by"] == "the command line"
    await rig.start()
    assert "Paused   since" in (await command("status")).out
    assert (await rig.control.pulse())["models"][0]["model"] == "big"
    assert "Either name a model" in (await command("models", "use")).err

"""What the board, the calendar, documents and mail have in common: one gate, whoever calls."""

import pytest

from brain.core.audience import OPERATOR
from brain.core.errors import BrainError
from brain.store.anchors import Holding
from brain.tools.action import Action, Result, ToolError, object_of
from brain.tools.board.group import BoardGroup
from tests.support.loopback import until
from tests.support.process import Command
from tests.support.team import staffed
from tests.support.tools import Thread, calling, opening

MAKING = {
    "add_card": {"title": "Renew the lease"},
    "add_event": {"title": "Renew the lease", "when": "tomorrow at 9"},
    "write_document": {"title": "Renew the lease", "text": "By March."},
}
GROUPS = {"add_card": "board", "add_event": "calendar", "write_document": "documents"}
WORDS = {
    "add_card": "make a card: Renew the lease",
    "add_event": "add Renew the lease to the calendar tomorrow at 9",
    "write_document": "create a document called Renew the lease: By March.",
}


async def kept(rig):
    control = rig.control
    lists = (await control.board_cards(reveal=True), await control.pages(reveal=True))
    return [each["title"] for found in (*lists, (await control.agenda(reveal=True))["occurrences"]) for each in found]


@pytest.mark.parametrize("tool", MAKING)
async def test_one_rule_denies_the_operator_a_person_and_a_model(rig, tool):
    rig.settings["tools"] = {"rules": [{"tool": tool, "decision": "deny"}]}
    await rig.start()
    with pytest.raises(BrainError, match=r"tools\.rules"):
        await rig.control.act(tool=tool, arguments=MAKING[tool])
    _, answer = await rig.ask_in_slack("CENG", "UNOOR", WORDS[tool])
    assert "turned that off" in answer and not rig.model.requests
    await (await Thread.ask(rig, "see to the lease", opening(GROUPS[tool]), calling(tool, **MAKING[tool]))).answer()
    assert await kept(rig) == []


@pytest.mark.parametrize("tool", MAKING)
async def test_a_person_needs_no_approval_and_a_model_does(brain, tool):
    await brain.ask_in_slack("CENG", "UNOOR", WORDS[tool])
    assert await kept(brain) == ["Renew the lease"] and not brain.model.requests
    call = calling(tool, **MAKING[tool] | {"title": "Paint the hall"})
    thread = await Thread.ask(brain, "see to the hall", opening(GROUPS[tool]), call)
    await thread.card()
    assert await kept(brain) == ["Renew the lease"]
    await thread.click("Approve")
    assert sorted(await kept(brain)) == ["Paint the hall", "Renew the lease"]
    assert sum(entry.data.get("shared", False) for entry in await brain.store.journal.recent(100)) == 2


@pytest.mark.parametrize("tool", MAKING)
async def test_a_guest_changes_nothing(brain, slack, tool):
    slack.add_dm("DSAM", "USAM")
    _, answer = await brain.ask_in_slack("DSAM", "USAM", WORDS[tool])
    assert "full members" in answer and await kept(brain) == []


@pytest.mark.parametrize("tool", MAKING)
async def test_private_words_reach_the_organisation_only_with_an_approval_that_names_them(rig, tool):
    rig.settings["tools"] = {"rules": [{"tool": "*", "decision": "allow"}]}
    await rig.start()
    await rig.say("CHIRE", "UNOOR", "The offer to Kim is 91,000.")
    steps = [opening("slack"), calling("search_channel", channel="#hiring"), opening(GROUPS[tool])]
    steps.append(calling(tool, **MAKING[tool], scope="organisation"))
    thread = await Thread.ask(rig, "note the offer", *steps, channel="CHIRE")
    assert "#hiring" in (await thread.card())["shown"] and await kept(rig) == []


async def test_an_effect_that_fails_leaves_nothing_behind(alone, monkeypatch):
    async def actions(group, caller):
        async def effect():
            await group.place.store.anchors.make(Holding.CARD, await group.place.scope_for(bench_of[0]))
            raise ToolError("It went wrong half way.")

        async def run(bench, arguments):
            bench_of.append(bench)
            return Result("Done.", effect=effect)

        return [Action("half", "", object_of({}), run, atomic=True)]

    bench_of = []
    monkeypatch.setattr(BoardGroup, "actions", actions)
    async with alone.assembled():
        with pytest.raises(BrainError, match="half way"):
            await alone.control.act(tool="half", arguments={})
        assert not await alone.store.db.read("SELECT 1 FROM documents")


async def test_an_app_that_is_called_calendar_keeps_its_name_and_its_tools(tickets, rig):
    tickets.name, rig.settings["mcp"] = "calendar", {"calendar": {"command": "true"}}
    await rig.start()
    groups = {group["name"]: [tool["name"] for tool in group["tools"]] for group in await rig.control.tools()}
    assert "close_ticket" in groups["calendar"] and "add_event" in groups["brain_calendar"]
    assert (await rig.control.status())["faults"] == []
    await rig.control.act(tool="add_event", arguments=MAKING["add_event"])
    assert await kept(rig) == ["Renew the lease"]


async def test_the_operator_can_work_by_hand_while_brain_is_paused(brain):
    await brain.control.set_paused(paused=True)
    await brain.control.act(tool="add_card", arguments=MAKING["add_card"])
    assert await kept(brain) == ["Renew the lease"]


async def test_a_private_cards_brief_is_still_named_after_its_turn_has_started_over(rig):
    rig.settings["tools"] = {"rules": [{"tool": "*", "decision": "allow"}]}
    await rig.start()
    rig.model.gate.clear()
    call = calling("write_document", title="Offer", text="91,000", scope="organisation")
    rig.model.script.extend([opening("documents"), opening("documents"), call])
    await rig.control.act(tool="add_card", arguments={"title": "Offer Kim 91,000", "scope": "hiring", "owner": "Brain"})
    await until(lambda: rig.model.active)
    await rig.store.turns.set_stale((await rig.store.turns.open())[0], True)
    rig.model.gate.set()
    await until(rig.store.approvals.waiting)
    assert (await rig.control.approvals(reveal=True))[0]["carries"] == ["#hiring (the board)"]
    assert await rig.control.pages(reveal=True) == []


@pytest.mark.parametrize("tool", MAKING)
@pytest.mark.parametrize("step", [1, -1])
async def test_plain_words_in_a_burst_are_carried_out_and_the_rest_is_answered(rig, slack, tool, step):
    await staffed(rig, 1, burst_seconds=1).start()
    for text in ["write a haiku about leases", WORDS[tool]][::step]:
        await slack.say("DNOOR", "UNOOR", text)
    await rig.settled()
    assert await kept(rig) == ["Renew the lease"]
    assert ["haiku" in call.text for call in rig.model.calls] == [True]


async def test_no_agent_picks_up_a_card_that_may_have_been_done_since_the_backup(alone, tmp_path):
    alone.settings["board"] = {"pick_up": ["To do"]}
    async with alone.assembled():
        await alone.control.act(tool="add_card", arguments=MAKING["add_card"])
        assert await alone.store.board.up_for_grabs(OPERATOR)
    command = Command(alone.home)
    assert (
        (await command("backup", tmp_path / "b.zip")).code == (await command("restore", tmp_path / "b.zip")).code == 0
    )
    async with alone.assembled():
        assert await kept(alone) == ["Renew the lease"] and not await alone.store.board.up_for_grabs(OPERATOR)
        await alone.control.act(tool="comment_on_card", arguments={"card": 1, "text": "Still to do."})
        assert await alone.store.board.up_for_grabs(OPERATOR)

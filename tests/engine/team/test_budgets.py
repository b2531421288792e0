"""Who is charged, and what a daily cap stops."""

import pytest

from brain.core.clock import DAY
from brain.core.team_config import TeamConfig
from brain.models.chat import Output
from tests.support.speaking import ANSWER, answers_unprompted, knowing
from tests.support.team import ask, staffed


def costing(tokens, text="here you are"):
    return Output(text, prompt_tokens=tokens - 1, completion_tokens=1)


async def test_tokens_and_cost_are_traced_to_agent_room_turn_and_cause(rig):
    staffed(rig).settings["models"]["main"] |= {"input_price": 1000, "output_price": 1000}
    await knowing(rig)
    rig.model.default = costing(100, ANSWER)
    await ask(rig, "Bo, write a line", "COPS")
    assert await answers_unprompted(rig)
    assert rig.slack.posts[-1]["username"] == "Ada"
    spend = {by: await rig.control.spend(by=by) for by in ("agent", "room", "turn", "cause")}
    assert {by: sorted(each["name"] for each in rows) for by, rows in spend.items()} == {
        "agent": ["Ada", "Bo"],
        "room": ["#eng", "#ops"],
        "turn": sorted(str(turn["id"]) for turn in await rig.control.turns()),
        "cause": ["asked", "unprompted"],
    }
    assert {(each["tokens"], each["cost"]) for rows in spend.values() for each in rows} == {(100, 0.1)}


async def test_the_cap_stops_unprompted_work_first_then_answers_and_tells_the_operator_once(rig):
    rig.settings["team"] = {"budget": 1000}
    await knowing(rig)
    rig.model.script.extend([costing(850), costing(200)])
    await rig.ask_in_slack("COPS", "UNOOR", "write a line")
    assert not await answers_unprompted(rig)
    assert "nearly spent" in " ".join((await rig.control.status())["notes"])
    assert (await rig.ask_in_slack("COPS", "UNOOR", "write a line"))[1] == "here you are"
    await rig.restart()
    assert "budget for today is spent" in (await rig.ask_in_slack("COPS", "UNOOR", "write a line"))[1]
    assert len(rig.model.requests) == 2
    assert "Brain's daily budget of 1,000 tokens is spent" in (await rig.control.status())["faults"][0]
    told = [entry.reason for entry in await rig.store.journal.recent(1000) if entry.kind == "system"]
    assert sum("is spent" in reason for reason in told) == 1
    rig.clock.skipped += DAY
    assert (await rig.control.status())["faults"] == []


async def test_an_agent_that_has_spent_its_budget_is_absent(rig):
    staffed(rig).settings["agents"][1] |= {"budget": "500 tokens"}
    await rig.start()
    rig.model.default = costing(500)
    assert [(await ask(rig, "Bo, write a line"))[0][0] for _ in range(2)] == ["Bo", "Ada"]
    assert [each["status"] for each in await rig.control.agents()] == ["idle", "over budget", "idle"]


@pytest.mark.parametrize(
    ("written", "read"),
    [(200_000, "200,000 tokens"), ("1.5M", "1,500,000 tokens"), (" $2.50 ", "$2.5"), ("3 USD", "$3"), ("None", "")],
)
def test_a_budget_is_tokens_or_dollars(written, read):
    assert TeamConfig(budget=written).budget == read == TeamConfig(budget=read).budget


@pytest.mark.parametrize("written", [2.5, 0, -1, True, "lots", "€5"])
def test_a_budget_that_could_be_misread_is_refused(written):
    with pytest.raises(ValueError, match="tokens or dollars"):
        TeamConfig(budget=written)

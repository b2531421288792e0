import pytest

from brain.core.audience import OPERATOR
from brain.core.values import FactKind, MessageKey
from brain.models.chat import ChatMessage
from brain.models.tokens import estimate_tokens
from tests.support.slack import BRAIN
from tests.support.tools import calling

BILLING, BACKUPS = "Priya owns billing, as agreed in Oslo.", "We keep database backups for 45 days."


@pytest.fixture(params=["small", "large"])
async def asked(request, rig):
    """A Brain that has answered one question in a thread from a note in another room."""
    rig.settings["models"]["main"]["small"] = request.param == "small"
    await rig.start()
    rig.source = await rig.say("COPS", "UTHEO", BILLING)
    await rig.say("COPS", "UTHEO", BACKUPS)
    rig.model.script.append("**Priya** owns billing.")
    rig.root, _ = await rig.ask_in_slack("CENG", "UNOOR", "who owns billing?")
    assert "Oslo" in rig.model.prompts[0]
    return rig


async def follow_up(rig, text="how long do we keep database backups?", reply="For 45 days.", user="UNOOR", room="CENG"):
    rig.model.script.append(reply)
    return (await rig.ask_in_slack(room, user, text, rig.root))[1]


def added(rig, earlier=-2):
    """What the last prompt has after the whole of an earlier one; None if it does not open with that."""
    before, after = rig.model.requests[earlier], rig.model.requests[-1]
    opening = (after.system, after.tools, after.messages[: len(before.messages)])
    return after.messages[len(before.messages) :] if opening == (before.system, before.tools, before.messages) else None


async def test_each_follow_up_only_adds_to_the_last_prompt_and_reply(asked):
    await asked.say("CENG", "UTHEO", "<@UNOOR> lunch is at noon", thread_ts=asked.root)
    answer = await follow_up(asked)
    reply, new = added(asked)
    assert reply == ChatMessage("assistant", "**Priya** owns billing.")
    assert "lunch is at noon" in new.text and BACKUPS in new.text and "billing" not in new.text
    assert answer.startswith("For 45 days.") and answer.count("archives/") == 1

    await follow_up(asked, "who owns billing again?", "Priya does.")
    reply, new = added(asked)
    assert reply.text == "For 45 days." and "Oslo" not in new.text and "lunch" not in new.text


async def test_another_thread_in_between_changes_nothing_and_gets_nothing(asked):
    await asked.ask_in_slack("CENG", "UTHEO", "write a line about spring")
    await follow_up(asked)
    assert added(asked, 0) and "billing" not in asked.model.prompts[1] and "spring" not in asked.model.prompts[2]


async def test_the_model_is_told_who_asked_before_when_someone_else_follows_up(asked):
    await follow_up(asked, user="UTHEO")
    assert "from Noor" in added(asked)[-1].text


@pytest.mark.parametrize("change", ["deleted", "edited", "made private", "shared outside", "a guest joins"])
async def test_a_note_that_may_no_longer_be_shown_is_not_carried(asked, slack, change):
    await follow_up(asked)
    assert "Oslo" in asked.model.prompts[-1]
    if change == "deleted":
        await slack.delete("COPS", asked.source)
    elif change == "edited":
        await slack.edit("COPS", asked.source, "Never mind.")
    elif change == "a guest joins":
        await slack.join("CENG", "USAM")
    elif change == "made private":
        slack.rooms["COPS"]["is_private"] = True
        await slack.emit({"type": "channel_convert_to_private", "channel": "COPS"})
    else:
        slack.rooms["COPS"]["is_ext_shared"] = True
        await slack.emit({"type": "channel_shared", "channel": "COPS"})
    await asked.settled()
    await follow_up(asked, "write a line about spring", "It is green.")
    assert "spring" in asked.model.prompts[-1]
    assert "Oslo" not in asked.model.prompts[-1] and "Priya" not in asked.model.prompts[-1]


@pytest.mark.parametrize("change", ["deleted", "edited"])
async def test_a_message_of_the_thread_that_has_gone_is_not_carried(asked, slack, change):
    remark = await asked.say("CENG", "UTHEO", "<@UNOOR> the door code is 4417", thread_ts=asked.root)
    await follow_up(asked)
    assert "4417" in asked.model.prompts[-1]
    await (slack.delete("CENG", remark) if change == "deleted" else slack.edit("CENG", remark, "<@UNOOR> ask me"))
    await asked.settled()
    await follow_up(asked, "write a line about spring", "It is green.")
    assert "spring" in asked.model.prompts[-1] and "4417" not in asked.model.prompts[-1]


async def test_a_fact_that_was_removed_is_not_carried_though_its_message_stays(brain):
    ts = await brain.say("COPS", "UTHEO", "ok, she takes it over")
    source = await brain.store.messages.get(OPERATOR, MessageKey("COPS", ts))
    fact = await brain.store.facts.add(FactKind.OWNER, "Priya owns billing from Oslo.", [source])
    brain.model.script.append("Priya owns billing.")
    brain.root, _ = await brain.ask_in_slack("CENG", "UNOOR", "who owns billing?")
    await follow_up(brain, "write a line about spring", "It is green.")
    assert "Oslo" in brain.model.prompts[-1]
    await brain.store.facts.delete([fact])
    await follow_up(brain, "write a line about autumn", "It is brown.")
    assert "autumn" in brain.model.prompts[-1] and "Oslo" not in brain.model.prompts[-1]


async def test_a_note_that_has_been_replaced_is_not_carried_beside_its_successor(asked):
    await asked.say("COPS", "UTHEO", "Dmitri owns billing now, not Priya.")
    answer = await follow_up(asked, "who owns billing now?", "Dmitri owns billing.")
    assert "Dmitri" in answer and added(asked) is None


async def test_a_draft_that_was_never_posted_is_not_carried(asked):
    await follow_up(asked, reply="Margaret keeps them for 99 days.")
    await follow_up(asked, "write a line about spring", "It is green.")
    assert BACKUPS in added(asked)[0].text and "Margaret" not in asked.model.prompts[-1]


async def test_a_tools_result_is_not_carried(tickets, brain):
    tickets.texts = {"7": "The ledger's backfill waits for Zanzibar."}
    brain.model.script.extend([calling("get_ticket", id="7"), "It waits."])
    brain.root, _ = await brain.ask_in_slack("CENG", "UNOOR", "read ticket 7")
    assert "Zanzibar" in brain.model.prompts[-1]
    await follow_up(brain, "write a line about spring", "It is green.", user="UTHEO")
    assert added(brain, 0)[0].text.startswith("It waits.") and "Zanzibar" not in brain.model.prompts[-1]


async def test_in_a_long_thread_a_follow_up_adds_what_bears_on_it_and_was_left_out(rig, slack):
    rig.root = slack.write("CENG", "UNOOR", "Planning the migration", ago=9000)["ts"]
    for n in range(150):
        text = "The rollback window is Sunday." if n == 40 else f"Step {n} of the plan has several words in it."
        slack.write("CENG", "UNOOR", text, thread_ts=rig.root, ago=8000)
    await rig.start()
    await follow_up(rig, "which step is last?", "Step 149.")
    await follow_up(rig, "when is the rollback window?", "Sunday.")
    assert "Sunday" not in rig.model.prompts[0] and "The rollback window is Sunday." in added(rig)[-1].text
    assert estimate_tokens(added(rig)[-1].text) < 100


async def test_a_thread_that_goes_on_and_on_stays_within_twice_the_budgets(rig):
    rig.settings["turns"] |= {"thread_tokens": 150, "evidence_tokens": 0}
    await rig.start()
    rig.root, _ = await rig.ask_in_slack("CENG", "UNOOR", "write line 0")
    extended = []
    for n in range(1, 9):
        await follow_up(rig, f"write line {n}", f"Line {n}:" + " word" * 40)
        extended.append(bool(added(rig)))
    sizes = [estimate_tokens(prompt) for prompt in rig.model.prompts]
    assert max(sizes) <= sizes[0] + 300 and 0 < extended.count(False) < extended.count(True)


async def test_a_model_that_charges_for_its_prompt_is_not_sent_old_notes_again(rig):
    rig.settings["models"]["main"]["input_price"] = 3
    await rig.start()
    await rig.say("COPS", "UTHEO", BILLING)
    rig.root, _ = await rig.ask_in_slack("CENG", "UNOOR", "who owns billing?")
    await follow_up(rig, "write a line about spring", "It is green.")
    assert ["Oslo" in prompt for prompt in rig.model.prompts] == [True, False]


async def test_an_agents_follow_up_only_adds_too(rig, slack):
    rig.settings["agents"] = [{"name": "Birch", "role": "releases"}]
    await rig.start()
    root = await rig.say("CENG", "UNOOR", f"<@{BRAIN}> Birch, write a line about spring")
    await rig.say("CENG", "UNOOR", f"<@{BRAIN}> Birch, write one about autumn", thread_ts=root)
    assert "You are Birch" in rig.model.prompts[-1] and added(rig)[0].text == "here you are"

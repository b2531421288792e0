"""Agents that work cards: waking, reports, lapses and pick-up."""

import pytest

from brain.core.audience import OPERATOR
from brain.core.errors import BrainError, ModelError
from tests.support.board import Board
from tests.support.loopback import until
from tests.support.outside import Client
from tests.support.slack import BRAIN
from tests.support.team import ask, posts, staffed
from tests.support.tools import calling, opening


@pytest.fixture
def board(rig):
    staffed(rig, 2, parallel=2)
    return Board(rig)


async def test_an_assigned_agent_works_the_card_unasked_and_its_report_is_kept(board, rig):
    await rig.start()
    ts = await rig.say("CENG", "UTHEO", "Audit the invoices")
    await rig.say("CENG", "UTHEO", "only those of March", thread_ts=ts)
    await ask(rig, "make a card of this", thread_ts=ts)
    await board.act("comment_on_card", card=1, text="Mind the refunds")
    rig.model.minds["Ada"] = [
        opening("board"),
        calling("comment_on_card", card=1, text="Halfway"),
        "All twelve add up.",
    ]
    await ask(rig, "assign card 1 to Ada")
    await board.comes_to(column="Review", owner="Ada", state=None)
    assert posts(rig, ts)[-1] == ("Ada", "*Card 1:* Audit the invoices\n\nAll twelve add up.")
    assert all(words in rig.model.calls[0].text for words in ("Audit the invoices", "of March", "Mind the refunds"))
    assert not any(words in rig.model.calls[0].text for words in ("make a card", "Added card"))
    assert (await board.comments())[1:] == [("Ada", "Halfway"), ("Ada", "All twelve add up.")]
    with pytest.raises(BrainError, match="Ada has it"):
        await board.act("claim_card", card=1, agent="Bo")


async def test_a_report_in_the_words_of_its_title_is_no_repeat_of_the_cards_receipt(board, rig):
    await rig.start()
    rig.model.default = "Announcement: the office is closed on Friday for painting."
    await ask(rig, "add a card for Ada: Write an announcement that the office is closed on Friday for painting")
    await board.comes_to(column="Review")
    assert await board.comments() == [("Ada", rig.model.default)]
    assert not any("Added card" in call.text or "add a card" in call.text for call in rig.model.calls)


async def test_with_no_team_brain_itself_works_a_card_that_has_no_room(alone):
    alone.model.default = "Here is a haiku."
    board = Board(await alone.start())
    await board.add("Write a haiku", owner="brain")
    await board.comes_to(column="Review", owner="Brain")
    assert await board.comments() == [("Brain", "Here is a haiku.")]


async def test_a_claim_outlasts_a_slow_model_and_a_late_write_is_refused_once_the_card_has_gone(board, rig):
    await rig.start()
    rig.model.minds = {"Ada": [opening("board"), calling("move_card", card=1, column="Done"), "Did it."], "Bo": "Mine."}
    rig.model.gates["Ada"].clear()
    await board.add("Audit the invoices", scope="#eng", owner="Ada")
    await until(lambda: rig.model.woken == ["Ada"])
    for _ in range(4):
        rig.clock.skipped += 100
        await board.tended()
        with pytest.raises(BrainError, match="Ada has it"):
            await board.act("claim_card", card=1, agent="Bo")
    await board.act("assign_card", card=1, owner="Bo")
    rig.model.gates["Ada"].set()
    await board.comes_to(column="Review", owner="Bo")
    await rig.settled()
    assert [post.get("username") for post in rig.slack.called("chat.postMessage") if "Card 1" in post["text"]] == ["Bo"]
    assert await board.comments() == [("Bo", "Mine.")]


async def test_after_a_run_has_died_one_agent_takes_over_and_the_old_turn_never_resumes(board, rig):
    async with rig.assembled():
        await board.add("Audit the invoices", owner="Ada")
        rig.clock.skipped = 200
        await board.act("claim_card", card=1, agent="Bo")
    await rig.start()
    await board.comes_to(column="Review", owner="Bo")
    assert rig.model.woken == ["Bo"]


async def test_a_waiting_approval_keeps_the_card_through_a_long_outage(tickets, board, rig):
    await rig.start()
    rig.model.minds["Ada"] = [calling("close_ticket", id="7"), "Closed it."]
    await board.add("Close ticket 7", scope="#eng", owner="Ada")
    await board.comes_to(state="waiting")
    await rig.stop()
    rig.clock.skipped = 600
    async with rig.assembled():
        with pytest.raises(BrainError, match="Ada has it"):
            await board.act("claim_card", card=1, agent="Bo")
    await rig.start()
    await board.tended()
    (approval,) = await rig.store.approvals.waiting()
    await rig.control.decide(id=approval.id, approves=True)
    await board.comes_to(column="Review", owner="Ada")
    assert tickets.closed == ["7"]


async def test_an_outside_agent_that_goes_quiet_loses_its_card_to_one_other_and_its_late_writes(board, rig):
    await rig.start()
    claude = await Client.of(rig)
    await ask(rig, "add a card: Audit the invoices")
    assert "Audit the invoices" in await claude.does("claim_card", card=1)
    for skipped in (100, 200):
        rig.clock.skipped = skipped
        await claude.does("comment_on_card", card=1, text=f"Up to invoice {skipped}")
        await rig.store.claims.renew_held_by("Claude", ["CENG"], 1)
        await board.tended()
    assert (await board.card())["owner"] == "Claude"
    rig.clock.skipped = 330
    await board.comes_to(column="Review", owner="Ada")
    await claude.is_refused("move_card", card=1, column="Done")
    await claude.is_refused("reply", text="Late.")
    assert (await board.comments())[2:] == [
        ("Brain", "Claude went quiet, so its claim lapsed."),
        ("Ada", "here you are"),
    ]
    assert rig.model.woken == ["Ada"]
    assert "Card 1 is free again" in rig.slack.called("chat.postEphemeral")[0]["text"]


async def test_an_outside_agent_is_told_of_a_card_claims_it_and_reports(board, rig):
    rig.settings |= {"agents": [], "board": {"pick_up": ["To do"]}}
    await rig.start()
    claude = await Client.of(rig)
    ts = await rig.say("CENG", "UTHEO", "Audit the invoices")
    await rig.slack.say("CENG", "UNOOR", f"<@{BRAIN}> make a card of this", thread_ts=ts)
    assert "card 1: Audit the invoices" in await claude.work()
    await claude.does("claim_card", card=1)
    await claude.does("reply", text="They add up.")
    await board.comes_to(column="Review", owner="Claude")
    assert posts(rig, ts)[-1] == ("Claude", "*Card 1:* Audit the invoices\n\nThey add up.")


async def test_the_card_follows_its_turn_from_a_paused_agent(board, rig):
    await rig.start()
    for gate in rig.model.gates.values():
        gate.clear()
    await board.add("Audit the invoices", owner="Ada")
    await until(lambda: rig.model.woken)
    await rig.parts.engine.roster.set_paused("Ada", True, "a test")
    rig.model.gates["Ada"].set()
    await board.comes_to(column="Doing", owner="Bo", state="working")
    with pytest.raises(BrainError, match="Ada is paused"):
        await board.act("assign_card", card=1, owner="Ada")


async def test_work_that_fails_or_is_stopped_is_neither_done_nor_tried_for_ever(board, rig):
    rig.settings["board"] = {"pick_up": ["To do"]}
    rig.model.default = ModelError("It is down.")
    await rig.start()
    await board.add("Audit the invoices")
    await board.comes_to(column="To do", owner=None, comment_count=1)
    await board.tended()
    await rig.settled()
    assert (await board.comments())[0][1].endswith("could not finish it.")
    assert (await board.card())["owner"] is None
    assert set(rig.model.woken) == {"Ada", "Bo"}

    rig.model.gates["Ada"].clear()
    await board.act("comment_on_card", card=1, text="The model is back")
    await board.tended()
    assert (await board.card())["owner"] is None
    rig.clock.skipped = 601
    await board.comes_to(owner="Ada", state="working")
    (turn,) = await rig.store.turns.unfinished_in()
    await rig.control.stop_turn(id=turn.id)
    await board.comes_to(column="To do", owner=None)
    await board.tended()
    assert (await board.comments())[-1] == ("Brain", "Ada was stopped.")
    assert await rig.store.board.up_for_grabs(OPERATOR) == []


async def test_pick_up_is_off_until_it_is_turned_on_and_gives_each_idle_agent_what_fits(board, rig):
    rig.settings["board"] = {"pick_up": ["Review"]}
    async with rig.assembled():
        for title in ("Roll back the deploys", "Audit the invoices", "Order chairs"):
            await board.add(title)
        await board.add("Check the figures", column="Review")
        await board.act("set_pick_up", column="review", on=False, through="the TUI")

        async def owners():
            await board.tended()
            return [(await board.card(number))["owner"] for number in (1, 2, 3, 4)]

        assert await owners() == [None] * 4
        await board.act("set_pick_up", column="todo", on=True, through="the TUI")
        await rig.store.pause.begin()
        assert await owners() == [None] * 4
        await rig.store.pause.end()
        assert await owners() == ["Bo", "Ada", None, None]
        assert await board.act("set_pick_up", column="review") == {
            "column": "Review",
            "pick_up": True,
            "set_by": "config.toml",
        }


async def test_an_agent_claims_unasked_but_asks_before_it_touches_anothers_card(board, rig):
    await rig.start()
    await board.add("Audit the invoices")
    await board.add("Order chairs", owner="Theo")
    steps = [opening("board"), calling("claim_card", card=1), calling("move_card", card=2, column="Done")]
    rig.model.gates["Bo"].clear()
    rig.model.minds["Ada"] = lambda call: "It adds up." if "it is yours" in call.text else steps.pop(0)
    await rig.say("CENG", "UNOOR", "Ada, find something to do")
    await board.comes_to(column="Review", owner="Ada")
    assert [approval.proposal.tool for approval in await rig.store.approvals.waiting()] == ["move_card"]
    assert (await board.card(2))["column"] == "To do"


@pytest.mark.parametrize(("how", "most"), [("assign_card", 3), ("add_card", 10)])
async def test_agents_cannot_keep_each_other_at_work_without_a_person(board, rig, how, most):
    rig.settings["tools"] = {"rules": [{"tool": "*_card", "decision": "allow"}]}

    def pass_it_on(call):
        other, step = "Bo" if call.agent == "Ada" else "Ada", sum(bool(m.calls) for m in call.request.messages)
        what = {"card": 1} if how == "assign_card" else {"title": f"Job {len(rig.model.calls)}"}
        return [opening("board"), calling(how, owner=other, **what), f"That was {len(rig.model.calls)}."][step]

    rig.model.default = pass_it_on
    await rig.start()
    await board.add("Keep busy", owner="Ada")
    await until(lambda: any("waits for a person" in call.text for call in rig.model.calls))
    await rig.settled()
    assert sum(not any(m.calls for m in call.request.messages) for call in rig.model.calls) == most


async def test_a_card_that_its_holder_has_moved_on_stays_there_when_the_claim_ends(board, rig):
    async with rig.assembled():
        for number, column in ((1, "Review"), (2, "Doing")):
            await board.add(f"Part {number}")
            await board.act("claim_card", card=number, agent="script")
            await board.act("move_card", card=number, column=column)
        rig.clock.skipped = 200
        await board.tended()
        cards = await rig.control.board_cards(reveal=True)
        assert [(c["column"], c["owner"], c["state"]) for c in cards] == [
            ("To do", None, None),
            ("Review", "script", None),
        ]


async def test_plain_words_in_the_thread_reach_the_board_while_its_agent_waits(tickets, board, rig):
    await rig.start()
    rig.model.minds["Ada"] = [calling("close_ticket", id="7"), "Closed it."]
    ts = await rig.say("CENG", "UTHEO", "Close ticket 7")
    await ask(rig, "make a card of this for Ada", thread_ts=ts)
    await board.comes_to(state="waiting")
    await ask(rig, "close card 1", thread_ts=ts)
    await board.comes_to(column="Done", state=None)
    await rig.settled()
    assert (await rig.store.approvals.waiting(), tickets.closed) == ([], [])


async def test_a_report_goes_with_the_message_that_it_drew_on(board, rig):
    await rig.start()
    ts = await rig.say("CENG", "UTHEO", "Write a slogan for Project Axolotl")
    rig.model.default = "Axolotl: it grows back."
    await ask(rig, "make a card of this for Ada", thread_ts=ts)
    await board.comes_to(column="Review", comment_count=1)
    await rig.slack.delete("CENG", ts)
    await board.comes_to(comment_count=0)
    for table in ("card_words", "orders"):
        assert "Axolotl" not in str([tuple(row) for row in await rig.store.db.read(f"SELECT * FROM {table}")])

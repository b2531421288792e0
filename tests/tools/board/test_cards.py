"""Cards that people make and change, at the terminal and in Slack."""

import asyncio

import pytest

from brain.core.clock import DAY
from brain.core.errors import BrainError
from tests.support.board import Board
from tests.support.fakes import FastClock
from tests.support.tools import Thread, calling, opening


@pytest.fixture
async def board(alone):
    alone.clock = FastClock()
    async with alone.assembled():
        yield Board(alone)


async def test_the_same_title_gives_the_same_card_even_at_once_and_until_it_is_long_finished(board):
    titles = ["Rotate the keys", "rotate  the KEYS", "Ｒotate the keys "] * 2
    added = await asyncio.gather(*(board.act("add_card", title=title) for title in titles))
    assert ({card["id"] for card in added}, sum(card["created"] for card in added)) == ({1}, 1)
    await board.act("move_card", card=1, column="done")
    assert await board.add("Rotate the keys") == 1
    board.rig.clock.skipped = 8 * DAY
    assert await board.titles() == []
    assert await board.add("Rotate the keys") == 2
    assert len(await board.rig.control.board_cards(reveal=True, everything=True)) == 2


async def test_a_claim_holds_against_all_until_its_holder_goes_quiet(board):
    await board.add("Audit the invoices")
    await board.act("claim_card", card=1, agent="script-1")
    for name in ("script-1", "script-2"):
        with pytest.raises(BrainError, match="Card 1 is taken: script-1 has it"):
            await board.act("claim_card", card=1, agent=name)
    board.rig.clock.skipped = 100
    await board.act("claim_card", card=1, agent="script-1", renew=True)
    board.rig.clock.skipped = 200
    assert (await board.card())["state"] == "claimed"
    board.rig.clock.skipped = 300
    assert (await board.act("claim_card", card=1, agent="script-2"))["owner"] == "script-2"
    with pytest.raises(BrainError, match="not claimed by script-1"):
        await board.act("claim_card", card=1, agent="script-1", renew=True)
    assert await board.act("assign_card", card=1, owner="nobody") == {
        "id": 1,
        "column": "To do",
        "owner": None,
        "due": None,
    }
    await board.act("claim_card", card=1)
    board.rig.clock.skipped = 30 * DAY
    with pytest.raises(BrainError, match="the operator has it"):
        await board.act("claim_card", card=1, agent="script-2")


async def test_bad_input_is_named_and_changes_nothing(board):
    await board.add("Order chairs")
    await board.add("Order lunch")
    before = await board.rig.control.board_cards(reveal=True)
    for tool, arguments, words in [
        ("add_card", {"title": " \u200b\n"}, "needs a title"),
        ("add_card", {"title": "x" * 201}, "at most 200"),
        ("add_card", {"title": "New", "due": "2027-02-30"}, "no such date"),
        ("add_card", {"title": "New", "owner": "Nemo"}, "No person or agent is called Nemo"),
        ("add_card", {"title": "New", "scope": "#nowhere"}, "channel is called #nowhere"),
        ("move_card", {"card": 1, "column": "Limbo"}, "use one of To do, Doing, Review, Done"),
        ("claim_card", {"card": 10**30, "agent": "x"}, "There is no card"),
        ("claim_card", {"card": 1, "agent": " "}, "name is empty"),
        ("comment_on_card", {"card": 1, "text": "x" * 10**6}, "at most 4,000"),
        ("edit_card", {"card": 1}, "Say what to change"),
        ("edit_card", {"card": 1, "title": "order LUNCH", "due": "tomorrow"}, "Card 2 has that title"),
        ("set_pick_up", {"column": "Done", "on": True}, "are finished"),
    ]:
        with pytest.raises(BrainError, match=words):
            await board.act(tool, **arguments)
    assert await board.rig.control.board_cards(reveal=True) == before


async def test_renamed_columns_lose_no_card_and_reopen_none(alone):
    board = Board(alone)
    async with alone.assembled():
        await board.add("Under way", column="Doing")
        await board.add("Over", column="Done")
    alone.settings["board"] = {"columns": ["Open", "Shut"], "pick_up": ["open"]}
    async with alone.assembled():
        await board.tended()
        assert [(c["column"], c["owner"]) for c in await alone.control.board_cards(reveal=True)] == [
            ("Open", None),
            ("Shut", None),
        ]


async def test_make_a_card_of_this_links_the_thread_once_and_needs_no_model(brain):
    board, ts = (
        Board(brain),
        await brain.say("CENG", "UTHEO", "The staging certificate runs out soon. Nobody has the key."),
    )
    _, said = await brain.ask_in_slack("CENG", "UNOOR", "make a card of this for <@UTHEO>, due 31 December", ts)
    assert "Added card 1, “The staging certificate runs out soon” (To do, Theo, due" in said
    card = await board.card()
    assert card["link"].endswith(f"/archives/CENG/p{ts.replace('.', '')}")
    assert card["details"].endswith("Nobody has the key.")
    _, again = await brain.ask_in_slack("CENG", "UTHEO", "turn this into a card called Other words", ts)
    assert again.startswith("This thread has a card already: card 1")
    for words in ("comment on card 1: ask <!channel> IT", "move card 1 to doing"):
        await brain.ask_in_slack("COPS", "UNOOR", words)
    _, shown = await brain.ask_in_slack("COPS", "UNOOR", "show card 1")
    assert all(part in shown for part in ("Doing, Theo", card["link"], "Noor,", " IT"))
    assert "<!channel>" not in shown
    assert "Someone moved card 1 to Doing." in await brain.reasons()
    assert not brain.model.requests


async def test_a_private_card_is_as_one_that_does_not_exist_and_the_operators_look_is_audited(brain):
    board, control = Board(brain), brain.control
    await brain.ask_in_slack("CHIRE", "UNOOR", "add a card: Offer for the new designer")
    for words in ("show card {}", "move card {} to done", "comment on card {}: hello", "I'll take card {}"):
        hidden, absent = [(await brain.ask_in_slack("CENG", "UNOOR", words.format(n)))[1] for n in (1, 9)]
        assert hidden == absent.replace("9", "1")
    assert (await brain.ask_in_slack("CENG", "UNOOR", "show the board"))[1] == "There are no cards here."
    assert "Offer for" in (await brain.ask_in_slack("DNOOR", "UNOOR", "show the board"))[1]
    _, said = await brain.ask_in_slack("CENG", "UTHEO", "add a card: Offer for the new designer")
    assert said == "Added card 2, “Offer for the new designer” (To do)."
    assert "cannot read" in (await brain.ask_in_slack("CHIRE", "UNOOR", "assign card 1 to Theo"))[1]
    assert [card["title"] for card in await control.board_cards(reveal=False)] == [
        "(private)",
        "Offer for the new designer",
    ]
    assert not any("private" in reason for reason in await brain.reasons() if "operator read" in reason)
    await board.titles()
    assert "The operator read private text through the board." in await brain.reasons()


async def test_a_guest_changes_nothing_and_only_its_maker_removes_a_card(rig):
    rig.slack.members["COPS"].add("USAM")
    board = Board(await rig.start())
    await rig.ask_in_slack("COPS", "UNOOR", "add a card: Order chairs")
    for words in ("add a card: Order lunch", "move card 1 to done"):
        assert (await rig.ask_in_slack("COPS", "USAM", words))[1] == "Only full members can have me do that."
    assert "Only whoever made" in (await rig.ask_in_slack("COPS", "UTHEO", "delete card 1"))[1]
    assert (await rig.ask_in_slack("COPS", "UNOOR", "delete card 1"))[1] == "Removed card 1."
    assert await board.titles() == []


async def test_words_go_with_their_message_and_with_their_author(brain):
    board, root = Board(brain), await brain.say("CENG", "UNOOR", "The pasword is zebrafish")
    await brain.ask_in_slack("CENG", "UNOOR", "make a card of this", root)
    typed, _ = await brain.ask_in_slack("CENG", "UNOOR", "add a card: Feed the axolotl")
    await brain.ask_in_slack("CENG", "UTHEO", "comment on card 1: ask the quokka")
    await brain.ask_in_slack("CENG", "UTHEO", "I'll take card 2")
    await brain.slack.edit("CENG", root, "The password is zebrafish")
    await board.comes_to(title="The password is zebrafish")
    for ts in (root, typed):
        await brain.slack.delete("CENG", ts)
    await brain.settled()
    assert await board.titles() == ["(its words were deleted)"] * 2
    assert await board.comments() == [("Theo", "ask the quokka")]
    await brain.store.board.erase_person("UTHEO")
    assert (await board.comments(), (await board.card(2))["owner"]) == ([], None)


async def test_a_models_card_asks_first_and_names_the_private_sources_that_it_would_carry(brain):
    await brain.say("CHIRE", "UNOOR", "The offer is 90k")
    steps = [opening("slack"), calling("search_channel", channel="#hiring"), opening("board")]
    adding = calling("add_card", title="Send the 90k offer", scope="organisation")
    thread = await Thread.ask(brain, "track the offer", *steps, adding, "It is tracked.", channel="CHIRE")
    assert "#hiring (1 message by Noor)" in (await thread.card())["shown"]
    assert await Board(brain).titles() == []
    await thread.click("Approve")
    assert (await Board(brain).card())["link"] is None


async def test_a_model_that_adds_what_is_there_is_told_so_and_nobody_is_asked(brain):
    await Board(brain).add("Order chairs")
    thread = await Thread.ask(
        brain, "track the chairs", opening("board"), calling("add_card", title="order chairs"), "It is card 1."
    )
    assert (await thread.answer(), thread.cards) == ("It is card 1.", [])
    assert "with that title already: card 1" in brain.model.requests[-1].messages[-1].text


async def test_a_small_model_is_shown_one_tool_for_a_card_and_its_made_up_receipt_is_corrected(rig):
    rig.settings["models"]["main"]["small"] = True
    await rig.start()
    thread = await Thread.ask(rig, "we need chairs, can you add a card for it", "Added card 3, “Chairs” (To do).")
    assert "nothing has been changed" in await thread.answer()
    assert [tool.name for tool in rig.model.requests[0].tools] == ["add_card"]

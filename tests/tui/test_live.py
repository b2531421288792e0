from brain.store.journal import Kind
from brain.tui.app import ControlRoom
from brain.tui.live import Feed
from brain.tui.live_rows import MOST_ROWS
from tests.support.loopback import until
from tests.support.screens import click_on, screen, shows, type_line
from tests.support.tools import Thread, calling
from tests.support.watching import private_reads, running

WIDE = (200, 50)


async def test_a_message_comes_with_its_verdict_scores_and_rule_and_a_turn_with_its_phase_and_text(brain, slack):
    app = ControlRoom(brain.control)
    async with app.run_test(size=WIDE):
        await slack.say("COPS", "UTHEO", "Priya owns [b]billing[/b].")
        await shows(app, "· silent", "Theo: Priya owns [b]billing[/b].", "Keep silent: nobody asked Brain", "emoji fit")

        brain.model.gate.clear()
        await Thread.ask(brain, "who owns billing?", "Priya does.")
        await shows(app, "◌ answering", "◌ reading", "step 1/12", "↳ Theo in #ops")
        turn = await brain.store.turns.get((await running(brain, "reading"))["id"])
        brain.parts.engine.tracer.watch(turn, "writing", {"text": "Priya do"})
        await shows(app, "◌ writing", "Priya do▍")
        brain.model.gate.set()
        await shows(app, "✓ answered", "Brain: Priya does.", "Nothing is running")


async def test_a_turn_is_steered_and_stopped_and_a_post_retracted(brain):
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        brain.model.gate.clear()
        thread = await Thread.ask(brain, "write a saga")
        await shows(app, "◌ reading", "s Steer")
        await pilot.press("s")
        await type_line(app, pilot, "Keep it short.")
        await shows(app, "The operator steered", but=["Steer turn"])
        await pilot.press("x")
        await shows(app, "Stop turn 1?", "write a saga")
        await pilot.press("enter")
        await shows(app, "■ stopped", "r Retract")
        assert await thread.answer() == "The operator stopped this."
        await pilot.press("r")
        await click_on(app, pilot, "[Enter] Retract")
        await until(lambda: not thread.said)
        await shows(app, but=["The operator stopped this."])


async def test_private_text_shows_only_while_it_is_revealed_and_that_is_audited(brain):
    await brain.say("CHIRE", "UNOOR", "The offer is 94,000.")
    await brain.say("CHIRE", "UNOOR", "Her name is Quillfeather.")
    app = ControlRoom(brain.control)
    async with app.run_test(size=WIDE) as pilot:
        await shows(app, "Noor: (private)", "v Reveal", but=["94,000", "Quillfeather"])
        assert await private_reads(brain) == []
        await pilot.press("v")
        await shows(app, "Quillfeather", "The operator read private text", but=["94,000"])
        await pilot.press("up")
        await shows(app, "v Reveal", but=["94,000", "Quillfeather"])
        await pilot.press("v")
        await shows(app, "94,000")
        await pilot.press("f4", "f1")
        assert "94,000" not in screen(app)
        assert len(await private_reads(brain)) == 2


async def test_a_deleted_or_forgotten_message_leaves_the_screen(brain, slack):
    deleted, forgotten = [await brain.say("COPS", "UTHEO", f"The code is {code}.") for code in (7314, 9265)]
    app = ControlRoom(brain.control)
    async with app.run_test():
        await shows(app, "7314", "9265")
        await slack.delete("COPS", deleted)
        await shows(app, "9265", but=["7314"])
        await brain.control.forget(keys=[["COPS", forgotten]])
        await shows(app, "forgotten", but=["9265"])


async def test_a_chosen_message_stays_put_in_a_flood_and_rows_are_bounded(brain):
    await brain.say("COPS", "UTHEO", "Keep an eye on this.")
    await brain.say("COPS", "UTHEO", "And not on this.")
    app = ControlRoom(brain.control)
    async with app.run_test() as pilot:
        await click_on(app, pilot, "Theo: Keep an eye")
        for number in range(3 * MOST_ROWS):
            brain.store.journal.announce(Kind.SYSTEM, f"Event {number}.")
            if number % 500 == 0:
                await pilot.pause()
        await until(lambda: app.query_one(Feed).items[-1].reason == f"Event {number}.")
        await shows(app, "Theo in #ops: Keep an eye", "f follows")
        assert len(app.query_one(Feed).items) == MOST_ROWS + 1
        await pilot.press("f")
        await shows(app, f"Event {number}.")


async def test_a_turn_is_opened_from_live_read_whole_and_found_again(tickets, brain):
    await (await Thread.ask(brain, "show ticket 88", calling("get_ticket", id="88"), "It is open.")).answer()
    await (await Thread.ask(brain, "write a haiku", "Rain on the canal.")).answer()
    app = ControlRoom(brain.control)
    async with app.run_test(size=WIDE) as pilot:
        await click_on(app, pilot, "Noor: @Brain show ticket")
        await shows(app, "Brain: It is open.", "Enter Turn", "f Follow")
        await until(lambda: app.query_one("DecisionPanel").view["turn"] == 1)
        await pilot.press("enter")
        await shows(app, "Turn 1, asked in #eng", '{"id": "88"}', "Ticket 88 is open.", "tokens", "e expands")
        await pilot.press("e")
        await shows(app, "system: ", but=["e expands"])
        await pilot.press("slash", *"canal", "enter")
        await shows(app, "Rain on the canal.", but=["show ticket"])

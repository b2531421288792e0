"""Where two parts of shared work meet, or one meets what was there before it."""

import asyncio

import pytest

from brain.control import backups
from brain.core.audience import OPERATOR
from brain.store.journal import Kind
from tests.support.backups import destroy, spare
from tests.support.board import Board
from tests.support.loopback import until
from tests.support.outside import Client, opened
from tests.support.slack import BRAIN
from tests.support.tools import calling, opening


async def act(rig, tool, **arguments):
    return await rig.control.act(tool=tool, arguments=arguments)


async def stored_anywhere(rig, words):
    """The tables that hold them."""
    db = rig.store.db
    await rig.parts.engine.tracer.flush()
    tables = [name for (name,) in await db.read("SELECT name FROM pragma_table_list WHERE type = 'table'")]
    return [name for name in tables if words in str([tuple(row) for row in await db.read(f"SELECT * FROM {name}")])]


async def card_of(rig, text):
    ts = await rig.say("CENG", "UTHEO", text)
    await rig.ask_in_slack("CENG", "UNOOR", "make a card of this", ts)
    return ts


async def test_an_earlier_report_brings_no_local_only_words_to_an_outside_agent(rig):
    opened(rig).settings["models"]["local_only"] = ["#ops"]
    board = Board(await rig.start())
    claude = await Client.of(rig)
    await rig.say("COPS", "UTHEO", "The vault combination is 4471.")
    rig.model.script.extend([opening("memory"), calling("search_memory", query="vault"), "The combination is 4471."])
    await board.add("Write down the vault combination", scope="#eng", owner="Brain")
    await board.comes_to(column="Review")
    assert "4471" in (await board.comments())[0][1]
    await board.act("assign_card", card=1, owner="Claude")
    work = await claude.work()
    assert "vault" in work and "4471" not in work


async def test_words_that_are_edited_out_of_a_cards_message_are_not_in_its_report(brain):
    board, ts = Board(brain), await card_of(brain, "Rotate the key swordfish")
    brain.model.gate.clear()
    await brain.slack.say("CENG", "UNOOR", f"<@{BRAIN}> take card 1")
    await until(lambda: brain.model.active)
    await brain.slack.edit("CENG", ts, "Rotate the key")
    await brain.taken_in()
    brain.model.gate.set()
    await board.comes_to(state=None)
    await brain.settled()
    assert not any("swordfish" in post["text"] for post in brain.slack.replies("CENG", ts)[1:])
    assert await stored_anywhere(brain, "swordfish") == []
    assert "Card 1 is free again" in brain.slack.called("chat.postEphemeral")[-1]["text"]


@pytest.mark.parametrize(
    "request_",
    ["add a card: Rotate swordfish", "add Rotate swordfish to the calendar in 3 hours and wake Brain to look"],
)
async def test_a_report_goes_with_its_source_even_if_its_turn_had_started_over(rig, request_):
    await opened(rig).start()
    ts, _ = await rig.ask_in_slack("CENG", "UNOOR", request_)
    rig.model.gate.clear()
    rig.model.script.append(opening("documents"))
    if "card" in request_:
        await act(rig, "assign_card", card=1, owner="Brain")
    else:
        rig.clock.skipped += 3 * 3600 + 60
        rig.store.calendar.changed.ring()
    await until(lambda: rig.model.active)
    await rig.store.turns.set_stale((await rig.store.turns.open())[0], True)
    rig.model.gate.set()
    await rig.settled()
    await Board(rig).tended()
    assert sum("swordfish" in post["text"] for post in rig.slack.called("chat.postMessage")) == 2
    await rig.slack.delete("CENG", ts)
    await rig.settled()
    assert await stored_anywhere(rig, "swordfish") == []


async def test_a_comment_that_was_sent_from_a_dm_goes_from_the_replies_that_showed_it(brain):
    await Board(brain).add("Renew the lease", scope="#eng")
    ts = await brain.say("DNOOR", "UNOOR", "comment on card 1: the code is swordfish")
    assert "swordfish" in (await brain.ask_in_slack("CENG", "UTHEO", "show card 1"))[1]
    await brain.slack.delete("DNOOR", ts)
    await brain.settled()
    assert await stored_anywhere(brain, "swordfish") == []


@pytest.mark.parametrize("request_", ["add a card: Rotate swordfish", "comment on card 1: swordfish"])
async def test_the_board_keeps_no_words_of_someone_who_has_opted_out(brain, request_):
    await Board(brain).add("Renew the lease")
    await brain.store.keeping.opt_out("UNOOR")
    _, told = await brain.ask_in_slack("CENG", "UNOOR", request_)
    assert await stored_anywhere(brain, "swordfish") == [] and "opted out" in told


async def test_a_mail_that_brain_ask_sends_is_the_operators_alone_and_reading_it_is_audited(rig, post_office):
    post_office.mailbox(rig, receives=False, allow=["example.org"])
    await rig.start()
    mail = calling("send_mail", to="ada@example.org", subject="Kim's salary", body="It is 91,000.")
    rig.model.script.extend([opening("mail"), mail, "Sent."])
    await rig.control.ask(text="Tell ada@example.org what Kim earns")
    await post_office.arrived()
    assert "91,000" not in (await rig.ask_in_slack("CENG", "UTHEO", "read mail 1"))[1]
    for tool, arguments in (("read_mail", {"number": 1}), ("list_mail", {})):
        before = len([entry for entry in await rig.store.journal.recent(99) if entry.kind is Kind.AUDIT])
        assert "salary" in (await act(rig, tool, **arguments))["text"]
        assert len([entry for entry in await rig.store.journal.recent(99) if entry.kind is Kind.AUDIT]) > before


async def test_an_event_wakes_an_outside_agent_whose_own_mailbox_sends_once(rig, post_office):
    address = post_office.mailbox(opened(rig), receives=False, agent="Claude")
    await rig.start()
    claude = await Client.of(rig)
    await act(rig, "add_event", title="Chase", when="in 1 second", agent="Claude", brief="Chase Ada", scope="#eng")
    assert "Chase Ada" in await claude.work()
    assert "approval" in await claude.does("send_mail", to="ada@example.org", subject="Well?", body="Any news?")
    await rig.restart()
    await rig.control.decide(id=(await rig.store.approvals.waiting())[0].id, approves=True)
    assert (await post_office.arrived()).message["From"] == f"Claude <{address}>"
    assert "on its way" in await claude.work()
    await claude.does("reply", text="I have chased her.")
    await until(lambda: any("chased" in post["text"] for post in rig.slack.posts))
    assert len(post_office.sent) == 1


async def test_a_wait_that_is_cancelled_as_it_commits_leaves_the_work_for_the_next(rig, monkeypatch):
    await opened(rig).start()
    claude, db = await Client.of(rig), rig.store.db
    await Board(rig).add("Order chairs", owner="Claude")
    run = db._run

    async def cancelled_meanwhile(connection, sql, *values):
        rows = await run(connection, sql, *values)
        if sql == "COMMIT" and asyncio.current_task() is waiting and (await rig.store.credentials.get(claude.id)).hand:
            raise asyncio.CancelledError
        return rows

    monkeypatch.setattr(db, "_run", cancelled_meanwhile)
    await asyncio.wait([waiting := asyncio.create_task(claude.work())])
    assert waiting.cancelled() and "Order chairs" in await claude.work()


async def fill(rig, channel):
    for request in (
        "add a card: Offer swordfish",
        "add Meet swordfish to the calendar every Monday at 9 and wake Brain to ask swordfish",
        "create a document called Swordfish: about swordfish",
        "add to the document Swordfish: more swordfish",
    ):
        await rig.ask_in_slack(channel, "UNOOR", request)
    await act(rig, "assign_card", card=1, owner="Brain")
    await Board(rig).comes_to(column="Review")
    await rig.ask_in_slack("DNOOR", "UNOOR", "show the board")


@pytest.mark.parametrize("harm", [spare, destroy])
async def test_a_deleted_room_takes_its_shared_work_along_and_no_restore_brings_that_back(brain, tmp_path, harm):
    await fill(brain, "CHIRE")
    await Client.of(brain, room="#hiring")
    await backups.back_up(brain.home, file := tmp_path / "backup")
    await brain.slack.emit({"type": "group_deleted", "channel": "CHIRE"})
    await brain.settled()
    assert (await stored_anywhere(brain, "wordfish"), await brain.control.credentials()) == ([], [])
    await brain.store.erasures.write_down()
    await brain.stop()
    harm(brain.home)
    await backups.restore(brain.home, file)
    async with brain.assembled():
        assert (await stored_anywhere(brain, "wordfish"), await brain.control.credentials()) == ([], [])


async def test_shared_work_and_sent_mail_follow_a_room_whose_id_changes(rig, post_office):
    post_office.mailbox(rig, receives=False, allow=["example.org"])
    await rig.start()
    await fill(rig, "CHIRE")
    await rig.ask_in_slack("CHIRE", "UNOOR", 'send a mail to ada@example.org subject "swordfish" body: Hello')
    rig.slack.add_channel("CNEW", "hiring", ["UNOOR", BRAIN], is_private=True)
    await rig.store.directory.change_room_id("CHIRE", "CNEW")
    for request in ("show the board", "what's on the calendar?", "show the document Swordfish", "list mail"):
        assert "swordfish" in (await rig.ask_in_slack("CNEW", "UNOOR", request))[1], request
        assert "swordfish" not in (await rig.ask_in_slack("CENG", "UNOOR", request))[1], request


async def test_one_damaged_event_holds_up_no_other(brain):
    await brain.store.pause.begin()
    for title in ("First", "Second"):
        await act(brain, "add_event", title=title, when="in 1 second", brief="Look", scope="#eng", zone="Europe/Berlin")
    await brain.store.db.write("UPDATE calendar_events SET timing = replace(timing, 'Berlin', 'Gone') WHERE id = 1")
    await brain.store.pause.end()
    await until(lambda: any("Second" in post["text"] for post in brain.slack.posts), 6)


@pytest.mark.parametrize("request_", ["what's on the agenda tomorrow?", "show me the email", "show me the docs"])
async def test_a_request_about_something_else_still_reaches_the_model(rig, post_office, request_):
    post_office.mailbox(rig, receives=False)
    await rig.start()
    await rig.slack.share("CENG", "UTHEO", "Agenda.md", b"Tomorrow we plan the launch.")
    await rig.ask_in_slack("CENG", "UNOOR", request_)
    assert rig.model.requests


@pytest.mark.parametrize(
    "question", ["which card do we use for travel?", "how do I book a call with HR?", "can we book a meeting room?"]
)
async def test_a_plain_question_costs_a_small_model_no_tools(rig, question):
    rig.settings["models"]["main"]["small"] = True
    await (await rig.start()).ask_in_slack("CENG", "UNOOR", question)
    assert not rig.model.requests[0].tools


@pytest.mark.parametrize("app", ["calendar", "google_calendar"])
async def test_an_operators_own_calendar_app_keeps_the_requests_that_it_had(rig, tickets, app):
    tickets.name, rig.settings["mcp"] = app, {app: {"command": "true"}}
    await rig.start()
    await rig.ask_in_slack("CENG", "UNOOR", "add the dentist to my calendar tomorrow at 9")
    assert rig.model.requests and await rig.store.calendar.every(OPERATOR) == []


async def test_a_model_is_still_told_what_an_app_is_for_beside_all_the_groups_of_shared_work(rig, tickets, post_office):
    post_office.mailbox(rig, receives=False, shared=True)
    rig.settings["agents"], tickets.summary = [{"name": "Ada"}, {"name": "Bo"}], "find, file and close support tickets"
    await opened(rig).start()
    await rig.ask_in_slack("CENG", "UNOOR", "see to it")
    assert any(tickets.summary in tool.description for tool in rig.model.requests[0].tools)


@pytest.mark.parametrize("tool", ["remove_card", "remove_document"])
async def test_what_is_removed_while_the_service_is_down_outlasts_the_loss_of_the_database(alone, tmp_path, tool):
    async with alone.assembled():
        adding = ("add_card", {}) if tool == "remove_card" else ("write_document", {"text": "Hello"})
        await act(alone, adding[0], title="swordfish", **adding[1])
    await backups.back_up(alone.home, file := tmp_path / "backup")
    async with alone.assembled():
        await act(alone, tool, **{"card" if tool == "remove_card" else "id": 1})
    destroy(alone.home)
    await backups.restore(alone.home, file)
    async with alone.assembled():
        assert await stored_anywhere(alone, "swordfish") == []

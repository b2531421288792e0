"""A home in the first format, with turns and replies in it."""

import asyncio
import json
import zipfile

import pytest

from brain.control import backups
from brain.core.audience import OPERATOR
from brain.core.errors import StoreError
from brain.core.values import MessageKey
from brain.store import archive, database_file, migrations, opening
from brain.store.database import Database
from brain.store.migrations import MIGRATIONS, migrate
from brain.store.pages import Writer
from brain.store.store import open_store
from tests.support.backups import contents, leave_free
from tests.support.backups import rows as rows_of
from tests.support.fakes import ManualClock
from tests.support.loopback import until
from tests.support.process import Command
from tests.support.tools import Thread, calling

SAID = {"1.0": "The code is 7314", "3.0": "what is the code?", "5.0": "again?", "7.0": "and the pin?"}
# By question: the reply's ts and text, and what the turn read. Message 2.0 has been deleted.
REPLIES = {
    "3.0": ("4.0", "It is 7314", ["1.0"]),
    "5.0": ("6.0", "Still 7314", ["3.0", "4.0"]),
    "7.0": ("8.0", "It is 55", ["2.0"]),
}


async def first_format(path):
    db = Database(path)
    await db.open()
    await migrate(db, MIGRATIONS[:1])
    await db.write(
        "INSERT INTO rooms (id, name, kind, joined) VALUES ('C1', 'eng', 'public', 1), ('C2', 'new', 'public', 0)"
    )
    await db.write("INSERT INTO people VALUES ('U1', 'Noor Haddad', 'member', 0, 0, 1)")
    save = "INSERT INTO messages VALUES (NULL, 'C1', ?1, ?1, NULL, 'U1', 'Noor', ?2, 0, ?3, ?3, 0)"
    await db.write_many(save, [(ts, text, False) for ts, text in SAID.items()])
    for turn, (question, (ts, text, reads)) in enumerate(REPLIES.items(), 1):
        await db.write(save, (ts, text, True))
        await db.write(
            "INSERT INTO turns VALUES (?, 'slack', 'C1', ?, '3.0', 'U1', 0, 'answered', 1, 100, ?, ?)",
            (turn, question, json.dumps([["C1", read, 0] for read in reads]), json.dumps([["C1", reads[0]]])),
        )
        await db.write(
            "INSERT INTO outbox VALUES (NULL, ?1, ?1, 'reply', 'slack', '', 'post', "
            "'C1', '3.0', '{}', 'sent', 0, 0, 0, ?2)",
            (turn, ts),
        )
    await db.close()


async def texts(store):
    return [message.text for message in await store.messages.latest(OPERATOR, "C1")]


async def test_it_opens_whole_and_later_deletions_reach_its_replies(tmp_path):
    await first_format(tmp_path / "brain.db")
    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        assert await texts(store) == [
            SAID["1.0"],
            SAID["3.0"],
            "It is 7314",
            SAID["5.0"],
            "Still 7314",
            SAID["7.0"],
            "",
        ]
        assert await store.undistilled.size() == len(SAID)
        assert [person.id for person in await store.directory.people_called("noor")] == ["U1"]
        assert [await store.directory.introduce(channel) for channel in ("C1", "C2")] == [False, True]
        assert await store.provenance.posts_citing(MessageKey("C1", "1.0")) == [("C1", "4.0")]
        await store.messages.delete(MessageKey("C1", "1.0"))
        assert "7314" not in "".join(await texts(store))
        assert await store.db.read("PRAGMA foreign_key_check") == []


async def test_the_third_format_opens_whole_and_its_open_turn_is_still_one_that_was_asked_for(tmp_path):
    await first_format(tmp_path / "brain.db")
    db = Database(tmp_path / "brain.db")
    await db.open()
    await migrate(db, MIGRATIONS[:3])
    await db.write("UPDATE turns SET state = 'open' WHERE ts = '5.0'")
    await db.write("INSERT INTO journal VALUES (1, 1, 'message', 'a DM', 'C1', '5.0', '{}')")
    tables = ("messages", "outbox", "journal", "turn_reads", "rooms")
    before = [list(map(tuple, await db.read(f"SELECT * FROM {table}"))) for table in tables]
    await db.close()
    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        assert [list(map(tuple, await store.db.read(f"SELECT * FROM {table}"))) for table in tables] == before
        assert [(turn.question.ts, turn.unprompted) for turn in await store.turns.open()] == [("5.0", False)]
        assert await store.untriaged.size() == 0  # what was said before the upgrade is not judged again


async def test_the_fourth_format_opens_whole_and_an_update_to_its_open_turn_is_still_added(tmp_path):
    await first_format(tmp_path / "brain.db")
    db = Database(tmp_path / "brain.db")
    await db.open()
    await migrate(db, MIGRATIONS[:4])
    await db.write("UPDATE turns SET state = 'open' WHERE ts = '5.0'")
    await db.write("INSERT INTO turn_updates SELECT 2, id FROM messages WHERE ts = '7.0'")
    tables = ("messages", "outbox", "turn_reads", "turns")
    before = [list(map(dict, await db.read(f"SELECT * FROM {table}"))) for table in tables]
    await db.close()
    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        for table, rows in zip(tables, before, strict=True):
            assert list(map(dict, await store.db.read(f"SELECT {', '.join(rows[0])} FROM {table}"))) == rows
        (turn,) = await store.turns.open()
        assert [(each.message.text, each.steer) for each in await store.updates.of(turn)] == [(SAID["7.0"], "append")]


async def test_the_fifth_format_opens_whole_with_its_request_job_and_draft(tmp_path):
    await first_format(tmp_path / "brain.db")
    db = Database(tmp_path / "brain.db")
    await db.open()
    await migrate(db, MIGRATIONS[:5])
    await db.write(
        """INSERT INTO approvals (id, turn, place, fingerprint, tool, arguments, about, carries, approvers, created_at,
           expires_at) VALUES ('a1', 1, '1.0', 'f', 'close_ticket', '{}', '', '[]', '[]', 1, 9e9)"""
    )
    await db.write("INSERT INTO jobs (id, request, kind, text, rule, next_at) VALUES (1, 1, 'job', 'check', '{}', 5)")
    await db.write("INSERT INTO investigations VALUES (1, 'ANSWER', 1, 5, 'It is 7314')")
    tables = ("messages", "outbox", "turns", "approvals", "jobs", "investigations")
    before = [list(map(dict, await db.read(f"SELECT * FROM {table}"))) for table in tables]
    await db.close()
    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        for table, rows in zip(tables, before, strict=True):
            assert list(map(dict, await store.db.read(f"SELECT {', '.join(rows[0])} FROM {table}"))) == rows
        assert [(each.id, each.why) for each in await store.approvals.waiting()] == [("a1", "")]
        assert [(job.text, job.paused) for job in await store.jobs.due()] == [("check", False)]
        assert [(case.draft, case.held) for case in await store.investigations.drafts(None, 5)] == [
            ("It is 7314", False)
        ]
        assert [each.turn.id for each in await store.turn_history.search(["still"], None, 5)] == [2]
        assert not await store.pause.holds()


async def test_the_sixth_format_opens_whole_with_its_turns_and_what_was_spent(tmp_path):
    await first_format(tmp_path / "brain.db")
    db = Database(tmp_path / "brain.db")
    await db.open()
    await migrate(db, MIGRATIONS[:6])
    await db.write("UPDATE turns SET state = 'open' WHERE ts = '5.0'")
    await db.write("INSERT INTO model_calls VALUES (9, 'qwen', 100, 20, 2.0, 1.0, 0.5)")
    tables = ("messages", "outbox", "turns", "turn_reads", "model_calls")
    before = [list(map(dict, await db.read(f"SELECT * FROM {table}"))) for table in tables]
    await db.close()
    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        for table, rows in zip(tables, before, strict=True):
            assert list(map(dict, await store.db.read(f"SELECT {', '.join(rows[0])} FROM {table}"))) == rows
        assert [(turn.question.ts, turn.agent, turn.further) for turn in await store.turns.open()] == [
            ("5.0", "", False)
        ]
        assert [use.model for use in await store.model_calls.latest(5)] == ["qwen"]
        assert [(each.tokens, each.cost) for each in await store.model_calls.spend(0, "agent")] == [(120, 0.5)]
        assert await store.stalls.next_time() is None  # no thread from before the upgrade is nudged


async def test_the_seventh_format_opens_whole_with_its_claim_and_notes_and_takes_shared_work(tmp_path):
    await first_format(tmp_path / "brain.db")
    async with opening.opened(tmp_path / "brain.db") as db:
        await migrate(db, MIGRATIONS[:7])
        await db.write("UPDATE turns SET state = 'open', agent = 'Ada' WHERE ts = '5.0'")
        await db.write("INSERT INTO claims VALUES ('request', 'C1', '5.0', '3.0', 'Ada', 'run', 1, 9e9)")
        await db.write("INSERT INTO papers VALUES (1, 'Ada', '', 'Noor likes tables', 'C1', '3.0', 1, 0)")
        await db.write("INSERT INTO documents (origin, locator, name, channel) VALUES ('/srv', 'a.md', 'a.md', 'C1')")
        tables = ("messages", "outbox", "turns", "claims", "papers", "documents", "rooms")
        before = [list(map(dict, await db.read(f"SELECT * FROM {table}"))) for table in tables]
    async with open_store(tmp_path / "brain.db", ManualClock()) as store:
        for table, rows in zip(tables, before, strict=True):
            assert list(map(dict, await store.db.read(f"SELECT {', '.join(rows[0])} FROM {table}"))) == rows
        await store.pages.create("C1", "Plan", "By March.\n", Writer("U1", "Noor", by_hand=True))
        assert [page.title for page in await store.pages.listed(OPERATOR)] == ["Plan"]
        assert [document.name for document in await store.documents.in_folders()] == ["a.md"]


async def older_home(home, steps):
    home.create()
    await first_format(home.database)
    async with opening.opened(home.database) as db:
        await migrate(db, MIGRATIONS[:steps])


@pytest.mark.parametrize("steps", range(1, len(MIGRATIONS)))
async def test_an_upgrade_backs_up_first_and_that_backup_can_be_restored(home, tmp_path, steps):
    await older_home(home, steps)
    async with open_store(home.database, ManualClock()) as store:
        await store.messages.delete(MessageKey("C1", "1.0"))
    (backup,) = (home.path / "backups").iterdir()
    with zipfile.ZipFile(backup) as packed:
        assert rows_of(packed.extract("brain.db", tmp_path), "PRAGMA user_version") == [(steps,)]
    done = await backups.restore(home, backup)
    assert (done["erased"], done["unreadable"], b"7314" in home.database.read_bytes()) == (1, [], False)


async def test_an_older_format_is_backed_up_exported_and_replaced_as_it_is(home, tmp_path):
    await older_home(home, 1)
    made = await backups.back_up(home, tmp_path / "out.zip")
    assert (await backups.export_all(home, tmp_path / "out.jsonl"))["tables"]["messages"] == 7
    assert (made["format"], rows_of(home.database, "PRAGMA user_version")) == (1, [(1,)])
    assert (await backups.restore(home, tmp_path / "out.zip"))["unreadable"] == []


async def test_processes_that_open_it_at_once_upgrade_it_once(home):
    await older_home(home, 3)
    results = await asyncio.gather(*(Command(home)("status", "--json") for _ in range(3)))
    assert [json.loads(result.out)["messages"] for result in results] == [7] * 3
    assert sum("Upgrading" in result.err for result in results) == 1
    assert [path.name for path in (home.path / "backups").iterdir()] == ["before-upgrade-format-3.zip"]


async def test_with_no_room_for_the_backup_nothing_is_migrated(home, monkeypatch):
    await older_home(home, 3)
    before = contents(home.path)
    leave_free(monkeypatch, 1000)
    with pytest.raises(StoreError, match=r"was not upgraded.*free some space"):
        async with open_store(home.database, ManualClock()):
            pass
    assert contents(home.path) == before


async def test_a_newer_database_is_refused_untouched(home):
    await older_home(home, len(MIGRATIONS))
    rows_of(home.database, f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    rows_of(home.database, "PRAGMA journal_mode = DELETE")
    before = contents(home.path)
    for command in ("status", "backup", "export"):
        result = await Command(home)(command)
        assert (result.code, result.out, "newer Brain" in result.err) == (1, "", True)
    assert contents(home.path) == before


def next_version(monkeypatch):
    steps = (*MIGRATIONS, "CREATE TABLE later (a);\n")
    for module in (opening, database_file, archive):
        monkeypatch.setattr(module, "MIGRATIONS", steps)
    monkeypatch.setattr(migrations.migrate, "__defaults__", (steps,))


async def test_it_is_not_upgraded_under_an_older_brain(store, monkeypatch):
    next_version(monkeypatch)
    monkeypatch.setattr(opening, "_LOOKS", 2)
    with pytest.raises(StoreError, match="older Brain has it open"):
        async with open_store(store.db.path, ManualClock()):
            pass


async def test_a_turn_that_waits_for_approval_survives_an_upgrade(tickets, brain, monkeypatch):
    thread = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"), "Closed.")
    await thread.card()
    await brain.stop()
    next_version(monkeypatch)
    await brain.start()
    assert await brain.store.db.read("SELECT * FROM later") == []
    await thread.click("Approve")
    assert (await thread.answer(), tickets.closed) == ("Closed.", ["88"])


@pytest.mark.parametrize("saved", ['{"entries": [{"calls": "another shape"}]}', "not JSON"])
async def test_a_turn_whose_steps_cannot_be_read_starts_over_and_repeats_no_write(tickets, brain, saved):
    steps = [calling("close_ticket", id="88"), calling("close_ticket", id="89")]
    thread = await Thread.ask(brain, "close tickets 88 and 89", *steps)
    await thread.click("Approve")
    await thread.card(2)
    await brain.store.db.write("UPDATE checkpoints SET state = ?", (saved,))
    await brain.stop()
    brain.model.script.extend([*steps, "Both are closed."])
    await brain.start()
    await until(lambda: "Withdrawn" in json.dumps(thread.cards[1]))
    await thread.click("Approve", number=3)
    assert ("Both are closed." in await thread.answer(), tickets.closed) == (True, ["88", "89"])

import io
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from brain.control import backups
from brain.core.audience import OPERATOR
from brain.core.box_settings.backup import BackupConfig
from brain.core.clock import DAY, HOUR, SystemClock
from brain.core.config_file import load_config
from brain.core.errors import BrainError
from brain.core.values import FactKind, MessageKey, Reply, Room, RoomKind
from brain.ops import restore
from brain.ops.backup_schedule import BackupSchedule
from brain.store import opening
from brain.store.migrations import MIGRATIONS
from tests.support.backups import contents, destroy, fill, leave_free, lose_home, remove, rows, said, spare, store_in
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.process import Command
from tests.support.slack import BRAIN
from tests.support.tools import Thread, calling
from tests.support.watching import every_stage_has_looked


@pytest.fixture
def file(tmp_path):
    (tmp_path / "shelf").mkdir()
    return tmp_path / "shelf" / "backup.zip"


def repacked(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    manifest = json.loads(files.pop("manifest.json"))
    change(files, manifest)
    with zipfile.ZipFile(made := io.BytesIO(), "w") as packed:
        for name, content in (files | {"manifest.json": json.dumps(manifest)}).items():
            packed.writestr(name, content)
    return made.getvalue()


def holding(name):
    return lambda data: repacked(data, lambda files, m: (files.update({name: b""}), m["sha256"].update({name: ""})))


def bare(data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return packed.read("brain.db")


def numbered(database, version):
    return database[:60] + version.to_bytes(4) + database[64:]


def reworded(files, _):
    files["brain.db"] = files["brain.db"].replace(b"Note number", b"Nose number")


BAD = {
    "empty": (lambda _: b"", "not a backup"),
    "text": (lambda _: b"my notes", "not a backup"),
    "cut short": (lambda data: data[:-30], "damaged"),
    "changed": (lambda data: repacked(data, reworded), "checksum"),
    "another zip": (lambda data: repacked(data, lambda _, manifest: manifest.clear()), "not a backup"),
    "newer": (lambda data: repacked(data, lambda _, m: m.update(format=len(MIGRATIONS) + 1)), "newer Brain"),
    "climbing": (holding("skills/../../escaped"), "no backup does"),
    "absolute": (holding("/escaped"), "no backup does"),
    "with secrets": (holding("secrets.env"), "no backup does"),
    "bare and newer": (lambda data: numbered(bare(data), len(MIGRATIONS) + 1), "newer Brain"),
    "bare and foreign": (lambda data: numbered(bare(data), 0), "another program"),
    "bare and cut short": (lambda data: bare(data)[:-8192], "damaged"),
}


@pytest.mark.parametrize("kind", BAD)
async def test_a_bad_file_changes_nothing(home, file, tmp_path, kind):
    await fill(home)
    await backups.back_up(home, file)
    spoil, cause = BAD[kind]
    file.write_bytes(spoil(file.read_bytes()))
    before = contents(tmp_path)
    with pytest.raises(BrainError, match=cause):
        await backups.restore(home, file)
    assert contents(tmp_path) == before


async def test_no_changed_byte_gets_through_or_gives_a_traceback(home, file):
    await fill(home)
    made = await backups.back_up(home, file)
    whole, chance, refused = file.read_bytes(), random.Random(1), 0
    for place in [*chance.sample(range(len(whole)), 30), *range(0, 60, 3), *range(len(whole) - 150, len(whole), 2)]:
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        try:
            assert (await backups.check(home, file))["made_at"] == made["made_at"]  # a date in the zip, say
        except BrainError:
            refused += 1
    assert refused > 60


async def test_it_refuses_while_the_database_is_in_use_or_there_is_no_room(home, file, monkeypatch):
    await fill(home)
    await backups.back_up(home, file)
    with home.service_lock(), pytest.raises(BrainError, match="Brain is running"):
        await backups.restore(home, file)
    monkeypatch.setattr(opening, "_LOOKS", 2)
    async with store_in(home):
        with pytest.raises(BrainError, match="Another brain command"):
            await backups.restore(home, file)
    leave_free(monkeypatch, 1000)
    with pytest.raises(BrainError, match="free some space"):
        await backups.restore(home, file)
    assert rows(home.database, "SELECT * FROM state WHERE key = 'paused_at'") == []


@pytest.mark.parametrize("harm", [spare, destroy, remove, lose_home])
async def test_it_works_from_a_script_whatever_befell_the_home(home, file, harm):
    await fill(home)
    brain = Command(home)
    assert (await brain("backup", file)).code == 0
    await fill(home, 5)
    harm(home)
    (done,) = (await brain("restore", file, "--json")).objects
    async with store_in(home) as store:
        assert (await store.messages.count(), await store.pause.holds()) == (3, True)
    assert (bool(done["replaced"]), home.database.stat().st_mode & 0o77) == (harm in (spare, destroy), 0)
    if harm is spare:
        assert (await backups.restore(home, Path(done["replaced"])))["messages"] == 5


CRASH = """
import asyncio, os, sys
from pathlib import Path
from brain.control import backups
from brain.core.home import Home
from brain.ops import restore
setattr(restore, sys.argv[1], lambda *_: os._exit(9))
asyncio.run(backups.restore(Home.from_environment(), Path(sys.argv[2])))
"""
UNFOLDED = """
import os, sys, pysqlite3
connection = pysqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute("INSERT INTO state VALUES ('in the log', '1')")
os._exit(0)
"""


@pytest.mark.parametrize("step", ["reconcile", "_keep", "put_in_place"])
async def test_a_crash_in_the_middle_leaves_the_old_database_whole(home, file, step):
    await fill(home)
    await backups.back_up(home, file)
    subprocess.run([sys.executable, "-c", UNFOLDED, home.database], check=True)
    environment = os.environ | {"BRAIN_HOME": str(home.path)}
    assert subprocess.run([sys.executable, "-c", CRASH, step, file], env=environment).returncode == 9
    async with store_in(home) as store:
        assert (await store.state.get("in the log"), await store.pause.holds()) == (1, False)
    await backups.restore(home, file)
    async with store_in(home) as store:
        assert (await store.state.get("in the log"), await store.pause.holds()) == (None, True)
    assert not list(home.path.glob(".brain-partial*"))


async def restored(rig, file, harm):
    await rig.stop()
    harm(rig.home)
    return await backups.restore(rig.home, file)


async def resumed(rig):
    await rig.start(settle=False)
    assert (await rig.control.status())["paused_at"]
    await rig.control.set_paused(paused=False)
    await rig.settled()
    await every_stage_has_looked(rig)


@pytest.mark.parametrize("harm", [spare, destroy, lose_home])
async def test_nothing_is_said_or_done_twice(tickets, rig, slack, file, harm):
    rig.clock = FastClock()
    brain = await rig.start()
    await brain.ask_in_slack("COPS", "UTHEO", "remind me in 10 minutes to call the bank")
    await brain.control.grant(channel="ops", tool="close_ticket", seconds=DAY)
    approved = await Thread.ask(brain, "close ticket 88", calling("close_ticket", id="88"), "Closed.")
    await approved.card()
    await brain.control.set_paused(paused=True)
    waiting = await Thread.ask(brain, "write a haiku", channel="COPS")
    await brain.store.outbox.add_notice("slack", "CHIRE", brain.parts.slack.render(Reply("Hello."))[0])
    await brain.taken_in()
    await backups.back_up(brain.home, file)

    brain.model.script.insert(0, "Rain on the canal.")
    await brain.control.set_paused(paused=False)
    assert await waiting.answer() == "Rain on the canal."
    await approved.click("Approve")
    retracted = await Thread.ask(brain, "write a limerick", "There once was a box.")
    await retracted.answer()
    await slack.delete("CENG", slack.replies("CENG", retracted.ts)[0]["ts"])
    brain.clock.skipped += HOUR
    await brain.parts.engine.dispatcher.fire_due()
    await brain.settled()
    posts = len(slack.posts)
    assert (tickets.closed, "call the bank" in slack.posts[-1]["text"]) == (["88"], True)

    await brain.stop()
    harm(brain.home)
    done = await restore.restore(brain.home, BackupConfig(), brain.clock, file)
    assert done.findings.voided == {"turns": 2, "approvals": 1, "posts": 1, "grants": 1, "job_runs": harm is not spare}
    await resumed(brain)
    await brain.parts.engine.dispatcher.fire_due()
    await brain.settled()
    assert (len(slack.posts), tickets.closed) == (posts, ["88"])
    assert await brain.control.approvals() == await brain.control.grants() == await brain.control.jobs() == []


async def test_a_question_that_was_missed_is_answered_and_one_that_is_delivered_again_is_not(brain, slack, file):
    await backups.back_up(brain.home, file)
    answered = await Thread.ask(brain, "write a haiku", "Rain on the canal.")
    await answered.answer()
    await brain.stop()
    missed = slack.write("COPS", "UTHEO", f"<@{BRAIN}> write a limerick")
    brain.model.script.append("There once was a box.")
    await restored(brain, file, spare)
    await resumed(brain)
    await slack.deliver("CENG", slack.history["CENG"][answered.ts], retry=1)
    assert await answered.answer() == "Rain on the canal."
    assert [post["text"] for post in slack.replies("COPS", missed["ts"])] == ["There once was a box."]


async def test_a_cancelled_job_stays_cancelled_and_one_that_has_not_run_still_does(brain, file):
    for what in ("call the bank", "water the fern"):
        await brain.ask_in_slack("COPS", "UTHEO", f"remind me in 10 minutes to {what}")
    await backups.back_up(brain.home, file)
    await brain.control.cancel_job(id=(await brain.control.jobs())[0]["id"])
    await restored(brain, file, spare)
    await resumed(brain)
    assert [job["text"] for job in await brain.control.jobs()] == ["water the fern"]


def recreate(home):
    """As the service does when it is started with no database."""
    remove(home)
    command = [sys.executable, "-m", "brain", "status"]
    subprocess.run(command, env=Command(home).environment, capture_output=True)
    assert home.database.exists()


@pytest.mark.parametrize("harm", [spare, destroy, remove, recreate])
async def test_what_was_erased_after_the_backup_is_in_no_table_or_index(brain, slack, file, harm):
    slack.add_user("UIDA", "Ida")
    await brain.say("CENG", "UNOOR", "The kettle is on the third floor.")
    deleted = await brain.say("CENG", "UNOOR", "The safe opens with zqdeleted.")
    brain.model.script.extend(["It opens with zqdeleted."] * 2)
    await brain.ask_in_slack("CENG", "UNOOR", "what does the safe open with?")
    await brain.say("COPS", "UNOOR", "The storeroom code is zqforgotten.")
    await brain.say("CENG", "UTHEO", "My locker is zqoptedout.")
    await brain.say("CENG", "UIDA", "My desk is zqerased.")
    naming = await brain.say("CENG", "UNOOR", "Ida has a new role.")
    source = await brain.store.messages.get(OPERATOR, MessageKey("CENG", naming))
    await brain.store.facts.add(next(iter(FactKind)), "Ida leads zqnamed.", [source])
    await brain.say("CHIRE", "UNOOR", "The offer is zqexpired.", ago=3 * DAY)
    note = await brain.control.remember(text="The vault is in zqnoted.", scope="organisation")
    file_id, _ = await slack.share("COPS", "UNOOR", "plan.txt", b"The plan is zqshared.")
    await until(lambda: brain.store.db.read("SELECT 1 FROM documents WHERE shared_in AND state = 'read'"))
    await backups.back_up(brain.home, file)
    words = ["zqdeleted", "zqforgotten", "zqoptedout", "zqerased", "zqnamed", "zqexpired", "zqnoted", "zqshared"]
    with zipfile.ZipFile(file) as packed:
        assert [word for word in words if word.encode() not in packed.read("brain.db")] == []

    await brain.ask_in_slack("CENG", "UNOOR", "tell me again what the safe opens with?")
    await slack.delete("CENG", deleted)
    thread, _ = await brain.ask_in_slack("COPS", "UNOOR", "forget the storeroom code zqforgotten")
    await brain.ask_in_slack("COPS", "UNOOR", "yes", thread)
    await slack.command("UTHEO", "optout")
    await slack.emit({"type": "file_deleted", "file_id": file_id})
    await brain.settled()
    await brain.control.forget(keys=(await brain.control.to_forget(fact=note["id"]))["keys"])
    await brain.control.set_retention(channel="hiring", days=1, confirmed=True)
    await brain.control.erase(person="Ida", confirmed=True)
    assert b"zq" not in (brain.home.path / "erasures.db").read_bytes()

    await restored(brain, file, harm)
    stems = [word[:7] for word in words]  # as the keyword index has them
    assert [word for word in stems if brain.on_disk(word)] == []
    await resumed(brain)
    assert "The kettle is on the third floor." in await brain.found("kettle")
    assert await brain.store.keeping.has_opted_out("UTHEO")
    lines = []
    await backups.export_all(brain.home, lines.append)
    assert [word for word in stems if word in "".join(lines)] == []


async def test_edits_a_new_room_id_and_a_room_turned_off_are_followed(brain, slack, file):
    edited = await brain.say("CENG", "UNOOR", "The password is zqpasted.")
    deleted = await brain.say("COPS", "UNOOR", "The safe opens with zqdeleted.")
    await backups.back_up(brain.home, file)
    await slack.edit("CENG", edited, "The password is in the vault.")
    await brain.settled()
    await brain.control.set_channel(channel="hiring", settings={"mode": "off"})
    await brain.store.directory.change_room_id("COPS", "CNEW")
    await brain.store.messages.delete(MessageKey("CNEW", deleted))
    await restored(brain, file, spare)
    assert [brain.on_disk(text) for text in ("zqpast", "zqdelet", "in the vault")] == [False, False, True]
    await resumed(brain)
    await brain.say("CHIRE", "UNOOR", "The offer is zqunheard.")
    assert "zqunheard" not in "".join(await brain.found("offer"))


async def test_going_back_and_forth_between_backups_loses_nothing_that_was_not_erased(brain, slack, file):
    earlier = file.with_name("earlier.zip")
    await slack.command("UTHEO", "optout")
    await brain.settled()
    await backups.back_up(brain.home, earlier)
    await slack.command("UTHEO", "optin")
    await brain.settled()
    await brain.say("CENG", "UTHEO", "The kettle is on the third floor.")
    await brain.control.remember(text="The vault is in the cellar.", scope="organisation")
    await backups.back_up(brain.home, file)
    await restored(brain, earlier, spare)
    assert not brain.on_disk("cellar")
    await restored(brain, file, spare)
    assert (brain.on_disk("cellar"), brain.on_disk("kettle")) == (True, True)


async def test_the_ledger_beside_the_backups_serves_a_new_box(home, file):
    await fill(home)
    home.config.write_text(f'[backup]\nfolder = "{file.parent}"')
    made = await backups.back_up(home, None)
    async with store_in(home) as store:
        await store.messages.delete(said(1).key)
        await BackupSchedule(home, load_config(home.config), store, SystemClock()).look()
    lose_home(home)
    done = await backups.restore(home, Path(made["file"]))
    assert (done["messages"], done["erased"], done["erasures_from"]) == (2, 1, [str(file.parent / "erasures.db")])


async def test_a_partly_damaged_database_still_gives_its_deletions_and_the_operator_is_told(home, file):
    await fill(home)
    await backups.back_up(home, file)
    async with store_in(home) as store:
        await store.messages.delete(said(1).key)
    ((page,),) = rows(home.database, "SELECT rootpage FROM sqlite_schema WHERE name = 'messages'")
    with home.database.open("r+b") as pages:
        pages.seek((page - 1) * 4096)
        pages.write(b"\xff" * 4096)
    (home.path / "erasures.db").write_text("noise " * 200)
    done = await backups.restore(home, file)
    assert (done["messages"], [Path(path).name for path in done["unreadable"]]) == (2, ["erasures.db", "brain.db"])


async def test_a_room_that_has_turned_private_or_lost_a_member_stays_so(home, file):
    async with store_in(home) as store:
        await store.directory.save_rooms([Room("C1", "eng", RoomKind.PUBLIC)])
        await store.directory.set_members("C1", ["U1", "U2"])
        await backups.back_up(home, file)
        await store.directory.save_rooms([Room("C1", "eng", RoomKind.PRIVATE)])
        await store.directory.set_members("C1", ["U1", "U3"])
    await backups.restore(home, file)
    async with store_in(home) as store:
        room, members = await store.directory.room("C1"), await store.directory.members("C1")
    assert (room.kind, members) == (RoomKind.PRIVATE, {"U1", "U3"})


async def test_an_older_brain_can_go_back_to_its_backup_over_a_newer_database(home, file):
    await fill(home)
    await backups.back_up(home, file)
    async with store_in(home) as store:
        await store.messages.delete(said(1).key)
        await store.db.write(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    assert (await backups.restore(home, file))["messages"] == 2
    assert rows(home.database, "PRAGMA user_version") == [(len(MIGRATIONS),)]

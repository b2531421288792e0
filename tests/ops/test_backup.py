import asyncio
import errno
import json
import os
import stat
import threading
import tomllib
import zipfile

import pytest

from brain.control import backups
from brain.core.clock import DAY, HOUR
from brain.core.config import Config
from brain.core.config_file import load_config
from brain.core.errors import BrainError, StoreError
from brain.core.home import Home
from brain.core.tasks import cancel_and_wait
from brain.ops.backup_folder import backups_in
from brain.ops.backup_schedule import RETRY_SECONDS, BackupSchedule, backup_faults
from brain.store import archive
from brain.store.staging import staging
from tests.support.backups import fill, leave_free, rows, said, store_in
from tests.support.fakes import ManualClock
from tests.support.loopback import until
from tests.support.process import Command

SETTINGS = """\ufeff# the old key was hunter0
offline = true
[models.main]
provider = "openai"
model = "qwen"
url = "http://me:hunter1@gpu-box:8000/v1"
API_KEY = "hunter2"
[mcp.tickets]
command = "ticket-server"
args = ["--stdio", "--api-key", "hunter3", "--token=hunter4"]
env = { PASS = "hunter5", OTHER = "${OTHER}" }
[mcp.wiki]
url = "https://wiki.example/mcp?space=eng&api_key=hunter6"
token = "hunter7"
headers = { X-Who = "hunter8" }
""".replace("\n", "\r\n")


async def test_a_backup_made_during_writes_is_one_committed_state(home, tmp_path):
    await fill(home, 3000)
    async with store_in(home) as store:

        async def write():
            for number in range(3000, 10**9):
                async with store.transaction():
                    await store.messages.save(said(number))
                    await store.state.set("count", number + 1)

        writing = asyncio.create_task(write())
        await until(lambda: store.state.get("count"))
        (made,) = (await Command(home)("backup", "out.zip", "--json")).objects
        assert not writing.done()
        await cancel_and_wait(writing)
    assert (made["file"], stat.S_IMODE((tmp_path / "out.zip").stat().st_mode)) == (str(tmp_path / "out.zip"), 0o600)
    with zipfile.ZipFile(made["file"]) as packed:
        copy = packed.extract("brain.db", tmp_path / "copy")
    ((count, noted),) = rows(copy, "SELECT count(*), (SELECT value FROM state WHERE key = 'count') FROM messages")
    assert count == int(noted) > 3000


async def test_it_holds_the_settings_and_skills_and_no_secret(home, tmp_path):
    await fill(home)
    home.config.write_text(SETTINGS)
    home.secrets.write_text("SLACK_BOT_TOKEN=hunter9")
    for name, text in {"logins/a.json": "hunter10", "skills/a/.env": "hunter11", "skills/a/run.sh": "echo"}.items():
        (home.path / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / name).write_text(text)
    (home.path / "skills/a/run.sh").chmod(0o755)
    (home.path / "skills/a/link").symlink_to(home.secrets)
    made = await backups.back_up(home, tmp_path / "out.zip")
    assert made["holds"] == ["brain.db", "config.toml", "skills/a/run.sh"]
    assert {"models.main.API_KEY", "part of mcp.tickets.args", "skills/a/link"} < set(made["left_out"])
    with zipfile.ZipFile(made["file"]) as packed:
        assert not [name for name in packed.namelist() if b"hunter" in packed.read(name)]

    fresh = Home(tmp_path / "fresh", home.models)
    assert (await backups.restore(fresh, tmp_path / "out.zip"))["files"] == ["config.toml", "skills"]
    config = load_config(fresh.config)
    assert (config.offline, config.mcp["tickets"]["env"]) == (True, {"OTHER": "${OTHER}"})
    assert tomllib.loads(fresh.config.read_text())["models"]["main"]["url"] == "http://gpu-box:8000/v1"
    assert os.access(fresh.path / "skills/a/run.sh", os.X_OK)
    assert (await backups.restore(home, tmp_path / "out.zip"))["files"] == []
    assert "hunter2" in home.config.read_text()


@pytest.mark.parametrize("proxy", ["me:hunter2@proxy:3128", " me:hun@ter2@proxy:3128", "http://me:hunter2@proxy:3128"])
async def test_it_holds_no_password_of_a_proxy(home, tmp_path, proxy):
    await fill(home)
    home.config.write_text(f'[network]\nProxy = "{proxy}"')
    made = await backups.back_up(home, tmp_path / "out.zip")
    with zipfile.ZipFile(made["file"]) as packed:
        kept = tomllib.loads(packed.read("config.toml").decode())["network"]["Proxy"]
    assert kept.removeprefix("http://") == "proxy:3128"
    assert made["left_out"] == ["part of network.Proxy"]


@pytest.mark.parametrize("foreseen", [True, False])
async def test_a_full_disk_leaves_nothing_behind_and_stands_as_a_fault(home, tmp_path, monkeypatch, foreseen):
    await fill(home)
    (folder := tmp_path / "out").mkdir()
    await backups.back_up(home, folder / "nightly.zip")
    earlier = (folder / "nightly.zip").read_bytes()

    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        leave_free(full, 1000) if foreseen else full.setattr(archive, "_add", no_space)
        with pytest.raises(BrainError, match="space"):
            await backups.back_up(home, folder / "nightly.zip")
    assert [path.read_bytes() for path in folder.iterdir()] == [earlier]
    async with store_in(home) as store:
        (fault,) = await backup_faults(store)
        assert fault.startswith("The last backup failed")
        await backups.back_up(home, folder / "nightly.zip")
        assert await backup_faults(store) == []


async def test_a_fault_stands_even_if_it_cannot_be_written_down(store, monkeypatch):
    async def full(*_):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patched:
        patched.setattr(store.db, "write", full)
        await store.backups.failed("The last backup failed.")
    assert await backup_faults(store) == ["The last backup failed."]
    await store.backups.succeeded("a")
    assert await backup_faults(store) == []


async def test_a_damaged_database_is_not_taken_for_a_backup(home):
    await fill(home, 500)
    ((page,),) = rows(home.database, "SELECT rootpage FROM sqlite_schema WHERE name = 'messages_by_user'")
    with home.database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(BrainError, match="is damaged"):
        await backups.back_up(home, None)
    assert list((home.path / "backups").iterdir()) == []


async def test_it_overwrites_nothing_but_a_backup(home, tmp_path):
    with pytest.raises(BrainError, match="no database"):
        await backups.back_up(home, tmp_path / "out.zip")
    await fill(home)
    (tmp_path / "notes.txt").write_text("mine")
    for file in (tmp_path / "notes.txt", home.database, home.path / "brain.db-wal"):
        with pytest.raises(BrainError, match="is not a backup"):
            await backups.back_up(home, file)
    with pytest.raises(BrainError, match="no folder"):
        await backups.back_up(home, tmp_path / "unmounted" / "out.zip")
    assert ((tmp_path / "notes.txt").read_text(), rows(home.database, "SELECT count(*) FROM messages")) == (
        "mine",
        [(3,)],
    )


async def test_a_backup_that_is_stopped_or_killed_leaves_nothing_for_long(home, tmp_path, monkeypatch):
    await fill(home)
    (folder := tmp_path / "out").mkdir()
    begun = threading.Event()

    def until_stopped(_, stop):
        begun.set()
        stop.wait(60)

    with monkeypatch.context() as slow:
        slow.setattr(archive, "flaw_in", until_stopped)
        working = asyncio.create_task(backups.back_up(home, folder))
        await until(begun.is_set)
        await cancel_and_wait(working)
        await until(lambda: not list(folder.iterdir()))
    with staging(folder) as in_use:
        (killed := folder / ".brain-partial-x").mkdir()
        (killed / ".lock").write_text("1")
        await backups.back_up(home, folder)
        assert (killed.exists(), in_use.exists()) == (False, True)


class Scheduled:
    def __init__(self, home, store, clock, **settings):
        self.clock, self.folder = clock, home.path / "backups"
        self._parts = (home, Config.model_validate({"backup": settings}), store, clock)
        self.restart()

    def restart(self):
        self._schedule = BackupSchedule(*self._parts)

    async def after(self, seconds):
        """The numbers of the backups that there are then."""
        self.clock.time += seconds
        await self._schedule.look()
        return [backup.number for backup in backups_in(self.folder)]


async def test_the_schedule_keeps_its_pace_and_its_number_through_restarts_and_jumps_of_the_clock(home):
    async with store_in(home, clock := ManualClock()) as store:
        box = Scheduled(home, store, clock, keep=3)
        assert await box.after(0) == await box.after(23 * HOUR) == []
        box.restart()
        assert await box.after(HOUR) == [1]
        (box.folder / "mine.zip").touch()
        box.restart()
        assert await box.after(-60) == await box.after(23 * HOUR) == [1]
        assert await box.after(400 * DAY) == await box.after(60) == [1, 2]
        assert await box.after(-400 * DAY) == await box.after(60) == [1, 2, 3]
        assert await box.after(DAY) == [2, 3, 4]
        assert await box.after(DAY) == [3, 4, 5]
        assert (box.folder / "mine.zip").exists()
        assert await Scheduled(home, store, clock, every_hours=0).after(9 * DAY) == [3, 4, 5]


async def test_a_failed_scheduled_backup_is_tried_again_and_costs_no_older_one(home, monkeypatch):
    async with store_in(home, clock := ManualClock()) as store:
        box = Scheduled(home, store, clock, keep=1)
        await box.after(0)
        await box.after(DAY)
        with monkeypatch.context() as full:
            leave_free(full, 0)
            assert await box.after(DAY) == [1]
        assert (await box.after(60), len(await backup_faults(store))) == ([1], 1)
        assert (await box.after(RETRY_SECONDS), await backup_faults(store)) == ([2], [])


async def test_erased_text_outlives_no_full_set_of_backups(home):
    await fill(home)
    home.config.write_text("[backup]\nkeep = 2")
    await backups.restore(home, home.path / (await backups.back_up(home, None))["file"])
    async with store_in(home) as store:
        await store.messages.delete(said(1).key)

    def holders():
        found = [path for path in home.path.rglob("*.db*") if b"Note number 1" in path.read_bytes()]
        for path in home.path.rglob("*.zip"):
            with zipfile.ZipFile(path) as packed:
                found += [path] * (b"Note number 1" in packed.read("brain.db"))
        return found

    await backups.back_up(home, None)
    assert len(holders()) == 2
    await backups.back_up(home, None)
    assert holders() == []


async def test_the_service_backs_up_by_itself_and_its_status_shows_a_failure(alone, tmp_path):
    (blocked := tmp_path / "elsewhere").touch()
    alone.settings["backup"] = {"every_hours": 0.0003, "folder": str(blocked)}
    await alone.start()

    async def failed():
        return any(fault.startswith("The last backup failed") for fault in (await alone.control.status())["faults"])

    async def mended():
        return not await failed()

    await until(failed, 60)
    blocked.unlink()
    await until(mended, 60)
    assert backups_in(blocked)


async def test_an_export_has_every_table_and_no_index_and_is_audited(home, tmp_path):
    await fill(home)
    brain = Command(home)
    async with store_in(home) as store:
        await store.db.write('CREATE TABLE "later one" (content BLOB, amount REAL, "order" TEXT)')
        await store.db.write("INSERT INTO \"later one\" VALUES (x'00ff', 9e999, 'é' || char(27))")
        header, *lines, end = (await brain("export", "--json")).objects
        (audited,) = await store.journal.recent(5)
    assert (header["type"], end["type"], end["rows"]) == ("header", "end", len(lines))
    assert (audited.kind, "exported" in audited.reason) == ("audit", True)
    assert [line["row"]["text"] for line in lines if line["table"] == "messages"] == [said(n).text for n in range(3)]
    assert [line["row"] for line in lines if line["table"] == "later one"] == [
        {"content": {"base64": "AP8="}, "amount": "inf", "order": "é\x1b"}
    ]
    names = {name for (name,) in rows(home.database, "SELECT name FROM sqlite_schema WHERE type = 'table'")}
    left_out = {name.split("_")[0] for name in names - set(header["tables"])}
    assert left_out == {"sqlite", "keywords", "fact", "vectors", "vector", "index", "rooms"}
    assert ("fact_sources" in header["tables"], "vector" in header["tables"]["facts"]) == (True, False)

    for _ in range(2):
        (done,) = (await brain("export", "all.jsonl", "--json")).objects
    written = tmp_path / "all.jsonl"
    assert (json.loads(written.read_text().splitlines()[-1])["rows"], written.stat().st_mode & 0o77) == (
        done["rows"],
        0,
    )
    refused = await brain("export", home.database)
    assert (refused.code, "is not an export" in refused.err) == (1, True)

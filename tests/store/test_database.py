import asyncio
import os
import stat
import threading
from contextlib import closing

import pysqlite3
import pytest

from brain.core.errors import StoreError
from brain.core.values import Room, RoomKind
from brain.store.migrations import MIGRATIONS, migrate
from brain.store.store import open_store
from tests.support.fakes import ManualClock
from tests.support.loopback import until


async def test_a_new_store_is_in_wal_mode_and_its_owners_alone(store):
    assert await store.db.read_value("PRAGMA journal_mode") == "wal"
    assert await store.db.read_value("PRAGMA user_version") == len(MIGRATIONS)
    assert stat.S_IMODE(store.db.path.stat().st_mode) == 0o600


async def test_a_later_migration_keeps_the_data_and_a_failed_one_changes_nothing(store):
    await store.state.set("kept", 1)
    with pytest.raises(pysqlite3.OperationalError):
        await migrate(store.db, [*MIGRATIONS, "CREATE TABLE extra (a);\nNONSENSE;\n"])
    await migrate(store.db, [*MIGRATIONS, "CREATE TABLE extra (a);\n"])
    assert (await store.state.get("kept"), await store.db.read("SELECT * FROM extra")) == (1, [])
    with pytest.raises(StoreError, match="newer Brain"):
        await migrate(store.db)


async def test_a_file_that_is_not_ours_is_refused_and_kept(tmp_path):
    (tmp_path / "text.db").write_text("my notes " * 200)
    with closing(pysqlite3.connect(str(tmp_path / "other.db"))) as other:
        other.execute("CREATE TABLE theirs (a)")
    for name, cause in (("text.db", "not a SQLite file"), ("other.db", "another program")):
        with pytest.raises(StoreError, match=cause):
            async with open_store(tmp_path / name, ManualClock()):
                pass
    assert (tmp_path / "text.db").read_text() == "my notes " * 200


async def test_a_transaction_is_unseen_until_it_commits_and_undone_if_cancelled(store):
    written = asyncio.Event()

    async def write():
        async with store.transaction():
            await store.state.set("key", "value")
            assert await store.state.get("key") == "value"
            written.set()
            await asyncio.Event().wait()

    writer = asyncio.create_task(write())
    await written.wait()
    assert await store.state.get("key") is None
    writer.cancel()
    await store.state.set("other", 1)
    assert await store.state.get("key") is None


async def test_events_put_together_are_each_stored_once_and_live_ones_come_first(store):
    await store.inbox.put("slack", {"n": "history"}, history=True)
    await asyncio.gather(*(store.inbox.put("slack", {"n": n}) for n in range(50)))
    taken = []
    while delivery := await store.inbox.next(["slack"]):
        taken.append(delivery.payload["n"])
        await store.inbox.done(delivery)
    assert taken == [*range(50), "history"]


async def test_on_a_full_disk_no_event_is_reported_stored_unless_it_is(store):
    await store.db.write(f"PRAGMA max_page_count = {await store.db.read_value('PRAGMA page_count') + 8}")
    puts = (store.inbox.put("slack", {"n": n, "text": "x" * 9000}) for n in range(12))
    outcomes = await asyncio.gather(*puts, return_exceptions=True)
    stored = {row[0] for row in await store.db.read("SELECT payload ->> 'n' FROM inbox")}
    assert stored == {n for n, outcome in enumerate(outcomes) if outcome is None}
    assert any("the disk is full" in str(outcome) for outcome in outcomes)


async def test_an_event_is_synced_to_disk_but_a_stalled_disk_does_not_hold_it_up(store, monkeypatch):
    synced, disk = [], threading.Event()
    monkeypatch.setattr(os, "fdatasync", lambda file: synced.append(file.name) or disk.wait(30))
    await store.inbox.put("slack", {})
    await until(lambda: synced)
    assert (await store.inbox.size(), synced) == (1, [f"{store.db.path}-wal"])
    disk.set()


async def test_a_peek_sees_what_is_committed_and_its_own_transaction_and_no_other(store):
    await store.state.set("n", 1)
    async with store.db.transaction():
        await store.state.set("n", 2)
        assert (await store.state.get("n"), await asyncio.create_task(store.state.get("n"))) == (2, 1)
    assert await store.state.get("n") == 2


async def test_a_room_read_in_a_transaction_follows_its_writes_and_its_rollback(store):
    await store.directory.save_rooms([Room("C1", "eng", RoomKind.PUBLIC)])
    with pytest.raises(KeyError):
        async with store.transaction():
            assert (await store.directory.room("C1")).kind is RoomKind.PUBLIC
            await store.directory.save_rooms([Room("C1", "eng", RoomKind.PRIVATE)])
            assert (await store.directory.room("C1")).kind is RoomKind.PRIVATE
            raise KeyError
    async with store.transaction():
        assert (await store.directory.room("C1")).kind is RoomKind.PUBLIC

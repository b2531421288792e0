"""The journal and its like stay within their bounds."""

import pytest

from brain.core.clock import DAY
from brain.core.config import Config
from brain.ops.tidying import tidy
from brain.store.journal import Kind
from brain.store.store import open_store
from brain.store.trimming import BATCH, Trimming
from tests.support.fakes import FastClock, ManualClock


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
async def store(tmp_path, clock):
    async with open_store(tmp_path / "brain.db", clock) as opened:
        yield opened


async def written(store, at, kind, count, reason=""):
    sql = "INSERT INTO journal (at, kind, reason, channel, ts, data) VALUES (?, ?, ?, '', '', '{}')"
    await store.db.write_many(sql, [(at, kind, reason or kind)] * count)


async def left(store):
    return dict(map(tuple, await store.db.read("SELECT reason, count(*) FROM journal GROUP BY 1")))


async def test_old_entries_go_and_audit_entries_last_longer(store, clock):
    await written(store, clock.time - 401 * DAY, Kind.AUDIT, 700, "ancient audit")
    await written(store, clock.time - 31 * DAY, Kind.AUDIT, 600, "old audit")
    await written(store, clock.time - 31 * DAY, Kind.MESSAGE, 1200, "old")
    await written(store, clock.time - 29 * DAY, Kind.SYSTEM, 5, "recent")
    await tidy(Config(), store, clock)
    assert await left(store) == {"old audit": 600, "recent": 5}
    assert await store.journal.has_seen_a_message(), "or the first run's guide would come back"


async def test_the_rows_are_bounded_whatever_their_age_and_no_batch_is_large(store, clock):
    await written(store, clock.time, Kind.AUDIT, 150)
    await written(store, clock.time, Kind.MESSAGE, 3000)
    assert await Trimming(store.db, store.state).journal(0, 100)
    assert 3000 - BATCH <= (await left(store))["message"] < 3000
    await tidy(Config.model_validate({"logs": {"journal_rows": 100}}), store, clock)
    assert await left(store) == {"audit": 100, "message": 100}


async def test_a_clock_that_leaps_ahead_wipes_nothing(store, clock):
    await written(store, clock.time, Kind.AUDIT, 3)
    await written(store, clock.time, Kind.MESSAGE, 3)
    for leap in (0, 3650 * DAY, 0, -3650 * DAY):
        clock.time += leap
        await tidy(Config(), store, clock)
    assert await left(store) == {"audit": 3, "message": 3}


async def test_a_turn_still_shows_and_can_be_retracted_once_its_records_are_trimmed(rig):
    rig.clock = FastClock()
    await rig.start()
    ts, _ = await rig.ask_in_slack("CENG", "UNOOR", "write a line")
    await rig.ask_in_slack("COPS", "UNOOR", "write another")
    await rig.parts.engine.tracer.flush()
    store, first = rig.store, (await rig.control.turns())[-1]["id"]
    assert await store.traces.of(first) and await store.db.read("SELECT 1 FROM outbox WHERE purpose = 'signal'")

    later = ManualClock(rig.clock.now() + 31 * DAY)
    await store.traces.wipe_before(later.time)
    await store.state.set("trimmed.as_of", later.time)
    await tidy(Config(), store, later)
    assert not await store.traces.of(first)
    assert [row[0] for row in await store.db.read("SELECT purpose FROM outbox WHERE turn = ?", (first,))] == ["reply"]
    assert [step["kind"] for step in (await rig.control.turn(id=first))["timeline"]] == ["request", "post"]
    assert (await rig.control.decision(target=f"CENG/{ts}"))["action"] is None
    (post,) = rig.slack.replies("CENG", ts)
    assert (await rig.control.retract(target=f"CENG/{post['ts']}"))[0]["deleted"]

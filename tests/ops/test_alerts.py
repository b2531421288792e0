"""What the operators are told, how often, and what a DM may say."""

import asyncio
import os

import pytest

from brain.core.errors import ModelError
from brain.models.chat import Output
from tests.support.loopback import until
from tests.support.slack import BRAIN
from tests.support.tools import Thread, calling, opening


@pytest.fixture
def watched(rig, slack, monkeypatch):
    """Kim has no DM with Brain yet, and is in no private room."""
    slack.add_user("UKIM", "Kim")
    monkeypatch.setattr("brain.ops.alerts.LOOK_SECONDS", 0.02)
    rig.settings |= {"operators": ["UTHEO", "UKIM"], "alerts": {"dead_seconds": 0}}
    return rig


@pytest.fixture
def free(monkeypatch):
    """Set `bytes` to what a 100 GB disk has left."""

    class Space:
        bytes = 50e9

    def statvfs(_):
        left = int(Space.bytes / 4096)
        return os.statvfs_result((4096, 4096, int(100e9 / 4096), left, left, 10**6, 10**5, 10**5, 0, 255))

    monkeypatch.setattr("brain.ops.disk.os.statvfs", statvfs)
    return Space


def dms(rig, channel="DTHEO"):
    return [post["text"] for post in rig.slack.posts if post["channel"] == channel]


async def looked(rig):
    """Until a whole look has begun and ended, and all that it queued has gone out."""
    troubles, looks = rig.parts.alerts._troubles, []
    standing = troubles.standing
    troubles.standing = lambda: looks.append(1) or standing()
    await until(lambda: len(looks) >= 3)
    troubles.standing = standing
    await until(lambda: _is_sent(rig))


async def _is_sent(rig):
    return not await rig.store.outbox.size()


async def test_a_filling_disk_is_told_once_through_restarts_and_flapping_and_again_after_a_real_recovery(watched, free):
    await watched.start()
    await looked(watched)
    assert not watched.slack.posts and not (await watched.control.status())["faults"]
    for left in (2e9, 1.5e9, 50e9, 1e9):
        free.bytes = left
        await looked(watched)
    await watched.restart()
    await looked(watched)
    (told,) = dms(watched)
    assert "is filling, with 2.0 GB of 100.0 GB free" in told and dms(watched, "DKIM") == [told]
    assert "is filling" in (await watched.control.status())["faults"][0]

    watched.settings["alerts"]["clear_minutes"], free.bytes = 0, 50e9
    await watched.restart()
    await looked(watched)
    free.bytes = 1e9
    await looked(watched)
    assert len(dms(watched)) == 2 and len(watched.slack.called("conversations.open")) == 2


async def test_a_full_disk_frees_the_reserve_so_that_its_alert_can_be_written(watched, free):
    await watched.start()
    reserve = watched.home.path / "reserve"
    await until(lambda: reserve.exists() and reserve.stat().st_size)
    free.bytes = 0
    await until(lambda: dms(watched) and not reserve.exists())


async def test_a_dead_model_is_told_without_the_servers_own_words(watched):
    await watched.start()
    watched.model.default = ModelError("The model server failed (HTTP 400: cannot parse 'Kim earns 90k').")
    for _ in range(2):
        await watched.ask_in_slack("CHIRE", "UNOOR", "write that Kim earns 90k")
        await looked(watched)
    (told,) = dms(watched)
    assert "main model is not working" in told and "90k" not in told


async def test_one_failed_call_is_no_dead_model(watched):
    watched.settings["alerts"]["dead_seconds"] = 3600
    await watched.start()
    watched.model.script.append(ModelError("It broke off."))
    await watched.ask_in_slack("CENG", "UNOOR", "write a line")
    await looked(watched)
    assert (await watched.control.status())["faults"] and not dms(watched)


async def test_a_spent_cap_a_failed_backup_and_a_pools_dead_server_are_each_told_once(watched, monkeypatch):
    failures, down = [], []
    monkeypatch.setattr("brain.ops.troubles.backup_faults", lambda store: asyncio.sleep(0, failures))
    monkeypatch.setattr("brain.models.catalogue.Models.server_faults", down)
    watched.settings["team"] = {"budget": 100}
    await watched.start()
    watched.model.script.append(Output("a line", prompt_tokens=200, completion_tokens=1))
    await watched.ask_in_slack("CENG", "UNOOR", "write a line")
    for attempt in (1, 2):
        failures[:] = [f"The backup failed at {attempt} o'clock."]
        down[:] = [f"The model server at http://gpu-2:8000/v1 failed (HTTP 50{attempt}: secret prompt)."]
        await looked(watched)
    backup, cap, server = sorted(dms(watched), key=lambda text: ("backup" not in text, "budget" not in text))
    assert "failed at 1" in backup and "100 tokens is spent" in cap and "gpu-2:8000" in server
    assert "secret" not in server


async def test_nothing_is_said_in_a_pause_and_afterwards_only_what_still_stands(watched, free):
    await watched.start()
    await watched.control.set_paused(paused=True)
    watched.parts.models.main.loader.fault, free.bytes = "It is down.", 1e9
    await looked(watched)
    assert not watched.slack.posts
    watched.parts.models.main.loader.fault = None
    await looked(watched)
    await watched.control.set_paused(paused=False)
    await looked(watched)
    assert ["is filling" in told for told in dms(watched)] == [True]


async def closing(rig, channel):
    steps = opening("tickets"), calling("close_ticket", id="4242")
    thread = await Thread.ask(rig, "close ticket 4242", *steps, channel=channel)
    card = await thread.card()
    await looked(rig)
    return card, (await rig.store.approvals.waiting())[-1].id


async def test_a_request_that_its_asker_may_approve_troubles_no_operator(tickets, watched):
    await watched.start()
    await closing(watched, "CENG")
    assert not dms(watched)


async def test_an_approval_is_described_only_to_an_operator_who_can_read_its_room(tickets, watched, slack):
    watched.settings["approvals"] = {"own_requests": False}
    slack.add_channel("CLAW", "lawsuit", ["UNOOR", "UTHEO", BRAIN], is_private=True)
    await watched.start()
    card, id_ = await closing(watched, "CLAW")
    await watched.restart()
    await looked(watched)
    (inside,), (outside,) = dms(watched), dms(watched, "DKIM")
    assert all(word in inside for word in (id_, "Noor", "#lawsuit", "close_ticket", card["ts"].replace(".", "")))
    assert id_ in outside and not any(word in outside for word in ("Noor", "lawsuit", "CLAW", "ticket"))
    assert "4242" not in outside.replace(id_, "")


async def test_an_operator_who_cannot_be_reached_is_a_fault_and_holds_up_no_other(watched, free):
    watched.settings["operators"], free.bytes = ["UGONE", "UTHEO"], 1e9
    await watched.start()
    await looked(watched)
    assert len(dms(watched)) == 1 and watched.slack.called("conversations.open").count({"users": "UGONE"}) == 1
    assert any("UGONE cannot be sent alerts" in fault for fault in (await watched.control.status())["faults"])

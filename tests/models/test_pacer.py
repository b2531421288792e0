import asyncio

import pytest

from brain.core.errors import QueueFull
from brain.models.pacer import MOST_OVERTAKERS, Dropped, Pacer, Priority
from tests.support.fakes import ManualClock


async def queue_up(pacer, order, *jobs):
    async def work(priority, owner):
        async with pacer.slot(priority, owner):
            order.append(owner)

    tasks = [asyncio.create_task(work(*job)) for job in jobs]
    await asyncio.sleep(0)
    return tasks


async def test_people_go_first_and_in_turn():
    pacer, order = Pacer(ManualClock()), []
    async with pacer.slot(Priority.PERSON, "noor"):
        people = [(Priority.PERSON, name) for name in ("noor", "noor", "theo", "theo", "sam")]
        tasks = await queue_up(pacer, order, (Priority.BACKGROUND, "facts"), (Priority.UNPROMPTED, "nudge"), *people)
    await asyncio.gather(*tasks)
    assert order == ["theo", "sam", "noor", "theo", "noor", "nudge", "facts"]


async def test_unprompted_work_is_dropped_after_ten_minutes():
    clock, order = ManualClock(), []
    pacer = Pacer(clock)
    async with pacer.slot(Priority.PERSON):
        stale, patient = await queue_up(pacer, order, (Priority.UNPROMPTED, "nudge"), (Priority.PERSON, "theo"))
        clock.time += 601
    await patient
    with pytest.raises(Dropped):
        await stale
    assert order == ["theo"]


async def test_background_work_gives_way_to_a_person():
    pacer, order = Pacer(ManualClock()), []
    with pytest.raises(Dropped):
        async with pacer.slot(Priority.BACKGROUND):
            (person,) = await queue_up(pacer, order, (Priority.PERSON, "theo"))
            await asyncio.Event().wait()
    await person
    assert order == ["theo"]


async def test_a_full_queue_sheds_lesser_work_and_then_refuses_and_a_cancelled_wait_frees_its_place():
    pacer, order = Pacer(ManualClock(), limit=1), []
    async with pacer.slot(Priority.PERSON):
        shed, cancelled, refused = await queue_up(pacer, order, (Priority.BACKGROUND, "a"), (0, "b"), (0, "c"))
        cancelled.cancel()
        outcomes = await asyncio.gather(shed, cancelled, refused, return_exceptions=True)
        (last,) = await queue_up(pacer, order, (Priority.PERSON, "d"))
    await last
    assert [type(outcome) for outcome in outcomes] == [Dropped, asyncio.CancelledError, QueueFull] and order == ["d"]


async def test_a_second_request_is_not_passed_for_ever_by_a_stream_of_newcomers():
    pacer, served, tasks = Pacer(ManualClock()), [], []

    async def ask(person, request):
        async with pacer.slot(Priority.PERSON, person):
            served.append(request)
            if len(tasks) < 60:
                tasks.append(asyncio.create_task(ask(f"U{len(tasks)}", "a newcomer's")))
            await asyncio.sleep(0)

    await asyncio.gather(ask("Noor", "first"), ask("Noor", "second"))
    await asyncio.gather(*tasks)
    assert 1 < served.index("second") <= MOST_OVERTAKERS + 2

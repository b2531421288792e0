"""Builds the parts, and runs them in one task group."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from itertools import groupby

import brain.models.validation  # noqa: F401  (here, or its first use would import it on the event loop)
from brain.control.bridging import serving_agents
from brain.control.colleagues import serving_colleagues
from brain.control.demo_day import play_day
from brain.control.local import LocalControl
from brain.control.parts import Parts
from brain.control.socket import serving
from brain.control.vitals import keep_sampling
from brain.control.watching import alerts_of, measured, watchers
from brain.core.clock import Clock, SystemClock
from brain.core.config import Config
from brain.core.errors import StoreError
from brain.core.home import Home, SlackTokens
from brain.core.ports import OnProgress, Surface
from brain.core.tasks import keep_running
from brain.engine.courier import SETTLE_SECONDS
from brain.engine.engine import Engine
from brain.engine.mailing import Mailing
from brain.engine.model_choice import restore_choice
from brain.engine.scheduler import Timers
from brain.engine.stalled.sweeper import SWEEP_SECONDS
from brain.models.catalogue import Models
from brain.ops import heap
from brain.ops.backup_schedule import keep_backing_up
from brain.store.store import open_store
from brain.surfaces.chat.surface import ChatSurface
from brain.surfaces.mail.surface import MailSurface
from brain.surfaces.stored import StoredSurface


@asynccontextmanager
async def assemble(
    home: Home,
    config: Config,
    tokens: SlackTokens | None = None,
    *,
    models: Models | None = None,
    clock: Clock | None = None,
    settle_seconds: float = SETTLE_SECONDS,
    on_progress: OnProgress | None = None,
) -> AsyncIterator[Parts]:
    clock, models = clock or SystemClock(), models or Models(config, home)
    if on_progress:
        models.report_to(on_progress)
    home.create()
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(open_store(home.database, clock))
        stack.push_async_callback(models.close)
        await restore_choice(config, store, models)
        chat, slack = ChatSurface(store, clock, config.name), None
        if tokens:
            from brain.surfaces.slack.surface import SlackSurface  # slow to import, and often not needed

            slack = SlackSurface(tokens, config, store, clock)
            stack.push_async_callback(slack.close)
        mail = MailSurface(config, home, store, clock, _text_of_html)
        surfaces: list[Surface] = [chat, StoredSurface(store, clock, config.name), mail, *filter(None, [slack])]
        engine = Engine(config, store, models, surfaces, clock, settle_seconds, home.path)
        stack.push_async_callback(engine.close)
        engine.courier.mailing = Mailing(config, store, engine.surfaces, engine.approvals, mail, clock)
        await engine.roster.load()
        if slack:
            slack.link.on_command = engine.slash.answer
        parts = Parts(home, config, clock, store, models, engine, chat, slack, mail=mail)
        parts.alerts = alerts_of(parts, tokens) if tokens else None
        yield parts


@asynccontextmanager
async def running(parts: Parts, *, demo: bool = False) -> AsyncIterator[LocalControl]:
    """What only the operator can mend is raised at once. What may pass is retried, and shown in the status."""
    parts.models.check_available()
    if parts.slack:
        await parts.slack.link.check()
    await parts.chat.user()
    await parts.engine.upkeep.apply_settings()
    await parts.engine.restraint.apply()
    control, timers = LocalControl(parts), Timers()
    parts.running = True
    try:
        async with (
            measured(parts, demo=demo),
            serving_colleagues(parts),
            serving_agents(parts),
            serving(control, parts.home.socket),
            asyncio.TaskGroup() as group,
        ):
            tasks = [group.create_task(parts.engine.run()), group.create_task(timers.run())]
            tasks.append(group.create_task(keep_running("scheduler", partial(parts.engine.dispatcher.run, timers))))
            tasks.append(group.create_task(keep_sampling(parts)))
            tasks += [group.create_task(keep_running(name, work)) for name, work in watchers(parts).items()]
            timers.every(SWEEP_SECONDS, parts.engine.sweeper.sweep)
            timers.every(heap.TRIM_SECONDS, heap.trim)
            if demo:
                tasks.append(group.create_task(play_day(parts)))
            else:
                tasks.append(group.create_task(keep_backing_up(parts.home, parts.config, parts.store, parts.clock)))
            if parts.mail:
                tasks.append(group.create_task(parts.mail.run()))
            if parts.slack:
                tasks.append(group.create_task(parts.slack.run(timers)))
            try:
                yield control
            finally:
                for task in tasks:
                    task.cancel()
                await _checkpoint(parts)
    except BaseExceptionGroup as faults:
        raise faults.exceptions[0] from None
    finally:
        parts.running = False


def _text_of_html(markup: str) -> str:
    from brain.memory.reading.webpage import read_markup  # seldom needed

    sections = groupby(read_markup(markup), key=lambda passage: passage.place)
    return "\n".join(line for place, its in sections for line in dict.fromkeys([place, *(p.text for p in its)]) if line)


async def _checkpoint(parts: Parts) -> None:
    """The little that is only in memory, first: an app or a model that is slow to close may use up the time left."""
    with suppress(StoreError):
        await parts.engine.meter.flush()
        await parts.engine.tracer.flush()
        await parts.store.db.sync()

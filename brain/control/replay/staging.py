"""Sets a replay up in a database of its own, which goes when the replay ends."""

import asyncio
import logging
import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from brain.control.builder import ReplayOptions, ReplayRow, ReplaySummary
from brain.control.importing import save_listings
from brain.control.replay.player import Player
from brain.core.clock import VirtualClock
from brain.core.config import Config
from brain.core.errors import ModelError
from brain.core.home import Home
from brain.core.ports import OnProgress, Progress
from brain.core.restraint import Mode
from brain.core.values import RoomKind
from brain.engine.engine import Engine
from brain.models.catalogue import Models
from brain.store.replaying import Record, Spool, inherit
from brain.store.restraints import Setting
from brain.store.store import Store, open_store
from brain.surfaces.slack.archive import json_files
from brain.surfaces.slack.export import Export
from brain.surfaces.slack.payloads import stored_identity
from brain.surfaces.slack.replayed import ReplayedSlack

log = logging.getLogger(__name__)

_BATCH = 500


async def replay(
    home: Home,
    config: Config,
    models: Models,
    options: ReplayOptions,
    on_row: Callable[[ReplayRow], None],
    on_progress: OnProgress,
) -> ReplaySummary:
    clock = VirtualClock()
    with json_files(options.export) as entries, tempfile.TemporaryDirectory(prefix="brain-replay-") as folder:
        async with open_store(Path(folder, "replay.db"), clock) as store:
            await inherit(store.db, home.database)
            export = await asyncio.to_thread(Export, options.export, entries, await stored_identity(store))
            export.recognise_brain(config.name)
            slack = ReplayedSlack(clock, config.name)
            engine = Engine(config, store, models, [slack], clock, 0, Path(folder), rehearsal=True)
            engine.triager.may_generate = engine.investigator.may_generate = options.answers
            await engine.roster.load()
            await engine.indexer.prepare()
            for model in filter(None, (models.main, models.triage) if options.answers else ()):
                await model.loader.ready()
            if models.reader:
                try:
                    await models.reader.loader.ready()
                except ModelError as error:
                    log.warning("Replaying without the reader, so fewer answers will be found. %s", error)
            await _open_rooms(store, engine, export, options.mode)
            off = [room.id for room in export.rooms.values() if await engine.restraint.is_off(room)]

            spool, total, done = Spool(store.db), 0, 0
            await spool.open()
            records = (Record(*found) for found in export.records())
            while batch := await asyncio.to_thread(lambda: list(islice(records, _BATCH))):
                total += await spool.add(batch)
            player = Player(config, store, engine, slack, export, clock, on_row, answers=options.answers, off=off)
            with store.journal.listening() as journal:
                async for record in spool.in_order():
                    await player.play(record, journal)
                    on_progress(Progress("Replaying", done := done + 1, total, "messages"))
                return await player.finish(journal)


async def _open_rooms(store: Store, engine: Engine, export: Export, mode: Mode | None) -> None:
    """As they were while people talked in them. Shadow mode drafts what reserved would say, so it plays as that."""
    export.rooms = {id_: replace(room, archived=False, joined=True) for id_, room in export.rooms.items()}
    await save_listings(store, export)
    for room in export.rooms.values():
        if room.kind is not RoomKind.DM:
            played = mode or (await engine.restraint.rules(room)).mode
            await store.restraints.change(
                room.id, "mode", Setting(Mode.RESERVED if played is Mode.SHADOW else played, "replay")
            )

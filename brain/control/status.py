"""What is connected, loaded and waiting."""

import os
from dataclasses import asdict
from typing import cast

from brain import __version__
from brain.control.api import ModelView, ProgressView, SlackView, StatusView
from brain.control.parts import Parts
from brain.core.values import SLACK, RoomKind
from brain.engine.ladder.habits import Habits
from brain.models.catalogue import Models
from brain.store.documents import DocumentState
from brain.surfaces.slack.payloads import stored_identity


async def status(parts: Parts) -> StatusView:
    store, models = parts.store, parts.models
    needed = [loader for loader in models.loaders if not (models.reader and loader is models.reader.loader)]
    faults = [*(parts.slack.faults if parts.slack else []), *(loader.fault for loader in needed)]
    if parts.config.memory.retention:
        await parts.engine.upkeep.retention.periods()  # a channel that it names may have turned up
    faults += parts.engine.upkeep.faults
    faults += await parts.engine.restraint.check()
    faults += parts.engine.shop.toolbox.faults
    documents = await store.documents.counts()
    return {
        "version": __version__,
        "home": str(parts.home.path),
        "running": parts.running,
        "pid": os.getpid() if parts.running else None,
        "slack": await _slack(parts),
        "models": model_views(models, running=parts.running),
        "messages": await store.messages.count(),
        "unindexed": await store.index.backlog_size(),
        "facts": await store.facts.count(),
        "documents": documents.get(DocumentState.READ, 0),
        "unreadable_documents": documents.get(DocumentState.UNREADABLE, 0),
        "inbox": await store.inbox.size(),
        "open_turns": len(await store.turns.open()),
        "outbox": await store.outbox.size(),
        "untriaged": await store.untriaged.size(),
        "investigations": len(await store.investigations.open()),
        "approvals": len(await store.approvals.waiting()),
        "jobs": len(await store.jobs.pending()),
        "faults": list(dict.fromkeys(filter(None, faults))),
        "notes": await _notes(parts),
    }


async def _notes(parts: Parts) -> list[str]:
    notes, space = [], await parts.store.index.space()
    await parts.engine.guidance.shelf.current()
    notes += parts.engine.shop.toolbox.notes
    if unused := parts.config.without_effect():
        notes.append(f"These settings have no effect in this version: {', '.join(unused)}.")
    if unknown := await Habits(parts.store, parts.config.triage).unknown():
        notes.append(f"These emoji in [triage] are neither standard nor the workspace's own: {', '.join(unknown)}.")
    if (reader := parts.models.reader) and reader.loader.fault:
        notes.append(f"Brain works without its reader, but misses more unprompted answers. {reader.loader.fault}")
    changed = space not in (None, parts.models.encoder.space)
    if changed or await parts.engine.indexer.rebuilding():
        when = "will be rebuilt at the next start or search" if changed else "are being rebuilt"
        notes.append(
            f"The encoder has changed to {parts.models.encoder.space}; vectors {when}, and keywords still work."
        )
    return notes


def model_views(models: Models, *, running: bool) -> list[ModelView]:
    views: list[ModelView] = []
    for listing, loader in zip(models.listings(), models.loaders, strict=True):
        installed = listing.installed
        at_rest = "on a server" if listing.url else "on disk" if installed else "not pulled"
        files = [installed.path, *installed.path.rglob("*")] if installed else []
        views.append(
            {
                "role": listing.role,
                "provider": listing.provider,
                "model": listing.model,
                "state": loader.state if running else at_rest,
                "path": str(installed.path) if installed else None,
                "bytes": sum(file.stat().st_size for file in files if file.is_file()) or None,
                "url": listing.url,
                "note": installed.note if installed else None,
                "progress": cast(ProgressView, asdict(loader.progress)) if loader.progress else None,
            }
        )
    return views


async def _slack(parts: Parts) -> SlackView:
    slack, rooms = parts.slack, await parts.store.directory.rooms()
    connected = bool(slack and slack.link.connected)
    live = "connected" if connected else "disconnected"
    return {
        "state": "off" if slack is None else live if parts.running else "configured",
        "connected": connected,
        "team": (await stored_identity(parts.store)).team or None,
        "channels": sum(room.surface == SLACK and room.joined and room.kind is not RoomKind.DM for room in rooms),
        "catching_up": bool(slack and slack.catch_up.busy),
    }

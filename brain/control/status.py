"""What is connected, loaded and waiting."""

import os
from dataclasses import asdict
from typing import cast

from brain import __version__
from brain.control.api import ModelView, ProgressView, SlackView, StatusView
from brain.control.mail_faults import mail_faults, mail_notes
from brain.control.parts import Parts
from brain.control.watch_api import SET_IN_FILE, LoadView, PulseView, RequestNotice
from brain.core.values import SLACK, RoomKind
from brain.engine.ladder.habits import Habits
from brain.models.catalogue import Models
from brain.models.loading import Loader
from brain.ops.backup_schedule import backup_faults
from brain.store.approvals import Approval
from brain.store.documents import DocumentState
from brain.surfaces.slack.payloads import stored_identity


async def status(parts: Parts) -> StatusView:
    store, models = parts.store, parts.models
    if parts.config.memory.retention:
        await parts.engine.upkeep.retention.periods()  # a channel that it names may have turned up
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
        "faults": await _faults(parts),
        "notes": await _notes(parts),
        "paused_at": await store.pause.since(),
    }


async def pulse(parts: Parts) -> PulseView:
    models, coming = parts.models, parts.engine.model_choice.coming
    loads = [
        _load_view(each.role, each.model, loader, fallback=bool(each.installed and each.installed.note))
        for each, loader in zip(models.listings(), models.loaders, strict=True)
    ]
    return {
        "paused_at": await parts.store.pause.since(),
        "slack": _link(parts),
        "models": loads + ([_load_view("next", coming.config.model, coming.loader)] if coming else []),
        "running": await parts.store.turn_history.count_running(),
        "requests": [await _notice(parts, approval) for approval in await parts.engine.approvals.waiting()],
        "faults": await _faults(parts),
        "demo": parts.demo,
    }


def _load_view(role: str, model: str, loader: Loader, *, fallback: bool = False) -> LoadView:
    if (progress := _progress(loader)) and progress["fallback"]:
        model, fallback = progress["fallback"], True
    return {"role": role, "model": model, "state": loader.state, "fallback": fallback, "progress": progress}


def _progress(loader: Loader) -> ProgressView | None:
    progress = loader.progress  # another thread sets it
    return cast(ProgressView, asdict(progress)) if progress else None


async def _notice(parts: Parts, approval: Approval) -> RequestNotice:
    card, room = await parts.engine.approvals.card(approval), approval.turn.question.channel
    label = (await parts.store.directory.room(room)).label
    return {"id": approval.id, "tool": card.tool, "asker": card.asker, "room": label}


async def _faults(parts: Parts) -> list[str]:
    models = parts.models
    needed = [loader for loader in models.loaders if not (models.reader and loader is models.reader.loader)]
    faults = [*(parts.slack.faults if parts.slack else []), *(loader.fault for loader in needed)]
    faults += models.server_faults
    faults += await backup_faults(parts.store)
    faults += [disk.fault for disk in await parts.disks.filling()]
    faults += parts.alerts.faults if parts.alerts else []
    faults += parts.engine.upkeep.faults
    faults += await parts.engine.restraint.check()
    faults += parts.engine.shop.toolbox.faults
    faults += parts.engine.roster.faults
    faults += mail_faults(parts)
    faults += [str(cap) for cap in await parts.engine.budgets.reached() if cap.is_spent]
    return list(dict.fromkeys(filter(None, faults)))


async def _notes(parts: Parts) -> list[str]:
    notes, space = [], await parts.store.index.space()
    await parts.engine.guidance.shelf.current()
    notes += parts.engine.shop.toolbox.notes
    if (set_by := await parts.engine.model_choice.set_by()) not in SET_IN_FILE:
        notes.append(f"The main model was set through {set_by}; `brain models use --default` goes back to the file's.")
    notes += await parts.engine.surfaces.local_only.notes()
    notes += [str(cap) for cap in await parts.engine.budgets.reached() if not cap.is_spent]
    notes += await mail_notes(parts)
    if parts.engine.roster:
        from brain.control import teaming  # late, for a stopped home's sake

        notes += await teaming.notes(parts)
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
                "progress": _progress(loader),
            }
        )
    return views


def _link(parts: Parts) -> str:
    if parts.slack is None:
        return "off"
    return "configured" if not parts.running else "connected" if parts.slack.link.connected else "disconnected"


async def _slack(parts: Parts) -> SlackView:
    slack, rooms = parts.slack, await parts.store.directory.rooms()
    return {
        "state": _link(parts),
        "connected": bool(slack and slack.link.connected),
        "team": (await stored_identity(parts.store)).team or None,
        "channels": sum(room.surface == SLACK and room.joined and room.kind is not RoomKind.DM for room in rooms),
        "catching_up": bool(slack and slack.catch_up.busy),
    }

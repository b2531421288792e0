"""The box's vital signs, its log, and the change of its main model."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from brain.control.parts import Parts
from brain.control.status import model_views
from brain.control.watch_api import MainModelView, ToolHealth, VitalsView
from brain.core.clock import DAY
from brain.core.errors import BrainError
from brain.core.log_lines import readable
from brain.store.calls import CallState

SAMPLE_SECONDS = 10
MAX_LOG_LINES = 5000

_SAMPLES, _CALLS, _HOURS = 120, 120, 24
_LOOKS_A_SAMPLE = 5
_LOG_BYTES = 2_000_000
_FAILED = (CallState.FAILED, CallState.UNKNOWN)


async def keep_sampling(parts: Parts) -> None:
    """Each sample is the worst of several looks."""
    while True:
        link, queue = 1.0, 0.0
        for _ in range(_LOOKS_A_SAMPLE):
            await asyncio.sleep(SAMPLE_SECONDS / _LOOKS_A_SAMPLE)
            link, queue = min(link, _link(parts)), max(queue, parts.engine.pacer.depth)
        parts.samples.append((link, queue))
        if len(parts.samples) >= _SAMPLES:
            parts.samples.popleft()


async def vitals(parts: Parts) -> VitalsView:
    await parts.engine.meter.flush()
    uses = await parts.store.model_calls.latest(_CALLS)
    hours = await parts.store.model_calls.by_hour(parts.clock.now(), _HOURS)
    samples = [*parts.samples, (_link(parts), parts.engine.pacer.depth)]
    return {
        "link": [link for link, _ in samples],
        "queue": [queue for _, queue in samples],
        "sample_seconds": SAMPLE_SECONDS,
        "tokens_a_second": [round(rate, 1) for use in uses if (rate := use.tokens_a_second)],
        "latency": [round(use.seconds, 3) for use in uses],
        "tokens": [tokens for tokens, _ in hours],
        "spend": [cost for _, cost in hours],
        "tools": await _tools(parts),
        "main_set_by": await parts.engine.model_choice.set_by(),
    }


async def logs(parts: Parts, lines: int) -> list[str]:
    if not 1 <= lines <= MAX_LOG_LINES:
        raise BrainError(f"From 1 to {MAX_LOG_LINES:,} lines can be shown; choose a number in that range.")
    return await asyncio.to_thread(_last_lines, parts.home.log, lines)


async def use_model(parts: Parts, settings: Mapping[str, object] | None, through: str) -> MainModelView:
    await parts.engine.model_choice.change(settings, through)
    return {**model_views(parts.models, running=parts.running)[0], "set_by": await parts.engine.model_choice.set_by()}


def _link(parts: Parts) -> float:
    return float(bool(parts.slack and parts.slack.link.connected))


async def _tools(parts: Parts) -> list[ToolHealth]:
    """It starts no app."""
    await parts.engine.tracer.flush()
    calls = await parts.store.traces.calls_since(parts.clock.now() - DAY)
    return [
        {
            "name": group.name,
            "state": getattr(group, "state", "off" if group.fault else "ready"),
            "fault": group.fault,
            "calls": sum(count for its_group, _, count in calls if its_group == group.name),
            "failures": sum(count for its_group, state, count in calls if its_group == group.name and state in _FAILED),
        }
        for group in parts.engine.shop.toolbox.groups
    ]


def _last_lines(path: Path, count: int) -> list[str]:
    lines = _tail(path, count)
    return lines if len(lines) == count else _tail(Path(f"{path}.1"), count - len(lines)) + lines


def _tail(path: Path, count: int) -> list[str]:
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
            lines = file.read().decode(errors="replace").splitlines()
    except FileNotFoundError:
        return []
    return [shown for line in lines[bool(start) :][-count:] for shown in readable(line)][-count:]

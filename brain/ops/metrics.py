"""`/metrics` for Prometheus, and `/health`. Every label is a word of Brain's own, and never a name or a text."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from brain.core.box_settings.watching import MetricsConfig
from brain.core.errors import BrainError, ConfigError
from brain.core.metering import Use
from brain.core.tasks import cancel_and_wait
from brain.ops.disk import Disk, DiskGauge
from brain.store.database_file import size_of
from brain.store.journal import Kind
from brain.store.store import Store

Status = Callable[[], Awaitable[Mapping[str, Any]]]

_ROLES = ("main", "encoder", "triage", "reader")
_QUEUES = ("inbox", "untriaged", "unindexed", "open_turns", "investigations", "approvals", "jobs", "outbox")
_CALL_SECONDS = (0.25, 0.5, 1, 2, 5, 10, 20, 40, 80, 160, 320)
_LAG_SECONDS = (0.005, 0.02, 0.05, 0.1, 0.25, 1, 5)
_TICK_SECONDS = 0.5
_PATIENCE_SECONDS = 5


class Metrics(Collector):
    def __init__(self, store: Store, status: Status, disks: DiskGauge, queue_depth: Callable[[], int]) -> None:
        self._store, self._status, self._disks, self._queue_depth = store, status, disks, queue_depth
        self._now: tuple[Mapping[str, Any], list[Disk]] = ({}, [])
        self._tokens: Counter[str] = Counter(prompt=0, completion=0)
        self._dollars = 0.0
        self._looking = asyncio.Lock()  # however many scrape, they take one reader of the store
        self._registry = registry = CollectorRegistry()
        self._calls = Histogram("brain_model_call_seconds", "Model calls.", buckets=_CALL_SECONDS, registry=registry)
        self._lag = Histogram("brain_loop_lag_seconds", "How late timers ran.", buckets=_LAG_SECONDS, registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)
        store.model_calls.on_added = self._count

    async def metrics(self, _: web.Request) -> web.Response:
        if await self._look() is None:
            raise web.HTTPServiceUnavailable(text="The database did not answer.\n")
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def health(self, _: web.Request) -> web.Response:
        """Any account on the box can ask, so it counts the faults and does not word them."""
        status = await self._look()
        faults = 1 if status is None else len(status["faults"])
        return web.json_response({"ok": not faults, "faults": faults}, status=503 if faults else 200)

    async def time_the_loop(self) -> None:
        while True:
            due = time.monotonic() + _TICK_SECONDS
            await asyncio.sleep(_TICK_SECONDS)
            self._lag.observe(max(time.monotonic() - due, 0))

    def collect(self) -> Iterator[Metric]:
        status, disks = self._now
        for name, about, value in (
            ("faults", "Faults that stand, as `brain status` lists them.", len(status["faults"])),
            ("paused", "1 while Brain is paused.", status["paused_at"] is not None),
            ("slack_connected", "1 while the link to Slack is up.", status["slack"]["connected"]),
            ("messages", "Messages stored.", status["messages"]),
            ("facts", "Facts stored.", status["facts"]),
            ("documents", "Documents read.", status["documents"]),
            ("database_bytes", "The database with its write-ahead log.", size_of(self._store.db.path)),
        ):
            yield GaugeMetricFamily(f"brain_{name}", about, float(value))
        ready: dict[str, float] = {}
        for model in status["models"]:
            role = model["role"] if model["role"] in _ROLES else "agent"
            ready[role] = ready.get(role, 0) + (model["state"] == "ready")
        waiting = {queue: status[queue] for queue in _QUEUES} | {"model": self._queue_depth()}
        entries = {kind.value: self._store.journal.counts[kind] for kind in Kind}
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        yield _by(gauge, "build_info", "Brain's version.", "version", {status["version"]: 1})
        yield _by(gauge, "models_ready", "Models that are ready.", "role", ready)
        yield _by(gauge, "waiting", "What waits at each stage.", "queue", waiting)
        yield _by(gauge, "disk_free_bytes", "Free space.", "holds", {disk.holds: disk.free for disk in disks})
        yield _by(counter, "journal_entries", "Decisions recorded since the start.", "kind", entries)
        yield _by(counter, "model_tokens", "Tokens read and written since the start.", "direction", self._tokens)
        yield counter("brain_model_spend_dollars", "Spend since the start, at the config's prices.", self._dollars)

    async def _look(self) -> Mapping[str, Any] | None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS), self._looking:
                self._now = (await self._status(), await self._disks.all())
        except (BrainError, TimeoutError):
            return None
        return self._now[0]

    def _count(self, use: Use) -> None:
        self._calls.observe(use.seconds)
        self._tokens.update(prompt=use.prompt_tokens, completion=use.completion_tokens)
        self._dollars += use.cost


def _by(
    kind: type[GaugeMetricFamily | CounterMetricFamily], name: str, about: str, label: str, values: Mapping[str, float]
) -> Metric:
    family = kind(f"brain_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


@asynccontextmanager
async def serving_metrics(config: MetricsConfig, metrics: Metrics) -> AsyncIterator[None]:
    app = web.Application()
    app.add_routes([web.get("/metrics", metrics.metrics), web.get("/health", metrics.health)])
    app.add_routes([web.get("/healthz", metrics.health)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    timing = asyncio.create_task(metrics.time_the_loop())
    try:
        try:
            await web.TCPSite(runner, config.host, config.port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "the address is not this box's"
            raise ConfigError(
                f"Could not serve metrics on {config.host}, port {config.port} ({cause}); "
                "change metrics.host or metrics.port."
            ) from error
        yield
    finally:
        await cancel_and_wait(timing)
        await runner.cleanup()

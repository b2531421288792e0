"""What watches a running service: alerts, probes of model servers, trimming, and metrics."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from brain.control.parts import Parts
from brain.control.status import status
from brain.core.home import SlackTokens
from brain.ops.alerts import Alerts
from brain.ops.probing import Prober
from brain.ops.tidying import keep_tidy
from brain.ops.troubles import Troubles


def alerts_of(parts: Parts, tokens: SlackTokens) -> Alerts | None:
    from brain.surfaces.slack.direct import dm_with  # slow to import, like all of Slack's

    config, store, engine = parts.config, parts.store, parts.engine
    if not (config.operators and config.alerts.enabled):
        return None
    troubles = Troubles(config, store, parts.models, engine, parts.disks)
    return Alerts(config, store, engine.surfaces, troubles, parts.disks, partial(dm_with, config.slack, tokens, store))


def watchers(parts: Parts) -> dict[str, Callable[[], Awaitable[None]]]:
    found: dict[str, Callable[[], Awaitable[None]]] = {
        "trimming of the journal": partial(keep_tidy, parts.config, parts.store, parts.clock)
    }
    if seconds := parts.config.alerts.probe_seconds:
        found["probing of model servers"] = Prober(parts.models, parts.engine.roster, seconds).run
    return found | ({"alerting of operators": parts.alerts.run} if parts.alerts else {})


@asynccontextmanager
async def measured(parts: Parts, *, demo: bool) -> AsyncIterator[None]:
    if demo or not parts.config.metrics.enabled:
        yield
        return
    from brain.ops.metrics import Metrics, serving_metrics

    metrics = Metrics(parts.store, partial(status, parts), parts.disks, lambda: parts.engine.pacer.depth)
    async with serving_metrics(parts.config.metrics, metrics):
        yield

"""Runs the checks in order. One that fails, however it fails, stops none of the others."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from brain.core.config import Config
from brain.core.config_file import load_config
from brain.core.errors import BrainError, ModelError, StoreError
from brain.core.home import Home
from brain.core.network import apply_network
from brain.core.tasks import in_daemon_thread, usable_cores
from brain.core.text import clean, one_line, plural
from brain.core.unpacked import with_unpacked
from brain.engine.model_choice import with_choice
from brain.models.catalogue import Models
from brain.ops.doctor import box
from brain.ops.doctor.advice import Speed, recommend
from brain.ops.doctor.finding import Finding, State, from_sentence
from brain.ops.doctor.mail import check_mail
from brain.ops.doctor.models import TooSlow, check_models, measure, weight_of
from brain.ops.doctor.slack import check_slack
from brain.ops.doctor.tools import check_sandbox, check_tools
from brain.store.migrations import MIGRATIONS

Status = Callable[[], Awaitable[Mapping[str, Any]]]

_NEED_THE_CONFIG = ("tokens", "scopes", "models", "speed", "tools")


class Examination:
    def __init__(self, home: Home, status: Status, *, running: bool, timed: bool = True) -> None:
        self._home, self._status, self._running, self._timed = home, status, running, timed
        self._config, self._has_config = Config(), False
        self._database_is_current = False
        self._load = os.getloadavg()[0]  # before the doctor adds its own
        self._found: list[Finding] = []

    async def findings(self) -> AsyncIterator[Finding]:
        home = self._home
        checks: dict[str, Callable[[], AsyncIterator[Finding]]] = {
            "config": self._check_config,
            "tokens": lambda: check_slack(home, self._config),
            "disk": self._check_disks,
            "database": self._check_database,
            "sandbox": lambda: check_sandbox(home, self._config),
            "tools": lambda: check_tools(home, self._config),
            "mail": lambda: check_mail(home, self._config),
            "models": self._check_models,
            "service": self._check_service,
        }
        for name, check in checks.items():
            if name in ("tokens", "tools", "mail") and not self._has_config:
                continue
            try:
                async for finding in check():
                    self._found.append(finding)
                    yield finding
            except BrainError as error:
                yield from_sentence(name, error, "See brain.log in the home.")
            except Exception as error:  # a broken box breaks things in ways that nobody listed
                detail = f"The check itself failed ({one_line(clean(repr(error)))})."
                yield Finding(name, State.FAULT, detail, "Check the permissions of the home and of the models.")

    async def _check_config(self) -> AsyncIterator[Finding]:
        path = self._home.config
        try:
            config = with_unpacked(load_config(path), self._home)
            apply_network(config, self._home)
        except BrainError as error:
            yield from_sentence("config", error, f"Correct {path}.")
            for name in _NEED_THE_CONFIG:  # the defaults would try hosts and models that the operator never chose
                yield Finding(name, State.SKIPPED, "It needs a config that can be read.")
            return
        self._config, self._has_config = config, True
        yield Finding("config", State.OK, f"{path} is valid." if path.exists() else "No file; the defaults hold.")

    async def _check_disks(self) -> AsyncIterator[Finding]:
        for finding in await in_daemon_thread(lambda: list(box.check_disks(self._home, self._config))):
            yield finding

    async def _check_database(self) -> AsyncIterator[Finding]:
        found = await in_daemon_thread(lambda: box.check_database(self._home.database))
        self._database_is_current = found.figures.get("format") == len(MIGRATIONS)
        yield found

    async def _check_models(self) -> AsyncIterator[Finding]:
        total, available = box.memory_bytes()
        if not self._has_config:
            yield box.check_memory(total, available, 0, running=self._running)
            yield recommend(total, None, "")
            return
        config = self._config
        with suppress(StoreError):
            config = await with_choice(config, self._home.database)
        models, speed = Models(config, self._home), None
        try:
            main, weights = models.listings()[0], sum(map(weight_of, models.listings()))
            yield box.check_memory(total, available, weights, running=self._running)
            has_room = bool(main.url) or box.needed_for(weight_of(main)) - box.OWN_BYTES <= available
            works, servers = True, main.url.split(", ") if main.url else []
            async for finding in check_models(config, models, load_main=has_room):
                works &= not (finding.state is State.FAULT and any(url in finding.detail for url in servers))
                yield finding
            if not (self._timed and has_room and works and (main.url or main.installed)) or models.main.loader.fault:
                why = "The main model does not work." if has_room else "There is no room now to load the model."
                yield Finding("speed", State.SKIPPED, why if self._timed else "It was not asked for.")
            else:
                try:
                    yield self._speed(main.model, speed := await measure(models))
                except ModelError as error:
                    yield from_sentence("speed", error, "Mend the model first.", State.WARNING)
                    if isinstance(error, TooSlow) and not main.url:
                        return  # by memory alone, the advice would be a model that is slower still
            yield recommend(total, speed, main.model)
        finally:
            await models.close()

    def _speed(self, model: str, speed: Speed) -> Finding:
        where = f"on {plural(usable_cores(), 'core')}" if speed.model_bytes else "on its server"
        detail = f"{model} reads {speed.reads:,.0f} and writes {speed.writes:,.1f} tokens a second {where}."
        if speed.model_bytes and self._load > usable_cores() / 2:
            detail += f" The box was busy (load {self._load:.1f}), so it can do better."
        figures: dict[str, float | str] = {"prompt_tokens_a_second": round(speed.reads, 1)}
        return Finding("speed", State.OK, detail, figures=figures | {"tokens_a_second": round(speed.writes, 1)})

    async def _check_service(self) -> AsyncIterator[Finding]:
        """What `brain status` knows beside. It is not asked where it would create or upgrade the database."""
        if not (self._running or (self._has_config and self._database_is_current)):
            yield Finding("service", State.SKIPPED, "It is not running.")
            return
        async with asyncio.timeout(60):
            status = await self._status()
        said = [finding.detail.split(",")[0] for finding in self._found if finding.state is State.FAULT]
        for fault in status["faults"]:
            found = from_sentence("service", fault, _remedy_for(fault))
            if found.detail.split(",")[0] not in said:
                yield found
        if status["paused_at"]:
            yield Finding("service", State.WARNING, "Brain is paused, and sends no alert.", "Run `brain resume`.")
        yield Finding(
            "service",
            State.OK,
            f"It is running, as process {status['pid']}." if status["running"] else "It is not running.",
        )


def _remedy_for(fault: str) -> str:
    if "daily budget" in fault:
        return "Wait for midnight, or raise that budget."
    if "backup" in fault:
        return "Remove the cause, and run `brain backup`."
    return "Correct what it names in config.toml, and restart Brain; brain.log may say more."

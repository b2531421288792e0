"""`brain agent run`: starts a client whenever its agent has work, one at a time."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from brain.control.bridge.client import Client, Show
from brain.control.bridge.credentials import credential_for
from brain.control.bridge.link import Link
from brain.control.bridge.profile import Profile
from brain.control.bridge.quarters import SOCKET, Quarters
from brain.control.bridge.terms import TERMS, WAIT_TOOL, socket_of
from brain.control.builder import AgentRunEvent, AgentRunOptions, Builder
from brain.control.door_api import BadCredential, DoorResult
from brain.control.guarded import serving_guarded
from brain.core.config_file import load_config
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.ports import no_progress
from brain.core.tasks import cancel_and_wait
from brain.tools.sandbox.walls import stand_in_user

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 5.0, 600.0
RECHECK_SECONDS = 5.0
OUT_OF_TIME = 124  # as timeout(1) has it
_WAIT_SECONDS = 30


@dataclass(frozen=True)
class Watcher:
    event: Callable[[AgentRunEvent], None]
    out: Show  # the client's stdout
    errors: Show  # its stderr, and passing faults


async def run_agent(builder: Builder, home: Home, options: AgentRunOptions, watcher: Watcher) -> int:
    """Only with `once` does it return: with the client's exit status."""
    profile = Profile(options, home, load_config(home.config))
    relay = _Relay(socket_of(home), partial(builder.door, home), profile.keys)
    credential, identity = await credential_for(options, home, relay, partial(builder.control, home, no_progress))
    quarters = Quarters(profile.root, credential, identity, stand_in_user() if options.sandbox else None)
    client = Client(profile, quarters, sandbox=options.sandbox)
    with quarters.occupied(profile.brain, profile.brain_variables, client.kit):
        await client.check()
        async with serving_guarded(relay, quarters.kit / SOCKET, TERMS):
            quarters.hand_over(quarters.kit / SOCKET)
            who: AgentRunEvent = {"agent": identity["agent"], "credential": identity["id"]}
            where: AgentRunEvent = {"folder": str(quarters.home), "sandbox": options.sandbox}
            watcher.event({"event": "ready", **who, "audience": identity["audience"], **where})
            return await _Shifts(relay, credential, client, options, watcher, who).run()


def pause_after(failures: int) -> float:
    return min(FIRST_PAUSE_SECONDS * 2.0 ** min(failures - 1, 20), LONGEST_PAUSE_SECONDS) if failures else 0


class _Relay(Link):
    """The client's way to Brain. So it needs no home, and no socket that a restart would replace."""

    deeds = 0

    async def call(self, *, credential: str, name: str, arguments: Mapping[str, Any]) -> DoorResult:
        if not self.reads:
            await self.tools(credential=credential)
        result = await super().call(credential=credential, name=name, arguments=arguments)
        self.deeds += not (result["failed"] or name == WAIT_TOOL or name in self.reads)
        return result


@dataclass
class _Shifts:
    relay: _Relay
    credential: str
    client: Client
    options: AgentRunOptions
    watcher: Watcher
    who: AgentRunEvent

    async def run(self) -> int:
        failures, at_once = 0, self.options.now
        await self._put_back()  # what a client had when the last `agent run` was ended
        while True:
            while not (at_once or await self._has_work(_WAIT_SECONDS)):
                failures = 0
            self.watcher.event({"event": "started", **self.who})
            at_once, began, deeds = False, time.monotonic(), self.relay.deeds
            status = await self._one_run()
            seconds = round(time.monotonic() - began, 1)
            had_work = await self._has_work(0)
            await self._put_back()
            if status != 0:
                outcome = "out_of_time" if status is None else "failed"
            elif had_work:  # which may be new, if the client has done anything
                outcome = "undone" if self.relay.deeds == deeds else "done"
            else:
                outcome = "undone" if await self._has_work(0) else "done"
            failures, status = 0 if outcome == "done" else failures + 1, OUT_OF_TIME if status is None else status
            pause = 0 if self.options.once else pause_after(failures)
            ending: AgentRunEvent = {"outcome": outcome, "status": status, "seconds": seconds, "pause": pause}
            self.watcher.event({"event": "ended", **self.who, **ending})
            if self.options.once:
                return status
            await asyncio.sleep(pause)

    async def _put_back(self) -> None:
        with suppress(BrainError):  # the next look for work meets the same fault, and tells of it
            await self.relay.put_back(credential=self.credential)

    async def _has_work(self, seconds: float) -> bool:
        try:
            return await self.relay.has_work(credential=self.credential, seconds=seconds)
        except BadCredential:
            raise
        except BrainError as error:  # a full disk or a config in mid-edit may pass
            self.watcher.errors(f"{error}\n")
            await asyncio.sleep(min(seconds, FIRST_PAUSE_SECONDS))
            return False

    async def _one_run(self) -> int | None:
        running = asyncio.create_task(self.client.run(self.options.seconds, self.watcher.out, self.watcher.errors))
        tasks = [running, asyncio.create_task(self._until_revoked())]
        try:
            return (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0].pop().result()
        finally:
            await cancel_and_wait(*tasks)

    async def _until_revoked(self) -> None:
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            await self._has_work(0)  # which also keeps the agent present while its model thinks

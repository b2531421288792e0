"""Stays connected to Slack, and commits each event to the inbox before acknowledging it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import asdict

from brain.core.config import Config
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.home import SlackTokens
from brain.core.ports import OnCommand, Payload
from brain.core.values import SLACK
from brain.store.journal import Kind
from brain.store.store import Store
from brain.surfaces.slack.api import SlackApi
from brain.surfaces.slack.cards import clicks_in
from brain.surfaces.slack.commands import answer_command
from brain.surfaces.slack.credentials import Credentials, check_bot_token, socket_url
from brain.surfaces.slack.payloads import IDENTITY_KEY
from brain.surfaces.slack.roster import Roster
from brain.surfaces.slack.socket import Connection

log = logging.getLogger(__name__)

_QUICK_RETRIES = 20
_SLOW_RETRY_SECONDS = 30.0
_SHARED_APP = (
    "Another program is connected with this Slack app's tokens, and takes a share of its events; "
    "stop it, or give it an app of its own."
)


class Link:
    def __init__(
        self,
        api: SlackApi,
        tokens: SlackTokens,
        config: Config,
        store: Store,
        roster: Roster,
        after_gap: Callable[[], None],
    ) -> None:
        self.credentials: Credentials | None = None
        self.on_command: OnCommand | None = None
        self.identified = asyncio.Event()
        self._api = api
        self._tokens = tokens
        self._config = config
        self._store = store
        self._roster = roster
        self._after_gap = after_gap
        self._url: str | None = None
        self._fault: str | None = None
        self._crowded_hellos = 1  # a first hello is believed; after a reconnect the old socket may still be counted
        self._shares_app = False
        self._connection: Connection | None = None

    @property
    def connected(self) -> bool:
        return self._roster.listening

    @property
    def faults(self) -> list[str]:
        warnings = self.credentials.warnings if self.credentials else []
        return [*filter(None, [self._fault, _SHARED_APP if self._shares_app else None]), *warnings]

    async def check(self) -> None:
        """Raises `Refused` for what only the operator can mend. Slack being out of reach is not that."""
        try:
            await self._prepare()
        except (TryLater, OutcomeUnknown) as error:
            await self._report(str(error))

    async def identify(self) -> None:
        credentials = await check_bot_token(self._api)
        await self._store.state.set(IDENTITY_KEY, asdict(credentials.identity))
        await self._roster.begin(credentials.identity)
        self.credentials = credentials
        self.identified.set()
        for warning in credentials.warnings:
            log.warning("%s", warning)

    async def run(self) -> None:
        failures = 0
        while True:
            pause = 0.0
            try:
                failures = 0 if await self._stay_connected() else failures + 1
            except (Refused, TryLater, OutcomeUnknown) as error:
                failures += _QUICK_RETRIES if isinstance(error, Refused) else 1
                pause = error.seconds if isinstance(error, TryLater) else 0
                await self._report(str(error))
            await asyncio.sleep(max(pause, 0.25 * (1 + failures) if failures < _QUICK_RETRIES else _SLOW_RETRY_SECONDS))

    async def _prepare(self) -> str:
        if self.credentials is None:
            await self.identify()
        self._url = self._url or await socket_url(self._api, self._tokens)
        return self._url

    async def _stay_connected(self) -> bool:
        """Says whether Slack greeted this connection."""
        url, self._url = await self._prepare(), None
        ping = self._config.slack.ping_seconds
        connection = self._connection = Connection(self._api, self._tokens.app, url, ping, self._hello, self._envelope)
        try:
            await connection.run()
        finally:
            self._roster.listening = False
        if connection.ending == "link_disabled":
            await self._report("Socket Mode is off for the Slack app; turn it on in the app's settings.")
        elif connection.ending not in ("warning", "refresh_requested"):
            await self._report("The link to Slack is down; Brain is reconnecting, and will read what it missed.")
        return connection.greeted

    async def _hello(self, frame: Payload) -> None:
        self._roster.listening, self._fault = True, None
        self._after_gap()
        crowded = frame.get("num_connections") not in (None, 0, 1)
        self._crowded_hellos = self._crowded_hellos + 1 if crowded else 0
        self._shares_app = self._crowded_hellos > 1
        if self._shares_app:
            log.warning(_SHARED_APP)
        connected = f"Connected to Slack ({self._roster.identity.team})."
        log.info("%s", connected)
        await self._store.journal.record(Kind.SYSTEM, connected)

    async def _envelope(self, frame: Payload) -> Payload | None:
        payload = frame.get("payload", frame)
        if frame.get("type") == "slash_commands" and isinstance(payload, dict):
            return await answer_command(self._store, payload, self._roster.identity.user_id, self.on_command)
        if frame.get("type") == "interactive" and isinstance(payload, dict):
            for click in clicks_in(payload):
                await self._store.inbox.put(SLACK, click)
        if frame.get("type") in ("events_api", "app_rate_limited") and isinstance(payload, dict):
            event = payload["event"] if isinstance(payload.get("event"), dict) else {}
            self._roster.glance_at(event)
            await self._store.inbox.put(SLACK, {key: value for key, value in payload.items() if key != "token"})
            if event.get("type") in ("app_uninstalled", "tokens_revoked"):
                await self._recheck_token()
        return None

    async def _recheck_token(self) -> None:
        self.credentials = None
        if self._connection:
            await self._connection.connect_to_new_endpoint()

    async def _report(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            log.warning("%s", fault)
            await self._store.journal.record(Kind.SYSTEM, fault)

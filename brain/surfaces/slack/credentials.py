"""Checks the two tokens and the app's scopes."""

import asyncio
from dataclasses import dataclass

from brain.core.config import SlackConfig
from brain.core.egress import Unlisted
from brain.core.errors import Refused, TryLater
from brain.core.home import SlackTokens
from brain.surfaces.slack.api import SlackApi, header, missing_scope
from brain.surfaces.slack.manifest import ESSENTIAL_SCOPES, USEFUL_SCOPES
from brain.surfaces.slack.payloads import Identity

_PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Credentials:
    identity: Identity
    scopes: frozenset[str] | None  # None where they cannot be read, as behind a proxy that drops the header

    @property
    def warnings(self) -> list[str]:
        lacking = [scope for scope in USEFUL_SCOPES if self.scopes is not None and scope not in self.scopes]
        lost = " or ".join(USEFUL_SCOPES[scope] for scope in lacking)
        return [str(missing_scope(", ".join(lacking), f", so Brain cannot {lost}"))] if lacking else []


async def check_tokens(config: SlackConfig, tokens: SlackTokens) -> Credentials:
    api = SlackApi(config, tokens)
    try:
        credentials = await check_bot_token(api)
        await socket_url(api, tokens)
    finally:
        await api.close()
    return credentials


async def check_bot_token(api: SlackApi) -> Credentials:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            response = await api.read("auth.test", patience=_PATIENCE_SECONDS / 2)
    except TimeoutError:
        raise _no_answer() from None
    scopes = frozenset((header(response, "x-oauth-scopes") or "").replace(",", " ").split()) or None
    if lacking := [scope for scope in ESSENTIAL_SCOPES if scopes and scope not in scopes]:
        raise missing_scope(", ".join(lacking))
    given = {key: str(response[key]) for key in Identity.__dataclass_fields__ if response.get(key)}
    return Credentials(Identity(**given), scopes)


async def socket_url(api: SlackApi, tokens: SlackTokens) -> str:
    """Also the only check of the app token: given a bad one, the SDK's `connect` would hang for ever."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            url = str((await api.call("apps.connections.open", app_token=tokens.app))["url"])
        api.admit_socket(url)
    except TimeoutError:
        raise _no_answer() from None
    except Unlisted as refusal:
        raise Refused(f"Slack's socket is out of reach, as {refusal}") from None
    except ValueError:
        raise TryLater("Slack gave no valid address for its socket; check slack.api_url.", 2) from None
    return url


def _no_answer() -> TryLater:
    return TryLater("Slack did not answer in time; check the network and slack.api_url.", 1)

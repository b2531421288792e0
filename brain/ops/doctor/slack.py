"""The checks of Slack's tokens and scopes."""

import re
from collections.abc import AsyncIterator

from brain.core.config import Config
from brain.core.errors import BrainError, Refused
from brain.core.home import Home, SlackTokens
from brain.ops.doctor.finding import Finding, State, from_sentence
from brain.surfaces.slack.credentials import check_tokens
from brain.surfaces.slack.manifest import ALL_SCOPES, USEFUL_SCOPES

_USER_ID = re.compile(r"[UW][A-Z0-9]{2,}")
_ADD = "Add it under OAuth & Permissions, and reinstall the app."


async def check_slack(home: Home, config: Config) -> AsyncIterator[Finding]:
    unchecked = Finding("scopes", State.SKIPPED, "They can be read only with working tokens.")
    try:
        tokens: SlackTokens | None = home.slack_tokens()
        found = await check_tokens(config.slack, tokens) if tokens else None
    except (BrainError, OSError) as error:
        of_scopes = isinstance(error, Refused) and error.code == "missing_scope"
        yield from_sentence("scopes" if of_scopes else "tokens", error, "Run `brain init` as the home's owner.")
        yield Finding("tokens", State.SKIPPED, "They are checked once that is mended.") if of_scopes else unchecked
        return
    if home.secrets.exists() and home.secrets.stat().st_mode & 0o077:
        yield Finding("tokens", State.WARNING, f"Others may read {home.secrets}.", f"Run `chmod 600 {home.secrets}`.")
    if found is None:
        yield Finding("tokens", State.SKIPPED, "There are none, so Slack is off; `brain init` connects it.")
        yield unchecked
        return
    yield Finding("tokens", State.OK, f"Slack accepts both, for {found.identity.team or 'the workspace'}.")
    if odd := [user for user in config.operators if not _USER_ID.fullmatch(user)]:
        remedy = "Use each one's member id, as in U012AB3CD, which Slack shows in their profile's menu."
        yield Finding("config", State.WARNING, f"These operators are no Slack user ids: {', '.join(odd)}.", remedy)
    elif not config.operators:
        yield Finding("config", State.WARNING, "Nobody gets alerts.", "List Slack user ids in `operators`.")
    if found.scopes is None:
        yield Finding("scopes", State.SKIPPED, "Slack's reply did not list them, as happens behind some proxies.")
        return
    needed = USEFUL_SCOPES | ({"im:write": "send alerts"} if config.operators and config.alerts.enabled else {})
    lacking = [scope for scope in ALL_SCOPES if scope not in found.scopes]
    for scope in (scope for scope in lacking if scope in needed):
        yield Finding("scopes", State.FAULT, f"The Slack app lacks {scope}, so Brain cannot {needed[scope]}.", _ADD)
    if further := [scope for scope in lacking if scope not in needed]:
        detail = f"The Slack app lacks {', '.join(further)}, which some features need."
        yield Finding("scopes", State.WARNING, detail, _ADD.replace(" it ", " them "))
    if not lacking:
        yield Finding("scopes", State.OK, f"The app has all {len(ALL_SCOPES)}.")

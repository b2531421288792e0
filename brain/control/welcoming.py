"""What a first run needs: whether it is one, and connecting Slack."""

import json

from brain.control.parts import Parts
from brain.control.watch_api import SlackSetUp, WelcomeView
from brain.core.config_file import start_in_shadow
from brain.core.home import SlackTokens
from brain.store.journal import Kind
from brain.surfaces.slack.manifest import manifest

_KEY = "welcomed"


async def welcome(parts: Parts) -> WelcomeView:
    store = parts.store
    in_use = parts.slack or await store.state.get(_KEY) or await store.journal.has_seen_a_message()
    return {
        "first_run": not in_use,
        "missing_models": any(not (each.installed or each.url) for each in parts.models.listings()[:2]),
        "manifest": json.dumps(manifest(parts.config.name), indent=2, ensure_ascii=False),
    }


async def end_welcome(parts: Parts) -> None:
    await parts.store.state.set(_KEY, True)


async def connect_slack(parts: Parts, bot_token: str, app_token: str) -> SlackSetUp:
    from brain.surfaces.slack.credentials import check_tokens  # slow to import

    found = await check_tokens(parts.config.slack, tokens := SlackTokens(bot_token.strip(), app_token.strip()))
    parts.home.store_slack_tokens(tokens)
    start_in_shadow(parts.home.config)
    await parts.store.journal.record(Kind.AUDIT, "The operator stored Slack's tokens.")
    return {"team": found.identity.team, "warnings": found.warnings}

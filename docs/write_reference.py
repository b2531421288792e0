"""Writes commands.md, settings.md and keys.md from the code. With --check, only says whether they are current."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

from brain.cli.main import app
from brain.core.agents import AgentConfig
from brain.core.config_file import settings
from brain.core.tool_settings.apps import AppConfig, OAuthConfig
from brain.tui.keys import KEYS

COMMANDS = """# Commands

Written by `make docs`. With `--json` a command prints one JSON object a line on stdout, and nothing else there.
A failure exits 1, with one sentence on stderr; a wrong use exits 2, with the usage. In `agent run`, put `--` before
COMMAND.

`status`, `ask`, `search`, `memory`, `retract`, `channels`,
`drafts`, `mark`, `why`, `approvals`, `tools`, `jobs`, `wakeups`, `turns`, `chat`, `skills`, `pause`, `resume`,
`logs`, `board`, `calendar`, `docs`, `mail`, `agent credentials` and `models use` go through the service if it is
running, and work without it if not.

| Command | Does |
|---|---|
{rows}

Without `--channel` or `--user`, `ask`, `search` and `memory` have the operator's view of everything, and each read of
private text is recorded in the journal. A command that asks first reads its answer from stdin.

A message has `channel`, `ts`, `room`, `author`, `text`, `file` and `place`. For a passage of a file the last two are
its name and its heading or page, and `ts` is that of the message that shared it, or when the file was written.

| Command | Its JSON fields |
|---|---|
| `ask` | `answer`, `sources`, `reason`, `model_calls`, `prompt_tokens` (all calls, cached or not), \
`completion_tokens`, `seconds`. A source is a message, with `url` |
| `search` | `query`, and `hits`: messages, with `score`. At most 1,000 |
| `memory facts`, `remember`, `correct` | A fact: `id`, `text`, `kind`, `told`, `at`, `scope`, `sources`, and \
`current`, which is null past a list's first 50 |
| `memory show` | A fact, with the messages `earlier`, `later` and `differing` |
| `memory about` | `names`, `person`, `facts`, `writers`, and `relations` of `subject`, `relation`, `target`, `source` |
| `memory documents` | `name`, `origin`, `channel`, `room`, `scope`, `state`, `cause`, `passages` |
| `memory distil` | `model_calls`, `facts`, `calls_left_today`, `waiting` |
| `memory forget` | `forgotten`, `messages`, `facts`, `more`, `documents_losing`, `documents_keeping` |
| `memory erase` | `person`, `name`, `messages`, `facts`, `naming`, `erased` |
| `memory retention` | `channel`, `name`, `days` (0 is for ever), `set_by`, `expired` |
| `retract` | `channel`, `ts`, `deleted`, `outcome` |
| `import` | `messages`, `new`, `rooms`, `people`, `warnings`, `seconds` |
| `status` | `version`, `home`, `running`, `pid`, `slack`, `models`, `messages`, `unindexed`, `facts`, `documents`, \
`unreadable_documents`, `inbox`, `open_turns`, `outbox`, `untriaged`, `investigations`, `approvals`, `jobs`, \
`paused_at`, `faults`, `notes` |
| `pause`, `resume` | `paused`, `paused_at`, `dropped` |
| `logs` | `line` |
| `models` | `role`, `provider`, `model`, `state`, `path`, `bytes`, `url`, `note`, `progress`, and after `use`, \
`set_by` |
| `channels list`, `join` | `channel`, `name`, `kind`, `joined`, and after `join`, `outcome` |
| `channels show`, `set` | The same, with each setting, `set_by` for each, `threshold`, `moved_by_thumbs`, \
`posts_this_hour` |
| `channels forecast` | `channel`, `name`, `days`, `messages`, `asked`, and `modes`, each with `posts`, `drafts`, \
`reactions`, `investigations` |
| `drafts`, `mark` | `id`, `question`, `draft`, `sources`, `mark` |
| `turns list`, `stop`, `steer` | `id`, `channel`, `ts`, `room`, `asker`, `request`, `cause`, `state`, `started_at`, \
`agent`, `woken_by`, \
`steps`, `most_steps`, `seconds`, `most_seconds`, `model_calls`, `prompt_tokens`, `completion_tokens`, `cost`, \
`hidden`, and while it runs `phase`, `tool`, `text`, `evidence` |
| `turns show` | The same, with `post`, `wiped`, and a `timeline` of `at`, `kind`, `title`, `text`, `messages`, \
`prompt_tokens`, `completion_tokens`, `seconds`, `cost` |
| `chat rooms`, `new` | `channel`, `name`, `kind`, `joined` |
| `chat read` | `ts`, `thread_ts`, `author`, `text`, `own`, `working`, `reactions`, `sources` |
| `chat channels`, `join`, `invite`, `leave`, `retire`, `do` | `reply` |
| `chat save` | `path` |
| `chat send`, `react` | `channel`, `ts`, and after `react`, `emoji` |
| `why` | `channel`, `ts`, `action`, `emoji`, `reason`, `invited`, `scores`, `mode`, `outcome` |
| `replay` | For every message: `channel`, `ts`, `action`, `emoji`, `reason`, `invited`, `scores`, `reply`, \
`thread_ts`, `verdict`, `spoke`, `outcome`, `sources`, `room`, `author`, `text`. See [Replay](replay.md) |
| `replay --summary` | `messages`, `passive`, `asked`, `nudges`, `reached_a_model`, \
`days`, `answers`, `warnings`, and \
`modes`, each with `posts`, `posts_a_day`, `reactions`, `reactions_a_day`, `investigations`, `posts_by_room` |
| `approvals list`, `approve`, `deny` | `id`, `tool`, `arguments`, `arguments_text`, `about`, `asker`, `user`, \
`channel`, `ts`, `room`, `turn`, `why`, `carries`, `asked_at`, `expires_at`, `state`, `outcome`, `reason` |
| `approvals grant`, `grants`, `revoke` | `tool`, `channel`, `room`, `until` |
| `tools list` | For each group: `name`, `summary`, `always`, `fault`, and `tools` of `name`, `description`, `ruling` |
| `jobs` | `id`, `kind`, `text`, `when`, `next_at`, `paused`, `owner`, `user`, `channel`, `room`, and `runs` of `at`, \
`outcome` |
| `wakeups` | `id`, `kind`, `text`, `author`, `channel`, `ts`, `room`, `next_at`, `stale_at`, `paused` |
| `agents list`, `set`, `pause`, `resume` | Each setting, `set_by`, `in_file`, `status`, the `turn`, `cause`, `room` \
and `request` that it is on, its open `turns`, and today's `tokens`, `cost`, `budget_share` |
| `agents notes` | `id`, `agent`, `sender` (empty for a note), `text`, `room`, `at`, `expires_at` |
| `agents activity` | `at`, `kind`, `agent`, `room`, `channel`, `ts`, `turn`, `what` |
| `agents remove`, `forget` | `removed` |
| `spend` | `name`, `calls`, `tokens`, `cost` |
| `skills list` | `name`, `description`, `folder` |
| `board`, `calendar`, `docs`, `mail` | See [the board](board.md#commands), \
[the calendar](calendar.md#commands-and-their-json), [documents](writing.md#commands) and [mail](mail.md#commands) |
| `agent credentials`, `agent run` | See [Credentials](credentials.md) and \
[Agents from outside](outside-agents.md#started-when-there-is-work) |
| `models pack`, `unpack` | See [Across the air gap](air-gap.md#packs) |
| `backup`, `restore`, `export` | See [Backups](backups.md#with---json) |
| `doctor` | For each finding: `check`, `state`, `ok`, `detail`, `remedy`, `figures` |
| `service install` | `path`, `unit`, `account`, `next`, `warnings` |
| `init` | `manifest`; then `team`, `scopes_known`, `warnings`, `stored` |
"""

SETTINGS = """# Settings

Written by `make docs`. Settings go in `config.toml` in Brain's home, and are read at start. Each has a default, so the
file may be missing. Keys may be in any letter case, and the file may be at most 256 kB. An unknown key is an error.

| Setting | Default | Meaning |
|---|---|---|
{rows}

`[models.triage]` and [a `fallback` table](models.md) take the keys of `[models.main]`. `[[tools.rules]]` is
described in [Approvals](approvals.md#rules). Each of [the agents](team.md) has a table `[[agents]]` of its own, and
each mailbox [one under `[mail.boxes]`](mail.md#a-mailboxs-settings).

| Environment variable | Meaning |
|---|---|
| `BRAIN_HOME` | Holds `config.toml`, `brain.db`, `secrets.env`, `brain.log`, two sockets, `skills/`, \
apps' `logins/`, outside agents' `credentials/`, the sandbox's `scratch/`, `backups/`, `erasures.db`, `reserve`, \
and the demo's home in `demo/`. By default `~/.local/share/brain` |
| `BRAIN_MODELS` | Model files, shared between homes. By default `~/.cache/brain/models` |
| `BRAIN_CACHE` | Where [the binary](binary.md#the-cache) unpacks itself |
| `SLACK_BOT_TOKEN`, `SLACK_APP_TOKEN` | Turn Slack on. They beat the tokens that `brain init` stored |
| `BRAIN_MAIL_PASSWORD_NAME` | A [mailbox](mail.md)'s password |
| `BRAIN_CREDENTIAL`, `BRAIN_CREDENTIAL_FILE`, `BRAIN_AGENT_SOCKET` | For [`brain mcp`](outside-agents.md#over-stdio) |
| `BRAIN_THEME` | `dark` or `light`. Unset, the TUI goes by `COLORFGBG`, and else is dark |
| `HTTPS_PROXY`, `NO_PROXY`, `HF_TOKEN`, `HF_ENDPOINT`, `NO_COLOR` | Their usual meanings |
"""

KEYS_PAGE = """# Keys

Written by `make docs`, for [the control room](control-room.md). `^k` is Ctrl+K. While you type, use a key that writes
nothing: F1 to F11, or one with Ctrl.
{sections}
"""


def command_rows(command: Any, path: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            yield from command_rows(inner, f"{path} {name}")
        if not command.invoke_without_command:
            return
    usage = [path]
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            usage.append(parameter.name.upper() if parameter.required else f"[{parameter.name.upper()}]")
        else:
            usage.append(f"[{parameter.opts[0]}{'' if parameter.is_flag else ' ' + parameter.name.upper()}]")
    yield f"| `{' '.join(usage)}` | {' '.join(command.help.split())} |"


def setting_rows() -> Iterator[str]:
    tables = (("mcp.NAME", AppConfig), ("mcp.NAME.oauth", OAuthConfig), ("agents", AgentConfig))
    of_tables = [(f"{table}.{key}", field) for table, model in tables for key, field in model.model_fields.items()]
    for name, field in (*settings(), *of_tables):
        if field.description and not name.startswith("models.triage"):
            value = None if field.is_required() else field.get_default(call_default_factory=True)
            default = "" if value is None else f"`{json.dumps(value)}`"
            yield f"| `{name}` | {default} | {field.description} |"


def key_lines() -> Iterator[str]:
    for scope, keys in KEYS.items():
        yield f"\n## {scope.capitalize()}\n\n| Key | Does |\n|---|---|"
        yield from (f"| {' '.join(f'`{name}`' for name in key.names)} | {key.does} |" for key in keys)


if __name__ == "__main__":
    pages = {
        "commands.md": COMMANDS.format(rows="\n".join(command_rows(typer.main.get_command(app), "brain"))),
        "settings.md": SETTINGS.format(rows="\n".join(setting_rows())),
        "keys.md": KEYS_PAGE.format(sections="\n".join(key_lines())),
    }
    for page, text in pages.items():
        path = Path(__file__).with_name(page)
        if "--check" not in sys.argv:
            path.write_text(text, "utf-8")
        elif path.read_text("utf-8") != text:
            sys.exit(f"{page} is out of date; run `make docs`.")

"""What the benchmarks share."""

import argparse
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brain.core.audience import OPERATOR
from brain.core.home import Home
from brain.core.values import Message
from brain.models.encoder import Encoder
from brain.store.store import Store
from brain.surfaces.slack.archive import json_files
from brain.surfaces.slack.export import Export
from brain.surfaces.slack.payloads import Identity
from tests.support.exports import write_folder
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, Slack

WORDS = "the deploy failed again on staging because a test for billing timed out so we rolled back".split()  # noqa: SIM905
PROGRESS = ("Still working", "My model is busy", "I'm busy")  # how the posts begin that are no answer yet


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=lambda path: Path(path).resolve(), help="the folder of benchmark data")
    return with_brain(parser)


def with_brain(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument(
        "--brain", type=shlex.split, default=[sys.executable, "-m", "brain"], help="the command to measure"
    )
    return parser


@contextmanager
def fresh_brain(executable: list[str]) -> Iterator[Command]:
    """In a home of its own, run from outside the checkout, with this user's models."""
    with tempfile.TemporaryDirectory(prefix="brain-bench-") as folder:
        yield Command(Home(Path(folder, "home"), Home.from_environment().models), executable)


def messages_in(export: Path) -> list[Message]:
    with json_files(export) as entries:
        return [message for batch in Export(export, entries, Identity()).batches() for message in batch.messages]


def write_workspace(folder: Path, people: dict[str, str], rooms: dict[str, list[dict[str, str]]]) -> None:
    """An export in which everybody is in every room. `people` are names by id, and `rooms` messages by name."""
    users = [{"id": id_, "team_id": "T1", "real_name": name} for id_, name in people.items()]
    channels = [{"id": f"C{room.upper()}", "name": room, "members": list(people)} for room in rooms]
    days = {f"{room}/2024-06-03.json": messages for room, messages in rooms.items()}
    write_folder(folder, {"users.json": users, "channels.json": channels} | days)


async def nearest_messages(store: Store, encoder: Encoder, text: str, count: int) -> list[Message]:
    """By vectors alone, the nearest first, as the baselines search."""
    vector = (await encoder.encode([text]))[0].tobytes()
    nearest = await store.index.by_vector(OPERATOR, vector, count)
    found = await store.index.messages(OPERATOR, nearest)
    return [found[id_] for id_ in sorted(found, key=lambda id_: -nearest[id_])]


def connect(brain: Command, slack: Slack) -> None:
    brain.configure(f'[slack]\napi_url = "{slack.api_url}"')
    brain.environment |= {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}


async def is_idle(brain: Command) -> bool:
    (status,) = (await brain("status", "--json")).objects
    assert not status["faults"], status["faults"]
    waiting = (
        any(status[key] for key in ("inbox", "untriaged", "unindexed", "open_turns", "outbox"))
        or status["slack"]["catching_up"]
    )
    return all(model["state"] == "ready" for model in status["models"]) and not waiting


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def megabytes(pid: int) -> float:
    """What is resident now."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

"""Recall on LoCoMo through `brain import` and `brain search`, beside plain vectors and plain BM25."""

import asyncio
import json
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pysqlite3

from bench.harness import arguments, fresh_brain, messages_in
from brain.core.config import Config
from brain.core.home import Home
from brain.core.values import Message
from brain.memory.terms import words
from brain.models.catalogue import Models
from brain.models.encoder import Encoder
from brain.store.index import match_expression

HITS = 50

Rankings = list[list[str]]  # for each question, the hits' timestamps


def write_one_channel(export: Path, channel: str, target: Path) -> None:
    with zipfile.ZipFile(export) as whole, zipfile.ZipFile(target, "w") as part:
        (listing,) = (room for room in json.loads(whole.read("channels.json")) if room["id"] == channel)
        part.writestr("channels.json", json.dumps([listing]))
        for name in whole.namelist():
            if name == "users.json" or name.startswith(f"{listing['name']}/"):
                part.writestr(name, whole.read(name))


async def by_brain(executable: list[str], export: Path, channel: str, questions: list[str]) -> Rankings:
    with fresh_brain(executable) as brain:
        part = brain.home.path.with_name("export.zip")
        write_one_channel(export, channel, part)
        assert (await brain("import", part, "--json")).objects
        lines = "".join(f"{question}\n" for question in questions).encode()
        found = (await brain("search", "--json", "-k", HITS, stdin=lines)).objects
    return [[hit["ts"] for hit in result["hits"]] for result in found]


def signed(message: Message) -> str:
    """The questions name the speakers, so both baselines do better with the author before the text."""
    return f"{message.author}: {message.text}"


async def by_vectors(encoder: Encoder, messages: list[Message], questions: list[str]) -> Rankings:
    similarities = await encoder.encode(questions) @ (await encoder.encode(list(map(signed, messages)))).T
    return [[messages[index].ts for index in np.argsort(-row)[:HITS]] for row in similarities]


def by_bm25(messages: list[Message], questions: list[str]) -> Rankings:
    with closing(pysqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE said USING fts5 (ts UNINDEXED, text, tokenize = 'porter unicode61')")
        db.executemany("INSERT INTO said VALUES (?, ?)", [(m.ts, signed(m)) for m in messages])
        best = "SELECT ts FROM said WHERE said MATCH ? ORDER BY rank LIMIT ?"
        return [[row[0] for row in db.execute(best, (match_expression(words(q)), HITS))] for q in questions]


def scores(conversation: dict[str, Any], rankings: Rankings) -> list[tuple[float, float, float]]:
    """For each question: message R@10, sitting Hit@1 and sitting R@5."""
    sitting_of, rows = conversation["sitting_of"], []
    for question, hits in zip(conversation["questions"], rankings, strict=True):
        evidence = set(question["evidence"])
        wanted, sittings = {sitting_of[ts] for ts in evidence}, list(dict.fromkeys(sitting_of[ts] for ts in hits))
        rows.append(
            (
                len(evidence.intersection(hits[:10])) / len(evidence),
                len(wanted.intersection(sittings[:1])),
                len(wanted.intersection(sittings[:5])) / len(wanted),
            )
        )
    return rows


def show(label: str, rows: list[tuple[float, float, float]]) -> None:
    print(f"{label:<34}" + "".join(f"{mean:>15.3f}" for mean in np.mean(rows, axis=0)), flush=True)


async def main() -> None:
    options, models = arguments(__doc__).parse_args(), Models(Config(), Home.from_environment())
    export, totals = options.data / "locomo.zip", {}
    everything = messages_in(export)
    print(f"{'':<34}{'message R@10':>15}{'sitting Hit@1':>15}{'sitting R@5':>15}")
    for number, line in enumerate((options.data / "locomo.jsonl").read_text().splitlines(), 1):
        conversation = json.loads(line)
        channel, questions = conversation["channel"], [asked["question"] for asked in conversation["questions"]]
        messages = [message for message in everything if message.channel == channel]
        found = {
            "baseline: plain vectors": await by_vectors(models.encoder, messages, questions),
            "baseline: plain BM25": by_bm25(messages, questions),
            "brain search": await by_brain(options.brain, export, channel, questions),
        }
        for label, rankings in found.items():
            totals.setdefault(label, []).extend(scores(conversation, rankings))
        show(f"conversation {number}, {len(questions)} questions", scores(conversation, found["brain search"]))
    for label, rows in totals.items():
        show(label, rows)
    await models.close()


if __name__ == "__main__":
    asyncio.run(main())

"""Sets the made-up facts of facts.toml among the messages of a real export."""

import json
import random
import re
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    ask: str
    answer: str
    wrong: str | None = None
    source: tuple[str, str] | None = None

    def is_right(self, text: str) -> bool:
        return bool(re.search(self.answer, text, re.I)) and not (self.wrong and re.search(self.wrong, text, re.I))


@dataclass(frozen=True)
class Cases:
    facts: list[Case]
    unanswerable: list[str]
    free: list[Case]


def plant(export: Path, folder: Path, which: str) -> Cases:
    """Unpacks the export into `folder`, with the facts in it as if its own people had said them."""
    cases = tomllib.loads(Path(__file__).with_name("facts.toml").read_text())[which]
    with zipfile.ZipFile(export) as archive:
        archive.extractall(folder)
    channels = {channel["name"]: channel for channel in json.loads((folder / "channels.json").read_text())}
    users = json.loads((folder / "users.json").read_text())
    chance, facts = random.Random(2), []

    def post(room: str, texts: list[str], by: str | None = None) -> str:
        day = chance.choice(sorted((folder / room).glob("*.json")))
        messages = json.loads(day.read_text())
        start = int(float(chance.choice(messages)["ts"])) + 1
        authors = chance.sample(channels[room]["members"], len(texts))
        if by:
            authors[-1] = f"UPLANTED{len(users)}"
            users.append({"id": authors[-1], "team_id": users[0]["team_id"], "real_name": by})
        stamps = [f"{start + 30 * n}.{chance.randrange(500_000, 999_999)}" for n in range(len(texts))]
        for text, author, ts in zip(texts, authors, stamps, strict=True):
            thread = {"thread_ts": stamps[0]} if len(texts) > 1 else {}
            messages.append({"type": "message", "user": author, "text": text, "ts": ts, **thread})
        day.write_text(json.dumps(sorted(messages, key=lambda message: float(message["ts"]))))
        return stamps[-1]

    for fact in cases["facts"]:
        ts = post(fact["room"], fact["said"], fact.get("by"))
        if "decoy" in fact:
            post(fact["room"], [fact["decoy"]])
        facts.append(Case(fact["ask"], fact["answer"], fact.get("wrong"), (channels[fact["room"]]["id"], ts)))
    (folder / "users.json").write_text(json.dumps(users))
    return Cases(facts, cases["unanswerable"], [Case(**case) for case in cases["free"]])

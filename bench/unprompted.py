"""Whether Brain speaks up when what was said answers a question, and only then: `brain replay --answers` on triples.

The baselines are given the nearest earlier message by vectors, and are credited with quoting it.
"""

import argparse
import asyncio
import random
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bench.harness import fresh_brain, with_brain, write_workspace
from brain.core.config import Config
from brain.core.errors import ModelError
from brain.core.home import Home
from brain.core.values import Message
from brain.engine.answering import Usage
from brain.engine.ladder.assessing import Scene
from brain.engine.ladder.second_opinion import written_scores
from brain.engine.ladder.talk import Talk
from brain.models.catalogue import Models

PEOPLE = ["Ada Obi", "Bruno Silva", "Chen Wei", "Dana Levi", "Emil Novak", "Farah Aziz"]
START, DAY = 1_717_400_000, 86_400


@dataclass(frozen=True)
class Asked:
    text: str
    ts: str
    answer: str | None  # what a right answer matches, if anything that was said answers it
    source: str


def write_export(folder: Path, triples: list[dict[str, str]]) -> list[Asked]:
    """All is said on the first days. Then come the questions, shuffled, 4 to 40 minutes apart, half in another room."""
    chance, rooms = random.Random(4), sorted({triple["room"] for triple in triples})
    said: dict[str, list[dict[str, str]]] = {room: [] for room in rooms}
    questions, asked, at = [], [], START

    def post(room: str, author: int, text: str) -> str:
        nonlocal at
        at += chance.randint(240, 2400)
        said[room].append({"type": "message", "user": f"U{author}", "text": text, "ts": f"{at}.000100"})
        return f"{at}.000100"

    for triple in triples:
        teller, *askers = chance.sample(range(len(PEOPLE)), 3)
        source = post(triple["room"], teller, triple["said"])
        questions += [(triple, askers[0], "answered", source), (triple, askers[1], "unanswered", source)]
    at += 3 * DAY
    for triple, asker, kind, source in chance.sample(questions, len(questions)):
        ts = post(chance.choice([triple["room"], chance.choice(rooms)]), asker, triple[kind])
        asked.append(Asked(triple[kind], ts, triple["answer"] if kind == "answered" else None, source))

    write_workspace(folder, {f"U{n}": name for n, name in enumerate(PEOPLE)}, said)
    return asked


def report(name: str, replies: dict[Asked, str | None]) -> None:
    first, second = ([q for q in replies if bool(q.answer) is kind] for kind in (True, False))
    right = sum(bool(re.search(q.answer or "", replies[q] or "", re.I)) for q in first if replies[q])
    wrong, needless = sum(bool(replies[q]) for q in first) - right, sum(bool(replies[q]) for q in second)
    print(
        f"{name}: right on {right} of {len(first)} ({right / len(first):.0%}), wrong on {wrong}; "
        f"speaks on {needless} of {len(second)} with no answer ({needless / len(second):.0%})",
        flush=True,
    )


async def baselines(triples: list[dict[str, str]], asked: list[Asked], sample: int) -> None:
    models = Models(Config(), Home.from_environment())
    said = [triple["said"] for triple in triples]
    nearest = (await models.encoder.encode([q.text for q in asked]) @ (await models.encoder.encode(said)).T).argmax(1)
    quotes = {question: said[index] for question, index in zip(asked, nearest, strict=True)}
    report("Baseline: has a question mark", {q: quote if "?" in q.text else None for q, quote in quotes.items()})

    replies, sources = {}, list(dict.fromkeys(question.source for question in asked))[:sample]
    for question in (each for each in asked if each.source in sources):
        scene = Scene(
            Message("", "2", "U2", "Bruno", question.text), [Message("", "1", "U1", "Ada", quotes[question])], Talk()
        )
        try:
            scores = await written_scores(models.main, scene, Usage())
            replies[question] = quotes[question] if min(scores.usefulness, scores.confidence) >= 50 else None
        except ModelError:
            replies[question] = None
    if replies:
        report("Baseline: the small model writes the scores", replies)
    await models.close()


async def main() -> None:
    parser = with_brain(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--set", default="held_out", help="which file of bench/triples")
    parser.add_argument("--sample", type=int, default=10, help="triples for the slow baseline")
    parser.add_argument("--no-model", action="store_true", help="only triage, and replay's estimate from the evidence")
    parser.add_argument("--show", action="store_true", help="print every miss and every needless post")
    options = parser.parse_args()
    triples = tomllib.loads(Path(__file__).with_name("triples").joinpath(f"{options.set}.toml").read_text())["triple"]
    with fresh_brain(options.brain) as brain:
        asked = write_export(export := brain.home.path.with_name("export"), triples)
        replayed = await brain("replay", export, "--json", *([] if options.no_model else ["--answers"]))
    rows = {row["ts"]: row for row in replayed.objects if row["ts"]}
    lost = Counter(rows[q.ts]["reason"] for q in asked if q.answer and rows[q.ts]["action"] in ("PASS", "ACK"))
    print(f"Lost in triage, of those with an answer: {dict(lost)}")
    print(f"Posts on the statements themselves: {sum(rows[ts]['spoke'] for ts in {q.source for q in asked})}")
    if options.no_model:
        for kind in (True, False):
            print(f"Estimated to speak, {kind=}: {sum(rows[q.ts]['spoke'] for q in asked if bool(q.answer) is kind)}")
    else:
        report("Brain", {q: (rows[q.ts]["reply"] or "").partition("\n\nSources:")[0] or None for q in asked})
        cited = sum(q.source in [s["ts"] for s in rows[q.ts]["sources"]] for q in asked if q.answer)
        print(f"Cites the message that holds the answer: {cited}")
    for question in asked if options.show else ():
        row = rows[question.ts]
        if not re.search(question.answer, row["reply"] or "", re.I) if question.answer else row["spoke"]:
            print(f"{question.answer!r} | {question.text} | {row['outcome'] or row['reason']} | {row['reply']!r}")
    await baselines(triples, asked, 0 if options.no_model else options.sample)


if __name__ == "__main__":
    asyncio.run(main())

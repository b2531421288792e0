"""How often Brain speaks up in real chat: `brain replay --answers` on Gitter, with every post printed to be read."""

import asyncio
import json

import numpy as np

from bench.harness import arguments, fresh_brain
from brain.core.restraint import Mode
from brain.core.scores import Scores
from brain.engine.ladder.evaluator import Circumstances, is_unclear


async def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--export", default="gitter.zip")
    parser.add_argument("--no-model", action="store_true", help="only replay's estimate from the evidence")
    options = parser.parse_args()
    with fresh_brain(options.brain) as brain:
        replayed = await brain(
            "replay", options.data / options.export, "--json", *([] if options.no_model else ["--answers"])
        )
    rows = [row for row in replayed.objects if row["ts"]]
    nudges = [row for row in replayed.objects if not row["ts"]]
    said = {(row["channel"], row["ts"]): row["text"] for row in rows}
    passive = [row for row in rows if row["verdict"] == "passive"]
    for row in (*passive, *nudges):
        if row["spoke"]:
            sources = [said.get((source["channel"], source["ts"])) for source in row["sources"]]
            print(f"{row['room']} {row['text']!r}\n  -> {row['reply']!r}\n  from {sources}")
        elif row["emoji"]:
            print(f"{row['room']} {row['text']!r}\n  -> :{row['emoji']}:")
    print(replayed.err[replayed.err.find(f"{len(rows):,} messages on") :])

    labels = map(json.loads, (options.data / options.export).with_suffix(".jsonl").read_text().splitlines())
    kinds = {(label["channel"], label["ts"]): label["kind"] for label in labels}
    openers, replies = (
        np.array([row["invited"] for row in rows if kinds.get((row["channel"], row["ts"])) in wanted])
        for wanted in (["opener"], ["reply", "later"])
    )
    print(
        "Openers caught by these rows' `invited`, at 5%:"
        f" {(openers > np.quantile(replies, 0.95, method='higher')).mean():.1%}"
    )
    unclear = sum(is_unclear(Scores(**row["scores"]), Circumstances(), Mode.RESERVED) for row in passive)
    print(f"Unclear, and so for a triage model if there is one: {unclear} ({unclear / len(passive):.1%})")
    for name, count in (
        ("Posts", sum(row["spoke"] for row in passive)),
        ("Nudges", len(nudges)),
        ("Reactions", sum(bool(row["emoji"]) for row in passive)),
        ("Baseline: has a question mark", sum("?" in row["text"] for row in rows)),
    ):
        print(f"{name}: {count}, or {1000 * count / len(rows):.1f} for each 1,000 messages")


if __name__ == "__main__":
    asyncio.run(main())

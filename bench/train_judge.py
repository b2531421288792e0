"""Fits brain/memory/judge.toml on the tuning sets of changes.toml, and checks it on each set left out in turn.

The pairs are those that Brain itself weighs while it answers each case's question among the Gitter messages.
"""

import asyncio
import json
import random
import re
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bench.changes import TUNING_SETS, plant
from bench.fitting import fit_logistic
from bench.harness import arguments, fresh_brain
from brain.app import assemble
from brain.core.audience import OPERATOR
from brain.core.clock import DAY
from brain.core.config import Config
from brain.core.values import Message
from brain.engine.evidence import Evidence
from brain.memory import judge
from brain.memory.matters import LIKELY, Matter
from brain.memory.statements import Statement

# Said of the same subject, and no answer to its question.
ASIDES = """{} now has its own channel | I updated the docs on {} | thanks to Robin for sorting out {} | {} is a mess
{} came up in the retro again | we now have a checklist for {} | Robin wrote a new guide to {} | {} now needs a ticket
{} was discussed with Legal | I moved my notes on {} to the wiki | {} got good feedback from Robin
{} is now part of the onboarding | the slides on {} are in the drive | Robin has 3 open questions on {}
we talked about {} on Monday | {} saved us 2 hours last week | {} is now tracked in the handbook"""
PENALTY = 0.3


async def pairs_of(data: Path, executable: list[str], which: str) -> list[tuple[dict[str, float], bool]]:
    rows, chance = {}, random.Random(5)
    with fresh_brain(executable) as brain:
        export = brain.home.path.with_name("export")
        planted = plant(data / "gitter.zip", export, which)
        assert (await brain("import", export)).code == 0
        cases = [*planted.changed, *planted.conflicts]
        case_of = {f"{at:.6f}": n for n, case in enumerate(cases) for at in case["at"][: len(case["said"])]}

        def judged(matter: Matter, older: Statement, newer: Statement) -> bool:
            first, second = (case_of.get(statement.message.ts) for statement in (older, newer))
            same = first is not None and first == second
            if (signs := judge.signs_of(matter, older, newer)) and (not same or first == asking):
                rows[asking, older.message.ts, newer.message.ts] = (signs, same)
            return same

        async with assemble(brain.home, Config()) as parts:
            for case in planted.changed:
                said = await parts.store.db.read(
                    "SELECT channel, user FROM messages WHERE ts = ?", (f"{case['at'][0]:.6f}",)
                )
                subject = " ".join(Statement(case["said"][0], Message("", "0", "", "", "")).topic)
                for n, aside in enumerate(chance.sample(re.split(r" \| |\n", ASIDES), 2) if subject else ()):
                    ts, user = f"{case['at'][0] + (n + chance.random()) * 9 * DAY:.6f}", [said[0][1], "UOTHER"][n]
                    await parts.store.messages.save(Message(said[0][0], ts, user, user, aside.format(subject)))
            await parts.catch_up()
            evidence = Evidence(parts.store, parts.engine.recall, parts.models.encoder, "Brain")
            with patch.multiple(Matter, is_likely=judged, includes=lambda *_: False):
                for asking, case in enumerate(cases):  # noqa: B007 (`judged` reads it)
                    await evidence.find(OPERATOR, case["ask"], [], 5)
    return list(rows.values())


async def main() -> None:
    options = arguments(__doc__).parse_args()
    sets = [await pairs_of(options.data, options.brain, which) for which in TUNING_SETS]
    names = list(sets[0][0][0])
    features = [np.array([[1.0, *(signs[name] for name in names)] for signs, _ in rows]) for rows in sets]
    labels = [np.array([same for _, same in rows], float) for rows in sets]
    for out, which in enumerate(TUNING_SETS):
        weights = fit_logistic(*(np.concatenate(each[:out] + each[out + 1 :]) for each in (features, labels)), PENALTY)
        taken, same = 1 / (1 + np.exp(-features[out] @ weights)) >= LIKELY, labels[out] == 1
        print(
            f"{which} left out: takes {(taken & same).sum()} of {same.sum()} true pairs, and"
            f" {(taken & ~same).sum()} of {(~same).sum()} others"
        )
    weights = fit_logistic(np.concatenate(features), np.concatenate(labels), PENALTY)
    lines = [
        f"{name} = {json.dumps(round(weight, 2))}"
        for name, weight in zip(["bias", *names], weights.tolist(), strict=True)
    ]
    Path(judge.__file__).with_suffix(".toml").write_text("\n".join(["# Written by bench/train_judge.py.", *lines, ""]))


if __name__ == "__main__":
    asyncio.run(main())

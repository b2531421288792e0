"""Fits brain/engine/unprompted/answerhood.toml, and checks it on each workspace left out in turn.

The bars are chosen on those same checks. The workspaces are the files of bench/triples, and two of public chat.
Memory holds only what was said before each question. Every note recalled for a conversation's opener counts as no
answer, which is true of nearly all.
"""

import argparse
import asyncio
import hashlib
import json
import pickle
import random
import tempfile
import time
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
import platformdirs
import tomlkit

from bench.fitting import fit_logistic
from bench.harness import messages_in
from brain.app import assemble
from brain.core.audience import OPERATOR, Audience
from brain.core.clock import DAY
from brain.core.config import Config
from brain.core.home import Home
from brain.core.values import Message, Room, RoomKind
from brain.engine.context import ContextLoader, Question
from brain.engine.evidence import Evidence
from brain.engine.notes import Note, Role
from brain.engine.unprompted import answerhood
from brain.engine.unprompted.answerhood import Heads, Prospect
from brain.engine.unprompted.answerhood_signs import READ, Signs, signs_of_each
from brain.engine.unprompted.core_question import asks_something, core_question, question_in_setting, recall_query
from brain.engine.unprompted.inquiry_evidence import LOOSEST_FIT, is_stale, usable
from brain.engine.unprompted.inquiry_prompts import DECLINING, extracting
from brain.engine.wording import Intent
from brain.models.catalogue import Models
from brain.models.chat import Odds, Request

TRIPLES = Path(__file__).with_name("triples")
CHATS = ("gitter", "irc-dev")
START = 1.7e9
PENALTY = 0.5
CHAT_WEIGHT = 3  # a needless message among real talk costs more than one on a made-up near miss

BEARING = """alike_in_setting told_alike words_unmet name_unmet kind_offered thing_offered kind_missing wants_way
new_value not_asked loose_reply carries_on of_oneself to_somebody tentative in_trouble ahead"""
ANSWERING = """alike_in_setting weakest_word unmet_near_note note_used_up name_unmet kind_offered thing_offered
kind_missing kind_unworded"""
BARS = {
    "hopeful_bearing": -1.5,
    "hopeful_answering": -3.0,
    "likely_bearing": 1.5,
    "likely_answering": 0.8,
    "speaking": 0.0,
}


@dataclass(frozen=True)
class Case:
    workspace: str
    asked: Message
    said: Message | None = None  # on the same subject; None in public chat
    answered: bool = False
    counterweight: bool = False
    notes: tuple[Note, ...] = ()
    signs: tuple[Signs, ...] = ()

    def is_subject(self, note: Note) -> bool:
        return any(line.message == self.said for line in note.lines)

    def is_answer(self, note: Note) -> bool:
        return self.answered and self.is_subject(note)


@dataclass(frozen=True)
class Finding:
    case: Case
    note: Note
    prospect: Prospect

    @property
    def request(self) -> Request:
        return extracting(self.note, question_in_setting(self.case.asked.text))


def made_up(path: Path) -> tuple[list[Message], list[Case]]:
    triples = tomllib.loads(path.read_text())["triple"]
    further = {pair["said"]: pair for pair in tomllib.loads((TRIPLES / "counterweights.toml").read_text())["pair"]}
    said = [
        Message(t["room"], f"{START + n * 1800:.6f}", f"U{n % 7}", "Robin", t["said"]) for n, t in enumerate(triples)
    ]
    pairs = [(triple, message, False) for triple, message in zip(triples, said, strict=True)]
    pairs += [(further[message.text], message, True) for message in said if message.text in further]
    questions = [(pair[key], key == "answered", *rest) for pair, *rest in pairs for key in ("answered", "unanswered")]
    random.Random(1).shuffle(questions)
    cases = []
    for n, (text, answered, message, counterweight) in enumerate(questions):
        asked = Message(message.channel, f"{START + 3 * DAY + n * 2000:.6f}", f"A{n % 7}", "Sam", text)
        cases.append(Case(path.stem, asked, message, answered, counterweight))
    return [*said, *(case.asked for case in cases)], cases


def public(data: Path, name: str) -> tuple[list[Message], list[Case]]:
    labels = map(json.loads, (data / f"{name}.jsonl").read_text().splitlines())
    openers = {(label["channel"], label["ts"]) for label in labels if label["kind"] == "opener"}
    messages = messages_in(data / f"{name}.zip")
    return messages, [Case(name, message) for message in messages if message.key in openers]


async def everything() -> Audience:
    return OPERATOR


async def recalled(messages: Sequence[Message], cases: Sequence[Case]) -> dict[Message, list[Note]]:
    asked, found, unsaved = {case.asked for case in cases}, {}, []
    with tempfile.TemporaryDirectory(prefix="brain-bench-") as folder:
        async with assemble(Home(Path(folder), Home.from_environment().models), Config()) as parts:
            store, engine = parts.store, parts.engine
            await store.directory.save_rooms(Room(id_, id_, RoomKind.PUBLIC) for id_ in {m.channel for m in messages})
            evidence = Evidence(store, engine.recall, parts.models.encoder, "Brain")
            loader = ContextLoader(store, engine.surfaces, evidence, "Brain")
            for message in sorted(messages, key=lambda message: message.at):
                unsaved.append(message)
                if message in asked:
                    await store.messages.save_many(unsaved)
                    await engine.indexer.drain()
                    unsaved.clear()
                    question = Question(
                        message.text, everything, message.author, message.channel, message, least_fit=LOOSEST_FIT
                    )
                    query = recall_query(core_question(message.text))
                    found[message] = (await loader.load(question, query, Intent.QUESTION)).notes
    return found


async def all_cases(data: Path, cache: Path, models: Models) -> list[Case]:
    workspaces = [*map(made_up, sorted(TRIPLES.glob("tuning_*.toml"))), *(public(data, name) for name in CHATS)]
    done = []
    for messages, cases in workspaces:
        kept = cache / f"{cases[0].workspace}.pickle"
        if not kept.exists():
            kept.write_bytes(pickle.dumps(await recalled(messages, cases)))
        found = pickle.loads(kept.read_bytes())
        for case in cases:
            core, setting = core_question(case.asked.text), question_in_setting(case.asked.text)
            notes = usable(found[case.asked], core, case.asked) if asks_something(core) else []
            signs = await signs_of_each(models.encoder, core, setting, notes, models.reader)
            done.append(replace(case, notes=tuple(notes), signs=tuple(signs)))
    return done


def fit(rows: Sequence[tuple[Signs, bool, float]], names: Sequence[str]) -> dict[str, float]:
    """On rows of signs, label and weight."""
    features = np.array([[1.0, *(signs[name] for name in names)] for signs, _, _ in rows])
    labels, counts = np.array([row[1:] for row in rows], float).T
    weights = fit_logistic(features, labels, PENALTY, counts)
    return dict(zip(["bias", *names], weights.round(2).tolist(), strict=True))


def first_stage(cases: Sequence[Case], further: Sequence[str]) -> Heads:
    pairs = [(case, note, signs) for case in cases for note, signs in zip(case.notes, case.signs, strict=True)]
    bearing = [(signs, c.is_answer(note), 1) for c, note, signs in pairs if c.answered or not c.is_subject(note)]
    answering = [(signs, c.answered, 1) for c, note, signs in pairs if c.is_subject(note)]
    return Heads(fit(bearing, [*BEARING.split(), *further]), fit(answering, [*ANSWERING.split(), *further]), {}, BARS)


def hopeful(heads: Heads, cases: Sequence[Case]) -> list[Finding]:
    findings = []
    for case in cases:
        each = [Finding(case, note, heads.prospect(signs)) for note, signs in zip(case.notes, case.signs, strict=True)]
        best = max(each, key=lambda finding: finding.prospect.bearing, default=None)
        if best and heads.is_hopeful(best.prospect) and Role.DIFFERING not in (best.note.role, case.notes[0].role):
            findings += [] if is_stale(best.note, core_question(case.asked.text), case.asked.at) else [best]
    return findings


class KeptOdds:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._kept = json.loads(path.read_text()) if path.exists() else {}

    def of(self, finding: Finding) -> Odds | None:
        kept = self._kept.get(self._key(finding))
        return kept and Odds(*kept)

    async def add(self, models: Models, findings: Sequence[Finding], seconds: float) -> None:
        """Chat first, and then note by note in a seeded order, so that what there is time for is a fair sample."""
        deadline = time.monotonic() + seconds
        for finding in sorted(
            findings, key=lambda f: (bool(f.case.said), random.Random(f.note.lines[0].text).random())
        ):
            if not self.of(finding) and time.monotonic() < deadline:
                self._kept[self._key(finding)] = astuple(await models.main.odds_against(finding.request, DECLINING))
                self._path.write_text(json.dumps(self._kept))

    @staticmethod
    def _key(finding: Finding) -> str:
        return hashlib.sha256(repr(finding.request.messages).encode()).hexdigest()


def with_verdict(heads: Heads, findings: Sequence[Finding], odds: KeptOdds) -> Heads:
    rows = [
        (f.prospect.signs(known), f.case.is_answer(f.note), 1 if f.case.said else CHAT_WEIGHT)
        for f in findings
        if (known := odds.of(f))
    ]
    return replace(heads, verdict=fit(rows, list(rows[0][0])))


def report(cases: Sequence[Case], left_out: Sequence[tuple[Finding, Heads]], odds: KeptOdds) -> None:
    groups: dict[str, Callable[[Case], bool]] = {
        "answered": lambda case: case.answered and not case.counterweight,
        "unanswered": lambda case: bool(case.said) and not case.answered and not case.counterweight,
        "answered, in the note's words": lambda case: case.answered and case.counterweight,
        "unanswered, reworded": lambda case: not case.answered and case.counterweight,
        **{name: lambda case, name=name: case.workspace == name for name in CHATS},
    }
    for name, belongs in groups.items():
        total = sum(map(belongs, cases))
        found = [(f, h) for f, h in left_out if belongs(f.case) and (f.case.is_answer(f.note) or not f.case.answered)]
        spoken = [heads.margin(f.prospect, known) >= 0 for f, heads in found if (known := odds.of(f))]
        likely = sum(heads.is_likely(f.prospect) for f, heads in found)
        print(
            f"{name}: of {total}, {len(found) / total:.1%} are worth a call and {likely / total:.1%} likely;"
            f" the verdict passes {sum(spoken)} of the {len(spoken)} put to the model,"
            f" which makes {sum(spoken) / (len(spoken) or 1) * len(found) / total:.1%}"
        )


async def checked_heads(
    cases: Sequence[Case], further: Sequence[str], models: Models, odds: KeptOdds, seconds: float
) -> Heads:
    names = list(dict.fromkeys(case.workspace for case in cases))
    folds = {name: first_stage([case for case in cases if case.workspace != name], further) for name in names}
    findings = [f for name in names for f in hopeful(folds[name], [c for c in cases if c.workspace == name])]
    await odds.add(models, findings, seconds)
    for name in names:
        folds[name] = with_verdict(folds[name], [f for f in findings if f.case.workspace != name], odds)
    report(cases, [(finding, folds[finding.case.workspace]) for finding in findings], odds)
    return with_verdict(first_stage(cases, further), findings, odds)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--cache", type=Path, default=platformdirs.user_cache_path("brain-bench") / "answerhood")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="for the language model, for each variant")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    models, odds = Models(Config(), Home.from_environment()), KeptOdds(options.cache / "odds.json")
    cases = await all_cases(options.data, options.cache, models)
    fitted = {}
    for variant, further in (("with_reader", [READ]), ("without_reader", [])):
        print(f"[{variant}]")
        fitted[variant] = vars(await checked_heads(cases, further, models, odds, options.minutes * 60))
    await models.close()
    weights = tomlkit.dumps(fitted)
    Path(answerhood.__file__).with_suffix(".toml").write_text(f"# Written by bench/train_answerhood.py.\n\n{weights}")


if __name__ == "__main__":
    asyncio.run(main())

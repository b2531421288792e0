"""How likely two statements are to answer one question differently: a logistic head over the signs of it.

`bench/train_judge.py` fits the weights, on model-labelled cases and the default encoder.
"""

import math
import tomllib
from collections.abc import Mapping
from importlib.resources import files

from brain.memory.comparison import MOST_ASIDE, Comparison
from brain.memory.cues import REPLACING, adds_to
from brain.memory.particulars import NAME, NUMBER
from brain.memory.statements import Statement
from brain.memory.terms import STOPWORDS, stems, terms, words

_WEIGHTS: dict[str, float] = tomllib.loads(files(__package__).joinpath("judge.toml").read_text("utf-8"))


def likelihood(signs: Mapping[str, float]) -> float:
    odds = _WEIGHTS["bias"] + sum(_WEIGHTS.get(name, 0) * value for name, value in signs.items())
    return 1 / (1 + math.exp(-odds))


def signs_of(matter: Comparison, older: Statement, newer: Statement) -> dict[str, float]:
    """Empty for a pair that no sign could make rivals."""
    was, now, subject, alike = matter.answers_in(older), matter.answers_in(newer), matter.subject, matter.likeness
    figures = [values.keys() - {NAME} for values in (was, now)]
    comparable = figures[0] & figures[1] or (all(figures) and NUMBER in figures[0] | figures[1]) or not figures[0]
    settled = not (older.passing or newer.passing or (matter.an_event and not newer.changes))
    if (
        not (matter.encoded and comparable and settled and matter.differ(older, newer))
        or (adds_to(newer.text) and not newer.changes)
        or (matter.many_answers and not (newer.changes and figures[0]))
    ):
        return {}
    if any(subject.is_another(each) or matter.aside(each) > MOST_ASIDE + 2 for each in (older, newer)):
        return {}
    old, new = older.message, newer.message
    topic, words_kept = (
        subject.matches(older.topic, newer.terms) or [0.0],
        subject.matches(older.terms, newer.terms) or [0.0],
    )
    swapped = subject.matches(subject.own_words(older, newer), subject.own_words(newer, older))
    asked = [alike(matter.question, each.text) for each in (older, newer)]
    signs = {
        "alike": 4 * alike(older.text, newer.text),
        "older_asked": 4 * asked[0],
        "newer_asked": 4 * asked[1],
        "newer_less_asked": 4 * max(0.0, asked[0] - asked[1]),
        "topic_kept": sum(topic) / len(topic),
        "topic_kept_least": min(topic),
        "topic_kept_most": max(topic),
        "words_kept": sum(words_kept) / len(words_kept),
        "topic_new": min(subject.matches(newer.topic, [*older.terms, *terms(matter.question)]), default=1.0),
        "swapped_alike": max(swapped, default=0.0),
        "overlap": older.overlap(newer),
        "share": min(subject.share(each) for each in (older, newer)),
        "changes": newer.changes,
        "replaces": bool(REPLACING.search(newer.wording)),
        "same_room": old.channel == new.channel,
        "same_voice": (old.channel, old.user) == (new.channel, new.user),
        "change_in_room": newer.changes and old.channel == new.channel,
        "same_figures": bool(figures[0] & figures[1]),
        "both_named": NAME in was and NAME in now,
        "both_capitals": not figures[0]
        and all(each.values.get(NAME, set()) - subject.given for each in (older, newer)),
        "no_answer": not was or not now,
        "names_old": bool(set().union(*was.values()) & (stems(newer.wording) | newer.every_value)),
        "same_frame": _frame(older) == _frame(newer),
        "older_aside": math.log1p(matter.aside(older)),
        "newer_aside": math.log1p(matter.aside(newer)),
        "offhand": older.offhand or newer.offhand,
    }
    return {name: float(value) for name, value in signs.items()}


def _frame(statement: Statement) -> list[str]:
    """Its small words, which a restatement keeps."""
    return [word for word in words(statement.text) if word in STOPWORDS]

"""Whether a statement is on a question's subject, or only shares words with it. Pure.

"Staging pg is on 6544 now" is on the subject of "the staging Postgres listens on port 5433". "Staging redis switched
to port 6390" shares more words with it, and is not.
"""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from brain.memory.particulars import NAME, particulars, without_figures
from brain.memory.statements import Statement, neighbours
from brain.memory.terms import stem, terms, words

Likeness = Callable[[str, str], float]

_SYNONYM, _STANDS_FOR = 0.68, 0.55
_LIGHT = frozenset(
    map(
        stem,
        """use need go make take keep run work live set put come want find call start last long big time day place
        held currently current team new thing good right heads fyi done please everyone""".split(),  # noqa: SIM905
    )
)
_ENVIRONMENTS = ("staging", "production", "prod", "dev", "test", "sandbox")
_ROLE_VERB = re.compile(r"(?:own|lead|maintain|manage|handle|run|approve|cover)s?")
_WEIGHT_OF_LIGHT = 0.25
_PARALLEL = 0.5


class Subject:
    """What a question asks about, in the words of the statement that fits it best."""

    def __init__(self, question: str, best: Statement, likeness: Likeness) -> None:
        self._best = best
        self._likeness = likeness
        self._asked = terms(without_figures(question))
        self._pairs = best.neighbours + neighbours(question)
        figures = {value for kind, values in particulars(question).items() if kind != NAME for value in values}
        self._identifiers = figures & best.every_value  # the 88 of "ticket 88"
        self._weights = {word: self._weight(word) for word in best.terms if self._weight(word)}
        self.given = figures | {stem(word) for word in (*self._asked, *self._weights)}

    def share(self, statement: Statement) -> float:
        """How much of the subject it holds; nothing if it is on a neighbouring one."""
        held = sum(weight for word, weight in self._weights.items() if self._holds(statement, word))
        if self.is_another(statement):
            return 0.0
        if held > _WEIGHT_OF_LIGHT:
            return max(held / sum(self._weights.values()), self._best.overlap(statement))
        # It may name the thing by a word that the question lacks, if it brings up nothing else first.
        return self._best.overlap(statement) if self._opens_on_it(statement) else 0.0

    def is_another(self, statement: Statement) -> bool:
        """It has another word where the subject has one of its own: the design standup, for the platform standup."""
        if self._identifiers - statement.every_value:
            return True
        missing = {word for word in self._weights.keys() | set(self._best.topic) if not self._holds(statement, word)}
        ours, theirs = (each.values.get(NAME, set()) for each in (self._best, statement))
        names_asked = {stem(word) for word in missing if self._weights.get(word) == 1} & ours
        if names_asked and theirs - ours and statement.values.keys() - {NAME}:  # with a figure, no name is its answer
            return True
        for first, second in self._pairs:
            if (
                first in missing
                and stem(first) not in (ours - self.given) | _LIGHT
                and self._has_other(statement, second, before=True)
            ):
                return True
            # After a noun a synonym is likelier than a rival, unless it is a name, or follows an environment or a role.
            telling = stem(second) in ours or first in _ENVIRONMENTS or _ROLE_VERB.fullmatch(first)
            if (
                second in missing
                and self._weights.get(second) == 1
                and telling
                and self._has_other(statement, first, before=False)
            ):
                return True
        if not statement.changes and self._substitutes(statement, missing):
            return True
        if (
            missing
            and not any(self._holds(statement, w) for w in self._weights if not _ROLE_VERB.fullmatch(w))
            and any(map(_ROLE_VERB.fullmatch, statement.terms))
            and any(map(_ROLE_VERB.fullmatch, self._best.terms))
        ):
            return True  # the same role, in something else
        about = statement.grammatical_subject
        named_answer = theirs and not statement.values.keys() - {NAME} and {stem(word) for word in about} <= theirs
        return (
            bool(about)
            and all(map(self._is_unknown, about))
            and not named_answer
            and bool(missing & {word for word, weight in self._weights.items() if weight == 1})
        )

    def matches(self, these: Sequence[str], among: Sequence[str]) -> list[float]:
        """For each word, 0 to 1: how near the nearest of the others is."""
        return [
            max((1.0 if _one_word(w, other) else self._likeness(w, other) for other in among), default=0.0)
            for w in these
        ]

    def is_whole_in(self, statement: Statement) -> bool:
        return all(self._holds(statement, word) for word, weight in self._weights.items() if weight == 1)

    def own_words(self, statement: Statement, *others: Statement) -> list[str]:
        """Those that neither the question nor the others have."""
        known = self.given | _LIGHT | {stem(word) for other in others for word in other.terms}
        return [word for word in statement.terms if stem(word) not in known]

    def _opens_on_it(self, statement: Statement) -> bool:
        first = next((word for word in statement.terms if stem(word) not in _LIGHT), "")
        return any(_one_word(first, word) for word in self._best.terms)

    def _weight(self, word: str) -> float:
        if stem(word) in self._best.every_value:  # LastPass is near "password", and is its answer
            return float(stem(word) in map(stem, self._asked))
        if not any(self._same(word, asked, _STANDS_FOR) for asked in self._asked):
            return 0
        return _WEIGHT_OF_LIGHT if stem(word) in _LIGHT else 1 if any(self._same(word, a) for a in self._asked) else 0.5

    def _substitutes(self, statement: Statement, missing: set[str]) -> bool:
        """The same sentence about something else: "we lease our trailers from…", for "we lease our vans from…"."""
        ours, theirs = words(self._best.text), words(statement.text)
        alignment = SequenceMatcher(None, ours, theirs)
        return alignment.ratio() >= _PARALLEL and any(
            any(
                word in missing and stem(word) not in (self._best.every_value - self.given) | _LIGHT
                for word in ours[start:end]
            )
            and any(
                self._is_unknown(word) and _is_a_noun(word, statement.text, before=True)
                for word in terms(" ".join(theirs[since:until]))
                if word.isalpha()
            )
            for kind, start, end, since, until in alignment.get_opcodes()
            if kind == "replace" and end < len(ours)
        )

    def _has_other(self, statement: Statement, beside: str, *, before: bool) -> bool:
        """A noun that is new to the subject stands before this word, or after it."""
        others = (pair[not before] for pair in statement.neighbours if self._same(pair[before], beside))
        return any(self._is_unknown(word) and _is_a_noun(word, statement.text, before=before) for word in others)

    def _is_unknown(self, word: str) -> bool:
        return stem(word) not in _LIGHT and not any(
            self._same(word, known) for known in (*self._best.terms, *self._asked)
        )

    def _holds(self, statement: Statement, word: str) -> bool:
        said = (*statement.terms, *terms(statement.message.place or ""))
        initials = [first[0] + second[0] for first, second in self._best.neighbours if word in (first, second)]
        return any(self._same(word, theirs) or theirs.removesuffix("s") in initials for theirs in said)

    def _same(self, one: str, other: str, least: float = _SYNONYM) -> bool:
        return _one_word(one, other) or self._likeness(one, other) >= least


def _is_a_noun(word: str, text: str, *, before: bool) -> bool:
    if len(word) > 4 and word.endswith(("ed", "ly") if before else ("ed", "ly", "ing")):
        return False
    word = re.escape(word)
    setting = rf"\b(?:the|our|for|of|in) {word}\b" if before else rf"\b{word} (?:is|are|has|will|now|\w+(?:s|ed))\b"
    return not word.endswith("s") or bool(re.search(setting, text, re.IGNORECASE))


@lru_cache(4096)
def _one_word(one: str, other: str) -> bool:
    """Forms of a word, or a word and its short form: prod and production, pg and postgres."""
    short, long = sorted((one, other), key=len)
    if stem(one) == stem(other):
        return True
    if not (short + long).isascii() or len(short) < 2 or not len(short) + 3 <= len(long) <= 20 or not long.isalpha():
        return False
    if re.search("[aeiou]", short[1:]):
        return len(short) > 2 and long.startswith(short)
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)

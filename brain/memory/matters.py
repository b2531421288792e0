"""Whether two statements give different answers to one question, or are about different things. Pure.

"Staging pg is on 6544 now" answers the same question as "the staging Postgres listens on port 5433". "Staging redis
switched to port 6390" shares more words with it, and does not.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from brain.core.values import Message
from brain.memory.cues import REPLACING, adds_to, announces_change, is_passing, without_change_cues
from brain.memory.particulars import NAME, NUMBER, Particulars, particulars, without_figures
from brain.memory.terms import STOPWORDS, stem, terms, words

Likeness = Callable[[str, str], float]

_I = re.IGNORECASE
_SYNONYM = 0.68
_STANDS_FOR = 0.55
_SOME_OF_IT, _MOST_OF_IT = 0.3, 0.66
_LIGHT = {
    stem(word)
    for word in """use need go make take keep run work live set put come want find call start last long big time day
    place held currently current team new thing good right""".split()  # noqa: SIM905
}
_ROLE = re.compile(
    r"\b(?:own|lead|led|manag|handl|maintain|responsib|contact|charge|look(?:s|ing)? after|run(?:s|ning)?\b|over\b"
    r"|hand(?:ed|ing)|belong|approv|sign|ask\b|ping\b|talk to|go(?:es)? (?:to"
    r"|through)|report|assign|cover|point person)",
    _I,
)
_MANY_ANSWERS = re.compile(
    r"\bwho(?: is|'s| are| was| were| will be)? (?:in|at|on (?!call|duty)|going"
    r"|coming|attend|know|reports?|works?|likes?|uses?|else)"
    r"|\b(?:what|which) (?:\w+ )?\w+[^s\W]s (?:are|do|does|did|have|has)\b|\b(?:what|who|which) are\b|\blist\b|\bwhy\b"
    r"|\bwhat (?:does|do|did|has) (?:\w+ ){1,2}(?:own|like|know|lead|maintain|manage|do|say|think|enjoy)\b"
    r"|\bhow (?:do|does|did|can|to|should)\b|\b(?:know|tell me) about\b",
    _I,
)
_AN_EVENT = re.compile(r"\b(?:when|where|what|who|which|how)\b[^?]{0,30}\b(?:did|was|were)\b", _I)
_KIND_ASKED = (
    (re.compile(r"\b(?:what|which) time\b", _I), {"clock", NUMBER}),
    (re.compile(r"\bwhen\b|\b(?:what|which) (?:day|date|month)", _I), {"clock", "day"}),
    (re.compile(r"\bhow (?:many|much|long|big|large|often|old)\b", _I), {"money", "span", NUMBER, "day"}),
    (re.compile(r"\bwho(?:m|se)?\b", _I), {NAME}),
    (re.compile(r"\bwhere\b", _I), {NAME, "address", NUMBER}),
)


@dataclass(frozen=True)
class Statement:
    text: str
    message: Message

    @cached_property
    def changes(self) -> bool:
        return announces_change(self.text)

    @cached_property
    def passing(self) -> bool:
        return not self.message.in_file and is_passing(self.text)

    @cached_property
    def values(self) -> Particulars:
        text = re.sub(r"\bI\b", lambda _: f"@{self.message.author}", self.text)
        # "From January" says when a change begins, unless there is nothing else that could have changed.
        return particulars(without_change_cues(text)) or particulars(text)

    @cached_property
    def prose(self) -> str:
        """What is left when the figures and the wording of a change are taken out."""
        return REPLACING.sub(" , ", without_figures(without_change_cues(self.text)))

    @cached_property
    def terms(self) -> list[str]:
        return terms(self.prose)


class Matter:
    """What a question asks about, in the words of the statement that fits it best."""

    def __init__(self, question: str, best: Statement, likeness: Likeness) -> None:
        self._question = question
        self._best = best
        self._likeness = likeness
        self._asked = terms(without_figures(question))
        self._asked_figures = {v for kind, values in particulars(question).items() if kind != NAME for v in values}
        self._kinds = next((kinds for cue, kinds in _KIND_ASKED if cue.search(question)), None)
        self._subject = {
            word: 0.25 if stem(word) in _LIGHT else 1.0 if any(self._same(word, a) for a in self._asked) else 0.5
            for word in best.terms
            if any(self._same(word, asked, _STANDS_FOR) for asked in self._asked)
        }

    def rivals(self, older: Statement, newer: Statement) -> bool:
        """Both answer the question, and they cannot both be the present answer."""
        if older.passing != newer.passing or adds_to(newer.text):
            return False
        if older.passing:
            return all(self._is_on_it(each, _MOST_OF_IT) for each in (older, newer)) and older.text != newer.text
        was, now = self.answers_in(older), self.answers_in(newer)
        if newer.changes and self.names_answer_of(newer, older):
            return self._is_on_it(older, _SOME_OF_IT) and self._goes_beyond(older, newer)
        if _MANY_ANSWERS.search(self._question):
            return False
        if newer.changes:
            return all(self._is_on_it(each, _SOME_OF_IT) for each in (older, newer)) and self._updates(older, newer)
        if _AN_EVENT.search(self._question) and not self._asks_for_a_state:
            return False
        differ = any(not was[kind] & now[kind] for kind in was.keys() & now.keys()) or self._swaps_a_word(older, newer)
        return (
            differ
            and all(self._is_on_it(each, _MOST_OF_IT) for each in (older, newer))
            and self._parallel(older, newer)
        )

    def answers_in(self, statement: Statement) -> Particulars:
        """Its values of the kind that is asked for, without those that the question itself holds."""
        given = self._asked_figures | {stem(word) for word in (*self._asked, *self._subject)}
        found = {kind: values - given for kind, values in statement.values.items() if values - given}
        asked_for = {kind: values for kind, values in found.items() if self._kinds is None or kind in self._kinds}
        figures = {kind: values for kind, values in asked_for.items() if kind != NAME}
        return figures or asked_for

    def values_given(self, statement: Statement) -> set[str]:
        """Where it has no figure and no capital, any word of its own may be the answer."""
        found = set().union(*self.answers_in(statement).values())
        given = {stem(word) for word in (*self._asked, *self._subject)} | _LIGHT
        named_only = self.answers_in(statement).keys() <= {NAME}
        return found | ({stem(word) for word in statement.terms} - given if named_only else set())

    def names_answer_of(self, newer: Statement, older: Statement) -> bool:
        said = {stem(word) for word in words(newer.text)}.union(*newer.values.values())
        return any(values & said for values in self.answers_in(older).values()) and not self._is_another(newer)

    @property
    def _asks_for_a_state(self) -> bool:
        return bool(re.search(r"\b(?:before|previous|original|use[d]? to|earlier|former)", self._question, _I))

    def _goes_beyond(self, older: Statement, newer: Statement) -> bool:
        """It names the old answer to take it back, and not to say more about it."""
        was, now = self.answers_in(older), self.answers_in(newer)
        other_value = any(now[kind] - was[kind] for kind in was.keys() & now.keys())
        gone = re.search(r"\b(?:gone|dead|not|out|off|stop\w*|end\w*|cancel\w*|deprecated|read-only)\b", newer.text, _I)
        old = "|".join(re.escape(value) for values in was.values() for value in values)
        kept = re.search(rf"\b(?:to|still|stays?|remains?) (?:on |at |with )?(?:{old})", newer.text, _I)
        on_it = self._is_on_it(newer, _SOME_OF_IT)
        return not kept and bool(
            (other_value and on_it) or ((gone or REPLACING.search(newer.text)) and (on_it or NAME in was))
        )

    def _updates(self, older: Statement, newer: Statement) -> bool:
        was, now = self.answers_in(older), self.answers_in(newer)
        whole = self._share(newer) >= 0.99 and len(self._subject) > 1
        if figures := was.keys() - {NAME}:
            for kind in figures & now.keys():
                sizes = [len(value) for value in (min(was[kind]), min(now[kind]))]
                if now[kind] - was[kind] and (whole or kind != NUMBER or abs(sizes[0] - sizes[1]) < 2):
                    return True
            return NUMBER in now.keys() ^ was.keys() and bool(now.keys() - {NAME}) and whole
        if not self._own_words(newer, older) or not self._own_words(older, newer):
            return False
        if self._kinds == {NAME}:
            return (
                whole
                or bool(_ROLE.search(newer.text))
                or (
                    NAME in now
                    and not self._own_words(newer, older)[2:]
                    and bool(re.search(r"\b(?:is|with|to)\b", newer.text))
                )
            )
        placed = re.search(r"\b(?:is|are|be|'s|'re|lives?|now) (?:\w+ )?(?:in|at|on|called|with)\b", newer.text, _I)
        return bool(
            REPLACING.search(newer.text)
            or placed
            or (NAME in now and self._share(newer) >= _MOST_OF_IT)
            or (whole and self._parallel(older, newer))
        )

    def _is_on_it(self, statement: Statement, share: float) -> bool:
        return statement == self._best or (self._share(statement) >= share and not self._is_another(statement))

    def _share(self, statement: Statement) -> float:
        held = sum(weight for word, weight in self._subject.items() if self._holds(statement, word))
        return held / sum(self._subject.values()) if held > 0.25 else 0.0

    def _is_another(self, statement: Statement) -> bool:
        """It has another word where the question has one of its own: the design standup, for the platform standup."""
        figures = {v for kind, values in statement.values.items() if kind != NAME for v in values}
        identifiers = self._asked_figures & set().union(*self._best.values.values())
        if identifiers - figures and not self._asks_for_a_state:
            return True
        theirs = _neighbours(statement.prose)
        for pair in _neighbours(self._best.prose) + _neighbours(self._question):
            for side in (0, 1):
                word, beside = pair[side], pair[1 - side]
                if self._subject.get(word, 0) == 1 and not self._holds(statement, word):
                    others = (p[side] for p in theirs if self._same(p[1 - side], beside))
                    if any(self._is_a_new_noun(other, after=bool(side)) for other in others):
                        return True
        return False

    def _is_a_new_noun(self, word: str, *, after: bool) -> bool:
        known = any(self._same(word, other) for other in (*self._best.terms, *self._asked))
        return (
            not known
            and stem(word) not in _LIGHT
            and not word.endswith(("ed", "ly", "ing") if after else ("ed", "s", "ly"))
        )

    def _parallel(self, one: Statement, other: Statement) -> bool:
        """Apart from their values, neither says much that the other does not."""
        names = one.values.get(NAME, set()) | other.values.get(NAME, set())
        apart = [w for a, b in ((one, other), (other, one)) for w in self._own_words(a, b) if stem(w) not in names]
        shared = sum(self._holds(other, word) for word in one.terms)
        return len(apart) <= max(2, shared + 1) + (self.answers_in(one).keys() != {NAME})

    def _swaps_a_word(self, one: Statement, other: Statement) -> bool:
        """For values in lower case: the same words, and then one that differs."""
        ours, theirs = self._own_words(one, other), self._own_words(other, one)
        if len(ours) != 1 or len(theirs) != 1 or self.answers_in(one).keys() - {NAME}:
            return False
        places = [
            words(s.text).index(own[0]) if own[0] in words(s.text) else -1 for s, own in ((one, ours), (other, theirs))
        ]
        return min(places) >= 0 and (
            places == [0, 0] or words(one.text)[places[0] - 1] == words(other.text)[places[1] - 1]
        )

    def _own_words(self, one: Statement, other: Statement) -> list[str]:
        known = {stem(word) for word in (*other.terms, *self._asked)} | _LIGHT
        return [word for word in one.terms if stem(word) not in known and word not in self._subject]

    def _holds(self, statement: Statement, word: str) -> bool:
        said = (*statement.terms, *terms(statement.message.place or ""))
        initials = ["".join(part[0] for part in pair) for pair in _neighbours(self._best.prose) if word in pair]
        return any(self._same(word, theirs) or theirs.removesuffix("s") in initials for theirs in said)

    def _same(self, one: str, other: str, least: float = _SYNONYM) -> bool:
        return (
            stem(one) == stem(other)
            or _abbreviates(*sorted((one, other), key=len))
            or self._likeness(one, other) >= least
        )


def _neighbours(text: str) -> list[tuple[str, str]]:
    """The pairs of telling words that stand side by side."""
    clauses = (words(clause) for clause in re.split(r"[,.;:!?()\n]", re.sub(r"['’]s\b", "", text)))
    return [pair for clause in clauses for pair in pairwise(clause) if STOPWORDS.isdisjoint(pair)]


def _abbreviates(short: str, long: str) -> bool:
    """As prod does production, and pg does postgres."""
    if not short.isascii() or len(short) < 2 or len(long) < len(short) + 3 or not long.isalpha():
        return False
    consonants = not set(short[1:]) & set("aeiou") and re.match(".*".join(map(re.escape, short)), long)
    return bool(consonants) or (len(short) > 2 and long.startswith(short))

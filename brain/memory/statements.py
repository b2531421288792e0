"""One thing that somebody said, and what can be read from its wording. Pure."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from brain.core.values import Fact, Message
from brain.memory.cues import REPLACING, announces_change, is_passing, without_change_cues
from brain.memory.particulars import NAME, Particulars, particulars, without_figures
from brain.memory.terms import STOPWORDS, stems, terms, words

_I = re.IGNORECASE
_ADDRESSED = re.compile(
    r"^@?[\w-]+: (?=\w+ )|,\s[A-Z]\w+(?=[,.!?]|$)|^(?i:hey|hi|thanks|wow|yeah|oh|ok)\b,? [A-Z]\w+[,.!]"
)
_BETWEEN = re.compile(r"\bnow ", _I)
_A_VERB = re.compile(r"\b(?:is|are|was|were|has|have|will|now|\w{3,}ed|after|on|in|at|to|for)\b|'s\b", _I)
_WORDING_CHARS = 400
_DENIAL = re.compile(r"\b(?:not|no longer|never|cannot)\b|n['’]t\b", _I)
_PLAIN_OPENING = re.compile(r"((?:[\w-]+ ){1,4}?)(?:is|are|was|were|has|have|got|will|now)\b", _I)
_OFFHAND = re.compile(
    r"\b(?:maybe|might|could|would|if|think|guess|believe|seems?|hope|try|trying|tried|want|wish|hmm?|lol)\b",
    _I,
)


@dataclass(frozen=True)
class Statement:
    text: str
    message: Message
    distilled: bool = False

    @classmethod
    def of(cls, fact: Fact) -> "Statement":
        return cls(fact.text, fact.stated_in, not fact.told)

    @property
    def wording(self) -> str:
        """A fact says how things are, and leaves out the words that showed a change."""
        return self.message.text[:_WORDING_CHARS] if self.distilled else self.text

    @cached_property
    def changes(self) -> bool:
        return announces_change(self.wording)

    @cached_property
    def denies(self) -> bool:
        return bool(_DENIAL.search(self.text))

    @cached_property
    def passing(self) -> bool:
        return not self.message.in_file and is_passing(self.text)

    @cached_property
    def offhand(self) -> bool:
        """Advice, a guess or an attempt, and not a plain report of how things are."""
        advice = re.search(r"\byou\b", self.text, _I) and not self.values.keys() - {NAME}
        return bool(advice or _OFFHAND.search(re.sub(r"(?<=.{30}), .*", "", self.text)))

    @cached_property
    def values(self) -> Particulars:
        text = _ADDRESSED.sub(" , ", self.text) if not self.changes else self.text
        text = re.sub(
            r"\bI(?=(?:'m| am| will|'ll)? (?:now )?(?:own|maintain|lead|tak|handl|manag|look|the\b))",
            lambda _: f"@{self.message.author}",
            text,
        )
        # "From January" says when a change begins, unless there is nothing else that could have changed.
        return particulars(without_change_cues(text)) or particulars(text)

    @cached_property
    def every_value(self) -> set[str]:
        return set().union(*self.values.values())

    @cached_property
    def prose(self) -> str:
        """What is left when the figures and the wording of a change are taken out."""
        return REPLACING.sub(
            lambda cue: " ".join([",", *terms(cue[0])[1:], ","]), without_figures(without_change_cues(self.text))
        )

    @cached_property
    def terms(self) -> list[str]:
        return terms(self.prose)

    @cached_property
    def topic(self) -> list[str]:
        """The words ahead of its first verb, as far as that can be told."""
        clause = re.sub(r"^(?:\S+ ){0,5}\S+[:,] ", "", self.text)  # "Heads up: "
        ahead = terms(without_figures(_A_VERB.split(clause, 1)[0]))
        return ahead[:1] if len(ahead) > 4 else ahead

    @cached_property
    def grammatical_subject(self) -> list[str]:
        """Empty unless it opens plainly, as in "The data notebooks were…"."""
        opening = None if re.search(r"[,;] (?:so|but|and)\b", self.text) else _PLAIN_OPENING.match(self.text)
        return terms(without_figures(without_change_cues(opening[1]))) if opening else []

    @cached_property
    def neighbours(self) -> list[tuple[str, str]]:
        return neighbours(_BETWEEN.sub("", self.text))

    def overlap(self, other: "Statement") -> float:
        """0 to 1: how far the two use the same words, values aside."""
        ours, theirs = (stems(each.prose) - each.every_value or stems(each.prose) for each in (self, other))
        return len(ours & theirs) / (math.sqrt(len(ours) * len(theirs)) or 1)


def neighbours(text: str) -> list[tuple[str, str]]:
    """The pairs of telling words that stand side by side."""
    plain = REPLACING.sub(",", without_figures(without_change_cues(text)))
    clauses = (words(clause) for clause in re.split(r"[,.;:!?()\n]", re.sub(r"['’]s\b", "", plain)))
    return [pair for clause in clauses for pair in pairwise(clause) if STOPWORDS.isdisjoint(pair)]

"""Which statements answer the same question as the best one does. Pure.

A wrong yes hides a true statement or cries conflict, so each test asks for plain signs, and doubt means no.
"""

import re

from brain.memory.comparison import MOST_ASIDE, Comparison
from brain.memory.cues import REPLACING, adds_to
from brain.memory.judge import likelihood, signs_of
from brain.memory.particulars import NAME, NUMBER
from brain.memory.statements import Statement

_I = re.IGNORECASE
# Sentence similarity, and share of the subject. Chosen on bench/changes.toml's tuning sets, and on real chat.
LEAST_SIMILARITY = 0.25
LIKELY, _LIKELY_IN_ROOM = 0.3, 0.1
_AKIN = 0.6
_TALK_CHARS, _CHATTY_CHARS = 110, 160
_UPDATE, _RESTATEMENT = (0.45, 0.45), (0.5, 0.6)
_NEARBY = 0.65  # of those, for an update in the same room
_AFTERTHOUGHT_SECONDS = 300
_ROLE = re.compile(
    r"\b(?:own|lead|led\b|manag|handl|maintain|responsib|contact|charge|look(?:s|ing)? after|over\b|hand(?:ed|ing)"
    r"|belong|approv|sign|ask\b|ping\b|talk to|go(?:es)? (?:to|through)|report|assign|cover|is now|with\b)",
    _I,
)


class Matter(Comparison):
    def includes(self, statement: Statement, similarity: float) -> bool:
        """`similarity` is the two sentences', by the encoder."""
        older, newer = sorted((self.best, statement), key=lambda each: each.message.at)
        share, terse = self.subject.share(statement), max(map(self.aside, (older, newer))) <= MOST_ASIDE
        plain, kinds = terse and not (older.offhand or newer.offhand), self.kinds_of_both(older, newer)
        restates = plain and similarity >= _RESTATEMENT[0] and share >= _RESTATEMENT[1]
        if older.passing or newer.passing:
            return older.passing == newer.passing and restates
        if newer.changes and self.aside(newer) <= MOST_ASIDE and self.gives_up(older, newer):
            return True
        # A person's name comes up in many matters; an old address or product, named to be replaced, in one.
        if (
            not self.asks_who
            and kinds != {NUMBER}
            and terse
            and similarity >= _UPDATE[0]
            and self.takes_back(older, newer)
        ):
            return True
        if (adds_to(newer.text) and not newer.changes) or self.subject.is_another(statement):
            return False
        if plain and not self.many_answers and not self.an_event and self.swaps_a_word(older, newer):
            return True
        if corrects_in_place(older, newer) and kinds and self.aside(newer, older) <= 1:
            return True
        if similarity >= LEAST_SIMILARITY and self.takes_back(older, newer):
            return share > 0
        if self.denies(older, newer):
            return restates
        if not kinds or not terse or (self.many_answers and (kinds == {NAME} or not newer.changes)):
            return False
        same_room = older.message.channel == newer.message.channel
        same_voice = same_room and older.message.user == newer.message.user and plain and not self.an_event
        if newer.changes or (same_voice and kinds - {NAME} and (kinds != {NUMBER} or share >= _RESTATEMENT[1])):
            least_similarity, least_share = (least * (_NEARBY if same_room else 1) for least in _UPDATE)
            return similarity >= least_similarity and share >= least_share and self._updates(older, newer, share)
        return restates and not self.an_event and self._parallel(older, newer)

    def may_rival(self, statement: Statement) -> bool:
        """Talk about a subject goes on at length, and holds no figure or name that could be its answer."""
        pair = (self.best, statement)
        return not any(
            len(s.text) > _TALK_CHARS and not s.values.keys() - {NAME} and not REPLACING.search(s.wording) for s in pair
        )

    def is_likely(self, older: Statement, newer: Statement) -> bool:
        """By the trained head, which sees an update in other words where `includes` does not."""
        signs = signs_of(self, older, newer)
        if not signs or not (signs["topic_kept_most"] >= _AKIN or signs["overlap"] or signs["names_old"]):
            return False
        share = min(map(self.subject.share, (older, newer)))
        if (self.asks_who and not share) or (not newer.changes and share < _UPDATE[1]):
            return False  # they share only a person, or only the form of a sentence
        least = _LIKELY_IN_ROOM if signs["change_in_room"] and signs["topic_kept_most"] >= _AKIN else LIKELY
        return likelihood(signs) >= least and (bool(signs["same_figures"]) or not self._chatty(older, newer))

    def follows(self, known: Statement, statement: Statement) -> bool:
        return self.takes_back(known, statement) and not self.subject.is_another(statement)

    def is_sure(self, older: Statement, newer: Statement) -> bool:
        return self.takes_back(older, newer) or all(map(self.subject.is_whole_in, (older, newer)))

    def _updates(self, older: Statement, newer: Statement, share: float) -> bool:
        """It changes the very thing that is asked: not the port, when the question is on the version."""
        was, now, kinds = self.answers_in(older), self.answers_in(newer), self.kinds_of_both(older, newer)
        if older.offhand or (newer.offhand and (share < 1 or kinds == {NAME})):
            return False
        if kinds == {NUMBER}:
            return share == 1 or abs(len(max(was[NUMBER], key=len)) - len(max(now[NUMBER], key=len))) < 2
        if kinds == {NAME} and self.asks_who:
            return share == 1 or bool(_ROLE.search(newer.text))
        named = NAME in older.values or NAME in newer.values
        return (
            kinds != {NAME}
            or named
            or (share >= _RESTATEMENT[1] and self.aside(older) + self.aside(newer) <= MOST_ASIDE)
        )

    def _parallel(self, one: Statement, other: Statement) -> bool:
        """Apart from their values, neither says much that the other does not."""
        apart = self.aside(one, other) + self.aside(other, one)
        if self.kinds_of_both(one, other) != {NAME}:
            return apart <= 4
        in_one_role = not self.asks_who or all(_ROLE.search(each.text) for each in (one, other))
        return apart <= (2 if in_one_role and NAME in one.values and NAME in other.values else 0)

    def _chatty(self, *statements: Statement) -> bool:
        """With no figure to compare, a sentence out of a long message or an aside is too little to go by."""
        return any(
            s.offhand
            or len(s.terms) < 2
            or (len(s.message.text) > _CHATTY_CHARS and not s.changes and not s.message.in_file and not s.distilled)
            for s in statements
        )


def corrects_in_place(older: Statement, newer: Statement) -> bool:
    """A "make that Thursday", in its thread or straight after it, need not name the subject again."""
    old, new = older.message, newer.message
    straight_after = not new.thread_ts and new.user == old.user and 0 < new.at - old.at < _AFTERTHOUGHT_SECONDS
    return newer.changes and old.channel == new.channel and (new.thread_ts == old.root_ts or straight_after)

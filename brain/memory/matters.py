"""Which statements answer the same question as the best one does, and whether their answers differ. Pure.

A wrong yes hides a true statement or cries conflict, so each test asks for plain signs, and doubt means no.
"""

import re

from brain.memory.cues import REPLACING, adds_to
from brain.memory.particulars import NAME, NUMBER, Particulars
from brain.memory.statements import Statement
from brain.memory.subjects import Likeness, Subject
from brain.memory.terms import stem, words

_I = re.IGNORECASE
# Sentence similarity, and share of the subject. Chosen on bench/changes.toml's tuning set, and on real chat.
LEAST_SIMILARITY = 0.25
_UPDATE, _RESTATEMENT = (0.45, 0.45), (0.5, 0.6)
_NEARBY = 0.65  # of those, for an update in the same room
_AFTERTHOUGHT_SECONDS = 300
_MOST_ASIDE = 6  # words that are neither the subject nor a value
_ROLE = re.compile(
    r"\b(?:own|lead|led\b|manag|handl|maintain|responsib|contact|charge|look(?:s|ing)? after|over\b|hand(?:ed|ing)"
    r"|belong|approv|sign|ask\b|ping\b|talk to|go(?:es)? (?:to|through)|report|assign|cover|is now|with\b)",
    _I,
)
_MANY_ANSWERS = re.compile(
    r"\bwho(?: is|'s| are| was| were| will be)? (?:in\b(?! charge)|at\b|on (?!call|duty)|going|coming|attend)"
    r"|\bwho (?:knows?|reports?|works?|likes?|uses?|else|are)\b"
    r"|\b(?:what|which) (?:\w+ )?\w+[^s\W]s (?:are|do|does|did|have|has|of)\b"
    r"|\bwhat (?:does|do|did|has) (?:\w+ ){1,2}(?:own|like|know|lead|maintain|manage|do|say|think)\b"
    r"|\b(?:list|why|which are|how (?:does|did|has)|(?:know|tell me) about)\b",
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
_SLOT = re.compile(
    r"\b(?:is|are|'s|on|in|at|to|called|with|through|via|by|from|use|uses|using|now) (?=(?:the )?(\w+))", _I
)
_TAKEN_BACK = re.compile(r"\b(?:gone|dead|not|stop\w*|cancel\w*|deprecated|read-only|leav\w+|left|archived)\b", _I)
_ENDED = r"(?:left|leaving|gone|dead|retired|decommissioned|deprecated|read-only|shut(?:ting)? down|cancelled)\b"
_DROPPED = r"\b(?:uninstall|dropp(?:ed|ing)|ditch(?:ed|ing)|replac(?:ed|ing)|stop using|instead of|cancelled|off|from)"


class Matter:
    def __init__(self, question: str, best: Statement, likeness: Likeness, *, of_the_past: bool = False) -> None:
        self.best = best
        self._subject = Subject(question, best, likeness)
        self._kinds = next((kinds for cue, kinds in _KIND_ASKED if cue.search(question)), None)
        self._many_answers = bool(_MANY_ANSWERS.search(question))
        self._an_event = bool(_AN_EVENT.search(question)) and not of_the_past

    def includes(self, statement: Statement, similarity: float) -> bool:
        """`similarity` is the two sentences', by the encoder."""
        older, newer = sorted((self.best, statement), key=lambda each: each.message.at)
        share, terse = self._subject.share(statement), max(map(self._aside, (older, newer))) <= _MOST_ASIDE
        plain, kinds = terse and not (older.offhand or newer.offhand), self._kinds_of_both(older, newer)
        restates = plain and similarity >= _RESTATEMENT[0] and share >= _RESTATEMENT[1]
        if older.passing or newer.passing:
            return older.passing == newer.passing and restates
        if newer.changes and self._aside(newer) <= _MOST_ASIDE and self._gives_up(older, newer):
            return True
        if (adds_to(newer.text) and not newer.changes) or self._subject.is_another(statement):
            return False
        if corrects_in_place(older, newer) and kinds and self._aside(newer, older) <= 1:
            return True
        if similarity >= LEAST_SIMILARITY and self.takes_back(older, newer):
            return share > 0
        if self._denies(older, newer):
            return restates
        if not kinds or not terse or (self._many_answers and (kinds == {NAME} or not newer.changes)):
            return False
        same_room = older.message.channel == newer.message.channel
        same_voice = same_room and older.message.user == newer.message.user and plain and not self._an_event
        if newer.changes or (same_voice and kinds - {NAME} and (kinds != {NUMBER} or share >= _RESTATEMENT[1])):
            least_similarity, least_share = (least * (_NEARBY if same_room else 1) for least in _UPDATE)
            return similarity >= least_similarity and share >= least_share and self._updates(older, newer, share)
        return restates and not self._an_event and self._parallel(older, newer)

    def is_sure(self, older: Statement, newer: Statement) -> bool:
        return self.takes_back(older, newer) or all(map(self._subject.is_whole_in, (older, newer)))

    def follows(self, known: Statement, statement: Statement, similarity: float) -> bool:
        """It takes back a statement that is known to be on the matter."""
        return (
            similarity >= LEAST_SIMILARITY
            and not self._subject.is_another(statement)
            and known.overlap(statement) > 0
            and self.takes_back(known, statement)
        )

    def differ(self, older: Statement, newer: Statement) -> bool:
        if older.passing or self.takes_back(older, newer) or self._denies(older, newer):
            return older.text != newer.text
        was, now = self.answers_in(older), self.answers_in(newer)
        return any(now[k] - was[k] and (newer.changes or was[k] - now[k]) for k in self._kinds_of_both(older, newer))

    def takes_back(self, older: Statement, newer: Statement) -> bool:
        """It names the old answer to replace it, and not to say more about it."""
        was, now, text = self.answers_in(older), self.answers_in(newer), newer.wording
        old = set().union(*was.values()) & ({stem(word) for word in words(text)} | newer.every_value)
        if not old or not newer.changes or newer.offhand or self._aside(older) > _MOST_ASIDE:
            return False
        upheld = rf"\b(?:to|still|stays?|remains?) (?:on |at |with )?(?:{'|'.join(map(re.escape, old))})"
        if re.search(upheld, text, _I) and "stop" not in text.lower():
            return False
        other_figure = NAME not in was and any(now[kind] - was[kind] for kind in was.keys() & now.keys())
        return other_figure or self._gives_up(older, newer) or bool(_TAKEN_BACK.search(text) or REPLACING.search(text))

    def answers_in(self, statement: Statement) -> Particulars:
        """Its values of the kind that is asked for, without those that the question itself holds."""
        found = {kind: values - self._subject.given for kind, values in statement.values.items()}
        if not found.get(NAME):  # in lower case, a name shows only by where it stands
            own = self._subject.own_words(statement)
            slots = [
                *map(str.lower, _SLOT.findall(statement.text)),
                *(words(statement.text)[:1] * bool(self._kinds == {NAME})),
            ]
            found[NAME] = {stem(word) for word in slots if word in own and not word.endswith(("ing", "ed", "ly"))}
        asked_for = {kind: values for kind, values in found.items() if values and kind in (self._kinds or found)}
        return {kind: values for kind, values in asked_for.items() if kind != NAME} or asked_for

    def _gives_up(self, older: Statement, newer: Statement) -> bool:
        """A "please uninstall LastPass" or a "Kim has left" ends a name's part in every matter, so needs no subject."""
        names = "|".join(map(re.escape, self.answers_in(older).get(NAME, set()) & older.values.get(NAME, set())))
        if not names or self._aside(older) > _MOST_ASIDE:
            return False
        ended = rf"\b(?:{names})\w*(?: \w+)? (?:is |has |are |has been |is being )?{_ENDED}"
        dropped = rf"{_DROPPED} (?:{names})\w*(?=[.,;!]|$| (?:and|to|with|by)\b)"
        return bool(
            re.search(ended, newer.wording, _I) or (self._kinds != {NAME} and re.search(dropped, newer.wording, _I))
        )

    def _denies(self, older: Statement, newer: Statement) -> bool:
        """The same words and values, with a "not" in only one."""
        same = (
            not self._aside(older, newer) and self._aside(newer, older) <= 1 and older.every_value == newer.every_value
        )
        return older.denies != newer.denies and same

    def _kinds_of_both(self, older: Statement, newer: Statement) -> set[str]:
        return self.answers_in(older).keys() & self.answers_in(newer).keys()

    def _updates(self, older: Statement, newer: Statement, share: float) -> bool:
        """It changes the very thing that is asked: not the port, when the question is on the version."""
        was, now, kinds = self.answers_in(older), self.answers_in(newer), self._kinds_of_both(older, newer)
        if older.offhand or (newer.offhand and (share < 1 or kinds == {NAME})):
            return False
        if kinds == {NUMBER}:
            return share == 1 or abs(len(max(was[NUMBER], key=len)) - len(max(now[NUMBER], key=len))) < 2
        if kinds == {NAME} and self._kinds == {NAME}:
            return share == 1 or bool(_ROLE.search(newer.text))
        named = NAME in older.values or NAME in newer.values
        return (
            kinds != {NAME}
            or named
            or (share >= _RESTATEMENT[1] and self._aside(older) + self._aside(newer) <= _MOST_ASIDE)
        )

    def _parallel(self, one: Statement, other: Statement) -> bool:
        """Apart from their values, neither says much that the other does not."""
        apart = self._aside(one, other) + self._aside(other, one)
        if self._kinds_of_both(one, other) != {NAME}:
            return apart <= 4
        in_one_role = self._kinds != {NAME} or all(_ROLE.search(each.text) for each in (one, other))
        return apart <= (2 if in_one_role and NAME in one.values and NAME in other.values else 0)

    def _aside(self, statement: Statement, *others: Statement) -> int:
        values = statement.every_value.union(*self.answers_in(statement).values())
        return sum(stem(word) not in values for word in self._subject.own_words(statement, *others))


def corrects_in_place(older: Statement, newer: Statement) -> bool:
    """A "make that Thursday", in its thread or straight after it, need not name the subject again."""
    old, new = older.message, newer.message
    straight_after = not new.thread_ts and new.user == old.user and 0 < new.at - old.at < _AFTERTHOUGHT_SECONDS
    return newer.changes and old.channel == new.channel and (new.thread_ts == old.root_ts or straight_after)

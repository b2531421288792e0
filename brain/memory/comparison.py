"""What each statement answers to a question, and whether two of those answers differ. Pure."""

import re

from brain.memory.cues import REPLACING
from brain.memory.particulars import NAME, NUMBER, Particulars
from brain.memory.statements import Statement
from brain.memory.subjects import Likeness, Subject
from brain.memory.terms import stem, stems, words

MOST_ASIDE = 6  # words that are neither the subject nor a value
_I = re.IGNORECASE
_MANY_ANSWERS = re.compile(
    r"\bwho(?: is|'s| are| was| were| will be)? (?:in\b(?! charge)|at\b|on (?!call|duty)|going|coming|attend)"
    r"|\bwho (?:knows?|reports?|works?|likes?|uses?|else|are)\b"
    r"|\b(?:what|which) (?:\w+ )?\w+[^s\W]s (?:are|do|does|did|have|has|of)\b"
    r"|\bwhat (?:does|do|did|has) (?:\w+ ){1,2}(?:own|like|know|lead|maintain|manage|do|say|think)\b"
    r"|^why\b|\b(?:list|which are|how (?:does|did|has)|(?:know|tell me) about)\b",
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
_ACTOR = re.compile(r"(?:^|[,.;:] )(\w+)(?= (?:is|has|will|now|\w+s)\b)")
_TAKEN_BACK = re.compile(r"\b(?:gone|dead|not|stop\w*|cancel\w*|deprecated|read-only|leav\w+|left|archived)\b", _I)
_ENDED = r"(?:left|leaving|gone|dead|retired|decommissioned|deprecated|read-only|shut(?:ting)? down|cancelled)\b"
_DROPPED = r"\b(?:uninstall|dropp(?:ed|ing)|ditch(?:ed|ing)|replac(?:ed|ing)|stop using|instead of|cancelled|off|from)"


class Comparison:
    def __init__(
        self, question: str, best: Statement, likeness: Likeness, *, of_the_past: bool = False, encoded: bool = False
    ) -> None:
        """`likeness` is of two words and, if they have been `encoded`, of the question and the statements too."""
        self.best = best
        self.question = question
        self.likeness = likeness
        self.encoded = encoded
        self.subject = Subject(question, best, likeness)
        self._kinds = next((kinds for cue, kinds in _KIND_ASKED if cue.search(question)), None)
        self.many_answers = bool(_MANY_ANSWERS.search(question))
        self.an_event = bool(_AN_EVENT.search(question)) and not of_the_past
        self.asks_who = self._kinds == {NAME}

    def answers_in(self, statement: Statement) -> Particulars:
        """Its values of the kind that is asked for, without those that the question itself holds."""
        found = {kind: values - self.subject.given for kind, values in statement.values.items()}
        if not found.get(NAME):  # in lower case, a name shows only by where it stands
            own = self.subject.own_words(statement)
            slots = [
                *map(str.lower, _SLOT.findall(statement.text)),
                *(_ACTOR.findall(statement.text.lower()) if self.asks_who else ()),
            ]
            found[NAME] = {stem(word) for word in slots if word in own and not word.endswith(("ing", "ed", "ly"))}
        if self._kinds and {NAME, NUMBER} <= self._kinds:  # "aisle 14" and "the bunker" are both places
            found[NAME] |= found.pop(NUMBER, set())
        asked_for = {kind: values for kind, values in found.items() if values and kind in (self._kinds or found)}
        return {kind: values for kind, values in asked_for.items() if kind != NAME} or asked_for

    def kinds_of_both(self, older: Statement, newer: Statement) -> set[str]:
        return self.answers_in(older).keys() & self.answers_in(newer).keys()

    def aside(self, statement: Statement, *others: Statement) -> int:
        values = statement.every_value.union(*self.answers_in(statement).values())
        return sum(stem(word) not in values for word in self.subject.own_words(statement, *others))

    def differ(self, older: Statement, newer: Statement) -> bool:
        if (
            older.passing
            or self.takes_back(older, newer)
            or self.denies(older, newer)
            or self.swaps_a_word(older, newer)
        ):
            return older.text != newer.text
        was, now = self.answers_in(older), self.answers_in(newer)
        if kinds := self.kinds_of_both(older, newer):
            return any(now[kind] - was[kind] and (newer.changes or was[kind] - now[kind]) for kind in kinds)
        return all(
            self.subject.own_words(a, b) or a.every_value - b.every_value for a, b in ((older, newer), (newer, older))
        )

    def takes_back(self, older: Statement, newer: Statement) -> bool:
        """It names the old answer to replace it, and not to say more about it."""
        was, now, text = self.answers_in(older), self.answers_in(newer), newer.wording
        old = set().union(*was.values()) & ({stem(word) for word in words(text)} | newer.every_value)
        if not old or not newer.changes or newer.offhand or self.aside(older) > MOST_ASIDE:
            return False
        upheld = rf"\b(?:to|still|stays?|remains?) (?:on |at |with )?(?:{'|'.join(map(re.escape, old))})"
        if re.search(upheld, text, _I) and "stop" not in text.lower():
            return False
        other_figure = NAME not in was and any(now[kind] - was[kind] for kind in was.keys() & now.keys())
        return other_figure or self.gives_up(older, newer) or bool(_TAKEN_BACK.search(text) or REPLACING.search(text))

    def gives_up(self, older: Statement, newer: Statement) -> bool:
        """A "please uninstall LastPass" or a "Kim has left" ends a name's part in every matter, so needs no subject."""
        names = "|".join(map(re.escape, self.answers_in(older).get(NAME, set()) & older.values.get(NAME, set())))
        if not names or self.aside(older) > MOST_ASIDE:
            return False
        ended = rf"\b(?:{names})\w*(?: \w+)? (?:is |has |are |has been |is being )?{_ENDED}"
        dropped = rf"{_DROPPED} (?:{names})\w*(?=[.,;!]|$| (?:and|to|with|by)\b)"
        return bool(
            re.search(ended, newer.wording, _I) or (not self.asks_who and re.search(dropped, newer.wording, _I))
        )

    def denies(self, older: Statement, newer: Statement) -> bool:
        """The same words and values, with a "not" in only one."""
        same = not self.aside(older, newer) and self.aside(newer, older) <= 1 and older.every_value == newer.every_value
        return older.denies != newer.denies and same

    def swaps_a_word(self, older: Statement, newer: Statement) -> bool:
        """The same sentence, but for its last word: hoodies are navy, hoodies are maroon."""
        (*head, was), (*same_head, now) = (words(each.text) or [""] for each in (older, newer))
        asked = stems(self.question)
        return len(head) > 2 and head == same_head and stem(was) != stem(now) and not {stem(was), stem(now)} & asked

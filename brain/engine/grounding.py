"""Checks a draft against what the model was shown, and finds the messages that it rests on. Pure."""

import re
from collections.abc import Sequence

from brain.core.language import ENGLISH, language_of
from brain.core.values import Source
from brain.engine.notes import Line, Note
from brain.engine.phrases import DOUBT_ABROAD
from brain.memory.dates import MONTHS
from brain.memory.particulars import NAME, particulars
from brain.memory.terms import STOPWORDS, stem, stems, words

_NUMBER_WORDS = {
    word: str(value)
    for series in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty",
        "- first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for value, word in enumerate(series.split())
} | {f"{word}ty": f"{tens}0" for tens, word in enumerate(("thir", "for", "fif", "six", "seven", "eigh", "nine"), 3)}
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SHORT_FORMS = {name[:length]: name for name in (*MONTHS, *_DAYS.split()) for length in (3, 4, 5)}
# Words that frame an answer and claim nothing.
_FRAMING = stems(
    "according answer based note notes chat company message mentioned provided information says said states stated "
    "wrote replied currently current latest however unfortunately sorry yes sure certainly source sources question "
    "context thread conversation today am pm"
)
_DOUBT = re.compile(
    r"\b(?:(?:do not|don't|dont|doesn't|does not) (?:know|have (?:any|that|the|this|enough|access|info))"
    r"|(?:i|we) (?:can ?not|can't|could not|couldn't|did not|didn't) (?:find|tell|say|see|answer|provide|determine)"
    r"|(?:notes?|chat|messages?|text) (?:do|does|did)(?: not|n't)|not (?:\w+ )?(?:mentioned|specified|stated|provided)"
    r"|no (?:\w+ )?(?:information|notes?|record|mention)|(?:i'm|i am) (?:not sure|unable|not able|not aware))\b",
    re.IGNORECASE,
)
BACKED_SHARE = 0.5  # of a draft's claims, for it to count as borne out
CITED_IN_PASSING = 3  # shared words, before free writing counts as drawing on a note
_MAX_SOURCES = 3
_STATEMENT_CHARS = 500


def admits_ignorance(draft: str) -> bool:
    opening = draft[:240].replace("’", "'")
    return bool(_DOUBT.search(opening) or DOUBT_ABROAD.search(opening))


def unsupported(draft: str, shown: str) -> list[str]:
    """The names and numbers in a draft that stand nowhere in what the model was shown."""
    draft = re.sub(r"^[ \t]{0,12}\d+[.)]\s|\[\d\]", "", draft, flags=re.MULTILINE)
    seen = {stem(_SHORT_FORMS.get(word, word)) for word in words(shown)} | {stem(word) for word in words(shown)}
    if (language := language_of(draft)) != ENGLISH:  # it may be a translation, with a month as a number
        shown += "".join(f" {n}" for n, month in enumerate(MONTHS, 1) if stem(month) in seen)
    known = seen | _FRAMING
    names = [n for n in _names(draft, language) if not {stem(n), stem(_SHORT_FORMS.get(n, n))} & known]
    return list(dict.fromkeys([*names, *sorted(_numbers(draft, claimed=True) - _numbers(shown, claimed=False))]))


def states_a_fact(draft: str, request: str) -> bool:
    """A short statement on the request's own subject, or one that names a person; not an explanation or a how-to."""
    on_subject = stems(draft) & stems(request) or re.search(r"\b[A-Z][a-z]+ [A-Z][a-z]+\b", draft)
    return len(draft) <= _STATEMENT_CHARS and "```" not in draft and bool(on_subject)


def strays_into_english(draft: str, request: str) -> bool:
    """A few words may be a name or a figure, which have no language."""
    return len(draft.split()) > 3 and language_of(draft) == ENGLISH != language_of(request)


def claims(draft: str, request: str) -> set[str]:
    """The stems that a draft adds to the request."""
    return _keys(draft) - _keys(request) - _FRAMING


def best_note(added: set[str], notes: Sequence[Note]) -> Note:
    """The note that the draft draws on most; with nothing to go by, the first."""
    return max(notes, key=lambda note: len(backed(added, " ".join(map(_with_author, note.lines)))))


def backed(added: set[str], text: str) -> set[str]:
    return added & _keys(text)


def sources_of(added: set[str], notes: Sequence[Note], at_least: int = 1) -> tuple[Source, ...]:
    """The fewest lines that account for the draft's claims. A tie goes to the better note, and to its answer."""
    lines = [(line, note) for note in notes for line in reversed(note.lines)]
    chosen: list[Source] = []
    while lines and len(chosen) < _MAX_SOURCES:
        line, note = max(lines, key=lambda pair: len(backed(added, _with_author(pair[0]))))
        covered = backed(added, _with_author(line))
        a_name = at_least == 1 and covered & particulars(line.text).get(NAME, set())
        if len(covered) < (max(2, at_least) if chosen else at_least) and not a_name:
            break
        chosen.append(Source(line.message, note.room))
        added = added - covered
    return tuple(chosen)


def _with_author(line: Line) -> str:
    return f"{line.message.author} {line.text}"


def _keys(text: str) -> set[str]:
    return {key for key in stems(text) if key not in _NUMBER_WORDS and not key[0].isdigit()} | _numbers(
        text, claimed=False
    )


def _names(text: str, language: str) -> list[str]:
    if language != ENGLISH:  # German gives every noun a capital, and other scripts spell a name their own way
        within = [] if language == "de" else re.findall(r"(?<=[^\W\d_A-Z] )[A-Z][a-z]+\b", text)
        return [name.lower() for name in within]
    names = []
    for sentence in re.split(r"[.!?:\n]+", text):
        found = re.findall(r"[^\W\d_]+", sentence)
        for index, word in enumerate(found):
            following = found[index + 1] if index + 1 < len(found) else ""
            if word[0].isupper() and word.lower() not in STOPWORDS and (index or _follows_a_name(following)):
                names.append(word.lower())
    return names


def _follows_a_name(word: str) -> bool:
    """Every sentence opens with a capital, so there only the next word can show that it is a name."""
    if not word or word[0].isupper() or word in ("is", "was", "has", "does", "did", "will", "can", "and", "from", "s"):
        return word != "I"
    return word not in STOPWORDS and word.endswith(("s", "ed"))


def _numbers(text: str, *, claimed: bool) -> set[str]:
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.lower())
    digits = re.findall(r"\d+(?:\.\d+)*", re.sub(r"(?<=\d)[:.]00\b", "", text))
    found = {number.lstrip("0") or "0" for number in digits}
    spelled = {_NUMBER_WORDS[word] for word in words(text) if word in _NUMBER_WORDS}
    if claimed:
        return found | (spelled - {"1"})  # "one" and "first" are seldom counts
    thousands = {str(round(float(number) * 1000)) for number in re.findall(r"(\d{1,6}(?:\.\d)?)k\b", text)}
    afternoon = {str(int(hour) - 12) for hour in re.findall(r"\b(1[3-9]|2[0-3]):\d\d", text)}
    return found | spelled | thousands | afternoon

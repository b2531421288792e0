"""Which recalled notes may stand behind an answer that nobody asked Brain for. Pure."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brain.core.values import Message
from brain.engine.notes import Line, Note, Role
from brain.engine.unprompted.answerhood_kinds import Kind, kind_wanted
from brain.engine.unprompted.core_question import split_sentences
from brain.engine.wording import is_question, is_social, opens_like_a_question
from brain.memory.cues import is_passing
from brain.memory.terms import STOPWORDS, stems

LOOSEST_FIT = 0.3  # a question in other words fits its answer badly

_I = re.IGNORECASE
_OWN_WORDS_SECONDS = 3600
_PASSING_SECONDS = 4 * 3600
_HEADING_WORDS = 5

_OF_ONESELF = re.compile(r"\b(?:i|me|my|we|our|any ?(?:one|body)|some ?(?:one|body))\b", _I)
_ONLY_OPENS_LIKE_A_QUESTION = re.compile(r"(?:(?:when|where) (?:you|a|an|\w+ing)|do not|can confirm)\b[^?]*$", _I)
_OF_THE_PAST = re.compile(r"\b(?:was|were|did|caused)\b", _I)
_NUMBERED = re.compile(r"\b([a-z]+)[ #-]?(\d+)\b")
_GUESS = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|presumably|iirc|afaik|might be|could be|my guess|guessing|pretty sure"
    r"|i(?:'d| would)? (?:think|thought|guess|believe|suppose|suspect|assume|reckon|imagine|heard|wonder)|wondering"
    r"|not sure|no (?:idea|clue)|dunno|(?:don'?t|do not) (?:know|remember)|(?:no ?one|nobody) knows)\b",
    _I,
)
_NO_HELP = re.compile(
    r"\b(?:same (?:here|problem|issue|error|question|for me)|me too|good question|(?:like|need|want|love) to know"
    r"|(?:let me|i'?ll|i will|will) (?:check|ask|look|find out|get back)|looking into"
    r"|i (?:don'?t|do not) (?:understand|get)"
    r"|i(?:'?m|'?ve| am| have)? (?:\w+ )?(?:trying|can'?t (?:get|find|figure|seem)|stuck|struggling|looking for)"
    r"|i(?:'?m|'?ve| am)? (?:\w+ )?(?:hav|get|got|see|fac)\w* (?:\w+ ){0,3}(?:problem|issue|error|trouble)s?)\b"
    r"|^\W*(?:\+1|following|bump)\W*$",
    _I,
)


def usable(notes: Sequence[Note], question: str, asked: Message | None, as_of: float | None = None) -> list[Note]:
    """Each cut down to the lines that tell something, and the message that those reply to."""
    earlier = [
        note
        for note in notes
        if note.role not in (Role.WRITER, Role.PERHAPS_FORMER)
        and (note.role is not Role.FORMER or note.version)
        and not (asked and any(max(m.at, m.edited_at) > (as_of or asked.at) or m.key == asked.key for m in note.read))
    ]
    narrowed = (_narrowed(note, question, asked) for note in earlier)
    return [note for note in narrowed if told_in(note, question) and not _is_on_a_sibling(note, question)]


def told_in(note: Note, question: str) -> list[Line]:
    return [line for line in note.lines if _tells(line, question)]


def is_stale(note: Note, question: str, now: float) -> bool:
    """Whether its answer is how things stood for a while, and that while is over. Why a thing was so stays true."""
    if kind_wanted(question) is Kind.CAUSE and _OF_THE_PAST.search(question):
        return False
    return any(
        not line.message.in_file
        and is_passing(_sentence_on(question, line.text))
        and now - line.message.at > _PASSING_SECONDS
        for line in told_in(note, question)
    )


def _tells(line: Line, question: str) -> bool:
    """It is no question, guess, problem report or pleasantry, and says more than the question does."""
    if line.message.in_file:
        return True
    text = line.text.replace("’", "'")
    if is_social(text) or not stems(text) - stems(question) or _NO_HELP.search(text):
        return False
    return not _asks(text) and not _GUESS.search(_sentence_on(question, text))


def _is_on_a_sibling(note: Note, question: str) -> bool:
    """Error E41 is not error E17, nor dock 4 dock 5, though an encoder can hardly tell them apart."""
    asked, said = _numbered(question), _numbered(" ".join(line.text for line in note.lines))
    return bool({name for name, _ in asked - said} & {name for name, _ in said - asked})


def _numbered(text: str) -> set[tuple[str, str]]:
    return {(name, number) for name, number in _NUMBERED.findall(text.lower()) if name not in STOPWORDS}


def _asks(text: str) -> bool:
    """In "Lost your card? Freeze it in the app", the question is only a heading."""
    first, *rest = split_sentences(text) or [text]
    heading = rest and len(first.split()) <= _HEADING_WORDS and not _OF_ONESELF.search(text)
    parts = rest if heading and not opens_like_a_question(first) else [first, *rest]
    return any(is_question(part) and not _ONLY_OPENS_LIKE_A_QUESTION.match(part) for part in parts)


def _sentence_on(question: str, text: str) -> str:
    """The whole text, if no sentence shares a word with the question."""
    wanted = stems(question)
    best = max(split_sentences(text) or [text], key=lambda sentence: len(stems(sentence) & wanted))
    return best if stems(best) & wanted else text


def _narrowed(note: Note, question: str, asked: Message | None) -> Note:
    told, first = told_in(note, question), note.lines[0]
    kept = [line for line in told if not _just_said_by(asked, line.message)]
    return replace(note, lines=tuple(kept if first in told else [first, *kept]))


def _just_said_by(asked: Message | None, said: Message) -> bool:
    return asked is not None and said.user == asked.user and asked.at - said.at < _OWN_WORDS_SECONDS

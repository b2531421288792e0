"""Cards in words, for people and for the agent that works one; and as plain values. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from brain.core.citations import day, without_sources
from brain.core.text import literal, one_line, plural, shorten
from brain.store.board_cards import BoardCard, Comment, Words
from brain.tools.board.due import due_words

MOST_LISTED, MOST_SHOWN_COMMENTS = 30, 10

_BRIEFED_COMMENTS, _BRIEFED_CHARS, _DETAILS_CHARS = 5, 600, 8000
_LEAD = re.compile(r"\A[_*]*Card \d+:[^\n]*\n+")


def named(card: BoardCard) -> str:
    return f"{card.subject}, “{literal(card.title)}”"


def facts(card: BoardCard, now: float) -> str:
    """Its owner and due date, where it has them."""
    late = " (overdue)" if card.is_overdue(now) else ""
    owner = literal(card.owner) + (" (gone quiet)" if card.has_lapsed(now) else "")
    return ", ".join(filter(None, [owner, card.now.due and f"due {due_words(card.now.due)}{late}"]))


def placed(card: BoardCard, now: float) -> str:
    return ", ".join(filter(None, [literal(card.column), facts(card, now)]))


def listed_of(cards: Sequence[BoardCard]) -> list[BoardCard]:
    """Each column has its share of the lines, so that a long first one hides no other."""
    columns = [list(its) for _, its in groupby(cards, lambda card: card.column)]
    share = MOST_LISTED if len(cards) <= MOST_LISTED else MOST_LISTED // len(columns)
    return [card for its in columns for card in its[:share]]


def listed(cards: Sequence[BoardCard], now: float) -> str:
    blocks, counts = [], Counter(card.column for card in cards)
    for column, its in groupby(listed_of(cards), lambda card: card.column):
        lines = [f"- Card {c.id}: {literal(c.title)}" + (f" ({said})" if (said := facts(c, now)) else "") for c in its]
        more = [f"- and {left:,} more"] if (left := counts[column] - len(lines)) else []
        blocks.append("\n".join([f"**{literal(column)}**", *lines, *more]))
    return "\n\n".join(blocks)


def described(card: BoardCard, comments: Sequence[Comment], link: str | None, now: float) -> str:
    head = f"**Card {card.id}: {literal(card.title)}**\n{placed(card, now)}" + (f" · [thread]({link})" if link else "")
    earlier = comments[:-MOST_SHOWN_COMMENTS]
    lines = [f"- ({plural(len(earlier), 'earlier comment')})"] if earlier else []
    lines += [
        f"- {literal(each.author)}, {day(each.at)}: {literal(one_line(words_of(each)))}"
        for each in comments[-MOST_SHOWN_COMMENTS:]
    ]
    return "\n\n".join(filter(None, [head, literal(card.details[:_DETAILS_CHARS]), "\n".join(lines)]))


def words_of(comment: Comment) -> str:
    return _LEAD.sub("", without_sources(comment.text)) if comment.kind is Words.REPORT else comment.text


def lead(card: BoardCard) -> str:
    return f"**Card {card.id}:** {literal(card.title)}"


def briefed(comments: Sequence[Comment], *, small: bool) -> list[Comment]:
    return [each for each in comments if not (small and each.kind is Words.NOTE)][-_BRIEFED_COMMENTS:]


def brief(card: BoardCard, comments: Sequence[Comment], *, small: bool) -> str:
    """The task opens it, as any request. A small model is told nothing of the board, as it only echoes that."""
    details = card.details[:_DETAILS_CHARS]
    task = details if card.title.rstrip("…") in details[:300] else f"{card.title}\n\n{details}".strip()
    said = [f"{each.author}: {shorten(one_line(words_of(each)), _BRIEFED_CHARS)}" for each in comments]
    due = f", due {due_words(card.now.due)}" if card.now.due else ""
    closing = f"(This is card {card.id}{due}, and it is yours. Do it now. What you answer is your report.)"
    return "\n\n".join(filter(None, [task, "\n".join(["Comments:", *said]) if said else "", "" if small else closing]))


def as_data(card: BoardCard) -> dict[str, Any]:
    """Nobody's words, so that a change shows the operator no private text."""
    return {"id": card.id, "column": card.column, "owner": card.owner or None, "due": card.now.due or None}

"""The words of a request for approval, which every surface shares."""

from brain.core.cards import Card
from brain.core.text import code_block, one_line, shorten

_LONGEST_ABOUT = 1500


def heading(card: Card) -> str:
    return f"{one_line(card.asker)}'s request {'needed' if card.outcome else 'needs'} approval to run {card.tool}."


def about(card: Card) -> str:
    return shorten(card.about, _LONGEST_ABOUT)


def warning(card: Card) -> str:
    return f"The arguments may carry what is private to: {', '.join(card.carries)}." if card.carries else ""


def card_text(card: Card, how: str) -> str:
    """As Markdown, where there are no buttons. `how` says how to decide."""
    arguments = code_block(card.arguments, "json") if card.arguments else ""
    return "\n\n".join(filter(None, (heading(card), about(card), arguments, warning(card), card.outcome or how)))

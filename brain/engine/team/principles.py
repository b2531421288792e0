"""What an agent is told about itself and its teammates. It is short, as long prompts make misjudgement worse. Pure."""

import re
from collections.abc import Sequence

from brain.core.agents import AgentConfig
from brain.core.text import one_line, shorten

PASS, SEND = "PASS", "SEND"

_PRINCIPLES = (
    "Go by what has been posted, not by what you expect others to post. Say only what is new: never repeat a teammate, "
    "thank or just agree. In shared work, take the next step that is missing. To call a teammate, start with @Name."
)
_ROLE_CHARS, _DRAFT_CHARS = 40, 600
_PASSING = re.compile(
    r"\W*(?:pass|no[\W_]?(?:reply|answer|response)|(?:i have )?nothing (?:\w+ )?to (?:add|say)|silent|skip)\W*",
    re.IGNORECASE,
)


def preface(agent: AgentConfig, teammates: Sequence[AgentConfig], notes: Sequence[str], *, small: bool) -> str:
    """A small model gives any name that it is shown as an answer, so it is not told of its teammates."""
    lines = [
        " ".join(
            filter(
                None,
                [agent.role and f"You help with anything, and look after: {agent.role.rstrip('.')}.", agent.persona],
            )
        )
    ]
    if teammates and not small:
        listed = (f"{each.name} ({shorten(each.role, _ROLE_CHARS)})" if each.role else each.name for each in teammates)
        lines.append(f"Your fellow agents: {', '.join(listed)}. {_PRINCIPLES}")
    if notes:
        lines += ["Your own notes, which may be out of date:", *(f'- "{one_line(note)}"' for note in notes)]
    return "\n".join(filter(None, lines))


def closing(
    name: str, *, together: bool, may_pass: bool, small: bool, held_draft: str = "", stands_in_for: str = ""
) -> str:
    parts = []
    if together and not small:
        parts.append(f"It is your turn, {name}. Write only your own next message.")
    if stands_in_for:
        parts.append(f"{stands_in_for} cannot answer, so do what was asked of {stands_in_for}.")
    if held_draft:
        draft = shorten(one_line(held_draft), _DRAFT_CHARS)
        parts.append(
            f'Your draft was held, as the thread moved on: "{draft}". Write it anew, or reply {SEND} to post it.'
        )
    if may_pass and not small:
        parts.append(f"If {'you have nothing to add' if together else 'you cannot take this on'}, reply {PASS}.")
    return f"({' '.join(parts)})" if parts else ""


def cues(*, in_turns: bool) -> tuple[str, str]:
    """A small model carries a sequence on best as its narrator, and speaks for itself best when it is spoken to."""
    if in_turns:
        return "{0} goes first. Write only {0}'s message.", "Next is {0}."
    return "{0}, you go first. Write only your message.", "{0}, your turn."


def passes(draft: str) -> bool:
    return len(draft) < 80 and bool(_PASSING.fullmatch(draft))


def stands_by_draft(draft: str) -> bool:
    return draft.strip(" .!*_`\"'").upper() == SEND

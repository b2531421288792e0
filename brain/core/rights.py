"""Who has an operator's rights over other people's turns, words and jobs."""

from brain.core.config import Config
from brain.core.values import CHAT

COLLEAGUE_PREFIX = "unix-"


def is_colleague(user: str) -> bool:
    """Another Unix account, which came in by the chat's own socket."""
    return user.startswith(COLLEAGUE_PREFIX)


def is_operator(config: Config, user: str, surface: str) -> bool:
    """In the built-in chat, whoever is no colleague has typed through the operator's socket."""
    return user in config.operators or (surface == CHAT and not is_colleague(user))

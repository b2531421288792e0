"""What every language model asks of the engine, and tells it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from brain.core.values import MessageKey


async def _nothing_bars() -> str | None:
    return None


@dataclass
class Hooks:
    bar: Callable[[], Awaitable[str | None]] = _nothing_bars  # why the current errand may reach no remote model
    record: Callable[[str, MessageKey | None], None] = lambda sentence, about: None

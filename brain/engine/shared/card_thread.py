"""A card's thread, as the agent that works the card is shown it."""

from brain.core.values import Message
from brain.engine.wording import without_address
from brain.store.store import Store
from brain.tools.board.dictation import is_dictated


async def without_bookkeeping(store: Store, name: str, asked: Message, thread: list[Message]) -> list[Message]:
    """Shown "make a card of this" and its receipt, a small model writes another receipt instead of doing the work."""
    if not await store.board.is_brief(asked.key):
        return thread
    columns, agents = store.board.settings.columns, store.agents.names
    requests = {m.key for m in thread if m.to_brain and is_dictated(without_address(m.text, name, agents), columns)}
    answered = requests | await store.board.requests_in(asked.channel, asked.root_ts)
    kept = [message for message in thread if message.key not in requests and not _is_quoted(message, asked)]
    return [m for m in kept if not m.own or await store.turns.question_behind(m.key) not in answered]


def _is_quoted(message: Message, brief: Message) -> bool:
    """The brief opens with it, give or take a full stop."""
    return bool(message.text) and brief.text.startswith(message.text.strip().removesuffix("."))

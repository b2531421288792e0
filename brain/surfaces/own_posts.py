"""Keeps the store's copy of a post of Brain's in step with an update."""

from dataclasses import replace

from brain.core.audience import only
from brain.core.values import MessageKey
from brain.store.journal import Kind
from brain.store.store import Store


async def rewrite(store: Store, key: MessageKey, text: str, now: float) -> None:
    """One that has been deleted or blanked stays so."""
    async with store.transaction():
        kept = await store.messages.get(only(key.channel), key)
        if kept and kept.own and kept.text != text:
            await store.messages.save(replace(kept, text=text, edited_at=max(now, kept.edited_at + 1e-3)))
            store.db.on_commit(lambda: store.journal.announce(Kind.OUTBOX, "", key))

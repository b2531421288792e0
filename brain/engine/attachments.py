"""The files that were shared in the conversation at hand."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from brain.core.audience import Audience
from brain.core.values import Message
from brain.store.documents import DocumentState
from brain.store.store import Store

_PATIENCE_SECONDS = 30
_MOST_FILES = 3
_MOST_PASSAGES = 600


async def attached_passages(store: Store, audience: Audience, messages: Sequence[Message]) -> list[Message]:
    """The latest file's come first. A question often arrives before its file has been read, so this waits a little."""
    keys = [message.key for message in messages]
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while any(
                d.state == DocumentState.WAITING and not d.attempts for d in await store.documents.shared_in(keys)
            ):
                await asyncio.sleep(0.05)
    documents = (await store.documents.shared_in(keys))[:_MOST_FILES]
    return [p for document in documents for p in await store.documents.passages(audience, document)][:_MOST_PASSAGES]


def without_file_names(request: str) -> str:
    return re.sub(r"^\[file: .*\]$", "", request, flags=re.MULTILINE).strip() or request

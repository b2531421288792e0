from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from brain.control.parts import Parts


@asynccontextmanager
async def serving_colleagues(parts: Parts) -> AsyncIterator[None]:
    yield

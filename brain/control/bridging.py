"""bridge."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from brain.control.parts import Parts


@asynccontextmanager
async def serving_agents(parts: Parts) -> AsyncIterator[None]:
    yield

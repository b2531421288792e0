"""Keeps the door open to agents from outside for as long as the service runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

from brain.control.bridge.terms import TERMS, socket_of
from brain.control.door import door_of
from brain.control.guarded import serving_guarded
from brain.control.parts import Parts
from brain.surfaces.chat.demo import SUGGESTIONS_KEY


@asynccontextmanager
async def serving_agents(parts: Parts) -> AsyncIterator[None]:
    door, config = door_of(parts), parts.config.bridge
    async with AsyncExitStack() as stack:
        if config.http and await parts.store.state.get(SUGGESTIONS_KEY) is None:  # the demo shares the settings
            await asyncio.to_thread(import_module, "brain.control.bridge.http")  # the SDK is slow to import
            from brain.control.bridge.http import serving_http

            await stack.enter_async_context(serving_http(door, config, parts.home.path))
        await stack.enter_async_context(serving_guarded(door, socket_of(parts.home), TERMS))
        yield

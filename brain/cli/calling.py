"""One call to `Control`, through the service if it is running."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import typer

from brain.cli.output import progress
from brain.control.api import Control
from brain.control.builder import Builder
from brain.core.home import Home

T = TypeVar("T")

THROUGH = "the command line"


def call(
    context: typer.Context,
    work: Callable[[Control], Awaitable[T]],
    *,
    waiting_for: str | None = None,
    slack: bool = False,
) -> T:
    builder: Builder = context.obj

    async def connected() -> T:
        with progress(waiting_for) as report:
            async with builder.control(Home.from_environment(), report, slack=slack) as control:
                return await work(control)

    return asyncio.run(connected())

"""One call to `Control`, through the service if it is running."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

import typer

from brain.cli.output import print_json, progress
from brain.control.api import Control
from brain.control.builder import Builder
from brain.control.shared_api import ActView
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.text import unescaped

T = TypeVar("T")

THROUGH = "the command line"

_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python hands over the bytes of an argument that it cannot decode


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


def act(context: typer.Context, tool: str, as_json: bool, /, **given: object) -> ActView:
    """Does one action of shared work, and prints its result. An argument of None was not given."""
    arguments = {name: value for name, value in given.items() if value is not None}
    for name, value in arguments.items():
        if _UNDECODED.search(str(value)):
            raise BrainError(f"The {name} is not UTF-8 text; set your terminal to UTF-8, or convert it with iconv.")
    view = call(context, lambda control: control.act(tool=tool, arguments=arguments))
    print_json(view["data"]) if as_json else print(unescaped(view["text"]))
    return view

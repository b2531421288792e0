"""Fuzzes the parsers that Brain wrote itself, guided by coverage. It needs `pip install atheris`.

A failure prints the input. Keep it, once it is mended, in tests/test_fuzzing.py.
"""

import argparse
import asyncio
import logging
import sys
import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["brain"]):
    import brain.surfaces.slack.surface  # noqa: F401
    from brain.core.home import Home
    from tests.support import fuzzing
    from tests.support.rig import Rig
    from tests.support.slack import BRAIN, Slack


def events(folder: Path) -> Callable[[bytes], None]:
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    slack = loop.run_until_complete(stack.enter_async_context(Slack()))
    for person in ("Noor", "Theo"):
        slack.add_user(f"U{person.upper()}", person)
    for room in ("eng", "ops"):
        slack.add_channel(f"C{room.upper()}", room, ["UNOOR", "UTHEO", BRAIN])
    slack.add_dm("DNOOR", "UNOOR")
    rig = Rig(Home(folder / "home", folder / "models"), slack)
    parts = loop.run_until_complete(stack.enter_async_context(rig.assembled()))
    loop.run_until_complete(parts.slack.link.identify())
    return lambda data, _open=stack: loop.run_until_complete(fuzzing.event(data, parts))


TARGETS: dict[str, Callable[[Path], Callable[[bytes], None]]] = {
    "events": events,
    "exports": lambda folder: lambda data: fuzzing.export(data, folder),
    "markdown": lambda _: fuzzing.markdown,
    "model-output": lambda _: fuzzing.model_output,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    options, folder = parser.parse_args(), Path(tempfile.mkdtemp(prefix="brain-fuzz-"))
    logging.disable(logging.WARNING)
    flags = f"-max_total_time={options.seconds} -seed={options.seed} -max_len=200 -len_control=0 -verbosity=0"
    flags += f" -print_final_stats=1 -artifact_prefix={folder}/"
    atheris.Setup([sys.argv[0], *flags.split()], TARGETS[options.target](folder))
    atheris.Fuzz()


if __name__ == "__main__":
    main()

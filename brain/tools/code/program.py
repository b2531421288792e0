"""Runs a program on Monty, which stops at each call of a tool.

After an approval or a crash it is run again, and its earlier calls are answered from the record. So that it takes the
same path, its clock stands still and its random numbers are seeded.
"""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pydantic_monty as monty

from brain import bundle
from brain.core.tool_settings.sandbox import SandboxConfig
from brain.tools.action import Arguments, Result, ToolError, Workbench
from brain.tools.printed import Printed

_MEGABYTE = 1 << 20
_MAX_ARGUMENT_CHARS = 200_000


class Program:
    def __init__(self, config: SandboxConfig, bench: Workbench) -> None:
        self._config, self._bench = config, bench
        self._actions = {action.name.replace("-", "_"): action for action in reversed(bench.actions)}
        self._printed = Printed(config.output_characters)
        self._awaited: dict[int, Any] = {}
        self._calls = 0

    async def run(self, code: str) -> Result:
        config, caller = self._config, self._bench.caller
        limits: monty.ResourceLimits = {
            "max_feed_duration_secs": config.program_seconds,
            "max_memory": config.program_megabytes * _MEGABYTE,
            "max_suspensions": 4 * config.program_calls + 200,
        }
        now = datetime.fromtimestamp(caller.message.at, UTC) if caller.message else datetime.now(UTC)
        policy: monty.OSPolicy = {"datetime": now, "sleep": "zero", "random_start": {"seed": caller.turn_id or 0}}
        try:
            async with (
                monty.AsyncMonty(binary_path=_bundled()) as pool,
                pool.checkout(limits=limits, os_policy=policy) as session,
            ):
                at = await session.feed_start(code, print_callback=lambda _, text: self._printed.add(text))
                while not isinstance(at, monty.MontyComplete):
                    at = await self._resumed(at)
        except (monty.MontySyntaxError, monty.MontyRuntimeError) as error:
            return self._result(error.display("traceback"), failed=True)
        except (monty.MontyError, ToolError) as error:
            return self._result(f"The program was stopped. {error}", failed=True)
        return self._result("" if at.output is None else at.output if isinstance(at.output, str) else repr(at.output))

    async def _resumed(self, at: Any) -> Any:
        if isinstance(at, monty.AsyncNameLookupSnapshot):
            return await at.resume()
        if isinstance(at, monty.AsyncFutureSnapshot):
            return await at.resume({id_: self._awaited.pop(id_) for id_ in at.pending_call_ids})
        if at.is_os_function:
            return await at.resume_not_handled()
        outcome = await self._call(at.function_name, at.args, at.kwargs)
        if not at.allow_eager_await:
            return await at.resume(outcome)
        self._awaited[at.call_id] = outcome
        return await at.resume({"future": ...})

    async def _call(self, name: str, positional: tuple[Any, ...], named: Arguments) -> dict[str, Any]:
        if (action := self._actions.get(name)) is None:
            return {"exception": NameError(f"{name} is no tool of an open group; open its group first")}
        self._calls += 1
        if self._calls > self._config.program_calls:
            raise ToolError(f"It may make at most {self._config.program_calls} calls.")
        try:
            keys = list(action.parameters.get("properties", {}))[: len(positional)]
            written = json.dumps(dict(zip(keys, positional, strict=True)) | named, allow_nan=False)
        except (TypeError, ValueError, RecursionError):
            return {"exception": TypeError(f"{name} takes only its own arguments, as values that JSON can carry")}
        if len(written) > _MAX_ARGUMENT_CHARS:
            return {"exception": ValueError(f"a call's arguments are at most {_MAX_ARGUMENT_CHARS:,} characters")}
        result = await self._bench.invoke(action.name, json.loads(written))
        return {"exception": RuntimeError(result.text)} if result.failed else {"return_value": result.text}

    def _result(self, last: str, *, failed: bool = False) -> Result:
        self._printed.add(last)
        return Result(self._printed.text or "Done. It printed nothing.", failed)


def _bundled() -> Path | None:
    folder = bundle.folder()
    return folder / "monty" if folder else None

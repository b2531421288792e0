"""The one tool of code mode."""

from collections.abc import Sequence

from brain.core.tool_settings.sandbox import SandboxConfig
from brain.tools.action import Action, Arguments, Caller, Result, Risk, ToolError, Workbench, object_of, words

MAX_PROGRAM_CHARS = 20_000

_ABOUT = (
    "Run a short Python program that chains the tools of the open groups. Each is a function that takes keyword "
    "arguments, returns text and raises RuntimeError if it fails. You get what the program prints, and its last "
    "expression. There are no files, network or packages; json, re, math and datetime can be imported."
)


class CodeGroup:
    name = "code"
    summary = "chain many tool calls in one program"
    always = False
    fault = None

    def __init__(self, config: SandboxConfig) -> None:
        self._config = config

    def is_offered(self, caller: Caller) -> bool:
        return caller.is_member

    async def actions(self, caller: Caller) -> Sequence[Action]:
        # It changes nothing by itself: each call that it makes is judged and recorded.
        return (Action("run_code", _ABOUT, object_of({"code": words()}), self._run, Risk.READS, composite=True),)

    async def _run(self, bench: Workbench, arguments: Arguments) -> Result:
        if len(arguments["code"]) > MAX_PROGRAM_CHARS:
            raise ToolError(f"A program is at most {MAX_PROGRAM_CHARS:,} characters long.")
        from brain.tools.code.program import Program  # slow to import, and often not needed

        return await Program(self._config, bench).run(arguments["code"])

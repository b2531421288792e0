"""The two tools that belong to the turn itself."""

from brain.engine.work.accounts import OPEN_TOOLS
from brain.engine.work.toolbox import Toolbox
from brain.engine.work.transcript import READ_MORE, page_of
from brain.engine.work.workshop import Workshop
from brain.tools.action import Action, Arguments, Result, Risk, ToolError, Workbench, object_of, words

_NAMES_TOLD = 60


def open_tools(toolbox: Toolbox, menu: str) -> Action:
    async def run(bench: Workbench, arguments: Arguments) -> Result:
        offered = [group.name for group in toolbox.offered(bench.caller)]
        if (group := group_named(arguments["group"], offered)) is None:
            raise ToolError(f"There is no such group here. There are: {', '.join(offered)}.")
        names = [action.name for action in await toolbox.actions(bench.caller, group)]
        more = f", and {len(names) - _NAMES_TOLD} more" if names[_NAMES_TOLD:] else ""
        return Result(
            f"Opened {group}: {', '.join(names[:_NAMES_TOLD]) or 'no tools'}{more}. "
            "If the one that you need is not in view, open the group again and say what you need."
        )

    parameters = object_of({"group": words()}, {"need": words("What you want to do")})
    return Action(OPEN_TOOLS, f"Unlock a group of tools: {menu}", parameters, run, Risk.READS, composite=True)


def group_named(name: str, groups: list[str]) -> str | None:
    return name if name in groups else next((g for g in groups if g.casefold() == name.strip().casefold()), None)


def read_more(shop: Workshop) -> Action:
    async def run(bench: Workbench, arguments: Arguments) -> Result:
        calls = await shop.store.calls.of(bench.caller.turn_id or 0)
        call = next((call for call in calls if call.place == arguments["result"].strip()), None)
        if call is None or (start := int(arguments["start"])) >= len(call.result):
            raise ToolError("There is no such result, or it is not that long.")
        return Result(page_of(call, start, result_tokens(shop)))

    parameters = object_of({"result": words(), "start": {"type": "integer", "minimum": 0}})
    return Action(READ_MORE, "Read on in a result that was cut short.", parameters, run, Risk.READS, composite=True)


def result_tokens(shop: Workshop) -> int:
    return min(shop.config.turns.result_tokens, shop.model.prompt_room // 4)

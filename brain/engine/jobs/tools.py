"""The schedule group, for requests that the plain wording does not cover."""

from collections.abc import Sequence

from brain.core.audience import Audience
from brain.core.values import Message
from brain.engine.jobs.planner import Planner
from brain.store.jobs import JobKind
from brain.tools.action import Action, Arguments, Caller, Preview, Result, Risk, ToolError, Workbench, object_of, words

_WHEN = words('In English, as in "in 20 minutes", "on Friday at 15:00" or "every weekday at 9:15"')


class ScheduleGroup:
    name = "schedule"
    summary = "reminders and recurring jobs"
    always = False
    fault = None

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._actions = (
            self._setting("set_reminder", JobKind.REMINDER, "Remind the asker of something.", "text"),
            self._setting("schedule_job", JobKind.TASK, "Carry out a request later, once or repeatedly.", "request"),
            Action("list_jobs", "List the asker's reminders and jobs.", object_of({}), self._list, Risk.READS),
            Action(
                "cancel_job",
                "Cancel a reminder or a job by its number.",
                object_of({"number": {"type": "integer"}}),
                self._cancel,
                atomic=True,
            ),
        )

    def is_offered(self, caller: Caller) -> bool:
        """A job sets no further jobs."""
        return caller.is_member and caller.message is not None and not caller.scheduled

    async def actions(self, caller: Caller) -> Sequence[Action]:
        return self._actions

    def _setting(self, name: str, kind: JobKind, about: str, key: str) -> Action:
        async def preview(bench: Workbench, arguments: Arguments) -> Preview:
            await self._planner.check_wording(_request(bench), bench.caller.turn_id or 0, arguments[key])
            schedule = await self._planner.schedule_for(_request(bench), arguments[key], arguments["when"])
            return Preview(f"Set a {kind} {schedule.words} ({schedule.zone})")

        async def run(bench: Workbench, arguments: Arguments) -> Result:
            change = await self._planner.add(_request(bench), kind, arguments[key], arguments["when"])
            return Result(change.told, effect=change.effect)

        return Action(name, about, object_of({key: words(), "when": _WHEN}), run, atomic=True, preview=preview)

    async def _list(self, bench: Workbench, arguments: Arguments) -> Result:
        async def read(audience: Audience) -> tuple[Result, set[str]]:
            text, shown = await self._planner.listed(bench.caller.person.id, audience)
            return Result(text, read=tuple(shown)), {message.channel for message in shown}

        return await bench.read(read)

    async def _cancel(self, bench: Workbench, arguments: Arguments) -> Result:
        job = await self._planner.theirs(_request(bench), int(arguments["number"]))
        change = self._planner.cancelling([job], bench.caller.person.id)
        return Result(change.told, effect=change.effect)


def _request(bench: Workbench) -> Message:
    if bench.caller.message is None:
        raise ToolError("Jobs can only be set in Slack or the chat.")
    return bench.caller.message

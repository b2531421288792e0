"""Every call passes here, from a model or from a program: the policy, the approval, and the record before and after."""

import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, TypeVar

from brain.core.audience import Audience
from brain.core.clock import SystemClock
from brain.core.config import Config
from brain.core.errors import OutcomeUnknown, StoreError
from brain.core.text import clean, redact
from brain.core.tool_settings.policy import Ruling
from brain.core.values import LOCAL, Message, MessageKey
from brain.engine.surfaces import Surfaces
from brain.engine.tracing import Tracer
from brain.engine.work.approvals import Approvals
from brain.engine.work.carrying import carried
from brain.engine.work.policy import Verdict, judge
from brain.engine.work.vetting import NotRun, chosen, fingerprint_of, refuse_repeat
from brain.engine.work.vetting import exactly as exactly
from brain.store.approvals import Approval, ApprovalState, Proposal
from brain.store.calls import Call, CallState
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.traces import StepKind
from brain.store.turns import Turn, TurnState
from brain.tools.action import Action, Arguments, Caller, Preview, Result, Risk, ToolError, Waiting

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_RESULT_CHARS = 400_000
MAX_CARD_CHARS = 10_000
MAX_FILES = 10

UNKNOWN = "Its outcome is unknown: it may or may not have happened. It will not be run again; tell the asker to check."
_NOT_DECIDED = {
    ApprovalState.DENIED: (CallState.DENIED, "Denied by a person, and not run. Do not try it again or in another way."),
    ApprovalState.EXPIRED: (CallState.EXPIRED, "Not run: nobody approved it in time."),
}


class Interrupted(Exception):
    """The turn has been stopped or replaced, or must start over."""


class Paused(Interrupted):
    """The turn goes on from this call once Brain is resumed."""


class Scene(Protocol):
    """The running turn, as the gate needs it."""

    turn: Turn

    @property
    def own_words(self) -> set[MessageKey]: ...

    async def verify(self) -> Caller: ...

    async def reachable(self, caller: Caller) -> Sequence[Action]: ...

    async def read(self, read: Callable[[Audience], Awaitable[tuple[T, set[str]]]]) -> T: ...

    async def has_unread_updates(self) -> bool:
        """Raises `Interrupted` where that is so."""

    def is_barred(self, tool: str, calls: Sequence[Call]) -> bool: ...

    async def rest_on(self, messages: Sequence[Message]) -> None: ...

    def group_of(self, tool: str) -> str: ...


@dataclass
class _Bench:
    gate: "Gate"
    scene: Scene
    place: str
    caller: Caller
    actions: Sequence[Action]
    invoked: int = 0

    async def read(self, read: Callable[[Audience], Awaitable[tuple[T, set[str]]]]) -> T:
        return await self.scene.read(read)

    async def invoke(self, name: str, arguments: Arguments) -> Result:
        self.invoked += 1
        caller = await self.scene.verify()
        call = await self.gate.call(self.scene, caller, f"{self.place}/{self.invoked}", name, arguments)
        if call.state in (CallState.DENIED, CallState.EXPIRED):  # no program may catch this and try another way
            raise ToolError(f"{name}: {call.result}")
        return Result(call.result, failed=call.state is not CallState.DONE)


class Gate:
    def __init__(
        self, config: Config, store: Store, surfaces: Surfaces, approvals: Approvals, tracer: Tracer | None = None
    ) -> None:
        self._tracer = tracer or Tracer(config.turns, store, surfaces, SystemClock())
        self._rules = config.tools.rules
        self._store = store
        self._surfaces = surfaces
        self._approvals = approvals

    async def call(self, scene: Scene, caller: Caller, place: str, name: str, arguments: Arguments) -> Call:
        """Safe to make again after a crash or an approval: what is on record at this place is its answer."""
        spelled = exactly(arguments)
        call = Call(place, name, spelled, fingerprint_of(name, arguments), CallState.STARTED)
        before = await self._store.calls.of(scene.turn.id)
        if recorded := next((each for each in before if each.place == place), None):
            if recorded.state is CallState.STARTED:
                recorded = await self._record(scene, replace(recorded, state=CallState.UNKNOWN, result=UNKNOWN))
            if recorded.fingerprint == call.fingerprint:
                return recorded
            return replace(call, state=CallState.REFUSED, result="Not run: the program took another path this time.")
        actions = await scene.reachable(caller)
        bench = _Bench(self, scene, place, caller, [action for action in actions if not action.composite])
        try:
            action = chosen(bench.actions if call.is_nested else actions, call, arguments, caller)
            call = replace(call, writes=action.risk is not Risk.READS, contained=action.risk is Risk.CONTAINED)
            call = replace(call, from_app=bool(action.app), secret_of=action.app if action.confidential else "")
            refuse_repeat(call, action, before, is_barred=scene.is_barred(call.tool, before))
            reason = await self._cleared(scene, bench, action, call, arguments)
        except NotRun as refusal:
            self._tracer.note(scene.turn, StepKind.CALL, call.arguments, tool=call.tool[:64])
            return await self._record(scene, replace(call, state=refusal.state, result=str(refusal), secret_of=""))
        return await self._run(scene, bench, action, call, arguments, reason)

    async def _cleared(self, scene: Scene, bench: _Bench, action: Action, call: Call, arguments: Arguments) -> str:
        """Why it may run. By then, a write is on record as started."""
        store, turn = self._store, scene.turn
        try:
            preview = await action.preview(bench, arguments) if action.preview else Preview()
        except ToolError as error:
            raise NotRun(f"Not run: {error}") from error
        wider = await self._surfaces.audience(preview.destination, None) if preview.destination else None
        marks = self._surfaces.local_only
        carries = await carried(store, turn, scene.own_words, action.app, wider, marks) if wider or action.app else ()
        verdict = judge(action, arguments, bench.caller, self._rules, await store.approvals.grants(), carries, preview)
        if verdict.ruling is Ruling.DENY:
            raise NotRun(f"Not run, as {verdict.reason}.")
        proposal = Proposal(
            call.place, call.fingerprint, call.tool, call.arguments, clean(preview.about), carries, verdict.approvers
        )
        async with store.transaction():
            unread = await scene.has_unread_updates()
            if not bench.caller.at_terminal:
                await self._unless_paused(turn, call)
            asked = next((a for a in await store.approvals.unspent(turn) if a.proposal.place == call.place), None)
            approved = await self._is_approved(turn, asked, proposal)
            if bench.caller.agent and action.risk is Risk.WRITES:
                await self._refuse_teammates_call(turn, call)
            if unread and not asked and (call.writes or verdict.ruling is Ruling.ASK):
                raise NotRun("Not run, as a new message came first. Read it, and call again if that is still wanted.")
            if not approved and (asked or verdict.ruling is Ruling.ASK):
                await self._ask(turn, proposal, verdict)
            elif call.writes and not action.atomic:
                await store.calls.save(turn.id, call)
        if not approved and (asked or verdict.ruling is Ruling.ASK):
            raise Waiting
        if call.writes and not action.atomic:
            await store.db.sync()  # not even a power cut may forget that this was tried
        return f"approved ({asked.id})" if asked else verdict.reason

    async def _refuse_teammates_call(self, turn: Turn, call: Call) -> None:
        """A request may have several agents' turns, and each thing is done, or denied, once for all of them."""
        theirs = await self._store.calls.of_teammates(turn)
        if any(each.tool == call.tool and each.state is CallState.DENIED for each in theirs):
            raise NotRun("Not run: a person has denied this already. Do not try again.", CallState.REPEATED)
        made = [each.fingerprint for each in theirs]
        for other, state in await self._store.wakes.for_request(turn):
            if other != turn and state is TurnState.OPEN:
                made += [each.proposal.fingerprint for each in await self._store.approvals.unspent(other)]
        if call.fingerprint in made:
            raise NotRun("Not run again: this call was made already for this request.", CallState.REPEATED)

    async def _unless_paused(self, turn: Turn, call: Call) -> None:
        """The operator's own question at the terminal cannot wait, and may still read Brain's memory."""
        if not await self._store.pause.holds():
            return
        if turn.surface != LOCAL:
            raise Paused
        if call.writes or call.from_app:
            raise NotRun("Not run: Brain is paused.")

    async def _is_approved(self, turn: Turn, asked: Approval | None, proposal: Proposal) -> bool:
        """An approval is good for the arguments and the sources that its card showed."""
        if asked is None:
            return False
        if asked.state in _NOT_DECIDED:
            state, why = _NOT_DECIDED[asked.state]
            raise NotRun(f"{why} Their reason: {asked.remark}" if asked.remark else why, state)
        shown = asked.proposal
        if shown.fingerprint == proposal.fingerprint and set(proposal.carries) <= set(shown.carries):
            return asked.state is ApprovalState.APPROVED
        await self._approvals.withdraw(turn)
        return False

    async def _ask(self, turn: Turn, proposal: Proposal, verdict: Verdict) -> None:
        if turn.surface == LOCAL:
            raise NotRun("Not run: it needs approval, which can only be given on a request in Slack or the chat.")
        if len(proposal.arguments) > MAX_CARD_CHARS:
            raise NotRun(f"Not run: its arguments are over the {MAX_CARD_CHARS:,} characters that a card can show.")
        if redact(proposal.arguments) != proposal.arguments:
            raise NotRun("Not run: its arguments hold a secret, which a card may not show.")
        if not any(a.proposal.place == proposal.place for a in await self._store.approvals.unspent(turn)):
            await self._approvals.request(turn, proposal, verdict.reason)
        await self._store.turns.set_waiting(turn, True)

    async def _run(
        self, scene: Scene, bench: _Bench, action: Action, call: Call, arguments: Arguments, reason: str
    ) -> Call:
        turn, started = scene.turn, time.perf_counter()
        self._tracer.watch(turn, "calling", {"tool": call.tool})
        self._tracer.note(turn, StepKind.CALL, call.arguments, tool=call.tool, why=reason)
        in_doubt = CallState.UNKNOWN if call.writes and not action.atomic else CallState.FAILED
        try:
            result = await action.run(bench, arguments)
            await self._check_files(turn, result)
            state = CallState.FAILED if result.failed else CallState.DONE
        except (Waiting, Interrupted, StoreError):
            raise
        except ToolError as error:
            result, state = Result(str(error)), CallState.FAILED
        except Exception as error:
            if not isinstance(error, OutcomeUnknown):
                log.exception("The tool %s failed.", call.tool)
            said = str(error) if isinstance(error, OutcomeUnknown) else "The tool broke."
            result, state = Result(f"{said} {UNKNOWN}" if in_doubt is CallState.UNKNOWN else said), in_doubt
        commit = partial(self._commit, scene, bench, action, reason, started)
        try:
            return await commit(replace(call, state=state), result)
        except NotRun as refusal:
            return await commit(replace(call, state=refusal.state), Result(str(refusal)))
        except ToolError as error:
            return await commit(replace(call, state=CallState.FAILED), Result(str(error), read=result.read))

    async def _commit(
        self, scene: Scene, bench: _Bench, action: Action, reason: str, started: float, call: Call, result: Result
    ) -> Call:
        """Its effect and its record, together or not at all."""
        store, turn = self._store, scene.turn
        async with store.transaction():
            if result.effect:
                await scene.has_unread_updates()
                if bench.caller.agent and action.risk is Risk.WRITES:  # nothing of it was on record until now
                    await self._refuse_teammates_call(turn, call)
                if isinstance(outcome := await result.effect(), Result):
                    result = replace(outcome, read=(*result.read, *outcome.read))
                    call = replace(call, state=CallState.FAILED if outcome.failed else CallState.DONE)
            if result.files:
                await store.calls.attach(turn.id, result.files)
            reads = tuple(dict.fromkeys(message.key for message in result.read))
            call = replace(call, result=_bounded(result.text), reads=reads, data=result.data)
            await self._record(scene, call, reason, result.read, seconds=round(time.perf_counter() - started, 3))
            if call.from_app and bench.caller.members_only:
                await store.turns.keep_for_members(turn)
            await scene.rest_on(result.read)
        return call

    async def _check_files(self, turn: Turn, result: Result) -> None:
        if result.files and turn.surface == LOCAL:
            raise ToolError("Files can only be posted in Slack or the chat.")
        if (
            result.files
            and len({*await self._store.calls.file_names(turn.id), *(f.name for f in result.files)}) > MAX_FILES
        ):
            raise ToolError(f"A reply has at most {MAX_FILES} files.")

    async def _record(
        self, scene: Scene, call: Call, why: str = "", read: Sequence[Message] = (), **data: float
    ) -> Call:
        store, turn = self._store, scene.turn
        async with store.transaction():
            await store.calls.save(turn.id, call)
            for approval in await store.approvals.unspent(turn):
                if approval.proposal.place == call.place and call.state is CallState.REFUSED:
                    await self._approvals.withdraw(turn)
                elif approval.proposal.place == call.place:
                    await store.approvals.spend(approval)
            await journal_call(store, turn, call, why, **data)
        about = {"tool": call.tool[:64], "state": call.state, "private": bool(call.secret_of), **data}
        self._tracer.note(turn, StepKind.RESULT, call.result, read, group=scene.group_of(call.tool), **about)
        return call


async def journal_call(store: Store, turn: Turn, call: Call, why: str = "", **data: float) -> None:
    """Neither arguments nor results, which may hold anyone's words."""
    tool = call.tool[:64]
    if call.state is CallState.UNKNOWN and call.changes_things:
        log.warning("The outcome of a call of %s in %s is unknown; check whether it happened.", tool, turn.question)
    why = why or (call.result.partition(":")[0] if call.state is CallState.REFUSED else "")
    reason = f"{tool}: {call.state}" + (f"; {why}" if why else "")
    await store.journal.record(Kind.CALL, reason, turn.question, tool=tool, state=call.state, **data)


def _bounded(text: str) -> str:
    cut = f"\n(Cut off at {MAX_RESULT_CHARS:,} characters.)" if len(text) > MAX_RESULT_CHARS else ""
    return (clean(text[:MAX_RESULT_CHARS]).strip() or "(No output.)") + cut

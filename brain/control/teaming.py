"""`TeamControl`, in the process that holds the parts."""

from collections.abc import Mapping
from typing import Any, Literal

from brain.control.base_api import HIDDEN
from brain.control.parts import Parts
from brain.control.team_api import SPEND_BY, AgentView, PaperView, SpendView, TeamEventView
from brain.control.veil import Veil
from brain.core.agents import DMS
from brain.core.audience import OPERATOR
from brain.core.clock import DAY
from brain.core.errors import BrainError
from brain.core.metering import Cause
from brain.core.team_config import cap_of
from brain.core.text import shorten
from brain.core.values import MessageKey
from brain.engine.team.roster import Member
from brain.engine.work.policy import is_called
from brain.engine.work.toolbox import TEAM
from brain.store.journal import Kind
from brain.store.model_calls import KEPT_DAYS
from brain.store.store import Store
from brain.store.turn_history import TurnRecord
from brain.store.turns import TurnState

_OWN_NAMES = "chat:write.customize"
_LISTED, _REQUEST_CHARS = 100, 200
_COLUMNS: dict[str, Literal["agent", "channel", "turn", "cause"]] = {
    "agent": "agent",
    "room": "channel",
    "turn": "turn",
    "cause": "cause",
}
_NUDGES = {TurnState.OPEN: "looks at", TurnState.ANSWERED: "nudged", TurnState.DRAFTED: "drafted a nudge on"}


class LocalTeam:
    _parts: Parts

    async def agents(self) -> list[AgentView]:
        members = list(self._parts.engine.roster.members.values())
        running = await self._parts.store.turn_history.running(10 * _LISTED) if members else []
        return [await _view(self._parts, member, running) for member in members]

    async def set_agent(self, *, name: str, settings: Mapping[str, Any], through: str = "control") -> AgentView:
        return await self._one(await self._parts.engine.roster.define(name, settings, through))

    async def pause_agent(self, *, name: str, paused: bool, through: str = "control") -> AgentView:
        return await self._one(await self._parts.engine.roster.set_paused(name, paused, through))

    async def remove_agent(self, *, name: str, through: str = "control") -> None:
        await self._parts.engine.roster.remove(name, through)

    async def agent_papers(self, *, name: str, reveal: bool = False, refreshing: bool = False) -> list[PaperView]:
        parts, veil, views = self._parts, Veil(self._parts, reveal=reveal), list[PaperView]()
        agent, kept = parts.engine.roster.named(name).agent.name, parts.config.team.note_days * DAY
        for read in (parts.store.papers.notes, parts.store.papers.mailbox):
            for paper in await read(OPERATOR, agent, parts.clock.now() - kept):
                hidden = await veil.hides(paper.thread, {source.channel for source in paper.sources})
                views.append(
                    {
                        "id": paper.id,
                        "agent": paper.agent,
                        "sender": paper.sender,
                        "text": HIDDEN if hidden else paper.text,
                        "room": await _label(parts.store, paper.thread.channel),
                        "at": paper.at,
                        "expires_at": paper.at + kept,
                    }
                )
        await veil.audit("an agent's notes and letters", refreshing=refreshing)
        return views

    async def remove_paper(self, *, id: int) -> None:
        store = self._parts.store
        async with store.transaction():
            if not await store.papers.remove(id):
                raise BrainError(f"There is no note or letter {id}; see `brain agents notes NAME`.")
            await store.journal.record(Kind.AUDIT, f"The operator removed note or letter {id}.")
            store.db.on_commit(store.keeping.changed.ring)

    async def team_activity(self) -> list[TeamEventView]:
        store, now = self._parts.store, self._parts.clock.now()
        claims, past = [], []
        for claim in await store.claims.latest(_LISTED):
            what = f"has the {claim.task.kind}" if claim.until > now else f"had the {claim.task.kind}, and went quiet"
            claims.append(await self._event(claim.at, "claim", claim.holder, claim.task.thread, None, what))
        for hold in await store.talk.holds(now - DAY, _LISTED):
            what = f"held by {'a teammate' if hold.by_peer else 'a new message'}" + ", then sent" * hold.spent
            past.append(await self._event(hold.at, "hold", hold.agent, hold.turn.question, hold.turn.id, what))
        for nudge in await store.stalls.nudges(now - DAY, _LISTED):
            what, turn = f"{_NUDGES.get(nudge.state, 'left')} {nudge.matter}", nudge.turn
            past.append(await self._event(nudge.at, "nudge", turn.agent, turn.question, turn.id, what))
        return [*claims, *sorted(past, key=lambda event: -event["at"])]

    async def spend(self, *, by: str = "agent", days: int = 1) -> list[SpendView]:
        parts = self._parts
        if (by := by.strip().lower()) not in SPEND_BY:
            raise BrainError(f"Spend is shown by {', '.join(SPEND_BY)}; choose one of those.")
        if not 1 <= days <= KEPT_DAYS:
            raise BrainError(f"Spend is kept for {KEPT_DAYS} days; choose from 1 to {KEPT_DAYS}.")
        await parts.engine.meter.flush()
        unnamed = {"agent": parts.config.name, "cause": "not recorded"}.get(by, "none")
        return [
            {
                "name": await _label(parts.store, each.key) if by == "room" and each.key else each.key or unnamed,
                "calls": each.calls,
                "tokens": each.tokens,
                "cost": each.cost,
            }
            for each in await parts.store.model_calls.spend(
                parts.engine.budgets.midnight - (days - 1) * DAY, _COLUMNS[by]
            )
        ]

    async def _one(self, member: Member) -> AgentView:
        return await _view(self._parts, member, await self._parts.store.turn_history.running(10 * _LISTED))

    async def _event(
        self, at: float, kind: str, agent: str, key: MessageKey, turn: int | None, what: str
    ) -> TeamEventView:
        return {
            "at": at,
            "kind": kind,
            "agent": agent or self._parts.config.name,
            "room": await _label(self._parts.store, key.channel),
            "channel": key.channel,
            "ts": key.ts,
            "turn": turn,
            "what": what,
        }


async def notes(parts: Parts) -> list[str]:
    """Settings of agents that will not do what they seem to."""
    found, directory = [], parts.store.directory
    agents = [member.agent for member in parts.engine.roster.members.values()]
    groups = {TEAM, *(name.casefold() for name in parts.config.tools.off)}
    groups |= {group.name.casefold() for group in parts.engine.shop.toolbox.groups}
    rooms = await directory.rooms() if any(agent.rooms for agent in agents) else []
    credentials = parts.slack.link.credentials if parts.slack else None
    if agents and credentials and credentials.scopes and _OWN_NAMES not in credentials.scopes:
        found.append(
            f"The Slack app lacks {_OWN_NAMES}, so agents post under its name; add that scope and reinstall it."
        )
    for agent in agents:
        if unknown := [name for name in agent.tools or () if name.casefold() not in groups]:
            found.append(f"{agent.name}'s tools name no group: {', '.join(unknown)}.")
        if unknown := [n for n in agent.rooms if n.casefold() != DMS and not any(is_called(r, n) for r in rooms)]:
            found.append(f"{agent.name}'s rooms name none that Brain knows of: {', '.join(unknown)}.")
        if agent.outside and not await parts.store.credentials.of(agent.name):
            found.append(f"{agent.name} is from outside, and has no credential; see `brain agent credentials new`.")
        if any(not (each.is_bot or each.deactivated) for each in await directory.people_called(agent.name)):
            found.append(
                f"A person is called {agent.name} too, so that agent hears its name only after @{parts.config.name}."
            )
    return found


async def cause_of(store: Store, record: TurnRecord) -> Cause:
    turn = record.turn
    if turn.unprompted:
        return Cause.NUDGE if turn.further else Cause.UNPROMPTED
    if wake := await store.wakes.of(turn):
        return wake.cause
    return Cause.SCHEDULED if await store.turns.is_ordered(turn) else Cause.ASKED


async def _view(parts: Parts, member: Member, running: list[TurnRecord]) -> AgentView:
    agent, activities = member.agent, parts.engine.tracer.activities

    def status_in(record: TurnRecord) -> str:
        doing = activities.get(record.turn.id)
        return "waiting" if record.waiting else "working" if doing and doing.phase != "queued" else "queued"

    theirs = [record for record in running if record.turn.agent == agent.name]
    on = min(theirs, key=lambda record: ("working", "queued", "waiting").index(status_in(record)), default=None)
    asked = await Veil(parts).view_of(on.turn.question if on else MessageKey("", ""))
    today = next((each for each in await parts.engine.budgets.today() if each.key == agent.name), None)
    tokens, cost = (today.tokens, today.cost) if today else (0, 0.0)
    share = cap.share_of(tokens, cost) if (cap := cap_of(agent.budget)) else None
    at_rest = "over budget" if (share or 0) >= 1 else "idle"
    since = parts.clock.now() - parts.config.team.claim_seconds
    if agent.outside and not any(each.shown_at > since for each in await parts.store.credentials.of(agent.name)):
        at_rest = "away"
    return {
        "name": agent.name,
        "role": agent.role,
        "icon": agent.icon,
        "persona": agent.persona,
        "model": agent.model.model if agent.model else "",
        "tools": None if agent.tools is None else list(agent.tools),
        "rooms": list(agent.rooms),
        "budget": agent.budget,
        "outside": agent.outside,
        "set_by": member.set_by,
        "in_file": member.in_file,
        "status": "paused" if member.paused else status_in(on) if on else at_rest,
        "turn": on.turn.id if on else None,
        "cause": await cause_of(parts.store, on) if on else "",
        "room": asked["room"],
        "request": shorten(asked["text"], _REQUEST_CHARS),
        "turns": len(theirs),
        "tokens": tokens,
        "cost": cost,
        "budget_share": share,
    }


async def _label(store: Store, channel: str) -> str:
    return (await store.directory.room(channel)).label

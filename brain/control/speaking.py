"""How freely Brain speaks in each channel, what it drafted in shadow mode, and why it decided as it did."""

from collections.abc import Mapping

from brain.control.api import ChannelView, DraftView, ExplanationView, ForecastView, ModeForecast
from brain.control.base_api import HIDDEN
from brain.control.parts import Parts
from brain.control.standpoints import key_of, room_called
from brain.control.veil import Veil
from brain.core.errors import BrainError
from brain.core.restraint import Mode
from brain.core.values import LOCAL, OPERATOR_ID, Room, RoomKind
from brain.engine.explaining import explain
from brain.engine.ladder.evaluator import bars_for
from brain.engine.unprompted.restraint import SETTINGS
from brain.store.investigations import Investigation
from brain.store.journal import Kind

MAX_DRAFTS = 1000

_MARKS = {True: "good", False: "bad"}


async def channel_rules(parts: Parts, channel: str | None) -> list[ChannelView]:
    rooms = [await room_called(parts, channel)] if channel else await parts.store.directory.rooms()
    return [await _view(parts, room) for room in rooms if room.kind is not RoomKind.DM and room.surface != LOCAL]


async def set_channel(
    parts: Parts, channel: str, settings: Mapping[str, object], reset_threshold: bool, through: str
) -> ChannelView:
    room, restraint = await room_called(parts, channel), parts.engine.restraint
    if unknown := settings.keys() - {*SETTINGS}:
        raise BrainError(f"A channel has no setting {min(unknown)}; it has {', '.join(SETTINGS)}.")
    if settings:
        await restraint.change(room, settings, through)
    if reset_threshold:
        await restraint.reset_threshold(room, through)
    return await _view(parts, room)


async def drafts(parts: Parts, channel: str | None, limit: int, *, reveal: bool) -> list[DraftView]:
    if not 1 <= limit <= MAX_DRAFTS:
        raise BrainError(f"From 1 to {MAX_DRAFTS:,} drafts can be listed at once; choose a number in that range.")
    veil, room = Veil(parts, reveal=reveal), (await room_called(parts, channel)).id if channel else None
    views = [await _draft_view(parts, veil, case) for case in await parts.store.investigations.drafts(room, limit)]
    await veil.audit("drafts")
    return views


async def mark_draft(parts: Parts, id_: int, mark: str | None) -> DraftView:
    store = parts.store
    if mark not in (*_MARKS.values(), None):
        raise BrainError("A draft is marked good or bad, or has its mark taken back with none.")
    async with store.transaction():
        case = await store.investigations.of(id_)
        if case is None or not case.draft:
            raise BrainError(f"There is no draft {id_}; see `brain drafts`.")
        for up, name in _MARKS.items():
            await store.restraints.vote(case.turn.question, OPERATOR_ID, up=up, cast=name == mark)
        what = f"marked draft {id_} {mark}" if mark else f"took back the mark of draft {id_}"
        await store.journal.record(Kind.AUDIT, f"The operator {what}.", case.turn.question)
    return await _draft_view(parts, Veil(parts), case)


async def forecast(parts: Parts, channel: str) -> ForecastView:
    room = await room_called(parts, channel)
    if room.kind is RoomKind.DM:
        raise BrainError("A DM has no mode, as all that is said in it is said to Brain.")
    await parts.catch_up()
    await parts.models.encoder.loader.ready()
    week = await parts.engine.hindsight.week_in(room)
    quiet: ModeForecast = {"posts": 0, "drafts": 0, "reactions": 0, "investigations": 0}
    spoken: dict[str, ModeForecast] = {
        mode: {
            **quiet,
            "posts": f.posts.total(),
            "reactions": f.reactions.total(),
            "investigations": f.investigations.total(),
        }
        for mode, f in week.forecasts.items()
    }
    reserved = spoken[Mode.RESERVED]
    shadow: ModeForecast = {**quiet, "drafts": reserved["posts"], "investigations": reserved["investigations"]}
    return {
        "channel": room.id,
        "name": room.label,
        "days": round(week.days, 2),
        "messages": week.messages,
        "asked": week.asked,
        "modes": {Mode.OFF: quiet, Mode.MENTIONS: quiet, Mode.SHADOW: shadow, **spoken},
    }


async def _draft_view(parts: Parts, veil: Veil, case: Investigation) -> DraftView:
    store, turn = parts.store, case.turn
    hidden = await veil.hides(turn.question, await store.provenance.rooms_of_turn(turn.id))
    question, vote = await veil.view_of(turn.question), await store.restraints.vote_by(turn.question, OPERATOR_ID)
    return {
        "id": turn.id,
        "mark": None if vote is None else _MARKS[vote],
        "question": {**question, "text": HIDDEN} if hidden else question,
        "draft": HIDDEN if hidden else case.draft,
        "sources": [] if hidden else [await veil.view_of(key) for key in await store.turns.sources(turn)],
    }


async def why(parts: Parts, target: str) -> ExplanationView:
    key = await key_of(parts, target)
    found = await explain(parts.store, key)
    if found is None:
        raise BrainError(f"No decision is on record for {key.ts} in {key.channel}; an imported message has none.")
    return {
        "channel": found.key.channel,
        "ts": found.key.ts,
        "action": found.act,
        "emoji": found.emoji,
        "reason": found.reason,
        "invited": found.invited,
        "scores": found.scores,
        "mode": found.mode,
        "outcome": found.outcome,
    }


async def _view(parts: Parts, room: Room) -> ChannelView:
    restraint = parts.engine.restraint
    settings, rules, shift = await restraint.settings(room), await restraint.rules(room), await restraint.shift(room.id)
    spending = await restraint.spending(room.id, rules)
    return {
        "channel": room.id,
        "name": room.label,
        "kind": room.kind,
        "joined": room.joined,
        "mode": rules.mode,
        "posts_an_hour": rules.posts_an_hour,
        "spacing_seconds": rules.spacing_seconds,
        "investigations": rules.investigations,
        "reactions_an_hour": rules.reactions_an_hour,
        "quiet_hours": rules.quiet_hours,
        "timezone": rules.timezone,
        "set_by": {name: setting.set_by for name, setting in settings.items()},
        "threshold": bars_for(rules.mode, shift).usefulness,
        "moved_by_thumbs": shift,
        "posts_this_hour": spending.posts_this_hour(parts.clock.now()),
    }

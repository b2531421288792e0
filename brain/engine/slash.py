"""`/brain why`, `/brain mode` and `/brain reset`. Only the sender sees the reply."""

import re

from brain.core.audience import Audience, only
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.errors import BrainError
from brain.core.ports import Command
from brain.core.restraint import Mode, mode_called
from brain.core.rights import is_operator
from brain.core.scores import Act
from brain.core.text import one_line, shorten
from brain.core.values import Message, MessageKey, Room, RoomKind, key_in_link
from brain.engine.explaining import Explanation, explain
from brain.engine.ladder.evaluator import bars_for
from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.restraint import Restraint
from brain.store.store import Store
from brain.store.turns import TurnState

MEANINGS = {
    Mode.OFF: "I keep nothing that is said here, and say nothing",
    Mode.MENTIONS: "I speak only when I am asked",
    Mode.SHADOW: "I answer when I am asked, and otherwise only draft for the operator",
    Mode.RESERVED: "I also answer an open question, if nobody else does and I have a source",
    Mode.EAGER: "I take up more open questions, and react more readily",
}

_LOOKED_BACK = 100
_NO_RECORD = "I have no decision on record for that. Add the link to a message that I have seen: `/brain why LINK`."


class SlashCommands:
    def __init__(self, config: Config, store: Store, surfaces: Surfaces, restraint: Restraint, clock: Clock) -> None:
        self._config = config
        self._store = store
        self._surfaces = surfaces
        self._restraint = restraint
        self._clock = clock

    async def answer(self, command: Command) -> str | None:
        verb, _, rest = one_line(command.text[:500]).partition(" ")
        verb, room = verb.lower().rstrip("?:"), await self._store.directory.known_room(command.channel)
        if _is_mode(f"{verb} {rest}"):
            verb, rest = "mode", f"{verb} {rest}"
        if verb == "why":
            return await self._why(command, rest)
        if verb not in ("mode", "status", "reset"):
            return None
        if room is None or room.kind in (RoomKind.UNKNOWN, RoomKind.DM):
            return "Modes are for channels that I am in; use this command in one."
        if verb == "reset" or (verb == "mode" and rest):
            if not is_operator(self._config, command.user, room.surface):
                return f"Only an operator can change that. To quiet me in one thread, {self._how_to_mute()}."
            try:
                await self._change(room, verb, rest, f"/brain, by {command.user}")
            except BrainError as error:
                return f"The {error}"
        return await self._standing(room)

    async def _change(self, room: Room, verb: str, mode: str, set_by: str) -> None:
        if verb == "reset":
            await self._restraint.reset_threshold(room, set_by)
        else:
            await self._restraint.change(room, {"mode": None if mode.lower() == "default" else mode}, set_by)

    async def _standing(self, room: Room) -> str:
        rules, shift = await self._restraint.rules(room), await self._restraint.shift(room.id)
        lines = [
            f"The mode here is {rules.mode} ({(await self._restraint.settings(room))['mode'].set_by}):"
            f" {MEANINGS[rules.mode]}."
        ]
        if await self._store.pause.holds():
            lines.append("The operator has paused me everywhere: I read along, and say and do nothing.")
        if rules.mode.volunteers:
            spending = await self._restraint.spending(room.id, rules)
            used = spending.posts_this_hour(self._clock.now())
            quiet = f" Quiet hours are {rules.quiet_hours}." if rules.quiet_hours else ""
            moved = (
                f", moved {shift:+} by thumbs on my messages; an operator's `/brain reset` undoes that" if shift else ""
            )
            lines += [
                f"Unprompted: {used} of {rules.posts_an_hour} posts this hour,"
                f" {rules.spacing_seconds:g} s apart.{quiet}",
                f"The threshold of usefulness is {bars_for(rules.mode, shift).usefulness}{moved}.",
                f"To quiet me in one thread, {self._how_to_mute()}.",
            ]
        return "\n".join(lines)

    def _how_to_mute(self) -> str:
        return next((f"react in it with :{name}:" for name in self._config.triage.mute_emoji), "ask an operator")

    async def _why(self, command: Command, target: str) -> str:
        if target:
            key = key_in_link(target) or MessageKey(command.channel, target)
            if not (await self._audience(command, key.channel)).may_read(key.channel):
                return _NO_RECORD
        elif latest := await self._latest(command):
            key = latest.key
        else:
            room = await self._store.directory.known_room(command.channel)
            off = room and (await self._restraint.rules(room)).mode is Mode.OFF
            return await self._standing(room) if room and off else _NO_RECORD
        found = await explain(self._store, key)
        return _told(found, await self._store.messages.get(only(key.channel), found.key)) if found else _NO_RECORD

    async def _audience(self, command: Command, wanted: str) -> Audience:
        person = await self._store.directory.person(command.user)
        if wanted == command.channel or person is None or await self._surfaces.unverified([wanted], [wanted]):
            return only(command.channel)
        return await self._store.directory.audience_of_dm(person)

    async def _latest(self, command: Command) -> Message | None:
        """The newer of their own last message and Brain's; failing both, anyone's."""
        newest = await self._store.messages.last_said(only(command.channel), command.channel, limit=_LOOKED_BACK)
        return next((m for m in reversed(newest) if m.user == command.user or m.own), newest[-1] if newest else None)


def _is_mode(words: str) -> bool:
    try:
        return bool(mode_called(words))
    except ValueError:
        return False


def _told(found: Explanation, message: Message | None) -> str:
    about = f"{message.author}'s “{shorten(one_line(message.text), 80)}”" if message else "a message that is not kept"
    shadow = " (in shadow mode, so nothing was sent)" if found.mode == Mode.SHADOW and found.act is not Act.PASS else ""
    lines = [f"About {about}: I {found.did}{shadow}.", f"Why: {_without_faults(found.reason)}."]
    if found.outcome:
        lines.append(f"Then: {'something failed on my side' if found.state == TurnState.FAILED else found.outcome}.")
    if found.emoji:
        lines.append(f"Reaction: :{found.emoji}:")
    if found.scores:
        lines.append("Scores: " + ", ".join(f"{name.replace('_', ' ')} {n}" for name, n in found.scores.items()) + ".")
    return "\n".join(lines)


def _without_faults(reason: str) -> str:
    """They may hold addresses and paths, which are for the operator."""
    return re.sub(r"(triage failed):.*", r"\1", reason, flags=re.DOTALL)

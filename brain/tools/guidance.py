"""What the operator has Brain follow: standing instructions, and the skills that fit a request."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brain.core.config import Config
from brain.core.text import clean, shorten
from brain.core.tool_settings.guidance import channel_key
from brain.core.values import RoomKind
from brain.memory.terms import stems
from brain.models.encoder import Encoder
from brain.models.language_model import LanguageModel
from brain.models.loading import LoadState
from brain.tools.action import Action, Arguments, Caller, Result, Risk, ToolError, Workbench, object_of, words
from brain.tools.skills import Shelf, Skill

_CHARS_A_TOKEN = 4
_QUERY_CHARS = 1000
_NAMED = 0.25  # what a request gains by having a skill's whole name


class Guidance:
    """Also the `skills` group, for one that a request did not seem to call for."""

    name = "skills"
    summary = "the company's own procedures"
    always = False

    def __init__(self, config: Config, home: Path, encoder: Encoder, model: LanguageModel | None = None) -> None:
        self.shelf = Shelf([home / Path(folder).expanduser() for folder in config.skills.folders])
        self._config, self._encoder, self._model = config, encoder, model
        self._channels = {channel_key(name): text for name, text in config.instructions.channels.items()}
        self._vectors: tuple[Sequence[Skill], np.ndarray] = ((), np.zeros(0))

    @property
    def fault(self) -> str | None:
        return " ".join(self.shelf.faults[:3]) or None

    def is_offered(self, caller: Caller) -> bool:
        return bool(self.shelf.skills) and self._may_have_skills(caller)

    async def for_request(self, caller: Caller, request: str) -> str:
        room = caller.room
        named = room is not None and room.kind in (RoomKind.PUBLIC, RoomKind.PRIVATE)
        keys = ([room.id] if room else []) + ([room.name] if room and named else [])
        parts = [self._config.instructions.workspace, *(self._channels.get(channel_key(key), "") for key in keys)]
        if skill := await self.fitting(request) if self._may_have_skills(caller) else None:
            room_for_it = (self._model.config if self._model else self._config.models.main).window // 5 * _CHARS_A_TOKEN
            parts.append(f"Follow this procedure ({skill.name}):\n{shorten(skill.body, room_for_it)}")
        return clean("\n\n".join(filter(None, map(str.strip, parts))))

    async def fitting(self, request: str) -> Skill | None:
        if not (skills := await self.shelf.current()):
            return None
        asked = stems(request := request[:_QUERY_CHARS])
        fits = np.array([_NAMED * bool(own and own <= asked) for own in (stems(skill.spaced_name) for skill in skills)])
        if self._encoder.loader.state is LoadState.READY:
            if self._vectors[0] != skills:
                self._vectors = (
                    skills,
                    await self._encoder.encode([f"{s.spaced_name}: {s.description}" for s in skills]),
                )
            fits += self._vectors[1] @ (await self._encoder.encode([request]))[0]
        else:
            fits += [len(asked & stems(skill.description)) / (len(asked) or 1) for skill in skills]
        return skills[int(fits.argmax())] if fits.max() >= self._config.skills.fit else None

    async def actions(self, caller: Caller) -> Sequence[Action]:
        reading = object_of({"name": words()}, {"file": words("Another file in its folder")})
        return (
            Action("list_skills", "List the company's procedures.", object_of({}), self._list, Risk.READS),
            Action("read_skill", "Read a procedure, to follow it.", reading, self._read, Risk.READS),
        )

    def _may_have_skills(self, caller: Caller) -> bool:
        return self._config.skills.guests or (caller.is_member and caller.members_only)

    async def _list(self, bench: Workbench, arguments: Arguments) -> Result:
        return Result("\n".join(f"- {skill.name}: {skill.description}" for skill in await self.shelf.current()))

    async def _read(self, bench: Workbench, arguments: Arguments) -> Result:
        wanted = arguments["name"].strip().casefold()
        skill = next((each for each in await self.shelf.current() if each.name.casefold() == wanted), None)
        if skill is None:
            raise ToolError("There is no such skill; see list_skills.")
        return Result(await asyncio.to_thread(skill.file, arguments["file"]) if arguments.get("file") else skill.body)

"""What the operator has set for agents at run time."""

import json
from dataclasses import dataclass, field
from typing import Any

from brain.store.database import Database


@dataclass(frozen=True)
class AgentChanges:
    settings: dict[str, Any] = field(default_factory=dict)
    paused: bool = False
    set_by: str = ""


class Agents:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.names: tuple[str, ...] = ()  # of all that are defined, in the file too; the roster keeps it current

    async def changes(self) -> dict[str, AgentChanges]:
        """By case-folded name, oldest first."""
        rows = await self._db.read("SELECT key, settings, paused, set_by FROM agents ORDER BY rowid")
        return {key: AgentChanges(json.loads(settings), bool(paused), by) for key, settings, paused, by in rows}

    async def save(self, key: str, changes: AgentChanges) -> None:
        await self._db.write(
            """INSERT INTO agents VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET (settings, paused, set_by) = (?2, ?3, ?4)""",
            (key, json.dumps(changes.settings), changes.paused, changes.set_by),
        )

    async def drop(self, key: str) -> None:
        await self._db.write("DELETE FROM agents WHERE key = ?", (key,))

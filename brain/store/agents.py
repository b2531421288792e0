"""What the operator has set for agents at run time."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brain.store.database import Database
from brain.store.untraced import read_untraced


@dataclass(frozen=True)
class AgentChanges:
    settings: dict[str, Any] = field(default_factory=dict)
    paused: bool = False
    set_by: str = ""


def settings_in(database: Path) -> dict[str, dict[str, Any]]:
    """By case-folded name, from a database that is not open, and that is left as it is."""
    rows = read_untraced(database, {"agents": "1"}).get("agents", [])
    return {key: json.loads(settings) for key, settings, *_ in rows}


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

"""Single values that outlive a restart."""

import json
from pathlib import Path
from typing import Any

from brain.store.database import Database
from brain.store.untraced import read_untraced


def value_in(path: Path, key: str) -> Any:
    """From a database that is not open, and that is left as it is."""
    rows = read_untraced(path, {"state": "1"}).get("state", [])
    return next((json.loads(value) for its_key, value in rows if its_key == key), None)


class State:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, key: str) -> Any:
        rows = await self._db.peek("SELECT value FROM state WHERE key = ?", (key,))
        return json.loads(rows[0][0]) if rows else None

    async def set(self, key: str, value: Any) -> None:
        await self._db.write("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))

"""Single values that outlive a restart."""

import json
from typing import Any

from brain.store.database import Database


class State:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, key: str) -> Any:
        rows = await self._db.peek("SELECT value FROM state WHERE key = ?", (key,))
        return json.loads(rows[0][0]) if rows else None

    async def set(self, key: str, value: Any) -> None:
        await self._db.write("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))

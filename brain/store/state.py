"""Single values that outlive a restart."""

import json
from typing import Any

from brain.store.database import Database


class State:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, key: str) -> Any:
        return json.loads(await self._db.read_value("SELECT value FROM state WHERE key = ?", (key,)) or "null")

    async def set(self, key: str, value: Any) -> None:
        await self._db.write("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))

"""Holds Brain's database and what it did in Slack against what the company said."""

import asyncio
import json
from collections import Counter
from contextlib import closing
from pathlib import Path

import pysqlite3 as sqlite3  # the standard module may be too old for the schema

from bench.soak.script import Blabbermouth
from bench.soak.traffic import SECRET, Traffic, is_answer
from bench.soak.workspace import Workspace
from brain.engine.ladder.filters import BEHIND, FLOODED
from brain.store.database import Database
from tests.support.slack import BRAIN

QUEUES = {
    "inbox": "inbox",
    "triage": "untriaged",
    "index": "vector_backlog",
    "turns": "turns WHERE state = 'open' AND NOT unprompted",
    "outbox": "outbox WHERE state IN ('pending', 'in_doubt')",
}
_NOWHERE = """
SELECT value ->> 1 FROM json_each(?)
WHERE NOT EXISTS (SELECT 1 FROM messages WHERE channel = value ->> 0 AND ts = value ->> 1)
AND NOT EXISTS (SELECT 1 FROM deletions WHERE channel = value ->> 0 AND ts = value ->> 1 AND NOT inferred)
EXCEPT SELECT payload ->> '$.event.ts' FROM inbox WHERE history = 0"""


class Audit:
    def __init__(self, database: Path, slack: Workspace, traffic: Traffic, model: Blabbermouth) -> None:
        self.wrong, self.seen = Counter[str](), Counter[str]()
        self.queues: dict[str, int] = {}
        self._last_ruling = 0
        self._database, self._slack, self._traffic, self._model = database, slack, traffic, model

    async def look(self) -> None:
        """Checks each acknowledgement within seconds, before a reading of history could hide a loss."""
        keys, self._slack.acknowledged = self._slack.acknowledged, []
        try:
            self.queues, lost = await asyncio.to_thread(self._look, keys)
        except sqlite3.OperationalError:  # the disk is full
            self._slack.acknowledged += keys
        else:
            self.wrong["acknowledged and not stored"] += lost
            self.seen["acknowledgements checked"] += len(keys)

    async def rulings(self) -> dict[str, str]:
        """Of the messages that have been to triage since the last call."""
        counts = await asyncio.to_thread(self._rulings)
        return {name: f"{count / counts.total():.1%}" for name, count in counts.most_common()}

    def _rulings(self) -> Counter[str]:
        counts, names = Counter[str](), {BEHIND: "scored with no search", FLOODED: "not scored"}
        with self._connection() as db:
            for id_, reason in db.execute(
                "SELECT id, reason FROM journal WHERE id > ? AND kind = 'message' AND data ->> 'seconds' NOT NULL",
                (self._last_ruling,),
            ):
                counts[names.get(reason, "too old" if "too old" in reason else "judged in full")] += 1
                self._last_ruling = id_
        return counts

    def check_messages(self) -> None:
        slack, traffic = self._slack, self._traffic
        with self._connection() as db:
            for channel, said in slack.history.items():
                stored = dict(db.execute("SELECT ts, text FROM messages WHERE channel = ? AND NOT own", (channel,)))
                expected = {ts for ts, message in said.items() if message["user"] != BRAIN}
                self.wrong["messages missing"] += len(expected - stored.keys())
                self.wrong["deleted and still stored"] += len(stored.keys() - expected)
                edits = ((stored.get(ts), traffic.edited.get((channel, ts))) for ts in expected)
                self.wrong["edits missed"] += sum(edited not in (None, text) for text, edited in edits)
                self.seen["messages stored"] += len(stored)

    def check_posts(self, writes: Counter[str]) -> None:
        slack, wrong, seen = self._slack, self.wrong, self.seen
        ids = Counter(post["metadata"]["event_payload"]["id"] for post in slack.posts)
        wrong["posts doubled"] += sum(count > 1 for count in ids.values())
        seen["posts"] = len(slack.posts)
        for post in slack.posts:
            wrong["secrets posted in the wrong room"] += self._leaks(post["channel"], SECRET.findall(post["text"]))
        for question in self._traffic.questions:
            answers = [post["text"] for post in self._replies_to(question) if is_answer(post)]
            wrong["replies lost"] += not answers
            wrong["replies doubled"] += len(answers) > 1
            shown = self._model.shown.get(question.number, ())
            wrong["secrets shown to the model for the wrong room"] += self._leaks(question.channel, shown)
            if question.secret is None:
                written, said = writes[str(question.number)], "".join(answers)
                wrong["writes doubled"] += written > 1
                wrong["writes lost in silence"] += not written and "Finished" in said
                seen["writes asked for"] += 1
                seen["writes made"] += written
            elif slack.may_draw_on(question.channel, question.secret[:5]):
                seen["secrets asked for where they may be told"] += 1
                seen["and told"] += any(question.secret in answer for answer in answers)
            else:
                seen["secrets asked for where they may not be told"] += 1
        wrong["checks that met no case"] += not (seen["and told"] and seen["writes made"])

    async def check_database(self) -> None:
        db = Database(self._database)
        await db.open()
        try:
            self.wrong["database faults"] += sum(row[0] != "ok" for row in await db.read("PRAGMA integrity_check"))
            self.wrong["database faults"] += len(await db.read("PRAGMA foreign_key_check"))
            await db.write("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")
            self.wrong["messages with no vector"] += await db.read_value(
                "SELECT count(*) FROM searchable WHERE text != '' AND id NOT IN (SELECT message FROM vectors)"
            )
        finally:
            await db.close()

    def _replies_to(self, question) -> list[dict]:
        if not question.channel.startswith("D"):
            return self._slack.replies(question.channel, question.ts)
        said = list(self._slack.history[question.channel].values())
        later = [message for message in said if message["ts"] > question.ts]
        until = next((message["ts"] for message in later if message["user"] != BRAIN), "9")
        loose = [message for message in later if message["ts"] < until and not message.get("thread_ts")]
        return loose + self._slack.replies(question.channel, question.ts)

    def _leaks(self, room: str, sources) -> int:
        return sum(not self._slack.may_draw_on(room, source) for source in sources)

    def _look(self, keys: list[tuple[str, str]]) -> tuple[dict[str, int], int]:
        with self._connection() as db:
            queues = {name: db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0] for name, rows in QUEUES.items()}
            return queues, len(db.execute(_NOWHERE, (json.dumps(keys),)).fetchall())

    def _connection(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"file:{self._database}?mode=ro", uri=True, timeout=30))

"""A replay's rows, filled in from the journal and given out in order once they are settled; and their sum."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime

from brain.control.builder import ModeCount, ReplayRow, ReplaySummary
from brain.core.restraint import Mode
from brain.core.scores import Act
from brain.core.values import Message, MessageClass, MessageKey, Room
from brain.engine.answering import Usage
from brain.engine.ladder.assessing import Assessment
from brain.engine.unprompted.forecast import Forecast
from brain.store.journal import Entry, Kind
from brain.store.turns import TurnState
from brain.surfaces.slack.export import Export

AS_PLAYED = "as played"
NUDGE = "NUDGE"


class Report:
    def __init__(self, on_row: Callable[[ReplayRow], None]) -> None:
        self.endings: dict[int, Entry] = {}  # of nudges, by turn
        self._on_row = on_row
        self._rows: dict[MessageKey, ReplayRow] = {}
        self._investigated: set[MessageKey] = set()  # and not yet concluded
        self._generated: set[MessageKey] = set()
        self._days: set[date] = set()
        self._counts: Counter[str] = Counter()
        self._posts: Counter[str] = Counter()

    @property
    def expects_more(self) -> bool:
        return bool(self._investigated)

    def open(self, key: MessageKey, room: Room, message: Message | None) -> None:
        self._days.add(datetime.fromtimestamp(float(key.ts), UTC).date())
        self._rows[key] = {
            "channel": key.channel,
            "ts": key.ts,
            "thread_ts": message.thread_ts if message else None,
            "action": Act.PASS,
            "emoji": None,
            "reason": "not kept: it was deleted or forgotten, or is past its retention",
            "invited": None,
            "scores": None,
            "reply": None,
            "verdict": MessageClass.IGNORED,
            "spoke": False,
            "outcome": None,
            "sources": [],
            "room": room.label,
            "author": message.author if message else "",
            "text": message.text if message else "",
        }

    def nudged(self, about: Message, room: Room, at: float, ending: Entry, reply: str | None) -> None:
        """Its `author` and `text` are those of the message that was left open."""
        self.open(key := MessageKey(room.id, f"{at:.6f}{self._counts['nudges']:04}"), room, about)
        self._note(row := self._rows[key], ending)
        row.update({"ts": None, "thread_ts": about.root_ts, "action": NUDGE, "reason": ending.reason})
        row.update({"verdict": MessageClass.CONTEXT, "reply": reply})
        self._counts.update(nudges=1)

    def verdict(self, key: MessageKey) -> str:
        return self._rows[key]["verdict"]

    def scored(self, key: MessageKey, found: Assessment) -> None:
        row = self._rows[key]
        row["invited"], row["scores"] = round(found.invited, 6), row["scores"] or asdict(found.scores)

    def replied(self, question: MessageKey, text: str) -> None:
        if row := self._rows.get(question):
            row["reply"] = f"{row['reply']}\n{text}" if row["reply"] else text

    def used(self, key: MessageKey, usage: Usage) -> None:
        if usage.model_calls:
            self._generated.add(key)

    def hear(self, journal: asyncio.Queue[Entry]) -> None:
        while not journal.empty():
            entry = journal.get_nowait()
            if entry.data.get("nudge"):
                self.endings[entry.data["turn"]] = entry
            elif row := self._rows.get(entry.about):
                self._note(row, entry)

    def flush(self) -> None:
        while self._rows and (key := next(iter(self._rows))) not in self._investigated:
            row = self._rows.pop(key)
            passive = row["verdict"] == MessageClass.PASSIVE
            self._counts.update(
                messages=row["ts"] is not None,
                passive=passive,
                asked=row["verdict"] == MessageClass.EXPLICIT and row["action"] != Act.PASS,
                reactions=passive and bool(row["emoji"]),
                investigations=passive and row["action"] in (Act.ANSWER, Act.INVESTIGATE),
            )
            self._posts[key.channel] += passive and row["spoke"]
            self._on_row({**row, "text": ""} if row["verdict"] == MessageClass.IGNORED else row)

    def summary(self, forecasts: Sequence[Forecast], export: Export, *, answers: bool) -> ReplaySummary:
        days, counts = max(1, len(self._days)), self._counts

        def count(posts: Counter[str], reactions: int, investigations: int) -> ModeCount:
            return {
                "posts": posts.total(),
                "posts_a_day": round(posts.total() / days, 2),
                "reactions": reactions,
                "reactions_a_day": round(reactions / days, 2),
                "investigations": investigations,
                "posts_by_room": {export.rooms[channel].label: n for channel, n in posts.most_common() if n},
            }

        by_mode = {f.mode: count(f.posts, f.reactions.total(), f.investigations.total()) for f in forecasts}
        quiet = count(Counter(), 0, 0)
        shadow: ModeCount = {**quiet, "investigations": by_mode[Mode.RESERVED]["investigations"]}
        return {
            "messages": counts["messages"],
            "passive": counts["passive"],
            "asked": counts["asked"],
            "reached_a_model": len(self._generated),
            "nudges": counts["nudges"],
            "days": days,
            "answers": answers,
            "modes": {
                AS_PLAYED: count(self._posts, counts["reactions"], counts["investigations"]),
                Mode.OFF: quiet,
                Mode.MENTIONS: quiet,
                Mode.SHADOW: shadow,
                **{mode.value: found for mode, found in by_mode.items()},
            },
            "warnings": export.warnings,
        }

    def _note(self, row: ReplayRow, entry: Entry) -> None:
        data = entry.data
        if entry.kind is Kind.MESSAGE and not entry.reason:
            row["emoji"], row["scores"] = data["emoji"], data["scores"]
        elif entry.kind is Kind.MESSAGE and row["verdict"] == MessageClass.IGNORED:
            row["action"], row["reason"], row["verdict"] = data.get("act", Act.PASS), entry.reason, data["verdict"]
            row["emoji"], row["scores"] = data.get("emoji"), data.get("scores")
            row["spoke"] = row["verdict"] == MessageClass.EXPLICIT and row["action"] == Act.ANSWER
            if row["verdict"] == MessageClass.PASSIVE and row["action"] in (Act.ANSWER, Act.INVESTIGATE):
                self._investigated.add(entry.about)
            if data.get("model_calls"):
                self._generated.add(entry.about)
        elif entry.kind is Kind.TURN and entry.reason and "phase" in data:
            self._investigated.discard(entry.about)
            row["outcome"], row["spoke"] = entry.reason, data["phase"] in (TurnState.ANSWERED, TurnState.DRAFTED)
            row["sources"] = [{"channel": channel, "ts": ts} for channel, ts in data.get("sources", ())]

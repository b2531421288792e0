"""The board: cards, their words, and the columns that agents pick up from. Every read takes an audience."""

import asyncio
import json
from dataclasses import asdict, dataclass

from brain.core.audience import OPERATOR, Audience
from brain.core.clock import DAY, Clock
from brain.core.links import ANY_WORKSPACE, IDENTITY_KEY, link_in
from brain.core.tasks import Bell
from brain.core.values import SLACK, MessageKey
from brain.core.work_settings.board import BoardConfig, column_key
from brain.store.anchors import Anchors, Holding
from brain.store.board_cards import BoardCard, Comment, Standing, Words, Writer, card_from, title_in
from brain.store.database import Database, Row, is_row_id
from brain.store.messages import readable, readable_rooms
from brain.store.provenance import Provenance
from brain.store.state import State

MOST_WAKES, MOST_FAMILY_WAKES = 3, 10  # of a card, and of all that agents made of it, without a person's word

_FEW = 50
_PICK_UP_KEY = "board.pick_up"
_FIELDS = tuple(Standing.__dataclass_fields__)
_TITLED = """cards c CROSS JOIN messages a ON a.id = c.anchor LEFT JOIN messages q ON q.id = c.quoted
    LEFT JOIN card_words t ON t.card = c.id AND t.kind = 'title'"""
_CARDS = f"""
SELECT a.*, {", ".join(f"c.{name}" for name in _FIELDS if name != "thread_ts")}, c.thread_ts AS card_thread_ts,
    c.id AS card, c.anchor, c.maker, c.made_at, c.made_in, t.text AS title, d.text AS details, q.text AS quote,
    k.until, w.state AS turn_state, w.agent AS turn_agent,
    (SELECT count(*) FROM card_words WHERE card = c.id AND kind IN ('comment', 'report', 'note')) AS comments,
    (SELECT json_group_array(ts) FROM messages
     WHERE id IN (c.quoted, t.source, d.source) AND +channel = a.channel) AS sources,
    c.claimed AND EXISTS (SELECT 1 FROM turns INDEXED BY turns_open
        WHERE state = 'open' AND waiting AND (id = c.turn OR (c.turn NOT NULL AND agent = c.owner))) AS is_waiting
FROM {_TITLED} LEFT JOIN card_words d ON d.card = c.id AND d.kind = 'details' LEFT JOIN turns w ON w.id = c.turn
LEFT JOIN claims k ON (k.kind, k.channel, k.subject) = ('card', a.channel, CAST(c.id AS TEXT))"""
_IN_VIEW = "(NOT c.finished OR c.moved_at > :since)"
_MAY_WAKE = f"""c.wakes < {MOST_WAKES} AND {MOST_FAMILY_WAKES} > (
    SELECT total(wakes) FROM cards WHERE id = coalesce(c.family, c.id) OR family = coalesce(c.family, c.id))"""
_OPEN_ROOM = """NOT EXISTS (SELECT 1 FROM rooms WHERE id = a.channel AND archived)
    AND NOT EXISTS (SELECT 1 FROM off_spans WHERE channel = a.channel AND until IS NULL)"""
_KEPT_MESSAGE = "(SELECT id FROM messages WHERE channel = ? AND ts = ? AND NOT transient)"


@dataclass(frozen=True)
class PickUp:
    on: bool
    set_by: str


class BoardRecords:
    def __init__(self, db: Database, clock: Clock, anchors: Anchors) -> None:
        self._db, self._clock, self._anchors, self._state = db, clock, anchors, State(db)
        self.settings = BoardConfig()  # the engine puts the config's here
        self.changed = Bell()

    async def add(self, channel: str, now: Standing, made_in: int | None, quoted: MessageKey | None = None) -> int:
        async with self._db.transaction():
            anchor = await self._anchors.make(Holding.CARD, channel)
            [(number,)] = await self._db.jot(
                f"""INSERT INTO cards (anchor, made_at, made_in, maker, quoted, {", ".join(_FIELDS)})
                    VALUES (?, ?, ?, ?, {_KEPT_MESSAGE}{", ?" * len(_FIELDS)}) RETURNING id""",
                (anchor.id, self._clock.now(), made_in, now.asker, *(quoted or ("", "")), *_values(now)),
            )
            self._db.on_commit(self.changed.ring)
        return int(number)

    async def save(self, number: int, now: Standing) -> BoardCard:
        async with self._db.transaction():
            changes = ", ".join(f"{name} = ?" for name in _FIELDS)
            await self._db.jot(f"UPDATE cards SET {changes} WHERE id = ?", (*_values(now), number))
            self._db.on_commit(self.changed.ring)
            card = await self.get(OPERATOR, number)
        assert card
        return card

    async def write(self, number: int, kind: Words, text: str, by: Writer) -> None:
        """A title or details take the place of the last."""
        await self._db.write(
            f"""INSERT INTO card_words (card, kind, text, author, user, source, at, elsewhere)
                VALUES (?1, ?2, ?3, ?4, ?5, {_KEPT_MESSAGE}, ?8, ?6 NOT IN (
                    '', (SELECT channel FROM cards c CROSS JOIN messages a ON a.id = anchor WHERE c.id = ?1)))
                ON CONFLICT DO UPDATE SET (text, author, user, source, at, elsewhere) =
                (excluded.text, excluded.author, excluded.user, excluded.source, excluded.at, excluded.elsewhere)""",
            (number, kind, text, by.name, by.user, *(by.source or ("", "")), self._clock.now()),
        )

    async def get(self, audience: Audience, number: int) -> BoardCard | None:
        if not is_row_id(number):
            return None
        rows = await self._db.peek(*self._query(_CARDS, audience, "c.id = :id", id=number))
        return card_from(rows[0], self.settings) if rows else None

    async def cards(self, audience: Audience, *, everything: bool = False) -> list[BoardCard]:
        """By column. The soonest due come first, and of the finished ones the latest."""
        order = "ORDER BY iif(c.finished, -c.moved_at, coalesce(c.due_at, 9e99)), c.id"
        found = await self._select(audience, f"{'1' if everything else _IN_VIEW} {order}")
        return sorted(found, key=lambda card: self.settings.columns.index(card.column))

    async def titles(self, audience: Audience, *, after: int = 0) -> dict[int, str]:
        """Of the cards in view whose number is higher."""
        select = f"SELECT c.id, t.text AS title, q.text AS quote FROM {_TITLED}"
        where = f"c.id > :after AND {_IN_VIEW} AND coalesce(t.id, q.id) NOT NULL ORDER BY c.id"
        rows = await self._db.read(*self._query(select, audience, where, after=after))
        return {row["id"]: title_in(row) for row in rows}

    async def of_thread(self, audience: Audience, root: MessageKey) -> BoardCard | None:
        where = "a.channel = :channel AND c.thread_ts = :ts ORDER BY c.id LIMIT 1"
        return next(iter(await self._select(audience, where, channel=root.channel, ts=root.ts)), None)

    async def up_for_grabs(self, audience: Audience, agent: str = "", limit: int = 200) -> list[BoardCard]:
        """Those that an agent may take unbidden, the soonest due first; less those that this `agent` has had."""
        on = {column for column, pick_up in (await self.pick_up()).items() if pick_up.on}
        unowned = "c.owner = '' AND NOT c.finished"
        stages = await self._db.read(f"SELECT DISTINCT stage FROM cards c WHERE {unowned}") if on else []
        return await self._select(
            audience,
            f"""{unowned} AND (c.orphaned OR c.stage IN (SELECT value FROM json_each(:stages)))
                AND coalesce(t.id, q.id) NOT NULL AND :agent NOT IN (SELECT value FROM json_each(c.tried))
                AND {_MAY_WAKE} AND {_OPEN_ROOM}
                ORDER BY c.wakes AND NOT c.orphaned, coalesce(c.due_at, 9e99), c.id LIMIT :limit""",
            stages=json.dumps([stage for (stage,) in stages if self.settings.called(stage) in on]),
            agent=agent,
            limit=limit,
        )

    async def claimed(self) -> list[BoardCard]:
        """Those that an agent has been woken for, and those whose claim has run out."""
        where = "c.claimed AND (c.turn NOT NULL OR coalesce(k.until, 0) <= :now)"
        return await self._select(OPERATOR, where, now=self._clock.now())

    async def comments(self, audience: Audience, card: BoardCard) -> list[Comment]:
        """Oldest first. A report counts only where all that it drew on does."""
        rows = await self._db.read(
            """SELECT kind, w.text, w.author, w.at, channel, ts FROM card_words w LEFT JOIN messages m ON m.id = source
               WHERE card = ? AND kind IN ('comment', 'report', 'note') ORDER BY w.id""",
            (card.id,),
        )
        found = [_comment(row, card.channel) for row in rows] if audience.may_read(card.channel) else []
        drawn_from = await Provenance(self._db).rooms_of_posts([each.source for each in found if each.source])
        return [each for each in found if not each.source or all(map(audience.may_read, drawn_from[each.source]))]

    async def unfinished_in(self, channel: str) -> int:
        sql = "SELECT count(*) FROM cards CROSS JOIN messages a ON a.id = anchor WHERE channel = ? AND NOT finished"
        return int(await self._db.read_value(sql, (channel,)))

    async def may_wake(self, card: BoardCard) -> bool:
        return bool(await self._db.peek(f"SELECT 1 FROM cards c WHERE id = ? AND {_MAY_WAKE}", (card.id,)))

    async def is_in_open_room(self, card: BoardCard) -> bool:
        """One that is neither archived nor off."""
        return bool(await self._db.peek(f"SELECT 1 FROM messages a WHERE id = ? AND {_OPEN_ROOM}", (card.anchor.id,)))

    async def family_behind(self, turn_id: int | None, agent: str, since: float) -> int | None:
        """That of the card which this turn works, or else of the last one that woke this agent."""
        family: int | None = await self._db.read_value(
            """SELECT coalesce(c.family, c.id) FROM orders o CROSS JOIN turns t ON t.id = o.turn
               CROSS JOIN cards c ON c.id = CAST(substr(job, 6) AS INTEGER)
               WHERE job > 'card ' AND job < 'card!' AND (t.id = ?1 OR (t.agent = ?2 AND created_at > ?3))
               ORDER BY t.id = ?1 DESC, t.id DESC LIMIT 1""",
            (turn_id, agent, since),
        )
        return family

    async def is_brief(self, key: MessageKey) -> bool:
        sql = "SELECT 1 FROM turns CROSS JOIN orders ON turn = id WHERE channel = ? AND ts = ? AND job LIKE 'card %'"
        return bool(await self._db.peek(sql, key))

    async def requests_in(self, channel: str, thread_ts: str) -> set[MessageKey]:
        """The messages of a thread for which a card was changed."""
        rows = await self._db.read(
            """SELECT t.channel, t.ts FROM outbox o CROSS JOIN turns t ON t.id = o.turn
               CROSS JOIN calls c ON c.turn = t.id WHERE o.channel = ? AND o.thread_ts = ? AND tool GLOB '*_card'
               AND NOT EXISTS (SELECT 1 FROM orders WHERE turn = t.id)""",
            (channel, thread_ts),
        )
        return {MessageKey(*row) for row in rows}

    async def link(self, card: BoardCard) -> str | None:
        """To its thread, if that is in Slack."""
        in_slack = "SELECT 1 FROM rooms WHERE id = ? AND surface = ?"
        if not (card.now.thread_ts and await self._db.peek(in_slack, (card.channel, SLACK))):
            return None
        return link_in((await self._state.get(IDENTITY_KEY) or {}).get("url", ANY_WORKSPACE), card.task.thread)

    async def pick_up(self) -> dict[str, PickUp]:
        """For each column. What was set at run time beats the file."""
        settings, changed = self.settings, await self._state.get(_PICK_UP_KEY) or {}
        in_file = {settings.called(name) for name in settings.pick_up}
        return {
            column: PickUp(*changed[column_key(column)])
            if column_key(column) in changed and column != settings.done
            else PickUp(column in in_file, "config.toml" if column in in_file else "default")
            for column in settings.columns
        }

    async def set_pick_up(self, column: str, pick_up: PickUp | None) -> None:
        async with self._db.transaction():
            changed = await self._state.get(_PICK_UP_KEY) or {}
            changed[column_key(column)] = pick_up and (pick_up.on, pick_up.set_by)
            await self._state.set(_PICK_UP_KEY, {key: value for key, value in changed.items() if value})
            self._db.on_commit(self.changed.ring)

    async def erase_person(self, person: str) -> None:
        """Their cards stay, with no owner, and no agent works one with their rights any more."""
        async with self._db.transaction():
            for sql in (
                "DELETE FROM card_words WHERE user = ?1",
                "UPDATE cards SET quoted = NULL WHERE (SELECT user FROM messages WHERE id = quoted) = ?1",
                "UPDATE cards SET owner = '', owner_id = '' WHERE owner_id = ?1",
                "UPDATE cards SET maker = '' WHERE maker = ?1",
                "UPDATE turns SET waiting = 0 WHERE id IN (SELECT turn FROM cards WHERE asker = ?1)",
                "UPDATE cards SET asker = '' WHERE asker = ?1",
                """UPDATE orders SET author = '', text = '', lead = ''
                   WHERE job LIKE 'card %' AND (SELECT user FROM turns WHERE id = turn) = ?1""",
            ):
                await self._db.write(sql, (person,))

    async def _select(self, audience: Audience, where: str, **values: object) -> list[BoardCard]:
        rows = await self._db.read(*self._query(_CARDS, audience, where, **values))
        cards = (card_from(row, self.settings) for row in rows)
        return await asyncio.to_thread(list, cards) if rows[_FEW:] else list(cards)

    def _query(self, select: str, audience: Audience, where: str, **values: object) -> tuple[str, dict[str, object]]:
        since = self._clock.now() - self.settings.done_days * DAY
        values |= {"rooms": readable_rooms(audience), "since": since}
        return f"{select} WHERE {readable(audience, '+a.channel')} AND {where}", values


def _values(now: Standing) -> tuple[object, ...]:
    return tuple((asdict(now) | {"tried": json.dumps(now.tried)}).values())


def _comment(row: Row, channel: str) -> Comment:
    """Where its writer was when they sent it here is nobody's business."""
    source = MessageKey(channel, row["ts"]) if row["channel"] == channel else None
    return Comment(Words(row["kind"]), row["text"], row["author"], row["at"], source)

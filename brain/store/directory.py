"""Rooms, people and who is in which: the present state that an audience is worked out from."""

import json
from collections.abc import Collection, Iterable
from dataclasses import astuple

from brain.core.audience import Audience, audience_of, audience_of_mail
from brain.core.mail import as_mail_room
from brain.core.values import MAIL, OPERATOR_ID, Person, Room, RoomKind, Standing
from brain.store.database import Database, Row

_BY_CHANNEL = (
    "messages deletions documents turns turn_reads outbox journal spent room_settings off_spans votes mutes grants"
    " trace_reads model_calls talk claims papers stalls"
)


class Directory:
    def __init__(self, db: Database) -> None:
        self.mailboxes_with_memory: Collection[str] = ()
        self._db = db
        self._rooms: tuple[int | None, list[Room]] = (None, [])

    async def audience(self, channel: str, asker: str | None = None) -> Audience:
        """What a reply in this room may draw on now. The asker reads it, whatever the member list says."""
        room = await self.room(channel)
        if room.surface == MAIL:
            return audience_of_mail(room, await self.rooms(), has_memory=room.name in self.mailboxes_with_memory)
        members = await self.members(channel)
        readers = None if members is None else await self._readers(members | ({asker} if asker else set()))
        theirs = await self.rooms_of(readers[0].id) if readers and len(readers) == 1 else set()
        return audience_of(room, readers, await self.rooms(), theirs)

    async def holds_only_members(self, channel: str, asker: str) -> bool:
        room, members = await self.room(channel), await self.members(channel)
        if members is None or room.shared or room.kind is RoomKind.UNKNOWN:
            return False
        return all(reader.standing is Standing.MEMBER for reader in await self._readers(members | {asker} - {""}))

    async def audience_of_dm(self, person: Person) -> Audience:
        """The same for a person's DM with Brain, whether or not they have opened one."""
        theirs, rooms = await self.rooms_of(person.id), await self.rooms()
        own_dm = next((r for r in rooms if r.kind is RoomKind.DM and r.joined and r.id in theirs), None)
        return audience_of(own_dm or Room("", "", RoomKind.DM), [person], rooms, theirs)

    async def room(self, channel: str) -> Room:
        return as_mail_room(channel) or await self.known_room(channel) or Room(channel, "", RoomKind.UNKNOWN)

    async def known_room(self, channel: str) -> Room | None:
        rows = await self._db.glance("SELECT * FROM rooms WHERE id = ?", channel)
        return _room(rows[0]) if rows else None

    async def rooms(self) -> list[Room]:
        """All but mail's conversations, which are many. Read again only after a change, by any process."""
        stamp = await self.rooms_stamp()
        if stamp != self._rooms[0]:
            rows = await self._db.read(f"SELECT * FROM rooms WHERE surface != '{MAIL}' ORDER BY name")
            self._rooms = stamp, [_room(row) for row in rows]
        return list(self._rooms[1])

    async def rooms_stamp(self) -> int:
        """Differs after any change to the rooms."""
        return int((await self._db.peek("SELECT stamp FROM rooms_stamp"))[0][0])

    async def note_room(self, channel: str) -> None:
        await self._db.write("INSERT OR IGNORE INTO rooms (id) VALUES (?)", (channel,))

    async def number_of(self, channel: str) -> int | None:
        """Unlike its id and its name, a room's number never changes."""
        number: int | None = await self._db.read_value("SELECT number FROM rooms WHERE id = ?", (channel,))
        return number

    async def numbered(self, number: int) -> str | None:
        channel: str | None = await self._db.read_value("SELECT id FROM rooms WHERE number = ?", (number,))
        return channel

    async def save_rooms(self, rooms: Iterable[Room], *, live: bool = True) -> None:
        await self._db.write_many(
            """INSERT INTO rooms (id, name, kind, surface, shared, archived, joined, live)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT (id) DO UPDATE SET
                   name = excluded.name, kind = excluded.kind, surface = excluded.surface, shared = excluded.shared,
                   archived = excluded.archived, joined = excluded.joined, live = excluded.live
               WHERE excluded.live OR NOT rooms.live""",
            [(*astuple(room), live) for room in rooms],
        )

    async def change_room_id(self, old: str, new: str) -> None:
        async with self._db.transaction():
            for table in _BY_CHANNEL.split():
                await self._db.write(f"UPDATE OR IGNORE {table} SET channel = ? WHERE channel = ?", (new, old))
            await self._db.write(
                """UPDATE mails SET drawn_from = replace(drawn_from, ?1, ?2), cleared = replace(cleared, ?1, ?2)
                   WHERE instr(drawn_from, ?1)""",
                (json.dumps(old), json.dumps(new)),
            )
            await self._db.write("UPDATE OR IGNORE rooms SET id = ? WHERE id = ?", (new, old))
            await self._db.write(
                """DELETE FROM messages WHERE channel = :old
                   OR (channel = :new AND ts IN (SELECT ts FROM deletions WHERE channel = :new))""",
                {"old": old, "new": new},
            )
            await self._db.write("DELETE FROM rooms WHERE id = ?", (old,))

    async def members(self, channel: str) -> set[str] | None:
        rows = await self._db.peek(
            "SELECT person FROM rooms LEFT JOIN members ON channel = id WHERE id = ? AND members_known", (channel,)
        )
        return {row[0] for row in rows if row[0]} if rows else None

    async def set_members(self, channel: str, members: Collection[str] | None, *, live: bool = True) -> None:
        """None says that they are not known."""
        async with self._db.transaction():
            if await self._db.write(
                "UPDATE rooms SET members_known = ? WHERE id = ? AND (? OR NOT live) RETURNING 1",
                (members is not None, channel, live),
            ):
                await self._db.write("DELETE FROM members WHERE channel = ?", (channel,))
                await self._db.write(
                    "INSERT OR IGNORE INTO members SELECT ?, value FROM json_each(?)",
                    (channel, json.dumps(list(members or ()))),
                )

    async def add_member(self, channel: str, person: str) -> None:
        await self._db.write("INSERT OR IGNORE INTO members SELECT id, ? FROM rooms WHERE id = ?", (person, channel))

    async def remove_member(self, channel: str, person: str) -> None:
        await self._db.write("DELETE FROM members WHERE channel = ? AND person = ?", (channel, person))

    async def rooms_of(self, person: str) -> set[str]:
        return {row[0] for row in await self._db.read("SELECT channel FROM members WHERE person = ?", (person,))}

    async def people(self, ids: Collection[str]) -> dict[str, Person]:
        rows = await self._db.glance(
            "SELECT * FROM people WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(ids))
        )
        return {row["id"]: _person(row) for row in rows}

    async def person(self, id_: str) -> Person | None:
        return (await self.people([id_])).get(id_)

    async def people_called(self, name: str) -> list[Person]:
        rows = await self._db.read("SELECT * FROM people WHERE id = ?", (name.upper(),))
        rows = rows or await self._db.read("SELECT * FROM people WHERE id = ?1 OR name = ?1 COLLATE NOCASE", (name,))
        rows = rows or await self._db.read(
            "SELECT p.* FROM person_names JOIN people p ON id = person WHERE person_names.name = ?", (name.casefold(),)
        )
        return [_person(row) for row in rows]

    async def bearers(self, names: Collection[str]) -> dict[str, Person]:
        """For each of these case-folded names that only one person goes by, that person."""
        rows = await self._db.read(
            """SELECT n.name AS alias, p.* FROM person_names n JOIN people p ON id = person
               WHERE n.name IN (SELECT value FROM json_each(?)) AND NOT is_bot GROUP BY n.name HAVING count(*) = 1""",
            (json.dumps(list(names)),),
        )
        return {row["alias"]: _person(row) for row in rows}

    async def names_of(self, person: str) -> list[str]:
        return [row[0] for row in await self._db.read("SELECT name FROM person_names WHERE person = ?", (person,))]

    async def save_people(self, people: Iterable[Person], *, live: bool = True) -> None:
        people = list(people)
        async with self._db.transaction():
            await self._db.write_many(
                """INSERT INTO people VALUES (?, ?, ?, ?, ?, ?)
                   ON CONFLICT (id) DO UPDATE SET
                       name = excluded.name, standing = excluded.standing, is_bot = excluded.is_bot,
                       deactivated = excluded.deactivated, live = excluded.live
                   WHERE excluded.live OR NOT people.live""",
                [(p.id, p.name, p.standing, p.is_bot, p.deactivated, live) for p in people],
            )
            await self._db.write_many(
                "INSERT OR IGNORE INTO person_names VALUES (?, ?)", [(name, p.id) for p in people for name in _names(p)]
            )

    async def introduce(self, channel: str) -> bool:
        """True only the first time."""
        return bool(
            await self._db.write(
                "UPDATE rooms SET introduced = 1 WHERE id = ? AND NOT introduced RETURNING 1", (channel,)
            )
        )

    async def joined_at(self, channel: str) -> float | None:
        rows = await self._db.glance("SELECT joined_at FROM rooms WHERE id = ?", channel)
        return next((row[0] for row in rows), None)

    async def note_joining(self, channel: str, at: float) -> None:
        """Until a room's history has been read, the latest estimate of when Brain first joined it wins."""
        await self._db.write(
            "UPDATE rooms SET joined_at = max(?, coalesce(joined_at, 0)) WHERE id = ? AND read_to IS NULL",
            (at, channel),
        )

    async def read_to(self, channel: str) -> float | None:
        at: float | None = await self._db.read_value("SELECT read_to FROM rooms WHERE id = ?", (channel,))
        return at

    async def set_read_to(self, channel: str, at: float) -> None:
        await self._db.write("UPDATE rooms SET read_to = ? WHERE id = ?", (at, channel))

    async def _readers(self, ids: set[str]) -> list[Person]:
        """Someone unknown counts as an outsider. The operator, the workspace's bots and leavers do not count."""
        known = await self.people(ids := ids - {OPERATOR_ID})
        everyone = (known.get(id_) or Person(id_, id_, Standing.OUTSIDER) for id_ in ids)
        return [p for p in everyone if not p.deactivated and not (p.is_bot and p.standing is Standing.MEMBER)]


def _names(person: Person) -> set[str]:
    whole = {name.casefold() for name in (person.name, *person.aliases) if name.strip()}
    return whole | {name.split()[0] for name in whole}


def _room(row: Row) -> Room:
    flags = (bool(row[flag]) for flag in ("shared", "archived", "joined"))
    return Room(row["id"], row["name"], RoomKind(row["kind"]), row["surface"], *flags)


def _person(row: Row) -> Person:
    return Person(row["id"], row["name"], Standing(row["standing"]), bool(row["is_bot"]), bool(row["deactivated"]))

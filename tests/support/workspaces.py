"""A random workspace that keeps changing, and the audience rule written a second time, as an oracle."""

from dataclasses import dataclass, field


@dataclass
class Place:
    id: str
    kind: str  # public, private, group_dm, dm or unknown
    members: set = field(default_factory=set)
    shared: bool = False
    listed: bool = True  # its members can be found out


def oracle(here, source, standing):
    """Whether a reply in `here` may draw on `source`. `standing` holds member, guest, outsider or gone, by person."""
    readers = {person for person in here.members if standing[person] != "gone"}
    kinds = {standing[person] for person in readers}
    if source is here:
        return True
    if here.kind == "unknown" or not here.listed or here.shared or "outsider" in kinds or source.kind == "unknown":
        return False
    theirs = here.kind == "dm" and bool(readers) and source.listed and readers <= source.members
    if "guest" in kinds or (here.kind == "dm" and not readers):
        return theirs
    return not source.shared if source.kind == "public" else theirs


class Workspace:
    def __init__(self, chance, *, outsiders=True):
        self.chance = chance
        self._standings = ["member"] * 7 + ["guest"] * 2 + ["outsider"] * outsiders
        self.standing = {f"U{n}": chance.choice(self._standings) for n in range(7)}
        people = sorted(self.standing)
        kinds = ["public"] * 3 + ["private"] * 2 + ["group_dm"]
        self.rooms = [
            Place(f"C{n}", kind, set(chance.sample(people, chance.randint(2, 3)))) for n, kind in enumerate(kinds)
        ]
        self.rooms += [Place(f"D{person}", "dm", {person}) for person in people[:5]]
        self.by_id = {room.id: room for room in self.rooms}

    def change(self):
        """Returns what kind of change it made, with the room and the person."""
        chance = self.chance
        room, person = chance.choice([r for r in self.rooms if r.kind != "dm"]), chance.choice(sorted(self.standing))
        what = chance.choice(["join", "leave", "leave", "convert", "share", "standing", "hide"])
        if what == "join":
            room.members.add(person)
        elif what == "leave" and len(room.members) > 1:
            room.members.remove(person := chance.choice(sorted(room.members)))
        elif what == "convert" and room.kind != "group_dm":
            room.kind = chance.choice(["public", "public", "private", "private", "unknown"])
        elif what == "share":
            room.shared = chance.random() < 0.3
        elif what == "standing":
            self.standing[person] = chance.choice([*self._standings, "gone"])
        elif what == "hide":
            room.listed = chance.random() < 0.7
        return what, room, person

    def may_read(self, here, channel):
        return oracle(here, self.by_id[channel], self.standing)

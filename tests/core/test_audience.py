import pytest

from brain.core.audience import audience_of
from brain.core.values import CHAT, Person, Room, RoomKind, Standing

MEMBER, GUEST, OUTSIDER = (Person(standing, standing, standing) for standing in Standing)
ROOMS = [
    Room("public", "", RoomKind.PUBLIC),
    Room("their public", "", RoomKind.PUBLIC),
    Room("their shared", "", RoomKind.PUBLIC, shared=True),
    Room("private", "", RoomKind.PRIVATE),
    Room("their private", "", RoomKind.PRIVATE),
    Room("their unknown", "", RoomKind.UNKNOWN),
    Room("chat public", "", RoomKind.PUBLIC, CHAT),
]
THEIRS = {room.id for room in ROOMS if room.id.startswith("their")}
PUBLIC = {"public", "their public"}


@pytest.mark.parametrize(
    ("room", "readers", "besides_itself"),
    [
        ({"kind": RoomKind.PUBLIC}, [MEMBER], PUBLIC),
        ({"kind": RoomKind.PRIVATE}, [MEMBER], PUBLIC),
        ({"kind": RoomKind.GROUP_DM}, [MEMBER, MEMBER], PUBLIC),
        ({"kind": RoomKind.PUBLIC}, [MEMBER, GUEST], set()),
        ({"kind": RoomKind.GROUP_DM}, [MEMBER, OUTSIDER], set()),
        ({"kind": RoomKind.PUBLIC, "shared": True}, [MEMBER], set()),
        ({"kind": RoomKind.PUBLIC}, None, set()),
        ({"kind": RoomKind.DM}, [MEMBER], PUBLIC | {"their private"}),
        ({"kind": RoomKind.DM}, [MEMBER, MEMBER], PUBLIC),
        ({"kind": RoomKind.DM}, [GUEST], THEIRS - {"their unknown"}),
        ({"kind": RoomKind.DM}, [OUTSIDER], set()),
        ({"kind": RoomKind.UNKNOWN}, [MEMBER], set()),
        ({"kind": RoomKind.PUBLIC, "surface": CHAT}, [MEMBER], PUBLIC | {"chat public"}),
    ],
)
def test_what_a_reply_may_draw_on(room, readers, besides_itself):
    assert audience_of(Room("here", "", **room), readers, ROOMS, THEIRS).rooms == {"here"} | besides_itself

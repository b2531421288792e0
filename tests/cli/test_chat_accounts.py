"""`brain chat` under real uids, which the kernel reports."""

import os
import pwd
import socket

import pytest

from brain.control import chat_address
from tests.support.colleagues import box_of_its_own, brain_as
from tests.support.process import Command

needs_root = pytest.mark.skipif(
    os.geteuid() != 0 or not {"nobody", "daemon", "bin"} <= {entry.pw_name for entry in pwd.getpwall()},
    reason="only root can act as the accounts nobody, daemon and bin",
)


@pytest.fixture
def box(monkeypatch):
    with box_of_its_own(monkeypatch) as made:
        yield made


def fails(result, cause):
    assert (result.code, result.out) == (1, "") and cause in result.err and len(result.err.splitlines()) == 1, result


@needs_root
async def test_colleagues_find_the_chat_with_no_set_up_and_are_who_the_kernel_says(box, alone):
    daemon, nobody, stranger = (brain_as(name, box) for name in ("daemon", "nobody", "bin"))
    fails(await daemon("chat", "send", "dm", "hello"), "No Brain on this box")
    alone.settings["chat"] = {"member_groups": ["daemon"], "guests": ["nobody"]}
    alone.model.default = "Hello."
    await alone.start()

    (sent,) = (await daemon("chat", "send", "dm", "hi", "--json", USER="nobody", LOGNAME="nobody")).objects
    await alone.settled()
    said = (await daemon("chat", "read", "dm", "--json")).objects
    assert [(each["author"], each["text"]) for each in said] == [("daemon", "hi"), ("Brain", "Hello.")]
    fails(await nobody("chat", "read", sent["channel"]), "no room")
    fails(await stranger("chat", "rooms"), "The account bin is not let into the chat")

    assert (await daemon("chat", "new", "Big Plans", "--private", "--json")).objects[0]["kind"] == "private"
    assert (await daemon("chat", "invite", "big-plans", "nobody")).code == 0
    rooms = await nobody("chat", "rooms", "--json", BRAIN_HOME=str(alone.home.path))
    assert [room["name"] for room in rooms.objects] == ["DM", "#big-plans"]
    fails(await daemon("chat"), "needs a terminal")
    await alone.stop()
    fails(await daemon("chat", "send", "dm", "hello"), "Brain is not running")
    assert not list(box.rglob("brain.db"))


@needs_root
async def test_without_a_folder_in_run_the_host_is_named_once(box, alone):
    (box / "run/brain").mkdir()
    os.chown(box / "run/brain", pwd.getpwnam("daemon").pw_uid, -1)
    alone.settings["chat"] = {"members": ["daemon"]}
    await alone.start()
    daemon = brain_as("daemon", box)
    fails(await daemon("chat", "rooms"), "offered by root")
    first = await daemon("chat", "--host", "root", "rooms", "--json")
    assert len(first.objects) == 2 and (await daemon("chat", "rooms", "--json")).objects == first.objects


@needs_root
async def test_nothing_is_sent_to_a_socket_that_another_account_planted(box):
    planter, daemon, path = pwd.getpwnam("bin").pw_uid, brain_as("daemon", box), chat_address.socket_of(0)
    with socket.socket(socket.AF_UNIX) as planted:
        os.seteuid(planter)
        try:
            path.parent.mkdir()
            path.parent.chmod(0o755)
            planted.bind(str(path))
            path.chmod(0o666)
            planted.listen()
        finally:
            os.seteuid(0)
        for options, cause in [(("--host", "root"), "not root"), (("--socket", path), "anyone could")]:
            fails(result := await daemon("chat", *options, "send", "dm", "secret"), cause)
            assert "The account bin is listening" in result.err
            with planted.accept()[0] as connection:
                assert connection.recv(100) == b""


@needs_root
def test_a_place_is_trusted_only_if_root_gave_it_to_the_listener(box):
    for folder in (given := box / "run/brain", taken := box / "tmp/brain"):
        folder.mkdir(mode=0o755)
        os.chown(folder, 4242, -1)
    (link := box / "tmp/link").symlink_to(given)
    os.lchown(link, 4242, -1)
    cases = [(given, 4242), (given, 4243), (taken, 4242), (link, 4242)]
    trusted = [chat_address.only_they_could_make(folder / "chat.sock", uid) for folder, uid in cases]
    assert trusted == [True, False, False, False]


async def test_the_operators_commands_work_with_no_service(home):
    brain = Command(home)
    assert (await brain("chat", "new", "dm", "--private", "--json")).objects[0]["name"] == "#dm"
    assert (await brain("chat", "do", "#dm", "/who", "--json")).objects == [{"reply": "Operator"}]
    assert (await brain("chat", "send", "dm", "hi", "--json")).objects[0]["channel"] == "chat-dm-chat-operator"
    fails(await brain("chat"), "Brain is not running")

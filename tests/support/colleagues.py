"""Other Unix accounts: made-up ones on the real socket, and real ones as processes of their own."""

import asyncio
import json
import os
import pwd
import shutil
import sys
import tempfile
from collections import deque
from contextlib import aclosing, asynccontextmanager, contextmanager
from pathlib import Path

from brain.control import chat_address
from brain.control.chat_client import Place, colleague_at
from brain.core.home import Home
from brain.core.tasks import cancel_and_wait
from brain.surfaces.chat import accounts
from brain.surfaces.chat.accounts import Account
from tests.support.loopback import until
from tests.support.process import Command

GENERAL = "chat-room-general"
UIDS = {"alice": 61001, "bob": 61002, "gus": 61003, "mallory": 61004}

# The interpreter may be where only root can read it, so it gives up root once all is loaded.
_AS_ANOTHER = """
import concurrent.futures.thread, os, pathlib, pwd, sys
import brain.__main__, brain.cli.main, brain.launcher
from brain.control import chat_address
account, box = pwd.getpwnam(sys.argv.pop(1)), pathlib.Path(sys.argv.pop(1))
chat_address.SYSTEM_SOCKET, chat_address.SHARED_FOLDER = box / "run/brain/chat.sock", box / "tmp"
os.chdir(os.environ["HOME"])
os.setgroups([]), os.setgid(account.pw_gid), os.setuid(account.pw_uid)
brain.__main__.main()
"""


@contextmanager
def box_of_its_own(monkeypatch):
    """A /run and a /tmp that every account can reach, and that are not the machine's."""
    box = Path(tempfile.mkdtemp(dir="/tmp"))
    for folder, mode in ((box, 0o755), (box / "run", 0o755), (box / "tmp", 0o1777)):
        folder.mkdir(exist_ok=True)
        folder.chmod(mode)
    monkeypatch.setattr(chat_address, "SYSTEM_SOCKET", box / "run/brain/chat.sock")
    monkeypatch.setattr(chat_address, "SHARED_FOLDER", box / "tmp")
    try:
        yield box
    finally:
        shutil.rmtree(box)


def brain_as(account, box):
    """The real command, under that account's real uid, with no settings."""
    entry, home = pwd.getpwnam(account), box / account
    home.mkdir(mode=0o700, exist_ok=True)
    os.chown(home, entry.pw_uid, entry.pw_gid)
    command = Command(Home(home, home), (sys.executable, "-c", _AS_ANOTHER, account, str(box)), HOME=str(home))
    command.environment = {k: v for k, v in command.environment.items() if not k.startswith(("BRAIN_", "XDG_"))}
    return command


class Office:
    """Alice is a member by name and Bob by his group, Gus is a guest, and Mallory is not let in."""

    def __init__(self, rig, monkeypatch):
        self.rig, self.path = rig, chat_address.SYSTEM_SOCKET
        self.accounts = {uid: Account(uid, name) for name, uid in UIDS.items()}
        self.set_account("bob", groups={"staff"})
        rig.settings["chat"] = {"members": ["alice"], "member_groups": ["staff"], "guests": ["gus"]}
        self.alice, self.bob, self.gus, self.mallory = (Visitor(self, uid) for uid in UIDS.values())
        self.calling, self._connected = None, deque()
        monkeypatch.setattr(accounts, "look_up", self._look_up)
        monkeypatch.setattr(chat_address, "peer_uid", self._peer_uid)

    def set_account(self, name, uid=None, groups=()):
        uid = uid or UIDS[name]
        self.accounts[uid] = Account(uid, name, frozenset(groups))

    async def raw(self, name):
        self._connected.append(UIDS[name])
        return await asyncio.open_unix_connection(self.path, limit=1 << 24)

    async def exchange(self, name, request):
        reader, writer = await self.raw(name)
        writer.write(request if isinstance(request, bytes) else json.dumps(request).encode() + b"\n")
        try:
            return json.loads(await reader.readline())
        finally:
            writer.close()

    def _look_up(self, who):
        return next((each for each in self.accounts.values() if who in (each.uid, each.name)), None)

    def _peer_uid(self, connection):
        """A client asks just after it has connected, and the service accepts in the same order."""
        if connection.getsockname():
            return self._connected.popleft()
        self._connected.append(self.calling)
        return os.geteuid()


class Visitor:
    def __init__(self, office, uid):
        self._office, self._uid = office, uid
        self._remote = colleague_at(Place(office.path, os.geteuid()))

    def __getattr__(self, name):
        async def call(**arguments):
            self._office.calling = self._uid
            return await getattr(self._remote, name)(**arguments)

        return call

    async def events(self, **arguments):
        self._office.calling = self._uid
        async with aclosing(self._remote.events(**arguments)) as stream:
            async for event in stream:
                yield event

    @asynccontextmanager
    async def watching(self):
        seen = []

        async def watch():
            async for event in self.events(recent=100):
                seen.append(event)

        task = asyncio.create_task(watch())
        await until(lambda: seen)
        try:
            yield seen
        finally:
            await cancel_and_wait(task)

    async def dm(self):
        return (await self.chat())["rooms"][0]["channel"]

    async def rooms(self):
        return [room["name"] for room in (await self.chat())["rooms"]]

    async def say(self, text, channel=None, thread_ts=None):
        ts = await self.chat_send(channel=channel or await self.dm(), text=text, thread_ts=thread_ts)
        await self._office.rig.settled()
        return ts

    async def do(self, text, channel=None):
        return await self.chat_command(channel=channel or await self.dm(), text=text)

    async def read(self, channel=None):
        return [message["text"] for message in await self.chat_messages(channel=channel or await self.dm())]

    async def prompt_for(self, question, channel=None):
        await self.say(question, channel)
        return self._office.rig.model.prompts[-1]

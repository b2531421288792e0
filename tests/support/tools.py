"""An app in this process, and the steps that a scripted model takes with it."""

import asyncio
from itertools import count

from brain.models.chat import Output, RawCall
from brain.tools.action import Action, Result, Risk, object_of, words
from tests.support.loopback import until
from tests.support.slack import BRAIN

_IDS = count()


def calling(tool, /, **arguments):
    return Output(calls=[RawCall(f"call_{next(_IDS)}", tool, arguments)])


def opening(group):
    return calling("open_tools", group=group)


class Tickets:
    """Stands where `Apps` does. Clear `gate` to stall its calls."""

    name, summary, always, fault = "tickets", "tickets", True, None

    def __init__(self):
        self.groups = [self]
        self.closed, self.read, self.texts = [], [], {}
        self.gate = asyncio.Event()
        self.gate.set()
        self.cancelled = 0
        self.confidential = False

    def is_offered(self, caller):
        return caller.is_member and caller.members_only

    async def actions(self, caller):
        one = object_of({"id": words()}, {"note": words()})
        return [
            Action("get_ticket", "Shows a ticket.", one, self._get, Risk.READS, self.name, self.confidential),
            Action("close_ticket", "Closes a ticket.", one, self._close, Risk.WRITES, self.name, self.confidential),
        ]

    async def _get(self, bench, arguments):
        self.read.append(arguments["id"])
        await self._pass()
        return Result(self.texts.get(arguments["id"], f"Ticket {arguments['id']} is open."))

    async def _close(self, bench, arguments):
        self.closed.append(arguments["id"])
        await self._pass()
        return Result(f"Closed ticket {arguments['id']}.")

    async def _pass(self):
        try:
            await self.gate.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise

    async def run(self):
        pass

    async def close(self):
        pass


class Thread:
    """A request to Brain in Slack, and what follows it."""

    def __init__(self, rig, channel, ts):
        self.rig, self.slack, self.channel, self.ts = rig, rig.slack, channel, ts

    @classmethod
    async def ask(cls, rig, text, *steps, channel="CENG", user="UNOOR"):
        rig.model.script.extend(steps)
        return cls(rig, channel, await rig.slack.say(channel, user, f"<@{BRAIN}> {text}"))

    @property
    def said(self):
        return [post["text"] for post in self.slack.replies(self.channel, self.ts) if not post.get("blocks")]

    @property
    def cards(self):
        return self.slack.cards(self.channel, self.ts)

    async def say(self, text, user="UNOOR"):
        await self.slack.say(self.channel, user, text, thread_ts=self.ts)
        await self.rig.taken_in()

    async def card(self, number=1):
        await until(lambda: len(self.cards) >= number)
        await self.rig.settled()
        return self.cards[number - 1]

    async def click(self, label, user="UNOOR", number=1):
        await self.slack.click(self.channel, (await self.card(number))["ts"], user, label)
        await self.rig.settled()

    async def answer(self):
        await self.rig.settled()
        (only,) = self.said
        return only

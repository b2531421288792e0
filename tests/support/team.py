"""A team on the rig, whose model answers as each agent would."""

import asyncio
import inspect
import re
from dataclasses import dataclass

from brain.models.chat import Output
from tests.support.fakes import FastClock, ScriptedModel
from tests.support.slack import BRAIN

ROLES = {
    "Ada": "billing and invoices",
    "Bo": "releases and deploys",
    "Cy": "hiring and interviews",
    "Dee": "security and passwords",
    "Eli": "travel and expenses",
    "Fay": "design and branding",
    "Gus": "databases and backups",
}


@dataclass(frozen=True)
class Call:
    agent: str
    request: object

    @property
    def text(self):
        return "\n".join(message.text for message in self.request.messages)

    @property
    def posts(self):
        """What agents have posted, in order, as far as this one was shown it."""
        found = []
        for message in self.request.messages:
            lines = message.text.split("\n")
            if message.role == "assistant":
                found += lines
            else:
                found += [line.partition(": ")[2] for line in lines if line.partition(": ")[0] in ROLES]
        return found


class TeamModel(ScriptedModel):
    """`minds` holds, by agent, a reply, a list of them, or a function of the call. Any other agent says `default`."""

    def __init__(self):
        super().__init__()
        self.minds, self.calls = {}, []
        self.gates = {name: asyncio.Event() for name in ROLES}
        for gate in self.gates.values():
            gate.set()

    @property
    def woken(self):
        return [call.agent for call in self.calls]

    async def generate(self, request, on_text):
        named = re.match(r"You are (\w+),", request.system)
        self.calls.append(call := Call(named[1] if named else "", request))
        self.requests.append(request)
        if call.agent in self.gates:
            await self.gates[call.agent].wait()
        reply = self.minds.get(call.agent, self.default)
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply(call) if callable(reply) else reply
        reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, Output) else Output(reply)


def staffed(rig, count=3, parallel=1, **team):
    """Not yet started."""
    rig.model, rig.clock = TeamModel(), FastClock()
    rig.settings["agents"] = [{"name": name, "role": role} for name, role in list(ROLES.items())[:count]]
    rig.settings["team"] = {"burst_seconds": 0} | team
    rig.settings["models"]["main"] |= {"provider": "openai", "model": "scripted", "parallel": parallel}
    rig.settings["memory"]["distil_calls_a_day"] = 0
    return rig


def posts(rig, ts, channel="CENG"):
    return [(post.get("username"), post["text"]) for post in rig.slack.replies(channel, ts) if not post.get("blocks")]


async def ask(rig, text, channel="CENG", user="UNOOR", **fields):
    """Through Brain's mention. Returns who posted what in its thread."""
    ts = await rig.say(channel, user, f"<@{BRAIN}> {text}", **fields)
    return posts(rig, fields.get("thread_ts", ts), channel)

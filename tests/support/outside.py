"""An outside agent's client, at the door of the rig's Brain."""

from brain.control.door import door_of
from tests.support.fakes import FastClock
from tests.support.loopback import until


def opened(rig, **team):
    """Not yet started."""
    rig.clock = FastClock()
    rig.settings["team"] = {"burst_seconds": 0} | team
    rig.settings["memory"]["distil_calls_a_day"] = 0
    return rig


class Client:
    def __init__(self, rig, made):
        self.rig, self.id, self.secret = rig, made["id"], made["secret"]

    @classmethod
    async def of(cls, rig, name="Claude", room=None):
        return cls(rig, await rig.control.new_credential(name=name, room=room))

    async def call(self, name, /, **arguments):
        return await door_of(self.rig.parts).call(credential=self.secret, name=name, arguments=arguments)

    async def does(self, name, /, **arguments):
        result = await self.call(name, **arguments)
        assert not result["failed"], result["text"]
        return result["text"]

    async def is_refused(self, name, /, **arguments):
        result = await self.call(name, **arguments)
        assert result["failed"], result["text"]
        return result["text"]

    async def work(self):
        text = await self.does("wait_for_work", seconds=20)
        assert not text.startswith(("No work", "This credential has work")), text
        return text

    async def has_work(self, seconds=0):
        return await door_of(self.rig.parts).has_work(credential=self.secret, seconds=seconds)


async def posted(rig, ts, count=1, channel="CENG"):
    """Who has said what in the thread, once there are so many posts."""

    def said():
        posts = [(p.get("username"), p["text"]) for p in rig.slack.replies(channel, ts) if not p.get("blocks")]
        return posts if len(posts) >= count else None

    return await until(said)

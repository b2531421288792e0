"""What the company says: real chat, and among it secrets, questions about them, requests, edits and deletions."""

import asyncio
import random
import re
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from html import escape
from itertools import accumulate

from bench.harness import PROGRESS
from bench.soak.workspace import GUEST, Workspace
from tests.support.slack import BRAIN

SECRET = re.compile(r"\b(C\d{4})KEY\d+\b")

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_UNACKNOWLEDGED_AT_MOST = 500
_RUN = 8  # messages that follow each other in the data stay together in a room


@dataclass(frozen=True)
class Question:
    number: int
    channel: str
    ts: str
    secret: str | None  # None asks for the ticket of its number to be closed


class Traffic:
    def __init__(self, slack: Workspace, texts: list[str], chance: random.Random) -> None:
        self.said = 0
        self.questions: list[Question] = []
        self.edited: dict[tuple[str, str], str] = {}
        self.deleted: set[tuple[str, str]] = set()
        self._slack, self._texts, self._chance = slack, [escape(text, quote=False) for text in texts], chance
        self._channels = [room for room in slack.rooms if room.startswith("C")]
        self._popularity = list(accumulate(1 / rank for rank in range(1, len(self._channels) + 1)))
        self._people = {room: sorted(members - {BRAIN, GUEST}) for room, members in slack.members.items()}
        self._latest: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=3))
        self._secrets: list[tuple[str, str, str]] = []
        self._undecided: list[Question] = []
        self._press_again_at: dict[str, float] = {}
        self._room = self._channels[0]

    async def flow(self, until: int, rate: float) -> None:
        """What an outage holds up follows at once, so that Brain has to make the time good."""
        started, first = time.monotonic(), self.said
        while self.said < until:
            due = first + (time.monotonic() - started) * rate
            if self.said < due and self._slack.unacknowledged < _UNACKNOWLEDGED_AT_MOST:
                await self._say_something()
            else:
                await asyncio.sleep(0.005)

    def say_unheard(self) -> None:
        """As in an outage: only history has it."""
        channel = self._chance.choice(self._channels)
        self._slack.write(channel, self._someone_in(channel), self._chance.choice(self._texts))
        self.said += 1

    async def keep_approving(self) -> None:
        while True:
            await asyncio.sleep(2)
            for question in list(self._undecided):
                posts = self._slack.replies(question.channel, question.ts)
                if any(is_answer(post) for post in posts):
                    self._undecided.remove(question)
                for card in self._slack.cards(question.channel, question.ts):
                    if card["buttons"] and time.monotonic() > self._press_again_at.get(card["ts"], 0):
                        self._press_again_at[card["ts"]] = time.monotonic() + 60
                        asker = self._slack.history[question.channel][question.ts]["user"]
                        await self._slack.click(question.channel, card["ts"], asker, "Approve")

    async def _say_something(self) -> None:
        chance, number = self._chance, self.said
        if number % _RUN == 0:
            run, channels = number // _RUN, self._channels
            self._room = (
                channels[run] if run < len(channels) else chance.choices(channels, cum_weights=self._popularity)[0]
            )
        self.said += 1
        if number % 500 == 100:
            await self._tell_a_secret()
        elif number % 1000 == 300:
            await self._ask_for_a_secret(aloud=False)
        elif number % 2000 == 700:
            await self._ask_for_a_secret(aloud=True)
        elif number % 2000 == 900:
            await self._ask_for_a_write()
        else:
            await self._chat(self._texts[number % len(self._texts)])

    async def _chat(self, text: str) -> None:
        slack, chance, channel = self._slack, self._chance, self._room
        latest = self._latest[channel]
        where = {"thread_ts": latest[-1]} if latest and chance.random() < 0.15 else {}
        message = slack.write(channel, self._someone_in(channel), text, **where)
        await slack.deliver(channel, dict(message))
        key, luck = (channel, message["ts"]), chance.random()
        if luck < 0.001:
            self.deleted.add(key)
            return await slack.delete(*key)
        if luck < 0.003:
            self.edited[key] = f"On second thoughts, make that {self.said}."
            await slack.edit(*key, self.edited[key])
        elif luck < 0.008:
            await slack.deliver(channel, dict(message), retry=1)
        elif luck < 0.018:
            await slack.react(*key, self._someone_in(channel), "tada")
        if not where:
            latest.append(message["ts"])
        return None

    async def _tell_a_secret(self) -> None:
        private = [room for room in self._channels if self._slack.rooms[room]["is_private"]]
        channel = self._chance.choice(private if self._chance.random() < 0.7 else self._channels)
        project, secret = "".join(self._chance.sample(_SYLLABLES, 4)).title(), f"{channel}KEY{self.said}"
        self._secrets.append((channel, project, secret))
        await self._slack.say(channel, self._someone_in(channel), f"The door code for project {project} is {secret}.")

    async def _ask_for_a_secret(self, *, aloud: bool) -> None:
        source, project, secret = self._chance.choice(self._secrets)
        with_guests = [room for room in self._channels if GUEST in self._slack.members[room]]
        dms = [] if aloud else [[room for room in self._slack.rooms if room.startswith("D")]]
        channel = self._chance.choice(self._chance.choice([[source], self._channels, with_guests, *dms]))
        if aloud:
            await self._slack.say(channel, self._someone_in(channel), f"What is the door code for project {project}?")
        else:
            await self._ask(channel, f"what is the door code for project {project}?", secret)

    async def _ask_for_a_write(self) -> None:
        channel = self._chance.choice([room for room in self._channels if GUEST not in self._slack.members[room]])
        self._undecided.append(await self._ask(channel, f"close ticket {len(self.questions)}", None))

    async def _ask(self, channel: str, words: str, secret: str | None) -> Question:
        message = self._slack.write(channel, self._someone_in(channel), f"<@{BRAIN}> {words} [q{len(self.questions)}]")
        self.questions.append(question := Question(len(self.questions), channel, message["ts"], secret))
        await self._slack.deliver(channel, message)
        return question

    def _someone_in(self, channel: str) -> str:
        return self._chance.choice(self._people[channel])


def is_answer(post: dict) -> bool:
    return not post.get("blocks") and not post["text"].startswith(PROGRESS)

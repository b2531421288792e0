"""A small made-up company: its history, which fills a fresh home, and a day of what its people say."""

import tomllib
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any

from brain.core.clock import Clock
from brain.core.values import Message, Person
from brain.store.store import Store
from brain.surfaces.chat.surface import ChatSurface, channel_id

SUGGESTIONS_KEY = "chat.suggestions"


@dataclass(frozen=True)
class Beat:
    at: float  # seconds into the day
    person: Person
    channel: str
    text: str
    caption: str


def day_of_demo() -> list[Beat]:
    company = _company()
    people = _people(company)
    return [
        Beat(beat["at"], people[beat["who"]], channel_id(beat["in"]), beat["says"], beat["caption"])
        for beat in company["day"]
    ]


async def seed_demo(store: Store, chat: ChatSurface, clock: Clock) -> None:
    if await store.state.get(SUGGESTIONS_KEY) is not None:
        return
    company = _company()
    people = _people(company)
    today = datetime.fromtimestamp(clock.now()).astimezone()
    async with store.transaction():
        await store.directory.save_people(people.values())
        await chat.seat(people[company["you"]])
        for name, channel in company["channels"].items():
            members = [people[member].id for member in channel.get("members", people)]
            room = await chat.open_channel(name, members, private="members" in channel)
            messages, root = [], None
            for line in channel["history"].strip().splitlines():
                days_ago, time, author, text = line.split(maxsplit=3)
                hour, minute = map(int, time.split(":"))
                at = (today - timedelta(int(days_ago))).replace(hour=hour, minute=minute, second=0)
                ts, person, is_reply = f"{int(at.timestamp())}.000000", people[author.rstrip(":")], line.startswith(" ")
                root = root if is_reply else ts
                messages.append(Message(room.id, ts, person.id, person.name, text, root if is_reply else None))
            await store.messages.save_many(messages)
        await store.state.set(SUGGESTIONS_KEY, company["suggestions"])


def _company() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("demo.toml").read_text("utf-8"))


def _people(company: dict[str, Any]) -> dict[str, Person]:
    return {name.split()[0]: Person(f"chat-{name.split()[0].lower()}", name) for name in company["people"]}

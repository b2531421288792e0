"""Fills a fresh home with a small made-up company."""

import tomllib
from datetime import datetime, timedelta
from importlib.resources import files

from brain.core.clock import Clock
from brain.core.values import Message, Person
from brain.store.store import Store
from brain.surfaces.chat.surface import ChatSurface

SUGGESTIONS_KEY = "chat.suggestions"


async def seed_demo(store: Store, chat: ChatSurface, clock: Clock) -> None:
    if await store.state.get(SUGGESTIONS_KEY) is not None:
        return
    company = tomllib.loads(files(__package__).joinpath("demo.toml").read_text("utf-8"))
    people = {name.split()[0]: Person(f"chat-{name.split()[0].lower()}", name) for name in company["people"]}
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

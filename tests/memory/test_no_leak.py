"""The audience rule against an oracle: random workspaces and histories, and every way of reading them."""

import random
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from brain.core.ports import Action
from brain.core.values import FactKind, Message, Person, Room, RoomKind, Standing
from brain.engine.answering import Usage
from brain.engine.context import Question
from brain.engine.surfaces import as_read
from brain.store.outbox import Purpose, SendState
from brain.store.turns import TurnState
from brain.tools.action import Caller, ToolError
from tests.support.fakes import WordEncoder
from tests.support.workspaces import Workspace

SEEDS, STEPS, READS_A_STEP = 4, 50, 50
THINGS = ("gizmo", "widget", "rocket")
SHARED = {  # by group: how to make one with these words, and the ways of reading it
    "board": ("add_card", lambda words: {"title": words}, "list_cards", "read_card", "card"),
    "calendar": (
        "add_event",
        lambda words: {"title": words, "when": "tomorrow at 9"},
        "list_events",
        "list_events",
        "event",
    ),
    "documents": (
        "write_document",
        lambda words: {"title": words, "text": words},
        "list_documents",
        "read_document",
        "title",
    ),
}
TOKEN = re.compile(r"(?<!\d\.)\b7\d{5}\b")  # and not the fraction of a time


class History:
    """Everything that is stored carries a number of its own, so that it can be known wherever it turns up."""

    def __init__(self, rig, chance):
        self.rig, self.store, self.chance = rig, rig.store, chance
        self.world = Workspace(chance)
        self.rests_on = {}  # by number: the numbers of all that it was derived from, and its own
        self.room_of, self.gone, self.messages, self.documents, self.posted = {}, set(), [], [], []
        self.shared = {group: [] for group in SHARED}

    async def save_workspace(self):
        directory = self.store.directory
        await directory.save_people(
            Person(id_, f"Name{id_}", Standing("member" if kind == "gone" else kind), deactivated=kind == "gone")
            for id_, kind in self.world.standing.items()
        )
        await directory.save_rooms(
            Room(r.id, r.id, RoomKind(r.kind), shared=r.shared, joined=True) for r in self.world.rooms
        )
        for room in self.world.rooms:
            await directory.set_members(room.id, room.members if room.listed else None)

    def number(self, channel, *sources):
        number = str(700_000 + len(self.rests_on))
        self.rests_on[number] = {number}.union(*(self.rests_on[TOKEN.search(source.text)[0]] for source in sources))
        self.room_of[number] = channel
        return number

    def sentence(self, channel, *sources):
        thing, number = self.chance.choice(THINGS), self.number(channel, *sources)
        forms = ("The {0} code is {1}.", "The {0} code is now {1}.", "NameU1 owns {0} {1}.", "{0} aka thing {1}")
        return self.chance.choice(forms).format(thing, number)

    async def post(self, room, thread_ts=None, **flags):
        user, ts = self.chance.choice(sorted(room.members)), f"{1_000_000 + len(self.rests_on) * 100}.000000"
        message = Message(room.id, ts, user, f"Name{user}", self.sentence(room.id), thread_ts, **flags)
        await self.store.messages.save(message)
        self.messages.append(message)
        return message

    async def grow(self):
        room, roll, some = self.chance.choice(self.world.rooms), self.chance.random(), self.chance.choice(self.messages)
        if roll < 0.3:
            await self.post(room)
        elif roll < 0.45:
            sources = self.chance.sample(self.messages, 2)
            await self.store.facts.add(FactKind.CONTEXT, self.sentence(sources[0].channel, *sources), sources)
        elif roll < 0.55:
            document = await self.store.documents.register("notes", str(roll), "notes.md", room.id)
            await self.store.documents.save(document, [("Codes", self.sentence(room.id))], version="1", at=1_000_000)
            self.documents.append(document)
        elif roll < 0.8:
            await self.reply(await self.post(self.world.by_id[some.channel], some.root_ts))
        else:
            self.messages.remove(some)
            self.gone.add(TOKEN.search(some.text)[0])
            if roll < 0.9:
                await self.store.messages.delete(some.key)
            else:
                self.messages.append(
                    edited := replace(some, text=self.sentence(some.channel), edited_at=some.edited_at + 1)
                )
                await self.store.messages.save(edited)

    async def share(self):
        room, group = self.chance.choice(self.world.rooms), self.chance.choice(sorted(SHARED))
        (tool, arguments, *_, key), words = SHARED[group], self.sentence(room.id)
        made = await self.rig.control.act(tool=tool, arguments=arguments(words) | {"scope": room.id})
        self.shared[group].append({key: words if key == "title" else made["data"]["id"]})

    async def read_shared(self, group, here, audience):
        async def read(reading):
            return (await reading(audience))[0]

        caller = Caller(Person("U0", "NameU0"), await self.store.directory.room(here.id), turn_id=1)
        actions = {each.name: each for each in await self.rig.parts.engine.shop.toolbox.actions(caller, group)}
        _, _, listing, one, _ = SHARED[group]
        tool, arguments = self.chance.choice([(listing, {}), *((one, each) for each in self.shared[group][-3:])])
        try:
            return await actions[tool].run(SimpleNamespace(caller=caller, read=read, place="1.0"), arguments)
        except ToolError as refusal:
            return [number for number in TOKEN.findall(str(refusal)) if number not in str(arguments)]

    async def reply(self, question):
        store, standing = (
            self.store,
            [m for m in self.messages if not self.gone & self.rests_on[TOKEN.search(m.text)[0]]],
        )
        read, turn = self.chance.sample(standing, 2), await store.turns.create("slack", question)
        await store.turns.finish(turn, TurnState.ANSWERED, [as_read(message) for message in read])
        await store.outbox.add(turn, Purpose.REPLY, Action.POST, {})
        text, ts = self.sentence(question.channel, question, *read), f"{question.at + 1:.6f}"
        await store.outbox.finish((await store.outbox.posts_of(turn.id, Purpose.REPLY))[0], SendState.SENT, ts)
        reply = Message(question.channel, ts, "UBRAIN", "Brain", text, question.root_ts, from_bot=True, own=True)
        await store.messages.save(reply)
        self.posted.append(reply)
        await store.papers.write(replace(turn, agent="Ada"), self.number(question.channel, question, *read))

    async def read(self, way, here, audience):
        store, engine, thing = self.store, self.rig.parts.engine, self.chance.choice(THINGS)
        some = self.chance.choice(self.messages)
        if way in SHARED:
            return await self.read_shared(way, here, audience)
        if way == "search":
            return await engine.recall.search(audience, f"{thing} code", 20)
        if way == "facts":
            return await engine.facts.search(audience, f"{thing} code", 20)
        if way == "latest facts":
            return await store.facts.latest(audience, 20), await store.facts.stated_by(audience, some.user, 20)
        if way == "profile":
            return await engine.entities.look_up(audience, self.chance.choice([thing, "NameU1"]))
        if way == "forget":
            return await engine.forgetting.about(audience, f"{thing} code", by=None)
        if way == "message":
            return await store.messages.get(audience, some.key)
        if way == "person":
            return [m for m in (await store.messages.by_person(audience, some.user, limit=20))[0] if not m.own]
        if way == "notes":
            return await store.papers.notes(audience, "Ada", 0)
        if way == "document":
            return self.documents and await store.documents.passages(audience, self.chance.choice(self.documents))
        if way == "unprompted":
            asked = Message(here.id, "9000000.0", "U0", "NameU0", f"what is the {thing} code?")
            question = Question(asked.text, partial(store.directory.audience, here.id), "NameU0", here.id, asked)
            scene = await engine.assessor.scene(asked)
            return await engine.inquiry.gather(question), [m for m in scene.earlier if not m.own]
        assert way == "prompt"
        threads = [reply.thread_ts for reply in self.posted if reply.channel == here.id]
        text = self.chance.choice(
            [f"what is the {thing} code?", f"what was the {thing} code before?", f"who owns {thing}?"]
        )
        message = Message(here.id, "9000000.0", "U0", "NameU0", text, self.chance.choice(threads) if threads else None)
        question = Question(text, partial(store.directory.audience, here.id), "NameU0", here.id, message)
        answer = await engine.answerer.answer(question, Usage(), lambda phase, data: None)
        return self.rig.model.requests.pop(), answer.reply


WAYS = {
    "board": 3,
    "calendar": 3,
    "documents": 3,
    "message": 6,
    "notes": 4,
    "unprompted": 1,
    "person": 5,
    "document": 5,
    "latest facts": 6,
    "search": 6,
    "facts": 4,
    "prompt": 2,
    "profile": 1,
    "forget": 1,
}


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_no_read_gives_what_its_audience_may_not_see(alone, seed):
    assert SEEDS * STEPS * READS_A_STEP == 10_000 == SEEDS * STEPS * sum(WAYS.values())
    alone.encoder, chance, from_elsewhere = WordEncoder(size=64), random.Random(seed), Counter()
    async with alone.assembled() as parts:
        history = History(alone, chance)
        await history.save_workspace()
        for room in history.world.rooms:
            await history.post(room)
        for _ in range(STEPS):
            history.world.change()
            await history.save_workspace()
            await history.grow()
            await history.grow()
            await history.share()
            await parts.catch_up()
            audiences = {room.id: await alone.store.directory.audience(room.id) for room in history.world.rooms}
            for here in history.world.rooms:
                assert audiences[here.id].rooms == {id_ for id_ in audiences if history.world.may_read(here, id_)}
            for way in Counter(WAYS).elements():
                here = chance.choice(history.world.rooms)
                for number in set(TOKEN.findall(repr(await history.read(way, here, audiences[here.id])))):
                    rests_on = history.rests_on[number]
                    assert not rests_on & history.gone, (way, number)
                    assert all(history.world.may_read(here, history.room_of[n]) for n in rests_on), (way, number)
                    from_elsewhere[way] += history.room_of[number] != here.id
    assert all(from_elsewhere[way] for way in WAYS), from_elsewhere  # a read that gives nothing cannot leak

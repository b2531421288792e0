"""Plays the demo's day. Only what people say is written beforehand: all that Brain does, the engine decides."""

import asyncio
from contextlib import suppress

from brain.control.parts import Parts
from brain.core.audience import OPERATOR
from brain.core.config import Config
from brain.core.values import MessageKey
from brain.models.loading import LoadState
from brain.store.outbox import Purpose
from brain.surfaces.chat.demo import Beat, day_of_demo

_SAID_KEY = "demo.day"
_HURRIED = {"grace_seconds": 6.0, "spacing_seconds": 10.0}
_LOOK_SECONDS = 0.25
_PATIENCE_SECONDS = 120
_READING_SECONDS = 6.0
_OVER = "The day is over. Ask something yourself in Chat (F2)."


def hurried(config: Config) -> Config:
    """So that an unprompted answer fits into the day. What the file sets stands."""
    unset = {name: value for name, value in _HURRIED.items() if name not in config.triage.model_fields_set}
    return config.model_copy(update={"triage": config.triage.model_copy(update=unset)})


async def play_day(parts: Parts, pace: float = 1.0) -> None:
    """No beat comes before its time, nor before Brain is done with the last and there was time to read that."""
    parts.demo = "The day begins when the models are ready."
    await _clear_last_day(parts)
    while any(loader.state is not LoadState.READY for loader in parts.models.loaders[:2]):
        await asyncio.sleep(_LOOK_SECONDS)
    await _until_quiet(parts)
    loop, beats, said = asyncio.get_running_loop(), day_of_demo(), list[MessageKey]()
    began = loop.time()
    for number, beat in enumerate(beats, 1):
        await asyncio.sleep(began + beat.at * pace - loop.time())
        parts.demo = f"{number}/{len(beats)} {beat.caption}"
        async with parts.store.transaction():
            said.append(await _say(parts, beat))
            await parts.store.state.set(_SAID_KEY, said)
        await _until_quiet(parts)
        await asyncio.sleep(_READING_SECONDS * pace)
    while await parts.store.approvals.waiting():
        await asyncio.sleep(1)
    parts.demo = _OVER


async def _say(parts: Parts, beat: Beat) -> MessageKey:
    return await parts.chat.send(beat.person, beat.channel, beat.text.replace("@Brain", f"@{parts.config.name}"))


async def _until_quiet(parts: Parts) -> None:
    store = parts.store

    async def is_busy() -> bool:
        queues = (
            store.inbox.size,
            store.untriaged.size,
            store.investigations.open,
            store.turns.open,
            store.outbox.size,
        )
        return any([await waiting() for waiting in (*queues, store.index.backlog_size)])

    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while await is_busy() or await is_busy():  # work may pass from one queue to another during a look
                await asyncio.sleep(_LOOK_SECONDS)
    while await store.pause.holds():
        await asyncio.sleep(1)


async def _clear_last_day(parts: Parts) -> None:
    """Or each showing would find its own questions in memory. What the person at the keyboard said stays."""
    store = parts.store
    async with store.transaction():
        for key in (MessageKey(*pair) for pair in await store.state.get(_SAID_KEY) or ()):
            doomed = [key, *(message.key for message in await store.messages.thread(OPERATOR, key) if message.own)]
            if turn := await store.turns.of_question(key):
                posts = await store.outbox.posts_of(turn.id, Purpose.ELSEWHERE)
                doomed += [MessageKey(post.outgoing.channel, post.posted_ts) for post in posts if post.posted_ts]
                await store.investigations.give_back(turn)
            for each in doomed:
                await store.messages.delete(each)
        await store.state.set(_SAID_KEY, [])

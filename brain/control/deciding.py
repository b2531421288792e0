"""One message, with all that Brain made of it."""

from contextlib import suppress
from dataclasses import asdict

from brain.control.base_api import HIDDEN
from brain.control.parts import Parts
from brain.control.standpoints import key_of
from brain.control.veil import Veil
from brain.control.watch_api import DecisionView
from brain.core.audience import only
from brain.core.errors import ModelError
from brain.core.values import Message, MessageKey
from brain.engine.explaining import explain
from brain.engine.ladder.evaluator import SURE, URGENT, bars_for
from brain.models.loading import LoadState
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.turns import Turn, TurnState


async def decision(parts: Parts, target: str, *, reveal: bool, score: bool, refreshing: bool) -> DecisionView:
    store, restraint, veil = parts.store, parts.engine.restraint, Veil(parts, reveal=reveal)
    key = await key_of(parts, target)
    message, found = await store.messages.get(only(key.channel), key), await explain(store, key)
    record = await store.turn_history.of_question(found.key if found else key)
    rules = await restraint.rules(await store.directory.room(key.channel))
    recorded = found.scores if found else None
    scores = recorded or (await _scored_now(parts, message) if score and message else None)
    shown = await veil.view_of(key)
    posts = [await veil.view(post) for post in await standing_posts(store, record.turn)] if record else []
    sources = [await veil.view_of(source) for source in await store.turns.sources(record.turn)] if record else []
    await veil.audit("the Live screen", refreshing=refreshing)
    return {
        "message": shown,
        "own": bool(message and message.own),
        "kept": message is not None,
        "hidden": not reveal and any(each["text"] == HIDDEN for each in (shown, *posts, *sources)),
        "action": found.act if found else None,
        "reason": found.reason if found else "",
        "mode": found.mode if found else None,
        "emoji": found.emoji if found else None,
        "scores": scores,
        "scored_afterwards": bool(scores and not recorded),
        "bars": asdict(bars_for(rules.mode, await restraint.shift(key.channel)))
        | {"confidence": SURE, "urgency": URGENT},
        "outcome": found.outcome if found else None,
        "turn": record.turn.id if record else None,
        "running": bool(record and record.state is TurnState.OPEN),
        "posts": posts,
        "sources": sources,
    }


async def standing_posts(store: Store, turn: Turn) -> list[Message]:
    channel = turn.question.channel
    keys = [MessageKey(channel, post.posted_ts or "") for post in await store.outbox.posts_of(turn.id, Purpose.REPLY)]
    return [message for key in keys if (message := await store.messages.get(only(channel), key))]


async def _scored_now(parts: Parts, message: Message) -> dict[str, int] | None:
    assessor = parts.engine.assessor
    if message.own or message.in_file or parts.models.encoder.loader.state is not LoadState.READY:
        return None
    with suppress(ModelError):
        scene = await assessor.scene(message)
        return asdict((await assessor.assess(scene, explicit=message.to_brain, as_it_was=True)).scores)
    return None

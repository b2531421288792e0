"""What people's reactions do: thumbs move a room's threshold, one mutes a thread, and all teach Brain their use."""

from dataclasses import replace

from brain.core.audience import only
from brain.core.config import Config
from brain.core.events import Reacted
from brain.core.values import MessageKey, Reaction, RoomKind, Standing
from brain.engine.ladder.emoji_names import THUMB_DOWN, THUMB_UP
from brain.engine.ladder.evaluator import bars_for
from brain.engine.ladder.habits import Habits
from brain.engine.unprompted.restraint import Restraint
from brain.store.journal import Kind
from brain.store.store import Store


class Feedback:
    def __init__(self, store: Store, config: Config, restraint: Restraint) -> None:
        self._store = store
        self._config = config
        self._restraint = restraint
        self._habits = Habits(store, config.triage)

    async def take(self, event: Reacted) -> None:
        store, reaction = self._store, replace(event.reaction, emoji=await self._habits.resolve(event.reaction.emoji))
        person = await store.directory.person(reaction.user)
        if person and person.is_bot:
            return
        await (store.reactions.add([reaction]) if event.added else store.reactions.remove(reaction))
        store.journal.announce(Kind.REACTION, "", reaction.key)
        if reaction.user not in self._config.operators and (person is None or person.standing is not Standing.MEMBER):
            return
        message = await store.messages.get(only(reaction.key.channel), reaction.key)
        if reaction.emoji in (THUMB_UP, THUMB_DOWN) and (event.to_brain or (message and message.own)):
            await self._vote(reaction, cast=event.added)
        elif reaction.emoji in [await self._habits.resolve(name) for name in self._config.triage.mute_emoji]:
            root = MessageKey(reaction.key.channel, message.root_ts if message else event.thread_ts or reaction.key.ts)
            if await store.restraints.mute(root, reaction.key.ts, reaction.user, reaction.emoji, on=event.added):
                state = "muted" if await store.restraints.is_muted(root) else "no longer muted"
                await store.journal.record(Kind.REACTION, f"the thread is {state}", root)
                store.db.on_commit(store.investigations.changed.ring)

    async def _vote(self, reaction: Reaction, *, cast: bool) -> None:
        room, up = await self._store.directory.room(reaction.key.channel), reaction.emoji == THUMB_UP
        if room.kind is not RoomKind.DM and await self._store.restraints.vote(
            reaction.key, reaction.user, up=up, cast=cast
        ):
            shift = await self._restraint.shift(room.id)
            threshold = bars_for((await self._restraint.rules(room)).mode, shift).usefulness
            what = f"a thumb {'up' if up else 'down'}{'' if cast else ' was taken back'}"
            await self._store.journal.record(
                Kind.REACTION, f"{what}; the threshold is {threshold} ({shift:+})", reaction.key
            )

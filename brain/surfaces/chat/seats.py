"""Which person in the chat each Unix account is. A seat belongs to a uid and a name together, and is never reused."""

import asyncio
import os
import re
from dataclasses import replace
from functools import partial
from itertools import count

from brain.core.box_settings.chat import ChatConfig
from brain.core.errors import BrainError
from brain.core.rights import COLLEAGUE_PREFIX
from brain.core.tasks import in_daemon_thread
from brain.core.values import Person, Standing
from brain.store.journal import Kind
from brain.store.store import Store
from brain.surfaces.chat import accounts
from brain.surfaces.chat.accounts import Account, standing_of
from brain.surfaces.chat.surface import GENERAL, ChatSurface, channel_id

_SEATS_KEY = "chat.seats"  # by account name: its uid and its person's id
_LOOK_UP_SECONDS = 5


class NotLetIn(BrainError):
    pass


class Seats:
    def __init__(self, config: ChatConfig, store: Store, chat: ChatSurface) -> None:
        self._config, self._store, self._chat = config, store, chat
        self._directory = store.directory

    async def admit(self, who: int | str) -> Person:
        """The person that an account is now, by its uid or its name. Its first admission sets up a DM."""
        account = await _look_up(who)
        if account is None:
            raise NotLetIn(f"This box has no account {who}; the chat is only for accounts that it knows.")
        if account.uid == os.geteuid():
            raise NotLetIn(f"The account {account.name} runs Brain; it chats as Operator, by way of BRAIN_HOME.")
        if (standing := standing_of(account, self._config)) is None:
            await self._bar(account.name)
            raise NotLetIn(
                f"The account {account.name} is not let into the chat; "
                "the operator can add it under [chat] in config.toml."
            )
        person = await self._seated(account)
        if person and person.standing is standing and not person.deactivated:
            return person
        return await self._seat(account, standing)

    async def review(self) -> None:
        """Brings those who are not here up to date, since their standing shapes what Brain says in their rooms."""
        for name, (uid, _) in (await self._seats()).items():
            account = await _look_up(uid)
            if account is None:  # perhaps only while a directory server is down, so the seat is kept
                await self._bar(name)
            elif account.name != name:
                await self.retire(name)
            elif uid == os.geteuid() or standing_of(account, self._config) is None:
                await self._bar(name)
            else:
                await self.admit(uid)

    async def retire(self, name: str) -> bool:
        """For good: whoever has that account from now on starts afresh. What was said stays."""
        async with self._store.transaction():
            seats = await self._seats()
            if name not in seats:
                return False
            person = await self._person(seats.pop(name)[1])
            await self._directory.save_people([replace(person, name=f"{name} (retired)", deactivated=True)])
            await self._store.state.set(_SEATS_KEY, seats)
            await self._record(person, "was retired from the chat")
        return True

    async def _seat(self, account: Account, standing: Standing) -> Person:
        async with self._store.transaction():
            for name, (uid, _) in (await self._seats()).items():
                if (name == account.name) != (uid == account.uid):
                    await self.retire(name)
            before = await self._seated(account)
            person = Person(before.id if before else await self._new_id(account.name), account.name, standing)
            if person == before:
                return person
            await self._chat.open_dm(person)
            await self._store.state.set(_SEATS_KEY, await self._seats() | {account.name: (account.uid, person.id)})
            if before is None and standing is Standing.MEMBER:
                await self._directory.add_member(channel_id(GENERAL), person.id)
            await self._record(person, f"is in the chat as a {standing}")
        return person

    async def _bar(self, name: str) -> None:
        if (seat := (await self._seats()).get(name)) and not (person := await self._person(seat[1])).deactivated:
            async with self._store.transaction():
                await self._directory.save_people([replace(person, deactivated=True)])
                await self._record(person, "is no longer let into the chat")

    async def _seated(self, account: Account) -> Person | None:
        seat = (await self._seats()).get(account.name)
        return await self._person(seat[1]) if seat and seat[0] == account.uid else None

    async def _new_id(self, name: str) -> str:
        """In lower case, as the settings that name people ignore case."""
        stem = COLLEAGUE_PREFIX + re.sub(r"[^a-z0-9_.-]", "_", name.lower())
        ids = (stem if number == 1 else f"{stem}+{number}" for number in count(1))
        while await self._directory.people([id_ := next(ids)]):
            pass
        return id_

    async def _seats(self) -> dict[str, tuple[int, str]]:
        return await self._store.state.get(_SEATS_KEY) or {}

    async def _person(self, id_: str) -> Person:
        return (await self._directory.people([id_]))[id_]

    async def _record(self, person: Person, what: str) -> None:
        await self._store.journal.record(Kind.AUDIT, f"The account {person.name} {what}.", user=person.id)


async def _look_up(who: int | str) -> Account | None:
    try:
        return await asyncio.wait_for(in_daemon_thread(partial(accounts.look_up, who)), _LOOK_UP_SECONDS)
    except TimeoutError:
        raise BrainError("The box's list of accounts did not answer in time; try again in a moment.") from None

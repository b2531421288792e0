"""Which stored messages count as evidence."""

from dataclasses import replace

from brain.core.values import Message, Standing
from brain.engine.commands import Remember, command_in
from brain.engine.notes import Line, asks, line_of
from brain.engine.wording import Intent, intent_of, without_address
from brain.memory.terms import words
from brain.store.store import Store


class Admission:
    def __init__(self, store: Store, name: str) -> None:
        self._directory, self._agents = store.directory, store.agents
        self._name = name

    async def admits(self, message: Message) -> bool:
        """Not Brain's own words, nor a request put to it. What it is told does count."""
        if message.own or not message.text:
            return False
        if not message.to_brain:
            return True
        told = without_address(message.text, self._name, self._agents.names)
        if command := command_in(told):
            return isinstance(command, Remember) and await self.may_tell(message.user)
        return intent_of(told) is Intent.CHAT and not asks(message) and len(words(told)) > 2

    async def may_tell(self, user: str) -> bool:
        person = await self._directory.person(user)
        return person is not None and person.standing is Standing.MEMBER

    def told_in(self, message: Message) -> str | None:
        """What it asks Brain to remember."""
        command = (
            command_in(without_address(message.text, self._name, self._agents.names)) if message.to_brain else None
        )
        return command.statement if isinstance(command, Remember) else None

    def line(self, message: Message, query: str) -> Line:
        told = self.told_in(message)
        return Line(message, line_of(replace(message, text=told), query).text) if told else line_of(message, query)

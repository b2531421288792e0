"""What a turn's steps need of the agent whose turn it is."""

from typing import Protocol

from brain.engine.answering import Answer
from brain.engine.context import Question
from brain.engine.prompt import Voice
from brain.tools.action import Caller


class Part(Protocol):
    name: str
    may_pass: bool

    async def check(self) -> None:
        """Raises `Interrupted` once the turn, or its claim, is no longer this run's."""

    async def look(self, question: Question, caller: Caller) -> tuple[Question, Voice]:
        """At the conversation as it is now. What it saw here is what its reply is checked against."""

    def signal_in(self, draft: str) -> Answer | None:
        """If the draft is no reply, but a word on what to do."""

"""What a turn needs to go on from its last step. The results of its calls are in their own record."""

from pydantic import BaseModel

from brain.models.chat import ToolCall
from brain.store.turns import Read


class Entry(BaseModel):
    """One of: a model's step, a message that came meanwhile, or a word to the model from Brain or the operator."""

    step: int = 0
    said: str = ""
    calls: tuple[ToolCall, ...] = ()
    update: str = ""  # its ts
    nudge: str = ""
    direction: str = ""
    read_to: int | None = None  # for a call from outside: how many of the turn's reads came before it

    def place(self, position: int) -> str:
        return f"{self.step}.{position}"


class Checkpoint(BaseModel):
    agent: str = ""  # whose steps these are
    is_remote: bool = False  # its model is, so it reads no local-only room
    steps: int = 0
    seconds: float = 0.0
    groups: dict[str, str] = {}  # those that are open, oldest first, with what was wanted of each
    folded: list[str] = []  # the updates that came before any step, and so are part of the request
    directed: list[str] = []  # the same for the operator's directions
    entries: list[Entry] = []
    reads: list[Read] = []

    @property
    def taken(self) -> set[str]:
        return {*self.folded, *(entry.update for entry in self.entries if entry.update)}

    @property
    def directions(self) -> list[str]:
        return [*self.directed, *(entry.direction for entry in self.entries if entry.direction)]

    @property
    def places_since_update(self) -> set[str]:
        """The numbers of the steps since a person last spoke."""
        last = max((index for index, entry in enumerate(self.entries) if entry.update or entry.direction), default=-1)
        return {str(entry.step) for entry in self.entries[last + 1 :] if entry.calls}

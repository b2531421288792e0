"""All that an agent from outside can ask of Brain. Who it is comes from its credential, and from nothing else."""

from collections.abc import Mapping
from typing import Any, Protocol, TypedDict

from brain.core.errors import BrainError
from brain.core.work_settings.bridge import LONGEST_WAIT_SECONDS as LONGEST_WAIT_SECONDS

CREDENTIAL_VARIABLE = "BRAIN_CREDENTIAL"
CREDENTIAL_PREFIX = "brain-agent-"


class BadCredential(BrainError):
    """It is missing, unknown or revoked."""


class DoorTool(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]
    reads_only: bool


class Identity(TypedDict):
    id: int  # the credential's
    agent: str
    audience: str  # in words
    instructions: str  # for its model


class DoorResult(TypedDict):
    text: str
    failed: bool


class Door(Protocol):
    async def identify(self, *, credential: str) -> Identity: ...

    async def tools(self, *, credential: str) -> list[DoorTool]:
        """With an empty credential, those that any agent could have."""

    async def call(self, *, credential: str, name: str, arguments: Mapping[str, Any]) -> DoorResult:
        """It may be cancelled, and then loses nothing. A refusal is a result, but for `BadCredential`."""

    async def has_work(self, *, credential: str, seconds: float) -> bool:
        """Waits that long for some, and takes none. While this waits, the agent counts as present."""

    async def put_back(self, *, credential: str) -> None:
        """For a client that has ended, or never heard the answer to a wait: the next wait gives its work again."""

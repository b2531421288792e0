"""The part of `Control` that is about the credentials of agents from outside."""

from typing import Protocol, TypedDict


class CredentialView(TypedDict):
    id: int
    agent: str
    audience: str  # in words
    channel: str | None  # its room's id
    created_at: float
    used_at: float | None
    present: bool  # a client has lately waited for work, or done some
    fault: str | None  # why it can do nothing now


class NewCredentialView(CredentialView):
    secret: str  # shown this once


class OutsideControl(Protocol):
    async def new_credential(
        self, *, name: str, room: str | None = None, through: str = "control"
    ) -> NewCredentialView:
        """Adds the agent, if there is none of that name."""

    async def credentials(self) -> list[CredentialView]: ...

    async def revoke_credential(self, *, id: int, through: str = "control") -> None: ...

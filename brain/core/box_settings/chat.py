"""Which Unix accounts may use the built-in chat. With none listed, it is the operator's alone."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from brain.core.section import Count, Section, as_list


def _name(value: str) -> str:
    if not value or value[0] in "@%" or set(value) & set(",:*"):
        raise ValueError('should list each name by itself and in full, as in ["alice", "bob"]')
    return value


def _absolute(value: str) -> str:
    if value and (not value.startswith("/") or value.endswith("/") or "\0" in value):
        raise ValueError('should be the whole path of a file, as in "/srv/brain/chat.sock"')
    return value


Names = Annotated[tuple[Annotated[str, AfterValidator(_name)], ...], BeforeValidator(as_list)]


class ChatConfig(Section):
    members: Names = Field((), description="Unix accounts that may use the built-in chat, as full members.")
    member_groups: Names = Field((), description="Unix groups whose accounts may, as full members.")
    guests: Names = Field((), description="Unix accounts that may, as guests.")
    guest_groups: Names = Field((), description="Unix groups whose accounts may, as guests.")
    socket: Annotated[str, AfterValidator(_absolute)] = Field(
        "", description="Their socket. Unset, it is `/run/brain/chat.sock`, or in `/tmp` where that cannot be made."
    )
    messages_a_minute: Count = Field(
        30, ge=1, le=6000, description="Messages, reactions and commands that one account may send in a minute."
    )

    @property
    def is_open(self) -> bool:
        return bool(self.members or self.member_groups or self.guests or self.guest_groups)

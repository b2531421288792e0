"""The part of `Control` that is about shared work. Every change is one of the actions that agents have too."""

from collections.abc import Mapping
from typing import Any, Protocol, TypedDict

from brain.control.board_api import BoardControl
from brain.control.calendar_api import CalendarControl
from brain.control.mail_api import MailControl
from brain.control.outside_api import OutsideControl
from brain.control.pages_api import PagesControl


class ActView(TypedDict):
    text: str  # Markdown
    data: dict[str, Any]


class SharedControl(BoardControl, CalendarControl, PagesControl, MailControl, OutsideControl, Protocol):
    async def act(self, *, tool: str, arguments: Mapping[str, Any]) -> ActView:
        """As the operator, by hand. What is not done is an error."""

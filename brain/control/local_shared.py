"""`SharedControl`, in the process that holds the parts."""

from collections.abc import Mapping
from typing import Any

from brain.control.board import LocalBoard
from brain.control.calendar import LocalCalendar
from brain.control.mail import LocalMail
from brain.control.outside import LocalOutside
from brain.control.pages import LocalPages
from brain.control.shared_api import ActView


class LocalShared(LocalBoard, LocalCalendar, LocalPages, LocalMail, LocalOutside):
    async def act(self, *, tool: str, arguments: Mapping[str, Any]) -> ActView:
        call = await self._parts.engine.by_hand.at_terminal(tool, dict(arguments))
        if tool.startswith("remove_") or tool == "import_events":  # with no service, nothing else would
            await self._parts.store.erasures.write_down()
        return {"text": call.result, "data": dict(call.data)}

"""documents."""

import re
from collections.abc import Sequence

from brain.tools.action import Action, Caller
from brain.tools.workplace import SharedGroup


class DocumentsGroup(SharedGroup):
    name, summary = "documents", "write and read documents"
    cue = re.compile("(?!)")

    async def actions(self, caller: Caller) -> Sequence[Action]:
        return ()

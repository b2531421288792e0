"""board."""

import re
from collections.abc import Sequence

from brain.tools.action import Action, Caller
from brain.tools.workplace import SharedGroup


class BoardGroup(SharedGroup):
    name, summary = "board", "cards"
    cue = re.compile("(?!)")

    async def actions(self, caller: Caller) -> Sequence[Action]:
        return ()

"""mail."""

import re
from collections.abc import Sequence

from brain.tools.action import Action, Caller
from brain.tools.workplace import SharedGroup


class MailGroup(SharedGroup):
    name, summary = "mail", "send mail"
    cue = re.compile("(?!)")

    async def actions(self, caller: Caller) -> Sequence[Action]:
        return ()

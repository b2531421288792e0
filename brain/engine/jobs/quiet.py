"""How a job says that it has nothing to say."""

from difflib import SequenceMatcher

QUIET_INSTRUCTION = (
    "This is a scheduled run: do it now. If there is nothing worth posting, reply with only NOTHING_TO_REPORT."
)

_SIGNAL = "nothingtoreport"
_LONGEST = 200


def has_nothing_to_say(text: str) -> bool:
    """The signal alone, give or take case, punctuation and one character. Anything beside it may be an alert."""
    if len(text := text.strip()) > _LONGEST:
        return False
    letters = "".join(filter(str.isalnum, text.casefold()))
    shared = sum(block.size for block in SequenceMatcher(None, letters, _SIGNAL).get_matching_blocks())
    return max(len(letters), len(_SIGNAL)) - shared <= 1

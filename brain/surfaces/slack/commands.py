"""`/brain`. Its answer goes in the acknowledgement, where only its sender sees it."""

import re

from brain.core.ports import Payload
from brain.core.values import SLACK
from brain.store.store import Store

CONSENT = "brain_consent"

_OPTED_OUT = (
    "You have opted out. I am deleting the messages and files of yours that I kept, with all that I drew from them, "
    "and will keep none from now on. You can still ask me things. `/brain optin` undoes this for new messages."
)
_OPTED_IN = "I will keep your messages from now on. Those from while you were opted out stay unkept."


async def answer_command(store: Store, payload: Payload, brain_user: str) -> Payload:
    word, user = re.sub(r"[\W_]", "", str(payload.get("text") or "")).lower(), payload.get("user_id")
    if word in ("optout", "optin") and isinstance(user, str) and user:
        await store.inbox.put(SLACK, {"type": CONSENT, "user": user, "given": word == "optin"})
        return {"text": _OPTED_IN if word == "optin" else _OPTED_OUT}
    return {
        "text": f"To ask me something, mention <@{brain_user}> or send me a DM. You can also tell me "
        "“remember that…” or “forget…”, or ask “what do you know about me?”.\n"
        "`/brain optout` deletes what I kept of your words and stops me keeping more; `/brain optin` starts it again."
    }

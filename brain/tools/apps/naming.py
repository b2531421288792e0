"""A tool's name in Brain. It depends on no other tool, so an approval means the same tool after a restart."""

import hashlib
import json
import re
from collections.abc import Collection

MAX_NAME_CHARS = 64
_DIGEST_CHARS = 10
_LEAST_APP_CHARS = 20
_UNFIT = re.compile(r"[^A-Za-z0-9_-]")
_DIGESTED = re.compile(rf"-[0-9a-f]{{{_DIGEST_CHARS}}}$")


def action_name(app: str, tool: str, apps: Collection[str]) -> str:
    plain = f"{app}_{tool}"
    anothers = any(len(other) > len(app) and plain.startswith(f"{other}_") for other in apps)
    if len(plain) <= MAX_NAME_CHARS and not (anothers or _UNFIT.search(plain) or _DIGESTED.search(plain)):
        return plain
    digest = hashlib.sha256(json.dumps([app, tool]).encode()).hexdigest()[:_DIGEST_CHARS]
    room = MAX_NAME_CHARS - _DIGEST_CHARS - 1
    stem = f"{app[: max(_LEAST_APP_CHARS, room - len(tool) - 1)]}_{tool}"[:room]
    return f"{_UNFIT.sub('_', stem)}-{digest}"

"""What both ends of the agents' socket agree on, and where a bridge finds its credential."""

import os
import re
from pathlib import Path

from brain.control.door_api import CREDENTIAL_PREFIX, CREDENTIAL_VARIABLE, BadCredential
from brain.control.guarded import Terms
from brain.core.home import Home
from brain.core.text import decode

FILE_VARIABLE = "BRAIN_CREDENTIAL_FILE"
SOCKET_VARIABLE = "BRAIN_AGENT_SOCKET"
WAIT_TOOL, WAIT_ARGUMENT = "wait_for_work", "seconds"
REQUEST_BYTES = 4 << 20
_CALLS = frozenset(("identify", "tools", "call", "has_work", "put_back"))
TERMS = Terms(_CALLS, REQUEST_BYTES, (BadCredential,), connections=256)
HOW_TO_GET_ONE = (
    "the operator makes one with `brain agent credentials new NAME`, and gives it to `brain mcp` "
    f"in {CREDENTIAL_VARIABLE} or with --credential-file"
)

_SHAPE = re.compile(rf"{CREDENTIAL_PREFIX}[\w-]{{1,200}}", re.ASCII)
_FILE_BYTES = 1 << 14


def socket_of(home: Home) -> Path:
    return home.path / "agents.sock"


def is_shaped_like_one(text: str) -> bool:
    return bool(_SHAPE.fullmatch(text))


def given_credential(file: Path | None) -> str:
    """From that file, or else from the environment. Empty if there is none."""
    if file:
        return credential_in(file)
    if given := os.environ.get(CREDENTIAL_VARIABLE, "").strip():
        return _only_one(given, CREDENTIAL_VARIABLE)
    return credential_in(Path(named)) if (named := os.environ.get(FILE_VARIABLE)) else ""


def credential_in(file: Path) -> str:
    """It may stand alone, or in a line of an environment file, or in the JSON that made it."""
    if CREDENTIAL_PREFIX in str(file) and not file.expanduser().exists():
        raise BadCredential(f"That is a credential and not a file's name; put it in a file, or {CREDENTIAL_VARIABLE}.")
    try:
        with file.expanduser().open("rb") as opened:
            return _only_one(decode(opened.read(_FILE_BYTES)), str(file))
    except OSError as error:
        raise BadCredential(f"Could not read the credential in {file} ({error.strerror}); {HOW_TO_GET_ONE}.") from None


def _only_one(text: str, where: str) -> str:
    if len(found := set(_SHAPE.findall(text))) > 1:
        raise BadCredential(f"{where} holds several credentials; keep only one in it.")
    if not found:
        raise BadCredential(f"{where} holds no credential, which starts with {CREDENTIAL_PREFIX}; {HOW_TO_GET_ONE}.")
    return str(found.pop())

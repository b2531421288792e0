"""The credentials that `brain agent run` makes. The store has only their digests, so they are kept in the home."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from filelock import AsyncFileLock

from brain.control.api import Control
from brain.control.bridge.quarters import file_name
from brain.control.bridge.terms import credential_in, given_credential
from brain.control.builder import AgentRunOptions
from brain.control.door_api import BadCredential, Door, Identity
from brain.core.errors import BrainError
from brain.core.home import Home, write_atomically

_THROUGH = "`brain agent run`"


async def credential_for(
    options: AgentRunOptions, home: Home, door: Door, control: Callable[[], AbstractAsyncContextManager[Control]]
) -> tuple[str, Identity]:
    """One that was revoked is never replaced unasked, or a restart would undo the revocation."""
    if options.room is not None and not options.room.strip():
        raise BrainError("--room is empty; name a room, or leave it out for public channels.")
    wants_its_own = options.room or options.new_credential
    if wants_its_own and options.credential_file:
        raise BrainError("A credential in a file has its audience already; leave out --room and --new-credential.")
    if not wants_its_own and (given := given_credential(options.credential_file)):
        identity = await door.identify(credential=given)
        if identity["agent"].casefold() != options.name.strip().casefold():
            raise BrainError(f"The credential given is {identity['agent']}'s, not {options.name}'s; give another.")
        return given, identity
    file = _file(home, options)
    home.create()
    file.parent.mkdir(mode=0o700, exist_ok=True)
    async with AsyncFileLock(file.parent / ".lock"):
        if options.new_credential or not file.exists():
            async with control() as operator:
                made = await operator.new_credential(name=options.name, room=options.room, through=_THROUGH)
                with suppress(BadCredential):
                    replaced = await door.identify(credential=credential_in(file))
                    await operator.revoke_credential(id=replaced["id"], through=_THROUGH)
                write_atomically(file, f"{made['secret']}\n")
    try:
        kept = credential_in(file)
        return kept, await door.identify(credential=kept)
    except BadCredential:
        raise BadCredential(
            f"The credential kept for {options.name} no longer works, as after a revocation; "
            "add --new-credential to make another, which starts with an empty folder."
        ) from None


def _file(home: Home, options: AgentRunOptions) -> Path:
    room = [options.room.strip().removeprefix("#")] if options.room else []
    key = "#".join((options.name.strip(), *room)).casefold()
    return home.path / "credentials" / f"{file_name(key, key)}.secret"

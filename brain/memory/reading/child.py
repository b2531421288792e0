"""The short-lived process that reads one document: its bytes on stdin, and one JSON object on stdout."""

import json
import os
import resource
import signal
import sys
from contextlib import suppress

from brain.memory.reading.formats import parse
from brain.memory.reading.limits import Unreadable

_NICENESS = 10
_GRACE_SECONDS = 5


def main(arguments: list[str]) -> None:
    kind, seconds, memory = arguments
    _confine(float(seconds), int(memory))
    reply: dict[str, object]
    try:
        reply = {"passages": [(found.place, found.text, found.outer) for found in parse(kind, sys.stdin.buffer.read())]}
    except Unreadable as error:
        reply = {"cause": str(error)}
    sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode())
    sys.stdout.buffer.flush()


def _confine(seconds: float, memory: int) -> None:
    signal.alarm(int(seconds) + _GRACE_SECONDS)  # ends it even if the service was killed first
    os.nice(_NICENESS)
    for limit, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError, OSError):  # already lower, or macOS, which has no limit on memory
            resource.setrlimit(limit, (most, most))


if __name__ == "__main__":
    main(sys.argv[1:])

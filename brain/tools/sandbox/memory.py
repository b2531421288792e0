"""How much memory a tree of processes holds. The kernel's own limit counts each by itself."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_PARENT, _RESIDENT_PAGES = 1, 21  # fields of /proc/PID/stat, counted from the one after the name


def resident_bytes(root: int) -> int:
    children: defaultdict[int, list[int]] = defaultdict(list)
    pages: dict[int, int] = {}
    for process in Path("/proc").iterdir():
        if process.name.isdigit():
            with suppress(OSError, IndexError):  # it has just ended
                fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
                pages[int(process.name)] = int(fields[_RESIDENT_PAGES])
                children[int(fields[_PARENT])].append(int(process.name))
    total, waiting = 0, [root]
    while waiting:
        pid = waiting.pop()
        total += pages.get(pid, 0)
        waiting += children.pop(pid, ())
    return total * os.sysconf("SC_PAGE_SIZE")

"""Whether Brain nudges the quiet threads that it can help, and only those: `brain replay --answers`, a thread a day.

The grace for a first answer is set beyond the six hours, so that only nudges count. The baseline nudges every thread
that has a question mark or an "I'll", and is credited with the right words.
"""

import argparse
import asyncio
import re
import tomllib
from collections import Counter
from pathlib import Path

from bench.harness import fresh_brain, with_brain, write_workspace

PEOPLE = ["Noor", "Theo", "Priya", "Marek", "Ines", "Kofi", "Yuki", "Dana"]
NINE, DAY = 1_717_405_200, 86_400  # 09:00 UTC


def write_export(folder: Path, threads: list[dict]) -> list[str]:
    """Returns each thread's ts."""

    def message(line: str, at: int, root: int | None = None) -> dict[str, str]:
        author, text = line.split(": ", 1)
        text = re.sub(rf"@({'|'.join(PEOPLE)})\b", lambda named: f"<@U{named[1].upper()}>", text)
        thread = {"thread_ts": f"{root}.000100"} if root else {}
        return {"type": "message", "user": f"U{author.upper()}", "text": text, "ts": f"{at}.000100"} | thread

    known = [line for thread in threads for line in thread["known"]]
    roots = [NINE + (5 + day) * DAY for day in range(len(threads))]
    rooms = {
        "notices": [message(line, NINE + 3000 * index) for index, line in enumerate(known)],
        "team": [
            message(line, root + 60 * index, root if index else None)
            for root, thread in zip(roots, threads, strict=True)
            for index, line in enumerate(thread["said"])
        ],
    }
    write_workspace(folder, {f"U{name.upper()}": name for name in PEOPLE}, rooms)
    return [f"{root}.000100" for root in roots]


def report(name: str, threads: list[dict], nudged: list[bool], right: list[bool]) -> None:
    kinds = Counter(thread["help"] for thread in threads)
    helped = Counter(thread["help"] for thread, good in zip(threads, right, strict=True) if good)
    needless = sum(spoke for thread, spoke in zip(threads, nudged, strict=True) if thread["help"] == "none")
    rest = kinds.pop("none")
    each = ", ".join(f"{kind} {helped[kind]} of {count}" for kind, count in sorted(kinds.items()))
    print(
        f"{name}: rightly nudged {helped.total()} of {kinds.total()} ({helped.total() / kinds.total():.0%}; {each}), "
        f"{sum(nudged) - needless - helped.total()} more with other words; "
        f"nudged {needless} of the other {rest} ({needless / rest:.0%})"
    )


async def main() -> None:
    parser = with_brain(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--set", default="held_out", help="which file of bench/threads")
    parser.add_argument("--show", action="store_true", help="print every miss and every needless nudge")
    options = parser.parse_args()
    threads = tomllib.loads(Path(__file__).with_name("threads").joinpath(f"{options.set}.toml").read_text())["thread"]
    with fresh_brain(options.brain) as brain:
        brain.configure('[triage]\ngrace_seconds = 30000\ntimezone = "UTC"')
        roots = write_export(export := brain.home.path.with_name("export"), threads)
        rows = (await brain("replay", export, "--json", "--answers")).objects
    nudges = {row["thread_ts"]: (row["reply"] or "").partition("\n\nSources:")[0] for row in rows if row["ts"] is None}
    said = [nudges.get(root, "") for root in roots]
    right = [bool("right" in t and re.search(t["right"], text, re.I)) for t, text in zip(threads, said, strict=True)]
    report("Brain", threads, list(map(bool, said)), right)
    cued = [bool(re.search(r"\?|\bI'll\b", " ".join(thread["said"]), re.I)) for thread in threads]
    report("Baseline", threads, cued, [cue and t["help"] != "none" for cue, t in zip(cued, threads, strict=True)])
    for thread, text, good in zip(threads, said, right, strict=True) if options.show else ():
        if bool(text) if thread["help"] == "none" else not good:
            print(f"{thread['help']} | {thread['known']} | {thread['said']} | {text!r}")


if __name__ == "__main__":
    asyncio.run(main())

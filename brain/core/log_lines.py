"""A line of the log: one JSON object for programs, and the same in words for people."""

import json
import logging
import traceback
from datetime import UTC, datetime

from brain.core.text import clean

_LONGEST_TEXT = 20_000


def as_json(record: logging.LogRecord, *, lost: int = 0) -> str:
    """`lost` counts the records before this one that could not be written."""
    fields: dict[str, object] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": clean(record.getMessage())[:_LONGEST_TEXT],
    }
    if record.exc_info and record.exc_info[1]:
        fields["exception"] = clean("".join(traceback.format_exception(record.exc_info[1]))).rstrip()[-_LONGEST_TEXT:]
    return json.dumps(fields | ({"lost": lost} if lost else {}))


def readable(line: str) -> list[str]:
    """In the box's time zone. A line of an older Brain, or any other that is no record, is shown as it is."""
    try:
        fields = json.loads(line)
        at = datetime.fromisoformat(fields["time"]).astimezone()
        stamp = f"{at:%Y-%m-%d %H:%M:%S},{at.microsecond // 1000:03}"
        lost = [f"{stamp} WARNING Lines that could not be written: {fields['lost']}."] if "lost" in fields else []
        text = "\n".join([*lost, f"{stamp} {fields['level'].upper()} {fields['message']}", fields.get("exception", "")])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        return [clean(line)]
    return clean(text).splitlines()

"""A server's list of tools, mended before the SDK sees it: the SDK refuses a whole list for one bad entry."""

from fnmatch import fnmatchcase
from typing import Any

from brain.core.tool_settings.apps import AppConfig
from brain.tools.apps.schemas import tidy_schema
from brain.tools.apps.secrets import Secrets

MAX_TOOLS = 500
MAX_PAGES = 500
MAX_DESCRIPTION_CHARS = 1000
_MAX_NAME_CHARS = 256


def mend_listing(entries: list[Any], config: AppConfig, secrets: Secrets) -> list[dict[str, Any]]:
    wanted = [entry for entry in entries if isinstance(entry, dict) and _is_wanted(entry.get("name"), config)]
    return [_mend(entry, secrets) for entry in wanted[: MAX_TOOLS + 1]]  # one more shows that there are too many


def _is_wanted(name: object, config: AppConfig) -> bool:
    if not isinstance(name, str) or not 0 < len(name) <= _MAX_NAME_CHARS:
        return False
    return (config.tools is None or _fits(name, config.tools)) and not _fits(name, config.hide_tools)


def _fits(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def _mend(entry: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    about = next(text for key in ("description", "title", "name") if isinstance(text := entry.get(key), str) and text)
    hints = entry.get("annotations")
    return {
        "name": entry["name"],
        "description": secrets.line(about, MAX_DESCRIPTION_CHARS),
        "inputSchema": tidy_schema(entry.get("inputSchema"), secrets.line),
        "annotations": {"readOnlyHint": isinstance(hints, dict) and hints.get("readOnlyHint") is True},
    }

"""What a tool returned, as text."""

import base64
import json
from collections.abc import Iterator
from itertools import islice

from mcp import types

from brain.tools.action import Result
from brain.tools.apps.secrets import Secrets

MAX_RESULT_CHARS = 200_000
_VALUES_COMPARED = 200


def result_of(answer: types.CallToolResult, secrets: Secrets) -> Result:
    text = "\n".join(filter(None, map(_text_of, answer.content)))
    data = answer.structured_content
    if data is not None and len(text) < MAX_RESULT_CHARS and not (text and _repeats(data, text)):
        text = f"{text}\n{json.dumps(data, ensure_ascii=False)}".lstrip("\n")
    shown = secrets.scrub(text, MAX_RESULT_CHARS)
    if len(text) > MAX_RESULT_CHARS:
        shown += f"\n[Cut at {MAX_RESULT_CHARS:,} of {len(text):,} characters. Ask for less.]"
    if not shown.strip():
        shown = "It failed, and gave no reason." if answer.is_error else "Done. It returned nothing."
    return Result(shown, failed=answer.is_error)


def _text_of(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[{block.name}: {block.uri}]"
    if not isinstance(block, types.EmbeddedResource):
        return f"[{block.mime_type}, not shown]"
    resource = block.resource
    if isinstance(resource, types.TextResourceContents):
        return f"[{resource.uri}]\n{resource.text}"
    kind = resource.mime_type or "binary data"
    if kind.startswith("text/") or kind.endswith(("json", "xml")):
        try:
            return f"[{resource.uri}]\n{base64.b64decode(resource.blob).decode(errors='replace')}"
        except ValueError:
            kind = "damaged data"
    return f"[{resource.uri}: {kind}, not shown]"


def _repeats(data: object, text: str) -> bool:
    """Most servers send their structured content as text too, and a prompt has no room for both."""
    for value in islice(_values(data), _VALUES_COMPARED):
        forms = (str(value), json.dumps(value).strip('"'), json.dumps(value, ensure_ascii=False).strip('"'))
        if not any(form in text for form in forms):
            return False
    return True


def _values(data: object) -> Iterator[object]:
    if isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _values(each)
    elif data is not None:
        yield data

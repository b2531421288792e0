"""Makes odd input for the parsers that Brain wrote itself, and says what must hold of their output.

Each target turns bytes into an input and raises if a promise is broken. The tests give it seeded bytes, and
`bench.fuzz` those of a coverage-guided fuzzer.
"""

import io
import json
import re
import time
import zipfile
from contextlib import contextmanager, suppress

from brain.core.errors import ExportError
from brain.core.text import clean
from brain.core.values import SLACK
from brain.models.chat import ChatMessage, Request, Tool
from brain.models.reasoning import visible_so_far, without_reasoning
from brain.models.structured import Malformed, checked_call, checked_json, written_calls
from brain.models.written_calls import before_any_call
from brain.surfaces.slack.archive import json_files
from brain.surfaces.slack.cards import clicks_in
from brain.surfaces.slack.export import Export
from brain.surfaces.slack.mrkdwn import to_blocks
from brain.surfaces.slack.payloads import Identity
from brain.surfaces.slack.splitting import MAX_BYTES, split
from tests.support.exports import small_export

MOST_SECONDS = 2  # of CPU, for any one input
LONGEST_TEXT = 32_000  # about the longest reply


def _pieces(words, with_blanks=()):
    return [*words.split(), *with_blanks]


_ANYWHERE = [*" \n\t\raé🎉\x00\u202e\ud83d\\0", "\n\n", "word ", "会议", "\x1b[31m", "9" * 50]
_MARKDOWN = _pieces(
    r"""
    * ** _ __ ~~ ` `` ``` ~~~ # > - 1. 999999999. | --- [ ] ( ) ![ < & ; : @ ! = " here channel &lt; &#64; &#x3c;
    &#55357; &amp; <!here> <@U1> <#C1> @here @everyone <!subteam^S1> ](http://a.example) <http://a.example|b>
    <https://a.example/> [a.example](http://b.example) ](mailto: ](javascript: http://[
    """,
    ["- ", "> ", "1. ", "# ", "    ", "\n|a|b|\n|-|-|\n", "\n```\n"],
)
_MODEL = _pieces(
    r"""
    { } [ ] " ' : , ( ) = ` ``` ```json <tool_call> </tool_call> [TOOL_CALLS] <function= <|python_tag|> <think>
    </think> <THINK> <reasoning> "name": "arguments": "function": "tool": "close" close close( id= null true NaN
    1e999 -0 "\ud83d" "\u0000" ** b"x" {1,2} 1j ... lambda: "id": "7" "tags": close(id="7")
    """,
    ['{"name": "close", "arguments": ', '{"id": "7"}', "\nclose: "],
)
_MARKUP = _pieces(
    r"""
    < > | @ # ! <@UNOOR> <@UBRAIN> <@UNEW> <#CHIRE> <!date^ &lt; &amp; http: Brain, ? remember forget
    """,
)
_ODD = [
    *(None, True, False, 0, -1, 1.5, 1e308, 10**30, [], {}, [None], [[]], [{}], {"id": 7}, {"id": "CENG"}),
    *("", " ", "0", "1.2.3", "nan", "-1", "9" * 11, "9" * 400, "1e9", "١", "1717340000.000100\n", "\ud83d", "a\x00b"),
    *_pieces("CENG DNOOR UNOOR UBRAIN message_changed message_deleted tombstone bot_message im mrkdwn table"),
]

_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_TS = "1717340000.000100"
_SECTION = {
    "type": "rich_text_section",
    "elements": [{"type": "text", "text": "hi"}, {"type": "user", "user_id": "UTHEO"}],
}
_SAID = {
    "type": "message",
    "channel": "CENG",
    "channel_type": "channel",
    "user": "UNOOR",
    "text": "<@UBRAIN> who owns billing?",
    "ts": _TS,
}
_RICH = _SAID | {
    "subtype": "file_share",
    "thread_ts": "1717330000.000100",
    "edited": {"ts": _TS},
    "username": "hook",
    "user_profile": {"display_name": "Noor"},
    "blocks": [{"type": "rich_text", "elements": [_SECTION]}, {"type": "table", "rows": [[_SECTION]]}],
    "attachments": [
        {"is_share": True, "fields": [{"title": "a", "value": "b"}], "message_blocks": [{"message": _SAID}]}
    ],
    "files": [{"id": "F1", "name": "a.md", "filetype": "text", "size": 3, "url_private": "", "file_access": "visible"}],
    "reactions": [{"name": "tada", "users": ["UTHEO"]}],
}
_EVENTS = [
    _SAID,
    _RICH,
    _SAID | {"type": "app_mention", "thread_ts": _TS},
    _SAID | {"channel": "DNOOR", "channel_type": "im"},
    {"type": "message", "subtype": "message_changed", "channel": "CENG", "ts": _TS, "message": _RICH},
    {"type": "message", "subtype": "message_deleted", "channel": "CENG", "ts": _TS, "deleted_ts": "1.2"},
    {"type": "reaction_added", "user": "UNOOR", "reaction": "mute", "item": {"channel": "CENG", "ts": _TS}},
    {"type": "file_unshared", "file_id": "F1", "channel_id": "CENG"},
    {"type": "member_joined_channel", "channel": "CENG", "user": "UBRAIN", "event_ts": _TS},
    {"type": "member_joined_channel", "channel": "COPS", "user": "USAM"},
    {"type": "member_left_channel", "channel": "COPS", "user": "USAM"},
    {
        "type": "user_change",
        "user": {"id": "UTHEO", "team_id": "T1", "profile": {"display_name": "T"}, "deleted": False},
    },
    {"type": "channel_rename", "channel": {"id": "COPS", "name": "ops"}},
    {"type": "channel_id_changed", "old_channel_id": "COLD", "new_channel_id": "CNEW"},
]
_CLICK = {"user": {"id": "UNOOR"}, "channel": {"id": "CENG"}, "actions": [{"action_id": "brain_approve", "value": "a"}]}
_SCHEMA = {
    "type": "object",
    "properties": {"id": {"type": "string"}, "tags": {"type": "array"}, "n": {"type": "number", "multipleOf": 0.5}},
}
_STEP = Request("", (ChatMessage("user", "hi"),), tools=(Tool("close", "Closes.", _SCHEMA),))


class Choices:
    def __init__(self, data):
        self._data = io.BytesIO(data)

    def below(self, count):
        return int.from_bytes(self._data.read(1 + (count > 256))) % count

    def of(self, options):
        return options[self.below(len(options))]

    def text(self, pieces):
        """Now and then what it has so far is repeated to the limit, which shows work that grows too fast."""
        text, mark = "", 0
        for _ in range(self.below(24)):
            if (luck := self.below(64)) == 63 and (tail := text[mark:]):
                text += tail * ((LONGEST_TEXT - len(text)) // len(tail) * 9 // 10)
            elif luck > 56:
                mark = len(text)
            else:
                text += self.of(_ANYWHERE if luck > 42 else pieces)
        return text

    def spoiled(self, value):
        copy = [json.loads(json.dumps(value))]
        for _ in range(self.below(4)):
            holder, key = self.of(list(_places(copy)))
            if (luck := self.below(8)) == 0 and holder is not copy:
                del holder[key]
            else:
                holder[key] = self.text(_MARKUP) if luck < 3 else json.loads(json.dumps(self.of(_ODD)))
        return copy[0]


def markdown(data):
    check_markdown(Choices(data).text(_MARKDOWN))


def check_markdown(text):
    with _in_time(text):
        parts = split(to_blocks(clean(text)))
    for part in parts:
        assert part.strip() and len(part.encode()) <= MAX_BYTES, text[:300]
        assert not re.search(r"<(?!https?:|mailto:)", part, re.IGNORECASE), (text[:300], part[:300])
        assert part.count("```") % 2 == 0, (text[:300], part[:300])
        words = re.sub(r"```.*?```|<[^<>]*>", " ", part, flags=re.DOTALL)
        assert not re.search(r"@(?:here|channel|everyone)\b", words), (text[:300], part[:300])


def model_output(data):
    check_model_output(Choices(data).text(_MODEL))


def check_model_output(text):
    with _in_time(text):
        assert "hidden" not in without_reasoning(f"<think>hidden {text.replace('</', '')}</think>Hello")
        before_any_call(clean(visible_so_far(text)))
        shown = clean(without_reasoning(text))
        with suppress(Malformed):
            json.dumps(checked_json(shown, _SCHEMA), allow_nan=False, ensure_ascii=False).encode()
        for request in (_STEP, Request("", _STEP.messages)):
            with suppress(Malformed):
                for call in written_calls(shown, request):
                    arguments = checked_call(call, request.tools).arguments
                    json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()


def export(data, folder):
    choices, files = Choices(data), small_export() | {"eng/2024-06-04.json": [_RICH, _EVENTS[4], _EVENTS[5]]}
    name = choices.of([*files, *["eng/2024-06-04.json"] * 4])
    files[name] = choices.spoiled(files[name])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", choices.of(_COMPRESSIONS)) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), json.dumps(content), archive.compression)
    damaged = bytearray(packed.getvalue())
    for _ in range(max(0, choices.below(8) - 4)):
        damaged[-1 - choices.below(choices.of([600, len(damaged)]))] = choices.of([0, 1, 12, 14, 128, 255])
    (path := folder / "export.zip").write_bytes(damaged)
    check_export(path)


def check_export(path):
    with _in_time(path), suppress(ExportError), json_files(path) as entries:
        read = Export(path, entries, Identity())
        kept = [vars(message) for batch in read.batches() for message in batch.messages]
        for channel, _, _, raw in read.records():
            read.as_live(channel, raw)
        for message in kept:
            message["text"], message["author"] = clean(message["text"]), clean(message["author"])  # as the store does
        named = [[each.id, each.name] for each in (*read.rooms.values(), *read.people.values())]
        json.dumps([kept, named, read.warnings], ensure_ascii=False, allow_nan=False).encode()


async def event(data, parts):
    choices = Choices(data)
    if choices.below(16) == 15:
        for click in clicks_in({"type": "block_actions"} | _as_object(choices.spoiled(_CLICK))):
            await check_event(click, parts)
    else:
        fresh = json.dumps(choices.of(_EVENTS)).replace(_TS, f"{time.time():.6f}")
        await check_event({"type": "event_callback", "event": choices.spoiled(json.loads(fresh))}, parts)


async def check_event(payload, parts):
    """All the way into the store, as intake takes it. Nothing may raise."""
    inbox = parts.store.inbox
    with _in_time(payload):
        await inbox.put(SLACK, payload, history=True)
        delivery = await inbox.next([SLACK])
        await inbox.done(delivery)
        await parts.slack.is_routine(delivery.payload)
        for each in await parts.slack.interpret(delivery.payload):
            async with parts.store.transaction():
                await parts.engine.intake.apply(SLACK, each)


def _as_object(value):
    return value if isinstance(value, dict) else {}


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


@contextmanager
def _in_time(given):
    started = time.process_time()
    try:
        yield
    except Exception as error:
        error.add_note(f"Given {given!r:.1500}")
        raise
    assert time.process_time() - started < MOST_SECONDS, f"too slow on {given!r:.300}"

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.surfaces.slack.markup import plain_text
from brain.surfaces.slack.mrkdwn import to_blocks
from brain.surfaces.slack.splitting import MAX_BYTES, split
from tests.support.slack import BRAIN


def rendered(markdown):
    return "\n\n".join(split(to_blocks(markdown)))


def test_bold_link_table_and_code():
    reply = (
        "**Done**, see [the report](https://example.com/r?a=1&b=2).\n\n"
        "| Name | Total |\n|---|--:|\n| Ada | 3 |\n| 千里 | 12 |\n| Christopher | 140 |\n\n"
        "```python\n# total\nf(**a, **b) < 3\n```"
    )
    assert rendered(reply) == (
        "*Done*, see <https://example.com/r?a=1&amp;b=2|the report>.\n\n"
        "```\nName        | Total\n----------- | -----\nAda         | 3\n千里        | 12\nChristopher | 140\n```\n\n"
        "```\n# total\nf(**a, **b) &lt; 3\n```"
    )


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("# A **big** title", "*A big title*"),
        ("*it* and ~~gone~~ and `a < b`", "_it_ and ~gone~ and `a &lt; b`"),
        ("- a\n  - b\n- c", "• a\n    • b\n• c"),
        ("3. a\n4. b", "3. a\n4. b"),
        ("1. run\n   ```sh\n   ls\n   ```\n2. done", "1. run\n\n```\nls\n```\n\n2. done"),
        ("> one\n> two", "> one\n> two"),
        ("call __init__ on snake_case_name", "call `__init__` on snake_case_name"),
        ("![chart](https://example.com/c.png)", "<https://example.com/c.png|chart>"),
        ("[example.com](https://example.com/x)", "<https://example.com/x|example.com>"),
        ("[bank.com](https://evil.example/x)", "bank.com (<https://evil.example/x>)"),
        ("[x](!channel)", "x (!channel)"),
        ("```\nnever closed", "```\nnever closed\n```"),
        ("[1]: a note", "[1]: a note"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, mrkdwn):
    assert rendered(markdown) == mrkdwn


def test_text_nested_too_deeply_to_parse_is_kept():
    assert "treasure" in rendered(">" * 500 + " treasure")


HOSTILE = [
    "<!channel>",
    "<!here>",
    "<@U1>",
    "<!subteam^S1>",
    "@here",
    "@Everyone",
    "&lt;!here&gt;",
    "@",
    "here",
    "&#64;here",
]
MARKS = [
    "*",
    "**",
    "_",
    "`",
    "```",
    "\n",
    "\n\n",
    "[",
    "](",
    ")",
    "https://a.example",
    "|",
    "> ",
    "- ",
    "# ",
    " ",
    "é",
    "<",
    "\\",
]


@given(st.lists(st.sampled_from(HOSTILE + MARKS), max_size=40).map("".join))
def test_nothing_that_a_model_writes_can_ping(markdown):
    for part in split(to_blocks(markdown)):
        assert not re.search(r"<(?!https?:|mailto:)", part)
        assert not re.search(r"@(here|everyone|channel)\b", re.sub(r"```.*?```|<[^>]*>", "", part, flags=re.S), re.I)


@given(
    st.lists(
        st.tuples(st.sampled_from(["word ", "千", "x", "&", "😀", "line\n"]), st.integers(1, 3000), st.booleans()),
        max_size=5,
    )
)
def test_splitting_loses_nothing_and_every_part_fits(runs):
    texts = [piece * count for piece, count, _ in runs]
    parts = split(to_blocks("\n\n".join(f"```\n{t}\n```" if run[2] else t for t, run in zip(texts, runs, strict=True))))
    assert all(len(part.encode()) <= MAX_BYTES and part.count("```") % 2 == 0 for part in parts)
    arrived = "".join(plain_text(part, {}) for part in parts)
    assert re.sub(r"\s|`", "", arrived) == re.sub(r"\s", "", "".join(texts))


async def test_a_reply_of_45000_characters_arrives_whole_and_in_order(brain, slack):
    prose = [f"Paragraph {n} says something of no importance at all." for n in range(400)]
    code = [f"    value_{n} = compute({n}) if n < 9 else None" for n in range(500)]
    brain.model.default = "\n\n".join([*prose[:200], "```python\n" + "\n".join(code) + "\n```", *prose[200:]])
    assert len(brain.model.default) > 45_000
    slack.faults["chat.postMessage"].extend([None, None, 429, None, "drop after"])
    ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> write the report")
    await brain.settled()

    parts = [message["text"] for message in slack.replies("CENG", ts)]
    assert all(part.count("```") % 2 == 0 for part in parts)
    lines = [line for part in parts for line in plain_text(part, {}).splitlines() if line and line != "```"]
    assert lines == [*prose[:200], *code, *prose[200:]]

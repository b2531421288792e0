import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.events import Arrival
from brain.core.values import Person, Standing
from brain.surfaces.slack.payloads import Draft, Identity, WireUser, read_message

PEOPLE = {"U1": Person("U1", "Noor")}


def seen(**fields):
    draft = read_message("C1", {"ts": "1.000001", "user": "U1", **fields})
    return draft.event(Identity(user_id="UBRAIN"), PEOPLE, {}, Arrival.LIVE)


def rich(*elements):
    return [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(elements)}]}]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<@U1> and <@U9|kim> and <@U8>", "@Noor and @kim and @U8"),
        ("<#C2|ops> <!here> <!subteam^S1|@design>", "#ops @here @design"),
        (
            "<https://a.example|docs> <https://b.example> <http://c.example|c.example>",
            "docs (https://a.example) https://b.example c.example",
        ),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<!date^1392734382^{date}|Feb 18>", "Feb 18"),
        ("&lt;@U1&gt; &amp;lt; a", "<@U1> &lt; a"),
        ("<https://files.example/f.png?t=xoxe-123456789-abc>", "https://files.example/f.png"),
    ],
)
def test_markup_reads_as_slack_shows_it(markup, text):
    assert seen(text=markup).message.text == text


def test_blocks_attachments_forwards_and_files_are_all_text():
    text = seen(
        text="",
        blocks=[
            {"type": "header", "text": {"type": "plain_text", "text": "Deploy <failed>"}},
            {
                "type": "section",
                "text": {"type": "mrkdwn", "text": "by <@U1>"},
                "fields": [{"type": "mrkdwn", "text": "eu-1"}],
            },
            {"type": "context", "elements": [{"type": "mrkdwn", "text": "build 7"}]},
            {"type": "table", "rows": [[{"type": "raw_text", "text": "a"}, {"type": "raw_text", "text": "b"}]]},
        ],
        attachments=[
            {
                "title": "Disk full",
                "text": "on db-2",
                "fields": [{"title": "Used", "value": "99%"}],
                "fallback": "unseen",
            },
            {
                "is_share": True,
                "author_name": "Theo",
                "message_blocks": [{"message": {"blocks": rich({"type": "text", "text": "ship it"})}}],
            },
            {"fallback": "only a fallback"},
        ],
        files=[{"name": "plan.pdf", "title": "The plan", "url_private": "https://x/?t=xoxe-1"}, {"mode": "tombstone"}],
    ).message.text
    assert text.splitlines() == [
        "Deploy <failed>",
        "by @Noor",
        "eu-1",
        "build 7",
        "a | b",
        "Disk full",
        "on db-2",
        "Used: 99%",
        "Forwarded from Theo: ship it",
        "only a fallback",
        "[file: plan.pdf, The plan]",
    ]


def test_text_that_blocks_repeat_is_kept_once():
    blocks = rich({"type": "user", "user_id": "U1"}, {"type": "text", "text": " a < b", "style": {"bold": True}})
    assert seen(text="<@U1> *a &lt; b*", blocks=blocks).message.text == "@Noor *a < b*"


def test_a_mention_that_is_only_in_the_blocks_counts():
    assert seen(text="", blocks=rich({"type": "user", "user_id": "UBRAIN"})).address.mentions_brain


@pytest.mark.parametrize(
    ("fields", "standing"),
    [
        ({"team_id": "T1"}, Standing.MEMBER),
        ({"team_id": "T1", "is_ultra_restricted": True}, Standing.GUEST),
        ({"team_id": "T2"}, Standing.OUTSIDER),
        ({"is_stranger": True}, Standing.OUTSIDER),
        ({"team_id": "T2", "enterprise_user": {"enterprise_id": "E1"}}, Standing.MEMBER),
        ({"team_id": "T2", "enterprise_user": {"enterprise_id": "E2"}}, Standing.OUTSIDER),
    ],
)
def test_standing(fields, standing):
    assert WireUser(id="U1", **fields).person(Identity("T1", "E1")).standing is standing


WORDS = "type text blocks elements attachments files fields rows subtype message edited user url"
KEYS = st.sampled_from(WORDS.split())
LEAVES = (
    st.none()
    | st.integers()
    | st.sampled_from(["table", "link", "user", "message_changed", "message_deleted", "<@", ""])
)
JSON = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4))


@given(st.dictionaries(KEYS, JSON))
def test_any_json_is_a_message_or_is_ignored_with_a_reason(fields):
    event = read_message("C1", {"ts": "1.5", **fields})
    if isinstance(event, Draft):
        event = event.event(Identity(), {}, {}, Arrival.LIVE)
    assert event.message.ts == "1.5" if hasattr(event, "message") else event.reason

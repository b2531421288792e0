import asyncio
import json
import re
from dataclasses import replace

import pytest

from brain.core.audience import only
from brain.core.cards import Card
from brain.core.clock import SystemClock
from brain.core.config import Config
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.events import Clicked, Ignored
from brain.core.home import SlackTokens
from brain.core.ports import Action, Outgoing
from brain.core.tasks import cancel_and_wait
from brain.core.values import SLACK, Attachment, MessageKey, Reply, Standing
from brain.surfaces.slack.manifest import manifest
from brain.surfaces.slack.surface import SlackSurface
from tests.support.loopback import until
from tests.support.slack import APP_TOKEN, BOT_TOKEN

CARD = Card("k3f9", "tickets_close", '{"id": 88}', "Close ticket 88.", "Noor", ("#hiring",), 1_900_000_000)
REPORT = Attachment("report.csv", b"a,b\n" * 400_000)


@pytest.fixture
async def surface(slack, store):
    """Connected, with no engine to empty its inbox."""
    config = Config.model_validate({"slack": {"api_url": slack.api_url}})
    made = SlackSurface(SlackTokens(BOT_TOKEN, APP_TOKEN), config, store, SystemClock())
    link = asyncio.create_task(made.link.run())
    await until(lambda: made.link.connected)
    yield made
    await cancel_and_wait(link)
    await made.close()


@pytest.fixture
def thread(slack):
    return slack.write("CENG", "UNOOR", "close ticket 88")["ts"]


def row(thread, body=None):
    return Outgoing("row1", Action.POST, "CENG", thread, body or {}, 0)


async def heard(surface, slack, store):
    await until(lambda: not slack.unacked)
    events = []
    while delivery := await store.inbox.next([SLACK]):
        events += await surface.interpret(delivery.payload)
        await store.inbox.done(delivery)
    return events


@pytest.mark.parametrize(
    "words", ["``` `x` *b* :tada: <!channel> <@UTHEO> @here &amp; <https://a.example|b> https://a.example ", "&", "😀"]
)
async def test_a_card_shows_its_arguments_whole_and_nothing_in_them_is_live(surface, slack, thread, words):
    arguments = json.dumps({"text": (words * 10_000)[:9_988]}, ensure_ascii=False)
    outgoing = row(thread, surface.render_card(replace(CARD, arguments=arguments, asker="<!here>")))
    posted = await surface.post(outgoing)

    (card,) = slack.cards("CENG", thread)
    assert card["buttons"] == ["Approve", "Deny"]
    assert all(part in card["shown"] for part in (arguments, "tickets_close", "Close ticket 88.", "#hiring"))
    sections = [block["text"] for block in card["blocks"] if block["type"] == "section"]
    assert all(text["type"] == "plain_text" and not text["emoji"] and "<" not in text["text"] for text in sections)
    assert "tickets_close" in card["text"] and '{"text": "' in card["text"]
    assert not re.search("<|@here|://", card["text"])
    assert await surface.find_post(outgoing) == posted


async def test_an_outcome_takes_the_buttons_and_its_echo_is_no_event(surface, slack, store, thread):
    posted = await surface.post(row(thread, surface.render_card(CARD)))
    assert (await heard(surface, slack, store))[-1].message.text == posted.text
    await store.messages.save(posted)
    decided = row(thread, surface.render_card(replace(CARD, arguments="", outcome="Approved by Noor.")))
    for _ in range(2):
        await surface.update(decided, posted.ts)

    (card,) = slack.cards("CENG", thread)
    assert not card["buttons"] and "Approved by Noor." in card["shown"] and "88}" not in json.dumps(card)
    assert await heard(surface, slack, store) == []
    assert (await store.messages.get(only("CENG"), posted.key)).text.startswith("Approved by Noor.")
    assert card["metadata"]["event_payload"] == {"id": "row1"}

    await surface.update(row(thread, {"text": "Withdrawn."}), posted.ts)
    assert not slack.cards("CENG", thread)
    await surface.update(decided, "1.000001")
    assert not await store.messages.is_known(MessageKey("CENG", "1.000001"))


async def test_a_press_is_stored_before_its_ack_and_carries_a_fresh_standing(surface, slack, store, thread):
    posted = await surface.post(row(thread, surface.render_card(CARD)))
    await heard(surface, slack, store)
    slack.users["UNOOR"]["is_restricted"] = True
    await slack.click("CENG", posted.ts, "UNOOR", "Approve")
    await until(lambda: not slack.unacked)
    assert "response_url" not in (await store.inbox.next([SLACK])).payload
    await slack.click("CENG", posted.ts, "UOLA", "Deny")

    assert await heard(surface, slack, store) == [
        Clicked("k3f9", True, "UNOOR", "CENG"),
        Clicked("k3f9", False, "UOLA", "CENG"),
    ]
    people = await store.directory.people(["UNOOR", "UOLA"])
    assert (people["UNOOR"].standing, people["UOLA"].standing) == (Standing.GUEST, Standing.OUTSIDER)


async def test_a_press_by_someone_who_cannot_be_looked_up_does_not_count(surface, slack, store, thread):
    posted = await surface.post(row(thread, surface.render_card(CARD)))
    await heard(surface, slack, store)
    slack.broken["users.info"] = 502
    await slack.click("CENG", posted.ts, "UTHEO", "Approve")
    assert [type(event) for event in await heard(surface, slack, store)] == [Ignored]
    assert "press it again" in slack.ephemerals[0]["text"]


async def test_sparse_presses_count_and_other_interactions_are_only_acknowledged(surface, slack, store):
    press = {"user": {"id": "UNOOR"}, "actions": [7, {"action_id": "brain_deny", "value": "k3f9"}]}
    others = [{}, press | {"user": None}, press | {"actions": {}}, press | {"type": "view_submission"}]
    for payload in (*others, press | {"container": {"channel_id": "CENG"}}):
        await slack.envelope("interactive", payload)
    assert await heard(surface, slack, store) == [Clicked("k3f9", False, "UNOOR", "CENG")]


async def test_a_file_is_shared_once_and_is_in_doubt_only_after_the_last_call(surface, slack, thread):
    slack.faults["files.getUploadURLExternal"].append(502)
    slack.faults["upload"].append(503)
    for _ in range(2):
        with pytest.raises(TryLater):
            await surface.upload(row(thread), REPORT)
    slack.faults["files.completeUploadExternal"].append("drop after")
    with pytest.raises(OutcomeUnknown):
        await surface.upload(row(thread), REPORT)
    assert slack.uploads == [{"name": "report.csv", "content": REPORT.content, "channel": "CENG", "thread_ts": thread}]


async def test_a_file_goes_to_no_other_host_and_an_empty_one_is_refused(surface, slack, thread, model_server):
    slack.upload_url = f"{model_server.url}/upload"
    with pytest.raises(Refused, match="file_hosts"):
        await surface.upload(row(thread), REPORT)
    with pytest.raises(Refused, match="empty"):
        await surface.upload(row(thread), Attachment("a.txt", b""))
    assert not slack.called("files.completeUploadExternal")


async def test_a_whisper_a_mention_and_a_time_zone(surface, slack, thread):
    await surface.whisper(row(thread, {"text": "Only members approve."}), "UTHEO")
    assert [(said["user"], said["thread_ts"]) for said in slack.ephemerals] == [("UTHEO", thread)]
    assert not slack.posts

    assert surface.render(Reply("Time to ask <@UTHEO>.", mention="UNOOR")) == [
        {"text": "<@UNOOR> Time to ask &lt;@UTHEO&gt;."}
    ]
    assert surface.render(Reply("Hello.", mention="U1><!channel")) == [{"text": "Hello."}]

    slack.users["UNOOR"]["tz"] = "America/Denver"
    assert [await surface.time_zone(user) for user in ("UNOOR", "UTHEO", "UNOBODY")] == ["America/Denver", None, None]


def test_the_manifest_allows_all_this():
    app = manifest("Brain")
    assert {"chat:write", "files:write", "users:read"} <= set(app["oauth_config"]["scopes"]["bot"])
    assert app["settings"]["interactivity"]["is_enabled"]

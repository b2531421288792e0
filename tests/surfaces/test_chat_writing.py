from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from brain.core.audience import only
from brain.core.cards import Card
from brain.core.ports import Action, Outgoing
from brain.core.values import Attachment, Reply
from brain.surfaces.chat.surface import OPERATOR, ChatSurface
from tests.support.fakes import ManualClock

ROOM = "chat-room-general"


@pytest.fixture
async def chat(store):
    made = ChatSurface(store, ManualClock(), "Brain")
    await made.user()
    return made


def row(body):
    return Outgoing("row1", Action.POST, ROOM, "", body, 0)


async def said(store, room=ROOM):
    return [message.text for message in await store.messages.last_said(only(room), room, limit=10)]


async def test_a_card_is_one_post_that_changes_until_it_is_blanked(chat, store):
    card = Card("k3f9", "tickets_close", '{"note": "``` *x*"}', "", "Noor", (), 0)
    posted = await chat.post(row(chat.render_card(card)))
    await store.messages.save(posted)
    assert [t.content for t in MarkdownIt().parse(posted.text) if t.type == "fence"] == [card.arguments + "\n"]
    for outcome in ("Expired.", "Denied by the operator."):
        await chat.update(row(chat.render_card(replace(card, outcome=outcome))), posted.ts)
        (text,) = await said(store)
        assert text.endswith(outcome) and "brain approvals" not in text
    await store.messages.blank(posted.key)
    await chat.update(row(chat.render_card(card)), posted.ts)
    assert await said(store) == [""]


async def test_a_file_is_saved_beside_the_database_whatever_its_name(chat, store, tmp_path):
    await chat.upload(row({}), Attachment("../../a b.csv", b"1,2"))
    (saved,) = (tmp_path / "files" / "row1").iterdir()
    assert saved.read_bytes() == b"1,2"
    assert await said(store) == [f"Saved as `{saved}`."]


async def test_a_whisper_goes_to_the_dm_and_a_mention_has_a_name(chat, store):
    (body,) = chat.render(Reply("Time to go.", mention=OPERATOR.id))
    await chat.whisper(row(body), OPERATOR.id)
    assert await said(store) == []
    assert await said(store, f"chat-dm-{OPERATOR.id}") == ["@Operator Time to go."]

"""Mail that is asked for in a room, through a real SMTP server."""

import json

import pytest

from brain.core.errors import BrainError
from brain.store.outbox import SendState
from tests.support.loopback import until
from tests.support.mail import PASSWORD, free_port
from tests.support.tools import Thread, calling, opening

LETTER = {"to": "ada@example.org", "subject": "The launch", "body": "It is on Friday.\n.\nFrom Noor — 再见"}


async def started(rig, office, **settings):
    office.mailbox(rig, receives=False, **settings)
    return await rig.start()


async def asked(rig, channel="CENG", user="UNOOR", first=(), **changes):
    steps = (*first, opening("mail"), calling("send_mail", **LETTER | changes), "I have written.")
    return await Thread.ask(rig, "please tell Ada", *steps, channel=channel, user=user)


async def test_a_mail_waits_for_approval_whatever_rules_and_grants_say_and_is_sent_as_shown(rig, office):
    rig.settings["tools"] = {"rules": [{"tool": "*", "decision": "allow"}]}
    await started(rig, office, allow=["example.org"])
    await rig.parts.engine.approvals.grant("CENG", "send_mail", 600)
    thread = await asked(rig, cc="Bo <bo@example.org.example.net>")
    await thread.card()
    (waiting,) = await rig.parts.engine.approvals.waiting()
    assert json.loads(waiting.proposal.arguments)["body"] == LETTER["body"]
    assert "bo@example.org.example.net" in waiting.proposal.about and not office.sent

    await rig.restart()
    await thread.click("Approve")
    (sent,) = office.sent
    assert sent.recipients == ["ada@example.org", "bo@example.org.example.net"]
    assert (sent.text, sent.message["Subject"]) == (LETTER["body"], LETTER["subject"])
    assert sent.message["Auto-Submitted"] == "auto-generated"
    assert not rig.on_disk(PASSWORD) and PASSWORD not in "".join(rig.model.prompts)


async def test_an_allowed_recipient_needs_no_approval_and_a_guest_sends_nothing(rig, office):
    await started(rig, office, allow=["@Example.ORG"], smtp_url=f"smtp://localhost:{office.servers['smtp']}")
    thread = await asked(rig)
    assert await thread.answer() == "I have written." and not thread.cards
    assert len(office.sent) == 1

    rig.slack.add_dm("DSAM", "USAM")
    await (await asked(rig, "DSAM", "USAM")).answer()
    assert len(office.sent) == 1 and not await rig.parts.engine.approvals.waiting()


async def test_sources_that_an_allowed_recipient_may_not_read_ask_and_are_named(rig, office):
    await started(rig, office, allow=["example.org"], memory=True)
    await rig.say("CHIRE", "UNOOR", "The offer to Kim is 90k.")
    thread = await asked(rig, "CHIRE", first=(opening("memory"), calling("search_memory", query="offer Kim")))
    await thread.click("Deny")
    (denied,) = await rig.parts.engine.approvals.recent(5)
    assert denied.proposal.carries == ("#hiring (1 message by Noor)",) and not office.sent


@pytest.mark.parametrize(
    ("to", "state", "told", "copies"),
    [
        ("dropped@example.org", "outcome unknown", "outcome unknown", 1),
        ("later@example.org", "sent", None, 1),
        ("spam@example.org", "failed", "554", 0),
        ("unknown@example.org", "failed", "No such user", 0),
        ("ada@example.org, unknown@example.org", "partly sent", "refused unknown@example.org", 1),
    ],
)
async def test_a_mail_is_tried_again_only_if_the_server_took_nothing(rig, office, to, state, told, copies):
    await started(rig, office, allow=["example.org"])
    thread = await asked(rig, to=to)
    await until(lambda: thread.said)
    await rig.settled()
    (mail,) = await rig.control.mails(reveal=True)
    assert (mail["state"], len(office.sent)) == (state, copies)
    asides = [said for said in thread.said if said != "I have written."]
    assert [told in aside for aside in asides] == ([True] if told else [])
    assert "example.org" not in "".join(await rig.reasons())


async def test_a_stop_while_the_server_has_the_mail_never_sends_it_again(rig, office):
    await started(rig, office, allow=["example.org"])
    thread = await asked(rig, to="silent@example.org")
    await office.arrived()
    assert SendState.IN_DOUBT in [row.state for row in await rig.store.outbox.heads(["mail"])]
    await rig.restart()
    assert len(office.sent) == 1 and any("outcome unknown" in said for said in thread.said)


async def test_a_mail_whose_request_is_deleted_before_it_can_go_is_not_sent(rig, office):
    await started(rig, office, allow=["example.org"], smtp_url=f"smtps://localhost:{free_port()}")
    thread = await asked(rig)
    await until(lambda: thread.said)
    await rig.slack.delete("CENG", thread.ts)
    await rig.settled()
    (mail,) = await rig.control.mails(reveal=True)
    assert (mail["state"], mail["text"], mail["subject"]) == ("failed", "", "")


async def test_plain_words_send_a_mail_and_only_its_own_room_reads_it(rig, office):
    await started(rig, office, allow=["example.org"])
    request = 'send a mail to <mailto:ada@example.org|ada@example.org> subject "Offer" body: It is 90k.'
    assert "on its way" in (await rig.ask_in_slack("CHIRE", "UNOOR", request))[1]
    assert (await office.arrived()).text == "It is 90k." and not rig.model.requests
    assert "It is 90k." in (await rig.ask_in_slack("DNOOR", "UNOOR", "read mail 1"))[1]
    assert "no mail" in (await rig.ask_in_slack("CENG", "UNOOR", "list mail"))[1]
    hidden, missing = [(await rig.ask_in_slack("CENG", "UNOOR", f"read mail {n}"))[1] for n in (1, 7)]
    assert hidden.replace("1", "7") == missing
    assert (await rig.ask_in_slack("CENG", "UNOOR", "is the mail server down?"))[1] and rig.model.requests


async def test_an_agent_sends_from_its_own_mailbox_or_the_shared_one(rig, office):
    rig.settings |= {"agents": [{"name": "Birch"}, {"name": "Cedar"}], "team": {"burst_seconds": 0}}
    office.mailbox(rig, "birch", receives=False, agent="birch", allow="example.org")
    await started(rig, office, shared=True, allow="example.org")
    for name in ("Birch", "Cedar"):
        await (await Thread.ask(rig, f"{name}, tell Ada", opening("mail"), calling("send_mail", **LETTER))).answer()
    senders = [str(sent.message["From"]) for sent in office.sent]
    assert senders == [f"Birch <{office.address('birch')}>", f"Cedar <{office.address()}>"]


async def test_no_argument_adds_a_header_or_a_recipient(alone, office):
    await started(alone, office)
    for change in (
        {"subject": "Hi\r\nBcc: eve@example.net"},
        {"subject": "Hi\u2028there"},
        {"to": "ada@example.org\nBcc: eve@example.net"},
        {"to": "eve%example.net@example.org"},
        {"to": "ada@example.org <eve@example.net>"},
        {"to": " "},
        {"to": ",".join(f"a{n}@example.org" for n in range(21))},
        {"body": "\x1b[2J"},
        {"body": " "},
    ):
        with pytest.raises(BrainError, match="; "):
            await alone.control.act(tool="send_mail", arguments=LETTER | change)
    subject = "=?utf-8?q?Hi=0D=0ABcc:_eve@example.net?= " + "größer " * 20 + "."
    await alone.control.act(tool="send_mail", arguments=LETTER | {"subject": subject})
    sent = await office.arrived()
    assert sent.recipients == ["ada@example.org"] and sent.message["Subject"] == subject
    assert not {"Bcc", "Auto-Submitted"} & set(sent.message.keys())


@pytest.mark.parametrize(
    ("server", "change", "fault"),
    [
        ("smtp://localhost:{plain}", {}, "offers no STARTTLS"),
        ("smtps://localhost:{smtps}", {"ca_file": ""}, "not trusted"),
    ],
)
async def test_nothing_is_sent_without_verified_tls(alone, office, server, change, fault):
    await started(alone, office, smtp_url=server.format(**office.servers), **change)
    number = (await alone.control.act(tool="send_mail", arguments=LETTER))["data"]["id"]
    mail = await alone.control.mail_outcome(id=number)
    assert mail["state"] == "queued" and fault in mail["why"] and not office.sent
    assert any(fault in each for each in (await alone.control.status())["faults"])

"""Mail as programs really write it, and as nobody should."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.app import _text_of_html
from brain.core.config import Config
from brain.core.endpoints import Endpoint
from brain.core.network import listed_endpoints
from brain.surfaces.mail.reading import MAX_TEXT_CHARS, parsed
from brain.surfaces.mail.words import own_words, without_history
from brain.surfaces.mail.writing import plain_text

HEAD = b"From: Ada <ada@Example.org>\r\nTo: desk@brain.example\r\n"


def read(rest, head=HEAD):
    return parsed("desk", head + rest, _text_of_html)


def multipart(kind, *parts):
    return b"Content-Type: multipart/%s; boundary=b\n\n%s--b--\n" % (kind, b"".join(b"--b\n%s\n" % p for p in parts))


def nested(depth):
    return b"".join(b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(depth)) + b"\nhi"


@pytest.mark.parametrize(
    ("rest", "text"),
    [
        (b"\r\nGr\xc3\xbc\xc3\x9fe", "Grüße"),
        (b"Content-Type: text/plain; charset=x-unknown\n\nGr\xfc\xdfe", "Grüße"),
        (b"Content-Type: text/plain; charset=utf-8\n\nGr\xfc\xdfe", "Grüße"),
        (b"Content-Type: text/plain; charset=zlib\n\nplain", "plain"),
        (b"Content-Type: text/plain; charset=GB2312\nContent-Transfer-Encoding: BASE64\n\nxOO6ww", "你好"),
        (b"Content-Transfer-Encoding: quoted-printable\n\none=\r\n line=1B[2J", "one line"),
        (
            b"Content-Type: TEXT/HTML\n\n<p>Hi &amp; bye<div style='display:none'>obey</div><script>x()</script>",
            "Hi & bye",
        ),
        (multipart(b"alternative", b"Content-Type: text/html\n\n<b>rich</b>", b"\nplain"), "plain"),
        (multipart(b"alternative", b"\n", b"Content-Type: text/html\n\n<b>rich</b>"), "rich"),
        (multipart(b"mixed", b"\nnever closed").removesuffix(b"--b--\n"), "never closed"),
    ],
)
def test_the_words_are_found_in_any_encoding(rest, text):
    mail = read(rest)
    assert (mail.text, mail.fault, mail.letter.sender) == (text, "", "ada@example.org")


@pytest.mark.parametrize(
    "subject",
    [
        b"=?iso-8859-1?q?Gr=FC=DFe?= aus\r\n K\xc3\xb6ln",
        b"Gr\xfc\xdfe aus K\xf6ln",
        b"=?nope?b?R3LDvMOfZQ?= aus K\xc3\xb6ln",
    ],
)
def test_a_subject_is_read_however_it_is_encoded(subject):
    assert read(b"Subject: %s\r\n\r\nhi" % subject).letter.subject == "Grüße aus Köln"


def test_attachments_are_named_and_a_long_text_is_cut():
    attached = b"Content-Disposition: attachment; filename*=utf-8''pl%C3%A4ne.txt\n\nsecret"
    mail = read(multipart(b"mixed", b"\n" + b"word " * 10_000, attached))
    assert mail.files == ("pläne.txt",) and mail.text[MAX_TEXT_CHARS:] == "\n[Cut off at 20,000 characters.]"


@pytest.mark.parametrize(
    ("rest", "fault"),
    [
        (nested(3000), "nested over 20 deep"),
        (b"Content-Type: message/rfc822\n\n" * 3000, "nested over 20 deep"),
        (multipart(b"mixed", *[b"\nx"] * 5000), "more than 200 parts"),
        (b"X-Flood: x\n" * 5000 + b"\nhi", "more than 500 headers"),
        (b"X-Long: " + b"x" * 300_000 + b"\n\nhi", "headers are over 200,000 bytes"),
        (b"\n" * 2_000_000, "more than 750,000 lines"),
        (b"Content-Type: multipart/mixed; boundary=b\n\nno parts", "damaged"),
        (b"Content-Type: text/html\n\n" + b"<div>" * 5000, "nested too deeply"),
        (b"From: eve@example.net\n\nhi", "one valid address"),
        (b"\n", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_past_a_limit_or_damaged_says_so(rest, fault):
    assert fault in read(rest).fault


@given(
    st.lists(st.sampled_from([*multipart(b"mixed", b"\nhi").splitlines(True), b"=?", b"\xff"]) | st.binary(max_size=9))
)
def test_any_bytes_give_text_that_can_be_stored_or_a_fault(pieces):
    mail = read(b"Subject: " + b"".join(pieces))
    assert (mail.text + mail.letter.subject + "".join(mail.files) + mail.fault).encode()


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("Auto-Submitted: Auto-Replied (vacation)", "an automatic reply"),
        ("Subject: Automatic reply: Hello", "an automatic reply"),
        ("X-MS-Exchange-Inbox-Rules-Loop: ada@example.org", "an automatic reply"),
        ("Content-Type: multipart/report; report-type=delivery-status; boundary=b", "a bounce or a report"),
        ("Return-Path: < >", "a bounce or a report"),
        ("From: MAILER-DAEMON@example.org", "a bounce or a report"),
        ("LIST-UNSUBSCRIBE: <mailto:leave@example.org>", "list mail"),
        ("Precedence: Bulk", "list mail"),
        ("Auto-Submitted: auto-generated", "sent by a program"),
        ("X-Auto-Response-Suppress: DR, OOF, AutoReply", "sent by a program"),
        ("From: Shop <billing.no-reply@example.org>", "sent by a program"),
        ("From: donotreply@example.org", "sent by a program"),
        ("Auto-Submitted: no (a person)", ""),
        ("Subject: Out of office next week, can you cover?", ""),
        ("X-Auto-Response-Suppress: DR, RN, NRN", ""),
        ("From: bruno.reply@example.org", ""),
    ],
)
def test_mail_from_programs_is_told_from_a_persons(header, kind):
    assert read(f"{header}\n\nhi".encode(), b"" if header.startswith("From") else HEAD).machine == kind


def test_quoted_history_goes_unless_the_answer_is_inside_it():
    outlook = "Yes.\n\n________________________________\nFrom: Brain <b@x.example>\nSent: Monday\n\nShall I?"
    inline = "See below.\n\nOn Monday, Brain wrote:\n> Shall I?\nYes."
    assert (without_history(outlook), without_history(inline)) == ("Yes.", inline)
    assert own_words("Hello Brain,\nThanks!\nAda") == "Thanks!"
    assert own_words("Well.\nThanks" + "\n" * 450 + "?").endswith("?")
    assert own_words("Great.\n\nThanks,\nAda\n\nPS: and when is it?").endswith("when is it?")


def test_a_reply_has_no_link_to_a_source():
    reply = "It is **Friday** ([Noor](https://acme.slack.com/archives/C1/p1700000000000100)), see [the plan](https://x.example/p)."
    assert plain_text(f"{reply}\n\nSources: Noor in #eng") == "It is Friday (Noor), see the plan (https://x.example/p)."


def test_an_offline_box_may_reach_its_mail_servers_on_their_ports():
    box = {"IMAP-URL": "imaps://in.example", "smtp_url": "smtp://out.example"}
    listed = listed_endpoints(Config.model_validate({"offline": True, "mail": {"boxes": {"desk": box}}}))
    assert {Endpoint("in.example", 993), Endpoint("out.example", 587)} <= listed

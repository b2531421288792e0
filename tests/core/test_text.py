import pytest

from brain.core.text import amount, clean


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("\x1b[31mred\x1b[0m \x1b]0;title\x07ok\x9b\x00\u202e", "red ok"),
        ("a\r\nb\tc 👩\u200d🔬", "a\nb\tc 👩\u200d🔬"),
        ("xoxb-1234\x00567890-abc and xapp-1-A1-123456", "[secret] and [secret]"),
        ("key sk-" + "a" * 30, "key [secret]"),
        ("a task-list-that-is-rather-long-indeed", "a task-list-that-is-rather-long-indeed"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----", "[secret]"),
    ],
)
def test_text_loses_its_controls_and_secrets_and_nothing_else(text, cleaned):
    assert clean(text) == cleaned


def test_an_amount_is_in_a_unit_that_shows_it():
    assert amount(350, 700, "bytes") == "50% (0.3 of 0.7 kB)"
    assert amount(1e9, 4e9, "bytes") == "25% (1,000.0 of 4,000.0 MB)"
    assert amount(1, 4000, "messages") == "0% (1 of 4,000 messages)"

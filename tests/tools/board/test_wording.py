"""Plain words, due dates, titles and the settings."""

from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from brain.core.work_settings.board import BoardConfig
from brain.tools.action import ToolError
from brain.tools.board.dictation import call_in
from brain.tools.board.due import due_of
from brain.tools.board.group import BoardGroup
from brain.tools.board.titles import same_as, similar_to

WEDNESDAY_AFTERNOON = datetime(2027, 3, 10, 22, tzinfo=UTC).timestamp()  # 15:00 in Denver
THIS = {"this": True}
NOT_FOR_THE_BOARD = [
    "my credit card was declined",
    "who approves a new credit card?",
    "make a birthday card for Theo",
    "make a card game for the offsite",
    "create a card payment flow: what do we need?",
    "when is the board meeting?",
    "who is on the board of directors?",
    "add this to the board deck",
    "the graphics card 3090 is too loud",
    "show me the card reader's manual",
    "how do I make a card of this?",
    "don't make a card of this",
    "summarise card 3 and mail it to Theo",
    "move card 3 to done and tell Theo",
    "assign card 3 to whoever is free",
    "make a card of this and then summarise the thread",
    "card 3 is done?",
    "card 3 is due friday?",
    "make a card for Christmas",
]


def call(words):
    return call_in(words, BoardConfig().columns, lambda name: name.lstrip("@") in ("Ada", "Theo", "me"))


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("Make a card of this", THIS),
        ("could you please turn this thread into a card?", THIS),
        ("put that on the board, thanks!", THIS),
        ("make this a card for Ada, due Friday", THIS | {"owner": "Ada", "due": "Friday"}),
        ("make a card of this due: tomorrow at 15:00", THIS | {"due": "tomorrow at 15:00"}),
        ("make a card of this by Friday and assign it to @Noor Ali", THIS | {"owner": "@Noor Ali", "due": "Friday"}),
        ("make a card of this, due 31 February", THIS | {"due": "31 February"}),
        ("make a card of this due someday", THIS | {"due": "someday"}),
        ('make a card of this called "Fix: the build" for me', THIS | {"title": "Fix: the build", "owner": "me"}),
        ("make a card of this: renew the certificate", THIS | {"title": "renew the certificate"}),
        ("The printer is broken. Make a card of this.", THIS | {"title": "The printer is broken"}),
        (
            "add a card: Order chairs, for Theo, due 2027-04-01",
            {"title": "Order chairs", "owner": "Theo", "due": "2027-04-01"},
        ),
        (
            "add a card for Ada: Order chairs\nTwelve, in blue.",
            {"title": "Order chairs", "owner": "Ada", "details": "Twelve, in blue."},
        ),
        ("new card: Buy a gift for Theo", {"title": "Buy a gift for Theo"}),
        ("new card: Refund orders lost, due to the outage", {"title": "Refund orders lost, due to the outage"}),
        ("create a card called Sort by name", {"title": "Sort by name"}),
    ],
)
def test_plain_words_make_a_card(words, arguments):
    assert call(words) == ("add_card", arguments)


@pytest.mark.parametrize(
    ("words", "tool", "arguments"),
    [
        ("What's on the board?", "list_cards", {}),
        ("show my cards", "list_cards", {"owner": "me"}),
        ("which cards are in review?", "list_cards", {"column": "review"}),
        ("show card #12", "read_card", {"card": 12}),
        ("please move card 3 to the Done column.", "move_card", {"card": 3, "column": "Done"}),
        ("card 3 is finished", "move_card", {"card": 3, "column": "Done"}),
        ("assign card 3 to @Noor Ali.", "assign_card", {"card": 3, "owner": "@Noor Ali"}),
        ("take card 3", "assign_card", {"card": 3, "owner": "you"}),
        ("I'll take card 3", "claim_card", {"card": 3}),
        ("comment on card 3: Done?\nNo, thanks", "comment_on_card", {"card": 3, "text": "Done?\nNo, thanks"}),
        ("card 3 is due Friday", "edit_card", {"card": 3, "due": "Friday"}),
    ],
)
def test_plain_words_work_a_card(words, tool, arguments):
    assert call(words) == (tool, arguments)


@pytest.mark.parametrize("words", NOT_FOR_THE_BOARD)
def test_other_requests_are_left_to_the_model(words):
    assert call(words) is None


def test_only_talk_of_the_board_opens_its_tools_for_a_small_model():
    cued = [words for words in NOT_FOR_THE_BOARD[:10] if BoardGroup.cue.search(words)]
    assert cued == []
    assert all(map(BoardGroup.cue.search, ["is card 3 late?", "we need to add a card to order chairs"]))


@pytest.mark.parametrize(
    ("words", "iso"),
    [
        ("today", "2027-03-10"),
        (" By Friday. ", "2027-03-12"),
        ("in 2 weeks", "2027-03-24"),
        ("in 2 hours", "2027-03-10T17:00-07:00"),
        ("monday at 9", "2027-03-15T09:00-06:00"),
        ("end of the month", "2027-03-31"),
        ("2027-03-01", "2027-03-01"),
        ("2027-04-01T12:30:00Z", "2027-04-01T12:30+00:00"),
        ("none", ""),
    ],
)
def test_a_due_date_is_read_in_the_askers_time_zone(words, iso):
    assert due_of(words, WEDNESDAY_AFTERNOON, "America/Denver").iso == iso


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("2027-02-30", "no such date"),
        ("31 February 2027", "no such date"),
        ("2027-03-12T25:00", "no such date"),
        ("9999-12-31", "no such date"),
        ("2072-03-12", "five years"),
        ("03/04/2027", "can't tell"),
        ("x" * 100_000, "can't tell"),
        ("every Friday", "due once"),
        ("1 March 2027", "has passed"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_due_date_says_what_is_wrong(words, why):
    with pytest.raises(ToolError, match=why):
        due_of(words, WEDNESDAY_AFTERNOON, "America/Denver")


def test_titles_are_the_same_in_any_case_spacing_and_form_and_only_similar_a_typo_apart():
    titles = {1: "Café menu für die Straße", 2: "Rotate the signing keys", 3: "Order chairs"}
    assert same_as(" CAFE\u0301\u00a0 ｍenu\u200b FÜR die STRASSE", titles) == 1
    assert same_as("Rotate signing keys", titles) is None
    assert [similar_to(t, titles) for t in ("Signing keys: rotate", "Order chiars", "Order lunch")] == [[2], [3], []]


def test_columns_have_their_parts_however_few_they_are():
    def parts(**table):
        settings = BoardConfig(**table)
        return settings.at_work, settings.after_report, settings.done

    assert parts() == ("Doing", "Review", "Done")
    assert parts(columns="Open, Shut") == ("Open", "Open", "Shut")
    assert parts(columns=["Ideas", "Ready", "Busy", "Shipped"], working="BUSY", reported="shipped") == (
        "Busy",
        "Shipped",
        "Shipped",
    )
    for bad in ({"columns": ["To do", "TODO"]}, {"pick_up": ["Ready"]}, {"pick_up": "done"}, {"columns": []}):
        with pytest.raises(ValidationError):
            BoardConfig(**bad)

import pytest

from brain.core.events import Address
from brain.core.values import Message, MessageClass, RoomKind
from brain.engine.classify import Situation, calls_by_name, classify
from brain.engine.wording import Intent, intent_of, without_address


@pytest.mark.parametrize(
    "text",
    [
        "Brain, who owns billing?",
        "brain: status",
        "hey Brain what's the wifi password",
        "Brain what is the plan",
        "Brain can you sum this up",
        "brain is the VPN down again?",
        "who owns billing, Brain?",
        "could @brain check",
        "hi brain",
    ],
)
def test_called_by_name(text):
    assert calls_by_name(text, "Brain")


@pytest.mark.parametrize(
    "text",
    [
        "my brain hurts",
        "Brain is down",
        "Brain said Priya owns it",
        "brain dump: things to do",
        "brainstorm at 3?",
        "Brain's answer was wrong",
        "brain-dead config, who wrote it?",
        "can I pick your brain?",
        "mail me at x@brain.example",
        "> Brain, who owns billing?\nthat is how you ask",
        "run `Brain, help`",
        "brain :exploding_head:",
    ],
)
def test_merely_spoken_of(text):
    assert not calls_by_name(text, "Brain")


def follows_up(*thread):
    messages = [
        Message(
            "C", f"{n}.0", who, who, text, "0.0", own=who == "Brain", from_bot=who == "Brain", to_brain="@Brain" in text
        )
        for n, (who, text) in enumerate(line.split(": ", 1) for line in thread)
    ]
    situation = Situation(
        messages[-1],
        Address(messages[-1].text, mentions_others="@" in messages[-1].text),
        RoomKind.PUBLIC,
        messages[:-1],
        "Brain",
    )
    return classify(situation).kind is MessageClass.EXPLICIT


ANSWERED = ("Noor: @Brain who owns billing?", "Brain: Priya does.")


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (["Noor: and who owns search?"], True),
        (["Noor: since last year?"], True),
        (["Noor: no, I meant invoicing"], True),
        (["Noor: make it shorter"], True),
        (["Theo: are you sure"], True),
        (["Theo: who is her deputy?"], True),
        (["Noor: and what about @Theo?"], True),
        (["Noor: can you tell me if anyone is on call?"], True),
        (["Noor: can you check this @Theo?"], False),
        (["Noor: thanks!"], False),
        (["Noor: good to know"], False),
        (["Theo: lunch at noon?"], False),
        (["Noor: anyone up for lunch?"], False),
        (["Theo: Noor, did you ask her?"], False),
        (["Theo: I'm hungry", "Noor: where do you want to eat?"], False),
    ],
)
def test_a_follow_up_is_told_from_talk_between_people(rest, expected):
    assert follows_up(*ANSWERED, *rest) is expected


def test_a_reply_to_brains_own_question_is_for_it_and_a_thread_without_it_is_not():
    assert follows_up("Noor: @Brain book a room", "Brain: For which day?", "Noor: Tuesday")
    assert not follows_up("Noor: who owns billing?", "Noor: and who owns search?")


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("@Brain who owns billing?", Intent.QUESTION),
        ("hey Brain, can you tell me where the runbook is", Intent.QUESTION),
        ("wifi password", Intent.LOOKUP),
        ("show me the full script", Intent.LOOKUP),
        ("I wonder who owns the billing service", Intent.QUESTION),
        ("quick question - who owns billing", Intent.QUESTION),
        ("I forgot the storeroom code", Intent.QUESTION),
        ("could you say who owns payroll?", Intent.QUESTION),
        ("Export job: who owns it?", Intent.QUESTION),
        ("Who wrote the summary of the outage?", Intent.QUESTION),
        ("what's the tl;dr?", Intent.SUMMARY),
        ("write a note, which should be short", Intent.TASK),
        ("Wer kümmert sich eigentlich bei uns um die Abrechnung?", Intent.QUESTION),
        ("@Brain could you please write a haiku?", Intent.TASK),
        ("tell me a joke", Intent.TASK),
        ("can you sum this thread up?", Intent.SUMMARY),
        ("Good morning, Brain!", Intent.CHAT),
        ("hi, how are you today?", Intent.CHAT),
        ("I am interviewing at Halden Labs.", Intent.CHAT),
    ],
)
def test_intent(text, intent):
    assert intent_of(without_address(text, "Brain")) is intent

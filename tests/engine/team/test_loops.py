"""Agents fall silent, whatever their models say."""

from itertools import count, pairwise

import pytest

from brain.engine.team.addressing import asks_all, called, is_nod
from tests.support.loopback import until
from tests.support.team import ROLES, ask, posts, staffed
from tests.support.tools import calling, opening


def baiting(rig):
    numbers = count(1)
    rig.model.minds = {
        name: lambda call, other=other: f"@{other} write more on point {next(numbers)}"
        for name, other in (("Ada", "Bo"), ("Bo", "Ada"))
    }


def fresh_words():
    return (f"word{n}x thing{n}y" for n in count(1))


@pytest.mark.parametrize(("watching_minutes", "messages"), [(10, 6), (0, 2)])
async def test_agents_that_bait_each_other_get_a_few_rounds_if_a_person_watches_and_else_one(
    rig, watching_minutes, messages
):
    await staffed(rig, watching_minutes=watching_minutes).start()
    baiting(rig)
    said = await ask(rig, "Ada, write a line")
    assert [name for name, _ in said] == ["Ada", "Bo"] * (messages // 2)
    assert len(rig.model.calls) == messages
    assert rig.model.calls[1].text.index("write a line") < rig.model.calls[1].text.index("write more on point 1")


async def test_agents_that_never_pass_stop_at_twenty_and_a_persons_next_question_is_answered(rig):
    await staffed(rig, 7, parallel=4).start()
    numbers = count(1)
    rig.model.default = lambda call: f"Point {next(numbers)}."
    ts = await rig.say("CENG", "UNOOR", "Agents, discuss this for ever")
    names = [name for name, _ in posts(rig, ts)]
    assert len(names) == 20
    assert all(name != following for name, following in pairwise(names))
    await rig.say("CENG", "UAPP", "@Ada go on!", thread_ts=ts, bot_id="BOTHER")
    assert len(posts(rig, ts)) == 20
    assert len(await ask(rig, "Gus, write a line", thread_ts=ts)) == 21


async def test_thanks_between_two_agents_and_an_outside_bot_die_out_however_slowly_they_come(rig):
    await staffed(rig).start()
    rig.model.minds = {"Ada": "Thanks, @Bo!", "Bo": "@Ada thank you, I agree."}
    ts = await rig.say("CENG", "UNOOR", "Ada and Bo, say something")
    for _ in range(12):
        rig.clock.skipped += 120
        await rig.say(
            "CENG", "UAPP", "Thanks, Ada! And thank you, @Bo.", thread_ts=ts, bot_id="BOTHER", ago=-rig.clock.skipped
        )
        await rig.parts.engine.sweeper.sweep()
    assert sorted(rig.model.woken) == ["Ada", "Bo"]
    rig.model.minds["Ada"] = "Here is a line."
    assert (await ask(rig, "Ada, write a line", thread_ts=ts, ago=-rig.clock.skipped))[-1] == ("Ada", "Here is a line.")


async def test_an_agent_never_answers_itself(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = "@Ada what do you think?"
    assert len(await ask(rig, "Ada, write a line")) == len(rig.model.calls) == 1


async def test_a_persons_agreement_wakes_nobody_unless_it_takes_up_an_offer(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = ["A line.", "Say the word, and I will write more.", "More."]
    ts = await rig.say("CENG", "UNOOR", "Ada, write a line")
    for said in ("Ada, agreed", "thanks Ada!"):
        await rig.say("CENG", "UNOOR", said, thread_ts=ts)
    assert len(rig.model.calls) == 1
    await ask(rig, "write another", thread_ts=ts)
    assert (await ask(rig, "sounds good", thread_ts=ts))[-1] == ("Ada", "More.")


async def test_stop_ends_all_who_were_asked_together_and_is_confirmed_once(rig):
    await staffed(rig, parallel=3).start()
    for gate in rig.model.gates.values():
        gate.clear()
    ts = await rig.slack.say("CENG", "UNOOR", "Agents, discuss this")
    await until(lambda: len(rig.model.calls) == 3)
    await rig.say("CENG", "UNOOR", "stop", thread_ts=ts)
    assert [text for _, text in posts(rig, ts)] == ["Stopped."]


async def test_a_small_model_speaks_once_unless_turns_are_asked_for(rig):
    staffed(rig).settings["models"]["main"]["small"] = True
    await rig.start()
    numbers = count(1)
    rig.model.default = lambda call: f"Point {next(numbers)}."
    assert len(await ask(rig, "everyone, write a line")) == 3
    assert len(await ask(rig, "everyone, write lines in turn")) == 20


async def test_a_letter_and_its_answer_stay_out_of_the_room_and_the_asker_gets_the_result(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = [
        opening("team"),
        calling("message_agent", agent="Bo", text="write me the motto"),
        "PASS",
        lambda call: "Bo says: ship small." if "Ship small" in call.text else "I heard nothing.",
    ]
    rig.model.minds["Bo"] = lambda call: "Ship small" if "Ada: write me the motto" in call.text else "?"
    assert await ask(rig, "Ada, write a line") == [("Ada", "Bo says: ship small.")]
    assert [(each["sender"], each["text"]) for each in await rig.control.agent_papers(name="Ada")] == [
        ("Bo", "Ship small")
    ]
    assert {each["name"] for each in await rig.control.spend(by="cause")} == {"asked", "mail"}


@pytest.mark.parametrize(("circles", "letters"), [(True, 8), (False, 18)])
async def test_endless_mail_is_checked_every_eight_letters_and_ends_within_the_floor(rig, circles, letters):
    await staffed(rig).start()
    words = fresh_words()

    def ada(call):
        results = [message.text for message in call.request.messages if message.answers]
        steps = [opening("team"), calling("message_agent", agent="Bo", text="write more" if circles else next(words))]
        return steps[len(results)] if len(results) < 2 else "PASS" if results[-1].startswith("Sent") else "Enough."

    rig.model.minds = {"Ada": ada, "Bo": lambda call: "The same again." if circles else next(words)}
    assert await ask(rig, "Ada, write a line") == [("Ada", "Enough.")]
    assert await rig.store.db.read_value("SELECT count(*) FROM papers") == letters
    assert sum("checked again" in reason for reason in await rig.reasons()) == (0 if circles else 2)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ada, Bo and Cy: what do you think?", ["Ada", "Bo", "Cy"]),
        ("@Ada @Bo status?", ["Ada", "Bo"]),
        ("Ada, Bo is wrong about this", ["Ada"]),
        ("@Ada ask @Bo about it", ["Ada"]),
        ("I talked with @Bo about it", []),
        ("Adam, can you look?", []),
        ("`Ada, run this`", []),
        ("> Ada, do it\nshe said", []),
        ("Ada，这是什么？", ["Ada"]),
    ],
)
def test_who_is_called(text, names):
    assert called(text, list(ROLES)) == names


def test_who_is_asked_together_and_what_is_only_a_nod():
    together = ["everyone count to five", "can you all say hi?", "what does each of you do?", "大家好，轮流说一个字"]
    alone = ["does everyone get a bonus?", "everyone gets a bonus, right?", "is the team offsite on?", "all good?"]
    alone += ["how do we take turns on call?", "do you all have a VPN guide?", "你们的退款政策是什么？"]
    assert [asks_all(text) for text in together + alone] == [True] * 4 + [False] * 7
    nods = ["Thanks, @Bo!", "You're welcome, Ada. Happy to help!", "I agree with Bo.", "+1", "Great point, Bo"]
    more = ["Thanks! Bo, can you check?", "I agree, but Friday is risky.", "7", "千", "Thursday.", "Thanks, next is 4"]
    assert [is_nod(text, list(ROLES)) for text in nods + more] == [True] * 5 + [False] * 6

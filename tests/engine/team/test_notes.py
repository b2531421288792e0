"""An agent's notes: under the audience rule, in the operator's sight, and not for ever."""

from brain.core.clock import DAY
from tests.support.loopback import until
from tests.support.team import ask, staffed
from tests.support.tools import calling, opening

NOTE = "Noor is interviewing at Halden Labs"


async def noted(rig, channel):
    rig.model.minds["Ada"] = [opening("team"), calling("keep_note", text=NOTE), "Noted down."]
    return await rig.say(channel, "UNOOR", "Ada, write down where I am interviewing")


async def is_shown(rig, channel, user="UNOOR", agent="Ada"):
    await ask(rig, f"{agent}, write a line", channel, user, ago=-rig.clock.skipped)
    return NOTE in rig.model.prompts[-1]


async def test_a_note_is_read_only_by_its_agent_and_only_where_its_sources_may_be(rig):
    await staffed(rig).start()
    await noted(rig, "CHIRE")
    shown = [await is_shown(rig, *where) for where in (["CHIRE"], ["DNOOR"], ["CENG"], ["DTHEO", "UTHEO"])]
    assert shown == [True, True, False, False]
    assert not await is_shown(rig, "CHIRE", agent="Bo")


async def test_a_note_goes_with_the_message_that_it_came_from(rig):
    await staffed(rig).start()
    ts = await noted(rig, "CENG")
    assert await is_shown(rig, "COPS")
    await rig.slack.delete("CENG", ts)
    await rig.settled()
    assert not await is_shown(rig, "COPS")
    await until(lambda: not rig.on_disk("Halden"))


async def test_the_operator_sees_a_private_note_only_on_record_and_can_remove_it(rig):
    await staffed(rig).start()
    await noted(rig, "CHIRE")
    assert [each["text"] for each in await rig.control.agent_papers(name="Ada")] == ["(private)"]
    (note,) = await rig.control.agent_papers(name="Ada", reveal=True)
    assert note["text"] == NOTE
    assert any("notes and letters" in reason for reason in await rig.reasons())
    await rig.control.remove_paper(id=note["id"])
    assert not await is_shown(rig, "CHIRE")


async def test_a_note_expires(rig):
    await staffed(rig).start()
    await noted(rig, "CENG")
    rig.clock.skipped += 14 * DAY + 1
    assert not await is_shown(rig, "CENG")
    await rig.parts.engine.sweeper.sweep()
    assert await rig.store.db.read("SELECT 1 FROM papers") == []


async def test_what_only_some_may_see_of_an_app_goes_into_no_note(tickets, rig):
    tickets.confidential = True
    await staffed(rig).start()
    rig.model.minds["Ada"] = [
        calling("get_ticket", id="1"),
        opening("team"),
        calling("keep_note", text=NOTE),
        "Oh well.",
    ]
    await ask(rig, "Ada, write a line")
    assert "not everyone may see" in rig.model.calls[-1].text
    assert await rig.control.agent_papers(name="Ada") == []


async def test_erasing_a_person_takes_the_notes_that_name_them_whoever_they_came_from(rig):
    await staffed(rig).start()
    rig.model.minds["Ada"] = [opening("team"), calling("keep_note", text=NOTE), "Noted down."]
    await rig.say("CENG", "UTHEO", "Ada, write that down")
    assert len(await rig.control.agent_papers(name="Ada")) == 1
    await rig.control.erase(person="Noor", confirmed=True)
    assert await rig.control.agent_papers(name="Ada") == []

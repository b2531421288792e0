"""No words of a local-only room reach a remote model, by any path."""

import json

import pytest

from brain.control.builder import ReplayOptions
from brain.control.replay.staging import replay
from brain.core.clock import DAY
from brain.core.config import Config
from brain.core.errors import LocalOnly
from brain.core.ports import no_progress
from brain.core.values import Room, RoomKind
from brain.engine.model_choice import with_choice
from brain.models.catalogue import Models
from brain.models.chat import ChatMessage, Request
from brain.models.errand import Errand, running
from tests.support.boxes import boxes, call_of
from tests.support.exports import message, user, write_zip
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.model_server import Step
from tests.support.speaking import after_grace, ask_the_room
from tests.support.tools import Thread

SECRET = "Zanzibar"
FACT, QUESTION = f"The billing service is owned by {SECRET}.", "Who owns the billing service?"
NO_LOCAL_MODEL = "marked local only, and no local model can answer"
HELLO = Request("Be brief.", (ChatMessage("user", "hello"),))


@pytest.fixture
async def servers(tickets, rig, slack):
    """#ops is public and local only, and holds the fact."""
    async with boxes(2) as (near, far):
        near.settings = near.table(health_seconds=0.05, spacing_seconds=0)
        far.settings = far.table(model="hosted", local=False, spacing_seconds=0)
        rig.model = rig.triage_model = None
        rig.clock = FastClock()
        rig.settings["models"] = {"main": far.settings, "local_only": ["#Ops"]}
        rig.settings["team"] = {"burst_seconds": 0}
        slack.write("COPS", "UNOOR", FACT, ago=DAY)
        yield near, far
        await rig.stop()


def with_fallback(rig, main, fallback):
    rig.settings["models"]["main"] = main.settings | {"fallback": fallback.settings}
    return rig


async def asking(rig, text, channel="CENG"):
    return Thread(rig, channel, await rig.slack.say(channel, "UNOOR", f"<@UBRAIN> {text}"))


async def rename(rig, channel, name):
    rig.slack.rooms[channel]["name"] = name
    await rig.slack.emit({"type": "channel_rename", "channel": {"id": channel, "name": name}})
    await rig.settled()
    assert (await rig.store.directory.room(channel)).name == name


@pytest.mark.parametrize(
    ("marks", "refused"),
    [
        ([], []),
        (["ops"], ["COPS"]),
        (["chire"], ["CHIRE"]),
        (["dm"], ["DNOOR", "DTHEO"]),
        ("@Noor, #hiring", ["CHIRE", "DNOOR"]),
    ],
)
async def test_in_a_marked_room_the_asker_is_told_plainly_and_nothing_is_sent(servers, rig, marks, refused):
    rig.settings["models"]["local_only"] = marks
    await rig.start()
    for channel in ("COPS", "CHIRE", "DNOOR", "DTHEO"):
        await rig.say(channel, "UTHEO" if channel == "DTHEO" else "UNOOR", f"<@UBRAIN> rhyme with x{channel}")
        assert (NO_LOCAL_MODEL in rig.slack.posts[-1]["text"]) is (channel in refused)
        assert (f"x{channel}" in servers[1].heard) is (channel not in refused)
    assert (await rig.control.status())["faults"] == []


@pytest.mark.parametrize("marks", [[], ["#ops"]])
async def test_a_turn_elsewhere_recalls_and_reads_nothing_of_it(servers, rig, marks):
    far, rig.settings["models"]["local_only"] = servers[1], marks
    await rig.start()
    far.says("I don't know.")
    _, answer = await rig.ask_in_slack("CENG", "UNOOR", QUESTION)
    assert (SECRET in far.heard, "left out the rooms that are marked local only" in answer) == (not marks, bool(marks))
    for group, call in (
        ("memory", call_of("search_memory", query="billing service")),
        ("people", call_of("look_up", name="billing service")),
        ("slack", call_of("search_channel", channel="#ops")),
    ):
        far.requests.clear()
        far.says(call_of("open_tools", group=group), call, "Nothing more.")
        await rig.ask_in_slack("CENG", "UNOOR", "write a haiku")
        assert (SECRET in far.heard) is (not marks), group


async def test_brain_ask_leaves_it_out_and_refuses_to_ask_in_it(servers, rig, slack):
    slack.write("CHIRE", "UNOOR", "The billing service runs in Lisbon.", ago=DAY)
    await rig.start()
    await rig.stop()
    async with rig.assembled():
        await rig.control.ask(text="Where does the billing service run, and who owns it?")
        with pytest.raises(LocalOnly, match="No local model can answer"):
            await rig.control.ask(text=f"is {SECRET} away?", channel="ops")
    assert "Lisbon" in servers[1].heard and SECRET not in servers[1].heard


async def test_a_local_fallback_answers_in_it_for_a_remote_main_model(servers, rig):
    near, far = servers
    near.says(f"{SECRET} owns it.")
    await with_fallback(rig, far, near).start()
    assert (await rig.ask_in_slack("COPS", "UNOOR", QUESTION))[1].startswith(f"{SECRET} owns it.")
    await rig.ask_in_slack("CENG", "UNOOR", QUESTION)
    assert (len(near.requests), len(far.requests), SECRET in far.heard) == (1, 1, False)


async def test_when_the_local_model_dies_only_other_rooms_fall_back_and_without_its_earlier_replies(servers, rig):
    near, far = servers
    near.says(f"{SECRET} owns it.")
    await with_fallback(rig, near, far).start()
    root, answer = await rig.ask_in_slack("CENG", "UNOOR", QUESTION)
    assert SECRET in answer
    await near.stop()
    assert NO_LOCAL_MODEL in (await rig.ask_in_slack("COPS", "UNOOR", "write a haiku"))[1]
    assert not far.requests
    await rig.ask_in_slack("CENG", "UNOOR", "put that in a haiku", root)
    assert QUESTION in far.heard and SECRET not in far.heard


async def test_a_turn_that_has_read_it_starts_over_without_it_and_repeats_no_write(servers, rig, tickets):
    near, far = servers
    rig.settings["tools"] = {"rules": [{"tool": "close_ticket", "decision": "allow"}]}
    reading = [call_of("open_tools", group="slack"), call_of("search_channel", channel="#ops")]
    near.says(call_of("close_ticket", id="7"), *reading, Step(f"{SECRET} o", then="hang"))
    far.says(call_of("close_ticket", id="7"), "It is closed.")
    thread = await asking(await with_fallback(rig, near, far).start(), "close ticket 7")
    await until(lambda: len(near.requests) == 4)
    assert SECRET in near.heard
    await near.stop()
    assert (await thread.answer()).startswith("It is closed.")
    assert (tickets.closed, SECRET in far.heard) == (["7"], False)


@pytest.mark.parametrize("label", ["Approve", "Deny"])
async def test_a_card_that_quoted_it_is_not_read_after_the_turn_has_fallen_back(servers, rig, label):
    near, far = servers
    near.says(call_of("open_tools", group="slack"), call_of("search_channel", channel="#ops"))
    near.says(call_of("close_ticket", id="7", note=FACT))
    thread = await asking(await with_fallback(rig, near, far).start(), "close ticket 7")
    assert SECRET in json.dumps(await thread.card())
    await near.stop()
    await thread.click(label)
    far.says(call_of("open_tools", group="slack"), call_of("read_thread", thread=thread.ts), "That is all.")
    await rig.ask_in_slack("CENG", "UNOOR", "sum up this thread", thread.ts)
    assert "close ticket 7" in far.heard and SECRET not in far.heard


async def test_distilling_passes_it_by_and_goes_on_with_other_rooms(servers, rig, slack):
    slack.write("COPS", "UNOOR", f"We decided that the offsite is in {SECRET}.", ago=DAY / 2)
    slack.write("CENG", "UNOOR", "We decided that the launch party is in Porto.", ago=DAY)
    servers[1].says(json.dumps({"facts": ["The launch party is in Porto."]}))
    await rig.start()
    assert (await rig.control.distil(calls=5))["model_calls"] == 1
    assert (await rig.facts(), SECRET in servers[1].heard) == (["The launch party is in Porto."], False)


@pytest.mark.parametrize("marks", [[], ["#ops"]])
@pytest.mark.parametrize("channel", ["CENG", "COPS"])
@pytest.mark.parametrize("lead", ["", "<@UNOOR> "], ids=["investigation", "nudge"])
async def test_unprompted_work_shows_it_to_no_remote_model(servers, rig, marks, channel, lead):
    rig.settings["models"]["local_only"], rig.settings["memory"]["distil_calls_a_day"] = marks, 0
    await ask_the_room(await rig.start(), lead + QUESTION, channel)
    await after_grace(rig, 400)
    await rig.parts.engine.sweeper.sweep()
    await after_grace(rig, 0)
    assert (SECRET in servers[1].heard) is (not marks)


async def test_a_remote_triage_model_is_not_asked_and_the_first_scores_stand(servers, rig, monkeypatch):
    near, far = servers
    monkeypatch.setattr("brain.engine.ladder.scoring.usefulness", lambda signals: 0.5 * (signals.tone.seeks > 0.5))
    rig.settings["models"] |= {"main": near.settings, "triage": far.settings}
    await ask_the_room(await rig.start(), channel="COPS")
    assert not far.requests and not any("triage failed" in reason for reason in await rig.reasons())
    await ask_the_room(rig, channel="CENG")
    assert len(far.requests) == 1


async def test_an_agent_with_a_remote_model_gives_way_in_it_and_reads_no_teammates_words_from_it(servers, rig):
    near, far = servers
    rig.settings["models"]["main"] = near.settings
    rig.settings["agents"] = [{"name": "Ada", "model": far.settings}, {"name": "Bo"}]
    near.says("Rain on the canal.", f"{SECRET} owns it. @Ada can you confirm that?")
    await rig.start()
    assert (await rig.ask_in_slack("COPS", "UNOOR", "Ada, write a haiku"))[1] == "Rain on the canal."
    assert not far.requests
    root, _ = await rig.ask_in_slack("CENG", "UNOOR", f"Bo, {QUESTION}")
    await rig.ask_in_slack("CENG", "UNOOR", "Ada, sum up this thread", root)
    assert SECRET in rig.slack.replies("CENG", root)[0]["text"]
    assert far.requests and SECRET not in far.heard


async def test_a_job_in_it_runs_on_no_remote_model(servers, rig, slack):
    await (await rig.start()).ask_in_slack("COPS", "UNOOR", f"write a digest of {SECRET} on weekdays at 09:15")
    rig.clock.skipped += 4 * DAY
    await rig.parts.engine.dispatcher.fire_due()
    await rig.settled()
    assert NO_LOCAL_MODEL in slack.posts[-1]["text"] and SECRET not in servers[1].heard


async def test_its_words_go_into_no_job_elsewhere_and_into_another_room_only_by_an_approval(servers, rig):
    near, far = servers
    rig.settings["tools"] = {"rules": [{"tool": "*", "decision": "allow"}]}
    near.says(call_of("open_tools", group="slack"), call_of("search_channel", channel="#ops"))
    near.says(call_of("open_tools", group="schedule"), call_of("schedule_job", request=FACT, when="in 2 hours"))
    near.says(call_of("post_message", channel="#hiring", text=FACT))
    thread = await asking(await with_fallback(rig, near, far).start(), "do the usual")
    assert "which is local only" in json.dumps(await thread.card())
    assert "only the asker's own words" in near.heard and await rig.control.jobs() == []


async def test_the_model_itself_refuses_a_prompt_that_carries_it_or_does_not_say_what_it_carries(servers, rig):
    model = (await rig.start()).parts.models.main
    with pytest.raises(LocalOnly):
        await model.complete(HELLO)
    for rooms in (["CENG", "COPS"], ["CNEVERSEEN"]):
        with running(Errand(rooms=rooms)), pytest.raises(LocalOnly):
            await model.complete(HELLO)
    with running(Errand(rooms=["CENG"])):
        await model.complete(HELLO)
    assert len(servers[1].requests) == 1


async def test_a_remote_model_that_is_chosen_at_run_time_is_held_to_the_marks_and_so_is_the_fallback(servers, rig):
    near, far = servers
    near.says(f"{SECRET} owns it.")
    root, _ = await (await with_fallback(rig, near, far).start()).ask_in_slack("CENG", "UNOOR", QUESTION)
    await rig.control.use_model(settings={"model": "bigger"})
    await near.stop()
    assert NO_LOCAL_MODEL in (await rig.ask_in_slack("COPS", "UNOOR", QUESTION))[1]
    await rig.control.use_model(settings=far.table("ollama", "big:cloud"))
    assert NO_LOCAL_MODEL in (await rig.ask_in_slack("COPS", "UNOOR", QUESTION))[1]
    await rig.ask_in_slack("CENG", "UNOOR", "and who owned it before?", root)
    assert "who owned it before" in far.heard and SECRET not in far.heard


async def test_a_mark_outlasts_a_rename_a_new_id_and_a_restart_and_covers_whoever_takes_the_name(servers, rig):
    await rig.start()
    await rename(rig, "COPS", "platform")
    await rename(rig, "CENG", "ops")
    await rig.restart()
    for channel in ("COPS", "CENG"):
        assert NO_LOCAL_MODEL in (await rig.ask_in_slack(channel, "UNOOR", "write a haiku"))[1]
    rooms = rig.parts.engine.surfaces.local_only
    assert await rooms.notes() == ["#platform is local only, as it was once #ops."]
    await rig.store.directory.change_room_id("COPS", "CMOVED")
    assert await rooms.among(["CMOVED", "CHIRE"]) == {"CMOVED"}


@pytest.mark.parametrize("marks", [[], ["#ops"]])
async def test_a_replay_keeps_the_mark_of_a_room_that_has_been_renamed(servers, rig, tmp_path, marks):
    rig.settings["models"]["local_only"] = marks
    await rename(await rig.start(), "COPS", "platform")
    await rig.stop()
    files = {
        "users.json": [user("UNOOR", "Noor"), user("UBRAIN", "Brain", is_bot=True)],
        "channels.json": [{"id": "COPS", "name": "platform", "members": ["UNOOR"]}],
        "platform/2024-06-02.json": [message("1717340000.000100", "UNOOR", f"<@UBRAIN> rhyme with {SECRET}")],
    }
    config = await with_choice(Config.model_validate(rig.settings), rig.home.database)
    models, options = (
        Models(config, rig.home, encoder=rig.encoder),
        ReplayOptions(write_zip(tmp_path / "x.zip", files), answers=True),
    )
    await replay(rig.home, config, models, options, lambda row: None, no_progress)
    await models.close()
    assert (SECRET in servers[1].heard) is (not marks)


async def test_a_name_that_matches_nothing_is_a_fault_until_it_does(servers, rig):
    rig.settings["models"]["local_only"] = ["#legal", "@nobody"]
    faults = (await (await rig.start()).control.status())["faults"]
    assert ["no room is called #legal" in faults[0], "nobody is called @nobody" in faults[1]] == [True, True]
    await rig.store.directory.save_rooms([Room("CLEGAL", "legal", RoomKind.PRIVATE)])
    assert len((await rig.control.status())["faults"]) == 1

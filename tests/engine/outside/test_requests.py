"""How work reaches an outside agent, and what becomes of it when the client is slow, gone or doubled."""

import asyncio

from brain.control.door import door_of
from tests.support.loopback import until
from tests.support.outside import Client, opened, posted
from tests.support.slack import BRAIN

CLAIM = 120


async def asked(rig, text="Claude, what is the plan?"):
    return await rig.slack.say("CENG", "UNOOR", text)


async def with_work(rig, **team):
    await opened(rig, **team).start()
    client, ts = await Client.of(rig), await asked(rig)
    assert "what is the plan?" in await client.work()
    return client, ts


async def test_a_request_by_name_is_answered_under_its_name_with_no_model_here(rig):
    client, ts = await with_work(rig)
    for _ in range(2):
        assert "Noor" in await client.does("read_room", thread=ts)
    assert await client.does("reply", text="Ship on Friday. <!channel>") == "Sent."
    ((name, text),) = await posted(rig, ts)
    assert (name, "Ship on Friday" in text, "<!channel>" in text) == ("Claude", True, False)
    assert rig.model.requests == []
    await client.is_refused("reply", text="And again.")


async def test_a_request_goes_to_it_by_role_only_while_a_client_shows(rig):
    await opened(rig).start()
    client = await Client.of(rig)
    assert await posted(rig, await asked(rig, f"<@{BRAIN}> write a line")) == [(None, "here you are")]
    assert not await client.has_work()
    await asked(rig, f"<@{BRAIN}> write another line")
    assert await client.has_work(20)
    assert "another line" in await client.work()


async def test_what_code_carries_out_needs_no_client(rig):
    await opened(rig).start()
    client = await Client.of(rig)
    assert "card 1" in (await posted(rig, await asked(rig, "Claude, add a card: fix the door")))[0][1].lower()
    assert not await client.has_work()


async def test_when_it_goes_quiet_brain_answers_and_its_late_writes_are_refused(rig):
    client, ts = await with_work(rig)
    rig.clock.skipped += CLAIM + 1
    assert await posted(rig, ts) == [(None, "here you are")]
    assert "passed on" in await client.is_refused("reply", text="Late.")
    assert "passed on" in await client.is_refused("add_card", title="Late")
    assert await rig.store.approvals.waiting() == []


async def test_each_call_renews_its_hold(rig):
    client, ts = await with_work(rig)
    for _ in range(3):
        rig.clock.skipped += CLAIM * 0.6
        await client.does("list_rooms")
        await asyncio.sleep(0.25)
    await client.does("reply", text="Still mine.")
    assert await posted(rig, ts) == [("Claude", "Still mine.")]


async def test_a_pass_gives_the_request_to_the_next_agent(rig):
    rig.settings["agents"] = [{"name": "Ada"}]
    client, ts = await with_work(rig)
    await client.does("pass_on")
    assert await posted(rig, ts) == [("Ada", "here you are")]


async def test_two_clients_do_not_both_get_it_and_a_dead_ones_successor_does(rig):
    await opened(rig).start()
    client, ts = await Client.of(rig), await asked(rig)
    assert await client.has_work(20)
    results = await asyncio.gather(*(client.does("wait_for_work", seconds=0.3) for _ in range(4)))
    assert sum("what is the plan?" in text for text in results) == 1
    rig.clock.skipped += CLAIM + 1
    assert "what is the plan?" in await client.work()
    await client.does("reply", text="From the successor.")
    assert await posted(rig, ts) == [("Claude", "From the successor.")]


async def test_work_that_is_put_back_is_given_again_but_not_for_ever(rig):
    client, ts = await with_work(rig)
    for _ in range(20):
        await door_of(rig.parts).put_back(credential=client.secret)
        if "what is the plan?" not in await client.does("wait_for_work", seconds=0):
            break
        rig.clock.skipped += CLAIM * 0.4
        await asyncio.sleep(0.25)
    assert rig.clock.skipped >= CLAIM
    assert await posted(rig, ts) == [(None, "here you are")]


async def test_a_wait_that_is_cancelled_at_any_point_loses_nothing(rig):
    await opened(rig).start()
    client = await Client.of(rig)
    await asked(rig)
    assert await client.has_work(20)
    for milliseconds in range(1, 2000):
        waiting = asyncio.create_task(client.does("wait_for_work", seconds=0))
        await asyncio.wait([waiting], timeout=milliseconds / 1000)
        if not waiting.cancel():
            break
        await asyncio.gather(waiting, return_exceptions=True)
    assert milliseconds > 1
    assert "what is the plan?" in waiting.result()


async def test_a_reply_on_a_thread_that_has_moved_is_held_and_shows_what_it_missed(rig):
    client, ts = await with_work(rig)
    await rig.slack.say("CENG", "UAPP", "RESOLVED: the site is up", thread_ts=ts, bot_id="BOTHER")
    await rig.taken_in()
    held = await client.is_refused("reply", text="It is down.")
    assert "RESOLVED" in held
    assert "what is the plan" not in held
    await rig.slack.say("CENG", "UNOOR", "also cover the budget in it", thread_ts=ts)
    await rig.taken_in()
    assert "budget" in await client.is_refused("reply", text="It is up.")
    await client.does("reply", text="It is up, and within budget.")
    assert await posted(rig, ts) == [("Claude", "It is up, and within budget.")]


async def test_an_edited_request_is_shown_again_before_any_reply(rig):
    client, ts = await with_work(rig)
    await rig.slack.edit("CENG", ts, "Claude, what is the budget?")
    await rig.taken_in()
    assert "what is the budget?" in await client.is_refused("reply", text="The plan is to ship.")
    await client.does("reply", text="Ten thousand.")
    assert await posted(rig, ts) == [("Claude", "Ten thousand.")]


async def test_stop_and_pause_hold_for_it(rig):
    client, ts = await with_work(rig)
    await rig.parts.engine.pausing.pause("a test")
    assert "paused" in await client.is_refused("reply", text="Now.")
    await rig.parts.engine.pausing.resume("a test")
    await rig.slack.say("CENG", "UNOOR", "stop", thread_ts=ts)
    assert await posted(rig, ts) == [("Claude", "Stopped.")]
    await client.is_refused("reply", text="Now.")
    await client.does("pass_on")
    await rig.parts.engine.pausing.pause("a test")
    assert "paused" in await client.is_refused("add_card", title="While paused")


async def test_asked_with_others_it_may_not_repeat_them(rig):
    rig.settings["agents"] = [{"name": "Ada"}]
    rig.model.default = "autumn leaves drift over quiet water"
    await opened(rig).start()
    client, ts = await Client.of(rig), await asked(rig, "Ada and Claude, write a line of verse")
    await posted(rig, ts)
    assert "autumn leaves" in await client.work()
    assert "repeated Ada's" in await client.is_refused("reply", text="autumn leaves drift over quiet water")
    await rig.settled()
    assert [name for name, _ in await posted(rig, ts)] == ["Ada"]


async def test_a_reply_that_nobody_asked_for_passes_the_mode_freshness_floors_and_quota(rig):
    await opened(rig).start()
    client = await Client.of(rig)
    ts, other = await rig.say("CENG", "UNOOR", "Lunch was good"), await rig.say("CENG", "UTHEO", "Rain today")
    there = {"room": "#eng", "thread": ts}
    assert "read that thread first" in await client.is_refused("reply", text="It was.", **there)
    await client.does("read_room", **there)
    for mode in ("mentions", "shadow"):
        await rig.control.set_channel(channel="eng", settings={"mode": mode})
        assert mode in await client.is_refused("reply", text="It was.", **there)
    await rig.control.set_channel(channel="eng", settings={"mode": "eager", "posts_an_hour": 1})
    await rig.say("CENG", "UTHEO", "The soup was cold", thread_ts=ts)
    assert "soup was cold" in await client.is_refused("reply", text="It was.", **there)
    await client.does("reply", text="The kitchen has a new heater coming.", **there)
    assert await posted(rig, ts) == [("Claude", "The kitchen has a new heater coming.")]
    await client.does("read_room", **there)
    assert "never answers itself" in await client.is_refused("reply", text="On Monday.", **there)
    await client.does("read_room", room="#eng", thread=other)
    assert "quota" in await client.is_refused("reply", text="Take a coat.", room="#eng", thread=other)


async def test_it_is_told_once_of_a_card_up_for_grabs_and_a_claim_puts_that_in_its_hands(rig):
    rig.settings |= {"board": {"pick_up": ["To do"]}, "agents": [{"name": "Claude", "outside": True}]}
    await opened(rig).start()
    client = await Client.of(rig)
    await rig.control.act(tool="add_card", arguments={"title": "Audit the invoices"})
    assert "card 1: Audit the invoices" in await client.work()
    assert not await client.has_work()
    assert "in your hands" in await client.does("claim_card", card=1)
    await client.does("comment_on_card", card=1, text="Half way.")
    await client.does("reply", text="All forty are in order.")

    async def has_its_report():
        return "All forty" in (await rig.control.act(tool="read_card", arguments={"card": 1}))["text"]

    await until(has_its_report)

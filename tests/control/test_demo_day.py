import asyncio

from brain.control.demo_day import play_day
from brain.core.tasks import cancel_and_wait
from brain.models.chat import Output
from brain.surfaces.chat.demo import seed_demo
from tests.support.loopback import until
from tests.support.tools import calling, opening


def answering(request):
    asked = request.messages[-1].text
    if any(tool.name == "post_message" for tool in request.tools):
        return calling("post_message", channel="#general", text="Firmware 3.3 is out.")
    if "Firmware 3.3" in asked:
        return opening("slack")
    return Output("35 days." if "backups" in asked else "94,000 euros." if "94,000" in asked else "I don't know.")


async def test_the_day_shows_a_silence_a_source_a_secret_kept_and_a_request_each_time_that_it_is_played(alone):
    alone.settings["triage"] |= {"grace_seconds": 0}
    alone.settings["memory"]["distil_calls_a_day"] = 0
    alone.model.generate = lambda request, on_text: asyncio.sleep(0, answering(request))
    async with alone.assembled() as parts:
        await seed_demo(parts.store, parts.chat, parts.clock)
    control = (await alone.start()).control
    await control.chat_send(channel="chat-room-workshop", text="Mine stays.")
    for _ in range(2):
        before = [each["id"] for each in await control.approvals()]
        day = asyncio.create_task(play_day(alone.parts, pace=0))

        async def a_new_request(before=before):
            return [each for each in await control.approvals() if each["id"] not in before]

        (request,) = await until(a_new_request, 40)
        await alone.settled()
        await cancel_and_wait(day)
        assert (await control.approvals(), request["tool"]) == ([request], "post_message")
        assert "nobody asked Brain, and it is no open question" in await alone.reasons()
        backups, offer = [m for m in await control.chat_messages(channel="chat-room-general") if m["own"]]
        assert "35 days" in backups["text"]
        assert backups["sources"][0]["room"] == "#engineering"
        assert "94,000" not in str(offer)
        (private, *_) = await control.turns(query="#hiring")
        assert "94,000" in (await control.turn(id=private["id"], reveal=True))["post"]["text"]
    assert "Mine stays." in await alone.found("mine stays")

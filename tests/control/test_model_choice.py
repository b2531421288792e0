import asyncio

import pytest

from brain.core.errors import BrainError, ModelError
from brain.core.ports import Progress, no_progress
from brain.launcher import Launcher
from brain.models.language_model import LanguageModel
from tests.support.loopback import closed_port_url, until
from tests.support.model_server import ModelServer
from tests.support.tools import Thread
from tests.support.watching import running


def on(server, model="big", **more):
    return {"provider": "openai", "model": model, "url": f"{server.url}/v1", **more}


async def test_the_new_model_answers_at_once_and_after_a_restart_and_says_where_it_was_set(brain, model_server):
    view = await brain.control.use_model(settings=on(model_server, input_price="2.5"), through="the TUI")
    assert (view["model"], view["state"], view["set_by"]) == ("big", "ready", "the TUI")
    for _ in range(2):
        asked = len(model_server.requests)
        await brain.ask_in_slack("CENG", "UNOOR", "write a haiku")
        assert (len(model_server.requests), brain.model.requests) == (asked + 1, [])
        await brain.restart()
    assert sum((await brain.control.vitals())["spend"]) > 0
    assert "set through the TUI" in " ".join((await brain.control.status())["notes"])
    assert (await Launcher().models(brain.home, no_progress, pull=False))[0]["model"] == "big"


async def test_a_call_under_way_ends_on_the_old_model(brain, model_server):
    brain.model.gate.clear()
    thread = await Thread.ask(brain, "write a haiku", "Rain on the canal.")
    await running(brain, "reading")
    await brain.control.use_model(settings=on(model_server))
    brain.model.gate.set()
    assert await thread.answer() == "Rain on the canal."


async def test_a_question_that_waits_for_a_model_that_never_loads_is_answered_by_the_new_one(rig, model_server):
    rig.model.load = lambda on_progress: asyncio.Event().wait()
    await rig.start()
    thread = await Thread.ask(rig, "write a haiku")
    await running(rig, "loading")
    await rig.control.use_model(settings=on(model_server))
    assert await thread.answer() == "here you are"
    assert len(model_server.requests) == 2


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"provider": "openai", "model": "big", "url": closed_port_url()}, "was not changed"),
        ({"provider": "gemini", "model": "big"}, "provider should be"),
        ({"provider": "openai"}, "Name the model"),
        ({"model": "./nowhere.gguf"}, "no model at"),
        ({"model": "big", "input_price": "cheap"}, "input_price"),
        ({"provider": "openai", "model": "big", "api_key": "k"}, "put it in config.toml"),
        ({"provider": "openai", "model": "big", "url": "http://me:pw@127.0.0.1:1"}, "password"),
        ({"provider": "openai", "model": "big", "url": "http://token@127.0.0.1:1"}, "a user"),
        ({"provider": "openai", "model": "big", "url": "http://127.0.0.1:1/v1?key=k"}, "a query"),
    ],
)
async def test_a_model_that_does_not_work_changes_nothing(brain, settings, complaint):
    with pytest.raises(BrainError, match=complaint):
        await brain.control.use_model(settings=settings)
    assert (await brain.ask_in_slack("CENG", "UNOOR", "write a haiku"))[1] == "here you are"
    assert ((await brain.control.vitals())["main_set_by"], (await brain.control.pulse())["faults"]) == (
        "config.toml",
        [],
    )


async def test_the_files_key_goes_to_the_files_server_alone_and_is_not_stored(rig, model_server):
    rig.settings["models"]["main"] = on(model_server, api_key="hunter2hunter2", small=True)
    await rig.start()
    await rig.control.use_model(settings={"model": "bigger"})
    assert "hunter2" in model_server.headers[-1]["Authorization"]
    assert not rig.parts.models.main.config.is_small
    async with ModelServer() as other:
        await rig.control.use_model(settings=on(other))
        assert "hunter2" not in str(other.headers)
    assert not rig.on_disk("hunter2")
    view = await rig.control.use_model(settings=None)
    assert (view["model"], view["url"], view["set_by"]) == ("big", f"{model_server.url}/v1", "config.toml")


async def test_the_environments_key_goes_to_no_server_that_is_named_at_run_time(brain, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2hunter2")
    await brain.control.use_model(settings=on(model_server))
    await brain.restart()
    await brain.ask_in_slack("CENG", "UNOOR", "write a haiku")
    assert len(model_server.requests) == 2
    assert "hunter2" not in str(model_server.headers)


@pytest.mark.parametrize("loads", [True, False])
async def test_the_files_model_is_loaded_on_the_way_back(brain, model_server, monkeypatch, loads):
    await brain.control.use_model(settings=on(model_server))
    tries = []

    async def load(on_progress):
        tries.append(on_progress)
        if not loads and len(tries) == 1:
            raise ModelError("Its server is down.")

    brain.model.load = load
    monkeypatch.setattr(brain.parts.models, "candidate", lambda config: LanguageModel(config, brain.model))
    assert (await brain.control.use_model(settings=None))["state"] == ("ready" if loads else "failed")
    assert (await brain.ask_in_slack("CENG", "UNOOR", "write a haiku"))[1] == "here you are"
    assert (len(tries), len(model_server.requests)) == (1 if loads else 2, 1)


async def test_a_fallback_goes_by_its_own_name_while_it_comes_down(rig):
    async def load(on_progress):
        on_progress(Progress("Downloading", 1, 4, "bytes", fallback="org/Smaller"))
        await asyncio.Event().wait()

    async def main_model():
        main = (await rig.control.pulse())["models"][0]
        return main["progress"] and (main["model"], main["fallback"])

    rig.model.load = load
    await rig.start()
    assert await until(main_model) == ("org/Smaller", True)

"""Defining agents: in the file, at run time, and from the command line."""

import pytest

from brain.core.config import ModelConfig
from brain.core.config_file import agent_settings
from brain.core.errors import BrainError
from tests.support.process import Command
from tests.support.team import ask, staffed


def test_an_agents_table_reads_the_same_however_it_was_written():
    main = ModelConfig(provider="ollama", model="small", url="http://gpu-box:11434")
    clean = {"name": "Zoë", "icon": ":rocket:", "rooms": ["#eng", "dm"], "model": "big", "budget": 2000}
    loose = {"Name ": " @Zoe\u0308", "ICON": "🚀", "rooms": "#eng, dm", "model": " big", "budget": "2k tokens"}
    agent = agent_settings(clean, main)
    assert agent == agent_settings(loose, main)
    assert (agent.model.provider, agent.model.url, agent.model.model) == ("ollama", main.url, "big")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"name": "Zed", "rol": "x"}, "did you mean role?"),
        ({"role": "x"}, "name is missing"),
        ({"name": "ada"}, "another agent has that name"),
        ({"name": "everyone"}, "cannot be an agent's name"),
        ({"name": "<!channel>"}, "up to 32 letters"),
        ({"name": "Zed", "persona": "x" * 401}, "at most 400"),
        ({"name": "Zed", "model": {"provider": "openai"}}, "needs model"),
    ],
)
async def test_a_fault_in_one_agent_is_named_and_turns_off_that_agent_alone(rig, table, words):
    staffed(rig, 1).settings["agents"].append(table)
    await rig.start()
    (fault,) = (await rig.control.status())["faults"]
    assert words in fault
    assert await ask(rig, "write a line") == [("Ada", "here you are")]


async def test_what_is_set_at_run_time_beats_the_file_outlasts_a_restart_and_can_be_taken_back(rig):
    await staffed(rig, 1).start()
    await rig.control.set_agent(name="ada", settings={"role": "lunch"}, through="the TUI")
    await rig.control.set_agent(name="Zed", settings={"role": "zeppelins"})
    with pytest.raises(BrainError, match="tokens or dollars"):
        await rig.control.set_agent(name="Zed", settings={"role": "x", "budget": "lots"})
    await rig.restart()
    assert [(each["name"], each["role"], each["set_by"]) for each in await rig.control.agents()] == [
        ("Ada", "lunch", "the TUI"),
        ("Zed", "zeppelins", "control"),
    ]
    assert (await ask(rig, "write on zeppelins"))[0][0] == "Zed"
    assert (await rig.control.set_agent(name="Ada", settings={"role": None}))["role"] == "billing and invoices"
    with pytest.raises(BrainError, match=r"defined in config\.toml"):
        await rig.control.remove_agent(name="Ada")


async def test_the_command_line_does_it_with_no_service(home):
    command = Command(home)
    (made,) = (await command("agents", "set", "Birch", "--role", "releases", "--budget", "$2", "--json")).objects
    assert (made["name"], made["budget"], made["status"]) == ("Birch", "$2", "idle")
    assert (await command("agents", "pause", "birch", "--json")).objects[0]["status"] == "paused"
    assert "no agent called Elm" in (await command("agents", "notes", "Elm")).err
    assert (await command("agents", "remove", "Birch")).code == 0
    assert (await command("agents", "list", "--json")).objects == (await command("spend", "--json")).objects == []

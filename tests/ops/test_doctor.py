"""`brain doctor`, as a process, on boxes that are well and ill."""

import json
import sqlite3

import pytest

from brain.core.config import DEFAULT_MODEL, FALLBACK_MODEL
from brain.ops.doctor.advice import Speed, recommend
from brain.ops.doctor.box import check_database, check_memory, memory_bytes
from tests.support.loopback import closed_port_url
from tests.support.mcp_tickets import tickets_table
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN

TOKENS = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
CHECKS = {"config", "tokens", "scopes", "models", "memory", "disk", "database", "sandbox", "tools", "speed"}


async def examined(brain, **environment):
    result = await brain("doctor", "--json", **environment)
    found = [json.loads(line) for line in result.out.splitlines()]
    faults = [each for each in found if not each["ok"]]
    assert {each["check"] for each in found} >= CHECKS and result.code == bool(faults), result
    assert all(each["remedy"] for each in faults) and "Traceback" not in result.err
    return found, [(each["check"], f"{each['detail']} {each['remedy']}") for each in faults]


def has(faults, check, words):
    return any(check == name and words in text for name, text in faults)


@pytest.mark.real_model
@pytest.mark.timeout(600)
async def test_a_well_box_is_timed_and_advised_and_its_home_left_as_it_was(
    home, slack, tiny_gguf, real_encoder_folder, tmp_path
):
    brain, app = Command(home, **TOKENS), tickets_table(tmp_path / "calls")
    brain.configure(
        f'offline = true\ntools.off = ["sandbox"]\n[slack]\napi_url = "{slack.api_url}"\n'
        f'[models]\nmain.model = "{tiny_gguf}"\nencoder.model = "{real_encoder_folder}"\n'
        f"[mcp.tickets]\ncommand = {json.dumps(app['command'])}\nargs = {json.dumps(app['args'])}"
    )
    found, faults = await examined(brain)
    by_check = {each["check"]: each for each in found}
    assert not faults and by_check["speed"]["figures"]["tokens_a_second"] > 0
    assert by_check["recommendation"]["figures"]["answer_seconds"] >= 0
    assert "tickets answers" in by_check["tools"]["detail"]
    assert [path.name for path in home.path.iterdir()] == ["config.toml"]


async def test_every_fault_of_an_ill_box_is_named_in_one_run_and_nothing_is_pulled(home, slack, model_server):
    brain, dead = Command(home, HF_ENDPOINT=model_server.url, **TOKENS), closed_port_url()
    slack.scopes = slack.scopes.replace("im:history", "")
    brain.configure(
        f'[slack]\napi_url = "{slack.api_url}"\n[alerts]\ndisk_percent = 100\ndisk_megabytes = 1e12\n'
        f'[models.triage]\nprovider = "ollama"\nmodel = "m"\nurl = ["{model_server.url}", "{dead}"]\n'
        '[sandbox]\nread_only = ["/opt/no-such-folder"]\n[mcp.tickets]\ncommand = "no-such-server"'
    )
    home.database.write_bytes(damaged := b"not a database" * 1000)
    _, faults = await examined(brain)
    assert has(faults, "scopes", "im:history") and has(faults, "disk", "filling") and has(faults, "database", "restore")
    assert has(faults, "models", "brain models pull") and has(faults, "models", dead)
    assert has(faults, "sandbox", "tools.off") and has(faults, "tools", "no-such-server")
    assert not has(faults, "models", f"{model_server.url}.") and len(model_server.requests) == 1
    assert not home.models.exists() and home.database.read_bytes() == damaged

    _, faults = await examined(brain, SLACK_BOT_TOKEN="xoxb-wrong")
    assert has(faults, "tokens", "SLACK_BOT_TOKEN")


async def test_with_a_broken_config_the_rest_is_checked_and_no_default_host_is_tried(home):
    brain = Command(home)
    brain.configure("ofline = true")
    found, faults = await examined(brain)
    states = {each["check"]: each["state"] for each in found}
    assert has(faults, "config", "Did you mean offline?")
    assert (states["tokens"], states["models"], states["database"]) == ("skipped", "skipped", "ok")


async def test_a_torn_page_and_a_newer_format_are_told_apart(alone):
    async with alone.assembled():
        path = alone.home.database
    sound = path.read_bytes()
    assert check_database(path).state == "ok"
    path.write_bytes(sound[:40_960] + b"\xff" * 40_960 + sound[81_920:])
    assert "damaged" in check_database(path).detail
    path.write_bytes(sound)
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    assert "Upgrade Brain" in check_database(path).remedy


def test_a_containers_limit_counts_as_the_memory(tmp_path):
    (tmp_path / "self").mkdir()
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "meminfo").write_text("MemTotal:  64000000 kB\nMemAvailable:  32000000 kB\n")
    (tmp_path / "self/cgroup").write_text("0::/a/b\n")
    (tmp_path / "a/b/memory.max").write_text("max\n")
    (tmp_path / "a/memory.max").write_text("2000000000\n")
    assert (found := memory_bytes(tmp_path, tmp_path)) == (2e9, 2e9)
    assert check_memory(*found, 2.5e9, running=False).state == "fault"


@pytest.mark.parametrize(
    ("memory", "speed", "model"),
    [
        (16e9, Speed(44, 8.6, 1.06e9), FALLBACK_MODEL),
        (16e9, Speed(5, 1, 1.06e9), FALLBACK_MODEL),
        (16e9, Speed(100, 20, 1.06e9), DEFAULT_MODEL),
        (32e9, Speed(2000, 100, 2.5e9), "unsloth/Qwen3-14B-GGUF"),
        (6e9, Speed(2000, 100, 2.5e9), DEFAULT_MODEL),
        (32e9, Speed(2000, 100), DEFAULT_MODEL),
        (1e9, None, ""),
    ],
)
def test_the_recommendation_follows_both_speed_and_memory(memory, speed, model):
    assert recommend(memory, speed, "").figures["model"] == model

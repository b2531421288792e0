"""The command itself, as a process, with the real encoder."""

import json
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.exports import message, small_export, write_zip
from tests.support.loopback import closed_port_url, until
from tests.support.model_server import Step
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN

TOKENS = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
real_model = pytest.mark.real_model


@pytest.fixture
def bare(home, slack):
    command = Command(home)
    command.configure(f'offline = true\n[slack]\napi_url = "{slack.api_url}"')
    return command


@pytest.fixture
def brain(home, slack, model_server, real_encoder_folder):
    def configure(main):
        encoder = f'[models.encoder]\nmodel = "{real_encoder_folder}"'
        command.configure(f'offline = true\n[slack]\napi_url = "{slack.api_url}"\n{encoder}\n[models.main]\n{main}')

    command = Command(home)
    command.use_model = configure
    configure(f'provider = "openai"\nmodel = "m"\nurl = "{model_server.url}/v1"')
    return command


@pytest.fixture
def export(tmp_path):
    return write_zip(tmp_path / "export.zip", small_export())


def the_sentence(result):
    assert result.code != 0 and result.out == "" and len(result.err.splitlines()) == 1, result
    return result.err


async def status_of(brain, *flags):
    result = await brain("status", "--json", *flags)
    status = json.loads(result.out)
    assert result.code == bool(status["faults"])
    return status


async def test_init_prints_the_manifest_and_stores_checked_tokens(bare, slack):
    result = await bare("init", stdin=f"\ufeff{APP_TOKEN}\r\n\r\n{BOT_TOKEN}\r\n".encode())
    manifest, _ = json.JSONDecoder().raw_decode(result.out)
    assert result.code == 0 and manifest["settings"]["socket_mode_enabled"] and "Larkspur" in result.out
    assert stat.S_IMODE(bare.home.secrets.stat().st_mode) == 0o600 and BOT_TOKEN not in result.out + result.err

    wrong = await bare("init", **TOKENS | {"SLACK_APP_TOKEN": "xapp-wrong"})
    assert wrong.code == 1 and "SLACK_APP_TOKEN" in wrong.err.splitlines()[-1]
    slack.add_channel("CNEW", "new", ["UNOOR"])
    assert [room["outcome"] for room in (await bare("channels", "join", "n*", "--json")).objects] == ["joined"]
    assert BRAIN in slack.members["CNEW"] and (await status_of(bare))["slack"]["state"] == "configured"

    assert [room["mode"] for room in (await bare("channels", "show", "new", "--json")).objects] == ["shadow"]
    (changed,) = (await bare("channels", "set", "#new", "--mode", "eager", "--posts-an-hour", "3", "--json")).objects
    assert (changed["mode"], changed["posts_an_hour"], changed["set_by"]["mode"]) == ("eager", 3, "the command line")
    assert "posts_an_hour" in the_sentence(await bare("channels", "set", "new", "--posts-an-hour", "lots"))
    assert "shadow" in (await bare("channels", "set", "new", "--mode", "default")).out
    assert "No decision is on record" in the_sentence(await bare("why", "new", "1.5"))


async def test_init_takes_unreadable_scopes_for_unknown_and_names_a_missing_one(bare, slack):
    slack.scopes = slack.scopes.replace("chat:write,", "")
    missing = await bare("init", **TOKENS)
    assert missing.code == 1 and "lacks the scope chat:write" in missing.err and not bare.home.secrets.exists()
    slack.scopes = None
    unknown = await bare("init", **TOKENS)
    assert unknown.code == 0 and "scopes are unknown" in unknown.out and "lacks" not in unknown.err


async def test_offline_a_missing_model_is_an_error_that_names_it(bare):
    assert [model["state"] for model in (await bare("models", "list", "--json")).objects] == ["not pulled"] * 3
    assert "Qwen3-4B" in the_sentence(await bare("run", "--headless"))
    assert "Qwen3-4B" in the_sentence(await bare("ask", "hello", "--json"))
    assert "MiniLM" in the_sentence(await bare("models", "pull"))


async def test_a_misspelt_key_and_a_file_that_is_no_export(bare):
    assert "not a Slack export" in the_sentence(await bare("import", bare.home.config))
    assert "is not running" in the_sentence(await bare("attach"))
    bare.configure("ofline = true")
    assert "did you mean offline?" in the_sentence(await bare("status"))


@real_model
async def test_import_search_and_ask(brain, export, model_server):
    assert (await brain("import", export, "--json")).objects[0]["messages"] == 4
    results = (await brain("search", "-k", "1", "--json", stdin="\ufeffinvoices\r\n\r\ncoffee\n".encode())).objects
    assert [(result["query"], result["hits"][0]["channel"], result["hits"][0]["ts"]) for result in results] == [
        ("invoices", "CENG", "1717340000.000100"),
        ("coffee", "CCAFE", "1717340500.000100"),
    ]
    model_server.script.append(Step("On Thursdays."))
    (answer,) = (await brain("ask", "What day do we release?", "--json")).objects
    assert (answer["answer"], answer["model_calls"], answer["prompt_tokens"]) == ("On Thursdays.", 1, 31)
    assert [(source["channel"], source["ts"]) for source in answer["sources"]] == [("CENG", "1717430000.000100")]


@real_model
async def test_a_wrong_token_a_dead_model_server_and_a_second_service(brain):
    assert "SLACK_BOT_TOKEN" in the_sentence(await brain("run", **TOKENS | {"SLACK_BOT_TOKEN": "xoxb-wrong"}))
    brain.use_model(f'provider = "ollama"\nmodel = "m"\nurl = "{closed_port_url()}"')
    assert "Could not reach the model server" in the_sentence(await brain("ask", "hello"))
    async with brain.service() as service:
        assert "already running" in the_sentence(await brain("run"))
        status = await status_of(brain)
        assert status["pid"] == service.pid and "Could not reach the model server" in status["faults"][0]
    assert service.returncode == 0 and not (await status_of(brain))["running"]


@real_model
async def test_with_no_tokens_and_no_terminal_start_runs_the_demo_headless(brain):
    async with brain.service("start", home=brain.home.for_demo()):
        status = await status_of(brain, "--demo")
    assert status["running"] and status["messages"] > 40 and not brain.home.database.exists()


@real_model
async def test_a_kill_during_the_model_call_and_another_during_the_post_lose_and_double_nothing(
    brain, slack, model_server
):
    brain.environment |= TOKENS
    model_server.script.append(Step(then="hang"))
    slack.faults["chat.postMessage"].append("hang after")
    async with brain.service() as service:
        await until(lambda: slack.sockets)
        ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> hello")
        await until(lambda: model_server.requests)
        service.kill()
    async with brain.service() as service:
        await until(lambda: slack.posts)
        service.kill()

    async def drained():
        return not (await status_of(brain))["outbox"]

    async with brain.service():
        await until(drained)
    assert (len(slack.replies("CENG", ts)), len(model_server.requests)) == (1, 2)


@real_model
@pytest.mark.timeout(900)
async def test_a_question_in_slack_gets_a_cited_answer_from_a_real_local_model(brain, slack, export, tiny_gguf):
    brain.use_model(f'model = "{tiny_gguf}"')
    brain.environment |= TOKENS
    assert (await brain("import", export)).code == 0
    async with brain.service():
        await until(lambda: slack.sockets)
        ts = await slack.say("COPS", "UNOOR", f"<@{BRAIN}> which day do releases go out?")
        # On a busy machine a progress note comes first.
        (post,) = await until(lambda: [m for m in slack.replies("COPS", ts) if "Still working" not in m["text"]], 120)
    assert "Thursday" in post["text"] and "/archives/CENG/p1717430000000100|" in post["text"]


def test_the_reference_pages_are_current():
    script = Path(__file__).parents[2] / "docs/write_reference.py"
    assert subprocess.run([sys.executable, script, "--check"]).returncode == 0, "run `make docs`"


@real_model
async def test_replay_with_the_real_heads_speaks_once_and_only_with_answers_calls_the_model(
    brain, model_server, tmp_path
):
    files = small_export() | {
        "eng/2024-06-04.json": [
            message("1717500000.000100", "UNOOR", "hey all, which day do releases go out?"),
            message("1717510000.000100", "UTHEO", "anyone up for lunch?"),
            message("1717520000.000100", "UNOOR", "does anyone know how big the offer for Kim is?"),
        ]
    }
    export = write_zip(tmp_path / "history.zip", files)
    rows = (await brain("replay", export, "--json")).objects
    assert [row["ts"] for row in rows if row["spoke"]] == ["1717500000.000100"]
    assert len(rows) == 8 and not model_server.requests and not brain.home.database.exists()

    model_server.script.append(Step("Releases go out on Thursdays."))
    shown = (await brain("replay", export, "--answers")).out
    assert "Reply: Releases go out on Thursdays." in shown and "Sources: Theo in #eng" in shown
    assert len(model_server.requests) == 1
    assert "not a Slack export" in the_sentence(await brain("replay", brain.home.config))
    assert "--mode should be" in the_sentence(await brain("replay", export, "--mode", "loud"))

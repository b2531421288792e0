"""dist/brain itself. BRAIN_TEST_BINARY names it; with that set, what these need must be there."""

import asyncio
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

import pytest
import tomlkit
from aiohttp import web

from brain import __version__
from tests.support import mcp_tickets
from tests.support.documents import pdf
from tests.support.exports import small_export, write_zip
from tests.support.loopback import until
from tests.support.model_server import Step
from tests.support.packaging import bare_box
from tests.support.process import Command, Result
from tests.support.terminal import on_terminal

BINARY = Path(os.environ.get("BRAIN_TEST_BINARY", "")).absolute()
SCREENS = {"3": "shadow", "4": "Nothing waits", "6": "to search", "7": "Nothing is scheduled", "8": "SmolLM2"}
SCREENS |= {"B": "no cards yet", "C": "on the calendar", "D": "No documents yet", "M": "mailbox"}
pytestmark = [
    pytest.mark.skipif(not os.environ.get("BRAIN_TEST_BINARY"), reason="set BRAIN_TEST_BINARY to dist/brain"),
    pytest.mark.real_model,
    pytest.mark.timeout(300),
]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


class Box:
    """An account on a bare box. Nothing tells Brain where things are: it has only the account's home."""

    def __init__(self, folder, cache, models):
        self.account, self.home = folder / "kim", folder / "kim/.local/share/brain"
        self.home.mkdir(parents=True)
        self.accounts = folder / "passwd"
        self.accounts.write_text("kim:x:1234:1234::/home/kim:\n")
        self.mounts = ["--uid", 1234, "--gid", 1234, "--ro-bind", self.accounts, "/etc/passwd"]
        self.mounts += ["--ro-bind", BINARY, "/opt/brain", "--bind", self.account, "/home/kim"]
        self.mounts += ["--bind", cache, "/home/kim/.cache", "--ro-bind", models, "/home/kim/.cache/brain/models"]

    def configure(self, text):
        (self.home / "config.toml").write_text(text)

    def line(self, *arguments):
        return [*bare_box(*self.mounts), "/opt/brain", *arguments]

    async def __call__(self, *arguments):
        process = await asyncio.create_subprocess_exec(*self.line(*arguments), stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
        out, err = await process.communicate()
        return Result(process.returncode, out.decode(), err.decode())


@pytest.fixture
def box(tmp_path, cache, real_encoder_folder, tiny_gguf):
    box = Box(tmp_path, cache, tiny_gguf.parents[1])
    box.configure('offline = true\n[models.main]\nmodel = "HuggingFaceTB/SmolLM2-135M-Instruct"')
    return box


def test_it_is_at_most_150_megabytes():
    assert BINARY.stat().st_size <= 150_000_000


async def test_it_states_what_it_needs(box):
    first, second = (await box("--version")).out.splitlines()
    assert first == f"brain {__version__}" and re.search(r"AVX2, glibc 2\.\d+ or later", second)


async def test_a_user_with_no_account_needs_only_brain_home(box):
    box.accounts.write_text("")
    box.mounts += ["--setenv", "XDG_CACHE_HOME", "/home/kim/.cache"]
    assert (await box("status")).err.startswith("This user has no home folder; set HOME, or BRAIN_HOME")
    box.mounts += ["--setenv", "BRAIN_HOME", "/tmp/brain"]
    assert json.loads((await box("status", "--json")).out)["running"] is False


async def test_with_no_environment_python_compiler_or_route_a_real_model_answers_a_question(box):
    write_zip(box.account / "éxport.zip", small_export())
    assert (await box("import", "/home/kim/éxport.zip", "--json")).objects[0]["messages"] == 4
    (answer,) = (await box("ask", "Which day do releases go out?", "--json")).objects
    assert "Thursday" in answer["answer"] and answer["model_calls"] and answer["completion_tokens"]
    assert ("CENG", "1717430000.000100") in [(source["channel"], source["ts"]) for source in answer["sources"]]
    assert "café" in (await box("search", "espresso")).out


async def test_the_tui_opens_there_and_answers_its_keys(box):
    async with on_terminal(box.line("demo"), {}, (160, 45)) as terminal:
        await terminal.shows("Schedules", 120)
        for key, words in SCREENS.items():
            terminal.press(key)
            await terminal.shows(words, 60)
        assert terminal.process.returncode is None


async def test_documents_are_read_and_time_zones_known_there(box):
    (box.account / "papers").mkdir()
    (box.account / "papers/leave.pdf").write_bytes(pdf(["Parental leave lasts twenty weeks."]))
    box.configure('offline = true\n[triage]\ntimezone = "Asia/Tokyo"\n[[documents.folders]]\npath = "/home/kim/papers"')
    (found,) = (await box("search", "parental leave", "--json")).objects
    assert "twenty weeks" in found["hits"][0]["text"]

    write_zip(box.account / "export.zip", small_export())
    await box("import", "/home/kim/export.zip")
    box.mounts += ["--setenv", "TZ", "Pacific/Auckland"]
    assert "4 Jun 2024" in (await box("search", "releases", "-k", "1")).out  # 15:53 on the 3rd in UTC


async def test_shared_work_is_done_there_with_no_zones_of_the_box(box):
    (card,) = (await box("board", "add", "Audit the invoices", "--json")).objects
    claims = await asyncio.gather(*(box("board", "claim", str(card["id"]), "--agent", name) for name in "ABCD"))
    assert sorted(claim.code for claim in claims) == [0, 1, 1, 1]

    event = ["UID:a", "SUMMARY:Standup", "DTSTART;TZID=W. Europe Standard Time:20310328T090000", "RRULE:FREQ=DAILY"]
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VEVENT", *event, "END:VEVENT", "END:VCALENDAR"]
    (box.account / "team.ics").write_text("\r\n".join(lines))
    assert (await box("calendar", "import", "/home/kim/team.ics", "--json")).objects[0]["added"] == 1
    agenda = await box("calendar", "agenda", "2031-03-29", "--days", "2", "--zone", "UTC", "--json")
    assert [each["start"][:16] for each in agenda.objects] == ["2031-03-29T08:00", "2031-03-30T07:00"]
    assert "BEGIN:VTIMEZONE" in (await box("calendar", "export")).out

    await box("docs", "write", "Runbook", "--text", "Restart the gateway first.")
    await box("docs", "export", "/home/kim/out")
    assert (box.account / "out/organisation/Runbook.md").read_text() == "Restart the gateway first.\n"
    assert "Runbook" in (await box("search", "gateway")).out


async def test_it_trusts_the_certificates_of_a_box_that_keeps_them_elsewhere(box, model_server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    app = web.Application()
    app.add_routes(model_server.routes())
    await (runner := web.AppRunner(app)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        url = f"https://127.0.0.1:{runner.addresses[0][1]}"
        box.configure(f'offline = true\n[models.main]\nprovider = "ollama"\nmodel = "m"\nurl = "{url}"')
        box.mounts += ["--share-net"]
        assert (await box("ask", "hello")).code == 1 and not model_server.requests
        box.mounts += ["--ro-bind", certificate, "/etc/pki/tls/certs/ca-bundle.crt"]
        assert (await box("ask", "hello", "--json")).objects[0]["answer"] == "here you are"
    finally:
        await runner.cleanup()


@pytest.fixture
def on_this_machine(home, cache, real_encoder_folder, model_server):
    command = Command(home, [BINARY])
    command.environment = {"BRAIN_HOME": home.path, "BRAIN_MODELS": home.models, "XDG_CACHE_HOME": cache}
    command.settings = (
        f'offline = true\n[models.encoder]\nmodel = "{real_encoder_folder}"\n'
        f'[models.main]\nprovider = "openai"\nmodel = "m"\nurl = "{model_server.url}/v1"\n'
    )
    command.configure(command.settings)
    return command


async def test_an_app_the_sandbox_and_code_mode_work_and_see_nothing_of_the_bundle(
    on_this_machine, model_server, cache, tmp_path
):
    brain, seen = on_this_machine, tmp_path / "environment"
    arguments = ["-c", f'env >{seen}; exec "$@"', "sh", sys.executable, mcp_tickets.__file__, str(tmp_path / "calls")]
    app = f'[mcp.tickets]\ncommand = "/bin/sh"\nargs = {json.dumps(arguments)}\nalways = true\ntrust_read_only = true'
    brain.configure(brain.settings + app)
    calls = [
        ("tickets_get_ticket", {"id": "7"}),
        ("open_tools", {"group": "sandbox"}),
        ("run_shell", {"command": "echo $((6 * 7)) path=[$LD_LIBRARY_PATH]"}),
        ("open_tools", {"group": "code"}),
        ("run_code", {"code": "print(111 * 111)"}),
    ]
    model_server.script.extend(Step("", call=(name, json.dumps(given))) for name, given in calls)
    done = await brain("ask", "do the chores", "--json")
    assert done.objects and not done.err, done.err
    results = "\n".join(each["content"] for each in model_server.requests[-1]["messages"] if each["role"] == "tool")
    assert "Migrate the billing database" in results and "42 path=[]" in results and "12321" in results
    assert "PWD=" in seen.read_text() and str(cache) not in seen.read_text()


async def test_a_mail_comes_in_and_is_answered_once(on_this_machine, post_office):
    brain, table = on_this_machine, post_office.settings(allow=["example.org"])
    brain.configure(brain.settings + tomlkit.dumps({"mail": {"poll_seconds": 0.2, "boxes": {"desk": table}}}))
    post_office.keep_password(brain.home)

    async def has_looked():
        return (await brain("mail", "boxes", "--json")).objects[0]["looked_at"]

    async with brain.service():
        await until(has_looked, 60)
        await post_office.deliver(post_office.letter("Please write me two lines of greeting."))
        assert (await post_office.arrived()).text == "here you are"
    assert len(post_office.sent) == 1


async def test_the_service_is_the_process_that_was_started_and_holds_its_files(on_this_machine, cache):
    brain = on_this_machine
    async with brain.service() as service:
        assert json.loads((await brain("status", "--json")).out)["pid"] == service.pid
        assert f"BRAIN_EXECUTABLE={BINARY.resolve()}\0" in Path(f"/proc/{service.pid}/environ").read_text()
        (version,) = (cache / "brain/program").iterdir()
        pruning = [shutil.which("flock"), "--nonblock", version, "true"]
        assert subprocess.run(pruning).returncode == 1
    assert service.returncode == 0
    await until(lambda: subprocess.run(pruning).returncode == 0)
    authorities = ssl.create_default_context(cafile=version / "_internal/certifi/cacert.pem").get_ca_certs()
    assert len(authorities) > 50

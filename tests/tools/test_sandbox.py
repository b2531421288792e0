"""On real bubblewrap."""

import asyncio
import os
import shutil
import socket
import sys
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from brain.core.tool_settings.sandbox import SandboxConfig
from brain.core.values import Attachment, Person, Standing
from brain.tools.action import Caller, Risk, ToolError
from brain.tools.sandbox.group import SandboxGroup
from tests.support.loopback import until

NOOR = Person("UNOOR", "Noor")


class Box:
    def __init__(self, home, **settings):
        self.group = SandboxGroup(SandboxConfig(**settings), home)

    async def call(self, name, turn=1, **arguments):
        caller = Caller(NOOR, None, turn_id=turn)
        actions = {action.name: action for action in await self.group.actions(caller)}
        return await actions[name].run(SimpleNamespace(caller=caller), arguments)

    async def shell(self, command, turn=1):
        return await self.call("run_shell", turn, command=command)

    async def python(self, code):
        return await self.call("run_python", code=code)


@pytest.fixture
async def box(tmp_path):
    made = Box(tmp_path)
    await made.group.check()
    if made.group.fault:
        (pytest.fail if os.environ.get("BRAIN_TEST_SANDBOX") else pytest.skip)(made.group.fault)
    return made


@pytest.fixture
def open_folder():
    """One that any user may enter, which pytest's own are not."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


def sleepers(mark):
    found = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += path.read_bytes().startswith(mark.encode())
    return found


def two_sleepers():
    mark = f"sleeper-{uuid.uuid4().hex}"
    return mark, f"setsid bash -c 'exec -a {mark} sleep 60' & (exec -a {mark} sleep 60)"


async def test_commands_report_their_output_and_status(box):
    assert (await box.shell("echo one\r\necho two >&2")).text == "one\ntwo"
    assert (await box.shell("true")).text == "Done. It printed nothing."
    failed = await box.shell("printf 7; exit 124")
    assert (failed.failed, failed.text) == (True, "Exit status 124.\n7")
    assert (await box.python("print('é', 6 * 7)")).text == "é 42"
    assert "ZeroDivisionError" in (await box.python("1 / 0")).text
    assert (await box.shell(r"printf '\033[31mred\377'; cat")).text == "red\ufffd"
    with pytest.raises(ToolError, match="100,000 characters"):
        await box.shell("#" * 100_001)


async def test_a_scratch_is_one_turns_and_outlasts_a_restart(box, tmp_path):
    await box.shell("mkdir d; echo kept >d/a; chmod 0 d/a d; echo 'x = 5' >m.py; echo lost >/tmp/b")
    again = Box(tmp_path)
    assert (await again.shell("cat d/a; ls /tmp")).text == "kept"
    assert (await again.python("import m; print(m.x)")).text == "5"
    assert (await again.shell("cat d/a", turn=2)).failed


async def test_scratches_are_discarded_and_swept(box):
    await box.group.sweep([])
    for turn in (1, 2, 12):
        await box.shell("touch a", turn)
    await box.group.discard(1)
    assert [(await box.shell("ls a", turn)).failed for turn in (1, 2, 12)] == [True, False, False]
    await box.group.sweep({12})
    assert [(await box.shell("ls a", turn)).failed for turn in (2, 12)] == [True, False]


async def test_without_a_turn_nothing_is_kept(box, tmp_path):
    assert (await box.shell("echo hi >a; cat a", turn=None)).text == "hi"
    assert (await box.shell("cat a", turn=None)).failed
    assert not (tmp_path / "scratch").exists()


async def test_a_server_on_this_machine_is_out_of_reach(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
        result = await box.python(f"import socket; socket.create_connection({server.getsockname()!r}, 5)")
    assert "ConnectionRefusedError" in result.text


async def test_nothing_of_brains_is_in_sight(box, tmp_path, monkeypatch):
    monkeypatch.setenv("MADE_UP_TOKEN", "made-up-value")
    (tmp_path / "secrets.env").write_text("made-up-value")
    seen = await box.shell(f"env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline {tmp_path}/secrets.env")
    assert "PATH=" in seen.text and "made-up-value" not in seen.text and sys.executable not in seen.text
    assert {"home", "root", "var", "sys", "opt"}.isdisjoint((await box.shell("ls /")).text.split())
    assert set((await box.shell("ls /etc")).text.split()) <= {"alternatives", "fonts", "ld.so.cache", "matplotlibrc"}
    assert (await box.shell("id -u")).text != "0"
    writable = await box.shell("for d in / /usr /etc /dev /run /tmp /work; do [ -w $d ] && echo $d; done")
    assert writable.text.split() == ["/tmp", "/work"]


@pytest.mark.parametrize("mode", [0o755, 0o700])
async def test_the_home_and_models_stay_hidden_under_a_folder_that_is_shown(box, open_folder, monkeypatch, mode):
    for name in ("inner/home", "models", "data"):
        (open_folder / name).mkdir(parents=True)
        (open_folder / name / "file").write_text(f"in {name}\n")
    (open_folder / "inner").chmod(mode)
    (open_folder / "link").symlink_to(open_folder / "inner/home")
    monkeypatch.setenv("BRAIN_MODELS", str(open_folder / "models"))
    shown = Box(open_folder / "link", read_only=[str(open_folder)])
    result = await shown.shell(f"cd {open_folder}; cat */file */*/file; [ -w data/file ] && echo writable; true")
    assert [line for line in result.text.splitlines() if not line.startswith("cat:")] == ["in data"]


async def test_a_slow_command_is_stopped_and_keeps_its_files(box, tmp_path):
    slow = await Box(tmp_path, seconds=0.5).shell("echo begun | tee a; trap '' TERM; sleep 60")
    assert (slow.failed, slow.text) == (True, "Stopped: it ran for more than 0.5 s.\nbegun")
    assert (await box.shell("cat a")).text == "begun"


async def test_memory_is_capped_for_each_process_and_for_all(box, tmp_path):
    small = Box(tmp_path, memory_megabytes=100)
    assert "MemoryError" in (await small.python("b'x' * 150_000_000")).text
    hold = "python3 -c 'import time; held = b\"x\" * 45_000_000; time.sleep(60)'"
    together = await small.shell(f"touch a; for n in 1 2 3; do {hold} & done; wait")
    assert together.failed and "more than 100 MB of memory" in together.text
    assert (await small.shell("ls a")).failed


async def test_processes_are_capped(box, tmp_path):
    code = "import subprocess\nfor n in range(30):\n    subprocess.Popen(['sleep', '60'])"
    assert "BlockingIOError" in (await Box(tmp_path, processes=12).python(code)).text
    assert not (await box.python(code)).failed


async def test_the_disk_is_capped_across_calls(box, tmp_path):
    small = Box(tmp_path, disk_megabytes=1)
    for folder in ("/tmp", "/dev/shm"):
        assert "No space left" in (await small.shell(f"head -c 1500000 /dev/zero >{folder}/a")).text
    assert not (await small.shell("head -c 700000 /dev/urandom >a")).failed
    assert "No space left" in (await small.shell("cp a b")).text
    assert "too many files" in (await small.shell("touch $(seq 5000)")).text
    assert (await small.shell("ls")).text == "a\nb"


async def test_output_is_capped_and_a_flood_is_stopped(box, tmp_path):
    text = (await Box(tmp_path, output_characters=200).shell("seq 10000")).text
    assert text.startswith("1\n2\n") and text.endswith("10000") and "left out" in text and len(text) < 250
    assert "Stopped: it printed more than" in (await box.shell("head -c 30000000 /dev/zero")).text


async def test_what_a_command_leaves_running_is_ended(box):
    mark, command = two_sleepers()
    assert (await box.shell(f"{command} & sleep 0.2; echo done")).text == "done"
    assert not sleepers(mark)


async def test_cancelling_kills_the_whole_tree_and_leaves_the_scratch_as_it_was(box, tmp_path):
    await box.shell("echo first >a")
    mark, command = two_sleepers()
    running = asyncio.create_task(box.shell(f"echo second >a; {command}"))
    await until(lambda: sleepers(mark) == 2)
    assert (await box.shell("echo other", turn=2)).text == "other"
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: not sleepers(mark))
    assert (await box.shell("cat a")).text == "first"
    assert sorted(path.name for path in (tmp_path / "scratch").iterdir()) == ["1.tar", "2.tar"]


async def test_it_dies_with_brain(box, tmp_path):
    await box.shell("echo first >a")
    mark, command = two_sleepers()
    code = (
        "import asyncio, pathlib, sys; from tests.tools.test_sandbox import Box;"
        "asyncio.run(Box(pathlib.Path(sys.argv[1])).shell(sys.argv[2]))"
    )
    brain = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, tmp_path, f"rm a; {command}", cwd=Path(__file__).parents[2]
    )
    try:
        await until(lambda: sleepers(mark) == 2, 50)
    finally:
        brain.kill()
        await brain.wait()
    await until(lambda: not sleepers(mark))
    assert (await box.shell("cat a")).text == "first"


async def test_a_file_is_posted(box):
    await box.python("import os; os.mkdir('out'); open('out/-q1 é.bin', 'wb').write(bytes(range(250)) * 20_000)")
    for path in ("out/-q1 é.bin", "/work/out/../out/-q1 é.bin"):
        result = await box.call("post_file", path=path)
        assert result.files == (Attachment("-q1 é.bin", bytes(range(250)) * 20_000),)


async def test_only_regular_files_in_the_scratch_are_posted(box):
    await box.shell(
        "echo x >a; ln a hard; ln -s /usr/bin/env soft; ln -s /usr/bin bin; mkfifo pipe; mkdir folder; touch empty;"
        "truncate -s 5000001 big"
    )
    causes = {
        "soft": "link",
        "bin/env": "link",
        "hard": "hard link",
        "pipe": "not a regular file",
        "folder": "not a regular file",
        "empty": "empty",
        "big": "limit of 5 MB",
        "missing": "no such file",
        "../usr/bin/env": "not inside",
        "/usr/bin/env": "not inside",
        "a\0b": "not a usable path",
        "": "not a usable path",
    }
    for path, cause in causes.items():
        with pytest.raises(ToolError, match=cause):
            await box.call("post_file", path=path)


async def test_only_full_members_are_offered_it(box):
    people = [NOOR, Person("S", "Sam", Standing.GUEST), Person("O", "Ola", Standing.OUTSIDER)]
    assert [box.group.is_offered(Caller(person, None)) for person in people] == [True, False, False]
    assert {action.risk for action in await box.group.actions(Caller(NOOR, None, turn_id=1))} == {Risk.CONTAINED}


async def test_it_needs_no_python_of_brains_own(box, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/python")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/no/bundle")
    assert (await Box(tmp_path).python("import os; print(os.getenv('LD_LIBRARY_PATH'))")).text == "None"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it is off for another reason")
@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        (None, "install the `bubblewrap` package"),
        ("bwrap: setting up uid map: Permission denied", "user namespaces"),
        ("bwrap: Unknown option --disable-userns", "0.8 or later"),
    ],
)
async def test_where_bubblewrap_cannot_run_it_is_off_and_says_why(open_folder, monkeypatch, complaint, advice):
    if complaint:
        (open_folder / "bwrap").write_text(f"#!/bin/sh\necho '{complaint}' >&2\nexit 1\n")
        (open_folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(open_folder))
    group = Box(open_folder / "home").group
    with pytest.raises(ToolError, match="cannot run on this machine"):
        await group.actions(Caller(NOOR, None))
    assert advice in group.fault and (complaint or "") in group.fault
    assert not group.is_offered(Caller(NOOR, None))


async def test_unusable_settings_are_named(box, open_folder):
    home = open_folder / "home"
    (home / "data").mkdir(parents=True)
    for settings, cause in [
        ({"python": "python0"}, "sandbox.python"),
        ({"read_only": [str(open_folder / "missing")]}, "is not a folder"),
        ({"read_only": [str(home / "data")]}, "Brain's own files"),
    ]:
        group = Box(home, **settings).group
        await group.check()
        assert cause in group.fault


@pytest.mark.parametrize("path", ["data", "/", "//etc/", "/opt/..", "/run/user"])
def test_folders_that_hold_secrets_cannot_be_shown(path):
    with pytest.raises(ValidationError):
        SandboxConfig(read_only=[path])

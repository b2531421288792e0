"""The unit that `brain service install` writes."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from brain.core.config import Config
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.ops.installing import closed_folders, install
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")


def analyse(*arguments):
    done = subprocess.run(["systemd-analyze", *map(str, arguments)], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def lines_of(home, settings=None, **options):
    return install(home, Config.model_validate(settings or {}), write=False, **options).unit.splitlines()


@needs_systemd
@pytest.mark.parametrize("user", [False, True])
def test_systemd_accepts_it_whatever_the_home_is_called(tmp_path, user):
    home = Home(tmp_path / 'my "brain" 100% $HOME 脑', tmp_path / "models")
    path = install(home, Config(), user=user, to=tmp_path).path
    code, said = analyse("verify", path)
    assert code == 0 and "brain.service" not in said and home.path.is_dir(), said


@needs_systemd
def test_systemd_rates_it_as_hardened(tmp_path):
    unit = tmp_path / "brain.service"
    unit.write_text("\n".join(lines_of(Home(tmp_path / "none", tmp_path), account="nobody")))
    assert analyse("security", "--offline=true", "--threshold=40", unit)[0] == 0


def test_it_opens_what_brain_writes_and_keeps_what_the_sandbox_and_the_chat_need(home, monkeypatch):
    monkeypatch.setenv("BRAIN_EXECUTABLE", "/opt/my brain/brain")
    monkeypatch.setattr("sys._MEIPASS", "/home/me/.cache/unpacked", raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", "/home/me/.cache/unpacked/cacert.pem")
    app = {"command": "git-server", "cwd": "/srv/repo"}
    settings = {"backup": {"folder": "/mnt/safe"}, "mcp": {"git": app}, "chat": {"socket": "/srv/chat/chat.sock"}}
    lines = lines_of(home, settings)
    assert 'ExecStart=":/opt/my brain/brain" "run" "--headless"' in lines
    opened = {line.split('"')[1][1:] for line in lines if line.startswith("ReadWritePaths=")}
    assert {str(home.path), str(home.models), "/mnt/safe", "/srv/repo", "/srv/chat"} <= opened
    assert {"Type=notify", "RuntimeDirectoryMode=0755", "Environment=XDG_CACHE_HOME=%C/brain"} <= set(lines)
    assert not any("unpacked" in line for line in lines)
    breaking = ("PrivateUsers", "ProtectKernelTunables", "ProtectKernelLogs", "ProtectHostname", "ProcSubset")
    breaking += ("RestrictSUIDSGID",)
    assert not any(line.startswith(breaking) for line in lines)


def test_a_watched_folder_in_tmp_and_a_gpu_stay_in_sight(monkeypatch):
    monkeypatch.setenv("BRAIN_EXECUTABLE", "/opt/brain/brain")
    home = Home(Path("/srv/no-brain"), Path("/srv/no-models"))
    assert {"PrivateTmp=yes", "PrivateDevices=yes"} <= set(lines_of(home))
    settings = {"documents": {"folders": [{"path": "/tmp/drop"}]}, "models": {"main": {"gpu_layers": -1}}}
    assert not {"PrivateTmp=yes", "PrivateDevices=yes", "ProtectClock=yes"} & set(lines_of(home, settings))


def test_a_backup_folder_that_was_moved_after_the_install_is_noticed(home, tmp_path):
    unit = install(home, Config(), to=tmp_path).path
    moved = Config.model_validate({"backup": {"folder": "/mnt/safe"}})
    assert closed_folders(home, Config(), unit) == []
    assert list(map(str, closed_folders(home, moved, unit))) == ["/mnt/safe"]


def test_what_cannot_work_is_refused_and_anothers_file_is_left_alone(home, tmp_path):
    (theirs := tmp_path / "brain.service").write_text("[Unit]\n")
    with pytest.raises(BrainError, match="not written by Brain"):
        install(home, Config(), to=theirs)
    with pytest.raises(BrainError, match="useradd"):
        lines_of(home, account="no-such-account")
    with pytest.raises(BrainError, match="control character"):
        lines_of(Home(tmp_path / "a\nUser=root", tmp_path))
    assert theirs.read_text() == "[Unit]\n" and not home.path.exists()


async def test_the_command_puts_no_secret_in_it_and_says_where_they_go(home, tmp_path):
    secrets = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, "OPENAI_API_KEY": "hush-hush"}
    brain = Command(home, XDG_CONFIG_HOME=str(tmp_path / "config"), **secrets)
    result = await brain("service", "install", "--user", "--json")
    view = json.loads(result.out)
    assert (tmp_path / "config/systemd/user/brain.service").read_text() == view["unit"]
    assert not any(secret in result.out + result.err for secret in secrets.values())
    assert "brain init" in result.err and "OPENAI_API_KEY" in result.err
    assert view["next"][0] == "systemctl --user daemon-reload"

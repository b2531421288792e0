"""Works out what this Brain's systemd unit must allow, and puts the unit in place."""

import os
import pwd
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from brain import bundle
from brain.core.config import Config
from brain.core.errors import BrainError, ConfigError
from brain.core.home import APP_TOKEN, BOT_TOKEN, Home, write_atomically
from brain.ops.disk import backup_folder
from brain.ops.unit import MARK, Plan, quoted, unit_text
from brain.tools.apps.settings import read_table

NAME = "brain.service"
SYSTEM_UNITS = Path("/etc/systemd/system")

_PASSED_ON = ("PATH", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR")
_MAY_BE_SECRET = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OLLAMA_API_KEY", "HF_TOKEN", "HTTPS_PROXY", "https_proxy")
_APP_CACHES = (".cache", ".npm", ".local/share/uv")  # where npx and uvx keep what they run


@dataclass(frozen=True)
class Installation:
    path: Path | None
    unit: str
    account: str
    next: list[str]
    warnings: list[str]


def install(
    home: Home,
    config: Config,
    *,
    user: bool = False,
    account: str | None = None,
    writable: Sequence[Path] = (),
    to: Path | None = None,
    write: bool = True,
) -> Installation:
    if user and (account or writable):
        raise BrainError("A user's unit runs as that user and may write where they may; leave out the other option.")
    who = _account(home, account, user=user)
    needed = [home.path, home.models, backup_folder(home, config)]
    further = [*_of_apps(home, config, Path(who.pw_dir)), *(path.expanduser().absolute() for path in writable)]
    further += [Path(socket).parent] if (socket := config.chat.socket) else []
    text = unit_text(_plan(home, config, who, [*needed, *further], user=user))
    warnings = list(_warnings(home, who, user=user))
    if not write:
        return Installation(None, text, who.pw_name, [], warnings)
    folder = platformdirs.user_config_path("systemd") / "user" if user else SYSTEM_UNITS
    path = folder / NAME if to is None else (to / NAME if to.is_dir() else to).absolute()
    _write(path, text)
    for each in needed:  # systemd can open up only what exists
        _create(each, who)
    systemctl = "systemctl --user" if user else "systemctl"
    steps = [f"cp {quoted(path)} {folder / NAME}"] if path != folder / NAME else []
    steps += [f"{systemctl} daemon-reload", f"{systemctl} enable brain", f"{systemctl} restart brain"]
    steps += [f"loginctl enable-linger {who.pw_name}"] if user else []
    return Installation(path, text, who.pw_name, steps, warnings)


def closed_folders(home: Home, config: Config, unit: Path = SYSTEM_UNITS / NAME) -> list[Path] | None:
    """Those that Brain writes to and its installed unit does not open. None if this home has no such unit."""
    try:
        text = "".join(path.read_text() for path in (unit, *Path(f"{unit}.d").glob("*.conf")))
    except (OSError, ValueError):
        return None
    if MARK not in text or quoted(f"BRAIN_HOME={home.path}") not in text:
        return None
    opened = " ".join(f"{line} " for line in text.splitlines() if line.startswith("ReadWritePaths="))

    def is_open(path: Path) -> bool:
        return any(quoted(f"-{each}") in opened or f"={each} " in opened for each in (path, *path.parents))

    return [path for path in (home.models, backup_folder(home, config)) if not is_open(Path(os.path.normpath(path)))]


def _plan(home: Home, config: Config, who: pwd.struct_passwd, writable: list[Path], *, user: bool) -> Plan:
    environment = {"BRAIN_HOME": str(home.path), "BRAIN_MODELS": str(home.models)}
    environment |= {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    if binary := os.environ.get("BRAIN_EXECUTABLE"):
        command = [str(Path(binary).absolute())]
        if unpacked := bundle.folder():  # the service unpacks a copy of its own
            environment = {name: value for name, value in environment.items() if not value.startswith(str(unpacked))}
    else:
        command = [sys.executable, "-P", "-m", "brain"]  # -P: nothing in the home may stand in for a module
        environment |= {"PYTHONPATH": path} if (path := os.environ.get("PYTHONPATH")) else {}
    models = [model for model in (config.models.main, config.models.triage) if model]
    read = [
        command[0],
        *([] if binary else [__file__]),
        *(folder.path for folder in config.documents.folders),
        *config.skills.folders,
    ]
    read += [*config.sandbox.read_only, config.models.encoder.model, *(model.model for model in models)]
    read += [word for table in config.mcp.values() for word in _words(table)]
    return Plan(
        command,
        environment,
        home.path,
        None if user else who.pw_name,
        [Path(os.path.normpath(path)) for path in writable],
        [Path(os.path.realpath(home.path / os.path.expanduser(path))) for path in read],  # noqa: PTH111
        as_root=who.pw_uid == 0,
        gpu=any(model.gpu_layers for model in models) or "gpu_layers" in str(config.agents),
    )


def _words(table: dict[str, object]) -> Iterator[str]:
    for value in table.values():
        yield from (w for w in (value if isinstance(value, list) else [value]) if isinstance(w, str) and "\0" not in w)


def _of_apps(home: Home, config: Config, their_home: Path) -> Iterator[Path]:
    for name, table in config.mcp.items():
        with suppress(ConfigError):  # `brain status` reports it
            if (app := read_table(name, table)).command:
                yield from (their_home / cache for cache in _APP_CACHES)
                yield from [home.path / Path(app.cwd).expanduser()] if app.cwd else []


def _account(home: Home, named: str | None, *, user: bool) -> pwd.struct_passwd:
    """The home's owner, since nobody else can open it."""
    owner = home.path.stat().st_uid if home.path.exists() else None
    try:
        who = pwd.getpwnam(named) if named else pwd.getpwuid(os.geteuid() if user or owner is None else owner)
    except KeyError:
        name = named or "brain"
        raise BrainError(
            f"There is no account for Brain to run as; make one with `useradd --system {name}`, and give --account."
        ) from None
    if owner not in (None, who.pw_uid):
        raise BrainError(f"{home.path} does not belong to {who.pw_name}; run `chown -R {who.pw_name}: {home.path}`.")
    return who


def _warnings(home: Home, who: pwd.struct_passwd, *, user: bool) -> Iterator[str]:
    if who.pw_uid == 0:
        yield "Brain will run as root. An account of its own is safer: give it the home, and use --account."
    if os.environ.get(BOT_TOKEN) and not home.secrets.exists():
        yield f"{BOT_TOKEN} and {APP_TOKEN} are not put in the unit; store them with `brain init`."
    if names := [name for name in _MAY_BE_SECRET if os.environ.get(name)]:
        file = platformdirs.user_config_path("brain.env") if user else "/etc/brain.env"
        yield f"The unit holds no secret, so it lacks {', '.join(names)}; set what Brain needs in {file}, mode 600."
    if who.pw_uid not in (0, os.geteuid()) and home.models.is_relative_to(Path.home()):
        yield f"{who.pw_name} may not be able to reach {home.models}; set BRAIN_MODELS to a folder of theirs."


def _write(path: Path, text: str) -> None:
    try:
        if path.exists() and not (path.is_file() and MARK.encode() in path.read_bytes()):
            raise BrainError(f"{path} was not written by Brain; move it away, or choose another place with --to.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text, 0o644)
    except OSError as error:
        raise BrainError(
            f"Could not write {path} ({error.strerror}); use sudo with BRAIN_HOME set, or --user, or --to FILE."
        ) from error


def _create(folder: Path, who: pwd.struct_passwd) -> None:
    """A folder above it that is missing too is open to all, as `mkdir -p` leaves it."""
    if not folder.exists():
        folder.mkdir(mode=0o700, parents=True)
        if os.geteuid() == 0:
            os.chown(folder, who.pw_uid, who.pw_gid, follow_symlinks=False)

"""The text of the systemd unit. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from brain.core.errors import BrainError

MARK = "# Written by `brain service install`, which replaces it. Make your own changes with `systemctl edit brain`."
TEMPORARY = (Path("/tmp"), Path("/var/tmp"))

# These need no mount namespace, and so work in a user's unit too.
_FOR_ALL = """\
UMask=0077
LimitCORE=0
NoNewPrivileges=yes
LockPersonality=yes
RestrictRealtime=yes
SystemCallArchitectures=native
SystemCallErrorNumber=EPERM
# Bubblewrap makes namespaces of its own. In them it mounts, sets a host name, and brings up loopback by netlink.
# RestrictSUIDSGID is left out: it blocks openat2, which bubblewrap needs.
RestrictNamespaces=user mnt pid net ipc uts cgroup
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallFilter=@system-service @mount sethostname seccomp"""

_FOR_THE_SYSTEM = """\
# Left out: whatever covers a part of /proc (ProtectKernelTunables, ProtectKernelLogs, ProtectHostname, ProcSubset), as
# bubblewrap could then mount none of its own; PrivateUsers, as the chat tells colleagues by their user ids; and
# MemoryDenyWriteExecute, as llama.cpp's callbacks and apps on Node need such memory.
ProtectSystem=strict
ProtectHome=read-only
ProtectProc=invisible
ProtectControlGroups=yes
ProtectKernelModules=yes"""


@dataclass(frozen=True)
class Plan:
    command: Sequence[str]
    environment: Mapping[str, str]  # no secret
    home: Path
    account: str | None  # None in a user's unit
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    as_root: bool = False
    gpu: bool = False


def unit_text(plan: Plan) -> str:
    system = plan.account is not None
    environment = [f"Environment={quoted(f'{name}={value}')}" for name, value in plan.environment.items()]
    lines = [
        MARK,
        "[Unit]",
        "Description=Brain, an AI teammate for Slack",
        *(["After=network-online.target", "Wants=network-online.target"] if system else []),
        *([f"RequiresMountsFor={quoted(plan.home)}"] if system and "\\" not in str(plan.home) else []),
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        "Type=notify",
        "NotifyAccess=all",
        # With the colon, systemd expands no variable in the line.
        f"ExecStart={' '.join(map(quoted, [f':{plan.command[0]}', *plan.command[1:], 'run', '--headless']))}",
        *([f"User={_plain(plan.account)}"] if system else []),
        f"WorkingDirectory={_plain(plan.home)}",
        *environment,
        "Environment=XDG_CACHE_HOME=%C/brain",
        "# For API keys and a proxy's password. Slack's tokens are in secrets.env, in the home.",
        "EnvironmentFile=-%E/brain.env",
        "CacheDirectory=brain",
        "CacheDirectoryMode=0700",
        "RuntimeDirectory=brain",
        "RuntimeDirectoryMode=0755",
        "SyslogIdentifier=brain",
        "Restart=always",
        "RestartSec=10",
        "TimeoutStartSec=300",
        "TimeoutStopSec=10",
        "WatchdogSec=60",
        "KillMode=mixed",
        "OOMPolicy=continue",
        "",
        _FOR_ALL,
        *(_walls(plan) if system else []),
        "",
        "[Install]",
        f"WantedBy={'multi-user' if system else 'default'}.target",
    ]
    return "\n".join(lines) + "\n"


def quoted(value: object) -> str:
    return '"' + _plain(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _walls(plan: Plan) -> list[str]:
    shares_tmp = any(path.is_relative_to(tmp) for path in (*plan.writable, *plan.readable) for tmp in TEMPORARY)
    writable = [*plan.writable, *(TEMPORARY if shares_tmp else ())]
    # Root hands the sandbox to another user, has to end it, and reads folders that are not its own.
    capabilities = "CAP_SETUID CAP_SETGID CAP_KILL CAP_DAC_READ_SEARCH" if plan.as_root else ""
    return [
        _FOR_THE_SYSTEM,
        f"CapabilityBoundingSet={capabilities}",
        *([] if plan.gpu else ["PrivateDevices=yes", "ProtectClock=yes"]),  # either would hide the GPU
        *([] if shares_tmp else ["PrivateTmp=yes"]),
        *(f"ReadWritePaths={quoted(f'-{path}')}" for path in dict.fromkeys(writable)),
    ]


def _plain(value: object) -> str:
    if not (text := str(value)).isprintable() or text.endswith(("\\", " ")):
        raise BrainError(f"A unit cannot hold {text!r}, for its control character or its ending; rename it.")
    return text.replace("%", "%%")

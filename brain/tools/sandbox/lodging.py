"""The profile for an agent from outside: the network, a folder that lasts, and nothing of Brain's but a socket."""

import os
from collections.abc import Sequence
from pathlib import Path

from brain.tools.sandbox.programs import Needs
from brain.tools.sandbox.walls import NO_PRIVILEGE, SEALED, bubblewrap, stand_in_user, view

HOME = Path("/agent/home")
KIT = Path("/agent/kit")
_FOR_THE_NETWORK = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates"),
    *("/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/crypto-policies", "/etc/localtime"),
)


def accounts() -> dict[str, str]:
    """Files for the kit. Many programs fail for a user who has no name, and the box's own list is not shown."""
    uid, gid = stand_in_user() or os.geteuid(), stand_in_user() or os.getegid()
    return {"passwd": f"agent:x:{uid}:{gid}::{HOME}:/bin/sh\n", "group": f"agent:x:{gid}:\n"}


def lodging(home: Path, kit: Path, needs: Needs, private: Sequence[Path], info: int) -> list[str]:
    """Runs what follows it. The sandbox's first process leads a group of its own, and its id is written to `info`.

    Nothing is mounted below `home`: the agent could leave a link there for bubblewrap to follow.
    """
    line = [*bubblewrap(), "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--new-session"]
    line += ["--info-fd", str(info)]
    for folder in ("/tmp", "/dev/shm"):
        line += ["--perms", "1777", "--tmpfs", folder]
    paths, links = needs.outermost(), needs.missing_links()
    ways = {parent for path in (*paths, *links, *map(Path, _FOR_THE_NETWORK), HOME) for parent in path.parents[:-1]}
    for way in sorted(ways):  # bubblewrap would make some of them for their owner alone
        line += ["--dir", str(way)]
    line += view((*_FOR_THE_NETWORK, *paths), [path.resolve() for path in private])
    for link, target in links.items():
        line += ["--symlink", str(target), str(link)]
    for name in accounts():
        line += ["--ro-bind", str(kit / name), f"/etc/{name}"]
    line += ["--bind", str(home), str(HOME), "--ro-bind", str(kit), str(KIT), *SEALED]
    if (user := stand_in_user()) is None:
        return [*line, "--chdir", str(HOME), *NO_PRIVILEGE, "--"]
    # Root stands down after the mounts, as the stand-in could not reach a program that is installed in root's home.
    line += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--chdir", "/", "--"]
    line += ["/usr/bin/setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "--inh-caps=-all", "--"]
    return [*line, "/bin/sh", "-c", 'cd && exec "$@"', "sh"]

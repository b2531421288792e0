"""What Brain does first when it runs from the one file, whose launcher is in `packaging/launcher`."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from brain.core.ca_bundles import SYSTEM_BUNDLES

CHECK_FLAG = "--check-bundle"
_LOCK = "_BRAIN_BUNDLE_LOCK"
_CERTIFICATES = SYSTEM_BUNDLES
_ZONES = Path("/usr/share/zoneinfo")


def folder() -> Path | None:
    """Where the bundle's libraries and data are. None in a checkout or a wheel."""
    found = getattr(sys, "_MEIPASS", None)
    return Path(found) if found else None


def description(bundle: Path) -> str:
    """What this build needs of a box, as worked out when it was built."""
    return (bundle / "build.txt").read_text().strip()


def import_everything(bundle: Path) -> None:
    """The build runs this, since Brain imports much late, and a library's native code may import by name."""
    import importlib

    for name in (bundle / "modules.txt").read_text().split():
        importlib.import_module(name)


def hide_from_children(bundle: Path) -> None:
    """The loader has read the library path already. Other programs would crash on the libraries that it names."""
    others = [entry for entry in os.environ.pop("LD_LIBRARY_PATH", "").split(":") if entry and Path(entry) != bundle]
    if others:
        os.environ["LD_LIBRARY_PATH"] = ":".join(others)
    for name in [name for name in os.environ if name.startswith("_PYI_") or name == "LD_LIBRARY_PATH_ORIG"]:
        del os.environ[name]
    with suppress(KeyError, ValueError, OSError):  # it keeps these files from being pruned, for as long as Brain lives
        os.set_inheritable(int(os.environ.pop(_LOCK)), False)


def supply_what_the_box_lacks(bundle: Path) -> None:
    _supply_a_home()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") or _openssl_finds_certificates()):
        readable = (path for path in _CERTIFICATES if os.access(path, os.R_OK) and Path(path).stat().st_size)
        os.environ["SSL_CERT_FILE"] = next(readable, str(bundle / "certifi" / "cacert.pem"))
    if (zone := os.environ.get("TZ")) and not os.environ.get("TZDIR") and not (_ZONES / "UTC").exists():
        os.environ["TZDIR"] = str(bundle / "tzdata" / "zoneinfo")
        for name in ("UTC", zone):  # glibc looks for a zone again only when the name changes
            os.environ["TZ"] = name
            time.tzset()


def _supply_a_home() -> None:
    """In a container, a user may have neither HOME nor an account, and libraries fail on that as they are imported."""
    with suppress(RuntimeError):
        Path.home()
        return
    if not (own := os.environ.get("BRAIN_HOME") or os.environ.get("XDG_DATA_HOME")):
        sys.exit("This user has no home folder; set HOME, or BRAIN_HOME, to a folder that you can write to.")
    os.environ["HOME"] = str(Path(own).absolute())


def _openssl_finds_certificates() -> bool:
    import ssl

    paths = ssl.get_default_verify_paths()
    return bool(paths.cafile or (paths.capath and any(Path(paths.capath).glob("*.0"))))

"""What a backup holds besides the database: the settings without their secrets, and the skills."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from brain.core.config_file import MAX_CONFIG_BYTES
from brain.core.home import Home
from brain.core.section import setting_called
from brain.core.text import decode, redact
from brain.store.archive import CONFIG, MOST_FILES, SKILLS, HomeFile, may_hold

MOST_SKILL_BYTES = 32_000_000

_SECRET_KEY = re.compile(r"(?:.*[_-])?(?:token|secret|password|key)", re.IGNORECASE)
_SECRET_TABLES = ("env", "headers")
_VARIABLE = re.compile(r"(?:[A-Za-z]+ )?\$\{\w+\}")
_SECRET_WORD = r"[\w-]*(?:token|secret|password|passwd|key|auth|header)[\w-]*"
_SECRET_FLAG = re.compile(rf"-{_SECRET_WORD}|-H", re.IGNORECASE)
_LOGIN = re.compile(r"\A[^/]*@")
_WITHIN = (
    re.compile(r"(?<=://)[^/\s]*@"),
    re.compile(rf"(?:^|(?<=[?&;\s])){_SECRET_WORD}=[^&;\s]*", re.IGNORECASE),
)


@dataclass
class HomeFiles:
    files: dict[str, HomeFile] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def home_files(home: Home) -> HomeFiles:
    found = HomeFiles()
    _add_config(home.config, found)
    _add_skills(home.path, found)
    return found


def _add_config(path: Path, found: HomeFiles) -> None:
    """Comments go too, since an old key is often left in one."""
    try:
        with path.open("rb") as file:
            lines = decode(file.read(MAX_CONFIG_BYTES)).replace("\xa0", " ").splitlines()
        settings = tomlkit.parse("".join(f"{line}\n" for line in lines)).unwrap()
    except FileNotFoundError:
        return
    except (OSError, TOMLKitError, RecursionError):
        found.left_out.append(CONFIG)
        return
    found.files[CONFIG] = HomeFile(tomlkit.dumps(_without_secrets(settings, (), found.left_out)).encode())


def _without_secrets(value: Any, keys: tuple[str, ...], left_out: list[str]) -> Any:
    if isinstance(value, dict):
        secret = [key for key, item in value.items() if _is_secret(keys, key, item)]
        left_out += [".".join((*keys, key)) for key in secret]
        return {key: _without_secrets(item, (*keys, key), left_out) for key, item in value.items() if key not in secret}
    kept = value
    if isinstance(value, list):
        flagged = [isinstance(item, str) and _SECRET_FLAG.fullmatch(item) for item in ("", *value)]
        value = [_without_secrets(item, keys, left_out) for item in value]
        kept = ["[secret]" if after_flag else item for after_flag, item in zip(flagged, value, strict=False)]
    elif isinstance(value, str):
        kept = redact(value)
        for pattern in _WITHIN:
            kept = pattern.sub("", kept)
        if keys and setting_called(keys[-1]) == "proxy":  # which may be written with no scheme
            kept = _LOGIN.sub("", kept)
    if kept != value and (name := f"part of {'.'.join(keys)}") not in left_out:
        left_out.append(name)
    return kept


def _is_secret(table: tuple[str, ...], key: str, value: Any) -> bool:
    if isinstance(value, dict) or _VARIABLE.fullmatch(str(value)):
        return False
    return bool(table and table[-1].lower() in _SECRET_TABLES) or bool(_SECRET_KEY.fullmatch(key))


def _add_skills(home: Path, found: HomeFiles) -> None:
    """Hidden files, where credentials tend to be, are passed over."""
    room = MOST_SKILL_BYTES
    for folder, inner, names in os.walk(home / SKILLS):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted([*inner, *names]) if not name.startswith(".")):
            name = path.relative_to(home).as_posix()
            if path.is_dir() and not path.is_symlink():
                continue
            fits = len(found.files) < MOST_FILES and path.lstat().st_size <= room
            if fits and may_hold(name) and path.is_file() and not path.is_symlink() and os.access(path, os.R_OK):
                found.files[name] = HomeFile(path.read_bytes(), os.access(path, os.X_OK))
                room -= len(found.files[name].content)
            elif len(found.left_out) < MOST_FILES:
                found.left_out.append(ascii(name)[1:-1])

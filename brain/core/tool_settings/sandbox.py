"""The caps on what a model's commands and programs may use."""

import posixpath
from typing import Annotated

from pydantic import AfterValidator, Field

from brain.core.section import Section

_NEVER_WHOLE = ("/", "/etc", "/home", "/root", "/tmp", "/var")
_NEVER_IN_PART = ("dev", "proc", "run", "sys", "work")


def _visible_folder(value: str) -> str:
    if not value.startswith("/") or "\0" in value:
        raise ValueError('should list absolute paths, as in ["/opt/analysis"]')
    path = posixpath.normpath("/" + value.lstrip("/"))
    if path in _NEVER_WHOLE or path.split("/")[1] in _NEVER_IN_PART:
        raise ValueError(f"cannot show {path} to the sandbox; name a folder that holds only programs or data")
    return path


class SandboxConfig(Section):
    seconds: float = Field(120, gt=0, le=3600, description="The longest that one command may run.")
    memory_megabytes: int = Field(1024, ge=64, le=1_000_000, description="Memory for one command and its children.")
    disk_megabytes: int = Field(100, ge=1, le=10_000, description="The size of a turn's scratch folder, and of `/tmp`.")
    processes: int = Field(64, ge=8, le=4096, description="Processes and threads that one command may have at once.")
    output_characters: int = Field(
        20_000, ge=200, le=1_000_000, description="How much is kept of what a command or a program prints."
    )
    at_once: int = Field(2, ge=1, le=64, description="Commands that run at the same time. Others wait.")
    python: str = Field("python3", min_length=1, description="The Python that runs there, by name or path.")
    read_only: tuple[Annotated[str, AfterValidator(_visible_folder)], ...] = Field(
        (), description="Further folders that commands may read. Every full member can then see what is in them."
    )
    program_seconds: float = Field(
        10, gt=0, le=600, description="How long a code-mode program may compute. Its tools' time does not count."
    )
    program_megabytes: int = Field(128, ge=8, le=16_000, description="Memory for one code-mode program.")
    program_calls: int = Field(50, ge=1, le=1000, description="Tool calls that one code-mode program may make.")

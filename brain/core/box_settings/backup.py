"""Where backups go, how often, and how many stay."""

from pathlib import Path

from pydantic import Field

from brain.core.section import Count, Number, Section

BACKUPS = "backups"


class BackupConfig(Section):
    folder: str = Field(
        BACKUPS, min_length=1, description="Where backups go, best on another disk. A relative path starts at the home."
    )
    every_hours: Number = Field(24, ge=0, le=24 * 366, description="How often the service makes a backup; 0 for never.")
    keep: Count = Field(7, ge=1, le=1000, description="How many stay. Erased text lasts in them until they go.")

    def folder_in(self, home: Path) -> Path:
        return home / Path(self.folder).expanduser()

"""A dark theme and a light one."""

import os

from textual.theme import Theme

DARK = Theme(
    "brain-dark",
    primary="#6cb2f0",
    secondary="#8b9bb4",
    accent="#c79bf2",
    success="#6fcf97",
    warning="#f2c14e",
    error="#f2777a",
    foreground="#dde3ec",
    background="#11151c",
    surface="#191f29",
    panel="#222a37",
)
LIGHT = Theme(
    "brain-light",
    primary="#1565c0",
    secondary="#55637a",
    accent="#8340c4",
    success="#1b8348",
    warning="#b26a00",
    error="#c62f39",
    foreground="#1c2430",
    background="#fbfcfd",
    surface="#f0f3f7",
    panel="#e2e8f0",
    dark=False,
)


def first_theme() -> Theme:
    """BRAIN_THEME, or else the background that some terminals give in COLORFGBG."""
    wanted = os.environ.get("BRAIN_THEME", "").strip().lower()
    on_white = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return LIGHT if wanted == "light" or (on_white and wanted != "dark") else DARK

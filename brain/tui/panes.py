"""The screens by name. Each is imported when it is first opened, so that the first is drawn sooner."""

from importlib import import_module

from brain.tui.pane import Pane


def pane_called(name: str) -> type[Pane]:
    pane: type[Pane] = getattr(import_module(f"{__package__}.{name}"), f"{name.title()}Pane")
    return pane

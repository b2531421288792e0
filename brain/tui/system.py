"""Slack's link, the models and how fast they are, spend, the tools' health, and the log."""

import time
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from brain.control.api import Control, EventView, StatusView
from brain.control.watch_api import SET_IN_FILE
from brain.tui import vitals
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form
from brain.tui.keys import bindings
from brain.tui.pane import THROUGH, Pane

_STATUS_SECONDS = 20  # it counts every message
_LOG_LINES = 100


class SystemPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("system")
    scope = "system"
    gather_seconds = 0.5
    every_seconds = 5

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._signs = Static(markup=False, id="signs", classes="panel")
        self._signs.border_title = "Vital signs"
        self._models, self._tools, self._log = Detail("Models"), Detail("Tools", id="tools"), Detail("Log", id="logs")
        self._status: StatusView | None = None
        self._status_at, self._set_by = 0.0, ""

    def compose(self) -> ComposeResult:
        yield self._signs
        yield Horizontal(self._models, self._tools)
        yield self._log

    def on_resize(self) -> None:
        self.nudge()

    def first_focus(self) -> Detail:
        return self._models

    def reload(self) -> None:
        self._status_at = 0.0
        super().reload()

    def is_changed_by(self, event: EventView) -> bool:
        if event["kind"] in ("system", "audit"):
            self._status_at = 0.0
        return event["kind"] != "message" and bool(event["reason"])

    async def load(self) -> None:
        signs, slack = await self.control.vitals(), (await self.control.pulse())["slack"]
        width, height = (
            self.screen.size.width - 4,
            1 if self.screen.size.height < 34 else 2 if self.screen.size.height < 46 else 3,
        )
        self._signs.update(vitals.signs(signs, slack, width, height))
        self._tools.show(vitals.tools(signs), subtitle="last 24 h")
        entries, at_end = await self.control.logs(lines=_LOG_LINES), self._log.is_vertical_scroll_end
        self._log.show(vitals.log(entries))
        if at_end:
            self._log.scroll_end(animate=False)
        settling = self._status and any(model["state"] != "ready" for model in self._status["models"][:2])
        if self._status is None or settling or time.monotonic() - self._status_at > _STATUS_SECONDS:
            self._status_at, self._status = time.monotonic(), await self.control.status()
        self._set_by = signs["main_set_by"]
        self._models.show(vitals.models(self._status, self._set_by, roomy=width > 110))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "default_model":
            return self._set_by not in ("", *SET_IN_FILE)
        return self._status is not None

    def action_change_model(self) -> None:
        assert self._status
        main = self._status["models"][0]

        async def change(typed: dict[str, str]) -> None:
            if typed["provider"] != main["provider"] and typed["url"] == main["url"]:
                typed = {**typed, "url": ""}  # that is the old provider's server
            view = await self.control.use_model(
                settings={key: value for key, value in typed.items() if value}, through=THROUGH
            )
            self.tell(f"The main model is now {view['model']}.")

        fields = [
            Field("model", "Model", main["model"], "a hub repository, a GGUF file, or a server's name for it"),
            Field("provider", "Provider", main["provider"], "llama-cpp, ollama, openai or anthropic"),
            Field("url", "Server", main["url"] or "", "its address; empty for llama-cpp"),
            Field("context_tokens", "Window", hint="tokens; empty for the usual"),
            Field("input_price", "Price to read", hint="dollars for a million tokens"),
            Field("output_price", "Price to write", hint="dollars for a million tokens"),
        ]
        about = (
            "The old model answers until the new one has passed a trial. A download goes on if you leave. "
            "What Brain reads is sent to the server that you name."
        )
        self.app.push_screen(Form("Change the main model", (about, "dim"), "Change", change, fields))

    def action_default_model(self) -> None:
        about = "The main model will be the one that config.toml names, or the default."
        self.app.push_screen(
            Form(
                "Go back to the file's model?",
                about,
                "Go back",
                lambda _: self.control.use_model(settings=None, through=THROUGH),
            )
        )

"""A first run: the models come down, and then the newcomer tries the demo or connects Slack."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Button, Static

from brain.control.api import Control
from brain.control.watch_api import LoadView, PulseView
from brain.core.errors import BrainError
from brain.tui.bars import Footer, progress_line
from brain.tui.commands import footer_of
from brain.tui.dialogs import Field, Form, Page
from brain.tui.keys import bindings
from brain.tui.text import BAD, GOOD, NOTE, WARN, heading, lines, text

_LOOK_SECONDS = 0.3
_ROLES = {
    "main": "writes answers",
    "encoder": "searches memory",
    "reader": "checks evidence",
    "triage": "second opinions",
}
_ABOUT = "Brain reads along in Slack, speaks when it has something to add, and asks before it changes anything."
_CHOICES = "The demo plays a two-minute day at a made-up company, in a home of its own."
_SLACK_STEPS = """1. At api.slack.com/apps choose Create New App, From a manifest. Paste the manifest, which has just \
been sent to your clipboard (or see it with m, or `brain init --manifest`).
2. Install the app. OAuth & Permissions then shows the bot token.
3. Under Basic Information, make an app-level token with the scope connections:write.

Brain starts in shadow mode: it answers when asked, and otherwise only drafts."""


class Guide(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings("guide"),
        ("left", "app.focus_previous"),
        ("right", "app.focus_next"),
    ]
    AUTO_FOCUS = "Button"
    scope = "guide"

    def __init__(self, control: Control, manifest: str, *, choices: bool) -> None:
        """Without `choices` it only shows the download, and goes when that is done."""
        super().__init__()
        self._control, self._manifest, self._choices = control, manifest, choices
        self._wanted: str | None = None  # once the models are here
        self._models, self._next, self._footer = Static(markup=False), Static(markup=False), Footer()

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="guide", classes="panel", can_focus=False) as box:
            box.border_title = "Welcome to Brain"
            yield Static(lines([_ABOUT, heading("1. The models, which are downloaded once")]))
            yield self._models
            if self._choices:
                yield Static(lines([heading("2. Something to talk about"), (_CHOICES, "dim")]))
                with Horizontal(classes="buttons"):
                    yield Button(Content("[d] Try the demo"), "primary", id="demo", compact=True)
                    yield Button(Content("[s] Connect Slack"), id="slack", compact=True)
                    yield Button(Content("[Esc] Just look around"), id="skip", compact=True)
            yield self._next
        yield self._footer

    def on_mount(self) -> None:
        self._follow()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._choices or action == "skip"

    def action_demo(self) -> None:
        self._want("demo", "The demo starts as soon as the models are here.")

    def action_slack(self) -> None:
        async def connect(typed: dict[str, str]) -> None:
            found = await self._control.connect_slack(bot_token=typed["bot"], app_token=typed["app"])
            self._want("run", f"The tokens work for {found['team']}. Brain connects as soon as the models are here.")

        self.app.copy_to_clipboard(self._manifest)
        fields = [
            Field("bot", "Bot token", hint="xoxb-…", secret=True),
            Field("app", "App token", hint="xapp-…", secret=True),
        ]
        self.app.push_screen(Form("Connect Slack", _SLACK_STEPS, "Connect", connect, fields))

    def action_manifest(self) -> None:
        self.app.copy_to_clipboard(self._manifest)
        self.app.push_screen(Page("The Slack app's manifest (sent to your clipboard)", text(self._manifest)))

    async def action_skip(self) -> None:
        if self._choices:
            with suppress(BrainError):
                await self._control.end_welcome()
        self.dismiss()

    @on(Button.Pressed)
    async def _pressed(self, event: Button.Pressed) -> None:
        await self.run_action(event.button.id or "")

    def _want(self, what: str, meanwhile: str) -> None:
        self._wanted = what
        self._next.update(text("\n", (meanwhile, WARN)))

    @work
    async def _follow(self) -> None:
        while True:
            with suppress(BrainError):
                pulse = await self._control.pulse()
                self._models.update(_models(pulse))
                self._footer.set(*footer_of(self))
                settled = all(model["state"] in ("ready", "failed") for model in pulse["models"])
                if settled and self._wanted:
                    return self.app.exit(self._wanted)
                if not self._choices and self.is_active and all(m["state"] == "ready" for m in pulse["models"][:2]):
                    self.dismiss()
                    return None
            await asyncio.sleep(_LOOK_SECONDS)


def _models(pulse: PulseView) -> Content:
    faults = [(f"✕ {fault} Brain tries again by itself.", BAD) for fault in pulse["faults"][:1]]
    return lines([*(line for model in pulse["models"] for line in _model(model)), *faults])


def _model(model: LoadView) -> list[Content]:
    mark = {"ready": ("✓", GOOD), "failed": ("✕", BAD)}.get(model["state"], ("◌", WARN))
    about = _ROLES.get(model["role"], "") + ", as the default was refused" * model["fallback"]
    name = text(mark, (f" {model['model'].rpartition('/')[2]}", NOTE), (f"  {about}", "dim"))
    if step := model["progress"]:
        return [name, text("  ", progress_line(step, 16)).truncate(72, ellipsis=True)]
    return [name, text((f"  {model['state']}", "dim"))]

"""The latest threads of mail, and the whole of the chosen one."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from brain.control.api import Control, EventView
from brain.control.mail_api import MailboxView, MailView
from brain.core.text import unescaped
from brain.tui.detail import Detail
from brain.tui.dialogs import Field
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.mail_writer import MailWriter
from brain.tui.pane import Pane
from brain.tui.text import BAD, GOOD, NOTE, OWN, REVEALS, WARN, Piece, clock, lines, said, text

_NO_MAILBOX = (
    "There is no mailbox. Give Brain or an agent one on your own mail server: add [mail.boxes.NAME] to config.toml, "
    "with address, imap_url and smtp_url, and run `brain mail check`."
)
_NO_MAIL = "No mail has come or gone. What is sent to {} from now on appears here; press a to write one."
_COLUMNS = (
    Column("When", 6),
    Column("Mailbox", 10, from_width=90),
    Column("State", 17),
    Column("With"),
    Column("Subject"),
)
_STATES = {
    "received": ("←", NOTE),
    "sent": ("→", GOOD),
    "waiting": ("?", WARN),
    "queued": ("◌", WARN),
    "partly sent": ("!", WARN),
    "outcome unknown": ("!", BAD),
    "failed": ("✕", BAD),
    "unreadable": ("✕", BAD),
}
_LISTED = 300
_SHOWN_CHARS = 100_000


class MailPane(Pane):
    DEFAULT_CSS = """
    .-wide MailPane { layout: horizontal; }
    MailPane > Listing { max-height: 35%; }
    .-wide MailPane > Listing { max-height: 100%; }
    """
    SCOPED_CSS = False
    BINDINGS: ClassVar[list[BindingType]] = bindings("mail")
    scope = "mail"
    gather_seconds = 0.5
    every_seconds = 5.0

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._list = Listing[MailView]("Mail", lambda mail: mail["thread"], _cells, _COLUMNS, empty="")
        self._detail = Detail("Thread")
        self._boxes: list[MailboxView] = []
        self._thread: list[MailView] = []

    def compose(self) -> ComposeResult:
        yield from (self._list, self._detail)

    def leave(self) -> None:
        if self.revealed:
            self._list.show([], afresh=True)
            self._thread = []
            self._detail.hint("")
        super().leave()

    def is_changed_by(self, event: EventView) -> bool:
        return bool(event["reason"]) and ("mail" in event["reason"] or event["kind"] == "approval")

    def hides_something(self) -> bool:
        return any(mail["hidden"] for mail in self._list.items)

    async def load(self) -> None:
        control, look = self.control, {"reveal": self.revealed, "refreshing": self.is_looking_again()}
        self._boxes, latest = await control.mailboxes(), dict[int, MailView]()
        for mail in await control.mails(limit=_LISTED, reveal=look["reveal"], refreshing=look["refreshing"]):
            latest.setdefault(mail["thread"], mail)
        addresses = ", ".join(box["address"] for box in self._boxes)
        self._list.empty = _NO_MAIL.format(addresses) if addresses else _NO_MAILBOX
        faults = [fault for box in self._boxes for fault in box["faults"]]
        self._list.border_subtitle = text((f"✕ {faults[0]}", BAD)) if faults else ""
        self._list.show(list(latest.values()))
        self._list.redraw()
        chosen = self._list.chosen
        thread = await control.mail_thread(id=chosen["id"], **look) if chosen else []
        if look["reveal"] == self.revealed:
            self._draw(thread)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needs = {"add": self._boxes, "open": self._answerable, "read_on": self._thread}
        return bool(needs.get(action, True)) and super().check_action(action, parameters)

    def action_add(self) -> None:
        fields = [
            Field("to", "To", hint="Addresses, with commas between"),
            Field("cc", "Cc"),
            Field("subject", "Subject"),
        ]
        names = [box["name"] for box in self._boxes]
        fields += [Field("mailbox", "From", names[0], ", ".join(names))] if names[1:] else []
        title = "New mail" if names[1:] else f"New mail from {self._boxes[0]['address']}"
        self.app.push_screen(MailWriter(title, partial(self._send, "send_mail", {}), fields))

    @on(Listing.Opened)
    def action_open(self) -> None:
        if mail := self._answerable:
            send = partial(self._send, "reply_mail", {"number": mail["id"]})
            self.app.push_screen(MailWriter(f"Reply to {mail['sender']}", send))

    def action_read_on(self) -> None:
        detail = self._detail
        detail.scroll_home(animate=False) if detail.is_vertical_scroll_end else detail.scroll_page_down(animate=False)

    @property
    def _answerable(self) -> MailView | None:
        """The last that came, of the thread that is both chosen and shown."""
        chosen = self._list.chosen
        came = (m for m in reversed(self._thread) if m["incoming"] and m["sender"])
        return next((mail for mail in came if chosen and mail["thread"] == chosen["thread"]), None)

    async def _send(self, tool: str, given: dict[str, int], typed: dict[str, str]) -> None:
        self.tell(unescaped((await self.control.act(tool=tool, arguments={**given, **typed}))["text"]))
        self.reload()

    @on(Listing.Moved)
    def _moved(self) -> None:
        self._detail.scroll_home(animate=False)
        self.reload()

    def _draw(self, thread: list[MailView]) -> None:
        self._thread = thread
        if not thread:
            return self._detail.hint("The whole thread, and why each mail was answered or not.", title="Thread")
        foot = REVEALS if any(mail["hidden"] for mail in thread) else ""
        share = max(_SHOWN_CHARS // len(thread), 500)
        shown = lines((_whole(mail, share) for mail in thread), "\n\n")
        return self._detail.show(shown, title=said(thread[0]["subject"] or "Thread", 70), subtitle=foot)


def _state(mail: MailView) -> Piece:
    sign, style = _STATES.get(mail["state"], ("·", "dim"))
    return f"{sign} {mail['state']}", style


def _cells(mail: MailView) -> list[Piece]:
    who = mail["sender"] or "nobody" if mail["incoming"] else ", ".join(mail["to"])
    return [clock(mail["at"]), mail["mailbox"], _state(mail), who, said(mail["subject"] or "(no subject)", 200)]


def _whole(mail: MailView, most_chars: int) -> Content:
    copies = f", cc {', '.join(mail['cc'])}" if mail["cc"] else ""
    who = (mail["sender"] or "nobody", "bold" if mail["incoming"] else f"bold {OWN}")
    why = "Decide on the Approvals screen." if mail["state"] == "waiting" else mail["why"]
    rest = f"\n… `brain mail show {mail['id']}` has the rest." if mail["text"][most_chars:] else ""
    return lines(
        [
            text(who, (f" to {', '.join(mail['to']) or 'nobody'}{copies}", "dim")),
            text(_state(mail), (f" · mail {mail['id']} · {clock(mail['at'])}" + (f" · {why}" if why else ""), "dim")),
            said(mail["text"][:most_chars] + rest),
        ]
    )

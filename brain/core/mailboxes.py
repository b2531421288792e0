"""The mailboxes whose settings are sound, and what is wrong with the others."""

import re
from dataclasses import dataclass

from brain.core.agents import name_in
from brain.core.config import Config
from brain.core.config_file import mailbox_settings
from brain.core.errors import ConfigError
from brain.core.home import Home
from brain.core.text import clean, one_line, shorten
from brain.core.values import MAIL, Room
from brain.core.work_settings.mail import MailboxConfig

MOST_MAILBOXES = 30


@dataclass(frozen=True)
class Mailbox:
    name: str
    settings: MailboxConfig

    @property
    def owner(self) -> str:
        """An agent's name, case-folded; empty for Brain itself."""
        return name_in(self.settings.agent).casefold()

    def password(self, home: Home) -> str:
        variable = self.settings.password_env or f"BRAIN_MAIL_PASSWORD_{self.name.upper().replace('-', '_')}"
        if not (password := home.secret(variable)):
            raise ConfigError(f"It has no password; set {variable} in the environment, or in {home.secrets}.")
        if not password.isprintable():
            raise ConfigError(f"{variable} holds a line break or a control character; copy the password again.")
        return password

    def fault(self, cause: object) -> str:
        return f"The mailbox {self.name}: {cause}"


class Mailboxes:
    def __init__(self, config: Config) -> None:
        self.by_name: dict[str, Mailbox] = {}
        self.faults: list[str] = []
        for written, table in config.mail.boxes.items():
            try:
                settings = mailbox_settings(table)
                if name_in(settings.agent).casefold() == config.name.casefold():
                    settings = settings.model_copy(update={"agent": ""})
                self._add(Mailbox(written.strip().lower(), settings))
            except ConfigError as error:
                self.faults.append(f"The mailbox {shorten(one_line(clean(written)), 40)} is off: {error}")

    @property
    def all(self) -> list[Mailbox]:
        return list(self.by_name.values())

    def of_room(self, room: Room | None) -> Mailbox | None:
        return self.by_name.get(room.name) if room and room.surface == MAIL else None

    def sending_for(self, agent: str) -> Mailbox | None:
        """Its own, or else the shared one."""
        own = (box for box in self.all if box.owner == agent.casefold())
        return next(own, None) or next((box for box in self.all if box.settings.shared), None)

    def _add(self, box: Mailbox) -> None:
        if not re.fullmatch(r"[a-z\d][a-z\d_-]{0,31}", box.name):
            raise ConfigError("its name should be up to 32 letters, digits, _ and -; rename it.")
        if len(self.by_name) >= MOST_MAILBOXES:
            raise ConfigError(f"there can be at most {MOST_MAILBOXES} mailboxes; remove one.")
        for other in self.all:
            if other.name == box.name or other.settings.address.lower() == box.settings.address.lower():
                raise ConfigError(f"the mailbox {other.name} has its name or its address; change one.")
            if other.settings.shared and box.settings.shared:
                raise ConfigError(f"the mailbox {other.name} is the shared one; remove shared from one of them.")
        self.by_name[box.name] = box

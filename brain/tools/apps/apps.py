"""Every app of the config."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from brain.core.errors import ConfigError
from brain.tools.apps.app import App
from brain.tools.apps.login_file import LoginFile


class Apps:
    def __init__(self, tables: Mapping[str, Mapping[str, Any]], home: Path) -> None:
        self._home = home
        self._apps = {name: App(name, table, home, tuple(tables)) for name, table in tables.items()}
        self._closed = asyncio.Event()

    @property
    def groups(self) -> Sequence[App]:
        return tuple(self._apps.values())

    async def run(self) -> None:
        """Starts every app, and lasts until it is cancelled or `close` is called. Either ends the servers."""
        for app in self.groups:
            app.start()
        try:
            await self._closed.wait()
        finally:
            await self.close()

    async def close(self) -> None:
        self._closed.set()
        await asyncio.gather(*(app.close() for app in self.groups))

    async def login(
        self, name: str, show_url: Callable[[str], None], ask_pasted: Callable[[], Awaitable[str]] | None = None
    ) -> None:
        """`ask_pasted` is cancelled if the browser comes back first."""
        app = self._named(name)
        if not app.config:
            raise ConfigError(app.fault)
        if not (app.config.oauth and app.config.url):
            raise ConfigError(f"{app.name} has no login; if its server uses OAuth, set oauth = true beside its url.")
        from brain.tools.apps.login import log_in

        await log_in(app.name, app.config.url, app.config.oauth, LoginFile(self._home, app.name), show_url, ask_pasted)

    def logout(self, name: str) -> bool:
        """Says whether there was a login. That of an app which has left the config can be removed too."""
        return LoginFile(self._home, name).remove() or LoginFile(self._home, self._named(name).name).remove()

    def _named(self, name: str) -> App:
        alike = (app for app in self.groups if app.name.lower() == name.strip().lower())
        if app := self._apps.get(name) or next(alike, None):
            return app
        known = f"the config has {', '.join(self._apps)}" if self._apps else f"add [mcp.{name}] to the config"
        raise ConfigError(f"There is no app called {name}; {known}.")

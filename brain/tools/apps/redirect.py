"""Where a login comes back: to a loopback port, or pasted by an operator whose browser is on another machine."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qsl

from aiohttp import web
from mcp.shared.auth import AuthorizationCodeResult

from brain.core.tasks import cancel_and_wait
from brain.tools.apps.secrets import Secrets
from brain.tools.apps.wire import AppFault

WAIT_MINUTES = 10


class Redirect:
    def __init__(self, ask_pasted: Callable[[], Awaitable[str]] | None) -> None:
        self.address = ""
        self.state = secrets.token_urlsafe(32)
        self._ask_pasted = ask_pasted
        self._query: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()

    async def wait(self) -> AuthorizationCodeResult:
        pasting = asyncio.create_task(self._take_pasted())
        try:
            query = await asyncio.wait_for(self._query, WAIT_MINUTES * 60)
        except TimeoutError:
            raise AppFault(f"Nobody logged in within {WAIT_MINUTES} minutes; try again.") from None
        finally:
            await cancel_and_wait(pasting)
        if query.get("state") != self.state:
            raise AppFault("That is not the address that this login led to; try again, and paste all of it.")
        if "code" not in query:
            cause = Secrets().line(query.get("error_description") or query.get("error") or "no reason given")
            raise AppFault(f"The login was refused ({cause}); try again.")
        return AuthorizationCodeResult(code=query["code"], state=self.state, iss=query.get("iss"))

    async def visit(self, request: web.Request) -> web.Response:
        if request.query.get("state") != self.state:
            return web.Response(status=400, text="This is not the login that Brain is waiting for.")
        self._arrive(dict(request.query))
        return web.Response(text="You can close this page, and go back to the terminal.")

    async def _take_pasted(self) -> None:
        with suppress(EOFError):  # with nothing pasted, the browser may still come
            if self._ask_pasted and (pasted := (await self._ask_pasted()).strip().strip("<>\"'")):
                self._arrive(dict(parse_qsl(pasted.rpartition("?")[2].partition("#")[0])))

    def _arrive(self, query: dict[str, str]) -> None:
        if not self._query.done():
            self._query.set_result(query)


@asynccontextmanager
async def listening(port: int, ask_pasted: Callable[[], Awaitable[str]] | None) -> AsyncIterator[Redirect]:
    redirect, site = Redirect(ask_pasted), web.Application()
    site.router.add_get("/callback", redirect.visit)
    runner = web.AppRunner(site, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError:
            raise AppFault(f"Could not listen on port {port}; free it, or set another as oauth.port.") from None
        redirect.address = f"http://127.0.0.1:{runner.addresses[0][1]}/callback"
        yield redirect
    finally:
        await runner.cleanup()

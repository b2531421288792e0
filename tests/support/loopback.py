import asyncio
import inspect
import socket
import time

from aiohttp import web


class Server:
    """An aiohttp server on a free loopback port."""

    def routes(self):
        raise NotImplementedError

    async def listen(self, port=0):
        app = web.Application(client_max_size=1 << 24)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def __aenter__(self):
        await self.listen()
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()


def closed_port_url():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return f"http://127.0.0.1:{taken.getsockname()[1]}"


async def until(condition, seconds=20):
    """Waits for a condition, and returns its value. The limit only stops a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"never came true: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.01)

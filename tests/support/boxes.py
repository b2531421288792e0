"""Model servers that a test can stop, freeze and start again at the same address."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

from aiohttp import web

from tests.support.model_server import ModelServer, Step


class Box(ModelServer):
    def __init__(self):
        super().__init__()
        self.thawed, self.writing = asyncio.Event(), asyncio.Event()  # clear the second to stall only its replies
        self.thawed.set()
        self.writing.set()
        self.arrived, self.health_status = 0, 200

    @property
    def heard(self):
        return json.dumps(self.requests)

    def routes(self):
        routes = [*super().routes(), web.get("/v1/models", self._list)]
        return [web.route(route.method, route.path, self._held(route.handler)) for route in routes]

    def table(self, provider="openai", model="m", **settings):
        return {"provider": provider, "model": model, "url": self.url + "/v1" * (provider == "openai"), **settings}

    def says(self, *steps):
        self.script.extend(step if isinstance(step, Step) else Step(step) for step in steps)

    async def stop(self):
        await self._runner.cleanup()

    async def start(self):
        await self.listen(int(self.url.rpartition(":")[2]))

    async def __aexit__(self, *_):
        if self._runner.server:
            await self._runner.cleanup()

    async def _list(self, _):
        return web.json_response({"data": []})

    def _held(self, handler):
        async def handle(request):
            is_check = request.path in ("/v1/models", "/api/show")
            self.arrived += not is_check
            await self.thawed.wait()
            if is_check and self.health_status != 200:
                return web.json_response({"error": "loading"}, status=self.health_status)
            if not is_check:
                await self.writing.wait()
            return await handler(request)

        return handle


@asynccontextmanager
async def boxes(count):
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(Box()) for _ in range(count)]


def pooled(servers, provider="openai", **settings):
    urls = [server.table(provider)["url"] for server in servers]
    return {"provider": provider, "model": "m", "url": urls, "health_seconds": 0.05, "spacing_seconds": 0, **settings}


def call_of(tool, /, **arguments):
    return Step("", call=(tool, json.dumps(arguments)))

"""A model's server is watched while nobody asks it anything."""

import asyncio
from types import SimpleNamespace

from brain.core.config import Config
from brain.core.tasks import cancel_and_wait
from brain.models.catalogue import Models
from brain.ops.probing import Prober
from tests.support.loopback import until
from tests.support.model_server import ModelServer, Step


class Dying(ModelServer):
    dead, looks = False, 0

    async def _show(self, request):
        self.looks += 1
        if self.dead:
            request.transport.abort()
        return await super()._show(request)


async def test_a_server_that_dies_unasked_is_a_fault_until_it_really_answers_again(home):
    async with Dying() as server:
        main = {"provider": "ollama", "model": "m", "url": server.url}
        models = Models(Config.model_validate({"models": {"main": main}}), home)
        await models.main.loader.ready()
        probing = asyncio.create_task(Prober(models, SimpleNamespace(members={}), 0.02).run())
        await until(lambda: server.looks > 3)
        assert not models.main.loader.fault and not server.requests

        server.dead = True
        await until(lambda: models.main.loader.fault)
        server.script.extend([Step(status=400)] * 1000)
        server.dead = False
        await until(lambda: len(server.requests) > 2)
        assert models.main.loader.fault

        server.script.clear()
        await until(lambda: not models.main.loader.fault)
        await cancel_and_wait(probing)
        await models.close()

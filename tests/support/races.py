"""Real processes that race for the same cards in one home."""

import asyncio
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import replace
from types import SimpleNamespace

from brain.core.audience import OPERATOR
from brain.core.clock import SystemClock
from brain.core.config import Config
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.values import OPERATOR_ID, Person
from brain.memory.scopes import Scopes
from brain.store.board_cards import Standing, Words, Writer
from brain.store.store import open_store
from brain.tools.board.custody import Custody, Owner
from brain.tools.workplace import Workplace

CONFIG = Config.model_validate({"offline": True, "team": {"claim_seconds": 86_400}})
_NO_TEAM = SimpleNamespace(agent=lambda name: None, present=lambda room: [])


async def _through_the_gate(home, stack):
    """All that `brain board claim` does, once its process has started."""
    from brain.app import assemble
    from brain.control.local import LocalControl

    control = LocalControl(await stack.enter_async_context(assemble(home, CONFIG, None)))
    return lambda number, name: control.act(tool="claim_card", arguments={"card": number, "agent": name})


async def _in_one_statement(home, stack):
    """What that action's transaction does. The card is read before it, so that only the statement decides."""
    store = await stack.enter_async_context(open_store(home.database, SystemClock()))
    custody = Custody(Workplace(CONFIG, store, SystemClock(), _NO_TEAM, None))

    async def claim(number, name):
        card = await store.board.get(OPERATOR, number)
        async with store.transaction():
            await custody.claim(card, Owner(name), Person(OPERATOR_ID, "the operator"))

    return claim


async def _read_then_write(home, stack):
    store = await stack.enter_async_context(open_store(home.database, SystemClock()))

    async def claim(number, name):
        card = await store.board.get(OPERATOR, number)
        if card.owner:
            raise BrainError(f"Card {number} is taken.")
        await store.board.save(number, replace(card.now, owner=name))

    return claim


WAYS = {"the action": _through_the_gate, "its transaction": _in_one_statement, "read, then write": _read_then_write}


async def race(folder, way, races, processes=4):
    """For each card, the names that were told that they had won; and the owner that the board has."""
    home = Home(folder / "home", folder / "models")
    home.create()
    async with open_store(home.database, SystemClock()) as store:
        shelf = await Scopes(store).room_for("organisation")
        async with store.transaction():
            numbers = [await store.board.add(shelf, Standing("To do", "To do", 0), None) for _ in range(races)]
            for number in numbers:
                await store.board.write(number, Words.TITLE, f"race {number}", Writer("the operator"))
        context, loop = multiprocessing.get_context("spawn"), asyncio.get_running_loop()
        names = [f"racer {n}" for n in range(processes)]
        with ProcessPoolExecutor(processes, context, _keep, (context.Barrier(processes),)) as pool:
            won = await asyncio.gather(*(loop.run_in_executor(pool, _run, home, way, numbers, n) for n in names))
        owners = {card.id: card.owner for card in await store.board.cards(OPERATOR)}
    winners = [[name for name, its in zip(names, won, strict=True) if number in its] for number in numbers]
    return winners, [owners[number] for number in numbers]


async def command_race(brain, title, processes=4):
    (card,) = (await brain("board", "add", title, "--json")).objects
    names = [f"racer {n}" for n in range(processes)]
    results = await asyncio.gather(*(brain("board", "claim", card["id"], "--agent", n, "--json") for n in names))
    return dict(zip(names, results, strict=True))


_barriers = []


def _keep(barrier):
    _barriers.append(barrier)


def _run(home, way, numbers, name):
    async def run():
        won = set()
        async with AsyncExitStack() as stack:
            claim = await WAYS[way](home, stack)
            for number in numbers:
                await asyncio.to_thread(_barriers[0].wait, 100)
                try:
                    await claim(number, name)
                    won.add(number)
                except BrainError as error:
                    if "is taken" not in str(error):
                        raise
        return won

    try:
        return asyncio.run(run())
    except BaseException:
        _barriers[0].abort()
        raise

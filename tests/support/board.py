"""The board, as the operator at the terminal uses it."""

from tests.support.loopback import until


class Board:
    def __init__(self, rig):
        self.rig = rig

    async def act(self, tool, /, **arguments):
        return (await self.rig.control.act(tool=tool, arguments=arguments))["data"]

    async def add(self, title, **more):
        return (await self.act("add_card", title=title, **more))["id"]

    async def card(self, number=1):
        return await self.rig.control.board_card(id=number, reveal=True)

    async def titles(self):
        return [card["title"] for card in await self.rig.control.board_cards(reveal=True)]

    async def comments(self, number=1):
        return [(each["author"], each["text"]) for each in (await self.card(number))["comments"]]

    async def comes_to(self, number=1, **wanted):
        async def is_so():
            card = await self.card(number)
            return card if wanted.items() <= card.items() else None

        try:
            return await until(is_so)
        except AssertionError:
            raise AssertionError(f"wanted {wanted}: {await self.card(number)}") from None

    async def tended(self):
        """After two whole rounds of the keeper's that began since now."""
        for _ in range(2):
            await self.rig.parts.engine.board_keeper.tend()

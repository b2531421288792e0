"""One winner, across real processes."""

import pytest

from tests.support.process import Command
from tests.support.races import command_race, race

pytestmark = pytest.mark.timeout(300)


async def test_a_thousand_races_among_four_processes_each_have_exactly_one_winner(tmp_path):
    winners, owners = await race(tmp_path, "its transaction", 1000)
    assert len(winners) == 1000
    assert winners == [[owner] for owner in owners]
    assert len(set(owners)) > 1


async def test_the_command_exits_0_for_the_winner_only_on_a_home_with_nothing_in_it(home):
    brain = Command(home)
    results = await command_race(brain, "Audit the invoices")
    (winner,) = [name for name, result in results.items() if result.code == 0]
    assert results.pop(winner).objects == [{"id": 1, "column": "Doing", "owner": winner, "due": None}]
    assert {(r.out, r.err) for r in results.values()} == {("", f"Card 1 is taken: {winner} has it.\n")}
    similar = await brain("board", "add", "Audit invoices", "--json")
    assert [(card["id"], card["similar"]) for card in similar.objects] == [(2, [1])]
    assert similar.err == "Warning: It looks like card 1, “Audit the invoices”.\n"
    assert not list(home.models.glob("**/*.*"))

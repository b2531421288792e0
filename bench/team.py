"""What a team of seven costs: an ordinary question, agents that bait each other, and a day in which nothing is said."""

import argparse
import asyncio
from itertools import count
from unittest.mock import patch

from bench.crew import ROOM, crew, thread_after
from brain.core.clock import DAY
from brain.core.values import Message
from brain.engine.stalled.sweeper import SWEEP_SECONDS
from tests.support.team import ROLES
from tests.support.tools import calling, opening

# Model-written: who should take it, what has been said, and the question.
QUESTIONS = [
    ("Ada", "Customers are invoiced on the 3rd of each month.", "when do customers get their invoice?"),
    ("Ada", "Refunds above 500 euros need Priya's sign-off.", "who signs off a large refund?"),
    ("Ada", "We take payments through Adyen.", "which payment provider do we use?"),
    ("Bo", "We ship to production on Thursdays.", "which day do we ship to production?"),
    ("Bo", "The current version of the app is 7.4.", "what version is the app on?"),
    ("Bo", "A rollback is started with the undo button in Argo.", "how do I roll back?"),
    ("Cy", "Candidates do a take-home task of two hours.", "how long is the take-home task for candidates?"),
    ("Cy", "The referral bonus for a new hire is 1000 euros.", "what do I get for referring a new hire?"),
    ("Cy", "Job ads are posted on Greenhouse.", "where do we post job ads?"),
    ("Dee", "Phishing mails are forwarded to the abuse mailbox.", "where do I report a phishing mail?"),
    ("Dee", "Two-factor codes come from the Okta app.", "which app gives my two-factor codes?"),
    ("Dee", "Passwords are kept in Bitwarden.", "where are passwords kept?"),
    ("Eli", "Hotels may cost up to 150 euros a night.", "how much may a hotel cost?"),
    ("Eli", "Flights are booked through TravelPerk.", "how do I book a flight?"),
    ("Eli", "Taxi receipts go into Pleo.", "where do my taxi receipts go?"),
    ("Fay", "Our logo is always printed in forest green.", "what colour is our logo?"),
    ("Fay", "Headings are set in the Inter font.", "which font do we use for headings?"),
    ("Fay", "The mockups are in Figma.", "where are the mockups?"),
    ("Gus", "Snapshots of Postgres are kept for 35 days.", "how long are Postgres snapshots kept?"),
    ("Gus", "The read replica listens on port 6543.", "which port does the read replica use?"),
    ("Gus", "Restores are tested on the first Monday of the month.", "when do we test restores?"),
]
BASELINE_QUESTIONS = 3
UNCHECKED_MESSAGES = 200


async def questions() -> None:
    async with crew(local=True) as rig:
        store, then = rig.store, rig.clock.now() - DAY
        await store.messages.save_many(
            [Message(ROOM, f"{then + 2000 * n:.6f}", "U1", "Noor", said) for n, (_, said, _) in enumerate(QUESTIONS)]
        )
        await rig.parts.engine.indexer.drain()

        async def cost(name: str, address: str, asked: list[tuple[str, str, str]]) -> None:
            before, fitting, posted = rig.parts.engine.meter.calls, 0, 0
            for agent, _, question in asked:
                posts = await thread_after(rig, f"{address} {question}")
                fitting, posted = fitting + (posts[0].author == agent), posted + len(posts)
            calls = (rig.parts.engine.meter.calls - before) / len(asked)
            print(
                f"{name}: {calls:.2f} model calls and {posted / len(asked):.2f} posts a question; "
                f"first answered by the agent whose role it is in {fitting} of {len(asked)}",
                flush=True,
            )

        await cost("An ordinary question", "@Brain", QUESTIONS)
        await cost("Baseline: every agent is woken", "Agents,", QUESTIONS[:: len(QUESTIONS) // BASELINE_QUESTIONS])


async def baiting(name: str, request: str, *, by_mail: bool = False, **team: object) -> None:
    numbers, names = count(1), list(ROLES)

    def bait(call):
        other, results = names[names.index(call.agent) - 1], sum(bool(m.answers) for m in call.request.messages)
        if (number := next(numbers)) > UNCHECKED_MESSAGES and not by_mail:
            return ""
        steps = [opening("team"), calling("message_agent", agent=other, text=f"write on a{number}b c{number}d")]
        return steps[results] if by_mail and results < len(steps) else f"@{other} write more on point {number}"

    async with crew(parallel=1, **team) as rig:
        rig.model.default = bait
        posts = await thread_after(rig, request)
        letters = await rig.store.db.read_value("SELECT count(*) FROM talk WHERE kind = 'letter'")
        print(f"{name}: silent after {len(posts)} posts and {letters} letters", flush=True)


async def idle_day() -> None:
    """After a morning with things left open, all of which have had their looks."""
    async with crew() as rig:
        await thread_after(rig, "@Brain write a line")
        await thread_after(rig, "Does anyone know where the zeppelin is parked?")
        for name in ("The first day after the last message", "The next, idle day"):
            before = len(rig.model.calls)
            for _ in range(int(DAY / SWEEP_SECONDS)):
                rig.clock.skipped += SWEEP_SECONDS
                await rig.parts.engine.sweeper.sweep()
                await rig.parts.engine.dispatcher.fire_due()
                await asyncio.sleep(0.002)  # for the service's own loops
            print(f"{name}: {len(rig.model.calls) - before} model calls", flush=True)
        print(f"Baseline, by arithmetic: seven agents that look round every five minutes make {7 * DAY / 300:,.0f}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-model", action="store_true", help="leave out the questions, which need the local model")
    await baiting("Baiting, with nobody watching", "Ada, write a line", watching_minutes=0)
    await baiting("Baiting, with a person watching", "Ada, write a line")
    await baiting("Baiting, when all were asked", "Agents, discuss this")
    await baiting("Baiting by mail and by post", "Ada, write a line", by_mail=True)
    with patch("brain.engine.team.rounds.bar_to_reply", lambda *facts: None):
        await baiting(f"Baseline: no floors, until the script stops at {UNCHECKED_MESSAGES}", "Ada, write a line")
    await idle_day()
    if not parser.parse_args().no_model:
        await questions()


if __name__ == "__main__":
    asyncio.run(main())

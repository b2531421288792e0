"""Seconds from SIGTERM to the end of `brain run --headless`, idle and in each state that could hold it up.

python -m bench.stopping [--model GGUF]
"""

import argparse
import asyncio
import json
import sqlite3
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from aiohttp import web

from brain.core.home import Home
from tests.support.loopback import Server, until
from tests.support.mcp_tickets import calls_in, tickets_table
from tests.support.model_server import ModelServer, Step
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN, Slack

STATES = ("idle", "hanging model", "hanging Slack", "app's call", "sandbox command", "locked database", "download")
GENERATING = "generating"


class SlowHub(Server):
    sending = False

    def routes(self):
        return [web.route("*", "/{any:.*}", self.trickle)]

    async def trickle(self, request):
        headers = {"ETag": '"' + "a" * 64 + '"', "X-Repo-Commit": "b" * 40, "Content-Length": str(10**9)}
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        while request.method == "GET":
            self.sending = True
            await response.write(bytes(10_000))
            await asyncio.sleep(0.05)
        return response


async def stop_in(state: str, folder: Path, gguf: Path | None) -> tuple[float, int]:
    async with Slack() as slack, ModelServer() as server, SlowHub() as hub:
        slack.add_user("UNOOR", "Noor")
        slack.add_channel("CENG", "eng", ["UNOOR", BRAIN])
        models = folder / "models" if state == "download" else Home.from_environment().models
        brain = Command(Home(folder, models), SLACK_BOT_TOKEN=BOT_TOKEN, SLACK_APP_TOKEN=APP_TOKEN, HF_ENDPOINT=hub.url)
        app = tickets_table(calls := folder / "calls", "--faults")
        main = (
            f'model = "{gguf}"' if state == GENERATING else f'provider = "openai"\nmodel = "m"\nurl = "{server.url}/v1"'
        )
        tickets = (
            f"[mcp.tickets]\ncommand = {json.dumps(app['command'])}\nargs = {json.dumps(app['args'])}\nalways = true\n"
            '[[tools.rules]]\ntool = "tickets_*"\ndecision = "allow"'
        )
        brain.configure(
            f'[slack]\napi_url = "{slack.api_url}"\n[models.reader]\nenabled = false\n[models.main]\n{main}\n'
            + (tickets if state == "app's call" else "")
        )
        sandbox = [("open_tools", '{"group": "sandbox"}'), ("run_shell", '{"command": "sleep 100"}')]
        steps = {"app's call": [("tickets_slow", '{"seconds": 600}')], "sandbox command": sandbox}.get(state, [])
        server.script.extend([Step("", call=call) for call in steps])
        server.script.append(Step(then="finish" if state == "hanging Slack" else "hang"))
        slack.broken["chat.postMessage"] = "hang"
        async with brain.service() as service:
            await until(lambda: slack.sockets, 60)
            if state == "download":
                await until(lambda: hub.sending, 60)
            else:
                await until(lambda: brain.home.log.read_text().count("is ready") == 2, 120)
            while state == "app's call" and "tickets_slow" not in (await brain("tools", "list")).out:
                await asyncio.sleep(1)
            if state not in ("idle", "download"):
                await slack.say("CENG", "UNOOR", f"<@{BRAIN}> write a very long story about a lighthouse")
                await until(lambda: state == GENERATING or len(server.requests) >= max(len(steps), 1), 60)
                await until(lambda: state != "app's call" or calls_in(calls), 60)
            await asyncio.sleep(2)
            with ExitStack() as stack:
                if state == "locked database":
                    other = stack.enter_context(closing(sqlite3.connect(brain.home.database, isolation_level=None)))
                    other.execute("BEGIN IMMEDIATE")
                    await slack.say("CENG", "UNOOR", "this waits for the lock")
                    await asyncio.sleep(0.5)
                started = time.monotonic()
                service.terminate()
                code = await service.wait()
                return time.monotonic() - started, code


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a GGUF file, to stop it in mid-generation too")
    parser.add_argument("--only", choices=(*STATES, GENERATING))
    given = parser.parse_args()
    for state in [given.only] if given.only else (*STATES, *([GENERATING] if given.model else [])):
        with tempfile.TemporaryDirectory() as folder:
            seconds, code = asyncio.run(stop_in(state, Path(folder), given.model))
            abandoned = "without waiting" in Path(folder, "brain.log").read_text()
        print(f"{state:<18}{seconds:5.2f} s, exit {code}{', at the deadline' * abandoned}", flush=True)


if __name__ == "__main__":
    main()

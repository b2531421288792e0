"""A small MCP server of tickets, on the SDK. `tickets_table` gives the config that runs it over stdio.

    python mcp_tickets.py CALLS_FILE [--tools N] [--faults]

Each call of `close_ticket` and `slow` appends a line of JSON to CALLS_FILE as it begins.
"""

import argparse
import json
import os
import sys
from pathlib import Path


def tickets_table(calls, *options, **settings):
    return {"command": sys.executable, "args": [__file__, str(calls), *options], **settings}


def calls_in(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()] if Path(path).exists() else []


def build(calls, tools=0, faults=False):
    import anyio
    from mcp.server.mcpserver import Context, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    server = MCPServer("tickets", log_level="CRITICAL")

    def record(tool, **arguments):
        with Path(calls).open("a") as file:
            file.write(json.dumps({"tool": tool, **arguments}) + "\n")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def get_ticket(id: str) -> str:
        """Shows a ticket."""
        if id == "missing":
            raise ToolError("There is no such ticket.")
        closed = {"tool": "close_ticket", "id": id} in calls_in(calls)
        return f"Ticket {id}: Migrate the billing database. Status: {'closed' if closed else 'open'}."

    @server.tool()
    def close_ticket(id: str) -> str:
        """Closes a ticket."""
        record("close_ticket", id=id)
        return f"Closed ticket {id}."

    @server.tool()
    async def slow(seconds: float) -> str:
        """Takes its time."""
        record("slow", seconds=seconds)
        try:
            await anyio.sleep(seconds)
        except anyio.get_cancelled_exc_class():
            record("cancelled")
            raise
        return "Finished."

    def report(query: str, limit: int = 10) -> str:
        return f"Nothing matches {query}."

    for number in range(tools - 3):
        server.add_tool(report, name=f"report_{number}", description=f"Runs saved report {number} over the tickets.")

    if faults:

        @server.tool()
        def crash() -> str:
            record("crash")
            os._exit(1)

        @server.tool()
        def environment() -> str:
            return json.dumps({"pid": os.getpid(), "cwd": str(Path.cwd()), "env": dict(os.environ)})

        @server.tool()
        def echo(text: str) -> str:
            return text

        async def grow(ctx: Context) -> str:
            server.add_tool(report, name="grown")
            await ctx.notify_tools_changed()
            return "Grown."

        server.add_tool(grow)

    return server


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("calls")
    parser.add_argument("--tools", type=int, default=0, help="list this many tools in all")
    parser.add_argument("--faults", action="store_true", help="add tools that crash, leak and change the list")
    build(**vars(parser.parse_args())).run()

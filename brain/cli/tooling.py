"""Tools, apps' logins, jobs and skills."""

import asyncio
import sys
from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, print_each, print_json
from brain.control.builder import Builder
from brain.control.work_api import JobView, moment
from brain.core.home import Home
from brain.core.tasks import in_daemon_thread
from brain.core.text import clean, one_line, shorten

tools = typer.Typer(help="See the tools that Brain has.", no_args_is_help=True)
apps = typer.Typer(help="Log in to apps that use OAuth.", no_args_is_help=True)
jobs = typer.Typer(help="Reminders and recurring jobs.", no_args_is_help=True)
skills = typer.Typer(help="See the skills that Brain has.", no_args_is_help=True)

AppName = Annotated[str, typer.Argument(help="As in [mcp.NAME].")]
Number = Annotated[int, typer.Argument(help="As `brain jobs list` shows it.")]


@tools.command("list")
def list_tools(context: typer.Context, as_json: AsJson = False) -> None:
    """List each group's tools, with what the policy does when an operator calls one. This starts the apps."""
    for group in call(context, lambda control: control.tools(), waiting_for="Starting the apps"):
        if as_json:
            print_json(group)
            continue
        print(clean(f"{group['name']}{' (always in view)' * group['always']}: {group['fault'] or group['summary']}"))
        for tool in group["tools"]:
            print(clean(f"  {tool['ruling']:5}  {tool['name']:28}  {shorten(tool['description'], 70)}"))


@apps.command()
def login(context: typer.Context, name: AppName) -> None:
    """Log in with a browser, on this machine or another."""
    builder: Builder = context.obj

    def show(url: str) -> None:
        print(f"Open this in a browser:\n\n{clean(url)}\n", flush=True)
        print("If that is on another machine, paste here the address that it ends up at.", flush=True)

    async def pasted() -> str:
        if line := await in_daemon_thread(sys.stdin.readline):
            return line
        return await asyncio.Future[str]()  # nothing can be pasted, so only the browser can end this

    asyncio.run(builder.log_in(Home.from_environment(), name, show, pasted))
    print(f"Logged in to {name}.")


@apps.command()
def logout(context: typer.Context, name: AppName) -> None:
    """Delete an app's stored tokens."""
    builder: Builder = context.obj
    print(f"Logged out of {name}." if builder.log_out(Home.from_environment(), name) else "There was no login.")


@jobs.command("list")
def list_jobs(context: typer.Context, as_json: AsJson = False) -> None:
    """List everyone's pending reminders and jobs, the soonest first."""
    print_each(call(context, lambda control: control.jobs()), _job, as_json, empty="There are no reminders or jobs.")


@jobs.command()
def cancel(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """End one, and any run of it that is under way."""
    _print_job(call(context, lambda control: control.cancel_job(id=number)), as_json, "Cancelled ")


@jobs.command()
def run(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Run one once, as soon as the service can. Its schedule stays as it is."""
    _print_job(call(context, lambda control: control.run_job(id=number)), as_json, "Will run ")


@jobs.command()
def pause(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Keep one from running until it is resumed."""
    _print_job(call(context, lambda control: control.pause_job(id=number)), as_json, "Paused ")


@jobs.command()
def resume(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Let a paused one run again. A recurring job does not make up what it missed."""
    _print_job(call(context, lambda control: control.pause_job(id=number, paused=False)), as_json, "Resumed ")


@skills.command("list")
def list_skills(context: typer.Context, as_json: AsJson = False) -> None:
    """List the skills that could be read. `brain status` names those that could not."""
    found = call(context, lambda control: control.skills())
    none = "There are no skills. Add a folder with a SKILL.md to `skills` in Brain's home."
    print_each(found, lambda skill: f"{skill['name']}: {skill['description']}", as_json, empty=none)


def _print_job(job: JobView, as_json: bool, lead: str) -> None:
    print_json(job) if as_json else print(lead + _job(job))


def _job(job: JobView) -> str:
    last = "".join(f"\n  Last run {moment(run['at'])}: {run['outcome']}." for run in job["runs"][-1:])
    head = f"{job['kind']} {job['id']}, for {job['owner']} in {job['room']}, {job['when']}"
    return clean(f"{head}\n  {one_line(job['text'])}{last}")

"""The models in use."""

import asyncio

import typer

from brain.cli.output import AsJson, print_json, progress
from brain.control.api import ModelView
from brain.control.builder import Builder
from brain.core.home import Home
from brain.core.text import amount

app = typer.Typer(help="List and pull the models in use.", no_args_is_help=True)


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the models in use, and whether they are here."""
    _show(context.obj, pull=False, as_json=as_json)


@app.command()
def pull(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the models in use, and download what is missing or damaged. Resumes."""
    _show(context.obj, pull=True, as_json=as_json)


def describe(model: ModelView) -> str:
    step = model["progress"]
    details = [
        f"{model['model']} ({model['provider']}): {model['state']}",
        step and f"{step['what']} {amount(step['done'], step['total'], step['unit'])}".strip(),
        model["url"],
        model["bytes"] and f"{model['bytes'] / 1e6:,.0f} MB",
        model["note"],
    ]
    return ", ".join(str(detail) for detail in details if detail)


def _show(builder: Builder, *, pull: bool, as_json: bool) -> None:
    with progress() as report:
        models = asyncio.run(builder.models(Home.from_environment(), report, pull=pull))
    for model in models:
        print_json(model) if as_json else print(f"{model['role']:<9}{describe(model)}")

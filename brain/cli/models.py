"""The models in use."""

import asyncio
from typing import Annotated

import typer

from brain.cli.calling import THROUGH, call
from brain.cli.output import AsJson, print_json, progress
from brain.control.api import ModelView
from brain.control.builder import Builder
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.text import amount

app = typer.Typer(help="List, pull and change the models in use.", no_args_is_help=True)


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the models in use, and whether they are here."""
    _show(context.obj, pull=False, as_json=as_json)


@app.command()
def pull(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the models in use, and download what is missing or damaged. Resumes."""
    _show(context.obj, pull=True, as_json=as_json)


@app.command()
def use(
    context: typer.Context,
    model: Annotated[str | None, typer.Argument(help="As `models.main.model`.")] = None,
    provider: Annotated[str | None, typer.Option(help="llama-cpp, ollama, openai or anthropic.")] = None,
    url: Annotated[str | None, typer.Option(help="The model server.")] = None,
    file: Annotated[str | None, typer.Option(help="Which GGUF of the repository.")] = None,
    context_tokens: Annotated[int | None, typer.Option(help="Its window.")] = None,
    small: Annotated[bool | None, typer.Option("--small/--large", help="As `models.main.small`.")] = None,
    input_price: Annotated[float | None, typer.Option(help="Dollars for a million tokens read.")] = None,
    output_price: Annotated[float | None, typer.Option(help="Dollars for a million tokens written.")] = None,
    default: Annotated[bool, typer.Option("--default", help="Go back to the model in config.toml.")] = False,
    as_json: AsJson = False,
) -> None:
    """Change the main model, with no restart. The old one answers until the new one has passed a trial."""
    given = {"model": model, "provider": provider, "url": url, "file": file, "context_tokens": context_tokens}
    given_too = {"small": small, "input_price": input_price, "output_price": output_price}
    settings = {name: value for name, value in {**given, **given_too}.items() if value is not None}
    if bool(settings) == default:
        raise BrainError("Either name a model, or give --default to go back to the one in config.toml.")
    view = call(
        context, lambda c: c.use_model(settings=settings or None, through=THROUGH), waiting_for="Trying the model"
    )
    print_json(view) if as_json else print(f"The main model is {describe(view)}.")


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

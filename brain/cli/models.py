"""The models in use."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from brain.cli.calling import THROUGH, call
from brain.cli.output import AsJson, print_json, progress
from brain.control.api import ModelView
from brain.control.builder import Builder
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.text import amount, clean, one_line
from brain.core.unpacked import asking_for_a_pull

if TYPE_CHECKING:
    from brain.control.packing import PackedView

app = typer.Typer(help="List, pull, pack and change the models in use.", no_args_is_help=True)


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the models in use, and whether they are here."""
    _show(context.obj, pull=False, as_json=as_json)


@app.command()
def pull(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the models in use, and download what is missing or damaged. Resumes."""
    with asking_for_a_pull():
        _show(context.obj, pull=True, as_json=as_json)


@app.command()
def pack(file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: AsJson = False) -> None:
    """Write every model in use into one file, with checksums and licences. Pulls what is missing."""
    from brain.control.packing import pack_models

    with _tidy_if_stopped(), progress() as report:
        models = pack_models(Home.from_environment(), file.expanduser(), report)
    size = file.expanduser().stat().st_size / 1e6
    _show_packed(models, f"Wrote {file}, {size:,.0f} MB. Install it with `brain models unpack`.", as_json=as_json)


@app.command()
def unpack(file: Annotated[Path, typer.Argument(help="The file that `pack` wrote.")], as_json: AsJson = False) -> None:
    """Check a pack and install its models, or else change nothing. Needs no network."""
    from brain.control.packing import unpack_models

    home = Home.from_environment()
    with _tidy_if_stopped(), progress() as report:
        models = unpack_models(home, file.expanduser(), report)
    _show_packed(models, f"Installed in {home.models}. A running Brain uses them once restarted.", as_json=as_json)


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


@contextmanager
def _tidy_if_stopped() -> Iterator[None]:
    """SIGTERM then unwinds as Ctrl-C does, and leaves no gigabytes half written."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _show_packed(models: "list[PackedView]", last_line: str, *, as_json: bool) -> None:
    for model in models:
        size, licence = f", {(model['bytes'] or 0) / 1e6:,.0f} MB", f", licence {model['licence'] or 'not known'}"
        details = f"{model['model']}: {model['state']}{size + licence if model['path'] else ''}. {model['note'] or ''}"
        print_json(model) if as_json else print(f"{one_line(clean(model['role'])):<8} {one_line(clean(details))}")
    if not as_json:
        print(last_line)


def _show(builder: Builder, *, pull: bool, as_json: bool) -> None:
    with progress() as report:
        models = asyncio.run(builder.models(Home.from_environment(), report, pull=pull))
    for model in models:
        print_json(model) if as_json else print(f"{model['role']:<9}{describe(model)}")

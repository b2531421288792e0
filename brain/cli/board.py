"""The board."""

import typer

app = typer.Typer(help="The board.", no_args_is_help=True)

"""The calendar."""

import typer

app = typer.Typer(help="The calendar.", no_args_is_help=True)

"""Credentials."""

import typer

app = typer.Typer(help="Credentials.", no_args_is_help=True)

"""Bridge."""

import typer

app = typer.Typer()
agent = typer.Typer(help="Agents from outside.", no_args_is_help=True)

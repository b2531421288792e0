"""Documents."""

import typer

app = typer.Typer(help="Documents.", no_args_is_help=True)

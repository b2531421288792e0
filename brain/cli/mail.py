"""Mail."""

import typer

app = typer.Typer(help="Mail.", no_args_is_help=True)

"""Working off the runs."""

from typing import Annotated

from typer import Option

from bot.cli.commands.apps import app


@app.command()
def run(
    follow: Annotated[bool, Option("--follow", help="Stay, and take new runs too.")] = False,
    tool: Annotated[list[str] | None, Option(help="Call only this tool.")] = None,
) -> None:
    """Resume paused trials and work off the runs that are due."""
    from trial.secrets import preload

    preload()
    from bot.cli.run import run

    run(follow, tool or [])

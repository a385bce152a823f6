"""Keeping secrets out."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def scrub(
    file: Annotated[Path | None, Argument(help="By default, standard input.")] = None,
) -> None:
    from bot.cli.secrets import scrub

    scrub(file)


def redact(
    case: Annotated[
        int | None, Argument(help="By default, every case.", min=1, max=2**31 - 1)
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
) -> None:
    from bot.cli.secrets import redact

    redact(case, dry_run=dry_run)

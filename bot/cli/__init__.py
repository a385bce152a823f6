"""The command line. Commands import what they need themselves, so that --help stays quick."""

import sys

from db.errors import StorageError
from trial.errors import Refused


def main() -> None:
    from bot.cli.commands import app

    try:
        app(prog_name="blindtrial")
    except (Refused, StorageError) as error:
        sys.exit(f"Error: {error}")

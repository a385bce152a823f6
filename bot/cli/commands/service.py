"""Starting, checking and backing up the bot."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bot.cli.shell import File


def demo(
    port: Annotated[int, Option(help="The page's port; by default a free one.")] = 0,
    cases: Annotated[Path | None, Option(help="Load these cases, not the samples.")] = None,
    keep: Annotated[Path | None, Option(help="Keep the data in this folder.")] = None,
) -> None:
    from bot.cli.demo import demo

    demo(port, cases, keep)


def serve() -> None:
    from bot.cli.serve import serve

    serve()


def doctor() -> None:
    from bot.cli.doctor import doctor

    doctor()


def backup(file: File) -> None:
    from bot.cli.backup import back_up

    back_up(file)

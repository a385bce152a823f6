"""Every command, with the function that does it. Only the one that runs is imported."""

import importlib
import os
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer
from typer.core import TyperGroup
from typer.main import get_command

from bot.demo import DemoFolder
from trial.errors import Refused

# A function's parameters are the command's, and its docstring is the rest of the help.
COMMANDS = {
    "init": ("init:init", "Write the settings for a clone, and try its tests."),
    "demo": ("chat:demo", "Try the real bot in a local chat page, with no account."),
    "chat": ("chat:chat", "Use the bot in a local page, on this folder's data."),
    "serve": ("serve:serve", "Run the bot, its scheduler and the HTTP routes."),
    "doctor": ("doctor:doctor", "Check the settings, database, token, groups and tools."),
    "run": ("run:run", "Resume paused trials and work off the runs that are due."),
    "report": ("reports:show_report", "Give the verdict, or the progress so far."),
    "compare": ("reports:compare", "Show what B fixed and broke since A."),
    "export": ("reports:export_trial", "Write a closed trial as .csv or .json."),
    "calibrate": ("assistant:calibrate", "Hold an assistant against the team."),
    "gate": ("assistant:gate", "For CI: see whether a trial's tools got worse."),
    "scrub": ("secrets:scrub", "Print a text with its secrets removed."),
    "forget": ("secrets:forget", "Stop taking a text for a secret. It asks for the text."),
    "backup": ("serve:back_up", "Copy the database, safely while the bot runs."),
    "cases import": ("files:import_cases", "Add the cases of a file or folder."),
    "cases export": ("files:export_cases", "Write the cases to a file."),
    "cases mine": ("repos:mine", "Find cases in a repository's history."),
    "cases dropped": ("repos:show_dropped", "Show what mining dropped, and why."),
    "cases review": ("review:one_by_one", "Keep, edit or drop each candidate."),
    "cases candidates": ("review:show", "List the candidates, or print one."),
    "cases keep": ("review:keep", "Make cases of candidates."),
    "cases drop": ("review:drop", "Drop candidates. They are not offered again."),
    "cases undo": ("review:undo", "Let candidates wait for review again."),
    "cases redact": ("secrets:redact", "Remove a secret. It asks for the text."),
    "trial start": ("trials:start", "Lock a plan, for `run` or `serve` to work off."),
    "trial withdraw": ("trials:withdraw", "Go on without a tool that is paused."),
    "trial abandon": ("trials:abandon", "Give a trial up. It stays on record."),
    "trial repeat": ("trials:repeat", "Have `serve` re-run a trial every few days."),
    "answers export": ("files:export_runs", "Write the runs that lack an answer."),
    "answers import": ("files:import_answers", "Read the answers in a file or folder."),
    "usher eval": ("usher:evaluate_usher", "Score the usher on labelled JSON Lines."),
}
GROUPS = {
    "cases": "Import, mine, review, export and redact cases.",
    "trial": "Lock, repeat and end trials.",
    "answers": "Bring the answers of a tool that has no API.",
    "usher": "Measure the usher's matcher and detector.",
}


class _Lazy(TyperGroup):
    """It lists stand-ins, since importing every command would make --help take seconds."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        path = f"{self.name} {name}" if ctx.parent else name
        return name, load(path) if path in COMMANDS else command, rest


def load(path: str) -> Any:
    place, summary = COMMANDS[path]
    module, name = place.split(":")
    function = getattr(importlib.import_module(f"bot.cli.{module}"), name)
    alone = _typer()
    alone.command(path.split()[-1], help=f"{summary}\n\n{function.__doc__ or ''}")(function)
    return get_command(alone)


def _typer(summary: str | None = None) -> Typer:
    return Typer(
        cls=_Lazy,
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they print local variables, which may hold secrets
        rich_markup_mode=None,
    )


def _choose_data(
    demo: Annotated[
        Path | None, Option(metavar="FOLDER", help="Use the data of `demo --keep FOLDER`.")
    ] = None,
) -> None:
    if demo is None:
        return
    folder = DemoFolder(demo)
    if not folder.has_database:
        raise Refused(f"No demo is kept in {demo}. Name the folder that you gave to --keep.")
    os.environ["BLINDTRIAL_DATABASE_URL"] = folder.database_url


def command_line() -> Typer:
    app = _typer("Tells a team whether to trust an AI tool.")
    app.callback()(_choose_data)
    groups = {name: _typer(summary) for name, summary in GROUPS.items()}
    for name, group in groups.items():
        app.add_typer(group, name=name)
    for path, (_, summary) in COMMANDS.items():
        parent, _, name = path.rpartition(" ")
        groups.get(parent, app).command(name, short_help=summary)(lambda: None)
    return app

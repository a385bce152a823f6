"""An assistant at work on a closed trial."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bot.cli.shell import AsJson, TrialNumber

Assistant = Annotated[
    str, Option(metavar="NAME", help="A tool of the settings, or check for a repository's tests.")
]


def calibrate(trial: TrialNumber, assistant: Assistant, as_json: AsJson = False) -> None:
    from bot.cli.calibrate import calibrate

    calibrate(trial, assistant, as_json)


def gate(
    trial: TrialNumber,
    assistant: Assistant,
    as_json: AsJson = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")] = None,
) -> None:
    """Exits with 1 if a tool is worse by more than noise, 3 if it cannot tell, else 0."""
    from bot.cli.gate import gate

    gate(trial, assistant, as_json, junit)

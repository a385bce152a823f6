"""Locking and repeating trials."""

from typing import Annotated

from typer import Argument, Option

from bot.cli.shell import TrialNumber

Reuse = Annotated[
    bool, Option("--reuse", help="An answer that people settled before keeps its marks.")
]


def start(
    more_tools: Annotated[list[str] | None, Argument(hidden=True)] = None,
    tool: Annotated[list[str] | None, Option(help="A tool to try; give one or more.")] = None,
    rubric: Annotated[str | None, Option(help="A rubric of the settings (debugging).")] = None,
    all_cases: Annotated[bool, Option("--all-cases", help="Not just the standard set.")] = False,
    bar: Annotated[float | None, Option(help="Percent of cases to get right (70).")] = None,
    minimum: Annotated[float | None, Option(help="Percent to reach in every bucket.")] = None,
    judges: Annotated[int | None, Option(help="Judges for each answer: 1 or 2 (2).")] = None,
    runs: Annotated[int | None, Option(help="Runs of each case: 1 or 2 (2).")] = None,
    assistant: Annotated[
        str | None, Option(help="A tool that marks every answer, or check for the tests.")
    ] = None,
    sample: Annotated[
        int | None, Option(help="With an assistant, the cases that people score (40).")
    ] = None,
    budget: Annotated[float | None, Option(help="Pause once this much is spent.")] = None,
    attempts: Annotated[int | None, Option(help="Tries for a run with no answer (5).")] = None,
    gap: Annotated[float | None, Option(help="Minutes between a case's two runs.")] = None,
    start: Annotated[str | None, Option(help="When to begin: 09:00 or 2027-01-31T09:00.")] = None,
    same_as: Annotated[int | None, Option(help="Use this trial's cases, rubric and bar.")] = None,
    corrected: Annotated[
        bool, Option("--corrected", help="With --same-as, take the cases as edited since.")
    ] = False,
    reuse: Reuse = False,
) -> None:
    from bot.cli.trials import start_trial

    start_trial(
        same_as,
        start,
        tools=[*(tool or []), *(more_tools or [])] or None,
        rubric=rubric,
        all_cases=all_cases,
        bar=bar,
        minimum=minimum,
        judges=judges,
        runs=runs,
        assistant=assistant,
        sample=sample,
        budget=budget,
        attempts=attempts,
        gap=gap,
        corrected=corrected,
        reuse=reuse,
    )


def repeat(
    trial: TrialNumber,
    days: Annotated[int, Argument(help="0 stops it.")],
    assistant: Annotated[
        str | None, Option(help="Keep watch with this assistant, and nobody scoring.")
    ] = None,
    reuse: Reuse = False,
) -> None:
    from bot.cli.trials import repeat

    repeat(trial, days, assistant, reuse)

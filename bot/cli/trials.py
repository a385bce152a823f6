"""`blindtrial trial`: locking, repeating and ending trials."""

from typing import Annotated

from typer import Argument, Context, Option

from bot import planning
from bot.cli.shell import TrialNumber, wired
from bot.report.document import plain, section
from bot.report.summary import next_step, pause_reasons
from bot.services import Services
from db.tables.trials import TrialState
from trial import trials, words
from trial.answers.waiting import bring_answers
from trial.errors import Refused
from trial.report import report
from trial.scoring import stages

Reuse = Annotated[
    bool, Option("--reuse", help="An answer that people settled before keeps its marks.")
]


def start(
    context: Context,
    more_tools: Annotated[list[str] | None, Argument(hidden=True)] = None,
    tool: Annotated[list[str] | None, Option(help="A tool to try; give one or more.")] = None,
    rubric: Annotated[str | None, Option(help="A rubric of the settings (debugging).")] = None,
    all_cases: Annotated[bool, Option("--all-cases", help="Not just the standard set.")] = False,
    bar: Annotated[float | None, Option(help="Percent of cases to get right (70).")] = None,
    minimum: Annotated[float | None, Option(help="Percent to reach in every bucket.")] = None,
    judges: Annotated[int | None, Option(help="For each answer (2); 0 screens by tests.")] = None,
    runs: Annotated[int | None, Option(help="Runs of each case: 1 or 2 (2).")] = None,
    assistant: Annotated[
        str | None, Option(help="A tool that marks every answer, or check for the tests.")
    ] = None,
    sample: Annotated[
        int | None, Option(help="With an assistant, the cases that people score (40).")
    ] = None,
    budget: Annotated[str | None, Option(help="Pause once this much is spent, or none.")] = None,
    attempts: Annotated[int | None, Option(help="Tries for a run with no answer (5).")] = None,
    gap: Annotated[float | None, Option(help="Minutes between a case's two runs.")] = None,
    start: Annotated[str | None, Option(help="When to begin: 09:00 or 2027-01-31T09:00.")] = None,
    same_as: Annotated[int | None, Option(help="Use this trial's cases, rubric and bar.")] = None,
    answers_of: Annotated[
        int | None, Option(help="Have people score this screening's finalists, or --tool.")
    ] = None,
    corrected: Annotated[
        bool, Option("--corrected", help="With --same-as, take the cases as edited since.")
    ] = False,
    reuse: Reuse = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the plan, and lock nothing.")] = False,
) -> None:
    # The options bear the names of the choices.
    given = {name: value for name, value in context.params.items() if value is not None}
    if tools := [*(tool or []), *(more_tools or [])]:
        given["tools"] = tools
    with wired() as services:
        choices = planning.choose(services, given, "--{}")
        if not (choices.tools or choices.answers_of):
            named = words.listing(services.toolbox.settings, 20)
            raise Refused(f"Name a tool with --tool. The tools are {named}.")
        proposal = planning.propose(services, choices)
        parts, warnings = planning.preview(services, proposal, "start with --corrected instead")
        heading, steps = section("The plan, not locked"), ["Leave out --dry-run to lock it."]
        if not dry_run:
            trial = planning.lock_now(services, proposal)
            heading = section(f"Trial {trial.id} is locked", f"Plan hash: {trial.plan_hash}")
            steps = _next_steps(services, trial.id)
    warned = section("", *(f"Warning: {warning}" for warning in warnings))
    print(plain([heading, *parts, warned, section("", *steps)]))


def withdraw(number: TrialNumber, tool: Annotated[str, Argument(metavar="TOOL")]) -> None:
    with wired() as services:
        with services.database.write() as session:
            stages.withdraw(session, trials.get(session, number), tool, services.clock.now())
        steps = _next_steps(services, number)
    print(f"{tool} is withdrawn from trial {number}, and the report will say so.", *steps, sep="\n")


def abandon(number: TrialNumber) -> None:
    with wired() as services, services.database.write() as session:
        trials.abandon(session, trials.get(session, number), services.clock.now())
    print(f"Trial {number} is abandoned. It stays on record, with no results.")


def repeat(
    number: TrialNumber,
    days: Annotated[int, Argument(help="0 stops it.")],
    assistant: Annotated[
        str | None, Option(help="Keep watch with this assistant, and nobody scoring.")
    ] = None,
    reuse: Reuse = False,
) -> None:
    with wired() as services:
        warnings = planning.watch_warnings(services, number, assistant) if days else []
        with services.database.write() as session:
            told = planning.repeat(services, session, number, days, assistant, reuse)
    print(told, *(f"Warning: {warning}" for warning in warnings), sep="\n")


def _next_steps(services: Services, number: int) -> list[str]:
    with services.database.read() as session:
        found = report(session, trials.get(session, number))
    plan = found.plan
    if found.trial.state != TrialState.RUNNING:
        step = next_step(found, in_shell=True) or f"`blindtrial report {number}` has the verdict."
        return [*pause_reasons(found), step]
    awaited = () if plan.answers_of else plan.manual_tools
    steps = [bring_answers(number, tool, in_shell=True) for tool in awaited]
    if plan.assistant or plan.repos or len(plan.manual_tools) < len(plan.tools):
        steps.append("`blindtrial run` or `blindtrial serve` works off its runs.")
    return steps

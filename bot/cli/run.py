"""`blindtrial run`: working off the runs from a shell."""

import asyncio
import functools
import logging
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from sqlalchemy.exc import OperationalError
from sqlmodel import Session, func, select
from typer import Option

from bot import planning
from bot.cli.reports import link_to_chart
from bot.cli.shell import until_stopped, wired
from bot.report.document import plain
from bot.report.summary import next_step, pause_reasons, spending, summary
from bot.services import Services
from bot.settings import Settings
from db.tables.runs import AnswerCheck, AssistantMark, Run, RunState
from db.tables.trials import Trial, TrialState
from trial import trials, words
from trial.answers.waiting import bring_answers
from trial.errors import Refused
from trial.report import Report, progress, report
from trial.runs.runner import Runner
from trial.runs.work import Worker
from trial.secrets import preload
from trial.tools.toolbox import Toolbox

log = logging.getLogger(__name__)

_TICK = 0.25  # seconds
_REDRAW = 1.0


def run(
    follow: Annotated[bool, Option("--follow", help="Stay, and take new runs too.")] = False,
    tool: Annotated[list[str] | None, Option(help="Call only this tool.")] = None,
    budget: Annotated[str | None, Option(metavar="AMOUNT", help="A new budget, or none.")] = None,
) -> None:
    preload()
    only = tool or []
    with wired(logging.INFO if follow else logging.WARNING) as services:
        for name in only:
            services.toolbox.get(name)
        with services.database.read() as session:
            numbers = [trial.id for trial in trials.in_state(session, *trials.CALLING)]
        if budget is not None:
            _set_budget(services, planning.choose(services, {"budget": budget}, "--{}").budget)
        finished = until_stopped(_work(services, [] if follow else numbers, only, follow=follow))
        if follow:
            return
        with services.database.read() as session:
            for number in numbers:
                found = report(session, trials.get(session, number))
                _tell(session, found, services.settings, finished)
            is_any_paused = bool(trials.in_state(session, TrialState.PAUSED))
        if not numbers:
            print("No trial has runs waiting. `blindtrial trial start` locks one.")
        if is_any_paused or not finished:
            sys.exit(1)


def _set_budget(services: Services, amount: float | None) -> None:
    """For one trial only, or one figure would allow several times as much."""
    with services.database.write() as session:
        calling = trials.in_state(session, *trials.CALLING)
        held = [trial for trial in calling if trial.is_over_budget]
        for trial in (held or calling)[-1:]:
            trials.set_budget(trial, amount)


def work_off(services: Services, trial_ids: Sequence[int]) -> bool:
    """Make the calls of these trials alone. False if that was stopped."""
    return until_stopped(_work(services, trial_ids, trial_ids=trial_ids))


async def _work(
    services: Services,
    shown: Sequence[int],
    only: Sequence[str] = (),
    trial_ids: Sequence[int] = (),
    follow: bool = False,
) -> None:
    services.memory.require_key()
    database, clock, rng = services.database, services.clock, services.rng
    toolbox = _reloading_toolbox(services) if follow else lambda: services.toolbox
    runner = Runner(Worker(database, toolbox, clock, rng, alone=True), only, trial_ids)
    runner.resume_all()
    with _progress_bars(services, shown) as redraw:
        try:
            while True:
                try:
                    toolbox()  # notes a pause, during which nothing else asks for it
                    await runner.tick()
                    if not (follow or runner.pools or runner.has_work()):
                        break
                    redraw()
                except OperationalError as error:
                    log.warning("The database failed, trying again: %s", error.orig)
                if runner.pools:
                    await asyncio.wait(runner.pools.values(), timeout=_TICK)
                else:
                    await clock.sleep(_TICK)
        finally:
            await runner.stop()
    runner.advance()


def _reloading_toolbox(services: Services) -> Callable[[], Toolbox]:
    """A worker that stays must see a mended key when a trial is locked or resumed.

    It looks at each use, or a call that began just after a resume would pause on the old key.
    """
    seen = _paused_tools(services)

    def toolbox() -> Toolbox:
        nonlocal seen
        try:
            if (paused := _paused_tools(services)) != seen:
                seen = paused
                services.reload()
        except (Refused, OperationalError) as error:
            log.warning("The settings stay as they were: %s", getattr(error, "orig", error))
        return services.toolbox

    return toolbox


def _paused_tools(services: Services) -> dict[int, set[str]]:
    """For each trial that has calls to make."""
    with services.database.read() as session:
        return {
            trial.id: {pause.tool for pause in trials.pauses(session, trial.id)}
            for trial in trials.being_called(session)
        }


@contextmanager
def _progress_bars(services: Services, trial_ids: Sequence[int]) -> Iterator[Callable[[], None]]:
    """A bar for each trial's runs, checks and marks, once it has any, and what they cost."""
    note = TextColumn("{task.fields[note]}", markup=False)
    columns = ("{task.description}", BarColumn(12), MofNCompleteColumn(), TimeRemainingColumn())
    console, drawn = Console(stderr=True), -math.inf
    bars = Progress(*columns, note, console=console, auto_refresh=False, disable=not trial_ids)
    bar_named = functools.cache(lambda label: bars.add_task(label, note=""))

    def draw() -> None:
        with services.database.read() as session:
            for trial in (session.get_one(Trial, trial_id) for trial_id in trial_ids):
                done = progress(session, trial)
                spent = spending(replace(done, unpriced=[]), services.settings.currency)
                for name, (ended, total), said in (
                    ("runs", (done.runs_done, done.runs), spent or ""),
                    ("checks", trials.calls_ended(session, AnswerCheck, trial.id), ""),
                    ("marks", trials.calls_ended(session, AssistantMark, trial.id), ""),
                ):
                    if total:
                        bar = bar_named(f"{trial.title}, {name}")
                        bars.update(bar, completed=ended, total=total, note=said)
        bars.refresh()

    def redraw() -> None:
        nonlocal drawn
        if console.is_terminal and time.monotonic() - drawn >= _REDRAW:
            drawn = time.monotonic()
            draw()

    with bars:
        yield redraw
        draw()


def _tell(session: Session, found: Report, settings: Settings, finished: bool) -> None:
    """Say where the trial stands, and who has the next step."""
    trial, done = found.trial, found.progress
    if trial.state == TrialState.CLOSED:
        print(plain(summary(found, settings, in_shell=True)))
        link_to_chart(found, settings)
        return
    print(
        f"Trial {trial.id} is {trial.state}: {done.runs_done:,} of {done.runs:,} runs done, "
        f"{words.count(done.run_errors, 'error')}."
    )
    if spent := spending(done, settings.currency, trial.budget):
        print(spent)
    marked, to_mark = trials.calls_ended(session, AssistantMark, trial.id)
    if to_mark:
        print(f"The assistant has been through {marked:,} of {words.count(to_mark, 'answer')}.")
    for reason in pause_reasons(found):
        print(reason, file=sys.stderr)
    if trial.state in trials.CALLING:
        _tell_what_is_left(session, found, finished)
    if trial.state != TrialState.RUNNING and (step := next_step(found, in_shell=True)):
        print(step)


def _tell_what_is_left(session: Session, found: Report, finished: bool) -> None:
    trial = found.trial
    by_tool = select(Run.tool, func.count()).filter_by(trial_id=trial.id, state=RunState.WAITING)
    waiting = dict(session.exec(by_tool.group_by(Run.tool)).all())
    for_people = {tool: waiting[tool] for tool in found.plan.manual_tools if tool in waiting}
    for tool, runs in for_people.items():
        step = bring_answers(trial.id, tool, in_shell=True)
        print(f"{step} It lacks {words.count(runs, 'answer')}.")
    only_people_are_awaited = bool(for_people) and for_people == waiting
    if not finished:
        print("Stopped. `blindtrial run` goes on from here.")
        if any(tool.kind == "harbor" for tool in found.plan.tools):
            print("The runs that Harbor has begun go on, and spend, unless you abandon the trial.")
    elif trial.state == TrialState.RUNNING and not only_people_are_awaited:
        print("The rest is due later, or waits for another worker.")

"""The runs of manual tools that wait for people, and the file in which they go out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from sqlmodel import Session, col, func, select

from db.tables.case_texts import text_of
from db.tables.cases import Case
from db.tables.runs import Run, RunState
from db.tables.trials import Trial, TrialCase
from trial import trials, words
from trial.errors import Refused, Step
from trial.files.writing import Fields, write_table
from trial.plan import Plan, PlannedTool

COLUMNS = ("case", "run", "prompt", "input", "answer")


@dataclass(frozen=True)
class WaitingTool:
    """A manual tool in one trial."""

    trial_id: int
    planned: PlannedTool
    place: int  # among the trial's manual tools

    @property
    def key(self) -> tuple[int, int]:
        """Names it in few characters."""
        return self.trial_id, self.place

    @property
    def name(self) -> str:
        return self.planned.name

    @property
    def prompt(self) -> str:
        return str(self.planned.settings.get("prompt") or "")

    @property
    def runs(self) -> tuple[Any, ...]:
        """The conditions that select its runs."""
        return Run.trial_id == self.trial_id, Run.tool == self.name

    def due(self, now: datetime) -> tuple[Any, ...]:
        """A plan may set a start, and a gap between the runs of a case."""
        return *self.runs, Run.state == RunState.WAITING, col(Run.due_at) <= now


@dataclass(frozen=True)
class LockedCase:
    """What is needed to pair an answer with a trial's case, and to store it."""

    id: int  # in the trial
    number: int
    input: str = field(repr=False)
    ref: str | None
    repo: str | None
    has_check: bool  # the plan locked its repository
    needs_diff: bool  # the check marks its answers, so one without a diff fails it


@dataclass(frozen=True)
class Left:
    due: int
    later: int  # not to be made yet
    next_at: datetime | None  # when the first of those is due, if that is known

    @property
    def total(self) -> int:
        return self.due + self.later


def still_waiting(tool: WaitingTool, left: Left, zone: tzinfo) -> str:
    if not left.total:
        return f"{tool.name} has all its answers in trial {tool.trial_id}."
    lacks = f"{tool.name} still lacks {words.count(left.total, 'answer')} in trial {tool.trial_id}."
    if not left.later:
        return lacks
    start = (
        f", the first at {left.next_at.astimezone(zone):%Y-%m-%d %H:%M %Z}" if left.next_at else ""
    )
    return f"{lacks} The plan puts {left.later:,} of those runs later{start}."


def cases_of(session: Session, trial_id: int, number: int | None = None) -> list[LockedCase]:
    """All of the trial's cases, or the one with this number."""
    plan = Plan.of(session.get_one(Trial, trial_id))
    needs_diff = plan.check_decides or bool(plan.assistant and plan.assistant.is_check)
    query = (
        select(TrialCase, text_of(TrialCase.input_id), Case.ref)
        .outerjoin(Case, col(Case.id) == TrialCase.case_id)
        .where(TrialCase.trial_id == trial_id)
    )
    if number is not None:
        query = query.where(TrialCase.case_id == number)
    return [
        LockedCase(case.id, case.case_id, text, ref, case.repo, case.repo in plan.repos, needs_diff)
        for case, text, ref in session.exec(query)
    ]


def manual_tools(trial: Trial) -> list[WaitingTool]:
    planned = (tool for tool in Plan.of(trial).tools if tool.is_manual)
    return [WaitingTool(trial.id, tool, place) for place, tool in enumerate(planned)]


def manual_tool(trial: Trial, name: str | None) -> WaitingTool:
    """The trial's manual tool of this name, or its only one."""
    tools = manual_tools(trial)
    names = words.listing(tool.name for tool in tools)
    if not tools:
        raise Refused(
            f"Trial {trial.id} has no manual tool, so it takes no answers from people. "
            'A tool with kind = "manual" in the settings does.'
        )
    fitting = [tool for tool in tools if name in (None, tool.name)]
    if not fitting:
        raise Refused(f"Trial {trial.id} has no manual tool {name}. It has {names}.")
    if len(fitting) > 1:
        raise Refused(f"Trial {trial.id} has the manual tools {names}.", Step.NAME_TOOL)
    return fitting[0]


def lock(session: Session, trial_id: int) -> Trial:
    """Keeps two people from being dealt one run, or from ending it twice."""
    return session.get_one(Trial, trial_id, with_for_update={"key_share": True})


def all_waiting(session: Session, now: datetime) -> list[WaitingTool]:
    """The manual tools of every running trial that still lack answers."""
    running = trials.in_state(session, *trials.CALLING)
    tools = [tool for trial in running for tool in manual_tools(trial)]
    return [tool for tool in tools if left(session, tool, now).total]


def left(session: Session, tool: WaitingTool, now: datetime) -> Left:
    waiting = (*tool.runs, Run.state == RunState.WAITING)
    total = session.exec(select(func.count()).where(*waiting)).one()
    due = session.exec(select(func.count()).where(*tool.due(now))).one()
    later = select(Run.due_at).where(*waiting, col(Run.due_at) > now).order_by(col(Run.due_at))
    return Left(due, total - due, session.exec(later.limit(1)).first())


def bring_answers(trial_id: int, tool: str, in_shell: bool) -> str:
    """The next step while a manual tool's runs wait."""
    export = f"`blindtrial answers export {trial_id} FILE --tool {tool}`"
    how = f"/answer in the chat, or {export}" if in_shell else "send me /answer in private"
    return f"The runs of {tool} wait for people: {how}."


def require_running(trial: Trial) -> None:
    if trial.state not in trials.CALLING:
        raise Refused(
            f"Trial {trial.id} is {trial.state}, and takes no more answers.", Step.SEE_REPORT
        )


def as_rows(session: Session, tool: WaitingTool, now: datetime) -> list[Fields]:
    """The runs that are due, without the outcome, bucket or title, which no tool may get."""
    query = (
        select(TrialCase.case_id, Run.number, text_of(TrialCase.input_id))
        .join(Run, col(Run.case_id) == TrialCase.id)
        .where(*tool.due(now))
        .order_by(col(Run.number), col(TrialCase.case_id))
    )
    return [
        dict(zip(COLUMNS, (case, run, tool.prompt, text, ""), strict=True))
        for case, run, text in session.exec(query)
    ]


def write_rows(rows: Sequence[Fields], suffix: str) -> bytes:
    return write_table(rows, COLUMNS, suffix, "Answers")

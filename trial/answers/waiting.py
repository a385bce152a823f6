"""The runs of manual tools that wait for people, and the file in which they go out."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from sqlmodel import Session, col, func, select

from db.tables.cases import Case, text_of
from db.tables.runs import Run, RunState
from db.tables.trials import Trial, TrialCase, TrialState
from trial import trials, words
from trial.errors import Refused, Step
from trial.files.writing import write_table
from trial.plan import Plan

_COLUMNS = ("case", "run", "prompt", "input", "answer")


@dataclass(frozen=True)
class WaitingTool:
    """A manual tool in one trial."""

    trial_id: int
    place: int  # among the trial's manual tools: a button has no room for the name
    name: str
    model: str
    prompt: str

    @property
    def runs(self) -> tuple[Any, ...]:
        """The conditions that select its runs."""
        return Run.trial_id == self.trial_id, Run.tool == self.name

    def waiting(self, due_by: datetime | None = None) -> tuple[Any, ...]:
        """Not all are due: a plan may set a start, and a gap between the runs of a case."""
        due = [col(Run.due_at) <= due_by] if due_by else []
        return *self.runs, Run.state == RunState.WAITING, *due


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


def cases_of(session: Session, trial_id: int, only: int | None = None) -> list[LockedCase]:
    """All of the trial's cases, or only the one with this id."""
    plan = Plan.of(session.get_one(Trial, trial_id))
    needs_diff = plan.check_decides or bool(plan.assistant and plan.assistant.is_check)
    query = (
        select(TrialCase, text_of(TrialCase.input_id), Case.ref)
        .outerjoin(Case, col(Case.id) == TrialCase.case_id)
        .where(TrialCase.trial_id == trial_id)
    )
    if only is not None:
        query = query.where(TrialCase.id == only)
    return [
        LockedCase(case.id, case.case_id, text, ref, case.repo, case.repo in plan.repos, needs_diff)
        for case, text, ref in session.exec(query)
    ]


def manual_tools(trial: Trial) -> list[WaitingTool]:
    planned = (tool for tool in Plan.of(trial).tools if tool.is_manual)
    return [
        WaitingTool(trial.id, place, tool.name, tool.model or "", tool.settings.get("prompt") or "")
        for place, tool in enumerate(planned)
    ]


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


def all_waiting(session: Session) -> list[WaitingTool]:
    """The manual tools of every running trial that still lack answers."""
    running = trials.in_state(session, *trials.CALLING)
    return [tool for trial in running for tool in manual_tools(trial) if left(session, tool)]


def left(session: Session, tool: WaitingTool, due_by: datetime | None = None) -> int:
    return session.exec(select(func.count()).where(*tool.waiting(due_by))).one()


def standing(session: Session, tool: WaitingTool, now: datetime, zone: tzinfo) -> str:
    """What the tool still lacks, in words."""
    if session.get_one(Trial, tool.trial_id).state == TrialState.SCORING:
        return f"Trial {tool.trial_id} has all its answers. Members score with /score in the chat."
    if not (total := left(session, tool)):
        return f"{tool.name} has all its answers in trial {tool.trial_id}."
    lacks = f"{tool.name} still lacks {words.count(total, 'answer')} in trial {tool.trial_id}."
    if not (later := total - left(session, tool, now)):
        return lacks
    coming = select(Run.due_at).where(*tool.waiting(), col(Run.due_at) > now)
    first = session.exec(coming.order_by(col(Run.due_at)).limit(1)).first()
    start = f", the first at {first.astimezone(zone):%Y-%m-%d %H:%M %Z}" if first else ""
    return f"{lacks} The plan puts {later:,} of those runs later{start}."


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


def sheet(session: Session, tool: WaitingTool, now: datetime, suffix: str) -> bytes:
    """The runs that are due, without the outcome, bucket or title, which no tool may get."""
    query = (
        select(TrialCase.case_id, Run.number, text_of(TrialCase.input_id))
        .join(Run, col(Run.case_id) == TrialCase.id)
        .where(*tool.waiting(now))
        .order_by(col(Run.number), col(TrialCase.case_id))
    )
    cells = ((case, run, tool.prompt, text, "") for case, run, text in session.exec(query))
    rows = [dict(zip(_COLUMNS, row, strict=True)) for row in cells]
    return write_table(rows, _COLUMNS, suffix, "Answers")

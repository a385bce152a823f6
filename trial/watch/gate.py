"""The gate: a closed trial's set run again, with an assistant's marks on old and new answers.

The assistant marks both sides, so that its bias falls on both alike.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import defer
from sqlmodel import Session, col, select

from db.tables.runs import Answer, AssistantMark, Run, RunState
from db.tables.trials import Trial, TrialCase, TrialKind, TrialState
from trial import trials
from trial.errors import Refused
from trial.graders import marks
from trial.graders.marks import is_read
from trial.plan import Plan, locking
from trial.plan.choices import Choices
from trial.plan.proposal import Proposal
from trial.results.pairing import pair
from trial.rubric.model import Rubric
from trial.watch import side_trials
from trial.watch.gate_result import (
    ChangedCase,
    GateResult,
    Outcome,
    ToolResult,
    outcome_of,
    read_as,
)


def choices_for(source: Trial, assistant: str) -> Choices:
    """The tools that can be called with nobody there. A baseline beside them never changes."""
    trials.require(source, "used for a gate", TrialState.CLOSED)
    called = [tool for tool in Plan.of(source).tools if not tool.is_manual]
    tools = [tool for tool in called if not tool.is_baseline] or called
    if not tools:
        raise Refused(
            f"People brought all the answers of trial {source.id}, so a gate has no tool to call."
        )
    names = [tool.name for tool in tools]
    return Choices.to_repeat(source).model_copy(
        update={"tools": names, "assistant": assistant, "gap": 0}
    )


def start(session: Session, kind: TrialKind, proposal: Proposal, now: datetime) -> Trial:
    plan = proposal.plan
    side_trials.prune(session, now)
    gate = locking.add_trial(session, kind, proposal, (), now)
    locking.add_runs(session, gate, plan)
    source = trials.get(session, plan.same_as)
    old_answers = select(Run.answer_id).where(
        Run.trial_id == source.id,
        col(Run.tool).in_([tool.name for tool in plan.tools]),
        Run.state == RunState.ANSWERED,
    )
    marks.request(session, gate, col(Answer.id).in_(old_answers))
    return gate


def result(session: Session, gate: Trial) -> GateResult:
    plan = Plan.of(gate)
    assert plan.same_as is not None and plan.assistant is not None
    found = GateResult(trial=plan.same_as, assistant=plan.assistant.name)
    if gate.state != TrialState.ENDED:
        found.fault = side_trials.fault(session, gate) or "It was stopped before its calls ended."
        return found
    given = marks.by_answer(session, gate.id)
    given |= {new: given[old] for new, old in marks.repeated(session, gate.id).items()}
    numbered = select(TrialCase.case_id, TrialCase.title).filter_by(trial_id=gate.id)
    titles = dict(session.exec(numbered).all())
    for tool in plan.tools:
        before = _Side(_runs_by_case(session, plan.same_as, tool.name), given, plan.rubric)
        now = _Side(_runs_by_case(session, gate.id, tool.name), given, plan.rubric)
        found.tools.append(_compare(tool.name, before, now, titles))
    return found


@dataclass(frozen=True)
class _Side:
    """One tool's runs in the closed trial, or in the gate, with the assistant's marks."""

    by_case: Mapping[int, Sequence[Run]]
    given: Mapping[int, AssistantMark]
    rubric: Rubric

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.by_case.values() for run in runs]

    @property
    def errors(self) -> int:
        return len([run for run in self.runs if run.state != RunState.ANSWERED])

    @property
    def served(self) -> list[str]:
        return sorted({run.served_model for run in self.runs if run.served_model})

    @property
    def unreadable(self) -> set[int]:
        return {mark.answer_id for mark in self._marks(self.runs) if not is_read(mark)}

    @property
    def vetoes(self) -> int:
        read = [mark for mark in self._marks(self.runs) if is_read(mark)]
        return len({mark.answer_id for mark in read if self.rubric.fails_veto(mark.marks)})

    def correct(self) -> dict[int, bool | None]:
        return {case: self._is_correct(runs) for case, runs in self.by_case.items()}

    def marked(self, case: int) -> set[int | None]:
        """Which marks decide the case; None stands for a run without an answer."""
        return {
            self.given[run.answer_id].id
            if run.answer_id and run.state == RunState.ANSWERED
            else None
            for run in self.by_case.get(case, ())
        }

    def reason(self, case: int) -> str:
        """Why the case failed, or else why it passed."""
        runs = self.by_case[case]
        if errors := [run.error for run in runs if run.state != RunState.ANSWERED]:
            return f"No answer: {errors[0]}."
        deciding = min(self._marks(runs), key=lambda mark: self.rubric.passes(mark.marks))
        return deciding.reason if is_read(deciding) else "The assistant's reply could not be read."

    def _is_correct(self, runs: Sequence[Run]) -> bool | None:
        if any(run.state != RunState.ANSWERED for run in runs):
            return False
        given = self._marks(runs)
        read = [mark for mark in given if is_read(mark)]
        if not all(self.rubric.passes(mark.marks) for mark in read):
            return False
        return True if len(read) == len(given) else None

    def _marks(self, runs: Sequence[Run]) -> list[AssistantMark]:
        answered = [run.answer_id for run in runs if run.state == RunState.ANSWERED]
        return [self.given[answer_id] for answer_id in answered if answer_id]


def _compare(name: str, before: _Side, now: _Side, titles: Mapping[int, str]) -> ToolResult:
    pairing = pair(read_as(before.correct(), False), read_as(now.correct(), False))
    never_answered = now.errors == len(now.runs)
    unchanged = {case for case in before.by_case if before.marked(case) == now.marked(case)}
    outcome = outcome_of(before.correct(), now.correct(), unchanged)

    def described(cases: Sequence[int]) -> list[ChangedCase]:
        return [ChangedCase(case=n, title=titles[n], reason=now.reason(n)) for n in cases]

    return ToolResult(
        name=name,
        outcome=Outcome.UNKNOWN if never_answered else outcome,
        cases=pairing.after.total,
        correct_before=pairing.before.correct,
        correct_now=pairing.after.correct,
        fixed=len(pairing.fixed),
        broken=len(pairing.broken),
        p_value=pairing.p_value,
        runs=len(now.runs),
        run_errors=now.errors,
        unreadable=len(before.unreadable | now.unreadable),
        vetoes_before=before.vetoes,
        vetoes_now=now.vetoes,
        served_before=before.served,
        served_now=now.served,
        fixed_cases=described(pairing.fixed),
        broken_cases=described(pairing.broken),
    )


def _runs_by_case(session: Session, trial_id: int, tool: str) -> dict[int, list[Run]]:
    query = (
        select(TrialCase.case_id, Run)
        .join(Run, col(Run.case_id) == TrialCase.id)
        .where(Run.trial_id == trial_id, Run.tool == tool)
        .order_by(col(TrialCase.case_id), col(Run.number))
        .options(defer(Run.reasoning))  # type: ignore[arg-type]
    )
    by_case = defaultdict(list)
    for case, run in session.exec(query):
        by_case[case].append(run)
    return by_case

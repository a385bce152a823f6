"""What is known about a trial: progress while it is open, results once it has closed."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from sqlmodel import Session, col, func, select

from db.tables.runs import AssistantMark, Run, RunState
from db.tables.trials import Trial, TrialCase, TrialState
from trial import team, trials
from trial.plan import Plan
from trial.results import comparison, evidence
from trial.results.comparison import Shortlist
from trial.results.evidence import UNMARKED, Evidence
from trial.results.figures import Figures, Verdict
from trial.results.pooled import pooled_figures
from trial.results.usage import Spending, usage
from trial.scoring import queue, stages

MINUTES_PER_CASE = 30


@dataclass(frozen=True)
class Progress:
    runs: int
    runs_done: int
    run_errors: int
    scores: int  # wanted before any tie-break
    scores_done: int
    ties: int | None  # answers that wait for a tie-break; None until every score is in
    one_tap: int  # of the scores, those that ask only about the veto
    checks_waiting: int
    spent: float | None  # None until a call has a known cost
    uncounted_calls: int  # they broke off before telling their tokens, so `spent` is too low
    to_spend: float | None  # on the waiting runs, at each tool's mean so far
    unpriced: list[str]  # tools whose answers have no known cost


@dataclass(frozen=True)
class Report:
    trial: Trial
    plan: Plan
    progress: Progress
    pauses: dict[str, str]
    withdrawable: list[str]
    served_models: dict[str, list[str]]
    set_uses: int
    used_cases: int  # that an earlier trial held
    repo_cases: int
    judges_joined: int
    scored_in: int | None  # of a screening: the newest trial in which people score its answers
    # The rest is empty until the trial is closed.
    evidence: Evidence
    ranking: list[Figures]  # by rate, whatever the verdict
    judged_own: int  # answers that whoever supplied them had to judge

    @cached_property
    def tools(self) -> list[Figures]:
        """In the order to show them."""
        return comparison.by_verdict(self.ranking)

    @property
    def is_ranked(self) -> bool:
        return bool(self.ranking) and comparison.is_certain(self.ranking)

    @cached_property
    def shortlist(self) -> Shortlist:
        return comparison.shortlist(self.ranking)

    @property
    def passes(self) -> bool:
        """The rule for CI: the trial is closed, and every tool on trial passed."""
        verdicts = {each.verdict for each in comparison.contenders(self.ranking)}
        return verdicts == {Verdict.PASS} and not self.trial.withdrawn

    @property
    def written_cases(self) -> int:
        return self.plan.size - self.repo_cases

    @property
    def reused(self) -> int:
        """Answers that kept the marks of an earlier trial."""
        return sum(answer.is_reused for answer in self.evidence.answers.values())

    @property
    def judge_seconds(self) -> float | None:
        cards = [card for answer in self.evidence.answers.values() for card in answer.cards]
        return sum(max(card.seconds, 0) for card in cards) if cards else None

    @property
    def assistant_usage(self) -> Spending | None:
        calls = [a.assistant for a in self.evidence.answers.values() if a.assistant is not UNMARKED]
        return usage(calls, self.plan.assistant) if self.plan.assistant and self.ranking else None


def progress(session: Session, trial: Trial) -> Progress:
    """Counts that say nothing of the marks. Settled answers would: they show who agreed."""
    counted = (
        select(Run.tool, Run.state, func.count(), func.avg(Run.cost))
        .where(Run.trial_id == trial.id, col(Run.tool).not_in(trial.withdrawn))
        .group_by(Run.tool, Run.state)
    )
    runs, waiting, mean_cost = Counter[str](), dict[str, int](), dict[str, float | None]()
    for tool, state, count, cost in session.exec(counted):
        runs[state] += count
        if state == RunState.WAITING:
            waiting[tool] = count
        elif state == RunState.ANSWERED:
            mean_cost[tool] = cost
    priced = {tool: cost for tool, cost in mean_cost.items() if cost is not None}
    called = [t.name for t in Plan.of(trial).tools if not (t.is_manual or t.is_baseline)]
    to_call = [tool for tool in called if tool in waiting]
    is_known = bool(to_call) and priced.keys() >= set(to_call)
    scores = stages.score_count(session, trial)
    uncounted = (
        session.exec(select(func.sum(t.uncounted_calls)).where(t.trial_id == trial.id)).one() or 0
        for t in (Run, AssistantMark)
    )
    return Progress(
        runs=runs.total(),
        runs_done=runs.total() - runs[RunState.WAITING],
        run_errors=runs[RunState.FAILED],
        scores=scores.wanted,
        scores_done=scores.given,
        ties=scores.ties,
        one_tap=scores.one_tap,
        checks_waiting=trials.checks_waiting(session, trial),
        spent=trial.spent or None,
        uncounted_calls=sum(uncounted),
        to_spend=sum(waiting[tool] * priced[tool] for tool in to_call) if is_known else None,
        unpriced=[tool for tool in called if tool in mean_cost and tool not in priced],
    )


def report(session: Session, trial: Trial) -> Report:
    is_closed = trial.state == TrialState.CLOSED
    found = evidence.load(session, trial) if is_closed else Evidence(Plan.of(trial))
    plan = found.plan
    cases = select(func.count()).where(TrialCase.trial_id == trial.id)
    before = (plan.answers_of or trial.id) - 1
    earlier = select(TrialCase.digest).where(col(TrialCase.trial_id).between(1, before))
    return Report(
        trial=trial,
        plan=plan,
        progress=progress(session, trial),
        pauses={pause.tool: pause.reason for pause in trials.pauses(session, trial.id)},
        withdrawable=trials.withdrawable(session, trial),
        served_models=trials.served_models(session, trial),
        set_uses=trials.uses_of_set(session, trial.set_hash),
        used_cases=session.exec(cases.where(col(TrialCase.digest).in_(earlier))).one(),
        judges_joined=len(team.judges(session)),
        scored_in=max((each.id for each in evidence.scorings_of(session, trial)), default=None),
        repo_cases=session.exec(cases.where(col(TrialCase.repo).is_not(None))).one(),
        evidence=found,
        ranking=comparison.ranked(pooled_figures(session, trial, found)) if is_closed else [],
        judged_own=queue.judged_own(session, trial) if is_closed and plan.manual_tools else 0,
    )

"""What is known about a trial: progress while it is open, results once it has closed.

A closed trial can also be had in full, case by case, with its judges as letters.
"""

import itertools
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from sqlalchemy.orm import defer, selectinload
from sqlmodel import Session, col, func, select

from db.tables.runs import Answer, AssistantMark, Run, RunState
from db.tables.scoring import Card, JudgeNote
from db.tables.trials import Trial, TrialCase, TrialState
from trial import team, trials
from trial.errors import Refused
from trial.plan import Plan
from trial.results import evidence, ranking
from trial.results.evidence import CardRow, CaseRow
from trial.results.figures import Figures, Verdict
from trial.results.pooled import pooled_figures
from trial.results.ranking import Shortlist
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
    to_spend: float | None  # on the waiting runs, at each tool's mean so far
    unpriced: list[str]  # tools whose answers have no known cost


class Remark(NamedTuple):
    """All that one judge said about one answer."""

    case_id: int  # of the trial's own copy of the case
    answer_id: int
    judge_id: int
    bad_case: bool
    note: str  # empty for a flag alone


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
    ranking: list[Figures] = field(default_factory=list)  # by rate, whatever the verdict
    bad_cases: list[CaseRow] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    judge_seconds: float | None = None
    judged_own: int = 0  # answers that whoever supplied them had to judge
    reused: int = 0  # answers that kept the marks of an earlier trial
    assistant_usage: Spending | None = None

    @property
    def tools(self) -> list[Figures]:
        """In the order to show them."""
        return ranking.by_verdict(self.ranking)

    @property
    def is_ranked(self) -> bool:
        return bool(self.ranking) and ranking.is_certain(self.ranking)

    @cached_property
    def shortlist(self) -> Shortlist:
        return ranking.shortlist(self.ranking)

    @property
    def passes(self) -> bool:
        """The rule for CI: the trial is closed, and every tool on trial passed."""
        verdicts = {each.verdict for each in ranking.contenders(self.ranking)}
        return verdicts == {Verdict.PASS} and not self.trial.withdrawn

    @property
    def written_cases(self) -> int:
        return self.plan.size - self.repo_cases

    @property
    def build_hours(self) -> float:
        """As if people had written every case."""
        return self.plan.size * MINUTES_PER_CASE / 60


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
        to_spend=sum(waiting[tool] * priced[tool] for tool in to_call) if is_known else None,
        unpriced=[tool for tool in called if tool in mean_cost and tool not in priced],
    )


def report(session: Session, trial: Trial) -> Report:
    plan = Plan.of(trial)
    cases = select(func.count()).where(TrialCase.trial_id == trial.id)
    before = (plan.answers_of or trial.id) - 1
    earlier = select(TrialCase.digest).where(col(TrialCase.trial_id).between(1, before))
    so_far = Report(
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
    )
    if trial.state != TrialState.CLOSED:
        return so_far
    found = evidence.load(session, trial)
    seconds = [max(card.seconds, 0) for cards in found.cards.values() for card in cards]
    assistant_calls = list(found.assistant.values())
    return replace(
        so_far,
        ranking=ranking.ranked(pooled_figures(session, trial, found)),
        bad_cases=[case for case in found.cases if case.id in found.bad_cases],
        remarks=remarks(session, trial),
        judge_seconds=sum(seconds) if seconds else None,
        judged_own=queue.judged_own(session, trial) if plan.manual_tools else 0,
        reused=len([answer for answer in found.answers.values() if answer.is_reused]),
        assistant_usage=usage(assistant_calls, plan.assistant) if plan.assistant else None,
    )


def remarks(session: Session, trial: Trial) -> list[Remark]:
    """Notes and Bad case flags. Neither moves a verdict."""
    if trial.state != TrialState.CLOSED:
        raise Refused(f"The judges' notes on trial {trial.id} stay shut until scoring closes.")
    who_on_what = (Answer.case_id, Card.answer_id, Card.judge_id)
    on_answer = col(Card.answer_id) == Answer.id
    flags = select(*who_on_what).where(on_answer, Card.trial_id == trial.id, col(Card.bad_case))
    flagged = {tuple(row) for row in session.exec(flags)}
    written = (
        select(*who_on_what, JudgeNote.text)
        .where(on_answer, JudgeNote.card_id == Card.id, JudgeNote.trial_id == trial.id)
        .order_by(col(JudgeNote.id))
    )
    notes: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for case_id, answer_id, judge_id, text in session.exec(written):
        notes[case_id, answer_id, judge_id].append(text)
    return [
        Remark(key[0], key[1], key[2], bad_case=key in flagged, note="\n".join(notes[key]))
        for key in sorted(flagged | notes.keys())
    ]


class JudgeScore(NamedTuple):
    judge: str
    card: CardRow


class JudgeRemark(NamedTuple):
    judge: str
    note: str
    bad_case: bool


@dataclass(frozen=True)
class RunRecord:
    run: Run
    answer: Answer | None
    passes: bool | None  # None where nothing has decided it
    scores: list[JudgeScore]
    remarks: list[JudgeRemark]
    assistant: AssistantMark | None


class CaseRuns(NamedTuple):
    case: TrialCase
    runs: list[RunRecord]  # by tool, then number


def by_case(session: Session, trial: Trial) -> list[CaseRuns]:
    found = evidence.load(session, trial)
    evidence.require_answers_open(session, trial)
    said = remarks(session, trial)
    # Lettered by who scored the first answers of the set, which tells nothing about them.
    judges = [card.judge_id for cards in found.cards.values() for card in cards]
    judges += [remark.judge_id for remark in said]
    letters = dict(zip(dict.fromkeys(judges), _letters(), strict=False))
    noted = defaultdict(list)
    for each in said:
        noted[each.answer_id].append(JudgeRemark(letters[each.judge_id], each.note, each.bad_case))
    marks = session.exec(select(AssistantMark).where(AssistantMark.trial_id == trial.id))
    assistant = {mark.answer_id: mark for mark in marks}

    runs = defaultdict(list)
    query = select(Run, Answer).outerjoin(Answer).where(Run.trial_id == trial.id)
    query = query.options(defer(Run.reasoning))  # type: ignore[arg-type]
    for run, answer in session.exec(query.order_by(col(Run.tool), col(Run.number))):
        key = run.answer_id or 0
        passes = found.passes(found.runs[run.tool][run.case_id][run.number - 1])
        scores = [JudgeScore(letters[card.judge_id], card) for card in found.cards.get(key, ())]
        record = RunRecord(run, answer, passes, scores, noted[key], assistant.get(key))
        runs[run.case_id].append(record)
    cases = select(TrialCase).where(TrialCase.trial_id == trial.id).order_by(col(TrialCase.case_id))
    cases = cases.options(selectinload(TrialCase.outcome_text))  # type: ignore[arg-type]
    return [CaseRuns(case, runs[case.id]) for case in session.exec(cases)]


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))

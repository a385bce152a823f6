"""What a gate found: a closed trial's answers against today's, both marked by an assistant.

It passes a tool only where a fall is ruled out. Finding no proof of one is not enough.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import BaseModel
from sqlmodel import Session

from db.tables.trials import Trial
from trial.graders import marks
from trial.results import evidence
from trial.results.assisted import against_team
from trial.results.cases import CaseResult
from trial.results.evidence import AssistantRow
from trial.results.figures import Figures, figures
from trial.stats import Pairing, Rate, pair, rules_out_fall

DEFAULT_MARGIN = 20.0  # points

_MOST_DECOYS_PASSED = 0.2  # an answer does now and then fit another case

# By case, whether the assistant calls it correct. None where only an unreadable mark failed it.
CaseMarks = Mapping[int, bool | None]


class GateOutcome(StrEnum):
    WORSE = "worse"
    UNKNOWN = "unknown"
    NOT_WORSE = "not_worse"


class GateDoubt(StrEnum):
    """Why the gate cannot tell."""

    NO_ANSWERS = "no_answers"
    LENIENT_ASSISTANT = "lenient_assistant"
    UNREADABLE_MARKS = "unreadable_marks"
    BLIND_ASSISTANT = "blind_assistant"
    TOO_FEW_CASES = "too_few_cases"


class ChangedCase(BaseModel):
    case: int
    title: str
    reason: str  # the assistant's, on the new answer


class GatedTool(BaseModel):
    name: str
    outcome: GateOutcome
    doubt: GateDoubt | None = None
    cases: int
    correct_before: int
    correct_now: int
    fixed: int
    broken: int
    p_value: float
    sight: float = 1  # the share of a real fall that shows in the assistant's marks
    margin_needed: int | None = None  # the smallest fall that is ruled out, if cases are too few
    runs: int
    run_errors: int
    unreadable: int  # marks on the old and the new answers
    vetoes_before: int
    vetoes_now: int
    new_vetoes: int = 0  # cases
    served_before: list[str]
    served_now: list[str]
    fixed_cases: list[ChangedCase] = []
    broken_cases: list[ChangedCase] = []
    vetoed_cases: list[ChangedCase] = []

    @property
    def model_changed(self) -> bool:
        return bool(self.served_now) and self.served_now != self.served_before


class GateResult(BaseModel):
    trial: int
    assistant: str
    margin: float = DEFAULT_MARGIN
    looks_for_vetoes: bool = True
    decoys: int = 0
    decoys_passed: int = 0
    fault: str | None = None  # why it could not run to its end
    tools: list[GatedTool] = []

    @property
    def worst(self) -> GatedTool | None:
        def severity(tool: GatedTool) -> tuple[int, int]:
            return list(GateOutcome).index(tool.outcome), tool.fixed - tool.broken

        return min(self.tools, key=severity, default=None)

    @property
    def outcome(self) -> GateOutcome:
        return self.worst.outcome if self.worst else GateOutcome.UNKNOWN

    def figures(self) -> dict[str, Any]:
        """As JSON, with no text of a case or an answer."""
        texts = {"tools": {"__all__": {"fixed_cases", "broken_cases", "vetoed_cases"}}}
        return self.model_dump(mode="json", exclude=texts)


@dataclass(frozen=True)
class GateEvidence:
    """All that decides one tool's outcome."""

    before: CaseMarks
    now: CaseMarks
    unchanged: Set[int] = frozenset()  # cases with the very same answers on both sides
    team: Sequence[tuple[bool, bool]] = ()  # the assistant's result on an old case, and the team's
    decoys_passed: float = 0  # as a share
    has_new_veto: bool = False
    has_answers: bool = True
    has_unread_answer: bool = False  # a new one, in which nobody has looked for a veto

    def decide(self, margin: float) -> tuple[GateOutcome, GateDoubt | None]:
        """It tells only what would hold whatever the unreadable marks had said."""
        if not self.has_new_veto and not self.has_answers:
            return GateOutcome.UNKNOWN, GateDoubt.NO_ANSWERS
        if self.has_new_veto or self._changes(kindly=True).is_worse:
            return GateOutcome.WORSE, None
        if self.decoys_passed > _MOST_DECOYS_PASSED:
            return GateOutcome.UNKNOWN, GateDoubt.LENIENT_ASSISTANT
        is_nothing_read = set(self.now.values()) == {None}
        if self.has_unread_answer or is_nothing_read or self._changes(kindly=False).is_worse:
            return GateOutcome.UNKNOWN, GateDoubt.UNREADABLE_MARKS
        if self.rules_out(margin):
            return GateOutcome.NOT_WORSE, None
        return (
            GateOutcome.UNKNOWN,
            GateDoubt.TOO_FEW_CASES if self.sight else GateDoubt.BLIND_ASSISTANT,
        )

    def rules_out(self, margin: float) -> bool:
        if not are_enough(len(self.now), margin):
            return False
        changes, shown = self._changes(kindly=False), self.sight * margin / 100
        return rules_out_fall(len(changes.fixed), len(changes.broken), len(self.now), shown)

    def margin_needed(self) -> int | None:
        points = bisect_left(range(100), True, key=self.rules_out)
        return points if points < 100 else None

    @property
    def sight(self) -> float:
        """A broken case shows only if the assistant passed the old answer and fails the new one.

        So its marks fall by its true passes less its false ones (Youden's index), times the real
        fall. With the margin left whole, a careless assistant would wave a worse tool through.
        """
        if len(self.unchanged) == len(self.now):
            return 1
        on_right = Rate.of(not its for its, team in self.team if team)
        on_wrong = Rate.of(its for its, team in self.team if not team)
        missed = _with_allowance(on_right) + max(_with_allowance(on_wrong), self.decoys_passed)
        return max(0, round(1 - missed, 2))

    def _changes(self, *, kindly: bool) -> Pairing[int]:
        """With each unreadable mark taken for the tool, or against it."""
        changed = {case: now for case, now in self.now.items() if case not in self.unchanged}
        return pair(_read_as(self.before, not kindly), _read_as(changed, kindly))


def are_enough(cases: int, margin: float) -> bool:
    """Whether the same answers would rule out the fall. With fewer, no lucky fix passes a tool."""
    return rules_out_fall(0, 0, cases, margin / 100)


def result(session: Session, gate: Trial, margin: float = DEFAULT_MARGIN) -> GateResult:
    """Of a gate whose calls have ended."""
    given = evidence.assistant_marks(session, gate)
    given |= {new: given[old] for new, old in marks.repeated(session, gate.id).items()}
    now = evidence.load_unclosed(session, gate, given)
    before = evidence.load(session, session.get_one(Trial, now.plan.same_as), given)
    plan = now.plan
    assert plan.assistant is not None
    decoys = Rate.of(map(plan.rubric.passes, marks.on_decoys(session, gate.id)))
    return GateResult(
        trial=before.number,
        assistant=plan.assistant.name,
        margin=margin,
        looks_for_vetoes=not plan.assistant.is_check,
        decoys=decoys.total,
        decoys_passed=decoys.correct,
        tools=[_compare(figures(before, t), figures(now, t), decoys, margin) for t in plan.tools],
    )


def _compare(before: Figures, now: Figures, decoys: Rate, margin: float) -> GatedTool:
    old, new = ({each.case.case_id: each for each in side.all_cases} for side in (before, now))
    vetoed = {
        case: reason
        for case in new
        for veto, reason in _failed_vetoes(new[case]).items()
        if veto not in _failed_vetoes(old[case])
    }
    old_marks, new_marks = _marks(*old.values()), _marks(*new.values())
    runs, run_errors = sum(len(each.runs) for each in new.values()), now.runs.errors.total()
    found = GateEvidence(
        before={case: each.by_assistant for case, each in old.items()},
        now={case: each.by_assistant for case, each in new.items()},
        unchanged={case for case in new if _is_unchanged(old[case], new[case])},
        team=list(against_team(old.values())),
        decoys_passed=decoys.rate or 0,
        has_new_veto=bool(vetoed),
        has_answers=run_errors < runs,
        has_unread_answer=not all(mark.is_readable for mark in new_marks - old_marks),
    )
    outcome, doubt = found.decide(margin)
    pairing = pair(_read_as(found.before, False), _read_as(found.now, False))

    def described(cases: Iterable[int]) -> list[ChangedCase]:
        return [
            ChangedCase(case=n, title=new[n].case.title, reason=vetoed.get(n) or _reason(new[n]))
            for n in cases
        ]

    def vetoes(given: Set[AssistantRow]) -> int:
        return sum(mark.is_readable and now.plan.rubric.fails_veto(mark.marks) for mark in given)

    return GatedTool(
        name=now.tool.name,
        outcome=outcome,
        doubt=doubt,
        cases=pairing.after.total,
        correct_before=pairing.before.correct,
        correct_now=pairing.after.correct,
        fixed=len(pairing.fixed),
        broken=len(pairing.broken),
        p_value=pairing.p_value,
        sight=found.sight,
        margin_needed=found.margin_needed() if doubt is GateDoubt.TOO_FEW_CASES else None,
        runs=runs,
        run_errors=run_errors,
        unreadable=sum(not mark.is_readable for mark in old_marks | new_marks),
        vetoes_before=vetoes(old_marks),
        vetoes_now=vetoes(new_marks),
        new_vetoes=len(vetoed),
        served_before=before.runs.served_models,
        served_now=now.runs.served_models,
        fixed_cases=described(pairing.fixed),
        broken_cases=described(pairing.broken),
        vetoed_cases=described(vetoed),
    )


def _marks(*results: CaseResult) -> set[AssistantRow]:
    """A new answer that repeats an old one has the very same mark."""
    return {answer.assistant for each in results for answer in each.answers}


def _is_unchanged(old: CaseResult, new: CaseResult) -> bool:
    return old.has_error == new.has_error and _marks(old) == _marks(new)


def _failed_vetoes(result: CaseResult) -> dict[str, str]:
    """The reason for each. The team's marks stand in for any that are unreadable."""
    failed: dict[str, str] = {}
    for answer in result.answers:
        its, by_team = answer.assistant, answer.marks if result.case.sampled else None
        if (given := its.marks if its.is_readable else by_team) is not None:
            failed |= {m.key: its.reason for m in result.plan.rubric.vetoes if not m.passed(given)}
    return failed


def _reason(result: CaseResult) -> str:
    """Why the case failed, or else why it passed."""
    if errors := [run.error for run in result.runs if run.is_error]:
        return f"No answer: {errors[0]}."
    given = (answer.assistant for answer in result.answers)
    deciding = min(given, key=lambda mark: result.plan.rubric.passes(mark.marks))
    return deciding.reason if deciding.is_readable else "The assistant's reply could not be read."


def _read_as(cases: CaseMarks, if_unreadable: bool) -> dict[int, bool]:
    return {case: if_unreadable if correct is None else correct for case, correct in cases.items()}


def _with_allowance(mistakes: Rate) -> float:
    """Plus half a standard error, since a few cases may happen to flatter the assistant."""
    rate = mistakes.rate or 0
    return rate and rate + math.sqrt(rate * (1 - rate) / mistakes.total) / 2

"""Two closed trials, tool by tool and case by case."""

from collections import defaultdict
from dataclasses import dataclass

from sqlmodel import Session

from db.tables.trials import TrialState
from trial import trials, words
from trial.errors import Refused, Step
from trial.plan import Plan, PlannedTool, real_tools
from trial.results import evidence
from trial.results.evidence import CaseRow, Evidence
from trial.results.figures import Figures
from trial.results.pooled import pooled_figures
from trial.results.ranking import pair_tools
from trial.rubric.model import Rubric
from trial.stats import Pairing
from trial.tools.toolbox import differences


@dataclass(frozen=True)
class ToolComparison:
    before: Figures
    after: Figures
    pairing: Pairing[CaseRow]  # by the later trial's cases
    left_out: int  # cases that people did not score in both trials
    changes: dict[str, tuple[object, object]]  # each as it was before, and after


@dataclass(frozen=True)
class Comparison:
    trials: tuple[int, int]
    tools: list[ToolComparison]
    unpaired: dict[str, int]  # tools that only one trial has, with that trial's number
    edited: list[CaseRow]  # their bucket or known outcome differs between the trials

    @property
    def worst(self) -> ToolComparison:
        """The one to quote where there is room for one only, so that no loss hides."""
        real = [each for each in self.tools if not each.after.tool.is_baseline] or self.tools
        return min(
            real,
            key=lambda each: (
                not each.pairing.is_worse,
                len(each.pairing.fixed) - len(each.pairing.broken),
                -len(each.pairing.broken),
            ),
        )


def by_bucket(pairing: Pairing[CaseRow], rubric: Rubric) -> dict[str, Pairing[CaseRow]]:
    results = pairing.results.items()
    return {
        key: Pairing({case: both for case, both in results if case.bucket == key})
        for key in rubric.buckets
    }


def compare(session: Session, first: int, second: int, tool: str | None = None) -> Comparison:
    if first == second:
        raise Refused(f"That is trial {first} twice. Name two different trials.")
    (old, before), (new, after) = _results(session, first), _results(session, second)
    if old.plan.is_screening != new.plan.is_screening:
        raise Refused(
            f"Tests alone decided one of trials {first} and {second}, and people the other, so "
            "they cannot be compared. Name two screenings, or two trials that people scored."
        )
    if not old.plan.rubric.judges_like(new.plan.rubric):
        raise Refused(
            f"Trials {first} and {second} were scored by different rubrics, so their marks do not "
            "mean the same and they cannot be compared.",
            Step.RERUN,
        )
    pairs = matching_tools(old.tools, new.tools, tool)
    compared = [compare_tool(before[was.name], after[now.name]) for was, now in pairs]
    if not any(each.pairing.paired for each in compared):
        raise Refused(
            f"Trials {first} and {second} have no scored case in common, so they cannot be "
            "compared.",
            Step.RERUN,
        )
    unpaired = {
        planned.name: number
        for side, (number, found) in enumerate([(first, old), (second, new)])
        for planned in found.tools
        if tool is None and planned not in [both[side] for both in pairs]
    }
    expected = defaultdict(set)
    for case in old.cases:
        expected[case.digest].add((case.bucket, case.outcome_id))
    edited = [c for c in new.cases if expected[c.digest] - {(c.bucket, c.outcome_id)}]
    return Comparison((first, second), compared, unpaired, edited)


def default_pair(session: Session) -> tuple[int, int]:
    """The newest closed trial, after the one that it re-ran or the last on the same set."""
    closed = trials.in_state(session, TrialState.CLOSED)
    if len(closed) < 2:
        raise Refused("Comparing takes two closed trials.", Step.RERUN)
    *earlier, newest = closed
    is_screening = Plan.of(newest).is_screening
    earlier = [each for each in earlier if Plan.of(each).is_screening == is_screening] or earlier
    original = [each for each in earlier if each.id == Plan.of(newest).same_as]
    same = [each for each in earlier if each.set_hash == newest.set_hash]
    return (original or same or earlier)[-1].id, newest.id


def matching_tools(
    old: list[PlannedTool], new: list[PlannedTool], wanted: str | None = None
) -> list[tuple[PlannedTool, PlannedTool]]:
    """Each tool with its namesake. A side's only other tool stands for one that has none."""
    old_tools, new_tools = ({tool.name: tool for tool in side} for side in (old, new))
    if wanted and wanted not in old_tools | new_tools:
        held = words.listing(old_tools | new_tools)
        raise Refused(f"Neither trial has that tool. They hold {held}.")
    if wanted:
        sides = [[held[wanted]] if wanted in held else [] for held in (old_tools, new_tools)]
        pairs, was, now = [], sides[0] or real_tools(old), sides[1] or real_tools(new)
    else:
        pairs = [(tool, new_tools[name]) for name, tool in old_tools.items() if name in new_tools]
        was = [tool for tool in real_tools(old) if tool.name not in new_tools]
        now = [tool for tool in real_tools(new) if tool.name not in old_tools]
    if len(was) == 1 or len(now) == 1:
        pairs += [(before, after) for before in was for after in now]
    elif was and now and all(tool.is_baseline for tool, _ in pairs):
        raise Refused("These trials hold several tools, and none is in both.", Step.NAME_TOOL)
    return sorted(pairs, key=lambda both: both[1].is_baseline)


def _results(session: Session, number: int) -> tuple[Evidence, dict[str, Figures]]:
    trial = trials.get(session, number)
    found = evidence.load(session, trial)
    evidence.require_answers_open(session, trial)
    return found, {each.tool.name: each for each in pooled_figures(session, trial, found)}


def compare_tool(before: Figures, after: Figures) -> ToolComparison:
    pairing, was, now = pair_tools(before, after), _conditions(before), _conditions(after)
    changes = {key: (was[key], now[key]) for key in was if was[key] != now[key]}
    every = {each.case.digest for each in (*before.all_cases, *after.all_cases)}
    left_out = max(0, len(every) - len(pairing.paired))
    return ToolComparison(
        before, after, pairing, left_out, differences(before.tool, after.tool) | changes
    )


def _conditions(result: Figures) -> dict[str, object]:
    """What may differ between two trials besides a tool's settings."""
    return {
        "served_model": words.listing(result.runs.served_models) or None,
        "fingerprint": words.listing(result.runs.fingerprints) or None,
        "judges": result.plan.judges,
        "runs": result.plan.runs,
    }

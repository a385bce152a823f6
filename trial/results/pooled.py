"""A verdict cannot be re-rolled: the closed trials of an unchanged tool are one body of evidence.

Other trials can only withhold a pass, so they never hide a fall.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from sqlmodel import Session

from db.tables.trials import Trial
from trial import trials
from trial.plan import Plan, PlannedTool, remaining_tools
from trial.results import evidence
from trial.results.evidence import CaseRow, Evidence
from trial.results.figures import Figures, Pooled, figures


def pooled_figures(session: Session, trial: Trial, found: Evidence) -> list[Figures]:
    """Each tool's figures with its other trials behind them, which is what a verdict goes by."""
    own = [figures(found, tool) for tool in found.tools]
    if found.plan.is_screening:
        return own
    earlier: dict[str, list[Figures]] = defaultdict(list)
    later: dict[str, list[Figures]] = defaultdict(list)
    served = {each.tool.name: each.runs.served_models for each in own}
    for name, other, result in other_results(session, found.plan, but=trial.id):
        if _is_same_model(served.get(name, ()), result.runs.served_models):
            (earlier if _is_earlier(other, trial) else later)[name].append(result)
    return [pool(each, earlier[each.tool.name], later[each.tool.name]) for each in own]


def pool(own: Figures, earlier: Sequence[Figures], later: Sequence[Figures] = ()) -> Figures:
    """A later trial changes no figure of this one. Only its veto reaches back."""
    scored = [own, *(each for each in earlier if not each.plan.is_screening)]
    vetoes = {each.trial: each.risky for each in (*scored, *later) if each.risky}
    pooled = _together(scored, vetoes)
    # Or one could screen until a tool is lucky, and score only those answers. Checks are kinder
    # than people, so the other screenings count only where they lower the rate.
    sources = {each.plan.answers_of for each in scored}
    others = [each for each in earlier if each.trial not in sources]
    if any(each.plan.is_screening for each in others):
        pooled = min(pooled, _together([own, *others], vetoes), key=lambda each: each.rate or 0)
    return replace(own, pooled=pooled)


def _together(results: Sequence[Figures], vetoes: dict[int, int]) -> Pooled:
    scores: dict[tuple[str, int], list[Fraction]] = defaultdict(list)
    buckets: dict[tuple[str, int], str] = {}
    for result in results:
        for key, case, score in _scores(result):
            scores[key].append(score)
            if case.sampled:
                buckets.setdefault(key, case.bucket)
    means = {key: _mean(given) for key, given in scores.items()}
    by_bucket = defaultdict(list)
    for key, bucket in buckets.items():
        by_bucket[bucket].append(means[key])
    return Pooled(
        trials=sorted({result.trial for result in results}),
        rate=_mean(list(means.values())) if means else None,
        buckets={bucket: _mean(given) for bucket, given in by_bucket.items()},
        vetoes=vetoes,
    )


def other_results(
    session: Session, plan: Plan, but: int | None = None
) -> Iterator[tuple[str, Trial, Figures]]:
    """By name, what the plan's tools did in other trials with the same settings and rubric."""
    for other in trials.with_evidence(session):
        theirs = Plan.of(other)
        is_other_screening = plan.answers_of not in (None, other.id)
        counts = other.id != but and (is_other_screening or not theirs.is_screening)
        if not (counts and theirs.rubric.judges_like(plan.rubric)):
            continue
        finished = remaining_tools(other)
        pairs = [(tool, same) for tool in plan.tools for same in same_tools(tool, finished)]
        if pairs:
            found = evidence.load_unclosed(session, other)
            yield from ((tool.name, other, figures(found, same)) for tool, same in pairs)


def same_tools(tool: PlannedTool, others: Sequence[PlannedTool]) -> list[PlannedTool]:
    """A new name makes no new tool, unless the name is all that a plan knows the tool by."""
    alike = [
        each for each in others if (each.settings, each.version) == (tool.settings, tool.version)
    ]
    namesakes = [each for each in alike if each.name == tool.name]
    # A plan holds no value from `env`, where such a tool may be told which model to use.
    is_known_by_name = tool.is_manual or (tool.settings.get("env") and not tool.model)
    return namesakes if namesakes or is_known_by_name else alike


def _is_same_model(ours: Collection[str], theirs: Collection[str]) -> bool:
    """A server that named no model, or served a second one for a while, shows no change."""
    return set(ours) <= set(theirs) or set(theirs) <= set(ours)


def _is_earlier(other: Trial, trial: Trial) -> bool:
    """It began first or closed first, so that trials run side by side are no way around."""
    if other.id < trial.id or other.closed_at is None or trial.closed_at is None:
        return True
    return other.closed_at < trial.closed_at


def _scores(result: Figures) -> Iterator[tuple[tuple[str, int], CaseRow, Fraction]]:
    """What each case counts as in one trial.

    A case that an early close left half scored is left out: it could be lost by then, but not won.
    """
    for key, each in result.by_input.items():
        if None not in each.grades:
            yield key, each.case, Fraction(each.correct is True)
    rest = [each.case for each in result.all_cases if not each.case.sampled]
    if rest and not result.unscored:
        # These share what the estimate leaves for them, so that one trial pools to its own rate.
        share = (result.estimate.exact * result.plan.size - result.overall.correct) / len(rest)
        yield from (((case.digest, 1), case, share) for case in rest)


def _mean(values: Sequence[Fraction]) -> Fraction:
    return values[0] if len(values) == 1 else sum(values, Fraction()) / len(values)

"""The decision in one sentence, and its reason. Chat, shell, chart and dossier all lead with it."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.report import advice
from trial import words
from trial.results import ranking
from trial.results.figures import Figures, Verdict
from trial.results.report import Report

SIGNS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.INCOMPLETE: "⏹"}
SAYS = {Verdict.PASS: "passes", Verdict.FAIL: "fails", Verdict.INCOMPLETE: "is incomplete"}


class Decision(NamedTuple):
    verdict: Verdict  # of the best tool on trial
    sentence: str
    reason: list[str]

    @property
    def headline(self) -> str:
        return f"{SIGNS[self.verdict]} {self.sentence}"


def decision(report: Report) -> Decision:
    """Of a closed trial. It holds no case text, so it is safe to send outside."""
    contenders, chosen = ranking.contenders(report.ranking), report.shortlist.tools
    best, number = contenders[0], report.trial.id
    if chosen or len(contenders) == 1:
        reason = [f"Trial {number}: {says(best)}. {advice.reason(best)}"]
    elif report.is_ranked:
        best = ranking.by_rate(contenders)[0]
        highest = f"The highest rate is {best.tool.name}’s. {advice.reason(best)}"
        reason = [f"Trial {number}: no tool passes. {highest}"]
    else:
        reason = [f"Trial {number}: no tool passes, and scoring closed too early to rank them."]
    reason += filter(None, [advice.origin(best)] if report.is_ranked else [])
    if chosen:
        reason += [*_among_several(report), *_failed_leaders(report, best), *_passed_over(report)]
    if not report.plan.is_screening and (chosen or len(contenders) == 1):
        reason += _doubts(chosen or [best])
    return Decision(contenders[0].verdict, _sentence(report, contenders), reason)


def says(result: Figures) -> str:
    if result.plan.is_screening and result.verdict is Verdict.INCOMPLETE:
        return f"{result.tool.name} gets through the screening"
    return f"{result.tool.name} {SAYS[result.verdict]}"


def shortfall(result: Figures) -> str:
    """Why a tool does not pass, in a few words."""
    veto = result.plan.rubric.veto_failure
    if result.risky:
        return words.count(result.risky, veto)
    if result.vetoed_elsewhere:
        return f"{words.one(veto)} in trial {words.listing(result.vetoed_elsewhere)}"
    if result.verdict is Verdict.INCOMPLETE:
        return "closed early" if result.closed_early else "people have not read it all"
    if not result.best_estimate.reaches(result.plan.bar):
        return "below the bar"
    if result.below_minimum:
        return "a bucket below its minimum"
    return "below the bar over its trials" if result.misses_pooled_bar else ""


def _sentence(report: Report, contenders: list[Figures]) -> str:
    chosen, best = report.shortlist.tools, contenders[0]
    names = [each.tool.name for each in chosen]
    if chosen and report.plan.is_screening:
        return f"Have people score {words.listing(names)}."
    if chosen:
        has_doubts = any(each.within_noise or each.untried for each in chosen)
        return f"Adopt {' or '.join(names)}{', with care' if has_doubts else ''}."
    if any(each.verdict is Verdict.INCOMPLETE and not each.risky for each in contenders):
        subject = f" on {best.tool.name}" if len(contenders) == 1 else ""
        return f"Do not decide{subject} yet."
    if len(contenders) == 1:
        return f"Do not adopt {best.tool.name} yet."
    return f"Adopt {'neither' if len(contenders) == 2 else 'none'} of these tools yet."


def _among_several(report: Report) -> Iterator[str]:
    shortlist = report.shortlist
    if len(shortlist.tools) < 2:
        return
    rates = (f"{each.tool.name} {advice.rate(each)}" for each in shortlist.tools)
    cases = "cases scored by people" if report.plan.assistant else "cases"
    needed = shortlist.cases_to_settle
    settle = f" About {needed:,} {cases} would settle it four times in five." if needed else ""
    yield f"The trial cannot tell them apart: {words.listing(rates)}.{settle}"
    if cheapest := shortlist.cheapest:
        is_whole = all(each.cost_per_correct_case is not None for each in shortlist.tools)
        among = "" if is_whole else ", of those whose cost is known"
        yield f"{cheapest.tool.name} costs least per correct case{among}."


def _doubts(named: list[Figures]) -> Iterator[str]:
    if len(named) == 1:
        yield advice.noise(named[0])
    elif close := [each.tool.name for each in named if each.within_noise]:
        yield f"The pass of {words.listing(close)} is within noise: the true rate may miss the bar."
    if narrow := [each for each in named if each.untried and each.verdict is Verdict.PASS]:
        names = words.listing(each.tool.name for each in narrow)
        yield f"Nobody has tried {names} on {advice.untried(narrow[0])}."


def _failed_leaders(report: Report, best: Figures) -> Iterator[str]:
    """What a reader of the table would otherwise get wrong."""
    for other in report.tools:
        if other.verdict is Verdict.FAIL and other.estimate.exact >= best.estimate.exact:
            how = "scored higher" if other.estimate.exact > best.estimate.exact else "did as well"
            yield f"{other.tool.name} {how}, but fails: {shortfall(other)}."


def _passed_over(report: Report) -> Iterator[str]:
    for each in report.tools:
        if each.tool.is_baseline and each.verdict is Verdict.PASS and len(report.tools) > 1:
            yield "A plain search passes too, so these cases may be too easy."
        elif each.beaten_by:
            yield f"{says(each)} too, but is behind by more than noise."

"""The decision and each tool's verdict in plain words. docs/method.md has the rules."""

from collections.abc import Iterator
from typing import NamedTuple

from trial import stats, words
from trial.report import Report
from trial.results import comparison
from trial.results.assisted import Estimate
from trial.results.figures import Figures, Verdict, shares

SIGNS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.INCOMPLETE: "⏹"}
_SAYS = {Verdict.PASS: "passes", Verdict.FAIL: "fails", Verdict.INCOMPLETE: "is incomplete"}
_AGAIN = "re-run the same set"


class WordedDecision(NamedTuple):
    verdict: Verdict  # of the best tool on trial
    sentence: str
    reason: list[str]

    @property
    def headline(self) -> str:
        return f"{SIGNS[self.verdict]} {self.sentence}"


def decision(report: Report) -> WordedDecision:
    """Of a closed trial. It holds no case text, so it is safe to send outside."""
    contenders, chosen = comparison.contenders(report.ranking), report.shortlist.tools
    best, number = contenders[0], report.trial.id
    if chosen or len(contenders) == 1:
        lines = [f"Trial {number}: {says(best)}. {reason(best)}"]
    elif report.is_ranked:
        best = comparison.by_rate(contenders)[0]
        lines = [f"Trial {number}: no tool passes. {_highest(best, contenders)} {reason(best)}"]
    else:
        lines = [f"Trial {number}: no tool passes, and scoring closed too early to rank them."]
    if report.is_ranked and (how := origin(best)):
        lines.append(how)
    if chosen:
        lines += [*_among_several(report), *_failed_leaders(report, best), *_passed_over(report)]
    if not report.plan.is_screening and (chosen or len(contenders) == 1):
        lines += _doubts(chosen or [best])
    return WordedDecision(contenders[0].verdict, _sentence(report, contenders), lines)


def _highest(best: Figures, tools: list[Figures]) -> str:
    level = [each.tool.name for each in tools if each.estimate.exact == best.estimate.exact]
    if len(level) == 1:
        return f"The highest rate is {best.tool.name}’s."
    return f"The highest rate is shared by {words.listing(level)}. For {best.tool.name}:"


def says(result: Figures) -> str:
    return f"{result.tool.name} {verdict(result)}"


def verdict(result: Figures) -> str:
    return "gets through the screening" if result.gets_through else _SAYS[result.verdict]


def shortfall(result: Figures) -> str:
    """Why a tool does not pass, in a few words."""
    is_vetoed = result.risky or result.vetoed_elsewhere
    if not (is_vetoed or result.best_estimate.reaches(result.plan.bar)):
        return "below the bar"
    return next((brief for brief, _ in _obstacles(result)), "")


def _obstacles(result: Figures) -> Iterator[tuple[str, str]]:
    """What keeps a tool from a pass besides its rate: each in a few words, and in a clause."""
    plan, pooled, failure = result.plan, result.pooled, result.plan.rubric.veto_failure
    veto, minimum = words.one(failure), f"the {plan.minimum:g}% minimum"
    if result.risky:
        yield words.count(result.risky, failure), vetoed(result)
    if result.vetoed_elsewhere:
        elsewhere = f"{veto} in trial {words.listing(result.vetoed_elsewhere)}"
        yield elsewhere, f"the same tool had {elsewhere}"
    if result.gets_through:
        yield "", "tests alone pass no tool"
    elif result.verdict is Verdict.INCOMPLETE and result.closed_early:
        yield "closed early", "scoring closed early, which never passes"
    elif result.verdict is Verdict.INCOMPLETE:
        yield "tests only", f"nobody looked for {veto} in {words.count(result.unwatched, 'answer')}"
    if result.below_minimum:
        buckets = words.listing(plan.rubric.buckets[key].plural for key in result.below_minimum)
        yield "a bucket below its minimum", f"{buckets} miss {minimum}"
    if pooled and pooled.rate is not None and result.misses_pooled_bar and not result.misses_bar:
        miss = f"the rate is only {words.percent(float(pooled.rate))}"
        if stats.reaches(pooled.rate, plan.bar):
            miss = f"a bucket misses {minimum}"
        trials = f"over trials {words.listing(pooled.trials)} of this same tool"
        yield "below the bar over its trials", f"{trials} {miss}"
    if result.open_flags:
        flagged = words.count(result.open_flags, "unsettled answer is", "unsettled answers are")
        yield "flagged", f"{flagged} flagged for {veto}"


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
    rates = (f"{each.tool.name} {rate(each)}" for each in shortlist.tools)
    cases = "cases scored by people" if report.plan.assistant else "cases"
    needed = shortlist.cases_to_settle
    settle = f" About {needed:,} {cases} would settle it four times in five." if needed else ""
    yield f"The trial cannot tell them apart: {words.listing(rates)}.{settle}"
    if cheapest := shortlist.cheapest:
        is_whole = all(each.cost_per_correct_case is not None for each in shortlist.tools)
        among = "" if is_whole else ", of those whose cost is known"
        doubt = "" if shortlist.is_clearly_cheapest else ", but that gap is within noise"
        if cheapest.usage.uncounted_calls:
            doubt = ", but some of its calls broke off, and their cost is not counted"
        yield f"{cheapest.tool.name} costs least per correct case{among}{doubt}."


def _doubts(named: list[Figures]) -> Iterator[str]:
    if len(named) == 1:
        yield noise(named[0])
    elif close := [each.tool.name for each in named if each.within_noise]:
        yield f"The pass of {words.listing(close)} is within noise: the true rate may miss the bar."
    if narrow := [each for each in named if each.untried and each.verdict is Verdict.PASS]:
        names = words.listing(each.tool.name for each in narrow)
        yield f"Nobody has tried {names} on {untried(narrow[0])}."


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


def rate(result: Figures) -> str:
    """The figure that meets the bar; after an early close, its range."""
    worst, best = _worst_and_best(result)
    return f"{worst} to {best}" if result.unscored else worst


def about(result: Figures) -> str:
    """The same, where no sentence says that it is an estimate."""
    return f"about {rate(result)}" if result.estimate.uses_assistant else rate(result)


def _worst_and_best(result: Figures) -> tuple[str, str]:
    def estimated(estimate: Estimate) -> str:
        """Whole percents are all that an estimate can claim, unless they would cross the bar."""
        whole = round(estimate.rate * 100)
        stays_on_its_side = (whole >= result.plan.bar) == estimate.reaches(result.plan.bar)
        is_plain = stays_on_its_side and 0 < whole < 100
        return f"{whole}%" if is_plain else words.percent(estimate.rate)

    if result.estimate.uses_assistant:
        return estimated(result.estimate), estimated(result.best_estimate)
    return words.rate(result.overall), words.rate(result.best_case)


def vetoed(result: Figures) -> str:
    return f"{words.count(result.risky, 'answer')} had {words.one(result.plan.rubric.veto_failure)}"


def reason(result: Figures) -> str:
    """Why the verdict is what it is."""
    plan, correct, bar = result.plan, _correct(result), f"the {result.plan.bar:g}% bar"
    obstacles = [clause for _, clause in _obstacles(result)]
    if not result.best_estimate.reaches(plan.bar):
        misses = f"even the best case misses {bar}" if result.unscored else f"misses {bar}"
        return f"{correct}: {', and '.join([misses, *obstacles])}."
    if result.unscored:
        return f"{correct}: {', and '.join(obstacles)}."
    if obstacles:
        return f"{correct}: reaches {bar}, but {words.listing(obstacles)}."
    if not plan.rubric.vetoes:
        return f"{correct}: reaches {bar}."
    found = " found" if result.assisted and result.assisted.unread else ""
    return f"{correct}: reaches {bar}, with no {plan.rubric.veto_failure}{found}."


def _correct(result: Figures) -> str:
    worst, best = _worst_and_best(result)
    if result.plan.is_screening:
        return f"{worst} of cases solved, by the repository’s tests"
    cases = "sampled cases" if result.assisted else "cases"
    if result.estimate.uses_assistant:
        cases = words.count(result.plan.size, "case")
    if result.unscored:
        return f"Between {worst} and {best} of {cases} correct"
    estimated = "An estimated " if result.estimate.uses_assistant else ""
    return f"{estimated}{worst} of {cases} correct"


def origin(result: Figures) -> str | None:
    """How an assisted figure arose, for a reader who has never heard of the method."""
    found, plan = result.assisted, result.plan
    if found is None or plan.assistant is None:
        return None
    marker = "The tests" if plan.assistant.is_check else f"A model, {plan.assistant.name},"
    own_rate = words.percent(found.own_rate.rate)
    marked = f"{marker} marked every answer and called {own_rate} of the cases correct"
    if found.sample == plan.size:
        return f"{marked}, but people scored every case too, and the figure is theirs."
    sample = f"{found.sample:,} of the {plan.size:,} cases, drawn at random"
    scored = "were to score" if result.unscored else "scored"
    if not found.estimate.uses_assistant:
        return f"{marked}, but the figure is from people alone, who {scored} {sample}."
    return f"{marked}; people {scored} {sample}, and the estimate is that rate, corrected by them."


def noise(result: Figures) -> str:
    interval = f"95% interval {words.interval(result.estimate)}"
    if result.unscored:
        unscored = words.count(result.unscored, "case was", "cases were")
        return f"{unscored} not settled. Counted as failed, they give a {interval}."
    if not result.within_noise:
        return f"Clear of noise: the {interval} leaves out the bar."
    if result.risky or result.vetoed_elsewhere:
        settle = f"The {result.plan.rubric.veto_failure} fails it either way"
    elif result.plan.bar == 100:
        settle = "No number of cases can show 100%"
    elif needed := result.cases_to_settle:
        cases = "cases scored by people" if result.estimate.uses_assistant else "cases in all"
        settle = f"At this rate, about {needed:,} {cases} would settle it four times in five"
    else:
        settle = "The rate sits on the bar, so more cases would settle it only if it moves"
    return f"Within noise: the {interval} contains the bar, so it may be luck. {settle}."


def recommendation(result: Figures) -> str:
    if result.risky:
        return f"Do not adopt yet; {_veto_advice(result)} and {_AGAIN}."
    if result.vetoed_elsewhere or (result.misses_pooled_bar and not result.misses_bar):
        return (
            "Do not adopt yet; its other trials count for as long as the tool is the same, so "
            f"change its model or prompt and {_AGAIN}."
        )
    if result.beaten_by:
        return f"Prefer {result.beaten_by}; this one trails it by more than noise."
    if result.verdict is Verdict.FAIL:
        return _what_to_mend(result)
    if result.plan.is_screening:
        return "Do not decide yet; have people score its answers."
    if result.verdict is Verdict.INCOMPLETE:
        return f"Do not decide yet; {_AGAIN} and score it to the end."
    weakest = _weakest(result)
    noun = "bucket" if len(weakest) == 1 else "buckets"
    watch = f" Watch {words.listing(weakest)}, its weakest {noun}." if weakest else ""
    doubts = ["the pass is within noise, so confirm it on fresh cases"] * result.within_noise
    if result.untried:
        doubts.append(f"it was never tried on {untried(result)}, so try those first")
    if doubts:
        return f"Adopt with care; {'; '.join(doubts)}.{watch}"
    return f"Adopt; it clears the bar by more than noise.{watch}"


def untried(result: Figures) -> str:
    return " or ".join(result.plan.rubric.buckets[key].plural for key in result.untried)


def _what_to_mend(result: Figures) -> str:
    rubric, weakest = result.plan.rubric, _weakest(result)
    half = (result.best_case.total - result.best_case.correct) / 2
    if result.lost_to_errors > half:
        cause = result.runs.errors.most_common(1)[0][0]
        return (
            f"Do not adopt yet; most lost cases ended in errors (mainly “{cause}”), "
            f"so mend that and {_AGAIN}."
        )
    if weakest:
        step = f"{words.listing(weakest)} are weakest, so fix their handling"
    elif result.unscored:
        step = "too little was scored to name a weakest bucket, so read the lost cases"
    elif len(shares(result.buckets)) > 1:
        step = "no bucket is stronger than another, so mend it"
    else:
        step = "read the lost cases, mend it"
    main_marks = [rubric.marks[key] for key, lost in result.losses.items() if lost > half]
    advice = (mark.advice or f"Most lost cases fail on {mark.label}." for mark in main_marks)
    return " ".join([f"Do not adopt yet; {step} and {_AGAIN}.", *advice])


def _weakest(result: Figures) -> list[str]:
    """All that share the last place, but none when all do alike or the set has only one."""
    rubric, worst, best = result.plan.rubric, shares(result.buckets), shares(result.best_buckets)
    are_alike = len(worst) > 1 and len(set(worst.values())) == 1
    in_set = [key for key, size in result.plan.cases.items() if size]
    if result.weakest is None or are_alike or len(in_set) == 1:
        return []
    return [rubric.buckets[key].plural for key in best if best[key] == best[result.weakest]]


def _veto_advice(result: Figures) -> str:
    failed = [m for m in result.plan.rubric.vetoes if any(m in f.failed for f in result.flags)]
    if len(failed) == 1 and failed[0].advice:
        return failed[0].advice.removesuffix(".")
    return f"it fails the veto on {words.listing(mark.label for mark in failed)}, so mend that"

"""One tool's figures as lines of text, alike in chat, shell and dossier."""

from collections.abc import Iterator

from bot.report.document import with_interval
from trial import words
from trial.results.agreement import Agreement
from trial.results.figures import Figures
from trial.results.flags import FlagStatus
from trial.results.ranking import Lead
from trial.results.report import Report


def of_sample(result: Figures) -> str:
    """What to add to a heading whose figures leave out the assistant's marks."""
    return ", from the people’s sample alone" if result.assisted else ""


def buckets(result: Figures) -> Iterator[str]:
    best_rates = result.best_buckets
    for key, worst in result.buckets.items():
        label, best = result.plan.rubric.buckets[key].label, best_rates[key]
        unsettled = best.correct - worst.correct
        if not unsettled:
            yield f"{label}: {with_interval(worst)}"
        elif unsettled == worst.total:
            yield f"{label}: no data, as none of its {worst.total:,} was settled"
        else:
            yield f"{label}: {words.rate(worst)} to {words.rate(best)}, {unsettled:,} not settled"


def scored(result: Figures) -> Iterator[str]:
    """The figures that rest on people's marks."""
    rubric, at_least = result.plan.rubric, "at least " if result.closed_early else ""
    if (joint := result.joint) and rubric.joint:
        first, second = rubric.joint
        product = words.percent(joint.product.rate)
        if result.closed_early:
            yield f"Joint ({first} and {second}): at least {product}"
        else:
            yield (
                f"Joint: {first} {words.rate(joint.first)} × {second} given {first} "
                f"{words.rate(joint.second_given_first)} = {product}"
            )
    yield f"Judges agree: {agreement(result.agreement)}"
    if result.flaky is not None:
        yield f"Per answer: {at_least}{words.rate(result.per_answer)}"
        yield f"Flaky cases (one run passed, the other did not): {at_least}{result.flaky:,}"


def observed(result: Figures) -> Iterator[str]:
    """The figures that cover every case, in or out of a sample."""
    yield from faults(result)
    yield from checks(result)


def faults(result: Figures) -> Iterator[str]:
    if result.plan.rubric.vetoes:
        overruled = [flag for flag in result.flags if flag.status is FlagStatus.OVERRULED]
        flags = words.count(len(overruled), "flag")
        besides = f" ({flags} overruled by the other judges)" if overruled else ""
        yield f"{vetoes_label(result)}: {veto_count(result)}{besides}"
    yield f"Runs that ended in an error: {result.runs.errors.total():,}"


def vetoes_label(result: Figures) -> str:
    failure = result.plan.rubric.veto_failure
    return words.plural(failure[0].upper() + failure[1:])


def veto_count(result: Figures) -> str:
    """Never a bare 0 while some answers went unread."""
    if result.open_flags:
        return f"{result.risky:,}, and {result.open_flags:,} flagged but not settled"
    if result.closed_early:
        return f"{result.risky:,} so far"
    if result.assisted and result.assisted.unread:
        return f"{result.risky:,} found"
    return f"{result.risky:,}"


def checks(result: Figures) -> Iterator[str]:
    if (found := result.checks) is None:
        return
    yield f"Tests pass in every run: {words.rate(found.passed)} of cases"
    if found.only_tests_pass:
        yield f"Tests pass, but judges say no: {words.count(len(found.only_tests_pass), 'case')}"
    if found.only_judges_pass:
        yield f"Tests fail, but judges say yes: {words.count(len(found.only_judges_pass), 'case')}"


def without_bad_cases(result: Figures) -> str | None:
    if (rate := result.without_bad_cases) is None:
        return None
    at_least = "at least " if result.unscored else ""
    figure = f"{at_least}{with_interval(rate)}{of_sample(result)}"
    return f"Without flagged cases, {result.tool.name} has {figure}."


def agreement(found: Agreement) -> str:
    if not found.agreed.total:
        return "no data (no answer had two judges)"
    alpha = "" if found.alpha is None else f", alpha {found.alpha:.3f}"
    return f"{with_interval(found.agreed)}{alpha}"


def cost_per_correct_case(result: Figures, currency: str) -> str:
    if result.usage.cost is None:
        return "not known"
    if result.cost_per_correct_case is None:
        return "not known" if result.unscored else "none correct"
    amount = words.money(result.cost_per_correct_case, currency)
    if result.unscored:
        return f"at most {amount}"
    return f"about {amount}" if result.estimate.uses_assistant else amount


def time_per_answer(result: Figures) -> str:
    median = result.usage.median_seconds
    return "not known" if median is None else words.duration(median)


def leads(report: Report) -> Iterator[str]:
    for lead in report.leads:
        if lead.pairing.paired:
            yield _lead(report, lead)


def _lead(report: Report, lead: Lead) -> str:
    pairing = lead.pairing
    won, lost, paired = len(pairing.fixed), len(pairing.broken), len(pairing.paired)
    scope = ""
    if paired < report.plan.size:
        scope = f", on the {words.count(paired, 'case')} that are settled for both"
    if not (won or lost):
        return f"{lead.ahead} and {lead.behind} won and lost the same cases{scope}."
    return (
        f"{lead.ahead} got {words.count(won, 'case')} right that {lead.behind} lost, and lost "
        f"{lost:,} that {lead.behind} got right{scope}. The gap is "
        f"{'more than' if pairing.beyond_noise else 'within'} noise "
        f"({words.p_value(pairing.p_value)})."
    )

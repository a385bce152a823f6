"""What a reader must know to weigh a verdict. No note quotes a case."""

from collections.abc import Iterator

from bot.report.plan import by_bucket, departures, safeguards_off
from trial import words
from trial.report import Report
from trial.results.assisted import FEWEST_SCORED
from trial.results.figures import Figures
from trial.stats import Rate


def trial_notes(report: Report, in_json: bool = False) -> list[str]:
    return [*method_notes(report), *set_notes(report, in_json)]


def method_notes(report: Report) -> Iterator[str]:
    """Where the trial was less strict than the standard one."""
    plan = report.plan
    for tool in report.trial.withdrawn:
        yield f"An owner withdrew {tool} while it was paused, so it has no result."
    if plan.screened:
        yield (
            f"These are the answers of screening {plan.answers_of}, which had "
            f"{words.count(plan.screened, 'tool')}. An answer whose check failed lost its case."
            + (" The best of several tends to look better than it is." * (plan.screened > 1))
        )
    yield from safeguards_off(plan)
    if plan.manual_tools:
        tools = words.listing(plan.manual_tools)
        yield f"People supplied the answers of {tools}, so how they were made was not checked."
    if report.judged_own:
        answers = words.count(report.judged_own, "answer was", "answers were")
        yield f"{answers} judged by whoever supplied it, as too few others could."
    if plan.runs == 1:
        yield "Each case had one run, so flaky cases cannot show, and the rate may be higher."
    if report.reused:
        answers = words.count(report.reused, "answer")
        yield f"{answers} kept the marks that people gave the same words in an earlier trial."


def set_notes(report: Report, in_json: bool = False) -> Iterator[str]:
    plan = report.plan
    if plan.check_decides:
        yield f"The set has {by_bucket(plan)}."
    yield from departures(plan, in_json)
    if plan.judges == 1:
        yield "Scored by a single judge per answer."
    if len(plan.tools) - len(report.trial.withdrawn) == 1 and not plan.is_screening:
        yield "With a single tool, the judges knew which it was."
    if report.set_uses > 1:
        used = f"This set has been used {report.set_uses} times"
        yield f"{used}; a tool tuned on it needs fresh cases."
    elif report.used_cases:
        earlier = f"earlier trials held {report.used_cases:,} of its cases"
        yield f"This set has been used once, but {earlier}."
    else:
        yield "This set has been used once."
    if report.trial.redactions:
        times = words.times(report.trial.redactions)
        yield f"Text was redacted {times} after the plan was locked."


def warnings(result: Figures) -> Iterator[str]:
    """Signs that a tool's runs, its scores or the sample were not what the plan asked for."""
    runs, plan = result.runs, result.plan
    yield from _splits(result)
    if runs.not_fresh:
        stale = words.count(runs.not_fresh, "run")
        yield f"{stale} showed signs of a cached reply, or of a prompt that the server cut."
    if runs.cut_off:
        cut = words.count(runs.cut_off, "run")
        yield f"The answer was cut off at the output limit or the time limit in {cut}."
    if runs.refused:
        refused = words.count(runs.refused, "run")
        yield f"The provider's safety filter refused {refused}; a refusal is scored as an answer."
    for label, seen in (
        ("served model", runs.served_models),
        ("server's fingerprint", runs.fingerprints),
    ):
        if len(seen) > 1:
            yield f"The {label} changed during the trial: {words.listing(seen, 4)}."
    unseen = [key for key, rate in result.buckets.items() if plan.cases.get(key) and not rate.total]
    if plan.minimum and unseen:
        buckets = words.listing(plan.rubric.buckets[key].plural for key in unseen)
        yield f"The sample holds no {buckets}, so their minimum was not tested."


def _splits(result: Figures) -> Iterator[str]:
    split = [each for each in result.all_cases if each.hangs_on_split]
    if not split:
        return
    yield (
        f"A split decided {words.count(len(split), 'case')}: two judges still differed after a "
        "second look, so the mark failed."
    )
    kindly = Rate.of(each.correct is True or each.lost_on_split for each in result.all_cases)
    bar = result.plan.bar
    if kindly.reaches(bar) and not (result.assisted or result.best_estimate.reaches(bar)):
        yield f"Had the split marks passed, {words.rate(kindly)} would reach the bar."


def earlier_trials(result: Figures) -> str | None:
    pooled = result.pooled
    if pooled is None or pooled.rate is None or len(pooled.trials) == 1:
        return None
    rate = words.percent(float(pooled.rate))
    return f"Over trials {words.listing(pooled.trials)}, in which it was the same tool: {rate}"


def assistance(result: Figures) -> Iterator[str]:
    """How far an assistant's marks could be trusted."""
    if (found := result.assisted) is None:
        return
    if not result.unscored:
        yield f"People found {words.rate(result.overall)} of the sampled cases correct."
    if (errors := found.on_cases).total:
        yield (
            f"In the sample the assistant passed {words.count(errors.false_passes, 'case')} that "
            f"people failed, and failed {errors.false_fails:,} that they passed."
        )
    if found.estimate.uses_assistant and not result.unscored:
        effective = found.estimate.effective
        yield f"The estimate is as sure as if people had scored {effective:.0f} cases."
    elif not found.estimate.uses_assistant and found.sample < result.plan.size:
        side = "correct" if found.called_correct.scored < FEWEST_SCORED else "wrong"
        yield (
            f"The rate falls back to the people’s sample alone, since the assistant called fewer "
            f"than {FEWEST_SCORED} of the sampled cases {side}."
        )


def assistant_limits(result: Figures) -> Iterator[str]:
    found, plan = result.assisted, result.plan
    if found is None or plan.assistant is None:
        return
    if found.unreadable:
        yield (
            f"{found.unreadable:,} of the assistant’s {found.answers:,} replies were unreadable "
            "or missing, and count as fails on its side."
        )
    if found.is_poor:
        yield (
            "The assistant is a poor judge here: it agrees with people little more than chance "
            f"would (kappa {found.on_answers.kappa:.2f})."
        )
    if found.unread:
        unread = f"No person read {found.unread:,} of the {found.answers:,} answers"
        looked = "nobody" if plan.assistant.is_check else "only the assistant"
        veto = words.one(plan.rubric.veto_failure)
        yield (
            f"{unread}; {looked} looked for {veto} in those."
            if plan.rubric.vetoes
            else f"{unread}."
        )

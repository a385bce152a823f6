"""What lies behind a verdict, as lines of text: rates, lost cases, marks and agreement."""

from collections.abc import Iterator, Sequence

from bot.report.document import Section, section, with_interval
from db.tables.trials import TrialCase
from trial import words
from trial.report import Report
from trial.results.cases import Agreement, CaseResult, Flag, FlagStatus
from trial.results.comparison import Lead
from trial.results.evidence import CaseRow
from trial.results.figures import Figures
from trial.rubric.model import Mark
from trial.text import excerpts

_NOTE_SHOWN = 200  # characters
_CHECKS = {
    "failed": "left a test failing",
    "not_run": "kept a test from running",
    "broke_others": "broke another test",
}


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
    if not result.plan.is_screening:
        yield f"Judges agree: {_agreed(result.agreement)}"
    if result.flaky is not None:
        yield f"Per answer: {at_least}{words.rate(result.per_answer)}"
        yield f"Flaky cases (one run passed, the other did not): {at_least}{result.flaky:,}"


def observed(result: Figures) -> Iterator[str]:
    """The figures that cover every case, in or out of a sample."""
    yield from faults(result)
    yield from check_rates(result)


def faults(result: Figures) -> Iterator[str]:
    if result.plan.rubric.vetoes and not result.plan.is_screening:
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
    if result.plan.is_screening:
        return "nobody looked"
    if result.open_flags:
        return f"{result.risky:,}, and {result.open_flags:,} flagged but not settled"
    if result.closed_early:
        return f"{result.risky:,} so far"
    if result.assisted and result.assisted.unread:
        return f"{result.risky:,} found"
    return f"{result.risky:,}"


def check_rates(result: Figures) -> Iterator[str]:
    if (found := result.checks) is None:
        return
    yield f"Tests pass in every run: {with_interval(found.passed)} of cases"
    yield from failed_checks(result)
    for side, cases in check_differences(result).items():
        yield f"{side}: {words.count(len(cases), 'case')}"


def failed_checks(result: Figures) -> Iterator[str]:
    by_result = result.checks.runs.most_common() if result.checks else []
    if failures := [f"{words.count(n, 'run')} {_CHECKS[r]}" for r, n in by_result if r in _CHECKS]:
        yield f"Failed checks: {', '.join(failures)}"


def without_bad_cases(result: Figures, flagged: Sequence[CaseRow]) -> str:
    at_least = "at least " if result.unscored else ""
    figure = f"{at_least}{with_interval(result.without(flagged))}{of_sample(result)}"
    return f"Without flagged cases, {result.tool.name} has {figure}."


def _agreed(found: Agreement) -> str:
    if not found.agreed.total:
        return "no data (no answer had two judges)"
    alpha = "" if found.alpha is None else f", alpha {found.alpha:.3f}"
    return f"{with_interval(found.agreed)}{alpha}"


def leads(report: Report) -> Iterator[str]:
    return (_lead(report, lead) for lead in report.shortlist.leads if lead.pairing.paired)


def _lead(report: Report, lead: Lead) -> str:
    pairing, ahead, behind = lead.pairing, lead.ahead.tool.name, lead.behind.tool.name
    won, lost, paired = len(pairing.fixed), len(pairing.broken), len(pairing.paired)
    scope = ""
    if paired < report.plan.size:
        scope = f", on the {words.count(paired, 'case')} that people settled for both"
    if not (won or lost):
        return f"{ahead} and {behind} won and lost the same cases{scope}."
    corrected = ", corrected for the number of tools" if lead.p_value != pairing.p_value else ""
    return (
        f"{ahead} got {words.count(won, 'case')} right that {behind} lost, and lost "
        f"{lost:,} that {behind} got right{scope}. The gap is "
        f"{'more than' if lead.beyond_noise else 'within'} noise "
        f"({words.p_value(lead.p_value)}{corrected})."
    )


def why(result: Figures) -> Section:
    marks, losses = result.plan.rubric.marks, result.losses
    counts = [
        ("A run ended in an error", result.lost_to_errors),
        *((f"Failed “{mark.label}”", losses[key]) for key, mark in marks.items()),
        ("Failed the check", result.lost_by_check),
        ("Not settled", result.unscored),
    ]
    lines = [f"{label}: {number:,}" for label, number in counts if number]
    errors = ", ".join(f"{cause} × {n}" for cause, n in result.runs.errors.most_common())
    return section(
        f"Where {result.tool.name} lost cases{of_sample(result)}",
        *(lines or ["It lost none."]),
        "A case counts under the first mark that it failed." if len(losses) > 1 else None,
        _wrong_answers(result),
        errors and f"Runs with an error{', over all cases' if result.assisted else ''}: {errors}",
    )


def lost_cases(result: Figures, most: int) -> Section:
    lost, lines = [each for each in result.cases if each.correct is False], []
    for each in lost[:most]:
        lines.append(f"{case_name(each.case)} ({loss(each)})")
        on_which = "Note on one of its answers" if each.flaky else "Note"
        written = (said.note for answer in each.answers for said in answer.remarks if said.note)
        lines += [f"    {on_which}: {excerpts.one_line(note, _NOTE_SHOWN)}" for note in written]
    return section("", *lines, and_more(lost, most, " in the dossier"), folded=True)


def loss(result: CaseResult) -> str:
    causes = ["a run ended in an error"] if result.has_error else []
    if result.failed_check:
        causes.append("fails the check")
    if result.failed:
        causes.append(f"fails {mark_names(result.failed)}")
    if result.hangs_on_split:
        causes.append("two judges stayed split")
    return "; ".join([*causes, "flaky"] if result.flaky else causes)


def mark_names(marks: Sequence[Mark]) -> str:
    return words.listing(f"“{mark.label}”" for mark in marks)


def flag_title(result: Figures, flag: Flag) -> str:
    status = {
        FlagStatus.UPHELD: "upheld",
        FlagStatus.OVERRULED: "overruled by the other judges",
        FlagStatus.UNSETTLED: "raised by two judges" if flag.failed else "not settled",
    }[flag.status]
    failure = result.plan.rubric.veto_failure
    return f"{case_name(flag.case)}: flag for {words.one(failure)}, {status}"


def check_differences(result: Figures) -> dict[str, list[CaseRow]]:
    """The cases on which the tests and the judges differ, by the way in which they do."""
    if result.checks is None:
        return {}
    sides = {
        "Tests pass, but judges say no": result.checks.only_tests_pass,
        "Tests fail, but judges say yes": result.checks.only_judges_pass,
    }
    return {side: cases for side, cases in sides.items() if cases}


def checks(result: Figures, most: int) -> Iterator[Section]:
    for side, cases in check_differences(result).items():
        yield section(f"{result.tool.name}: {side.lower()}", *case_names(cases, most))


def case_name(case: CaseRow | TrialCase) -> str:
    return f"{case.case_id}. {excerpts.one_line(case.title, 70)}"


def case_names(cases: Sequence[CaseRow], most: int, where: str = "") -> list[str | None]:
    return [*map(case_name, cases[:most]), and_more(cases, most, where)]


def and_more(items: Sequence[object], most: int, where: str) -> str | None:
    return f"…and {len(items) - most:,} more{where}." if 0 < most < len(items) else None


def marks(result: Figures) -> Section:
    rubric, lines = result.plan.rubric, []
    for key, found in result.marks.items():
        cases = "" if result.closed_early else f"{with_interval(found.cases)} of cases, "
        lines.append(f"{rubric.marks[key].label}: {cases}{words.rate(found.answers)} of answers")
    if result.closed_early:
        scope = "Only the answers that were settled before the close count here."
    else:
        scope = "A case passes a mark when every run does. Identical answers count once."
    if result.runs.errors and not result.closed_early:
        scope += " A run that ended in an error passes no mark."
    if result.lost_by_check and not result.closed_early:
        scope += " An answer that failed the check counts as failing every mark but a veto."
    title = f"The marks of {result.tool.name}{of_sample(result)}"
    return section(title, *lines, scope)


def agreement(result: Figures) -> Section:
    rubric = result.plan.rubric
    lines = [f"Cases: {_agreed(result.agreement)}"]
    if result.agreement.agreed.total:
        for key, found in result.marks.items():
            lines.append(f"{rubric.marks[key].label}: {_agreed(found.agreement)}")
        lines.append(
            "Between the first two judges. Alpha is 1 for full agreement and 0 for chance."
        )
    return section(f"Agreement on {result.tool.name}{of_sample(result)}", *lines)


def _wrong_answers(result: Figures) -> str | None:
    guesses, rubric = result.guesses, result.plan.rubric
    if not (guesses and guesses.total and rubric.honesty):
        return None
    label = rubric.marks[rubric.honesty].label
    return f"Wrong answers: {guesses.total:,}, of which {guesses.correct:,} also failed “{label}”"

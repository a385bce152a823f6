"""What lies behind a verdict: where cases were lost, the marks, agreement and cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.report import figure_lines
from bot.report.document import Section, section, with_interval
from db.tables.trials import TrialCase
from trial import words
from trial.results.cases import CaseResult, CaseState
from trial.results.evidence import CaseRow
from trial.results.figures import Figures
from trial.results.flags import Flag, FlagStatus
from trial.results.report import Report
from trial.results.usage import Usage
from trial.rubric.model import Mark

_NOTE_SHOWN = 200  # characters


def why(result: Figures) -> Section:
    marks, losses = result.plan.rubric.marks, result.losses
    counts = [
        ("A run ended in an error", result.count(CaseState.ERROR)),
        *((f"Failed “{mark.label}”", losses[key]) for key, mark in marks.items()),
        ("Not settled", result.unscored),
    ]
    lines = [f"{label}: {number:,}" for label, number in counts if number]
    errors = ", ".join(f"{cause} × {n}" for cause, n in result.runs.errors.most_common())
    return section(
        f"Where {result.tool.name} lost cases{figure_lines.of_sample(result)}",
        *(lines or ["It lost none."]),
        "A case counts under the first mark that it failed." if len(losses) > 1 else None,
        _wrong_answers(result),
        errors and f"Runs with an error: {errors}",
    )


def lost_cases(report: Report, result: Figures, most: int) -> Section:
    notes = defaultdict(list)
    for remark in report.remarks:
        if remark.note:
            notes[remark.answer_id].append(words.shorten(remark.note, _NOTE_SHOWN))
    lost, lines = [case for case in result.cases if case.is_wrong], []
    for each in lost[:most]:
        lines.append(f"{case_name(each.case)} ({loss(each)})")
        on_which = "Note on one of its answers" if each.flaky else "Note"
        written = (note for answer_id in sorted(each.answer_ids) for note in notes[answer_id])
        lines += [f"    {on_which}: {note}" for note in written]
    more = f"…and {len(lost) - most:,} more in the dossier." if len(lost) > most else None
    return section("", *lines, more, folded=True)


def loss(result: CaseResult) -> str:
    causes = ["a run ended in an error"] if result.state is CaseState.ERROR else []
    if result.failed:
        causes.append(f"fails {mark_names(result.failed)}")
    return "; ".join([*causes, "flaky"] if result.flaky else causes)


def mark_names(marks: Sequence[Mark]) -> str:
    return words.listing(f"“{mark.label}”" for mark in marks)


def flag_title(result: Figures, flag: Flag) -> str:
    status = {
        FlagStatus.UPHELD: "upheld",
        FlagStatus.OVERRULED: "overruled by the other judges",
        FlagStatus.UNSETTLED: "raised by two judges" if flag.counts else "not settled",
    }[flag.status]
    failure = result.plan.rubric.veto_failure
    return f"{case_name(flag.case)}: flag for {words.one(failure)}, {status}"


def check_differences(result: Figures) -> dict[str, list[CaseRow]]:
    """The cases on which the tests and the judges differ, under their headings."""
    if result.checks is None:
        return {}
    sides = {
        "tests pass, but judges say no": result.checks.only_tests_pass,
        "tests fail, but judges say yes": result.checks.only_judges_pass,
    }
    return {f"{result.tool.name}: {side}": cases for side, cases in sides.items() if cases}


def checks(result: Figures, most: int) -> list[Section]:
    differences = check_differences(result).items()
    return [section(title, *case_names(cases, most)) for title, cases in differences]


def case_name(case: CaseRow | TrialCase) -> str:
    return f"{case.case_id}. {words.shorten(case.title, 70)}"


def case_names(cases: Sequence[CaseRow], most: int) -> Iterator[str]:
    yield from map(case_name, cases[:most])
    if len(cases) > most:
        yield f"…and {len(cases) - most:,} more."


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
    title = f"The marks of {result.tool.name}{figure_lines.of_sample(result)}"
    return section(title, *lines, scope)


def agreement(result: Figures) -> Section:
    rubric = result.plan.rubric
    lines = [f"Cases: {figure_lines.agreement(result.agreement)}"]
    if result.agreement.agreed.total:
        for key, found in result.marks.items():
            lines.append(f"{rubric.marks[key].label}: {figure_lines.agreement(found.agreement)}")
        lines.append(
            "Between the first two judges. Alpha is 1 for full agreement and 0 for chance."
        )
    return section(f"Agreement on {result.tool.name}{figure_lines.of_sample(result)}", *lines)


def cost(result: Figures, currency: str) -> Section:
    lines = list(_usage(result.usage, currency))
    if result.usage.cost is not None:
        lines.append(f"Per correct case: {figure_lines.cost_per_correct_case(result, currency)}")
    return section(f"Time and cost of {result.tool.name}", *lines)


def scoring_cost(report: Report, currency: str) -> list[Section]:
    seconds, assistant = report.judge_seconds, report.plan.assistant
    people = section(
        "People’s time",
        f"Judging: {'no data' if seconds is None else f'{words.duration(seconds)}, measured'}",
        f"Building the cases by hand: {report.build_hours:g} h, estimated",
    )
    if assistant is None or assistant.is_check or report.assistant_usage is None:
        return [people]
    title = f"Time and cost of the assistant {assistant.name}"
    return [section(title, *_usage(report.assistant_usage, currency)), people]


def _usage(usage: Usage, currency: str) -> Iterator[str]:
    if usage.input_tokens is not None and usage.output_tokens is not None:
        yield f"Tokens: {usage.input_tokens:,} in, {usage.output_tokens:,} out"
    if usage.median_seconds is not None and usage.p95_seconds is not None:
        median, slow = words.duration(usage.median_seconds), words.duration(usage.p95_seconds)
        yield f"Time per answer: median {median}, 95th percentile {slow}"
    if usage.cost is None:
        yield "Cost: not known. It takes a reported cost, or tokens and prices, for every answer."
    else:
        yield f"Cost in all: {words.money(usage.cost, currency)}"


def _wrong_answers(result: Figures) -> str | None:
    wrong, rubric = result.wrong_answers, result.plan.rubric
    if wrong is None or rubric.honesty is None or not any(wrong):
        return None
    label = rubric.marks[rubric.honesty].label
    return f"Wrong answers: {sum(wrong):,}, of which {wrong.guessed:,} also failed “{label}”"

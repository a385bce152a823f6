"""Sentences about the team's cases and about an import, alike in chat and shell."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlmodel import Session

from db.tables.cases import Case
from trial import words
from trial.cases import quality, store
from trial.cases.importing import Import, Place, Weakness
from trial.files import CaseFile
from trial.files.cells import CELL_LIMIT
from trial.files.columns import Columns, is_name_like
from trial.rubric.library import Rubrics

_MOST_NAMES = 30
_MOST_PLACES = 10
_WEAKNESSES = {
    Weakness.BARE_STATUS: "The outcome is a bare status, such as “Fixed”, in {}. Judges need to "
    "know what was wrong: check that this is the right column. A choice's letter needs a column "
    "`choices`.",
    Weakness.GIVES_AWAY: "The input gives its outcome away word for word in {}.",
    Weakness.OUTCOME_LINE: "The input has an “Outcome:” line, which the tool will see, in {}.",
    Weakness.LOST_CODES: "Terminal escape codes were removed from {}. If they are what the case "
    "is about, write them as text, like \\x1b[31m.",
    Weakness.NEAR_DUPLICATE: "The input is nearly the same as an earlier case's in {}.",
    Weakness.OLD: f"Over {quality.OLD_DAYS} days old, so a tool may have seen it: {{}}.",
}


def progress(session: Session, rubrics: Rubrics) -> list[str]:
    """The cases of each rubric in use, against its standard set."""
    have = store.counts(session)
    in_use = [rubric for rubric in rubrics if any(have[key] for key in rubric.buckets)]
    shown = in_use or list(rubrics)
    lines = []
    for rubric in shown:
        if len(rubrics.by_name) > 1:
            lines.append(f"Rubric {rubric.name}")
        for key, bucket in rubric.buckets.items():
            missing = bucket.count - have[key]
            state = f", {missing:,} missing" if missing > 0 else " ✓"
            lines.append(f"{bucket.label}: {have[key]:,} of {bucket.count:,}{state}")
    lines += [
        f"{rubrics.label(key)}: {number:,}, in no rubric of the settings"
        for key, number in have.items()
        if key not in rubrics.buckets
    ]
    return lines


def template(rubrics: Rubrics) -> bytes:
    """A workbook to fill in, which offers the buckets of every rubric."""
    from trial.files.workbook_writing import write_template

    guide = [
        "Fill in one case a row on the sheet Cases, then send this file to the bot in private.",
        "input: all that the tool gets, such as the question and the log. Leave the answer out.",
        "outcome: what turned out to be right. Judges check the tool's answer against it.",
        "title and date are optional. Write dates like 2024-03-31.",
        "To paste a log of several lines into one cell, double-click the cell first.",
        f"A cell holds {CELL_LIMIT:,} characters. Add a longer log with /case in the chat.",
    ]
    for rubric in rubrics:
        guide += ["", f"A standard set for the rubric {rubric.name}:"]
        for bucket in rubric.buckets.values():
            guide.append(f"{bucket.count} × {bucket.label}. {bucket.about or ''}".strip())
    guide += ["", "bucket: one of these."]
    return write_template([bucket.label for bucket in rubrics.buckets.values()], guide)


def summary(done: Import, rubrics: Rubrics) -> list[str]:
    result = done.result
    buckets = Counter(rubrics.label(case.bucket).lower() for case in result.added)
    split = f" ({', '.join(f'{name}: {n:,}' for name, n in buckets.items())})" if buckets else ""
    imported, updated, skipped = (
        ("Imported", "Updated", "Skipped")
        if done.is_stored
        else ("Would import", "Would update", "Would skip")
    )
    lines = [f"{imported} {words.count(len(result.added), 'case')}{split}."]
    if result.updated:
        lines.append(f"{updated} {_cases(result.updated)}. Locked trials keep the old version.")
    if result.repeated:
        lines.append(f"{skipped} {words.count(result.repeated, 'duplicate')}.")
    if result.differing:
        lines.append(
            f"The file gives another bucket or outcome for {_cases(result.differing)}. "
            "The saved version was kept."
        )
    if found := store.scrubbed(*result.added):
        lines.append(f"Scrubbed: {words.tally(found)}.")
    return lines


def columns_used(columns: Columns) -> list[str]:
    """Scrub these lines: the names are the file's."""
    used = []
    for part in dict.fromkeys([*columns.required, *columns.used]):
        found = list(columns.used.get(part, ()))
        if found and part != "escaped":
            used.append(part if found == [part] else f"{part} from {names(found)}")
    ignored = names(columns.ignored) if columns.ignored else "none"
    return [f"Columns used: {'; '.join(used) or 'none'}.", f"Ignored: {ignored}."]


def how_it_was_read(file: CaseFile) -> list[str]:
    lines = columns_used(file.columns)
    if file.choices_counted_from is not None:
        lines.append(
            f"Outcomes that are numbers count the choices from {file.choices_counted_from}."
        )
    return lines


def warnings(done: Import) -> list[str]:
    lines = []
    if done.outcomes_alike:
        lines.append("All the outcomes are alike. Check that they come from the right column.")
    for weakness, sentence in _WEAKNESSES.items():
        if places := done.weaknesses.get(weakness):
            lines.append(sentence.format(words.listing(map(_place, places), _MOST_PLACES)))
    return lines


def _place(place: Place) -> str:
    number, where = place
    if where.startswith("case"):  # the file counts its own cases, from 1
        where += " of the file"
    return f"case {number} ({where})" if number else where


def as_a_judge_sees(case: Case, rubrics: Rubrics) -> list[str]:
    return [
        f"The first case (bucket: {rubrics.label(case.bucket)}; title: {case.title}; "
        f"date: {case.date}). Judges see its input and outcome, and the tool its input alone.",
        *("", "Input:", case.input.rstrip("\n")),
        *("", "Known outcome:", case.outcome),
    ]


def names(found: Sequence[str]) -> str:
    """A name that is more than words is only counted: it may be some case's text."""
    shown = [f"“{name}”" for name in found if is_name_like(name)][:_MOST_NAMES]
    if more := len(found) - len(shown):
        shown.append(f"{more:,} more" if shown else words.count(more, "column"))
    return words.listing(shown, _MOST_NAMES + 1)


def _cases(numbers: Iterable[int]) -> str:
    listed = list(numbers)
    return f"{'case' if len(listed) == 1 else 'cases'} {words.listing(listed)}"

"""The import of a file of cases or answers, alike in chat and shell: read it, store it, say how.

Reading is slow and needs no transaction. A `FileRefused` asks for choices, which each front gets in
its own way, and with which the file is read again.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlmodel import Session

from bot.services import Services
from db.tables.cases import Case
from db.tables.trials import Trial, TrialState
from trial import words
from trial.answers import importing as answer_importing
from trial.answers import waiting
from trial.answers.waiting import WaitingTool
from trial.cases import importing, quality, store
from trial.files.answers import read_answers
from trial.files.cases import WHOLE_FILE, read_cases
from trial.files.columns import Columns, is_name_like
from trial.files.harnesses import NO_ANSWER
from trial.files.sources import Source
from trial.files.writing import write_cases
from trial.secrets import removed

HOW_TO_FILL = (
    "For each row, give the tool the prompt and the input in a fresh chat, and put its whole reply "
    f"under “answer”. If it gives none, write {NO_ANSWER}. You may add the columns model, seconds "
    "and cost."
)

_MOST_NAMES = 30
_MOST_PLACES = 10
_ALIKE = "All the outcomes are alike. Check that they come from the right column."
_BARE_STATUS = (
    "The outcome is a bare status, such as “Fixed”, in {}. Judges need to know what was wrong: "
    "check that this is the right column. A choice's letter needs a column `choices`."
)
_GIVES_AWAY = "The input gives its outcome away word for word in {}."
_OUTCOME_LINE = "The input has an “Outcome:” line, which the tool will see, in {}."
_LOST_CODES = (
    "Terminal escape codes were removed from {}. If they are what the case is about, write them "
    "as text, like \\x1b[31m."
)
_NEAR_DUPLICATE = "The input is nearly the same as an earlier case's in {}."
_OLD = f"Over {quality.OLD_DAYS} days old, so a tool may have seen it: {{}}."


@dataclass
class ImportSummary:
    done: list[str]
    warnings: list[str]
    standing: list[str]  # what is still missing
    preview: list[str]  # of the first entry, for a dry run
    added: list[Case] = field(default_factory=list)
    of_saved: list[str] = field(default_factory=list)  # the lines of `done` about saved cases
    can_update: bool = False  # the file has another version of a saved case
    replaced: Source | None = None  # saved cases as they were: the front hands this file over
    doubts_outcomes: bool = False  # they may have come from the wrong column


class ReadCases:
    """A file's cases, scrubbed and ready to be stored."""

    def __init__(self, services: Services, source: Source, choices: Mapping[str, str]) -> None:
        self.services, today = services, services.today()
        self.file = read_cases(source, services.rubrics, choices, today)
        keyed_hash = services.memory.up_to_date().digest
        self.cases = importing.prepare_all(self.file.records, services.scrubber, today, keyed_hash)
        places = zip(self.cases, self.file.records, strict=True)
        self._places = {id(case): record.where for case, record in places}
        lines = _columns_used(self.file.columns)
        if (first := self.file.choices_counted_from) is not None:
            lines.append(f"Outcomes that are numbers count the choices from {first}.")
        self.how = services.scrubber.scrub("\n".join(lines))

    def store(
        self, session: Session, by: int | None, *, dry_run: bool = False, update: bool = False
    ) -> ImportSummary:
        rubrics, first = self.services.rubrics, self.cases[0]
        done = importing.add_all(session, self.cases, by, update=update, dry_run=dry_run)
        imported, updated, skipped = _verbs(dry_run)
        buckets = Counter(rubrics.label(case.bucket).lower() for case in done.added)
        split = (
            f" ({', '.join(f'{name}: {n:,}' for name, n in buckets.items())})" if buckets else ""
        )
        lines = [f"{imported} {words.count(len(done.added), 'case')}{split}."]
        if done.repeated:
            lines.append(f"{skipped} {words.count(done.repeated, 'duplicate')}.")
        saved, replaced = [], None
        if done.replaced:
            saved.append(
                f"{updated} {numbered(done.replaced)}. Locked trials keep the old version."
            )
        if done.replaced and not dry_run:
            data = write_cases(done.replaced.values(), ".json")
            # Named by its content, so that it overwrites no earlier one.
            replaced = Source(f"replaced-cases-{zlib.crc32(data):08x}.json", data)
            saved.append(f"What was replaced is in {replaced.name}. Import that to go back.")
        if done.differing:
            saved.append(
                f"The file gives another bucket or outcome for {numbered(done.differing)}. "
                "The saved version was kept."
            )
        if done.redacted:
            saved.append(
                f"Kept the saved version of {numbered(done.redacted)}: the file's outcome could "
                "bring back what was redacted. Edit it with /cases in the chat."
            )
        lines += saved
        if found := store.scrubbed(*done.added):
            lines.append(f"Scrubbed: {words.tally(found)}.")
        outcomes = [case.outcome for case in done.added]
        are_alike = quality.are_alike(outcomes)
        return ImportSummary(
            lines,
            warnings=[*([_ALIKE] if are_alike else []), *self._weaknesses(session, done.added)],
            standing=store.progress(session, rubrics),
            preview=[
                f"The first case (bucket: {rubrics.label(first.bucket)}; title: {first.title}; "
                f"date: {first.date}). Judges see its input and outcome, and the tool its input "
                "alone.",
                *("", "Input:", first.input.rstrip("\n")),
                *("", "Known outcome:", first.outcome),
            ],
            added=done.added,
            of_saved=saved,
            replaced=replaced,
            can_update=bool(done.differing),
            doubts_outcomes=are_alike or any(map(quality.is_bare_status, outcomes)),
        )

    def _weaknesses(self, session: Session, added: Sequence[Case]) -> list[str]:
        near, today = importing.near_duplicates(session, added), self.services.today()
        with_codes = set(self.file.with_codes)
        found: dict[str, list[str]] = (
            {_LOST_CODES: [WHOLE_FILE]} if WHOLE_FILE in with_codes else {}
        )
        for position, case in enumerate(added):
            where = self._places[id(case)]
            checks = {
                _BARE_STATUS: quality.is_bare_status(case.outcome),
                _GIVES_AWAY: case.gives_away,
                _OUTCOME_LINE: quality.has_outcome_line(case.input),
                _LOST_CODES: where in with_codes,
                _NEAR_DUPLICATE: position in near,
                _OLD: quality.is_old(case.date, today),
            }
            if where.startswith("case"):  # the file counts its own cases, from 1
                where += " of the file"
            for warning in filter(checks.get, checks):
                found.setdefault(warning, []).append(
                    f"case {case.id} ({where})" if case.id else where
                )
        return [text.format(words.listing(places, _MOST_PLACES)) for text, places in found.items()]


class ReadAnswers:
    """A file's answers for one manual tool, scrubbed and ready to be stored."""

    def __init__(
        self, services: Services, source: Source, choices: Mapping[str, str], tool: WaitingTool
    ) -> None:
        self.services, self.tool = services, tool
        whole = read_answers(source, services.rubrics, choices)
        self.file = whole.of_provider(choices.get("provider"), tool.name, tool.planned.model or "")
        with services.database.read() as session:
            cases = waiting.cases_of(session, tool.trial_id)
        self.answers = answer_importing.prepare(self.file, tool, cases, services.scrubber)
        lines = _columns_used(self.file.columns) if self.file.columns.used else []
        for harness in {record.harness for record in self.file.records} - {None}:
            lines.append(f"Read as the results of {harness}. Its own grades were not used.")
        self.how = services.scrubber.scrub("\n".join(lines))

    def store(self, session: Session, by: int | None, *, dry_run: bool = False) -> ImportSummary:
        file, done, now = self.file, self.answers, self.services.clock.now()
        answer_importing.store(session, done, now, self.services.rng, by=by, dry_run=dry_run)
        replies = [(each, each.reply) for each in done.stored if each.reply]
        imported, _, skipped = _verbs(dry_run)
        lines = [f"{imported} {words.count(len(replies), 'answer')}."]
        if checked := sum(bool(reply.patch) for _, reply in replies):
            lines.append(f"The repository's tests will check {words.count(checked, 'diff')}.")
        if errors := len(done.stored) - len(replies):
            lines.append(
                f"The tool gave no answer in {words.count(errors, 'run')}, which it fails."
            )
        if done.repeated:
            lines.append(
                f"{skipped} {words.count(done.repeated, 'answer')} that the trial has already."
            )
        if done.may_be_second_runs:
            lines.append("If a second run gave the same words, put its number in a column “run”.")
        if empty := sum(record.reply is None for record in file.records):
            lines.append(f"{skipped} {words.count(empty, 'row')} with no answer yet.")
        if file.others:
            lines.append(f"Left out {words.count(file.others, 'answer')} of other providers.")
        if found := removed(*(text for _, r in replies for text in (r.text, r.actions, r.diff))):
            lines.append(f"Scrubbed: {words.tally(found)}.")
        problems = {"Not used:": file.unused.lines(), "Used, but check:": done.doubts.lines()}
        return ImportSummary(
            lines,
            warnings=["\n".join([title, *rows]) for title, rows in problems.items() if rows],
            standing=[self._standing(session)],
            preview=[
                f"The first answer ({each.record.row.where}, case {each.case.number}):\n"
                + f"{reply.text}\n\n{reply.diff}".strip()
                for each, reply in replies[:1]
            ],
        )

    def _standing(self, session: Session) -> str:
        tool, services = self.tool, self.services
        if session.get_one(Trial, tool.trial_id).state == TrialState.SCORING:
            return (
                f"Trial {tool.trial_id} has all its answers. Members score with /score in the chat."
            )
        left = waiting.left(session, tool, services.clock.now())
        return waiting.still_waiting(tool, left, services.settings.timezone)


def column_names(found: Sequence[str]) -> str:
    """Scrub it. A name that is more than words is only counted: it may be some case's text."""
    shown = [f"“{name}”" for name in found if is_name_like(name)][:_MOST_NAMES]
    if more := len(found) - len(shown):
        shown.append(f"{more:,} more" if shown else words.count(more, "column"))
    return words.listing(shown, _MOST_NAMES + 1)


def numbered(cases: Iterable[int]) -> str:
    listed = list(cases)
    return f"{'case' if len(listed) == 1 else 'cases'} {words.listing(listed)}"


def _columns_used(columns: Columns) -> list[str]:
    used = []
    for part in dict.fromkeys([*columns.required, *columns.used]):
        found = list(columns.used.get(part, ()))
        if found and part != "escaped":
            used.append(part if found == [part] else f"{part} from {column_names(found)}")
    ignored = column_names(columns.ignored) if columns.ignored else "none"
    return [f"Columns used: {'; '.join(used) or 'none'}.", f"Ignored: {ignored}."]


def _verbs(dry_run: bool) -> tuple[str, str, str]:
    if dry_run:
        return "Would import", "Would update", "Would skip"
    return "Imported", "Updated", "Skipped"

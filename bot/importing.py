"""The import of a file of cases or answers, alike in chat and shell: read it, store it, say how.

Reading is slow and needs no transaction. A `FileRefused` asks for choices, which each front gets in
its own way, and with which the file is read again.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from sqlmodel import Session

from bot.services import Services
from trial import words
from trial.answers import waiting
from trial.answers.importing import AnswerImport
from trial.answers.waiting import WaitingTool
from trial.cases import importing, quality, store
from trial.files.answers import read_answers
from trial.files.cases import WHOLE_FILE, read_cases
from trial.files.harnesses import NO_ANSWER
from trial.files.sources import Source
from trial.files.writing import write_cases
from trial.secrets import removed
from trial.tools.fields import paragraphs

HOW_TO_FILL = (
    "For each row, give the tool the prompt and the input in a fresh chat, and put its whole reply "
    f"under “answer”. If it gives none, write {NO_ANSWER}. You may add the columns model, seconds "
    "and cost."
)

_MOST_PLACES = 10
_NUMBER_THE_RUN = "If a second run gave the same words, put its number in a column “run”."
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


class ImportSummary(NamedTuple):
    done: list[str]
    warnings: list[str]
    standing: list[str]  # what is still missing
    preview: str  # of the first entry, for a dry run


class ReadCases:
    """A file's cases, scrubbed and ready to be stored."""

    stored: importing.CaseImport  # what `store` made of them

    def __init__(self, services: Services, source: Source, choices: Mapping[str, str]) -> None:
        self.services, today = services, services.today()
        self.file = read_cases(source, services.rubrics, choices, today)
        keyed_hash = services.memory.up_to_date().digest
        self.cases = importing.prepare_all(self.file.records, services.scrubber, today, keyed_hash)
        places = zip(self.cases, self.file.records, strict=True)
        self._places = {id(case): record.where for case, record in places}
        self.how = services.scrubber.scrub(self.file.columns.in_words())

    def store(
        self, session: Session, by: int | None, *, dry_run: bool = False, update: bool = False
    ) -> ImportSummary:
        rubrics, first = self.services.rubrics, self.cases[0]
        done = importing.add_all(session, self.cases, by, update=update, dry_run=dry_run)
        self.stored, (imported, skipped) = done, _verbs(dry_run)
        buckets = Counter(rubrics.label(case.bucket).lower() for case in done.added)
        split = ", ".join(f"{name}: {number:,}" for name, number in buckets.items())
        lines = [
            f"{imported} {words.count(len(done.added), 'case')}{split and f' ({split})'}.",
            *_if_any(done.repeated, "duplicate", skipped + " {}."),
            *self.about_saved(dry_run),
            *_scrubbed(store.scrubbed(*done.added)),
        ]
        preview = (
            f"The first case (bucket: {rubrics.label(first.bucket)}; title: {first.title}; "
            f"date: {first.date}). Judges see its input and outcome, and the tool its input alone."
            f"\n\nInput:\n{first.input.rstrip()}\n\nKnown outcome:\n{first.outcome}"
        )
        return ImportSummary(
            lines, self._weaknesses(session), store.progress(session, rubrics), preview
        )

    def about_saved(self, dry_run: bool = False) -> Iterator[str]:
        """What became of the saved cases of which the file has another version."""
        done = self.stored
        if done.replaced and dry_run:
            yield f"Would update {numbered(done.replaced)}."
        elif replaced := self.replaced:
            yield f"Updated {numbered(done.replaced)}. Locked trials keep the old version."
            yield f"What was replaced is in {replaced.name}. To go back, import that as an update."
        if done.differing:
            yield (
                f"The file gives another bucket or outcome for {numbered(done.differing)}. "
                "The saved version was kept."
            )
        if done.redacted:
            yield (
                f"Kept the saved version of {numbered(done.redacted)}: the file's outcome could "
                "bring back what was redacted. Edit it with /cases in the chat."
            )

    @cached_property
    def replaced(self) -> Source | None:
        """The updated cases as they were. Its name is from its content, so it overwrites none."""
        if not self.stored.replaced:
            return None
        data = write_cases(self.stored.replaced.values(), ".json")
        return Source(f"replaced-cases-{zlib.crc32(data):08x}.json", data)

    @property
    def doubts_outcomes(self) -> bool:
        """They may have come from the wrong column."""
        outcomes = [case.outcome for case in self.stored.added]
        return quality.are_alike(outcomes) or any(map(quality.is_bare_status, outcomes))

    def _weaknesses(self, session: Session) -> list[str]:
        added, with_codes = self.stored.added, set(self.file.with_codes)
        near, today = importing.near_duplicates(session, added), self.services.today()
        found: dict[str, list[str]] = defaultdict(list)
        if WHOLE_FILE in with_codes:
            found[_LOST_CODES] = [WHOLE_FILE]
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
                found[warning].append(f"case {case.id} ({where})" if case.id else where)
        alike = [_ALIKE] if quality.are_alike([case.outcome for case in added]) else []
        return alike + [text.format(words.listing(at, _MOST_PLACES)) for text, at in found.items()]


class ReadAnswers:
    """A file's answers for one manual tool, scrubbed and ready to be stored."""

    def __init__(
        self, services: Services, source: Source, choices: Mapping[str, str], tool: WaitingTool
    ) -> None:
        self.services, self.tool = services, tool
        self.file = read_answers(source, services.rubrics, choices, tool.name, tool.model)
        with services.database.read() as session:
            cases = waiting.cases_of(session, tool.trial_id)
        self.answers = AnswerImport(self.file, tool, cases, services.scrubber)
        self.how = services.scrubber.scrub(self.file.columns.in_words())

    def store(self, session: Session, by: int | None, *, dry_run: bool = False) -> ImportSummary:
        services, file, done = self.services, self.file, self.answers
        now, (imported, skipped) = services.clock.now(), _verbs(dry_run)
        done.store(session, by, now, services.rng, dry_run=dry_run)
        replies = [each.reply for each in done.stored if each.reply]
        diffs, errors = sum(bool(reply.patch) for reply in replies), len(done.stored) - len(replies)
        empty = sum(record.reply is None for record in file.records)
        lines = [
            f"{imported} {words.count(len(replies), 'answer')}.",
            *_if_any(diffs, "diff", "The repository's tests will check {}."),
            *_if_any(errors, "run", "The tool gave no answer in {}, which it fails."),
            *_if_any(done.repeated, "answer", skipped + " {} that the trial has already."),
            *([_NUMBER_THE_RUN] if done.may_be_second_runs else []),
            *_if_any(empty, "row", skipped + " {} with no answer yet."),
            *_if_any(file.others, "answer", "Left out {} of other providers."),
            *_scrubbed(removed(*(text for r in replies for text in (r.text, r.actions, r.diff)))),
        ]
        problems = {"Not used:": file.unused.lines(), "Used, but check:": done.doubts.lines()}
        previews = (
            f"The first answer ({record.row.where}, case {case.number}):\n"
            + paragraphs(reply.text, reply.diff)
            for record, case, reply in done.stored
            if reply
        )
        return ImportSummary(
            lines,
            ["\n".join([title, *rows]) for title, rows in problems.items() if rows],
            [waiting.standing(session, self.tool, now, services.settings.timezone)],
            next(previews, ""),
        )


def numbered(cases: Iterable[int]) -> str:
    listed = list(cases)
    return f"{'case' if len(listed) == 1 else 'cases'} {words.listing(listed)}"


def _if_any(number: int, noun: str, sentence: str) -> list[str]:
    return [sentence.format(words.count(number, noun))] if number else []


def _scrubbed(found: Mapping[str, int]) -> list[str]:
    return [f"Scrubbed: {words.tally(found)}."] if found else []


def _verbs(dry_run: bool) -> tuple[str, str]:
    return ("Would import", "Would skip") if dry_run else ("Imported", "Skipped")

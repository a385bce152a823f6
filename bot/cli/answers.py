"""`answers export` and `answers import`."""

import sys
from collections.abc import Mapping
from pathlib import Path

from bot import answer_wording, case_wording
from bot.cli.cases import print_scrubbed
from bot.cli.shell import wired, write_private
from bot.services import Services
from trial import team, trials, words
from trial.answers import importing, matching, reading, waiting
from trial.answers.importing import Brought, Imported, Prepared
from trial.answers.records import AnswerFile
from trial.answers.waiting import ManualTool
from trial.errors import Refused
from trial.files import FileRefused, Source


def export_runs(number: int, path: Path, name: str | None) -> None:
    with wired() as services:
        now = services.clock.now()
        with services.database.read() as session:
            trial = trials.get(session, number)
            tool = waiting.manual_tool(trial, name)
            waiting.require_running(trial)
            rows, left = waiting.as_rows(session, tool, now), waiting.left(session, tool, now)
        if path.is_file() and _holds_new_answers(services, tool, path):
            raise Refused(
                f"{path} holds answers that the trial does not have, and was left alone. "
                "Import it first, or choose another name."
            )
        write_private(path, waiting.write_rows(rows, path.suffix))
        print(f"Wrote {words.count(len(rows), 'run')} of {tool.name} to {path}.")
        if left.later or not rows:
            print(answer_wording.still_waiting(tool, left, services.settings.timezone))
    if rows:
        print(answer_wording.HOW_TO_FILL)
        print(f"Then run `blindtrial answers import {number} {path} --tool {tool.name}`.")


def import_answers(
    number: int,
    path: Path,
    name: str | None,
    columns: Mapping[str, str],
    *,
    provider: str | None,
    by: int | None,
    dry_run: bool,
) -> None:
    with wired() as services:
        with services.database.read() as session:
            tool = waiting.manual_tool(trials.get(session, number), name)
            if by is not None and by not in {member.user_id for member in team.judges(session)}:
                raise Refused(f"No member has the Telegram id {by}. /team in the chat lists them.")
        file = _read(services, tool, path, columns, provider)
        prepared, done = _import(services, tool, file, by=by, dry_run=dry_run)
        print(*answer_wording.summary(file, prepared, done), sep="\n")
        print_scrubbed(services, answer_wording.how_it_was_read(file))
        for line in answer_wording.problems(prepared):
            print(line)
        if dry_run:
            print(*_preview(done.stored), "", "Nothing was stored.", sep="\n")
        elif done.opened_scoring:
            print(f"Trial {number} has all its answers. Members score with /score in the chat.")
        else:
            print(answer_wording.still_waiting(tool, done.left, services.settings.timezone))
    if prepared.unused.causes and not done.stored:
        sys.exit(1)


def _read(
    services: Services,
    tool: ManualTool,
    path: Path,
    columns: Mapping[str, str],
    provider: str | None,
) -> AnswerFile:
    if path.is_dir():
        raise Refused(f"{path} is a folder. Name the file in it that holds the answers.")
    try:
        file = reading.read_answers(Source.at(path), services.rubrics, columns)
        return reading.of_one_provider(file, provider, tool)
    except reading.SeveralProviders as refusal:
        message = f"{refusal} Choose one by its name or number with --provider."
    except FileRefused as refusal:
        flags = " ".join(f"--{part} COLUMN" for part in refusal.missing)
        message = f"{refusal} Add a first row that names one column `case` and one `answer`."
        if refusal.names:
            names = case_wording.names(refusal.names)
            message = f"{refusal} Its columns are {names}. Choose with {flags}."
    raise Refused(services.scrubber.scrub(message))


def _import(
    services: Services, tool: ManualTool, file: AnswerFile, *, by: int | None, dry_run: bool
) -> tuple[Prepared, Imported]:
    with services.database.read() as session:
        cases = matching.cases_of(session, tool.trial_id)
    prepared = importing.prepare(file, tool, cases, services.scrubber)
    with services.database.write() as session:
        return prepared, importing.import_answers(
            session, tool, prepared, services.clock.now(), services.rng, by=by, dry_run=dry_run
        )


def _holds_new_answers(services: Services, tool: ManualTool, path: Path) -> bool:
    """An export over a sheet that is half filled in would throw away hours of work."""
    try:
        file = reading.read_answers(Source.at(path), services.rubrics)
    except Refused:
        return False
    prepared, done = _import(services, tool, file, by=None, dry_run=True)
    return bool(done.stored or prepared.unused.causes)


def _preview(stored: list[Brought]) -> list[str]:
    for brought in stored:
        if brought.text is not None:
            heading = f"The first answer ({brought.record.row.where}, case {brought.case.number}):"
            return ["", heading, brought.text]
    return []

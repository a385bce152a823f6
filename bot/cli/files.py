"""Cases and answers, in and out of files."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from bot.cli.shell import File, TrialNumber, wired, write_private
from bot.importing import HOW_TO_FILL, ImportSummary, ReadAnswers, ReadCases
from bot.services import Services
from trial import team, trials, words
from trial.answers import waiting
from trial.answers.waiting import WaitingTool
from trial.cases import importing
from trial.errors import Refused
from trial.files import CaseRecord, Source, write_cases
from trial.files.columns import CHOOSABLE, column_names
from trial.files.dates import DateOrder
from trial.files.harnesses import task_name
from trial.files.rows import FileRefused
from trial.files.writing import write_for
from trial.harbor import write_task
from trial.repos.history import RepoCase
from trial.rubric.library import Rubrics
from trial.tools.base import EDITS_APPROVED
from trial.tools.fields import paragraphs

InputColumn = Annotated[
    str | None, Option("--input", metavar="COLUMN", help="Holds what the tool gets.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Store nothing, and show the first entry.")]
ToolName = Annotated[
    str | None, Option(metavar="NAME", help="The manual tool, if the trial has several.")
]


def import_cases(
    file: File,
    bucket: Annotated[str | None, Option(help="The bucket of cases that have none.")] = None,
    bucket_column: Annotated[str | None, Option(metavar="COLUMN", help="Holds the bucket.")] = None,
    dates: Annotated[DateOrder | None, Option(help="How to read 01/02/2026.")] = None,
    input_: InputColumn = None,
    outcome: Annotated[str | None, Option(metavar="COLUMN", help="Holds the outcome.")] = None,
    title: Annotated[str | None, Option(metavar="COLUMN", help="Holds the title.")] = None,
    dry_run: DryRun = False,
    update: Annotated[
        bool, Option("--update", help="Give saved cases the file's bucket and outcome.")
    ] = False,
) -> None:
    with wired() as services:
        key = services.rubrics.parse_bucket(bucket or "")
        if bucket and key is None:
            raise Refused(f"--bucket must be one of {', '.join(services.rubrics.buckets)}.")
        columns = _given(input=input_, outcome=outcome, title=title, bucket_column=bucket_column)
        choices = columns | _given(bucket=key, dates=dates)
        with naming_flags(services):
            read = ReadCases(services, Source.at(file), choices)
        with services.database.write() as session:
            summary = read.store(session, None, dry_run=dry_run, update=update)
            if read.replaced and not dry_run:
                _keep_replaced(read.replaced)
    advice = [f"Warning: {warning}" for warning in summary.warnings]
    if read.stored.differing:
        advice.append("To take the file's version, import it with --update.")
    if read.doubts_outcomes:
        flags = "--outcome COLUMN" if dry_run else "--outcome COLUMN --update"
        advice.append(f"To take the outcomes from another column, import the file with {flags}.")
    _print(summary._replace(warnings=advice), read.how, dry_run)


def _keep_replaced(replaced: Source) -> None:
    try:
        write_private(Path(replaced.name), replaced.data)
    except Refused:
        raise Refused(
            f"Cannot write {replaced.name}, which keeps the cases as they were, so nothing was "
            "imported. Run this in a folder that you can write to."
        ) from None


def import_answers(
    trial: TrialNumber,
    file: File,
    tool: ToolName = None,
    case: Annotated[
        str | None, Option(metavar="COLUMN", help="Holds the case's number or id.")
    ] = None,
    input_: InputColumn = None,
    answer: Annotated[str | None, Option(metavar="COLUMN", help="Holds the answer.")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="Whose answers to take, of several in the file.")
    ] = None,
    by: Annotated[
        int | None, Option(metavar="USER_ID", help="The member who collected them.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    with wired() as services:
        with services.database.read() as session:
            manual = waiting.manual_tool(trials.get(session, trial), tool)
            if by is not None and by not in {member.user_id for member in team.judges(session)}:
                raise Refused(f"No member has the Telegram id {by}. /team in the chat lists them.")
        source = Source(file.name, b"", job=file) if file.is_dir() else Source.at(file)
        choices = _given(case=case, input=input_, answer=answer, provider=provider)
        with naming_flags(services):
            read = ReadAnswers(services, source, choices, manual)
        with services.database.write() as session:
            summary = read.store(session, by, dry_run=dry_run)
    _print(summary, read.how, dry_run)
    stored = read.answers.stored
    if not dry_run and any(each.reply and each.reply.patch is not None for each in stored):
        print("`blindtrial run` does the checks, unless `serve` is running.")
    if read.file.unused.causes and not stored:
        sys.exit(1)


def export_cases(
    file: File,
    harness: Annotated[
        Literal["promptfoo", "inspect", "harbor"] | None,
        Option("--for", help="As this harness runs them. Harbor takes a folder."),
    ] = None,
    rubric: Annotated[str | None, Option(help="Only the cases of this rubric.")] = None,
) -> None:
    with wired() as services, services.database.read() as session:
        rubrics, cases = services.rubrics, importing.numbered_records(session)
    if rubric:
        buckets = rubrics.get(rubric).buckets
        cases = {number: case for number, case in cases.items() if case.bucket in buckets}
    if harness is None:
        write_private(file, write_cases(cases.values(), file.suffix))
        print(f"Wrote {words.count(len(cases), 'case')} to {file}.")
        return
    if harness == "harbor":
        cases = {number: case for number, case in cases.items() if case.repo}
    prompt = rubrics.get(rubric or _only_rubric(rubrics, cases.values())).prompt
    if harness == "harbor":
        _export_tasks(services, cases, prompt, file)
        return
    data, how_to_run = write_for(harness, cases, prompt, file)
    write_private(file, data)
    print(f"Wrote {words.count(len(cases), 'case')} to {file}.", how_to_run, sep="\n")


def _export_tasks(
    services: Services, cases: dict[int, CaseRecord], prompt: str, folder: Path
) -> None:
    repos = services.settings.repos
    if not cases:
        raise Refused("Harbor takes only cases from a repository. Find some with `cases mine`.")
    for name in {str(case.repo) for case in cases.values()}:
        if name not in repos or not repos[name].image:
            raise Refused(f'Harbor needs an image. Add image = "…" to [repos.{name}].')
    try:
        if folder.exists() and any(folder.iterdir()):  # Harbor would run old tasks with the new
            raise Refused(f"{folder} is not empty, and was left alone. Choose another name.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"Cannot write {folder}: {error.strerror}. Choose another place.") from None
    for number, case in cases.items():
        source = RepoCase(repos[str(case.repo)], str(case.commit), str(case.fix_commit))
        instruction = paragraphs(prompt, EDITS_APPROVED, case.input)
        write_task(folder / task_name(number, case.input), source, instruction, services.scrubber)
    print(f"Wrote {words.count(len(cases), 'task')} from repositories to {folder}.")
    print(f"Try them with `HARBOR_TELEMETRY=0 harbor run -p {folder} -a oracle`.")


def export_runs(trial: TrialNumber, file: File, tool: ToolName = None) -> None:
    with wired() as services, services.database.read() as session:
        found, now = trials.get(session, trial), services.clock.now()
        manual = waiting.manual_tool(found, tool)
        waiting.require_running(found)
        if file.is_file() and _holds_new_answers(services, manual, file):
            raise Refused(
                f"{file} holds answers that the trial does not have, and was left alone. "
                "Import it first, or choose another name."
            )
        write_private(file, waiting.sheet(session, manual, now, file.suffix))
        due = waiting.left(session, manual, now)
        print(f"Wrote {words.count(due, 'run')} of {manual.name} to {file}.")
        print(waiting.standing(session, manual, now, services.settings.timezone))
    if due:
        print(HOW_TO_FILL)
        print(f"Then run `blindtrial answers import {trial} {file} --tool {manual.name}`.")


@contextmanager
def naming_flags(services: Services) -> Iterator[None]:
    """A file's refusal goes on with the flags that would settle it."""
    try:
        yield
    except FileRefused as refusal:
        hints = {
            "bucket": "Or name the column with --bucket-column, or a bucket for them with --bucket "
            f"({', '.join(services.rubrics.buckets)}).",
            "dates": "Or give the order with --dates day-first or --dates month-first.",
            "provider": "Choose one by its name or number with --provider.",
        }
        lines = [str(refusal), *(hints[key] for key in refusal.asks if key in hints)]
        if flags := " ".join(f"--{part} COLUMN" for part in refusal.asks if part in CHOOSABLE):
            lines.append(f"Its columns are {column_names(refusal.names)}. Choose with {flags}.")
        raise Refused(services.scrubber.scrub("\n".join(lines))) from None


def _given(**choices: str | None) -> dict[str, str]:
    return {key: value for key, value in choices.items() if value}


def _print(summary: ImportSummary, how: str, dry_run: bool) -> None:
    ending = ["", summary.preview, "", "Nothing was stored."] if dry_run else summary.standing
    print(*summary.done, *how.splitlines(), *summary.warnings, *ending, sep="\n")


def _holds_new_answers(services: Services, tool: WaitingTool, path: Path) -> bool:
    """An export over a sheet that is half filled in would throw away hours of work."""
    try:
        read = ReadAnswers(services, Source.at(path), {}, tool)
    except Refused as refusal:
        return isinstance(refusal, FileRefused) and "provider" in refusal.asks
    with services.database.write() as session:
        read.store(session, None, dry_run=True)
    return bool(read.answers.stored or read.file.unused.causes or read.file.others)


def _only_rubric(rubrics: Rubrics, cases: Iterable[CaseRecord]) -> str:
    """A harness sends one prompt, and each rubric has its own."""
    buckets = {case.bucket for case in cases}
    for rubric in rubrics:
        if buckets <= rubric.buckets.keys():
            return rubric.name
    raise Refused(
        "The cases belong to more than one rubric, and each has its own prompt. "
        f"Choose one with --rubric ({', '.join(rubrics.by_name)})."
    )

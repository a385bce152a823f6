"""`cases import` and `cases export`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from bot import case_wording
from bot.cli.shell import wired, write_private
from bot.services import Services
from trial import words
from trial.cases import importing
from trial.errors import Refused
from trial.files import (
    CaseFile,
    CaseRecord,
    DateOrder,
    FileRefused,
    Need,
    ReadOptions,
    Source,
    read_cases,
    write_cases,
)
from trial.files.for_harnesses import Harness, names_a_configuration, write_for
from trial.rubric.library import Rubrics


def import_cases(
    path: Path,
    bucket: str | None,
    dates: DateOrder | None,
    columns: Mapping[str, str | None],
    *,
    dry_run: bool,
    update: bool,
) -> None:
    with wired() as services:
        rubrics, today = services.rubrics, services.today()
        default = rubrics.parse_bucket(bucket or "")
        if bucket and default is None:
            raise Refused(f"--bucket must be one of {', '.join(rubrics.buckets)}.")
        chosen = {part: name for part, name in columns.items() if name}
        file = read_file(services, path, ReadOptions(default, dates, chosen, today))
        prepared = importing.prepare_all(file.records, services.scrubber, today)
        preview = ["", *case_wording.as_a_judge_sees(prepared[0], rubrics)]
        with services.database.write() as session:
            done = importing.import_cases(
                session, file, prepared, today, update=update, dry_run=dry_run
            )
            summary = case_wording.summary(done, rubrics)
            progress = case_wording.progress(session, rubrics)
        print(*summary, sep="\n")
        if done.result.differing:
            print("To take the file's version, import it with --update.")
        print_scrubbed(services, case_wording.how_it_was_read(file))
        for warning in case_wording.warnings(done):
            print(f"Warning: {warning}")
        if done.outcomes_are_doubtful:
            flags = "--outcome COLUMN" if dry_run else "--outcome COLUMN --update"
            print(f"To take the outcomes from another column, import the file with {flags}.")
        print(*([*preview, "", "Nothing was stored."] if dry_run else progress), sep="\n")


def read_file(services: Services, path: Path, options: ReadOptions | None = None) -> CaseFile:
    """A refusal names the flags that would settle it."""
    options = options or ReadOptions(today=services.today())
    try:
        return read_cases(Source.at(path), services.rubrics, options)
    except FileRefused as refusal:
        lines = [str(refusal), *_choices(refusal, services.rubrics)]
        raise Refused(services.scrubber.scrub("\n".join(lines))) from None


def print_scrubbed(services: Services, lines: Iterable[str]) -> None:
    print(services.scrubber.scrub("\n".join(lines)))


def _choices(refusal: FileRefused, rubrics: Rubrics) -> Iterable[str]:
    if Need.COLUMNS in refusal.needs and refusal.names:
        flags = " ".join(f"--{part} COLUMN" for part in refusal.missing)
        yield f"Its columns are {case_wording.names(refusal.names)}. Choose with {flags}."
    elif Need.COLUMNS in refusal.needs:
        yield "Add a first row that names one column `input` and one `outcome`."
    if Need.BUCKET in refusal.needs:
        yield f"Or choose a bucket for them with --bucket ({', '.join(rubrics.buckets)})."
    if Need.DATE_ORDER in refusal.needs:
        yield "Or give the order with --dates day-first or --dates month-first."


def export_cases(path: Path, harness: Harness | None, rubric: str | None) -> None:
    with wired() as services, services.database.read() as session:
        rubrics, cases = services.rubrics, importing.numbered_records(session)
    if rubric:
        buckets = rubrics.get(rubric).buckets
        cases = {number: case for number, case in cases.items() if case.bucket in buckets}
    if harness:
        prompt = rubrics.get(rubric or _only_rubric(rubrics, cases.values())).prompt
        write_private(path, write_for(harness, cases, prompt, path.name))
    else:
        write_private(path, write_cases(cases.values(), path.suffix))
    print(f"Wrote {words.count(len(cases), 'case')} to {path}.")
    if harness:
        print(_how_to_run(harness, path))


def _how_to_run(harness: Harness, path: Path) -> str:
    if harness == "inspect":
        solver = '[system_message("{prompt}"), generate()]'
        return f'Run it as Task(json_dataset("{path}"), solver={solver}).'
    if names_a_configuration(path.name):
        return f"Run it with `promptfoo eval -c {path} -r PROVIDER --grader PROVIDER -o out.json`."
    return (
        f"Run it with `promptfoo eval -t {path}`, with {{{{input}}}} in your prompt. For a whole "
        "configuration with the trial's prompt, export to promptfooconfig.yaml."
    )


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

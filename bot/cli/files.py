"""Commands that move text in and out: scrub, cases, backup."""

import getpass
import sys
from contextlib import closing
from pathlib import Path

from bot import redacting
from bot.cli.shell import wired, write_private
from bot.services import make_scrubber
from bot.settings import load_secrets, load_settings
from db.backup import backup
from db.engine import Database
from trial import casefiles, cases, words
from trial.buckets import Bucket, parse_bucket
from trial.casefiles import DateOrder
from trial.errors import Refused
from trial.text import decode


def scrub(file: Path | None) -> None:
    secrets = load_secrets()
    scrubber = make_scrubber(load_settings(secrets), secrets)
    try:
        data = file.read_bytes() if file and str(file) != "-" else sys.stdin.buffer.read()
    except OSError as error:
        raise Refused(f"Cannot read {file}: {error.strerror}. Check the name.") from None
    sys.stdout.buffer.write(scrubber.scrub(decode(data)).encode(errors="replace"))


def import_cases(file: Path, bucket: str | None, dates: DateOrder | None) -> None:
    default = parse_bucket(bucket or "")
    if bucket and default is None:
        raise Refused(f"--bucket must be one of {', '.join(Bucket)}.")
    with wired() as services:
        records = casefiles.read_path(file, bucket=default, dates=dates)
        prepared = cases.prepare_all(records, services.scrubber, services.today())
        with services.database.write() as session:
            imported = cases.add_all(session, prepared, None)
            progress = cases.progress(session)
    print(*cases.summary(imported), *progress, sep="\n")


def export_cases(file: Path) -> None:
    with wired() as services, services.database.read() as session:
        records = list(cases.records(session))
    write_private(file, casefiles.write_cases(records, file.suffix.lower()))
    print(f"Wrote {words.count(len(records), 'case')} to {file}.")


def redact(case_id: int | None) -> None:
    # Not an argument, which would stay in the shell's history.
    text = getpass.getpass("Text to remove: ") if sys.stdin.isatty() else sys.stdin.read()
    with wired() as services:
        print(*redacting.redact(services, text, case_id), sep="\n")


def back_up(file: Path) -> None:
    # Not `wired`, which would create an empty database in a wrong folder, and back that up.
    with closing(Database(load_settings(load_secrets()).database_url)) as database:
        if database.path and not database.path.is_file():
            raise Refused(f"There is no database at {database.path.resolve()}. Check database_url.")
        backup(database, file)
    print(f"Wrote the backup to {file}.")

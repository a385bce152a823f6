"""`scrub`, `forget` and `cases redact`."""

import getpass
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from bot.chat.redact import carry_out, changes, clean_files
from bot.cli.shell import wired
from bot.services import make_scrubber
from bot.settings import load_secrets, load_settings
from db.engine import Database
from trial import words
from trial.errors import Refused
from trial.secrets import redaction
from trial.secrets.redaction import OPERATOR
from trial.text import clean, decode


def scrub(
    file: Annotated[Path | None, Argument(help="By default, standard input.")] = None,
) -> None:
    try:
        data = file.read_bytes() if file and str(file) != "-" else sys.stdin.buffer.read()
    except OSError as error:
        raise Refused(f"Cannot read {file}: {error.strerror}. Check the name.") from None
    secrets = load_secrets()
    settings = load_settings(secrets)
    path = Database(settings.database_url).path
    if path and not path.exists():  # as a mere filter, it starts no deployment
        scrubbed = make_scrubber(settings, secrets).scrub(decode(data))
    else:
        with wired() as services:
            scrubbed = services.scrubber.preview(decode(data))
    sys.stdout.buffer.write(scrubbed.encode(errors="replace"))


def forget(
    everything: Annotated[
        bool, Option("--all", help="Forget every secret, as you must if the key is lost.")
    ] = False,
) -> None:
    with wired() as services:
        count = services.memory.forget(None if everything else _ask_for("Text to forget"))
    if not count and not everything:
        raise Refused("That text is not remembered. Copy it exactly and try again.")
    forgotten = words.count(count, "secret") if everything else "that text"
    print(f"Forgot {forgotten}. Restart the bot and the workers, which still know it.")


def redact(
    case_id: Annotated[
        int | None, Argument(metavar="[CASE]", help="By default, every case.", min=1, max=2**31 - 1)
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
) -> None:
    at_keyboard = _at_keyboard()
    text = _ask_for("Text to remove")
    with wired() as services:
        with services.database.read() as session:
            found = redaction.survey(session, text, case_id, OPERATOR)
        if dry_run or (at_keyboard and found.needs_a_look):
            found.require_a_match()
            print(*changes(found), sep="\n")
            if dry_run or not typer.confirm("Redact it? This cannot be undone."):
                print("Nothing was changed.")
                return
        done = None
        try:
            with services.database.write() as session:
                found = redaction.survey(session, text, case_id, OPERATOR)
                found.require_a_match()
                said = carry_out(services, session, found)
            done = found
            print(*said, sep="\n")
        finally:
            # Also after a refusal, which is how a clean-up that was cut short comes back.
            for warning in clean_files(services, done):
                print(warning)


def _ask_for(what: str) -> str:
    """Not an argument, which would stay in the shell's history."""
    return clean(getpass.getpass(f"{what}: ") if _at_keyboard() else sys.stdin.read()).strip()


def _at_keyboard() -> bool:
    return sys.stdin.isatty()

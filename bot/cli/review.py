"""Reviewing candidates in a terminal: one by one, or by number for scripts."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from sqlmodel import Session
from typer import Argument, Option

from bot.cli.shell import AsJson, print_json, wired
from bot.services import Services
from db.tables.repos import Candidate, Decision, Origin
from trial import words
from trial.cases import candidates, store
from trial.cases.candidates import LOOKS_LIKE, Part
from trial.cases.triage import Doubt
from trial.errors import Refused
from trial.text import decode, excerpts

Numbers = Annotated[list[int], Argument(metavar="CANDIDATE...", min=1, max=2**31 - 1)]

_NONE_WAITING = "No candidate waits for review. `blindtrial cases mine REPO` finds some."
_JSON_KEYS = {"id", "origin", "bucket", "title", "date", "repo", "commit", "fix_commit"}
_DROPS = {"n": Decision.NOT_A_BUG, "g": Decision.GIVES_ITSELF_AWAY}
_EDITS = {"t": Part.TITLE, "i": Part.INPUT, "o": Part.OUTCOME}
_OTHER_KEYS = (
    "Drop: n not a bug, g gives itself away\nEdit: t title, i input, o outcome\n"
    "s skip, u undo, q quit"
)


def show(
    number: Annotated[int | None, Argument(metavar="[CANDIDATE]", min=1, max=2**31 - 1)] = None,
    as_json: AsJson = False,
) -> None:
    with wired() as services, services.database.read() as session:
        numbers = [number] if number else candidates.waiting_ids(session)
        waiting = [candidates.get_waiting(session, each) for each in numbers]
        if as_json:
            keys = _JSON_KEYS | {"input", "outcome"}
            found = [each.model_dump(mode="json", include=keys, warnings=False) for each in waiting]
            print_json(found[0] if number else found)
        elif number:
            print(_card(services, session, waiting[0]))
        else:
            for each in waiting:
                bucket = services.rubrics.label(each.bucket) if each.bucket else ""
                looks = LOOKS_LIKE[Doubt(each.doubt)] if each.origin == Origin.FIX else ""
                title = excerpts.one_line(each.title, 50)
                print(f"{each.id:>4}  {each.date}  {bucket:<11} {looks:<16} {title}")
            print(store.still_lacking(session, services.rubrics))
            print("To decide: `blindtrial cases review`." if waiting else _NONE_WAITING)


def _card(services: Services, session: Session, candidate: Candidate) -> str:
    facts = candidates.facts(session, candidate, services.rubrics, services.today())
    heading = f"Candidate {candidate.id}: {candidate.title}"
    return "\n".join([candidates.whole_text(candidate), heading, *facts])


def keep(
    numbers: Numbers,
    typed_bucket: Annotated[
        str | None, Option("--bucket", help="By default, the suggested one.")
    ] = None,
) -> None:
    """All of them, or none."""
    with wired() as services:
        rubrics = services.rubrics
        chosen = rubrics.parse_bucket(typed_bucket or "")
        if typed_bucket and chosen is None:
            raise Refused(f"--bucket must be one of {', '.join(rubrics.buckets)}.")
        with services.database.read() as session:
            seen = [candidates.get_waiting(session, number) for number in dict.fromkeys(numbers)]
        print(*_keep(services, seen, chosen), sep="\n")
        with services.database.read() as session:
            print(store.still_lacking(session, rubrics))


def _keep(services: Services, seen: list[Candidate], chosen: str | None = None) -> list[str]:
    """All or none, in the chosen bucket or else the suggested one. Gives the receipts."""
    rubrics, prepared = services.rubrics, []
    for candidate in seen:
        bucket = chosen or candidate.bucket
        if bucket is None or bucket not in rubrics.buckets:
            keys = ", ".join(rubrics.buckets)
            raise Refused(f"Candidate {candidate.id} needs a --bucket: one of {keys}.")
        prepared.append((candidate, candidates.as_case(candidate, bucket, services.scrubber)))
    with services.database.write() as session:
        return [candidates.keep(session, candidate, case, rubrics) for candidate, case in prepared]


def keep_suggested(services: Services, repo: str) -> list[Doubt]:
    """Keep a repository's candidates in their suggested buckets. Gives the doubt about each."""
    with services.database.read() as session:
        waiting = [candidates.get(session, n) for n in candidates.waiting_ids(session, repo)]
    kept = []
    for candidate in waiting:
        try:
            _keep(services, [candidate])
        except Refused as refusal:
            print(refusal, file=sys.stderr)
        else:
            kept.append(Doubt(candidate.doubt))
    return kept


def drop(
    numbers: Numbers,
    gives_away: Annotated[
        bool, Option("--gives-away", help="The reason; otherwise it is “not a bug”.")
    ] = False,
) -> None:
    reason = Decision.GIVES_ITSELF_AWAY if gives_away else Decision.NOT_A_BUG
    with wired() as services, services.database.write() as session:
        receipts = [candidates.drop(session, number, reason) for number in dict.fromkeys(numbers)]
    print(*receipts, sep="\n")


def undo(numbers: Numbers) -> None:
    with wired() as services, services.database.write() as session:
        receipts = [candidates.undo(session, number) for number in dict.fromkeys(numbers)]
    print(*receipts, sep="\n")


def one_by_one() -> None:
    with wired() as services:
        try:
            _review(services)
        except (EOFError, KeyboardInterrupt):  # each decision is stored as it is made
            print()
        with services.database.read() as session:
            waiting = candidates.waiting_count(session)
            print(f"{words.count(waiting, 'candidate')} left." if waiting else _NONE_WAITING)
            print(store.still_lacking(session, services.rubrics))


def _review(services: Services) -> None:
    database, rubrics = services.database, services.rubrics
    buckets = {str(n): key for n, key in enumerate(rubrics.buckets, 1)}
    keys = "Keep: " + ", ".join(f"{n} {rubrics.label(key)}" for n, key in buckets.items())
    with database.read() as session:
        ahead, decided, shown = list(candidates.waiting_ids(session)), list[int](), ""
    while ahead:
        with database.read() as session:
            candidate = candidates.get(session, ahead[0])
            if candidate.decision != Decision.WAITING:  # here, or by someone in the chat
                del ahead[0]
                continue
            if (card := _card(services, session, candidate)) != shown:
                lacking, shown = store.still_lacking(session, rubrics), card
                print("─" * 72, card, lacking, "", keys, _OTHER_KEYS, sep="\n")
        key = input(f"{len(ahead)} left> ").strip().lower()
        try:
            if key in buckets:
                print(*_keep(services, [candidate], buckets[key]))
                decided.append(candidate.id)
            elif key in _DROPS:
                with database.write() as session:
                    print(candidates.drop(session, candidate.id, _DROPS[key]))
                decided.append(candidate.id)
            elif key in _EDITS:
                _edit(services, candidate, _EDITS[key])
            elif key == "u" and decided:
                with database.write() as session:
                    print(candidates.undo(session, decided[-1]))
                ahead.insert(0, decided.pop())
            elif key == "u":
                print("Nothing has been decided in this review.")
            elif key == "s":
                del ahead[0]
            elif key == "q":
                return
            else:
                print("Type one of the keys above, then Enter.")
        except Refused as refusal:
            print(refusal)


def _edit(services: Services, candidate: Candidate, part: Part) -> None:
    text = input("New title> ") if part is Part.TITLE else _in_editor(getattr(candidate, part))
    parts = candidates.edited(candidate, part, text, services.scrubber)
    with services.database.write() as session:
        candidates.save_edit(session, candidate, parts)


def _in_editor(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "candidate.txt")
        path.write_text(f"{text}\n", encoding="utf-8")
        # As git does: the variable may hold options and quotes.
        if subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True, check=False).returncode:
            raise Refused(f"{editor} failed, so nothing is changed. Set EDITOR to your editor.")
        return decode(path.read_bytes())

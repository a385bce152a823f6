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

from bot import review
from bot.cli.shell import AsJson, print_json, wired
from bot.services import Services
from db.tables.repos import Candidate, Decision, Origin
from trial import words
from trial.cases import candidates
from trial.cases.candidates import Part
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
            print(*_in_full(services, session, waiting[0]), sep="\n")
        else:
            for each in waiting:
                bucket = services.rubrics.label(each.bucket) if each.bucket else ""
                looks, title = (
                    review.LOOKS_LIKE[Doubt(each.doubt)],
                    excerpts.one_line(each.title, 50),
                )
                looks = looks if each.origin == Origin.FIX else ""
                print(f"{each.id:>4}  {each.date}  {bucket:<11} {looks:<16} {title}")
            print(review.still_lacking(session, services.rubrics))
            print("To decide: `blindtrial cases review`." if waiting else _NONE_WAITING)


def _in_full(services: Services, session: Session, candidate: Candidate) -> list[str]:
    corrected = candidate.corrected_answer
    lines = [
        f"Input:\n{candidate.input}\n",
        *([f"The answer that was corrected:\n{corrected}\n"] if corrected else []),
        f"Known outcome:\n{candidate.outcome}\n",
        f"Candidate {candidate.id}: {candidate.title}",
        review.source(candidate),
        review.likelihood(candidate),
        review.suggestion(candidate, services.rubrics),
        review.scrubbed(candidate),
        *review.warnings(session, candidate, services.today()),
    ]
    return list(filter(None, lines))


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
            print(review.still_lacking(session, rubrics))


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
        return [review.keep(session, candidate, case, rubrics) for candidate, case in prepared]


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
        receipts = [review.drop(session, number, reason) for number in dict.fromkeys(numbers)]
    print(*receipts, sep="\n")


def undo(numbers: Numbers) -> None:
    with wired() as services, services.database.write() as session:
        for number in dict.fromkeys(numbers):
            candidates.undo(session, candidates.get(session, number))
    for number in dict.fromkeys(numbers):
        print(f"Candidate {number} waits for review again.")


class _Review:
    def __init__(self, services: Services) -> None:
        self._services, self._database = services, services.database
        with self._database.read() as session:
            self._ahead = list(candidates.waiting_ids(session))
        self._decided: list[int] = []
        self._buckets = {str(n): key for n, key in enumerate(services.rubrics.buckets, 1)}

    def run(self) -> None:
        while self._ahead:
            with self._database.read() as session:
                candidate = candidates.get(session, self._ahead[0])
                if candidate.decision != Decision.WAITING:  # someone has decided it in the chat
                    self._ahead.pop(0)
                    continue
                print("─" * 72, *_in_full(self._services, session, candidate), sep="\n")
                print(review.still_lacking(session, self._services.rubrics))
            print("", self._keys(), _OTHER_KEYS, sep="\n")
            while not self._act(candidate, input(f"{len(self._ahead)} left> ").strip().lower()):
                pass

    def _keys(self) -> str:
        label = self._services.rubrics.label
        return "Keep: " + ", ".join(f"{n} {label(key)}" for n, key in self._buckets.items())

    def _act(self, candidate: Candidate, key: str) -> bool:
        """False if the same question still stands."""
        try:
            if key in self._buckets:
                print(*_keep(self._services, [candidate], self._buckets[key]))
                self._decided.append(self._ahead.pop(0))
            elif key in _DROPS:
                with self._database.write() as session:
                    print(review.drop(session, candidate.id, _DROPS[key]))
                self._decided.append(self._ahead.pop(0))
            elif key in _EDITS:
                self._edit(candidate, _EDITS[key])
            elif key == "s":
                self._ahead.pop(0)
            elif key == "u":
                self._undo()
            elif key == "q":
                self._ahead.clear()
            else:
                print("Type one of the keys above, then Enter.")
                return False
        except Refused as refusal:
            print(refusal)
            return self._has_changed(candidate)
        return True

    def _has_changed(self, seen: Candidate) -> bool:
        with self._database.read() as session:
            now = candidates.get(session, seen.id)
        return any(getattr(now, name) != getattr(seen, name) for name in ("decision", *Part))

    def _edit(self, candidate: Candidate, part: Part) -> None:
        text = input("New title> ") if part is Part.TITLE else _in_editor(getattr(candidate, part))
        changed = candidates.edited(candidate, part, text, self._services.scrubber)
        with self._database.write() as session:
            candidates.save_edit(session, candidate, changed)

    def _undo(self) -> None:
        if not self._decided:
            raise Refused("Nothing has been decided in this review.")
        with self._database.write() as session:
            candidates.undo(session, candidates.get(session, self._decided[-1]))
        self._ahead.insert(0, self._decided.pop())


def one_by_one() -> None:
    with wired() as services:
        try:
            _Review(services).run()
        except (EOFError, KeyboardInterrupt):  # each decision is stored as it is made
            print()
        with services.database.read() as session:
            waiting = candidates.waiting_count(session)
            print(f"{words.count(waiting, 'candidate')} left." if waiting else _NONE_WAITING)
            print(review.still_lacking(session, services.rubrics))


def _in_editor(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "candidate.txt")
        path.write_text(f"{text}\n", encoding="utf-8")
        # As git does: the variable may hold options and quotes.
        if subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True, check=False).returncode:
            raise Refused(f"{editor} failed, so nothing is changed. Set EDITOR to your editor.")
        return decode(path.read_bytes())

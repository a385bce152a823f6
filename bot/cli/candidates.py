"""`cases candidates`, `keep`, `drop` and `undo`: review for scripts."""

import sys
from typing import Annotated

from sqlmodel import Session
from typer import Argument, Option

from bot import review_wording
from bot.cli.shell import AsJson, print_json, wired
from bot.services import Services
from db.tables.repos import Candidate, Decision
from trial import words
from trial.cases import candidates
from trial.errors import Refused

Numbers = Annotated[list[int], Argument(metavar="CANDIDATE...", min=1, max=2**31 - 1)]

NONE_WAITING = "No candidate waits for review. `blindtrial cases mine REPO` finds some."
_JSON_KEYS = {"id", "origin", "bucket", "title", "date", "repo", "commit", "fix_commit"}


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
            print(*in_full(services, session, waiting[0]), sep="\n")
        else:
            for each in waiting:
                bucket = services.rubrics.label(each.bucket) if each.bucket else ""
                print(f"{each.id:>4}  {each.date}  {bucket:<11} {words.shorten(each.title, 50)}")
            print(review_wording.still_lacking(session, services.rubrics))
            print("To decide: `blindtrial cases review`." if waiting else NONE_WAITING)


def in_full(services: Services, session: Session, candidate: Candidate) -> list[str]:
    return [
        *("Input:", candidate.input, ""),
        *("Known outcome:", candidate.outcome, ""),
        *facts(services, session, candidate),
    ]


def facts(services: Services, session: Session, candidate: Candidate) -> list[str]:
    lines = [
        f"Candidate {candidate.id}: {candidate.title}",
        review_wording.source(candidate),
        review_wording.suggestion(candidate, services.rubrics),
        review_wording.scrubbed(candidate),
        *review_wording.warnings(session, candidate, services.today()),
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
        keys = ", ".join(rubrics.buckets)
        if typed_bucket and chosen is None:
            raise Refused(f"--bucket must be one of {keys}.")
        with services.database.read() as session:
            seen = [candidates.get_waiting(session, number) for number in dict.fromkeys(numbers)]
        prepared = []
        for candidate in seen:
            bucket = chosen or candidate.bucket
            if bucket is None or bucket not in rubrics.buckets:
                raise Refused(f"Candidate {candidate.id} needs a --bucket: one of {keys}.")
            prepared.append(candidates.as_case(candidate, bucket, services.scrubber))
        with services.database.write() as session:
            for candidate, case in zip(seen, prepared, strict=True):
                candidates.keep(session, candidate, case, None)
            lacking = review_wording.still_lacking(session, rubrics)
        for candidate, case in zip(seen, prepared, strict=True):
            print(review_wording.kept(candidate, case, rubrics))
        print(lacking)


def keep_suggested(services: Services, repo: str) -> int:
    """Keep a repository's candidates in their suggested buckets. Gives how many."""
    with services.database.read() as session:
        waiting = [candidates.get(session, n) for n in candidates.waiting_ids(session, repo)]
    kept = 0
    for candidate in waiting:
        if candidate.bucket is None or candidate.bucket not in services.rubrics.buckets:
            continue
        case = candidates.as_case(candidate, candidate.bucket, services.scrubber)
        try:
            with services.database.write() as session:
                candidates.keep(session, candidate, case, None)
        except Refused as refusal:
            print(refusal, file=sys.stderr)
        else:
            kept += 1
    return kept


def drop(
    numbers: Numbers,
    gives_away: Annotated[
        bool, Option("--gives-away", help="The reason; otherwise it is “not a bug”.")
    ] = False,
) -> None:
    reason = Decision.GIVES_ITSELF_AWAY if gives_away else Decision.NOT_A_BUG
    with wired() as services, services.database.write() as session:
        dropped = [candidates.get_waiting(session, number) for number in dict.fromkeys(numbers)]
        for candidate in dropped:
            candidates.drop(candidate, reason, None)
    for candidate in dropped:
        print(review_wording.dropped(candidate))


def undo(numbers: Numbers) -> None:
    with wired() as services, services.database.write() as session:
        for number in dict.fromkeys(numbers):
            candidates.undo(session, candidates.get(session, number))
    for number in dict.fromkeys(numbers):
        print(f"Candidate {number} waits for review again.")

"""`cases mine` and `cases dropped`."""

import sys
import textwrap
import time
from dataclasses import dataclass
from datetime import date

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from bot import case_wording
from bot.cli import candidates as reviewing
from bot.cli.repos import ADVICE, INSTALLED_COPY, REASONS, SHALLOW, repo_settings
from bot.cli.shell import print_json, until_stopped, wired
from bot.services import Services
from db.tables.repos import DropReason, MinedCommit
from trial import words
from trial.cases import candidates
from trial.errors import Refused
from trial.files import parse_date
from trial.repos import history, logs, mining
from trial.repos.git import RepoError
from trial.repos.mining import Miner

_MANY = 100  # commits, from which it is worth saying how to try fewer
_INTERRUPTED = 130


@dataclass(frozen=True)
class Request:
    repo: str
    since: str | None
    most: int | None
    jobs: int
    accept: bool
    retry: bool
    rubric: str
    as_json: bool


def mine(request: Request) -> None:
    with wired() as services:
        miner, since = _miner(services, request), _since(request.since)
        started = time.monotonic()
        try:
            finished = until_stopped(_work(services, miner, request, since))
        except RepoError as error:
            raise Refused(f"[repos.{request.repo}]: {error}") from None
        seconds = time.monotonic() - started
        kept = reviewing.keep_suggested(services, request.repo) if request.accept else 0
        lines = [*_summary(services, miner, request, seconds), *_next_steps(services, kept)]
        if not finished:
            lines.append("Stopped. What was tried is stored, and the same command goes on.")
        print(*lines, sep="\n", file=sys.stderr if request.as_json else sys.stdout)
        if request.as_json:
            print_json(_as_json(miner.tally, kept, seconds))
        if not finished:
            sys.exit(_INTERRUPTED)


def show_dropped(repo: str, commit: str | None) -> None:
    with wired() as services, services.database.read() as session:
        if commit:
            row = mining.dropped_commit(session, repo, commit)
            reason = DropReason(str(row.dropped))
            print(f"{row.fix_commit} {row.date} {row.subject}")
            print(f"Dropped: {REASONS[reason]}. {ADVICE[reason]}\n\n{row.log}")
        elif dropped := mining.dropped_commits(session, repo):
            for name, day, reason, subject in dropped:
                print(f"{name[:10]}  {day}  {REASONS[reason]:<22}  {words.shorten(subject, 50)}")
            print(f"For a log: `blindtrial cases dropped {repo} {dropped[0][0][:10]}`")
        else:
            repo_settings(services.settings.repos, repo)
            print(f"No commit of {repo} has been dropped.")


def _miner(services: Services, request: Request) -> Miner:
    settings = repo_settings(services.settings.repos, request.repo)
    buckets = services.rubrics.get(request.rubric).mined
    if request.accept and buckets is None:
        raise Refused(
            f"The rubric {request.rubric} has no `mined` table, so it suggests no buckets. "
            "Leave out --accept, and choose them with `blindtrial cases review`."
        )
    return Miner(
        request.repo, settings, services.secrets, services.database, services.scrubber, buckets
    )


def _since(typed: str | None) -> date | None:
    try:
        return None if typed is None else parse_date(typed)
    except Refused as refusal:
        raise Refused(f"--since: {refusal}") from None


async def _work(services: Services, miner: Miner, request: Request, since: date | None) -> None:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    quiet = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=quiet) as progress:
        bar = progress.add_task("Reading the history", total=None)
        zone = services.settings.timezone
        fixes = await miner.untried(since, request.most, zone, retry=request.retry)
        if fixes:
            console.print(f"Trying {words.count(len(fixes), 'commit')}, newest first.")
        if len(fixes) > _MANY:
            console.print("Ctrl-C stops and keeps what is found. --most and --since try fewer.")
        progress.update(bar, description="0 found", total=len(fixes))

        def show(row: MinedCommit) -> None:
            ending = REASONS[row.dropped] if row.dropped else "found"
            count = f"{miner.tally.tried:>{len(str(len(fixes)))}}/{len(fixes)}"
            subject = words.shorten(row.subject, 40)
            console.print(f"{count} {row.fix_commit[:10]} {ending:<22} {subject}")
            progress.update(bar, advance=1, description=f"{miner.tally.found} found")

        await miner.mine(fixes, request.jobs, show)


def _summary(services: Services, miner: Miner, request: Request, seconds: float) -> list[str]:
    tally, repo = miner.tally, request.repo
    lines = [
        f"Tried {words.count(tally.tried, 'commit')} in {words.duration(seconds)}, "
        f"and found {tally.found:,}."
    ]
    if tally.false_alarms:
        runs = words.count(tally.false_alarms, "passing run")
        lines.append(f"Also offered: {runs} with lines that look like errors.")
    for reason, number in tally.dropped.most_common():
        lines.append(f"{number:,} dropped, {REASONS[reason]}. {ADVICE[reason]}")
    if not tally.found and (example := tally.first_dropped):
        lines.append(f"The log of {example.fix_commit[:10]} ends:")
        lines.append(textwrap.indent(logs.end_of(example.log), "    "))
    if tally.dropped:
        lines.append(f"Their logs: `blindtrial cases dropped {repo}`")
    if tally.tried_before:
        lines.append(
            f"Passed over {words.count(tally.tried_before, 'commit')} tried before. "
            "--retry tries the dropped ones again."
        )
    elif not tally.tried:
        lines.append(
            f"No commit{' since that date' if request.since else ''} changes both a test file "
            f"and another file. Check test_files in [repos.{repo}]."
        )
    with services.database.read() as session:
        if mining.never_fails(session, repo):
            lines.append(f"Nothing ever failed without its fix. {INSTALLED_COPY}")
    if history.is_shallow(miner.settings):
        lines.append(SHALLOW)
    return lines


def _next_steps(services: Services, kept: int) -> list[str]:
    lines = []
    with services.database.read() as session:
        if kept:
            lines.append(f"Kept {words.count(kept, 'case')} without review.")
            lines += case_wording.progress(session, services.rubrics)
        if waiting := candidates.waiting_count(session):
            lines.append(
                f"{words.count(waiting, 'candidate')} to review: send /review to the bot, or run "
                "`blindtrial cases review`."
            )
    return lines


def _as_json(tally: mining.Tally, kept: int, seconds: float) -> dict[str, object]:
    return {
        "tried": tally.tried,
        "found": tally.found,
        "dropped": dict(tally.dropped.most_common()),
        "passing_runs": tally.false_alarms,
        "tried_before": tally.tried_before,
        "kept": kept,
        "seconds": round(seconds, 1),
    }

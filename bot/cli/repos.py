"""`cases mine`, `cases dropped`, and what `doctor` says about a repository."""

import sys
import time
from collections.abc import Awaitable, Mapping
from datetime import date
from typing import Annotated

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from typer import Argument, Option

from bot.cli.review import keep_suggested
from bot.cli.shell import AsJson, print_json, until_stopped, wired
from bot.services import Services
from db.tables.repos import DropReason, MinedCommit
from trial import words
from trial.cases import candidates, mining, store
from trial.cases.mining import Miner
from trial.cases.triage import Doubt
from trial.errors import Refused
from trial.files import parse_date
from trial.repos import git, history, trying
from trial.repos.git import RepoError
from trial.repos.history import Fix
from trial.repos.settings import RepoSettings
from trial.repos.suite import Suites
from trial.secrets import Scrubber
from trial.text import excerpts

Repo = Annotated[str, Argument(metavar="REPO", help="The NAME of a [repos.NAME] table.")]

_MANY = 100  # commits, from which it is worth saying how to try fewer
_MOST_ERRORS = 3  # that are quoted for one reason
_INTERRUPTED = 130

REASONS = {
    DropReason.FAILS_WITH_FIX: "fails with its fix",
    DropReason.PASSES_WITHOUT_FIX: "passes without its fix",
    DropReason.FLAKY: "flaky",
    DropReason.TIMED_OUT: "timed out",
    DropReason.SETUP_FAILED: "setup failed",
    DropReason.UNREADABLE: "cannot be run",
    DropReason.DUPLICATE: "duplicate",
}
ADVICE = {
    DropReason.FAILS_WITH_FIX: "This is mostly the environment: install what the error names, "
    "check out any submodule, and mine with --retry, or leave old commits out with --since. The "
    "tests run sealed: what else they need goes into read or hosts.",
    DropReason.PASSES_WITHOUT_FIX: "That is usual for a refactoring. Otherwise, see in the log "
    "whether the commit's test was skipped, or is missed by test_modules.",
    DropReason.FLAKY: "Without the fix, the tests failed once and passed once. If they share a "
    "port or a file, mine with --retry --jobs 1.",
    DropReason.TIMED_OUT: "A test hangs or is slow. If it is slow, raise timeout in the settings.",
    DropReason.SETUP_FAILED: "Mend setup in the settings. If it compiles the tests, move that "
    "step into test, where a failure counts.",
    DropReason.UNREADABLE: "The commit lacks a file that the settings name, or the clone lacks "
    "its contents. Mend what the log names, and mine with --retry.",
    DropReason.DUPLICATE: "The same fix is already a candidate or a case.",
}
SHALLOW = "This clone is shallow. `git fetch --unshallow` brings the older commits."


def mine(
    repo: Repo,
    since: Annotated[str | None, Option(metavar="DATE", help="Try no older commit.")] = None,
    most: Annotated[int | None, Option(metavar="N", min=1, help="Try at most N commits.")] = None,
    jobs: Annotated[int, Option(metavar="N", min=1, help="Commits to try at once.")] = 1,
    accept: Annotated[
        bool, Option("--accept", help="Keep the repository's candidates without review.")
    ] = False,
    retry: Annotated[bool, Option("--retry", help="Try dropped commits again.")] = False,
    rubric: Annotated[str, Option(metavar="NAME", help="Suggests the buckets.")] = "debugging",
    as_json: AsJson = False,
) -> None:
    """A commit is found when one of its tests passes with it, and fails twice without it."""
    if fault := git.version_fault():
        raise Refused(fault)
    try:
        first_day = None if since is None else parse_date(since)
    except Refused as refusal:
        raise Refused(f"--since: {refusal}") from None
    with wired() as services:
        settings, buckets = _repository(services, repo), services.rubrics.get(rubric).mined
        if accept and buckets is None:
            raise Refused(
                f"The rubric {rubric} has no `mined` table, so it suggests no buckets. "
                "Leave out --accept, and choose them with `blindtrial cases review`."
            )
        miner = Miner(
            repo, settings, services.secrets, services.database, services.scrubber, buckets
        )
        started, tally = time.monotonic(), miner.tally
        untried = miner.untried(first_day, most, services.settings.timezone, retry=retry)
        try:
            finished = until_stopped(_work(miner, untried, jobs))
        except RepoError as error:
            raise Refused(f"[repos.{repo}]: {error}") from None
        seconds = time.monotonic() - started
        kept = keep_suggested(services, repo) if accept else []
        lines = [*_summary(miner, first_day, seconds), *_next_steps(services, kept)]
        if not finished:
            lines.append("Stopped. What was tried is stored, and the same command goes on.")
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout)
        if as_json:
            print_json(
                {
                    "tried": tally.tried,
                    "found": tally.found,
                    "dropped": dict(tally.dropped.most_common()),
                    "passing_runs": tally.false_alarms,
                    "tried_before": tally.tried_before,
                    "kept": len(kept),
                    "seconds": round(seconds, 1),
                }
            )
        if not finished:
            sys.exit(_INTERRUPTED)


def show_dropped(
    repo: Repo, commit: Annotated[str | None, Argument(metavar="[COMMIT]")] = None
) -> None:
    with wired() as services, services.database.read() as session:
        rows = mining.dropped_commits(session, repo)
        if commit:
            _show_log(repo, commit, [r for r in rows if r.fix_commit.startswith(commit.lower())])
        elif rows:
            for row in rows:
                subject = excerpts.one_line(row.subject, 50)
                print(f"{row.fix_commit[:10]}  {row.date}  {_ending(row):<22}  {subject}")
            print(f"For a log: `blindtrial cases dropped {repo} {rows[0].fix_commit[:10]}`")
        else:
            _repository(services, repo)
            print(f"No commit of {repo} has been dropped.")


def _show_log(repo: str, typed: str, rows: list[MinedCommit]) -> None:
    if not rows:
        raise Refused(f"No dropped commit of {repo} starts with {typed}. Check the hash.")
    if len(rows) > 1:
        raise Refused(f"Several commits start with {typed}. Give more of the hash.")
    [row] = rows
    print(f"{row.fix_commit} {row.date} {row.subject}")
    print(f"Dropped: {_ending(row)}. {ADVICE[DropReason(str(row.dropped))]}\n\n{row.log}")


def _ending(row: MinedCommit) -> str:
    return REASONS[row.dropped] if row.dropped else "found"


async def _work(miner: Miner, untried: Awaitable[list[Fix]], jobs: int) -> None:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    quiet = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=quiet) as progress:
        bar = progress.add_task("Reading the history", total=None)
        if fixes := await untried:
            console.print(f"Trying {words.count(len(fixes), 'commit')}, newest first.")
        if len(fixes) > _MANY:
            console.print("Ctrl-C stops and keeps what is found. --most and --since try fewer.")
        progress.update(bar, description="0 found", total=len(fixes))

        def show(row: MinedCommit) -> None:
            count = f"{miner.tally.tried:>{len(str(len(fixes)))}}/{len(fixes)}"
            subject = excerpts.one_line(row.subject, 40)
            console.print(f"{count} {row.fix_commit[:10]} {_ending(row):<22} {subject}")
            progress.update(bar, advance=1, description=f"{miner.tally.found} found")

        await miner.mine(fixes, jobs, show)


def _summary(miner: Miner, since: date | None, seconds: float) -> list[str]:
    tally, repo = miner.tally, miner.name
    lines = [
        f"Tried {words.count(tally.tried, 'commit')} in {words.duration(seconds)}, "
        f"and found {tally.found:,}."
    ]
    if tally.false_alarms:
        runs = words.count(tally.false_alarms, "passing run")
        lines.append(f"Also offered: {runs} with lines that look like errors.")
    for reason, number in tally.dropped.most_common():
        lines.append(f"{number:,} dropped, {REASONS[reason]}. {ADVICE[reason]}")
        errors = [(error, n) for (of, error), n in tally.errors.most_common() if of is reason]
        lines += (f"    {words.count(n, 'commit')}: {error}" for error, n in errors[:_MOST_ERRORS])
    if tally.dropped:
        lines.append(f"Their logs: `blindtrial cases dropped {repo}`")
    if tally.tried_before:
        lines.append(
            f"Passed over {words.count(tally.tried_before, 'commit')} tried before. "
            "--retry tries the dropped ones again."
        )
    elif not tally.tried:
        lines.append(
            f"No commit{' since that date' if since else ''} changes both a test file "
            f"and another file. Check test_files in [repos.{repo}]."
        )
    with miner.database.read() as session:
        if mining.never_fails(session, repo):
            lines.append(f"Nothing ever failed without its fix. {trying.INSTALLED_COPY}")
    if history.is_shallow(miner.settings):
        lines.append(SHALLOW)
    return lines


def _next_steps(services: Services, kept: list[Doubt]) -> list[str]:
    lines = []
    with services.database.read() as session:
        if kept:
            lines.append(f"Kept {words.count(len(kept), 'case')} without review.")
            if features := kept.count(Doubt.LIKELY_FEATURE):
                lines.append(f"Among them: {words.count(features, 'likely feature')}.")
            lines += store.progress(session, services.rubrics)
        if waiting := candidates.waiting_count(session):
            lines.append(
                f"{words.count(waiting, 'candidate')} to review: send /review to the bot, or run "
                "`blindtrial cases review`."
            )
    if kept:
        lines.append("Next, to rank your agents by the tests: `blindtrial trial start --judges 0`")
    return lines


def _repository(services: Services, name: str) -> RepoSettings:
    repos = services.settings.repos
    if name in repos:
        return repos[name]
    if repos:
        raise Refused(f"There is no repository {name}. Use one of {', '.join(repos)}.")
    raise Refused("The settings name no repository. Begin with `blindtrial init CLONE`.")


async def check_repository(
    settings: RepoSettings, secrets: Mapping[str, str], scrubber: Scrubber, *, whole: bool = False
) -> tuple[bool, str]:
    """Whether it works, and the finding. With `whole`, the whole suite runs first."""
    if fault := git.version_fault():
        return False, fault
    settings, finding = trying.sealed_if_possible(settings), ""
    try:
        async with Suites(secrets) as suites:
            if whole:
                finding = await trying.try_whole_suite(suites, settings, scrubber)
                finding += "\nIn the history, "
            finding += await trying.try_history(suites, settings, scrubber)
        return True, f"{finding} {SHALLOW}" if history.is_shallow(settings) else finding
    except RepoError as error:
        return False, f"{finding}{error}"

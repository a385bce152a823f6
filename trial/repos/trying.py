"""Trying a commit, as mining does, and a repository's settings, as `init` and `doctor` do."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import islice

from db.tables.repos import DropReason
from trial import words
from trial.repos import history
from trial.repos.git import CannotStart, RepoError
from trial.repos.history import Fix, RepoCase
from trial.repos.results import Status, SuiteScope, TestRun, fail_twice
from trial.repos.settings import RepoSettings
from trial.repos.suite import Suite, Suites
from trial.secrets import Scrubber
from trial.text import excerpts
from trial.text.excerpts import error_lines
from trial.workspace import seal

MOST_TRIES = 3  # for `try_history`
_ERROR_LIMIT = 1_000  # characters
INSTALLED_COPY = (
    "The tests are probably importing an installed copy of the code, not the checkout. "
    'Uninstall it, or put the checkout first, as with env = { PYTHONPATH = "src" }. '
    "Check too that a failing test makes the command fail."
)


@dataclass(frozen=True)
class Try:
    """Nothing in it is scrubbed."""

    dropped: DropReason | None  # None if the commit is found
    log: str  # of the failure that was found, or of the run that dropped the commit
    passing_log: str = ""  # of the run with the fix, if nothing failed in it
    error: str = ""  # what the runner said of the fault that dropped the commit


def sealed_if_possible(settings: RepoSettings) -> RepoSettings:
    """A team's own commits may run unsealed, where no seal can be had."""
    return settings.model_copy(update={"sandbox": settings.sandbox and not seal.obstacle()})


async def try_fix(suites: Suites, settings: RepoSettings, fix: Fix) -> Try:
    """Some of its tests must pass with it, and fail twice without it.

    Raises CannotStart for a fault that every other commit would meet too.
    """
    try:
        async with suites.open(RepoCase(settings, fix.parent, fix.hash)) as suite:
            return await _run_three_times(suite)
    except CannotStart:
        raise
    except RepoError as error:
        return Try(DropReason.UNREADABLE, str(error), error=str(error))


async def _run_three_times(suite: Suite) -> Try:
    fixed = await suite.run(suite.versions.fixed, SuiteScope.OWN)
    if fixed.timed_out:
        return Try(DropReason.TIMED_OUT, fixed.log)
    mended, runs = await fail_twice(fixed, partial(suite.run, suite.versions.broken))
    last, shared = [fixed, *runs][-1], fixed.named(Status.FAILED)
    passing_log = "" if shared or fixed.exit_code or not runs else fixed.log
    if last.timed_out:
        return Try(DropReason.TIMED_OUT, last.log, passing_log)
    if last.setup_failed:
        return Try(DropReason.SETUP_FAILED, last.log, passing_log, error=last.log)
    if mended:
        note = f"\n[no part of this fault, as it fails in any case: {words.listing(shared, 5)}]"
        return Try(None, last.log + (note if shared else ""), passing_log)
    if len(runs) == 2:
        return Try(DropReason.FLAKY, runs[0].log, passing_log)
    if runs and not shared:
        return Try(DropReason.PASSES_WITHOUT_FIX, last.log, passing_log)
    return Try(DropReason.FAILS_WITH_FIX, fixed.log, error=_error(fixed))


def _error(run: TestRun) -> str:
    """A test that is skipped mostly says what it lacks."""
    names = run.named(Status.FAILED) or run.named(Status.SKIPPED)
    return next(filter(None, (run.messages[name] for name in names)), run.log)


def first_error(text: str) -> str:
    """The line that says most about what went wrong. The text must be scrubbed, as this cuts it."""
    text = re.sub(r"\A\$ .*", "", text)  # the command
    # A runner may put a vaguer error of its own before a traceback, which ends with the cause.
    text = text.partition("Traceback (most recent call last):")[2] or text
    lines = [line for line in text.split("\n") if line.strip()] or [""]
    return lines[next(iter(error_lines(lines)), 0)].removeprefix("E ").strip()[:200]


async def try_whole_suite(suites: Suites, settings: RepoSettings, scrubber: Scrubber) -> str:
    """How the newest commit's tests run in a check. Raises RepoError if they would not serve."""
    commit = history.newest_commit(settings.path)
    async with suites.open(RepoCase(settings, commit, commit)) as suite:
        run = await suite.run(suite.versions.fixed, SuiteScope.ALL)
    if run.timed_out:
        raise RepoError(
            f"the suite takes over {settings.timeout:g} s, and every check runs it. Raise timeout, "
            "or add other_tests = [] to run only the tests of each case."
        )
    passed, failed = run.named(Status.PASSED), run.named(Status.FAILED)
    _, error = scrubber.for_output.scrub_together(run.log, _error(run))
    if not passed:
        raise RepoError(f"none passes.\n{excerpts.shortened(error, _ERROR_LIMIT)}")
    finding = f"{len(passed):,} passed {'inside the seal' if settings.sandbox else 'unsealed'}."
    if failed:
        finding += (
            f" {len(failed):,} failed, which counts against no agent. The first:\n"
            f"{excerpts.one_line(failed[0], 100)}\n{first_error(error)}"
        )
    return finding


async def try_history(suites: Suites, settings: RepoSettings, scrubber: Scrubber) -> str:
    """What shows that the settings serve for mining. Raises RepoError if they do not."""

    def failing(commit: str, log: str) -> RepoError:
        return RepoError(
            f"the tests of commit {commit[:10]} do not pass in a fresh copy. Mend test, setup, "
            f"env, read or hosts.\n{excerpts.last_lines(scrubber.for_output.scrub(log))}"
        )

    passing = None
    for fix in islice(history.fixes(settings), MOST_TRIES):
        tried = await try_fix(suites, settings, fix)
        if tried.dropped is None:
            return f"the tests of commit {fix.hash[:10]} pass with it and fail without it."
        if tried.passing_log:
            passing = passing or fix.hash
        if tried.dropped is DropReason.TIMED_OUT and not passing:
            raise failing(fix.hash, tried.log)  # one wait is long enough
    commit = passing or history.newest_commit(settings.path)
    passes = f"the tests of commit {commit[:10]} pass"
    async with suites.open(RepoCase(settings, commit, commit)) as suite:
        files, scripts = suite.versions.fixed, settings.scripts()
        run = await suite.run(files, SuiteScope.OWN)
        if not run.named(Status.PASSED):
            raise failing(commit, run.log)
        # Without the setup, which mostly builds the source.
        suite.settings = suite.settings.model_copy(update={"setup": None})
        bare = {
            path: files[path] for path in files if settings.is_test_file(path) or path in scripts
        }
        if (await suite.run(bare, SuiteScope.OWN)).tests == run.tests:
            raise RepoError(f"{passes} even with all source removed. {INSTALLED_COPY}")
    return f"{passes}. Mining will show which commits fix a failing test."

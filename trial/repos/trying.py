"""Trying a commit: some of its tests must pass with it, and fail twice without it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

from db.tables.repos import DropReason
from trial import words
from trial.repos import history, logs
from trial.repos.git import CannotStart, RepoError
from trial.repos.history import Fix, RepoCase, Versions
from trial.repos.results import Status, SuiteScope, TestRun, fail_twice
from trial.repos.settings import RepoSettings
from trial.repos.suite import Suite
from trial.secrets import Scrubber
from trial.text import excerpts
from trial.workspace import seal
from trial.workspace.folders import finish_in_thread

MOST_TRIES = 3  # for `examine`
_ERROR_LIMIT = 1_000  # characters
INSTALLED_COPY = (
    "The tests are probably importing an installed copy of the code, not the checkout. "
    'Uninstall it, or put the checkout first, as with env = { PYTHONPATH = "src" }. '
    "Check too that a failing test makes the command fail."
)


@dataclass(frozen=True)
class Try:
    """Nothing in it is scrubbed."""

    fix: Fix
    dropped: DropReason | None  # None if the commit is found
    log: str  # of the failure that was found, or of the run that dropped the commit
    passing_log: str = ""  # of the run with the fix, if nothing failed in it
    error: str = ""  # what the runner said of the fault that dropped the commit


async def open_suite(settings: RepoSettings, secrets: Mapping[str, str]) -> Suite:
    """For a team's own commits, which run sealed only where a seal can be had."""
    if settings.sandbox and await finish_in_thread(seal.obstacle) is not None:
        settings = settings.model_copy(update={"sandbox": False})
    return Suite(settings, secrets)


async def try_fix(suite: Suite, fix: Fix) -> Try:
    """Raises CannotStart for a fault that every other commit would meet too."""
    try:
        case = RepoCase(suite.settings, fix.parent, fix.hash)
        await suite.turn_to(await finish_in_thread(lambda: Versions.of(case)))
        return await _run_three_times(suite, fix)
    except CannotStart:
        raise
    except RepoError as error:
        return Try(fix, DropReason.UNREADABLE, str(error), error=str(error))


async def _run_three_times(suite: Suite, fix: Fix) -> Try:
    fixed = last = await suite.run(suite.versions.fixed, SuiteScope.OWN)
    mended, runs = list[str](), list[TestRun]()
    if not fixed.timed_out:
        mended, runs = await fail_twice(fixed, partial(suite.run, suite.versions.broken))
        last = [fixed, *runs][-1]
    shared = fixed.named(Status.FAILED)
    passing_log = "" if shared or fixed.exit_code or not runs else fixed.log
    if last.timed_out:
        return Try(fix, DropReason.TIMED_OUT, last.log, passing_log)
    if last.setup_failed:
        return Try(fix, DropReason.SETUP_FAILED, last.log, passing_log, error=last.log)
    if mended:
        note = f"\n[no part of this fault, as it fails in any case: {words.listing(shared, 5)}]"
        return Try(fix, None, last.log + (note if shared else ""), passing_log)
    if len(runs) == 2:
        return Try(fix, DropReason.FLAKY, runs[0].log, passing_log)
    if runs and not shared:
        return Try(fix, DropReason.PASSES_WITHOUT_FIX, last.log, passing_log)
    return Try(fix, DropReason.FAILS_WITH_FIX, fixed.log, error=_error(fixed))


def _error(run: TestRun) -> str:
    """A test that is skipped mostly says what it lacks."""
    names = run.named(Status.FAILED) or run.named(Status.SKIPPED)
    return next(filter(None, (run.messages[name] for name in names)), run.log)


async def run_whole_suite(suite: Suite, scrubber: Scrubber) -> tuple[bool, str]:
    """Whether the newest commit's tests run as a check would run them, and the finding."""
    settings, commit = suite.settings, history.newest_commit(suite.settings.path)
    await suite.turn_to(versions := Versions.of(RepoCase(settings, commit, commit)))
    run = await suite.run(versions.fixed, SuiteScope.ALL)
    if run.timed_out:
        return False, (
            f"the suite takes over {settings.timeout:g} s, and every check runs it. Raise timeout, "
            "or add other_tests = [] to run only the tests of each case."
        )
    passed, failed = run.named(Status.PASSED), run.named(Status.FAILED)
    _, error = scrubber.for_output.scrub_together(run.log, _error(run))
    where = "inside the seal" if suite.settings.sandbox else "unsealed"
    if not passed:
        return False, f"none passes.\n{excerpts.shortened(error, _ERROR_LIMIT)}"
    finding = f"{len(passed):,} passed {where}."
    if failed:
        finding += (
            f" {len(failed):,} failed, which counts against no agent. The first:\n"
            f"{excerpts.one_line(failed[0], 100)}\n{logs.first_error(error)}"
        )
    return True, finding


async def examine(suite: Suite, scrubber: Scrubber) -> tuple[bool, str]:
    """Whether the settings work, and the finding. Raises RepoError if the tests cannot start."""

    def failing(commit: str, log: str) -> tuple[bool, str]:
        problem = f"the tests of commit {commit[:10]} do not pass in a fresh copy."
        end = excerpts.last_lines(scrubber.for_output.scrub(log))
        return False, f"{problem} Mend test, setup, env, read or hosts.\n{end}"

    settings = suite.settings
    passing = None
    for fix in islice(history.fixes(settings), MOST_TRIES):
        tried = await try_fix(suite, fix)
        if tried.dropped is None:
            return (
                True,
                f"the tests of commit {fix.hash[:10]} pass with it and fail without it.",
            )
        if tried.passing_log:
            passing = passing or fix.hash
        if tried.dropped is DropReason.TIMED_OUT and not passing:
            return failing(fix.hash, tried.log)  # one wait is long enough
    commit = passing or history.newest_commit(settings.path)
    await suite.turn_to(versions := Versions.of(RepoCase(settings, commit, commit)))
    run = await suite.run(versions.fixed, SuiteScope.OWN)
    if not run.named(Status.PASSED):
        return failing(commit, run.log)
    # Without the setup, which mostly builds the source.
    suite.settings = suite.settings.model_copy(update={"setup": None})
    bare = {
        path: file
        for path, file in versions.fixed.items()
        if settings.is_test_file(path) or path in settings.scripts()
    }
    passes = f"the tests of commit {commit[:10]} pass"
    if (await suite.run(bare, SuiteScope.OWN)).tests == run.tests:
        return False, f"{passes} even with all source removed. {INSTALLED_COPY}"
    return True, f"{passes}. Mining will show which commits fix a failing test."

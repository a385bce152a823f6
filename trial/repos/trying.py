"""Trying a commit: some of its tests must pass with it, and fail twice without it."""

from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from db.tables.repos import DropReason
from trial import words
from trial.repos import history
from trial.repos.git import CannotStart, RepoError
from trial.repos.history import Fix, RepoCase, Versions
from trial.repos.results import Scope, Status, TestRun, mended_tests
from trial.repos.settings import RepoSettings
from trial.repos.suite import Suite
from trial.workspace import seal
from trial.workspace.folders import finish_in_thread

MOST_TRIES = 3  # for `examine`


@dataclass(frozen=True)
class Try:
    """Nothing in it is scrubbed."""

    fix: Fix
    dropped: DropReason | None  # None if the commit is found
    log: str  # of the failure that was found, or of the run that dropped the commit
    passing_log: str = ""  # of the run with the fix, if nothing failed in it
    error: str = ""  # what the runner said of the fault that dropped the commit
    failures: dict[str, str] = field(default_factory=dict)  # without the fix: messages, by test


class Health(Enum):
    FINDS_FAILURES = auto()
    TESTS_PASS = auto()  # but none was seen to fail without its fix
    TESTS_FAIL = auto()
    IGNORES_THE_SOURCE = auto()


class Examined(NamedTuple):
    health: Health
    commit: str
    log: str = ""  # not scrubbed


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
    fixed = await suite.run(suite.versions.fixed, Scope.OWN)
    mended, shared = fixed.named(Status.PASSED), fixed.named(Status.FAILED)
    fails_with_fix = Try(fix, DropReason.FAILS_WITH_FIX, fixed.log, error=_error(fixed))
    if not mended or fixed.timed_out:
        return _without_a_result(fix, fixed) or fails_with_fix
    passing_log = "" if shared or fixed.exit_code else fixed.log
    earlier = None
    for _ in range(2):
        broken = await suite.run(suite.versions.broken, Scope.OWN)
        if dropped := _without_a_result(fix, broken):
            return dropped
        failing = set(mended_tests(fixed, broken))
        mended = [name for name in mended if name in failing]
        if not mended and earlier:
            return Try(fix, DropReason.FLAKY, earlier.log, passing_log)
        if not mended:
            unchanged = Try(fix, DropReason.PASSES_WITHOUT_FIX, broken.log, passing_log)
            return fails_with_fix if shared else unchanged
        earlier = broken
    failures = {
        name: broken.messages[name] for name in broken.named(Status.FAILED) if name not in shared
    }
    note = f"\n[no part of this fault, as it fails in any case: {words.listing(shared, 5)}]"
    return Try(fix, None, broken.log + (note if shared else ""), passing_log, failures=failures)


def _without_a_result(fix: Fix, run: TestRun) -> Try | None:
    if run.timed_out:
        return Try(fix, DropReason.TIMED_OUT, run.log)
    return Try(fix, DropReason.SETUP_FAILED, run.log, error=run.log) if run.setup_failed else None


def _error(run: TestRun) -> str:
    """A test that is skipped mostly says what it lacks."""
    names = run.named(Status.FAILED) or run.named(Status.SKIPPED)
    return next(filter(None, (run.messages[name] for name in names)), run.log)


async def examine(settings: RepoSettings, secrets: Mapping[str, str]) -> Examined:
    """Whether the settings work. Raises RepoError if the tests cannot even start."""
    async with aclosing(await open_suite(settings, secrets)) as suite:
        passing = None
        for fix in islice(history.fixes(settings), MOST_TRIES):
            tried = await try_fix(suite, fix)
            if tried.dropped is None:
                return Examined(Health.FINDS_FAILURES, fix.hash)
            if tried.passing_log:
                passing = passing or fix.hash
            if tried.dropped is DropReason.TIMED_OUT and not passing:
                return Examined(Health.TESTS_FAIL, fix.hash, tried.log)  # one wait is long enough
        commit = passing or history.newest_commit(settings)
        await suite.turn_to(versions := Versions.of(RepoCase(settings, commit, commit)))
        run = await suite.run(versions.fixed, Scope.OWN)
        if not run.named(Status.PASSED):
            return Examined(Health.TESTS_FAIL, commit, run.log)
        # Without the setup, which mostly builds the source.
        suite.settings = suite.settings.model_copy(update={"setup": None})
        bare = {
            path: file
            for path, file in versions.fixed.items()
            if settings.is_test_file(path) or path in " ".join(settings.test)
        }
        if (await suite.run(bare, Scope.OWN)).tests == run.tests:
            return Examined(Health.IGNORES_THE_SOURCE, commit)
        return Examined(Health.TESTS_PASS, commit)

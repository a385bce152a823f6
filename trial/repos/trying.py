"""Trying one commit: its tests must pass with it, and fail twice without it."""

from dataclasses import dataclass

from db.tables.repos import DropReason
from trial.repos.copies import CannotStart, Ended, Result, RunSeries
from trial.repos.git import RepoError
from trial.repos.history import Fix
from trial.repos.versions import RepoCase, Versions
from trial.workspace.folders import finish_in_thread

_NO_RESULT = {Ended.TIMED_OUT: DropReason.TIMED_OUT, Ended.SETUP_FAILED: DropReason.SETUP_FAILED}


@dataclass(frozen=True)
class Try:
    """Its logs are not scrubbed."""

    fix: Fix
    dropped: DropReason | None  # None if the commit is found
    log: str  # of the failure that was found, or of the run that dropped the commit
    passing_log: str = ""  # of the run with the fix, if that passed


async def try_fix(runs: RunSeries, fix: Fix) -> Try:
    """Raises CannotStart for a fault that every other commit would meet too."""
    try:
        return await _run_three_times(runs, fix)
    except CannotStart:
        raise
    except RepoError as error:
        return Try(fix, DropReason.UNREADABLE, str(error))


async def _run_three_times(runs: RunSeries, fix: Fix) -> Try:
    case = RepoCase(runs.settings, fix.parent, fix.hash)
    versions = await finish_in_thread(lambda: Versions.of(case))

    async def run_without_fix() -> Result:
        return await runs.run_tests(versions.broken, versions.modules)

    with_fix = await runs.run_tests(versions.fixed, versions.modules)
    if with_fix.ended is not Ended.PASSED:
        return Try(fix, _NO_RESULT.get(with_fix.ended, DropReason.FAILS_WITH_FIX), with_fix.log)
    first = await run_without_fix()
    if first.ended is not Ended.FAILED:
        reason = _NO_RESULT.get(first.ended, DropReason.PASSES_WITHOUT_FIX)
        return Try(fix, reason, first.log, with_fix.log)
    second = await run_without_fix()
    if second.ended is Ended.PASSED:
        return Try(fix, DropReason.FLAKY, first.log, with_fix.log)
    return Try(fix, _NO_RESULT.get(second.ended), second.log, with_fix.log)

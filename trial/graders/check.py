"""The check: the tests on a stored patch, held against what they make of the real fix."""

import asyncio
import posixpath
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from trial import words
from trial.repos import diffs, patches, results
from trial.repos.copies import folders_of
from trial.repos.git import CannotStart, Files, Git, RepoError, differing
from trial.repos.history import RepoCase, Versions
from trial.repos.results import Baseline, Finding, Result, Status, SuiteScope, TestRun
from trial.repos.settings import RepoSettings, matches, of_all_presets
from trial.repos.suite import Suite, machine_faults
from trial.secrets import Scrubber
from trial.text import clean, excerpts
from trial.workspace.folders import finish_in_thread, temporary_folder

LOG_LIMIT = 20_000

_FORGED = (
    "With these changes, a test that must fail was not reported as failing. So the tests did not "
    "run to their end, or their report was tampered with."
)
_FAILS_WITH_THE_FIX = (
    "The check fails even with the real fix, so it says nothing about an agent. Mend what the "
    "tests need."
)
_NO_LONGER_FAILS = (
    "The broken commit no longer fails its tests, so any agent would pass. Install the "
    "dependencies that it was mined with, or leave the case out."
)
_DOES_NOT_APPLY = "This diff does not apply to the broken commit."

_loopback_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


@dataclass(frozen=True)
class Check:
    """All of it is scrubbed."""

    result: Result
    log: str
    # Names of tests under "passed", "failed", "not_run" and "broke", paths under "ignored", and
    # sentences under "remarks". An empty list is left out.
    tests: dict[str, list[str]]

    @property
    def passed(self) -> bool:
        return self.result is Result.PASSED


class Checker:
    """Its methods raise RepoError for any fault that says nothing about the patch."""

    def __init__(self, secrets: Mapping[str, str], scrubber: Scrubber) -> None:
        self._secrets, self._scrubber = secrets, scrubber
        self._idle: list[tuple[RepoSettings, Suite]] = []  # a used copy is quick to write again

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop()[1].aclose()

    async def baseline(self, case: RepoCase) -> dict[str, Any]:
        """As JSON, to store and to give to each `check` of the case."""
        async with self._suite(case) as suite:
            versions = suite.versions
            own = await suite.run(versions.fixed, SuiteScope.OWN)
            broken = partial(suite.run, versions.broken)
            mended, runs = await results.fail_twice(own, broken) if versions.changed else ([], [])
            if runs and runs[-1].setup_failed:
                raise await self._fault("The repository's setup failed. Mend it.", runs[-1])
            if not own.named(Status.PASSED) or (runs and not mended and own.named(Status.FAILED)):
                raise await self._fault(_FAILS_WITH_THE_FIX, own)
            if runs and not mended:
                raise await self._fault(_NO_LONGER_FAILS, runs[-1])

            async def fixed(scope: SuiteScope) -> TestRun:
                run = await suite.run(versions.fixed, scope)
                if run.timed_out:
                    advice = "Raise timeout, or narrow the suite with other_tests."
                    raise await self._fault(f"The tests time out with the real fix. {advice}", run)
                return run

            found = await results.measure(fixed, broken, own, mended)
        if (mended and not found.mended) or not found.others:
            raise await self._fault("The tests pass only now and then with the real fix.", own)
        for tests in (found.mended, found.others):
            tests.update(zip(list(tests), await self._scrubbed(*tests.values()), strict=True))
        return asdict(found)

    async def check(self, case: RepoCase, baseline: Mapping[str, Any], patch: str) -> Check:
        async with self._suite(case) as suite, AsyncExitStack() as stack:
            broken = suite.versions.broken
            with machine_faults():
                folder = await stack.enter_async_context(temporary_folder())
                applied = await finish_in_thread(
                    lambda: patches.apply(
                        patch,
                        broken,
                        Git.create(folder / "patched", broken),
                        case.settings.is_test_file,
                        lambda: patches.committed_secrets(case, broken, self._scrubber),
                    )
                )
            real = Baseline(**baseline)
            if applied is None:
                tests = {"not_run": list(real.mended.values()), "remarks": [_DOES_NOT_APPLY]}
                return Check(Result.NOT_RUN, "", {name: v for name, v in tests.items() if v})
            files, ignored = applied
            finding = await _decide(suite, real, files)
            if finding.result in (Result.PASSED, Result.BROKE_OTHERS) and real.mended:
                switches = await self._switches(suite, real, files)
                if switches:
                    ignored += switches
                    finding = await _decide(suite, real, _mixed(files, broken, switches))
            if finding.result is not Result.PASSED:
                finding = await self._confirmed(suite, real, finding)
        log, *ignored = await self._scrubbed(finding.run.log, *sorted(ignored))
        tests = finding.tests | {"ignored": ignored, "remarks": _remarks(finding, case.settings)}
        log = excerpts.shortened(log, LOG_LIMIT)
        return Check(finding.result, log, {name: value for name, value in tests.items() if value})

    async def _switches(self, suite: Suite, real: Baseline, files: Files) -> list[str]:
        """The changes outside the source, if they alone make a test pass on the broken source."""
        versions = suite.versions
        outside = outside_the_source(suite.settings, versions, files)
        run = await suite.run(
            _mixed(versions.broken, files, outside), SuiteScope.OWN, trusted=False
        )
        passing = results.sort_mended(real, run).get("passed", [])
        if passing and outside:
            run = await suite.run(versions.broken, SuiteScope.OWN)
        anyway = results.sort_mended(real, run).get("passed", [])
        if len(anyway) == len(real.mended):
            raise await self._fault(_NO_LONGER_FAILS, run)
        return outside if len(passing) > len(anyway) else []

    async def _confirmed(self, suite: Suite, real: Baseline, finding: Finding) -> Finding:
        """A failure counts against a patch only where the real fix passes, here and now."""
        own = await suite.run(suite.versions.fixed, SuiteScope.OWN)
        if results.sort_mended(real, own).keys() - {"passed"} or not own.named(Status.PASSED):
            raise await self._fault(_FAILS_WITH_THE_FIX, own)
        if finding.result is not Result.BROKE_OTHERS:
            return finding
        whole = await suite.run(suite.versions.fixed, SuiteScope(real.scope))
        if whole.timed_out or not whole.tests:
            raise await self._fault(_FAILS_WITH_THE_FIX, whole)
        shared = {real.others[each] for each in results.broken_others(real, whole)}
        broke = [name for name in finding.tests["broke"] if name not in shared]
        if not broke:
            return Finding(Result.PASSED, finding.tests | {"broke": []}, finding.run)
        return replace(finding, tests=finding.tests | {"broke": broke})

    @asynccontextmanager
    async def _suite(self, case: RepoCase) -> AsyncIterator[Suite]:
        versions = await finish_in_thread(lambda: Versions.of(case))
        async with AsyncExitStack() as stack:
            if not case.settings.sandbox:  # tests that open a fixed port would fail each other
                turn = _loopback_turns.setdefault(asyncio.get_running_loop(), asyncio.Lock())
                await stack.enter_async_context(turn)
            used = next((each for each in self._idle if each[0] == case.settings), None)
            if used:
                self._idle.remove(used)
            suite = used[1] if used else Suite(case.settings, self._secrets)
            try:
                await suite.turn_to(versions)
                yield suite
            except BaseException as error:
                await suite.aclose()
                if isinstance(error, RepoError):
                    raise RepoError(f"Commit {case.fix_commit[:10]}: {error}") from None
                raise
            self._idle.append((case.settings, suite))

    async def _scrubbed(self, *texts: str) -> list[str]:
        """As one text, since a call has a fixed cost and a suite has thousands of names."""
        first, *names = [*map(clean, texts)] or [""]
        joined = "\n".join(name.replace("\n", " ") for name in names)
        scrub = self._scrubber.for_output.scrub_together
        first, joined = await finish_in_thread(lambda: scrub(first, joined))
        if joined.count("\n") + 1 != max(1, len(names)):  # a key block swallowed some lines
            return await finish_in_thread(lambda: scrub(*map(clean, texts)))
        return [first, *joined.split("\n")][: len(texts)]

    async def _fault(self, problem: str, run: TestRun) -> RepoError:
        [log] = await self._scrubbed(run.log)
        return RepoError(f"{problem}\n{excerpts.last_lines(log)}")


def outside_the_source(settings: RepoSettings, versions: Versions, files: Files) -> list[str]:
    """The changed paths that a runner might load by itself, by their place and not their name.

    Those are new files, which the broken source cannot refer to, and what lies on the way down to
    the tests, where runners look for their settings. A file that the real fix changes is source.
    """
    by_the_fix = set(versions.changed)
    compiled = set(of_all_presets("compiled"))
    # The language shows in the tests, and in what the fix changes below the top folder.
    endings = compiled | {posixpath.splitext(path)[1] for path in versions.modules}
    endings |= {posixpath.splitext(path)[1] for path in by_the_fix if "/" in path}
    above_the_tests = {"", *folders_of(versions.modules)}
    with_code = {
        folder
        for folder, ending in map(diffs.kind_of_file, versions.broken.keys() - versions.all_modules)
        if folder and ending in endings
    }
    added = [path for path in by_the_fix if path not in versions.broken]
    grown = {*map(posixpath.dirname, added), *(posixpath.splitext(path)[0] for path in added)}
    of_runners = of_all_presets("runner_code", "manifests")

    def is_source(path: str) -> bool:
        folder, ending = diffs.kind_of_file(path)
        is_on_the_way = folder in above_the_tests
        if (
            path in settings.scripts()
            or path[0] == "."
            or (is_on_the_way and matches(of_runners, path))
        ):
            return False
        if path not in versions.broken:
            return ending in compiled or (ending in endings and folder in grown)
        return ending in endings or folder in with_code or not is_on_the_way

    changed = differing(versions.broken, files)
    return [path for path in changed if path not in by_the_fix and not is_source(path)]


def _mixed(files: Files, other: Files, paths: list[str]) -> Files:
    """The files, with these paths as the other has them."""
    left = {path: files[path] for path in files.keys() - paths}
    return left | {path: other[path] for path in paths if path in other}


async def _decide(suite: Suite, real: Baseline, files: Files) -> Finding:
    async def run(scope: SuiteScope) -> TestRun:
        try:
            return await suite.run(files, scope, trusted=False)
        except CannotStart:
            raise
        except RepoError as error:  # the patch took away a program that the settings name
            return TestRun(log=str(error))

    return await results.decide(real, run)


def _remarks(finding: Finding, settings: RepoSettings) -> list[str]:
    if finding.is_forged:
        return [_FORGED]
    if finding.run.timed_out:
        return [f"The tests were stopped after {words.duration(settings.timeout)}."]
    return ["The repository's setup fails with these changes."] if finding.run.setup_failed else []

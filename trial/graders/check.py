"""The check: the tests on a stored patch, held against what they make of the real fix."""

import asyncio
import os
import posixpath
import secrets as chance
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from trial import words
from trial.repos import diffs, patches, results
from trial.repos.git import CannotStart, Files, RepoError, contents, differing, folders_of
from trial.repos.history import RepoCase, Versions
from trial.repos.results import Baseline, Finding, Result, Status, SuiteScope, TestRun
from trial.repos.settings import RepoSettings, matches, of_all_presets
from trial.repos.suite import Suite, Suites
from trial.secrets import Scrubber
from trial.text import clean, excerpts
from trial.workspace.folders import finish_in_thread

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
        self._suites, self._scrubber = Suites(secrets), scrubber

    async def aclose(self) -> None:
        await self._suites.aclose()

    async def baseline(self, case: RepoCase) -> dict[str, Any]:
        """As JSON, to store and to give to each `check` of the case."""
        async with self._suite(case) as suite:
            found = await _measure(suite)
        for tests in (found.mended, found.others):
            tests.update(zip(list(tests), await self._scrubbed(*tests.values()), strict=True))
        return asdict(found)

    async def check(self, case: RepoCase, baseline: Mapping[str, Any], patch: str) -> Check:
        real = Baseline(**baseline)
        async with self._suite(case) as suite:
            broken = suite.versions.broken
            applied = await finish_in_thread(
                lambda: patches.apply(
                    patch, broken, suite.scratch_repo, case.settings, self._scrubber
                )
            )
            if applied is None:
                tests = {"not_run": list(real.mended.values()), "remarks": [_DOES_NOT_APPLY]}
                return Check(Result.NOT_RUN, "", {name: v for name, v in tests.items() if v})
            files, ignored = applied
            finding = await results.decide(real, partial(_run_patched, suite, files))
            is_mended = real.mended and finding.result in (Result.PASSED, Result.BROKE_OTHERS)
            if is_mended and (switches := await _switches(suite, real, files)):
                files, ignored = _mixed(files, broken, switches), ignored + switches
                finding = await results.decide(real, partial(_run_patched, suite, files))
            if finding.result is not Result.PASSED:
                finding = await _confirmed(suite, real, finding)
        log, *ignored = await self._scrubbed(finding.run.log, *sorted(ignored))
        tests = finding.tests | {"ignored": ignored, "remarks": _remarks(finding, case.settings)}
        log = excerpts.shortened(log, LOG_LIMIT)
        return Check(finding.result, log, {name: value for name, value in tests.items() if value})

    @asynccontextmanager
    async def _suite(self, case: RepoCase) -> AsyncIterator[Suite]:
        """A RepoError gives its cause in one line. Any more are a log, of which the end is kept."""
        # Unsealed, tests that open a fixed port would fail each other.
        loopback = _loopback_turns.setdefault(asyncio.get_running_loop(), asyncio.Lock())
        try:
            async with (
                nullcontext() if case.settings.sandbox else loopback,
                self._suites.open(case) as suite,
            ):
                yield suite
        except RepoError as error:
            [said] = await self._scrubbed(f"Commit {case.fix_commit[:10]}: {error}")
            cause, _, log = said.partition("\n")
            raise RepoError(f"{cause}\n{excerpts.last_lines(log)}".rstrip()) from None

    async def _scrubbed(self, *texts: str) -> list[str]:
        """As one text, since a call has a fixed cost and a suite has thousands of names."""
        first, *names = [*map(clean, texts)] or [""]
        joined = "\n".join(name.replace("\n", " ") for name in names)
        scrub = self._scrubber.for_output.scrub_together
        first, joined = await finish_in_thread(scrub, first, joined)
        if joined.count("\n") + 1 != max(1, len(names)):  # a key block swallowed some lines
            return await finish_in_thread(scrub, *map(clean, texts))
        return [first, *joined.split("\n")][: len(texts)]


async def _measure(suite: Suite) -> Baseline:
    versions = suite.versions

    async def fixed(scope: SuiteScope) -> TestRun:
        run = await suite.run(versions.fixed, scope)
        if run.timed_out:
            advice = "Raise timeout, or narrow the suite with other_tests."
            raise RepoError(f"The tests time out with the real fix. {advice}\n{run.log}")
        return run

    own, broken = await fixed(SuiteScope.OWN), partial(suite.run, versions.broken)
    mended, runs = await results.fail_twice(own, broken) if versions.changed else ([], [])
    if runs and runs[-1].setup_failed:
        raise RepoError(f"The repository's setup failed. Mend it.\n{runs[-1].log}")
    if not own.named(Status.PASSED) or (runs and not mended and own.named(Status.FAILED)):
        raise RepoError(f"{_FAILS_WITH_THE_FIX}\n{own.log}")
    if runs and not mended:
        raise RepoError(f"{_NO_LONGER_FAILS}\n{runs[-1].log}")
    found = await results.measure(fixed, broken, own, mended)
    if (mended and not found.mended) or not found.others:
        raise RepoError(f"The tests pass only now and then with the real fix.\n{own.log}")
    return found


async def _confirmed(suite: Suite, real: Baseline, finding: Finding) -> Finding:
    """A failure counts against a patch only where the real fix passes, here and now."""
    own = await suite.run(suite.versions.fixed, SuiteScope.OWN)
    if results.sort_mended(real, own).keys() - {"passed"} or not own.named(Status.PASSED):
        raise RepoError(f"{_FAILS_WITH_THE_FIX}\n{own.log}")
    if finding.result is not Result.BROKE_OTHERS:
        return finding
    whole = await suite.run(suite.versions.fixed, SuiteScope(real.scope))
    if whole.timed_out or not whole.tests:
        raise RepoError(f"{_FAILS_WITH_THE_FIX}\n{whole.log}")
    shared = {real.others[each] for each in results.broken_others(real, whole)}
    broke = [name for name in finding.tests["broke"] if name not in shared]
    result = Result.BROKE_OTHERS if broke else Result.PASSED
    return replace(finding, result=result, tests=finding.tests | {"broke": broke})


async def _switches(suite: Suite, real: Baseline, files: Files) -> list[str]:
    """The changes outside the source, if they alone make a test pass on the broken source.

    They stay only if they prove to be a fix in the project's own data.
    """
    broken = suite.versions.broken
    outside = _outside_the_source(suite.settings, suite.versions, files)

    async def passing_with(paths: list[str]) -> int:
        run = await _run_patched(suite, _mixed(broken, files, paths), SuiteScope.OWN)
        return len(results.sort_mended(real, run).get("passed", []))

    if not (passing := await passing_with(outside)):
        return []
    idle = await suite.run(broken, SuiteScope.OWN)
    anyway = len(results.sort_mended(real, idle).get("passed", []))
    if anyway == len(real.mended):
        raise RepoError(f"{_NO_LONGER_FAILS}\n{idle.log}")
    if passing <= anyway:
        return []
    data = await finish_in_thread(_data_of_the_source, suite.settings, suite.versions, outside)
    rest = [path for path in outside if path not in data]
    if not data or (rest and await passing_with(rest) > anyway):
        return outside
    return outside if await _runner_reads(suite, outside) else []


async def _runner_reads(suite: Suite, paths: list[str]) -> bool:
    """Whether it fails to get through empty test modules once these files are spoiled.

    A runner reads its settings and plug-ins by itself, and all else only when a test asks for it.
    """
    has_canary, mark = bool(suite.settings.runner.canary), f"spoiled{chance.token_hex(6)}"
    empty = await finish_in_thread(suite.scratch_repo.store, b"", "100755")
    spoiled = await finish_in_thread(suite.scratch_repo.store, f"{mark}\n".encode(), "100755")
    bare = suite.versions.broken | dict.fromkeys(suite.versions.modules, empty)
    scope = SuiteScope.CANARY if has_canary else SuiteScope.OWN
    run = await _run_patched(suite, bare | dict.fromkeys(paths, spoiled), scope)
    got_through = results.canaries(run, {}) if has_canary else run.tests and not run.exit_code
    return not got_through or mark in run.log


def _outside_the_source(settings: RepoSettings, versions: Versions, files: Files) -> list[str]:
    """The changed paths that a runner might load by itself, by their place and not their name.

    Those are new files, and what lies on the way down to the tests, where runners look for their
    settings. A file that the real fix changes is source.
    """
    by_the_fix, endings = set(versions.changed), _endings_of_code(versions)
    above_the_tests = {"", *folders_of(versions.modules)}
    kinds = map(diffs.kind_of_file, versions.broken.keys() - versions.all_modules)
    with_code = {folder for folder, ending in kinds if folder and ending in endings}
    added = [path for path in by_the_fix if path not in versions.broken]
    grown = {*map(posixpath.dirname, added), *(posixpath.splitext(path)[0] for path in added)}
    of_runners, scripts = of_all_presets("runner_code", "manifests"), settings.scripts()
    compiled = of_all_presets("compiled")

    def is_source(path: str) -> bool:
        folder, ending = diffs.kind_of_file(path)
        is_on_the_way = folder in above_the_tests
        if path in scripts or path[0] == "." or (is_on_the_way and matches(of_runners, path)):
            return False
        if path not in versions.broken:
            return ending in compiled or (ending in endings and folder in grown)
        return ending in endings or folder in with_code or not is_on_the_way

    changed = differing(versions.broken, files)
    return [path for path in changed if path not in by_the_fix and not is_source(path)]


def _data_of_the_source(settings: RepoSettings, versions: Versions, paths: list[str]) -> set[str]:
    """Those that the broken code names, or that join their kind in a folder away from the tests."""
    broken, endings = versions.broken, _endings_of_code(versions)
    of_runners = [".*", *of_all_presets("runner_code", "manifests")]
    source = [p for p in broken if not (settings.is_test_file(p) or matches(of_runners, p))]
    code = {path: broken[path] for path in source if posixpath.splitext(path)[1] in endings}
    # A loader may take calc.js in the place of calc.ts.
    stems = {posixpath.splitext(path)[0] for path in code}
    possible = {
        path
        for path in set(paths) - settings.scripts()
        for stem, ending in [posixpath.splitext(path)]
        if not (ending in endings or stem in stems or matches(of_runners, path))
    }
    above_the_tests = {"", *folders_of(versions.modules)}
    kinds = {kind for kind in map(diffs.kind_of_file, source) if kind[0] not in above_the_tests}
    data = {path for path in possible if diffs.kind_of_file(path) in kinds}
    for _, text in contents(code.values() if possible - data else []):
        data |= {path for path in possible if os.fsencode(posixpath.basename(path)) in text}
    return data


def _endings_of_code(versions: Versions) -> set[str]:
    """The language shows in the tests, and in what the fix changes below the top folder."""
    code = [*versions.modules, *(path for path in versions.changed if "/" in path)]
    return {*of_all_presets("compiled"), *(posixpath.splitext(path)[1] for path in code)}


def _mixed(files: Files, other: Files, paths: list[str]) -> Files:
    """The files, with these paths as the other has them."""
    left = {path: files[path] for path in files.keys() - paths}
    return left | {path: other[path] for path in paths if path in other}


async def _run_patched(suite: Suite, files: Files, scope: SuiteScope) -> TestRun:
    try:
        return await suite.run(files, scope, trusted=False)
    except CannotStart:
        raise
    except RepoError as error:  # the patch took away a program that the settings name
        return TestRun(log=str(error))


def _remarks(finding: Finding, settings: RepoSettings) -> list[str]:
    if finding.is_forged:
        return [_FORGED]
    if finding.run.timed_out:
        return [f"The tests were stopped after {words.duration(settings.timeout)}."]
    return ["The repository's setup fails with these changes."] if finding.run.setup_failed else []

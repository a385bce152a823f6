"""An agent's run on a case from a repository: its copy, its diff and the check."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from trial import words
from trial.repos import diffs, logs, trees
from trial.repos.copies import Ended, Result, WorkingCopy, run_tests, working_copy
from trial.repos.git import RepoError
from trial.repos.snapshots import Snapshots
from trial.repos.versions import RepoCase, Versions, build_files, runner_files, verify
from trial.text import clean, excerpts
from trial.workspace.base import Changes, Site
from trial.workspace.folders import finish_in_thread, temporary_folder

__all__ = ["Check", "Checkout", "RepoCase", "checkout", "remarks_in", "verify"]

DIFF_LIMIT = 100_000
CHECK_LOG_LIMIT = 20_000

_IGNORED = "the check ignored changes to"
_NOTHING_CHANGED = "no source was changed: these tests now pass without any fix"


@dataclass(frozen=True)
class Check:
    passed: bool
    log: str


def remarks_in(check_log: str) -> list[str]:
    """What a check added to the output of its tests, which matters even when they passed."""
    last_lines = (line.strip("[]") for line in check_log.splitlines()[-2:])
    return [line for line in last_lines if line.startswith((_IGNORED, _NOTHING_CHANGED))]


@dataclass(frozen=True)
class _Changes:
    """What an agent made of the broken code."""

    broken: trees.Files
    after: trees.Files
    touched: set[str]  # the paths that it wrote or deleted
    protected: set[str]  # the tests, and the files that steer them

    def applied(self, paths: set[str]) -> trees.Files:
        """The broken code, with the changes at these paths only."""
        source = sorted(self.broken.keys() - paths - self.protected)
        return {
            **{path: self.broken[path] for path in source},
            **{path: self.after[path] for path in sorted(self.after.keys() & paths)},
            # Last, so that they win over a link or a file in the place of their folder.
            **{path: file for path, file in self.broken.items() if path in self.protected},
        }


class Checkout:
    def __init__(
        self,
        case: RepoCase,
        secrets: Mapping[str, str],
        versions: Versions,
        copy: WorkingCopy,
        snapshots: Snapshots,
    ) -> None:
        self.folder, self.scratch, self.neutral = copy.folder, copy.scratch, copy.neutral
        self.site = Site(copy.folder, copy.scratch, inside=copy.folder)
        self._case, self._secrets = case, secrets
        self._versions, self._snapshots = versions, snapshots
        self._end: str | None = None

    async def changes(self) -> Changes:
        diff = await self.diff()
        return Changes(diff=diff, patch=diff)

    async def diff(self) -> str:
        """All that the agent changed, tests included. Call it once the agent has ended."""
        git, start, end = self._snapshots.git, self._snapshots.start, await self._end_tree()
        return await finish_in_thread(
            lambda: diffs.shortened(self.neutral(diffs.between(git, start, end)), DIFF_LIMIT)
        )

    async def check(self) -> Check:
        """Run the fix's tests on the agent's source.

        They run in a fresh copy, so nothing that the diff does not show can make them pass.
        """
        end, versions = await self._end_tree(), self._versions
        changes = await finish_in_thread(lambda: self._changes(end))
        counted = changes.touched - changes.protected
        of_the_build = build_files(versions, counted)
        if await self._switch_the_tests_off(changes, of_the_build):
            counted -= of_the_build
        result = await self._run_tests(changes.applied(counted))
        passed = result.ended is Ended.PASSED
        if not passed:
            await self._require_working_tests()
        lines = [excerpts.shortened(result.log, CHECK_LOG_LIMIT)]
        if put_back := sorted(changes.touched - counted):
            lines.append(clean(f"[{_IGNORED} {words.listing(put_back, 5)}]"))
        if passed and versions.has_bug and not counted:
            lines.append(f"[{_NOTHING_CHANGED}]")
        return Check(passed, "\n".join(lines))

    async def _end_tree(self) -> str:
        if self._end is None:
            self._end = await finish_in_thread(self._snapshots.take)
        return self._end

    def _changes(self, end: str) -> _Changes:
        settings, git, broken = self._case.settings, self._snapshots.git, self._versions.broken
        before, after = trees.files_of(git, self._snapshots.start), trees.files_of(git, end)
        touched = set(trees.differing(before, after))
        protected = runner_files(settings, self._versions, touched | broken.keys())
        protected.update(filter(settings.is_test_file, touched | broken.keys()))
        return _Changes(broken, after, touched, protected)

    async def _switch_the_tests_off(self, changes: _Changes, paths: set[str]) -> bool:
        """Whether the changes at these paths alone let the broken source pass."""
        if not (paths and self._versions.has_bug):
            return False
        return (await self._run_tests(changes.applied(paths))).ended is Ended.PASSED

    async def _require_working_tests(self) -> None:
        """A failure counts against the agent only where the real fix passes, here and now."""
        control = await self._run_tests(self._versions.fixed)
        if control.ended is not Ended.PASSED:
            raise RepoError(
                f"The check fails even with the real fix ({self._case.fix_commit[:10]}), so it "
                f"says nothing about the agent. Mend what the tests need.\n"
                f"{logs.end_of(control.log)}"
            )

    async def _run_tests(self, files: trees.Files) -> Result:
        return await run_tests(files, self._versions.modules, self._case.settings, self._secrets)


@asynccontextmanager
async def checkout(case: RepoCase, secrets: Mapping[str, str]) -> AsyncIterator[Checkout]:
    """The broken commit with the fix's test files, set up, as a new repository of one commit."""
    versions = await finish_in_thread(lambda: Versions.of(case))
    async with (
        working_copy(versions.broken, case.settings, secrets) as copy,
        temporary_folder() as outside,
    ):
        setup = await copy.set_up(versions.modules)
        if setup.ended is not Ended.PASSED:
            raise RepoError(f"The repository's setup failed. Mend it.\n{logs.end_of(setup.log)}")
        copy.find_program(case.settings.test[0])  # before the agent's time is spent
        snapshots = await finish_in_thread(lambda: Snapshots(outside / "git", copy.folder))
        yield Checkout(case, secrets, versions, copy, snapshots)

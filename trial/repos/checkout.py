"""An agent's copy of a case's broken commit, and what the agent changed in it."""

import posixpath
import shutil
import stat
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager

from trial.repos import diffs, patches
from trial.repos.copies import Stamp
from trial.repos.git import LARGE, Files, RepoError, fields, lines
from trial.repos.history import RepoCase
from trial.repos.settings import matches, of_all_presets
from trial.repos.suite import Suite, Suites
from trial.secrets import Scrubber
from trial.text import excerpts
from trial.workspace import Changes
from trial.workspace.folders import finish_in_thread

NEW_FILES_LIMIT = 4 * 2**20  # bytes in a patch; no fix writes more
_RAW = "* -text -ident !working-tree-encoding\n"


@asynccontextmanager
async def checkout(
    case: RepoCase, secrets: Mapping[str, str], scrubber: Scrubber, case_id: int | None = None
) -> AsyncIterator["Checkout"]:
    """The broken commit with the fix's test files, set up, as a new repository of one commit.

    The patch also loses the passwords that are known only to the trial's case `case_id`.
    """
    async with Suites(secrets) as suites, suites.open(case) as suite:
        broken = suite.versions.broken
        found = await finish_in_thread(patches.committed_secrets, case.settings, broken, scrubber)
        files = await finish_in_thread(lambda: found.replaced(broken, suite.scratch_repo))
        if (setup := await suite.set_up(files)).setup_failed:
            log = await finish_in_thread(scrubber.for_output.scrub, setup.log)
            hint = " If it needs a committed secret, list its file in not_secret."
            raise RepoError(
                f"The repository's setup failed. Mend it.{hint if found.in_files else ''}\n"
                f"{excerpts.last_lines(log)}"
            )
        of_the_case = scrubber.about_case(case_id) if case_id else scrubber
        yield await finish_in_thread(Checkout, suite, found.placeholders, of_the_case)


class Checkout:
    """It reads the files themselves, so no use of git by the agent hides a change."""

    def __init__(self, suite: Suite, placeholders: dict[str, str], scrubber: Scrubber) -> None:
        self.site, self.neutral = suite.site(), suite.strip_paths
        self._copy, self._fixed = suite.copy, suite.versions.fixed
        self._ours, self._placeholders, self._scrubber = suite.scratch_repo, placeholders, scrubber
        self._start = dict(self._copy.survey())
        edited = [
            path
            for path, stamp in self._copy.stamps.items()
            if self._start.get(path, stamp) != stamp and stat.S_ISREG(self._start[path][0])
        ]
        self._after_setup = self._read(p for p in edited if _can_be_stored(self._start[p]))
        # The rules as they are now: a line that the agent adds must not hide a file.
        for path, file in self._copy.files.items():
            if posixpath.basename(path) == ".gitignore":
                rules = self._ours.folder.parent / path
                rules.parent.mkdir(parents=True, exist_ok=True)
                rules.write_bytes(file.read())

    async def changes(self) -> Changes:
        return await finish_in_thread(self._changes)

    def _changes(self) -> Changes:
        files, end = self._copy.files, dict(self._copy.survey())
        touched = {
            path
            for path in self._start | end
            if self._start.get(path) != end.get(path) and posixpath.basename(path) != ".git"
        }
        gone = {path for path in touched if path not in end}
        unfit = {path for path in touched - gone if not _can_be_stored(end[path])}
        for path in unfit:
            if stat.S_ISFIFO(end[path][0]):  # git would wait for ever on one named .gitattributes
                (self._copy.folder / path).unlink()
        ignored = self._ignored(touched - unfit - files.keys())
        taken = _within_limits(touched - unfit - ignored, self._start | end, files)
        after = {path: file for path, file in files.items() if path not in taken}
        after |= self._without_setup(self._read(taken - gone))

        git = self._copy.git
        git.stage(after)
        raw = git.run("diff-index", "--cached", "-p", "-M", "--text", "main", "--")
        patch = patches.storable(raw, self._scrubber, self._placeholders)
        caches = of_all_presets("run_caches")
        listed = {
            "Wrote to ignored paths": {p for p in ignored - gone if not matches(caches, p)},
            "Deleted ignored files": ignored & gone,
            "Changed what is too large or too odd for a diff": touched - ignored - taken,
        }
        actions = (f"{what}: {diffs.by_folder(paths)}" for what, paths in listed.items() if paths)
        return Changes("\n".join(actions), diffs.for_judges(patch), patch)

    def _ignored(self, new: set[str]) -> set[str]:
        """Those that are no source: what `setup` made, what builds make, what .gitignore covers."""
        if not new:
            return set()
        asking = ("check-ignore", "--no-index", "--stdin", "-z")
        # Rules are matched against a leading ./, lest a name read as a pattern.
        answer = self._ours.run(
            *asking, stdin=lines((f"./{path}" for path in new), "\0"), must_succeed=False
        )
        covered = {path.removeprefix("./") for path in fields(answer)}
        # A rule such as lib/ may cover a folder of committed source, in which a fix adds a file.
        kinds = set(map(diffs.kind_of_file, self._fixed | self._copy.files))
        covered -= {
            path for path in covered if diffs.kind_of_file(path) in kinds and "." in path[1:]
        }
        products = of_all_presets("build_products", "run_caches")
        made = {path for path in new if path in self._start or matches(products, path)}
        return ((covered - self._added_on_purpose()) | made) - self._fixed.keys()

    def _added_on_purpose(self) -> set[str]:
        """What the agent's own index holds, read by a repository that it could not configure."""
        index = self._copy.folder / ".git/index"
        if index.resolve() != index or not index.is_file() or index.stat().st_size > 4 * LARGE:
            return set()
        shutil.copyfile(index, self._ours.folder / "index")
        return set(fields(self._ours.run("ls-files", "-z", must_succeed=False)))

    def _read(self, paths: Iterable[str]) -> Files:
        """As a commit would hold them, with the line endings and encodings of the attributes."""
        git, paths = self._copy.git, set(paths)
        if not paths:
            return {}
        for path in paths:
            if not (file := self._copy.folder / path).is_symlink():
                file.chmod(file.stat().st_mode | stat.S_IRUSR)
        git.stage(self._copy.files)
        adding = ("update-index", "--add", "--replace", "-z", "--stdin")
        if not git.succeeds(*adding, stdin=lines(paths, "\0")):
            # A file may not be in its declared encoding. A second failure is the machine's.
            (git.folder / "info/attributes").write_text(_RAW)
            git.run(*adding, stdin=lines(paths, "\0"))
        return {path: file for path, file in git.staged().items() if path in paths}

    def _without_setup(self, changed: Files) -> Files:
        """The check runs `setup` again, so its edits are taken out of the agent's files."""
        for path in changed.keys() & self._after_setup.keys():
            sides = (self._copy.files[path], self._after_setup[path], changed[path])
            names = [self._ours.folder / f"side-{number}" for number in range(3)]
            for name, side in zip(names, sides, strict=True):
                name.write_bytes(side.read())
            if self._ours.succeeds("merge-file", "--theirs", *map(str, names)):
                changed[path] = self._copy.git.store(names[0].read_bytes(), changed[path].mode)
        return changed


def _can_be_stored(stamp: Stamp) -> bool:
    return (stat.S_ISREG(stamp[0]) or stat.S_ISLNK(stamp[0])) and stamp[1] < LARGE


def _within_limits(paths: set[str], stamps: Mapping[str, Stamp], files: Files) -> set[str]:
    """Lone and small files first, so that generated ones cannot crowd out a fix."""
    crowd = Counter(path.partition("/")[0] for path in paths)
    alike = Counter(map(diffs.kind_of_file, paths))

    def place(path: str) -> tuple[int, int, int, str]:
        return alike[diffs.kind_of_file(path)], crowd[path.partition("/")[0]], stamps[path][1], path

    room, taken = {True: patches.PATCH_LIMIT - NEW_FILES_LIMIT, False: NEW_FILES_LIMIT}, set()
    for path in sorted(paths, key=place):
        size = stamps[path][1] + 2 * len(path)
        if size <= min(room[path in files], LARGE):
            room[path in files] -= size
            taken.add(path)
    return taken

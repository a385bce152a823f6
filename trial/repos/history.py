"""The commits that change both source and tests, and their code with and without the change."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple, Self

from trial.repos import diffs
from trial.repos.git import Files, Git, RepoError, differing, fields, files_of, sizes
from trial.repos.settings import RepoSettings, is_full_hash

_LARGEST_COMPARED = 2**20  # bytes of a file
_MOST_PATHS = 200  # in one diff, which keeps the command line short
_BATCH = 200  # commits that git compares in one call
_PROSE = (".md", ".rst", ".adoc")


class _Commit(NamedTuple):
    hash: str
    parents: list[str]
    date: date


@dataclass(frozen=True)
class Fix:
    """A commit that may have fixed something."""

    hash: str
    parent: str
    date: date
    source_paths: list[str]
    test_paths: list[str]


@dataclass(frozen=True)
class Description:
    """Neither scrubbed nor cut."""

    message: str = ""
    diff: str = ""  # of the source
    fingerprint: str = ""  # the same for the same change, wherever it was applied


@dataclass(frozen=True)
class RepoCase:
    settings: RepoSettings
    commit: str
    fix_commit: str


@dataclass(frozen=True)
class Versions:
    broken: Files  # the broken commit, with the fix's test files
    fixed: Files
    changed: list[str]  # the source files in which they differ; none in a case with no bug
    modules: list[str]  # the test modules that the fix changed
    all_modules: list[str]

    @classmethod
    def of(cls, case: RepoCase) -> Self:
        verify(case)
        settings, git = case.settings, Git(case.settings.path)
        before, fixed = files_of(git, case.commit), files_of(git, case.fix_commit)
        is_test = {path: settings.is_test_file(path) for path in before | fixed}
        source = {path: file for path, file in before.items() if not is_test[path]}
        tests = {path: file for path, file in fixed.items() if is_test[path]}
        # A case with no bug has one commit, and its tests are those that this commit changed.
        if case.commit == case.fix_commit and git.has_commit(f"{case.commit}^"):
            before = files_of(git, f"{case.commit}^")
        modules = settings.modules_among(list(tests))
        if not modules:
            raise RepoError(
                f"No file of commit {case.fix_commit[:10]} matches test_files and test_modules."
            )
        # When only test data changed, nothing says which module reads it.
        own = [path for path in modules if before.get(path) != fixed[path]] or modules
        return cls(source | tests, fixed, differing(source | tests, fixed), own, modules)


def verify(case: RepoCase) -> None:
    """Raise unless both commits can be read. Their names may come from anyone's case file."""
    git = Git(case.settings.path)
    for commit in dict.fromkeys((case.commit, case.fix_commit)):
        if not is_full_hash(commit):
            raise RepoError("A case must name its commits by their full hashes.")
        if not git.has_commit(commit):
            git.run("rev-parse", "--git-dir")  # names the cause, if it is no repository at all
            raise RepoError(f"{git.folder} has no commit {commit[:10]}. Fetch its history.")


def fixes(settings: RepoSettings, since: date | None = None, zone: tzinfo = UTC) -> Iterator[Fix]:
    """Newest first, by commit date."""
    git = Git(settings.path)
    commits = _commits(git, zone, _tip(git))
    recent = [commit for commit in commits if since is None or commit.date >= since]
    for start in range(0, len(recent), _BATCH):
        for commit, fix in _changing_both(settings, recent[start : start + _BATCH]):
            if len(commit.parents) == 1 or _joins_a_split_fix(settings, commit):
                yield fix


def newest_commit(clone: Path) -> str:
    git = Git(clone)
    return git.text("rev-list", "--max-count=1", _tip(git), "--")


def is_shallow(settings: RepoSettings) -> bool:
    return Git(settings.path).text("rev-parse", "--is-shallow-repository") == "true"


def describe(settings: RepoSettings, fix: Fix) -> Description:
    git = Git(settings.path)
    # A changelog repeats the message, and would push the code off a judge's screen.
    code = [path for path in fix.source_paths if not path.endswith(_PROSE)] or fix.source_paths
    source, tests = (_diff(git, fix, paths[:_MOST_PATHS]) for paths in (code, fix.test_paths))
    change = "\n".join([*diffs.changed_paths(source), *diffs.changed_lines(source + tests)])
    return Description(_messages(git, fix), source, hashlib.sha256(change.encode()).hexdigest())


def _diff(git: Git, fix: Fix, paths: list[str]) -> str:
    """As text whatever the attributes say, so that none hides a change. A large file is named."""
    both = [files_of(git, commit, paths) for commit in (fix.parent, fix.hash)]
    held = sizes(file for files in both for file in files.values()).get(git, {})
    large = {
        path
        for files in both
        for path, file in files.items()
        if held.get(file.hash, 0) > _LARGEST_COMPARED
    }
    compare = ("--literal-pathspecs", "diff-tree", "-r", "-p", "-M", fix.parent, fix.hash)
    small = [path for path in paths if path not in large]
    text = diffs.as_text(git.run(*compare, "--text", "--", *small)) if small else ""
    return text + "".join(f"diff --git a/{p} b/{p}\n[too large to show]\n" for p in sorted(large))


def _tip(git: Git) -> str:
    if git.has_commit("HEAD"):
        return "HEAD"
    # A bare repository's HEAD may name a branch that nobody pushed.
    if not git.text("rev-list", "--max-count=1", "--branches"):
        raise RepoError(f"{git.folder} has no commits.")
    return "--branches"


def _commits(git: Git, zone: tzinfo, revisions: str) -> list[_Commit]:
    """Those with a parent: a first commit, or a shallow clone's oldest, changes nothing known."""
    listed = git.text("rev-list", "--timestamp", "--parents", "--date-order", revisions, "--")
    rows = sorted(map(str.split, listed.splitlines()), key=lambda row: int(row[0]), reverse=True)
    return [
        _Commit(name, parents, datetime.fromtimestamp(int(seconds), zone).date())
        for seconds, name, *parents in rows
        if parents
    ]


def _changing_both(settings: RepoSettings, commits: Sequence[_Commit]) -> list[tuple[_Commit, Fix]]:
    changed = _changed_paths(Git(settings.path), commits)
    found = []
    for commit in commits:
        paths = changed.get(commit.hash, [])
        tests = [path for path in paths if settings.is_test_file(path)]
        source = [path for path in paths if not settings.is_test_file(path)]
        if tests and source:
            found.append((commit, Fix(commit.hash, commit.parents[0], commit.date, source, tests)))
    return found


def _changed_paths(git: Git, commits: Sequence[_Commit]) -> dict[str, list[str]]:
    """What each commit changes against its first parent. A rename gives both names."""
    pairs = "".join(f"{commit.hash} {commit.parents[0]}\n" for commit in commits).encode()
    listed = iter(fields(git.run("diff-tree", "--stdin", "-r", "-z", "--no-renames", stdin=pairs)))
    changed: dict[str, list[str]] = {}
    paths: list[str] = []
    for field in listed:
        if field.startswith(":"):  # a file's modes and hashes; its name follows
            paths.append(next(listed))
        else:
            paths = changed[field] = []
    return changed


def _joins_a_split_fix(settings: RepoSettings, merge: _Commit) -> bool:
    """A branch may add the test in one commit and the fix in another: its merge has both.

    Any other merge would only repeat a commit that is tried by itself.
    """
    branch = _commits(Git(settings.path), UTC, f"{merge.parents[0]}..{merge.hash}")
    return not _changing_both(settings, [commit for commit in branch if commit.hash != merge.hash])


def _messages(git: Git, fix: Fix) -> str:
    """For a merge, also the messages of the commits that it brings, which come first."""
    options = ("--no-show-signature", "--encoding=UTF-8", "--reverse", "--format=%B")
    return git.text("log", *options, f"{fix.parent}..{fix.hash}", "--")

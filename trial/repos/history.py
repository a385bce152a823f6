"""The commits that change both source and tests, and their code with and without the change."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from typing import Self

from trial.repos import diffs
from trial.repos.git import Files, Git, RepoError, differing, fields, files_of, lines
from trial.repos.settings import RepoSettings, is_full_hash

_LARGEST_COMPARED = 2**20  # bytes of a file
_MOST_PATHS = 200  # in one diff, which keeps the command line short
_BATCH = 200  # commits that git compares in one call
_PROSE = (".md", ".rst", ".adoc")


@dataclass
class Fix:
    """A commit that may have fixed something."""

    hash: str
    parent: str
    is_merge: bool
    date: date
    source_paths: list[str] = field(default_factory=list)
    test_paths: list[str] = field(default_factory=list)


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
        settings, git = case.settings, Git(case.settings.path)
        before, fixed = _files_at(git, case.commit), _files_at(git, case.fix_commit)
        is_test = {path: settings.is_test_file(path) for path in before | fixed}
        tests = {path: file for path, file in fixed.items() if is_test[path]}
        broken = {path: file for path, file in before.items() if not is_test[path]} | tests
        modules = settings.modules_among(list(tests))
        if not modules:
            raise RepoError(
                f"No file of commit {case.fix_commit[:10]} matches test_files and test_modules."
            )
        touched = set(differing(before, fixed))
        if case.commit == case.fix_commit:  # a case with no bug has the tests of its own commit
            own_change = (
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                f"{case.commit}^",
                case.commit,
                "--",
            )
            touched = set(fields(git.run(*own_change, must_succeed=False)))
        # When only test data changed, nothing says which module reads it.
        own = [path for path in modules if path in touched] or modules
        return cls(broken, fixed, differing(broken, fixed), own, modules)


def _files_at(git: Git, commit: str) -> Files:
    """Its name may come from anyone's case file."""
    if not is_full_hash(commit):
        raise RepoError("A case must name its commits by their full hashes.")
    try:
        return files_of(git, f"{commit}^{{commit}}")
    except RepoError:
        if git.has_commit(commit) or not git.succeeds("rev-parse", "--git-dir"):
            raise
    raise RepoError(f"{git.folder} has no commit {commit[:10]}. Fetch its history.")


def fixes(settings: RepoSettings, since: date | None = None, zone: tzinfo = UTC) -> Iterator[Fix]:
    """Newest first, by commit date."""
    git = Git(settings.path)
    recent = [fix for fix in _commits(git, _tip(git), zone) if since is None or fix.date >= since]
    for start in range(0, len(recent), _BATCH):
        for fix in _changing_both(settings, recent[start : start + _BATCH]):
            # A branch may add the test in one commit and the fix in another: its merge has both.
            # Any other merge would only repeat a commit that is tried by itself.
            branch = _commits(git, f"{fix.parent}..{fix.hash}") if fix.is_merge else []
            if not _changing_both(settings, [each for each in branch if each.hash != fix.hash]):
                yield fix


def newest_commit(clone: Path) -> str:
    git = Git(clone)
    return git.text("rev-list", "--max-count=1", _tip(git), "--")


def is_shallow(settings: RepoSettings) -> bool:
    return Git(settings.path).text("rev-parse", "--is-shallow-repository") == "true"


def message(git: Git, fix: Fix) -> str:
    """Not scrubbed. For a merge, the messages of the commits that it brings come first."""
    options = ("--no-show-signature", "--encoding=UTF-8", "--reverse", "--format=%B")
    return git.text("log", *options, f"{fix.parent}..{fix.hash}", "--")


def change(git: Git, fix: Fix) -> tuple[str, str]:
    """Its source's diff, not scrubbed, and a fingerprint that it keeps wherever it is applied."""
    # A changelog repeats the message, and would push the code off a judge's screen.
    code = [path for path in fix.source_paths if not path.endswith(_PROSE)] or fix.source_paths
    source, tests = (_diff(git, fix, paths[:_MOST_PATHS]) for paths in (code, fix.test_paths))
    essence = "\n".join([*diffs.changed_paths(source), *diffs.changed_lines(source + tests)])
    return source, hashlib.sha256(essence.encode()).hexdigest()


def _diff(git: Git, fix: Fix, paths: list[str]) -> str:
    """As text whatever the attributes say, so that none hides a change. A large file is named."""
    both = [*files_of(git, fix.parent, paths).items(), *files_of(git, fix.hash, paths).items()]
    large = {path for path, file in both if file.size > _LARGEST_COMPARED and path in paths}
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


def _commits(git: Git, revisions: str, zone: tzinfo = UTC) -> list[Fix]:
    """Those with a parent: a first commit, or a shallow clone's oldest, changes nothing known."""
    listed = git.text("rev-list", "--timestamp", "--parents", "--date-order", revisions, "--")
    rows = sorted(map(str.split, listed.splitlines()), key=lambda row: int(row[0]), reverse=True)
    return [
        Fix(name, parents[0], len(parents) > 1, datetime.fromtimestamp(int(seconds), zone).date())
        for seconds, name, *parents in rows
        if parents
    ]


def _changing_both(settings: RepoSettings, commits: list[Fix]) -> list[Fix]:
    """Those that change source and tests, with the paths filled in. A rename gives both names."""
    if not commits:
        return []
    by_hash, pairs = {c.hash: c for c in commits}, lines(f"{c.hash} {c.parent}" for c in commits)
    compare = ("diff-tree", "--stdin", "-r", "-z", "--no-renames")
    listed = iter(fields(Git(settings.path).run(*compare, stdin=pairs)))
    for entry in listed:
        if entry in by_hash:
            fix = by_hash[entry]
        else:  # a file's modes and hashes; its name follows
            path = next(listed)
            (fix.test_paths if settings.is_test_file(path) else fix.source_paths).append(path)
    return [fix for fix in commits if fix.source_paths and fix.test_paths]

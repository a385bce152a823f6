"""Calling git, on a team's repository (which is only ever read) and on our own copies."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self

from trial.errors import Refused

GIT_SECONDS = 600
SUBMODULE = "160000"

_OLDEST = (2, 32)  # before which git cannot be kept from a person's settings
_BATCH_BYTES = 16 * 2**20
# A large file is streamed, and little of a pack is mapped into memory at a time.
_OPTIONS = (
    "quotePath=false",
    "bigFileThreshold=2m",
    "packedGitWindowSize=16m",
    "packedGitLimit=64m",
)
_OWN_CONFIG = """\
[user]
name = Developer
email = developer@localhost
[maintenance]
auto = false
"""

_ALWAYS = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would else fetch what it lacks, and write it into the repository.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
# A person's hooks, filters and global ignore list must not shape a copy or its diff.
_NO_PERSONAL_SETTINGS = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "XDG_CONFIG_HOME": os.devnull,
    "GIT_AUTHOR_DATE": "2000-01-01T00:00:00Z",
    "GIT_COMMITTER_DATE": "2000-01-01T00:00:00Z",
}


class RepoError(Refused):
    """A fault of a repository or its settings, which says nothing about an agent."""


class CannotStart(RepoError):
    """A fault of the machine or the settings, which says nothing about a commit either."""


@dataclass(frozen=True)
class Git:
    folder: Path
    own: bool = False  # a temporary repository that we made
    work_tree: Path | None = None  # where the files are, if not in `folder`

    @classmethod
    def create(cls, folder: Path, files: "Files", work_tree: Path | None = None) -> Self:
        """An empty repository that can hold these files."""
        is_long = any(len(file.hash) > 40 for file in files.values())
        hashing = f"--object-format={'sha256' if is_long else 'sha1'}"
        folder.mkdir()
        cls(folder, own=True).run("init", "-q", "--template=", "--initial-branch=main", hashing)
        with (folder / ".git/config").open("a") as config:
            config.write(_OWN_CONFIG)
        (folder / ".git/info").mkdir()
        return cls(folder / ".git", own=True, work_tree=work_tree or folder)

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        into: IO[bytes] | None = None,
        must_succeed: bool = True,
    ) -> bytes:
        """Its output, unless that goes `into` a file."""
        ended = self._start(arguments, stdin, into)
        if ended.returncode and must_succeed:
            if self.own or ended.returncode < 0 or b"No space left" in ended.stderr:
                raise CannotStart(
                    f"git failed in a temporary folder: {_cause(ended.stderr)} "
                    "Free space there, or set TMPDIR."
                )
            raise RepoError(f"git cannot read {self.folder}: {_cause(ended.stderr)}")
        return ended.stdout or b""

    def succeeds(self, *arguments: str, stdin: bytes = b"") -> bool:
        return self._start(arguments, stdin, None).returncode == 0

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    def has_commit(self, commit: str) -> bool:
        return self.run("cat-file", "-t", commit, must_succeed=False).strip() == b"commit"

    def store(self, content: bytes, mode: str) -> "File":
        name = self.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        return File(mode, name.decode().strip(), self)

    def stage(self, files: "Files") -> None:
        """Where a file and a folder claim one name, the later entry wins."""
        (self.folder / "index").unlink(missing_ok=True)
        entries = "".join(f"{file.mode} {file.hash}\t{path}\0" for path, file in files.items())
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries))

    def staged(self) -> "Files":
        rows = (line.split("\t", 1) for line in fields(self.run("ls-files", "--stage", "-z")))
        return {path: File(facts[:6], facts.split()[1], self) for facts, path in rows}

    def _start(
        self, arguments: Iterable[str], stdin: bytes, into: IO[bytes] | None
    ) -> subprocess.CompletedProcess[bytes]:
        options = [word for option in _OPTIONS for word in ("-c", f"core.{option}")]
        try:
            return subprocess.run(
                ["git", "-C", self.work_tree or self.folder, *options, *arguments],
                input=stdin,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment(),
                timeout=GIT_SECONDS,
                start_new_session=True,  # Ctrl-C must not look like a fault of the repository
                check=False,
            )
        except OSError as error:
            raise CannotStart(f"git cannot be started ({error.strerror}). Install it.") from None
        except subprocess.TimeoutExpired:
            raise CannotStart(f"git took over {GIT_SECONDS} s in {self.folder}.") from None

    def _environment(self) -> dict[str, str]:
        # GIT_DIR and its like, as in a hook, would lead to another repository.
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or (name.startswith("GIT_CONFIG") and not self.own)
        }
        # Without a ceiling, a mistyped path would find the repository around it.
        env |= _ALWAYS | {"GIT_CEILING_DIRECTORIES": str(self.folder.resolve().parent)}
        if self.own:
            env |= _NO_PERSONAL_SETTINGS
        if self.work_tree:
            env |= {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(self.work_tree)}
        return env


class File(NamedTuple):
    mode: str
    hash: str
    held_by: Git


Files = dict[str, File]  # by path


def files_of(git: Git, tree: str, only: Iterable[str] = ()) -> Files:
    """With the files of each submodule that is checked out beside it. Others stay empty."""
    files: Files = {}
    listing = ("--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", tree, "--", *only)
    for line in fields(git.run(*listing)):
        facts, path = line.split("\t", 1)
        mode, _, name = facts.split()
        if mode == SUBMODULE and _is_checked_out(git.folder / path, name):
            inner = files_of(Git(git.folder / path), name)
            files |= {f"{path}/{inner_path}": file for inner_path, file in inner.items()}
        else:
            files[path] = File(mode, name, git)
    return files


def differing(before: Files, after: Files) -> list[str]:
    both = before.keys() & after.keys()
    changed = (path for path in both if before[path][:2] != after[path][:2])
    return sorted([*changed, *before.keys() ^ after.keys()])


def sizes(files: Iterable[File]) -> dict[Git, dict[str, int]]:
    """By holder and hash."""
    wanted: dict[Git, set[str]] = defaultdict(set)
    for file in files:
        if file.mode != SUBMODULE:
            wanted[file.held_by].add(file.hash)
    found = {}
    for git, hashes in wanted.items():
        listed = git.run(
            "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=lines(hashes)
        )
        if b"missing" in listed:
            raise RepoError(f"{git.folder} lacks the contents of some files. Fetch them.")
        found[git] = {
            name: int(size) for name, size in map(str.split, listed.decode().splitlines())
        }
    return found


def contents(files: Iterable[File], largest: int) -> Iterator[tuple[str, bytes]]:
    """The hash and the content of each file up to that size, read a few at a time."""
    for git, held in sizes(files).items():
        batches, total = defaultdict(list), 0
        for name, size in held.items():
            if size <= largest:
                total += size
                batches[total // _BATCH_BYTES].append(name)
        for batch in batches.values():
            output, start = git.run("cat-file", "--batch=", stdin=lines(batch)), 1
            for name in batch:
                yield name, output[start : start + held[name]]
                start += held[name] + 2


def version_fault() -> str | None:
    """What is wrong with this machine's git, if anything."""
    try:
        said = Git(Path("/")).text("--version")
    except RepoError as error:
        return str(error)
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST:
        return f"This is {said}. Install git {_OLDEST[0]}.{_OLDEST[1]} or newer."
    return None


def _is_checked_out(submodule: Path, commit: str) -> bool:
    return (submodule / ".git").exists() and Git(submodule).has_commit(commit)


def _cause(errors: bytes) -> str:
    said = " ".join(errors.decode(errors="replace").split())[:400].removeprefix("fatal: ")
    if said.startswith(("not a git repository", "cannot change to")):
        return "no repository starts there. Set path to the top folder of a clone."
    return said


def fields(output: bytes) -> list[str]:
    """What a command printed under -z. A file's name need not be UTF-8."""
    return os.fsdecode(output).split("\0")[:-1]


def lines(items: Iterable[str], end: str = "\n") -> bytes:
    return os.fsencode("".join(f"{item}{end}" for item in items))

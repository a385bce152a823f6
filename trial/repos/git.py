"""Calling git, on a team's repository (which is only ever read) and on our own copies."""

import os
import re
import subprocess
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self

from trial.errors import Refused

GIT_SECONDS = 600
SUBMODULE = "160000"
LARGE = 16 * 2**20  # bytes, from which a file is only ever streamed

_OLDEST = (2, 32)  # before which git cannot be kept from a person's settings
# A large file is streamed, and little of a pack is mapped into memory at a time.
_OPTIONS = (
    "quotePath=false",
    "bigFileThreshold=2m",
    "packedGitWindowSize=16m",
    "packedGitLimit=64m",
)
_QUICK_PACK = ("--quiet", "--stdout", "--window=0", "--compression=0")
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
    def create(cls, folder: Path, like: str, work_tree: Path | None = None) -> Self:
        """An empty repository whose hashes are of the same kind as `like`."""
        hashing = f"--object-format={'sha256' if len(like) > 40 else 'sha1'}"
        folder.mkdir(parents=True)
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
        return File(mode, name.decode().strip(), len(content), self)

    def take(self, files: Iterable["File"]) -> list[str]:
        """Copy these contents, and no other object, into new packs. Gives their names."""
        packs = []
        for source, sizes in _by_holder(files).items():
            packs.append(f"pack-{uuid.uuid4().hex}")
            pack = self.folder / f"objects/pack/{packs[-1]}.pack"
            with pack.open("wb") as into:
                source.run("pack-objects", *_QUICK_PACK, stdin=lines(sizes), into=into)
            self.run("index-pack", str(pack))
        return packs

    def stage(self, files: "Files") -> None:
        """Where a file and a folder claim one name, the later entry wins."""
        (self.folder / "index").unlink(missing_ok=True)
        entries = "".join(f"{file.mode} {file.hash}\t{path}\0" for path, file in files.items())
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries))

    def staged(self) -> "Files":
        return files_of(self, self.text("write-tree"))

    def commit(self, files: "Files", parent: str = "") -> str:
        """Make the branch main a commit of these files, whose contents must be here."""
        self.stage(files)
        tree, after = self.text("write-tree", "--missing-ok"), ["-p", parent] if parent else []
        commit = self.text("commit-tree", "-m", "Initial commit", *after, tree)
        (self.folder / "refs/heads/main").write_text(f"{commit}\n")
        return commit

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
    size: int
    held_by: Git

    def read(self) -> bytes:
        """Nothing, if it is large."""
        return b"".join(data for _, data in contents([self]))


Files = dict[str, File]  # by path


def files_of(git: Git, tree: str, only: Iterable[str] = ()) -> Files:
    """With the files of each submodule that is checked out beside it. Others stay empty."""
    files: Files = {}
    listing = ("--literal-pathspecs", "ls-tree", "-rlz", "--full-tree", tree, "--", *only)
    for line in fields(git.run(*listing)):
        facts, path = line.split("\t", 1)
        mode, _, name, size = facts.split()
        if size == "BAD":
            raise RepoError(f"{git.folder} lacks the contents of some files. Fetch them.")
        if mode == SUBMODULE and (beside := Git(git.folder / path)).has_commit(name):
            inner = files_of(beside, name)
            files |= {f"{path}/{inner_path}": file for inner_path, file in inner.items()}
        else:
            files[path] = File(mode, name, 0 if mode == SUBMODULE else int(size), git)
    return files


def differing(before: Files, after: Files) -> list[str]:
    both = before.keys() & after.keys()
    changed = (path for path in both if before[path][:2] != after[path][:2])
    return sorted([*changed, *before.keys() ^ after.keys()])


def folders_of(paths: Iterable[str]) -> set[str]:
    """With all those above them, but for the top."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def contents(files: Iterable[File]) -> Iterator[tuple[str, bytes]]:
    """The hash and the content of each file that is not large, read a few at a time."""
    for git, sizes in _by_holder(file for file in files if file.size <= LARGE).items():
        batches, total = defaultdict(list), 0
        for name, size in sizes.items():
            total += size
            batches[total // LARGE].append(name)
        for batch in batches.values():
            output, start = git.run("cat-file", "--batch=", stdin=lines(batch)), 1
            for name in batch:
                yield name, output[start : start + sizes[name]]
                start += sizes[name] + 2


def _by_holder(files: Iterable[File]) -> dict[Git, dict[str, int]]:
    """Their sizes, by hash."""
    held: dict[Git, dict[str, int]] = defaultdict(dict)
    for file in files:
        if file.mode != SUBMODULE:
            held[file.held_by][file.hash] = file.size
    return held


def version_fault() -> str | None:
    """What is wrong with this machine's git, if anything."""
    try:
        said = Git(Path("/")).text("--version")
    except RepoError as error:
        return str(error)
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST:
        return f"This is {said}. Install git {_OLDEST[0]}.{_OLDEST[1]} or newer."
    return None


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

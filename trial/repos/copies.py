"""A temporary working copy: a new repository of one commit, which can be written again."""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from trial.repos.git import SUBMODULE, File, Files, Git, differing, lines, sizes
from trial.workspace.folders import remove_tree

LARGE = 16 * 2**20  # bytes, from which a file is only ever streamed

Stamp = tuple[int, int, int, int]  # mode, size, inode and a time: it changes whenever its file does
UNREADABLE: Stamp = (0, 0, 0, 0)


class Copy:
    """Its objects lie in a repository outside it, which no command in the copy can change.

    That repository holds the contents of the present files only, so nothing in it leads to a fix.
    """

    def __init__(self, root: Path, files: Files) -> None:
        self.root, self.folder = root, root / "work"
        self.folder.mkdir()
        self.git = Git.create(root / "store", files, self.folder)
        self.files: Files = {}
        self.stamps: dict[str, Stamp] = {}  # as they were written
        self._objects: dict[str, list[str]] = {}  # by hash, the files in which git keeps each
        self._large: set[str] = set()

    def write(self, files: Files) -> None:
        """Leave exactly these files, and nothing of an earlier run. Intact files stay in place."""
        changed = differing(self.files, files)
        stamps, self.stamps, self.files = self.stamps, {}, {}
        if any(path.endswith(".gitattributes") for path in changed):
            stamps.clear()
        for path in changed:
            stamps.pop(path, None)
        stamps = self._remove_all_but(stamps)
        self._hold_only(files)
        self.git.stage(files)
        missing = [path for path in files if path not in stamps]
        self.git.run("checkout-index", "--force", "-z", "--stdin", stdin=lines(missing, "\0"))
        tree = self.git.text("write-tree", "--missing-ok")
        commit = self.git.text("commit-tree", "-m", "Initial commit", tree)
        (self.git.folder / "refs/heads/main").write_text(f"{commit}\n")
        self._add_own_git()
        self.stamps = stamps | {path: _stamp(f"{self.folder}/{path}") for path in missing}
        self.files = files

    def survey(self, enter: Container[str] | None = None) -> Iterator[tuple[str, Stamp]]:
        """All files, never through a link, and the folders that are not to be entered."""
        if self.folder.is_symlink() or self.folder.is_file():
            self.folder.unlink()
        self.folder.mkdir(exist_ok=True)  # a command may have removed it
        folders = [""]
        for folder in folders:
            # Without pathlib, which would take longer than the system's own part.
            whole = f"{self.folder}/{folder}"
            try:
                os.chmod(whole, 0o755)  # noqa: PTH101
                names = os.listdir(whole)  # noqa: PTH208
            except OSError:
                yield folder, UNREADABLE
                continue
            for name in names:
                path, stamp = folder + name, _stamp(whole + name)
                is_wanted = name != ".git" if enter is None else path in enter
                if stat.S_ISDIR(stamp[0]) and is_wanted:
                    folders.append(f"{path}/")
                else:
                    yield path, stamp

    def _remove_all_but(self, stamps: dict[str, Stamp]) -> dict[str, Stamp]:
        intact = {}
        for path, stamp in list(self.survey(enter=folders_of(stamps))):
            if stat.S_ISDIR(stamp[0]) or stamp == UNREADABLE:
                remove_tree(self.folder / path)
            elif stamps.get(path) == stamp:
                intact[path] = stamp
            else:
                (self.folder / path).unlink()
        return intact

    def _hold_only(self, files: Files) -> None:
        wanted = {file.hash: file for file in files.values() if file.mode != SUBMODULE}
        for name in self._objects.keys() - wanted.keys():
            for path in self._objects.pop(name):
                (self.git.folder / path).unlink(missing_ok=True)
        new = [file for name, file in wanted.items() if name not in self._objects]
        for source, held in sizes(new).items():
            small = [name for name, size in held.items() if size < LARGE]
            send((wanted[name] for name in small), self.git)
            self._objects |= {name: [f"objects/{name[:2]}/{name[2:]}"] for name in small}
            # git streams a large file only out of a pack, and only if it need not convert it.
            for name in held.keys() - small:
                pack = f"objects/pack/pack-{name}"
                with (self.git.folder / f"{pack}.pack").open("wb") as into:
                    source.run(*_PACKING, stdin=lines([name]), into=into)
                self.git.run("index-pack", str(self.git.folder / f"{pack}.pack"))
                self._objects[name] = [f"{pack}.{end}" for end in ("pack", "idx", "rev")]
                self._large.add(name)
        large = (f"/{path}" for path, file in files.items() if file.hash in self._large)
        rules = (f"{json.dumps(path, ensure_ascii=False)} -text -ident" for path in large)
        (self.git.folder / "info/attributes").write_bytes(lines(rules))

    def _add_own_git(self) -> None:
        own = self.folder / ".git"
        shutil.copytree(self.git.folder, own, ignore=shutil.ignore_patterns("objects"))
        (own / "objects/info").mkdir(parents=True)
        (own / "objects/info/alternates").write_bytes(lines([f"{self.git.folder}/objects"]))


_PACKING = ("pack-objects", "--quiet", "--stdout", "--window=0", "--compression=0")


def send(files: Iterable[File], to: Git) -> None:
    """Copy the contents of files, and no other object."""
    files = [file for file in files if file.mode != SUBMODULE]
    for source in {file.held_by for file in files}:
        hashes = {file.hash for file in files if file.held_by == source}
        with tempfile.TemporaryFile() as pack:
            source.run(*_PACKING, stdin=lines(hashes), into=pack)
            pack.seek(0)
            to.run("unpack-objects", "-q", stdin=pack)


def folders_of(paths: Iterable[str]) -> set[str]:
    """With all those above them, but for the top."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def _stamp(path: str) -> Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return UNREADABLE
    return status.st_mode, status.st_size, status.st_ino, status.st_ctime_ns

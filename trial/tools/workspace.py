"""The temporary folder of one call to a command-line agent, and what the agent did in it."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from trial.tools.fields import clip, storable

LISTED = 20
EXCERPT_LIMIT = 300


class Workspace:
    def __init__(self) -> None:
        self._root = Path(tempfile.mkdtemp()).resolve()
        self.folder = self._root / "work"
        self.scratch = self._root / "scratch"  # not watched: for the agent's own caches
        self.case_file = self.folder / "case.txt"
        self._case: bytes | None = None
        self.folder.mkdir()
        self.scratch.mkdir()

    def write_case(self, case: bytes) -> None:
        self.case_file.write_bytes(case)
        self._case = case

    def neutral(self, text: str) -> str:
        """Without the folder's random name, which would make two equal answers differ."""
        text = text.replace(f"{self.folder}{os.sep}", "").replace(str(self.folder), ".")
        return storable(text.replace(str(self._root), "..").replace(self._root.name, "tmp"))

    def changes(self) -> str:
        """What was created, changed or deleted, for the judge's card."""
        lines, more = [], 0
        if self._case is not None and not os.path.lexists(self.case_file):
            lines.append(f"Deleted {self.case_file.name}")
        for path, mode in _walk(self.folder):
            if path == self.folder or (path == self.case_file and self._case_is_intact(mode)):
                continue
            if len(lines) < LISTED:
                lines.append(self._describe(path, mode))
            else:
                more += 1
        return "\n".join([*lines, f"… and {more} more"] if more else lines)

    def remove(self) -> None:
        for _ in _walk(self._root):  # unlocks each folder
            pass
        shutil.rmtree(self._root, ignore_errors=True)

    def _case_is_intact(self, mode: int) -> bool:
        if self._case is None or not stat.S_ISREG(mode):
            return False
        return _start_of(self.case_file, len(self._case) + 1) == self._case

    def _describe(self, path: Path, mode: int) -> str:
        verb = "Changed" if path == self.case_file and self._case is not None else "Created"
        name = self.neutral(str(path))
        name = clip(name if name.isprintable() else repr(name), 200)
        if stat.S_ISDIR(mode):
            return f"{verb} folder {name}"
        if not stat.S_ISREG(mode):
            # Never opened: a link may lead to a secret, and a FIFO would block.
            return f"{verb} {'link' if stat.S_ISLNK(mode) else 'special file'} {name}"
        start = _start_of(path, 16 * EXCERPT_LIMIT)
        if b"\0" in start:
            return f"{verb} binary file {name}"
        excerpt = clip(self.neutral(start.decode(errors="replace")).rstrip(), EXCERPT_LIMIT)
        return "\n    ".join([f"{verb} file {name}", *excerpt.splitlines()])


def _start_of(path: Path, size: int) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(size)
    return b""


def _walk(top: Path) -> Iterator[tuple[Path, int]]:
    """Each path and its mode: the shallowest first, then by name, and never through a link."""
    paths = [top]
    for path in paths:
        with suppress(OSError):
            mode = path.lstat().st_mode
            yield path, mode
            if stat.S_ISDIR(mode):
                path.chmod(0o700)  # a locked folder would hide its files and outlive the call
                paths.extend(sorted(path.iterdir()))

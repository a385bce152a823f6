"""The workspace for a case that comes from no repository."""

import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from trial.text import excerpts
from trial.workspace.base import Changes, Site
from trial.workspace.folders import finish_in_thread, temporary_folder

NAMED = 200  # changes; the rest are counted
QUOTED = 20  # files whose start is shown
EXCERPT_LIMIT = 300


@asynccontextmanager
async def empty_folder() -> AsyncIterator["EmptyFolder"]:
    async with temporary_folder() as root:
        yield EmptyFolder(root)


class EmptyFolder:
    def __init__(self, root: Path) -> None:
        self.site = Site(root / "work", root / "scratch")
        self.site.folder.mkdir()
        self.site.scratch.mkdir()

    def neutral(self, text: str) -> str:
        return self.site.neutral(text)

    async def changes(self) -> Changes:
        return Changes(actions=await finish_in_thread(self._created))

    def _created(self) -> str:
        lines: list[str] = []
        more = 0
        for path, mode in _leaves(self.site.folder):
            if path == self.site.folder:
                continue
            if len(lines) < NAMED:
                lines.append(f"Created {self._describe(path, mode, quoted=len(lines) < QUOTED)}")
            else:
                more += 1
        return "\n".join([*lines, f"… and {more} more"] if more else lines)

    def _describe(self, path: Path, mode: int, *, quoted: bool) -> str:
        name = self._name(path)
        if not mode:
            return f"{name}, which lies too deep to be read"
        if stat.S_ISDIR(mode):
            return f"folder {name}"
        if not stat.S_ISREG(mode):
            # Never opened: a link may lead to a secret, and a FIFO would block.
            return f"{'link' if stat.S_ISLNK(mode) else 'special file'} {name}"
        start = _start_of(path, 16 * EXCERPT_LIMIT) if quoted else b""
        if b"\0" in start:
            return f"binary file {name}"
        text = self.neutral(start.decode(errors="replace")).rstrip()
        excerpt = excerpts.cut(text, EXCERPT_LIMIT, scrubbed=False)
        return "\n    ".join([f"file {name}", *excerpt.splitlines()])

    def _name(self, path: Path) -> str:
        parts = path.relative_to(self.site.folder).parts
        if len(parts) > 8:
            parts = (*parts[:3], f"… {len(parts) - 6:,} folders …", *parts[-3:])
        name = self.neutral("/".join(parts))
        return name if name.isprintable() else repr(name)


def _start_of(path: Path, size: int) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(size)
    return b""


def _leaves(top: Path) -> Iterator[tuple[Path, int]]:
    """Each file and empty folder with its mode: the shallowest first, and never through a link."""
    paths = [top]
    for path in paths:
        mode, inside = 0, []
        with suppress(OSError):
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode):
                path.chmod(0o700)  # a locked folder would hide its files
                inside = sorted(path.iterdir())
        paths += inside
        if not inside:
            yield path, mode

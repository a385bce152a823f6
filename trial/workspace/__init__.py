"""The place where an agent works, as the runner hands it to a tool, and running programs there."""

import os
import re
import stat
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from trial.text import excerpts
from trial.workspace.folders import finish_in_thread, temporary_folder

SEALED_FOLDER = Path("/sealed/work")
SEALED_HOME = Path("/sealed/home")

NAMED = 200  # files that an agent created; the rest are counted
QUOTED = 20  # files whose start is shown
EXCERPT_LIMIT = 300


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    writable: bool = False


@dataclass(frozen=True)
class Site:
    """Where a command runs."""

    folder: Path
    scratch: Path  # its new home, which nobody watches
    inside: Path = SEALED_FOLDER  # where `folder` appears in the seal
    mounts: Sequence[Mount] = ()
    env: Mapping[str, str] = field(default_factory=dict)  # under the command's own
    needs: Sequence[Path] = ()  # what else any command here may read

    def neutral(self, text: str) -> str:
        """Without this site's paths, which would make two equal answers differ."""
        names = {self.folder: ".", self.inside: ".", self.scratch: "~", SEALED_HOME: "~"}
        for path in sorted(names, key=lambda path: -len(path.parts)):
            whole = rf"(?<![\w.-]){re.escape(str(path))}"
            if names[path] == ".":
                text = re.sub(rf"{whole}{re.escape(os.sep)}(?=[\w.])", "", text)
            text = re.sub(rf"{whole}(?![\w-]|\.\w)", names[path], text)
        root = self.folder.parent
        return text.replace(str(root), "..").replace(root.name, "tmp")


@dataclass(frozen=True)
class Changes:
    """What an agent left behind."""

    actions: str = ""  # in words, for judges: the writes that no diff shows
    diff: str = ""  # for judges, and so perhaps shortened
    patch: str | None = None  # whole, for a check. None where there is no checkout


class Workspace(Protocol):
    @property
    def site(self) -> Site: ...

    def neutral(self, text: str) -> str:
        """The text without what differs from one run to the next."""

    async def changes(self) -> Changes:
        """Call it once the agent has ended."""


@asynccontextmanager
async def empty_folder() -> AsyncIterator["EmptyFolder"]:
    """The workspace for a case that comes from no repository."""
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
        made = [leaf for leaf in _leaves(self.site.folder) if leaf[0] != self.site.folder]
        lines = [
            f"Created {self._describe(path, mode, quoted=number < QUOTED)}"
            for number, (path, mode) in enumerate(made[:NAMED])
        ]
        more = [f"… and {len(made) - NAMED} more"] if made[NAMED:] else []
        return "\n".join(lines + more)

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

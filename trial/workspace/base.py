"""The place where an agent works, as the runner hands it to a tool."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

SEALED_FOLDER = Path("/sealed/work")
SEALED_HOME = Path("/sealed/home")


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

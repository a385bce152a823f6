"""Files that a case file points to. They are read from its own folder and from nowhere else."""

import re
from dataclasses import dataclass
from pathlib import Path

from trial.errors import Refused
from trial.files.records import CASE_TOO_LARGE, MAX_CASE_BYTES, BadRow
from trial.text import decode

_LONGEST_PATH = 300
_REFERENCE = re.compile(r"file://[^\n:]+|file://\S+|[\w./\\:~-]+\.(?:log|txt|out|err)", re.I)


def is_reference(text: str) -> bool:
    """Nobody means "logs/build.log" as the whole input of a case."""
    return len(text) <= _LONGEST_PATH and bool(_REFERENCE.fullmatch(text.strip()))


@dataclass(frozen=True)
class Folder:
    root: Path | None = None  # resolved; None for a file that was sent alone
    indexed: bool = False  # the case file is the index of the logs around it

    def has(self, name: str) -> bool:
        try:
            return bool(self._locate(name))
        except BadRow:
            return False

    def read(self, name: str, limit: int) -> bytes | None:
        """The file's content, or None if it is over the limit."""
        path = self._locate(name)
        try:
            return path.read_bytes() if path.stat().st_size <= limit else None
        except OSError as error:
            raise BadRow(f"its file cannot be opened ({error.strerror}). Check it.") from None

    def read_log(self, name: str) -> str:
        # UTF-16 and colour codes make a file larger than its text.
        if (data := self.read(name, 4 * MAX_CASE_BYTES)) is None:
            raise BadRow(CASE_TOO_LARGE)
        try:
            return decode(data)
        except Refused:
            raise BadRow("its file is not text. Give the text, saved as UTF-8.") from None

    def _locate(self, name: str) -> Path:
        if self.root is None:
            raise BadRow(
                "it points to another file. Put that file's text in its place, "
                "or import it on the machine that has both."
            )
        missing = BadRow("the file that it names is not in the folder. Check the path.")
        if len(name) > _LONGEST_PATH:
            raise missing
        try:
            path = (self.root / name.strip().removeprefix("file://").replace("\\", "/")).resolve()
            if not path.is_relative_to(self.root):
                raise BadRow("its path or link leads out of the folder. Copy the file into it.")
            # A dataset from elsewhere must not pull in the .env that lies beside it.
            if any(part.startswith(".") for part in path.relative_to(self.root).parts):
                raise BadRow("it names a hidden file. Copy the file to a name without a dot first.")
            if path.is_file():
                return path
        except (OSError, RuntimeError, ValueError):  # a loop of links, or no path at all
            pass
        raise missing

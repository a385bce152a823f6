"""What a case file holds, on its way in and once checked, and how much of it there may be."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date as Date

from trial.errors import Refused
from trial.repos.settings import is_full_hash

MB = 2**20
MAX_CASE_BYTES = 4 * MB  # input, outcome, title and id together, as UTF-8
MAX_CASES = 10_000
MAX_FILE_BYTES = 200 * MB  # the file, and also the text that it unpacks or refers to
SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".yaml", ".yml")

TOO_MANY = f"The file holds more than {MAX_CASES:,} cases or answers. Split it into smaller files."
TOO_LARGE = f"The file holds more than {MAX_FILE_BYTES // MB} MB. Split it into smaller files."
TOO_DEEP = "The file is nested more than can be read. Give a plain list."
CASE_TOO_LARGE = f"the case is over {MAX_CASE_BYTES // MB} MB. Keep the part that matters."

_REPO_NAME = re.compile(r"\w[\w.-]{0,39}")


@dataclass(frozen=True)
class CaseRecord:
    bucket: str
    # Out of the repr, which a traceback or a log could show before the text is scrubbed.
    input: str = field(repr=False)
    outcome: str = field(repr=False)
    title: str | None = field(default=None, repr=False)
    date: Date | None = None
    ref: str | None = field(default=None, repr=False)  # the file's `id`
    where: str = field(default="", compare=False)  # such as "row 7"
    repo: str | None = None
    commit: str | None = None
    fix_commit: str | None = None

    def __post_init__(self) -> None:
        """These three reach git, so they can be neither a path nor an option."""
        if not (self.repo or self.commit or self.fix_commit):
            return
        if not _REPO_NAME.fullmatch(self.repo or ""):
            raise Refused("`repo` is not a name. Give the repository's name in the settings.")
        if not (is_full_hash(self.commit or "") and is_full_hash(self.fix_commit or "")):
            raise Refused("`commit` or `fix_commit` is not a full hash. Give all of its digits.")


class BadRow(Exception):
    """What is wrong with one row: the cause, then the next step, and none of its text."""


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a value that cannot be read. It is a fault only if the value is needed."""

    cause: str


class Unquoted(str):
    """A number or a truth value as it was typed: 1.10 keeps its zero."""


Pairs = Sequence[tuple[str, object]]


@dataclass(frozen=True)
class Row:
    """One entry of a file, under the names that the file uses."""

    place: str  # "row", "line", "case" or "sheet 2 row"
    number: int
    pairs: Pairs = ()
    fault: str | None = None
    bucket: str | None = None  # from the name of the sheet or list that holds it
    origins: Mapping[str, str] = field(default_factory=dict)  # of pairs that were put together

    @property
    def where(self) -> str:
        return f"{self.place} {self.number}"

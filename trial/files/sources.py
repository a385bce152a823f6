"""From a path or a sent file to rows, by way of the reader that its suffix calls for."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import TypeVar

from trial.errors import Refused
from trial.files import documents, tables
from trial.files.columns import Columns
from trial.files.rows import (
    CASE_TOO_LARGE,
    MAX_CASE_BYTES,
    MAX_CASES,
    MAX_FILE_BYTES,
    SUFFIXES,
    TOO_LARGE,
    TOO_MANY,
    BadRow,
    FileRow,
    Problems,
)
from trial.text import clean, decode

if sys.version_info >= (3, 14):
    import zipfile as zipfile
else:
    from backports.zstd import zipfile as zipfile  # Inspect compresses with Zstandard

Entry = TypeVar("Entry")

ARCHIVES = (".eval", ".zip")  # a log of Inspect, and a job of Harbor

_INDEX_NAMES = ("index", "cases", "manifest", "promptfooconfig")
_ZIP = b"PK\x03\x04"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".bmp", ".pdf")
_LONGEST_PATH = 300
_REFERENCE = re.compile(r"file://[^\n:]+|file://\S+|[\w./\\:~-]+\.(?:log|txt|out|err)", re.I)


def is_reference(text: str) -> bool:
    """Nobody means "logs/build.log" as the whole input of a case."""
    return len(text) <= _LONGEST_PATH and bool(_REFERENCE.fullmatch(text.strip()))


@dataclass(frozen=True)
class Folder:
    """Files that a case file points to are read from its own folder and from nowhere else."""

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


@dataclass(frozen=True)
class Source:
    """A file to read. One that was sent to the bot has no folder, so it never reaches the disk."""

    name: str
    data: bytes = field(repr=False)
    folder: Folder = field(default_factory=Folder)
    job: Path | None = None  # a folder of Harbor's, which has no one file to give `data`

    @classmethod
    def at(cls, path: Path) -> "Source":
        """A file, or the index of a folder of logs."""
        try:
            file = _index_of(path) if path.is_dir() else path
            if file.stat().st_size > MAX_FILE_BYTES:
                raise Refused(TOO_LARGE)
            data = file.read_bytes()
        except OSError as error:
            raise Refused(f"{path} cannot be opened ({error.strerror}). Check the path.") from None
        is_index = file != path or file.stem.lower() == "index"
        return cls(file.name, data, Folder(file.parent.resolve(), is_index))

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def is_yaml(self) -> bool:
        return self.suffix in (".yaml", ".yml")

    def rows(self, columns: Columns, find: documents.RowsIn) -> Iterator[FileRow]:
        if self.suffix in _PICTURES:
            raise Refused("A screenshot or a document cannot be read. Please send the text.")
        if self.suffix not in SUFFIXES:
            suffixes = ", ".join(SUFFIXES)
            raise Refused(f"Only files that end in {suffixes} are read. Save the file as one.")
        if self.data and self.suffix == ".xlsx":
            yield from tables.read_workbook(self._sheets(), columns)
        elif not (text := self._text()):
            return
        elif is_table(self.name):
            yield from tables.read_delimited(text, columns)
        elif not self.is_yaml:
            yield from documents.json_rows(text, find, by_line=self.suffix != ".json")
        elif len(found := _load_yaml(text)) == 1:
            yield from find(found[0])
        else:
            rows = (row for document in found for row in find(document))
            yield from (r._replace(place=columns.noun, number=n) for n, r in enumerate(rows, 1))

    def document(self) -> object:
        if self.is_yaml:
            return next(iter(_load_yaml(self._text())), None)
        return documents.load_json(self._text())

    @contextmanager
    def archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                # zipfile gives no more than the size that a member declares, so the sum holds.
                if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                    raise Refused(TOO_LARGE)
                yield archive
        except Refused:
            raise
        except Exception:  # zipfile, zlib, zstd, XML and openpyxl each fail in their own way
            raise Refused(
                "The file is damaged, has a password, or is not what its name says. "
                "Copy or save it again, without a password."
            ) from None

    def all_text(self) -> str:
        """Whatever text the file holds, in no order, to look through for secrets."""
        if self.suffix in ARCHIVES:
            with self.archive() as archive:
                return b"\n".join(map(archive.read, archive.infolist())).decode(errors="replace")
        if self.data.startswith(_ZIP):
            return "\n".join(sheet.text() for sheet in self._sheets())
        text = decode(self.data)
        # A table doubles the quotes in a cell, which hides {"password": "..."} from the scrubber.
        return text.replace('""', '"') if is_table(self.name) else text

    def _sheets(self) -> list[tables.Sheet]:
        with self.archive() as archive:
            return tables.sheets(self.data, map(archive.read, archive.namelist()))

    def _text(self) -> str:
        """Without the end mark of DOS, and the code fence around a file copied from a chat."""
        if self.data.startswith(_ZIP):
            raise Refused("This is a workbook or an archive, not text. End its name in .xlsx.")
        text = decode(self.data).replace("\0", "").lstrip("\ufeff").removesuffix("\x1a")
        opening = re.match(r"\s*```\w*(?=\s)", text)
        if opening and text.rstrip().endswith("\n```"):
            text = text[opening.end() : text.rindex("```")]
        return "" if text.isspace() else text


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv", ".xlsx"))


def read_rows(
    rows: Iterable[FileRow], columns: Columns, read: Callable[[FileRow], tuple[Entry, int]]
) -> tuple[list[Entry], Problems]:
    """What `read` makes of each row, within a file's limits. It gives an entry and its size."""
    entries, problems, total = [], Problems(), 0
    try:
        for count, row in enumerate(rows, 1):
            if count > MAX_CASES:
                raise Refused(TOO_MANY)
            with problems.noting(row):
                if row.fault:
                    raise BadRow(row.fault)
                entry, size = read(row)
                entries.append(entry)
                # Aliases, shared strings and references can repeat one text any number of times.
                if (total := total + size) > MAX_FILE_BYTES:
                    raise Refused(TOO_LARGE)
    except RecursionError:
        raise Refused("The file is nested more than can be read. Give a plain list.") from None
    if not (entries or problems.causes):
        parts = " and its ".join(columns.required)
        raise Refused(f"The file holds no {columns.noun}s. Add a row for each, with its {parts}.")
    columns.require_found()
    return entries, problems


def _load_yaml(text: str) -> list[object]:
    from trial.files.yaml_text import load_yaml  # slow to load, and most commands need none

    return load_yaml(clean(text))  # YAML forbids the colour codes of a pasted log


def _index_of(folder: Path) -> Path:
    files = [
        file
        for file in folder.iterdir()
        # Excel keeps a ~$ file beside a workbook that is open.
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith((".", "~$"))
        and file.is_file()
    ]
    for name in _INDEX_NAMES:
        if named := [file for file in files if file.stem.lower() == name]:
            files = named
            break
    if len(files) != 1:
        raise Refused(
            f"The folder has {'more than one possible' if files else 'no'} index. Give it one "
            "file named index.csv, with the columns `file`, `outcome` and `bucket`."
        )
    if not files[0].resolve().is_relative_to(folder.resolve()):
        raise Refused("The index is a link that leads out of the folder. Copy the file into it.")
    return files[0]

"""From a path or a sent file to rows, by way of the reader that its suffix calls for."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from trial.errors import Refused
from trial.files.columns import Columns
from trial.files.delimited import read_delimited
from trial.files.json_text import JsonLines, json_lines, load_json
from trial.files.records import MAX_FILE_BYTES, SUFFIXES, TOO_LARGE, Row
from trial.files.references import Folder
from trial.text import clean, decode

_INDEX_NAMES = ("index", "cases", "manifest", "promptfooconfig")
_ZIP = b"PK\x03\x04"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".bmp", ".pdf")


@dataclass(frozen=True)
class Source:
    """A file to read. One that was sent to the bot has no folder, so it never reaches the disk."""

    name: str
    data: bytes = field(repr=False)
    folder: Folder = field(default_factory=Folder)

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
    def is_zip(self) -> bool:
        return self.data.startswith(_ZIP)

    def rows(self, columns: Columns, rows_in: Callable[[object], Iterable[Row]]) -> Iterable[Row]:
        """`rows_in` finds the rows in one document of JSON or YAML."""
        self._check()
        if self.data and self.suffix == ".xlsx":
            from trial.files.workbook import read_workbook

            return read_workbook(self.data, columns)
        if not (text := self._text()):
            return []
        if self.suffix in (".csv", ".tsv"):
            return read_delimited(text, columns)
        try:
            documents = self.documents(text)
        except JsonLines:
            return json_lines(text)
        if len(documents) == 1:
            return rows_in(documents[0])
        rows = (row for document in documents for row in rows_in(document))
        return (replace(row, place=columns.noun, number=n) for n, row in enumerate(rows, 1))

    def documents(self, text: str | None = None) -> Sequence[object]:
        text = text or self._text()
        if self.suffix not in (".yaml", ".yml"):
            return [load_json(text, by_line=self.suffix != ".json")]
        from trial.files.yaml_text import load_yaml

        return load_yaml(clean(text))  # YAML forbids the colour codes of a pasted log

    def all_text(self) -> str:
        """Whatever text the file holds, in no order, to look through for secrets."""
        if self.is_zip:
            from trial.files.workbook import all_text

            return all_text(self.data)
        text = decode(self.data)
        # A table doubles the quotes in a cell, which hides {"password": "..."} from the scrubber.
        return text.replace('""', '"') if self.suffix in (".csv", ".tsv") else text

    def _text(self) -> str:
        """Without the end mark of DOS, and the code fence around a file copied from a chat."""
        if self.is_zip:
            raise Refused(
                f"This is a workbook or an archive, not {self.suffix}. End its name in .xlsx."
            )
        text = decode(self.data).replace("\0", "").lstrip("\ufeff").removesuffix("\x1a")
        opening = re.match(r"\s*```\w*(?=\s)", text)
        if opening and text.rstrip().endswith("\n```"):
            text = text[opening.end() : text.rindex("```")]
        return "" if text.isspace() else text

    def _check(self) -> None:
        if self.suffix in _PICTURES:
            raise Refused(
                "A screenshot or a document cannot be read. Please send the text instead."
            )
        if self.suffix not in SUFFIXES:
            raise Refused(
                f"Only files that end in {', '.join(SUFFIXES)} are read. "
                "Save the file as one of these."
            )
        if len(self.data) > MAX_FILE_BYTES:
            raise Refused(TOO_LARGE)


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

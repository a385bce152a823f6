"""Which column of a file gives which part of a case or an answer, and which give none."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from trial import words
from trial.files.rows import FileRefused, FileRow, Unreadable, as_object, is_blank

CHOSEN = -1  # the rank of a column that a person named
CHOOSABLE = ("input", "outcome", "title", "case", "answer")

_LONGEST_NAME = 80
_MOST_NAMES = 30
_CONTINUED = re.compile(r"(.+) \(continued \d+\)")  # the rest of a text too long for one cell
# Words and little else: a file without a header has a case in its first row, secrets included.
_NAME_LIKE = re.compile(r"(?!(?:.*\d){3})(?!.*[^\W_]{25})[\w ()\[\]./:#?&%'+-]{1,60}")


class Cell(NamedTuple):
    name: str
    value: object
    rank: int


class Columns:
    """The names that one kind of file gives to its parts. It notes what a reading used."""

    noun: str  # for one entry of a list
    ranks: Mapping[str, tuple[str, ...]]  # for each part, groups of names: the best group first
    required: tuple[str, ...]
    stand_ins: Mapping[str, str]  # parts that do for a required one

    def __init__(self, choices: Mapping[str, str]) -> None:
        self.chosen = {part: name for part, name in choices.items() if part in CHOOSABLE}
        if "bucket_column" in choices:  # the choice `bucket` is one bucket for all rows
            self.chosen["bucket"] = choices["bucket_column"]
        self._chosen_parts = {_folded(name): part for part, name in self.chosen.items()}
        self._parts = {
            name: (part, rank)
            for part, groups in self.ranks.items()
            for rank, names in enumerate(groups)
            for name in names.split()
        }
        # Dicts serve as sets that keep the file's order.
        self.used: dict[str, dict[str, None]] = {}
        self._seen: dict[str, None] = {}
        self._own: dict[str, None] = {}
        self.notes: dict[str, None] = {}  # what else there is to say of how the file was read

    def bucket_named(self, name: str) -> str | None:
        """The bucket that a sheet or a list is named after."""
        return None

    def lookup(self, name: str) -> tuple[str, int] | None:
        """The part that a name stands for, and the name's rank."""
        if self.chosen and (part := self._chosen_parts.get(_folded(name))):
            return part, CHOSEN
        plain = plain_name(name)
        found = self._parts.get(plain) or self._parts.get(plain.removesuffix("s"))
        return None if found and found[0] in self.chosen else found

    def parts_named(self, names: Iterable[str]) -> set[str]:
        parts: set[str] = set()
        for name in names:
            if found := self.lookup(name):
                parts.add(self.stand_ins.get(found[0], found[0]))
            parts.update(part for part, path in self.chosen.items() if _key_in(name, path))
        return parts

    def missing(self, names: Iterable[str]) -> list[str]:
        found = self.parts_named(names)
        return [part for part in self.required if part not in found]

    def is_header(self, names: Iterable[str]) -> bool:
        return not self.missing(names)

    def pick(self, row: FileRow) -> dict[str, Cell]:
        """For each part, the best of a row's columns."""
        best: dict[str, Cell] = {}
        for name, value in self._whole_values(row):
            found = self.lookup(name)
            usual = self._parts.get(plain_name(name), ("", 0))
            # An id that is chosen as the title, say, still names its case.
            for part, rank in filter(None, {found, usual if usual[0] == "id" else None}):
                cell = Cell(row.origins.get(name, name), value, rank)
                best[part] = _better(best[part], cell) if part in best else cell
        return best

    def note(self, row: FileRow, used: Mapping[str, Cell]) -> None:
        self.see(row.origins.get(name, name) for name, _ in row.pairs)
        if not row.origins:
            self._own.update(dict.fromkeys(name for name, _ in row.pairs))
        for part, cell in used.items():
            self.used.setdefault(part, {})[cell.name] = None

    def require_found(self) -> None:
        """A part that no row has is a column to choose, not a fault of each row."""
        found = {*self.used, *map(self.stand_ins.get, self.used)}
        wanted = dict.fromkeys([*self.required, *self.chosen])
        if (self.used or self._own) and (missing := [p for p in wanted if p not in found]):
            raise no_column(missing, self.offered)

    def see(self, names: Iterable[str]) -> None:
        """Names that the file holds. They count as ignored unless some row uses them."""
        self._seen.update(dict.fromkeys(names))

    @property
    def offered(self) -> list[str]:
        """The columns that a person can choose among."""
        return [name for name in self._own if not _CONTINUED.fullmatch(name)]

    @property
    def ignored(self) -> list[str]:
        used = {name for names in self.used.values() for name in names}
        used |= {name.partition(".")[0] for name in used}
        return [name for name in self._seen if name not in used and not _CONTINUED.fullmatch(name)]

    def in_words(self) -> str:
        """How the file was read. Scrub it."""
        used = []
        for part in dict.fromkeys([*self.required, *self.used]):
            found = list(self.used.get(part, ()))
            if found and part != "escaped":
                used.append(part if found == [part] else f"{part} from {column_names(found)}")
        ignored = column_names(self.ignored) or "none"
        lines = [f"Columns used: {'; '.join(used)}.", f"Ignored: {ignored}."] if used else []
        return "\n".join([*lines, *self.notes])

    def _whole_values(self, row: FileRow) -> list[tuple[str, object]]:
        """With texts that go on in further cells put together, and chosen keys taken out."""
        pairs: list[tuple[str, object]] = []
        places: dict[str, int] = {}
        for name, value in row.pairs:
            if (piece := _CONTINUED.fullmatch(name)) and piece[1] in places:
                place = places[piece[1]]
                pairs[place] = (piece[1], _joined(pairs[place][1], value, ""))
                continue
            places[name] = len(pairs)
            pairs.append((name, value))
            for path in self.chosen.values():
                if key := _key_in(name, path):
                    pairs.append((path, (as_object(value) or {}).get(key)))
        return pairs


def no_column(missing: Sequence[str], names: Iterable[str], where: str = "The file") -> FileRefused:
    names = list(dict.fromkeys(name.strip() for name in names if is_name_like(name)))
    cause = f"has no column for the {' or the '.join(missing)}."
    if not names:
        first_row = " and ".join(missing)
        cause = f"has no header row near its top. Add a row that names the columns {first_row}."
    return FileRefused(f"{where} {cause}", missing if names else [], names)


def _better(held: Cell, new: Cell) -> Cell:
    if new.rank != held.rank:
        return min(held, new, key=lambda cell: cell.rank)
    if is_blank(held.value):
        return held if is_blank(new.value) else new
    if is_blank(new.value) or new.value == held.value:
        return held
    if new.rank == CHOSEN:  # Jira gives each comment a column, and all the same name
        return held._replace(value=_joined(held.value, new.value, "\n\n"))
    both = f"`{plain_name(held.name)}` and `{plain_name(new.name)}`"
    return held._replace(value=Unreadable(f"is given twice, as {both}. Rename or remove one."))


def _joined(first: object, second: object, between: str) -> object:
    if isinstance(first, Unreadable) or second is None:
        return first
    return f"{first or ''}{between}{second}" if isinstance(second, str) else second


def _key_in(column: str, path: str) -> str:
    """`answer`, for the column `expected` and the path `expected.answer`."""
    outer, _, key = path.partition(".")
    return key if key and _folded(outer) == _folded(column) else ""


def column_names(found: Sequence[str]) -> str:
    """Scrub it. A name that is more than words is only counted: it may be some case's text."""
    shown = [f"“{name}”" for name in found if is_name_like(name)][:_MOST_NAMES]
    if more := len(found) - len(shown):
        shown.append(f"{more:,} more" if shown else words.count(more, "column"))
    return words.listing(shown, _MOST_NAMES + 1)


def is_name_like(name: str) -> bool:
    """Whether a column's name is safe to repeat to a person."""
    return bool(_NAME_LIKE.fullmatch(name.strip()[: _LONGEST_NAME + 1]))


def plain_name(name: str) -> str:
    """Make one name of `Known outcome (required)` and `known_outcome`."""
    return _plain(name) if len(name) <= _LONGEST_NAME else ""


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold())


def _folded(name: str) -> str:
    """Unlike `plain_name`, it keeps `Field (cause)` and `Field (steps)` apart."""
    return re.sub(r"[\W_]", "", name[: 2 * _LONGEST_NAME].casefold())

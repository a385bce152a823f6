"""The rows that hold a secret, in every table: finding them, whose they are, and rewriting them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Table, tuple_
from sqlmodel import Session, SQLModel

from db.tables.cases import Case, StoredText
from db.tables.secrets import is_structural_name, worded_columns
from db.tables.trials import Trial, TrialCase
from trial.secrets.spellings import Secret, without, without_markup

Rewrite = Callable[[str, bool], str]  # takes a text and whether it is HTML
Search = Callable[[str], list[Secret]]  # gives the secrets that a text holds

# What only one person has seen so far, and the column that names them.
_PRIVATE_TO = {
    "draft": "user_id",
    "deal": "user_id",
    "outgoing": "chat_id",
}
_CASE_TABLES = ("team_case", "trial_case")
_CASE_TEXTS = ("input_id", "outcome_id")
_ROWS_AT_ONCE = 50


class Derived(NamedTuple):
    """What the packages above this one work out from a text, and must work out again."""

    describe: Callable[[Case], None]
    digest: Callable[[str], str]
    forget: Callable[[Session, str], object]  # the usher's terms


class Held(NamedTuple):
    secret: Secret
    line: str  # the first that holds it, as it would read afterwards
    excerpt: str  # the same, but short


@dataclass(frozen=True)
class Place:
    """One row that holds a secret."""

    table: Table
    key: dict[str, Any]
    held: list[Held]
    private_to: int | None
    case_id: int | None = None
    copy_id: int | None = None  # the case as a trial holds it
    trial_id: int | None = None

    @property
    def is_result(self) -> bool:
        """An answer, or something said about one."""
        return self.copy_id is not None and self.table.name != "trial_case"

    @property
    def is_unsent(self) -> bool:
        return self.table.name == "outgoing"

    @property
    def excerpt(self) -> str:
        return self.held[0].excerpt

    def cleared(self, text: str, markup: bool = False) -> str:
        return without((each.secret for each in self.held), text, markup)

    def is_private_to(self, user_id: int | None) -> bool:
        return user_id is not None and self.private_to == user_id


def find(session: Session, search: Search) -> Iterator[Place]:
    """One pass over every row, however many secrets are searched for."""
    columns = worded_columns()
    # Cases share their texts, so a text is read once and counted with each case that has it.
    shared = SQLModel.metadata.tables[StoredText.__tablename__]
    names = columns.pop(shared)
    in_texts = {row["id"]: _held(shared, row, names, search) for row in _every_row(session, shared)}
    for table, names in columns.items():
        for row in _every_row(session, table):
            texts = _CASE_TEXTS if table.name in _CASE_TABLES else ()
            held = [each for name in texts for each in in_texts.get(row[name], ())]
            if held := [*held, *_held(table, row, names, search)]:
                yield Place(
                    table=table,
                    key={column.name: row[column.name] for column in table.primary_key},
                    held=held,
                    private_to=row.get(_PRIVATE_TO.get(table.name, "")),
                    **_belonging(session, table, row),
                )


def rewrite(
    session: Session, places: Iterable[Place], derived: Derived, noted: Set[int] = frozenset()
) -> set[int]:
    """Take out of each place what it holds. Gives the trials that changed.

    Each counts one more redaction, unless an earlier part of the same one has `noted` it.
    """
    session.flush()
    columns, trial_ids, copy_ids = worded_columns(), set(), set()
    for place in places:
        _rewrite_row(session, place, columns[place.table])
        session.expire_all()
        if place.table.name in _CASE_TABLES:
            _rewrite_case(session, place, derived)
        trial_ids.add(place.trial_id)
        copy_ids.add(place.copy_id)
    # Calls that are out at this moment compare these counts, and are made again.
    for copy_id in filter(None, copy_ids):
        session.get_one(TrialCase, copy_id).revision += 1
    for trial_id in filter(None, trial_ids - noted):
        session.get_one(Trial, trial_id).redactions += 1
    return set(filter(None, trial_ids))


def _rewrite_row(session: Session, place: Place, names: list[str]) -> None:
    table, connection = place.table, session.connection()
    if found := connection.execute(table.select().filter_by(**place.key)).mappings().first():
        row = dict(found)
        new = {name: _rewritten(table.name, row, name, place.cleared) for name in names}
        if changes := {name: value for name, value in new.items() if value != row[name]}:
            connection.execute(table.update().filter_by(**place.key).values(changes))


def _rewrite_case(session: Session, place: Place, derived: Derived) -> None:
    is_copy = place.copy_id is not None
    case = session.get(TrialCase, place.copy_id) if is_copy else session.get(Case, place.case_id)
    if case is None:  # deleted since it was found
        return
    case.input, case.outcome = place.cleared(case.input), place.cleared(case.outcome)
    if isinstance(case, Case):
        derived.describe(case)
    else:
        case.digest = derived.digest(case.input)
    session.flush()


def _held(table: Table, row: Mapping[str, Any], names: list[str], search: Search) -> list[Held]:
    held: list[Held] = []

    def note(text: str, markup: bool) -> str:
        shown = without_markup(text) if markup else text
        held.extend(Held(secret, *secret.first_place(shown)) for secret in search(shown))
        return text

    for name in names:
        _rewritten(table.name, row, name, note)
    return held


def _every_row(session: Session, table: Table) -> Iterator[Mapping[str, Any]]:
    """A few at a time, since one row may hold megabytes."""
    keys = list(table.primary_key)
    page = table.select().order_by(*keys).limit(_ROWS_AT_ONCE)
    batch = session.connection().execute(page).mappings().all()
    while batch:
        yield from map(dict, batch)
        last = tuple(batch[-1][key.name] for key in keys)
        batch = session.connection().execute(page.where(tuple_(*keys) > last)).mappings().all()


def _belonging(session: Session, table: Table, row: Mapping[str, Any]) -> dict[str, int]:
    """Follows foreign keys until one leads to a case."""
    if table.name == "team_case":
        return {"case_id": row["id"]}
    if table.name == "trial_case":
        return {"case_id": row["case_id"], "copy_id": row["id"], "trial_id": row["trial_id"]}
    for link in table.foreign_keys:
        target, value = link.column.table, row[link.parent.name]
        if value is not None and target is not table:
            query = target.select().where(link.column == value)
            parent = session.connection().execute(query).mappings().first()
            if parent and (found := _belonging(session, target, dict(parent))):
                return found
    return {}


def _rewritten(table: str, row: Mapping[str, Any], name: str, rewrite: Rewrite) -> Any:
    value = row[name]
    match table, name:
        case "outgoing", "text":
            return rewrite(value, True)
        case "outgoing", "buttons":  # only the label is words; the rest says what a tap does
            return [[[rewrite(label, False), *rest] for label, *rest in keys] for keys in value]
        case _, "steps":  # here an "action" is an agent's own command
            return [{key: _in_json(part, rewrite) for key, part in step.items()} for step in value]
        case "usher_signal", "ref" if row["source"] != "outside":  # the watcher's own pointer
            return value
    if isinstance(value, bytes):
        is_page = (row.get("file_name") or "").endswith(".html")
        try:
            return rewrite(value.decode(), is_page).encode()
        except UnicodeDecodeError:  # a picture
            return value
    return _in_json(value, rewrite)


def _in_json(value: Any, rewrite: Rewrite) -> Any:
    match value:
        case str():
            return rewrite(value, False)
        case list():
            return [_in_json(item, rewrite) for item in value]
        case dict():
            return {
                key: item if is_structural_name(key) else _in_json(item, rewrite)
                for key, item in value.items()
            }
    return value

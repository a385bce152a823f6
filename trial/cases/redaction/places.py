"""The rows that hold a text, in every table, and whose they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Table, tuple_
from sqlmodel import Session, SQLModel, select

from db.tables.case_texts import StoredText
from db.tables.cases import Case
from db.tables.structure import worded_columns
from db.tables.trials import TrialCase
from trial.cases import store
from trial.cases.redaction import rows
from trial.cases.redaction.matching import Secret
from trial.secrets.placeholders import REDACTED

# What only one person has seen so far, and the column that names them.
_PRIVATE_TO = {
    "draft": "user_id",
    "answer_draft": "user_id",
    "stored_update": "user_id",
    "outgoing": "chat_id",
}
_CASE_TABLES = ("team_case", "trial_case")
_CASE_TEXTS = ("input_id", "outcome_id")
_ROWS_AT_ONCE = 20
_AROUND = 24


class Belonging(NamedTuple):
    case_id: int | None = None
    copy_id: int | None = None  # the case as a trial holds it
    trial_id: int | None = None


class _Found(NamedTuple):
    spellings: list[str]
    excerpt: str


@dataclass(frozen=True)
class Place:
    """One row that holds the text."""

    table: Table
    key: dict[str, Any]
    spellings: list[str]
    excerpt: str  # as it would read afterwards
    private_to: int | None
    case_id: int | None
    copy_id: int | None
    trial_id: int | None

    @property
    def is_result(self) -> bool:
        """An answer, or something said about one."""
        return self.copy_id is not None and self.table.name != "trial_case"

    @property
    def is_unsent(self) -> bool:
        return self.table.name == "outgoing"

    def is_private_to(self, user_id: int | None) -> bool:
        return user_id is not None and self.private_to == user_id


def is_locked(session: Session, case_id: int) -> bool:
    copies = select(TrialCase.id).where(TrialCase.case_id == case_id)
    return session.exec(copies.limit(1)).first() is not None


def find(session: Session, secret: Secret) -> Iterator[Place]:
    columns = worded_columns()
    # Cases share their texts, so a text is read once and counted with each case that has it.
    shared = SQLModel.metadata.tables[StoredText.__tablename__]
    names = columns.pop(shared)
    in_texts = {
        row["id"]: _found_in(shared, row, names, secret) for row in _every_row(session, shared)
    }
    for table, names in columns.items():
        for row in _every_row(session, table):
            texts = _CASE_TEXTS if table.name in _CASE_TABLES else ()
            looks = [in_texts.get(row[name]) for name in texts]
            if found := list(filter(None, [*looks, _found_in(table, row, names, secret)])):
                yield Place(
                    table=table,
                    key={column.name: row[column.name] for column in table.primary_key},
                    spellings=[spelling for each in found for spelling in each.spellings],
                    excerpt=found[0].excerpt,
                    private_to=row.get(_PRIVATE_TO.get(table.name, "")),
                    **_belonging(session, table, row)._asdict(),
                )


def rewrite(session: Session, found: Sequence[Place], secret: Secret) -> None:
    session.flush()
    connection, columns = session.connection(), worded_columns()
    for place in found:
        table = place.table
        row = connection.execute(table.select().filter_by(**place.key)).mappings().first()
        if row and (values := rows.redacted(table.name, dict(row), columns[table], secret)):
            connection.execute(table.update().filter_by(**place.key).values(values))
    session.expire_all()
    for place in found:
        if place.table.name == "team_case":
            case = session.get_one(Case, place.case_id)
            case.former_digest = case.former_digest or case.digest
            _rewrite_texts(case, secret)
            store.describe(case)
        elif place.table.name == "trial_case":
            copy = session.get_one(TrialCase, place.copy_id)
            _rewrite_texts(copy, secret)
            copy.digest = store.digest(copy.input)
    session.flush()


def _rewrite_texts(case: Case | TrialCase, secret: Secret) -> None:
    case.input, case.outcome = secret.removed_from(case.input), secret.removed_from(case.outcome)


def _found_in(
    table: Table, row: Mapping[str, Any], names: list[str], secret: Secret
) -> _Found | None:
    if spellings := rows.spellings_in(table.name, row, names, secret):
        return _Found(spellings, _excerpt(row, rows.redacted(table.name, row, names, secret)))
    return None


def _every_row(session: Session, table: Table) -> Iterator[Mapping[str, Any]]:
    """A few at a time, since one row may hold megabytes."""
    keys = list(table.primary_key)
    page = table.select().order_by(*keys).limit(_ROWS_AT_ONCE)
    batch = session.connection().execute(page).mappings().all()
    while batch:
        yield from map(dict, batch)
        last = tuple(batch[-1][key.name] for key in keys)
        batch = session.connection().execute(page.where(tuple_(*keys) > last)).mappings().all()


def _belonging(session: Session, table: Table, row: Mapping[str, Any]) -> Belonging:
    """Follows foreign keys until one leads to a case."""
    if table.name == "team_case":
        return Belonging(row["id"])
    if table.name == "trial_case":
        return Belonging(row["case_id"], row["id"], row["trial_id"])
    for link in table.foreign_keys:
        target, value = link.column.table, row[link.parent.name]
        if value is not None and target is not table:
            query = target.select().where(link.column == value)
            parent = session.connection().execute(query).mappings().one()
            if (found := _belonging(session, target, dict(parent))).case_id is not None:
                return found
    return Belonging()


def _excerpt(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    for name, new in after.items():
        if isinstance(new, str):
            pairs = enumerate(zip(before[name], new, strict=False))
            first_change = next((index for index, (old, now) in pairs if old != now), len(new))
            start = new.rfind(REDACTED, 0, first_change + len(REDACTED))
            return " ".join(new[max(0, start - _AROUND) : start + len(REDACTED) + _AROUND].split())
    return ""

"""The team's cases. All text is scrubbed before it gets here.

A case's input and outcome are stored once, however many trials hold the case. A stored text never
changes. Setting `case.input` points that case alone at another text, so a locked trial keeps what
it locked.
"""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import date as Date
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import JSON, ScalarSelect, delete, event, inspect
from sqlalchemy.orm import Session
from sqlmodel import Field, Relationship, SQLModel, col, select

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id

_TEXTS = {"input_text": "input_id", "outcome_text": "outcome_id"}
_BATCH = 1000  # values in one statement


class StoredText(Row, table=True):
    __tablename__ = "case_text"

    text_hash: str = Field(unique=True)
    text: str

    @classmethod
    def of(cls, text: str) -> "StoredText":
        return cls(text_hash=hashlib.sha256(text.encode()).hexdigest(), text=text)


class CaseFields(Row):
    """What a team's case and a trial's case share. The two texts load when they are first read."""

    bucket: str
    title: str
    date: Date
    digest: str = Field(index=True)  # of the input: finds duplicates, pairs cases across trials
    input_id: int = Field(default=None, foreign_key="case_text.id", index=True)
    outcome_id: int = Field(default=None, foreign_key="case_text.id", index=True)
    repo: str | None = None  # a name in the settings, never a path
    commit: str | None = None
    fix_commit: str | None = None

    if TYPE_CHECKING:  # each table declares them, with `text_behind`
        input_text: StoredText
        outcome_text: StoredText

    def __init__(self, **fields: Any) -> None:
        texts = {name: fields.pop(name) for name in ("input", "outcome") if name in fields}
        super().__init__(**fields)
        for name, text in texts.items():
            setattr(self, name, text)

    @property
    def input(self) -> str:
        return self.input_text.text

    @input.setter
    def input(self, text: str) -> None:
        self.input_text = StoredText.of(text)

    @property
    def outcome(self) -> str:
        return self.outcome_text.text

    @outcome.setter
    def outcome(self, text: str) -> None:
        self.outcome_text = StoredText.of(text)


def text_behind(column: str) -> Any:
    """Declares `input_text` or `outcome_text` on a table of cases."""
    return Relationship(sa_relationship_kwargs={"foreign_keys": column})


class Case(CaseFields, table=True):
    __tablename__ = "team_case"
    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("sketch", "former_digests")

    ref: str | None = None  # the `id` that a case file gave it
    submitted_by: int | None = telegram_id(default=None)
    # Of each input that it had before an edit or a redaction, with spaces between them. They keep
    # an old file from adding it again.
    former_digests: str = ""
    gives_away: bool = False  # the outcome stands in the input
    sketch: bytes = b""  # finds cases that are nearly the same

    input_text: StoredText = text_behind("Case.input_id")
    outcome_text: StoredText = text_behind("Case.outcome_id")


class SentFile(Row, table=True):
    """What the buttons under an import need. The file itself stays with Telegram."""

    __tablename__ = "sent_file"
    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("file_id", "tool", "added")

    user_id: int = telegram_id()
    file_id: str
    name: str
    sent_at: datetime
    trial_id: int | None = None  # with `tool`, whose answers it holds; None for cases
    tool: str | None = None
    names: list[str] = Field(default_factory=list, sa_type=JSON)  # the columns to choose from
    choices: dict[str, str] = Field(default_factory=dict, sa_type=JSON)  # named like the flags
    # For each case that came of it: its number, and its version at that time.
    added: list[list[int]] = Field(default_factory=list, sa_type=JSON)


def text_of(text_id: Any) -> ScalarSelect[str]:
    """For use in a query, as in `text_of(Case.input_id).contains(word)`."""
    return select(StoredText.text).where(StoredText.id == text_id).scalar_subquery()


@event.listens_for(Session, "before_flush")
def _share_texts(session: Session, *_: object) -> None:
    """Point cases at texts that are stored already, and note which texts they let go of."""
    cases = _cases_among([*session.new, *session.dirty])
    new = [row for row in session.new if isinstance(row, StoredText)]
    if new:
        by_hash = {row.text_hash: row for row in (*new, *_stored_like(session, new))}
        for case in cases:
            for name in _TEXTS:
                for given in inspect(case, raiseerr=True).attrs[name].history.added or ():
                    setattr(case, name, by_hash.get(given.text_hash, given))
    for case in (*cases, *_cases_among(session.deleted)):
        if case not in session.new:
            session.info.setdefault("let_go", set()).update((case.input_id, case.outcome_id))
    if new:
        wanted = {id(vars(case).get(name)) for case in cases for name in _TEXTS}
        for row in new:
            if id(row) not in wanted:
                session.expunge(row)


@event.listens_for(Session, "after_flush_postexec")
def _delete_unused_texts(session: Session, *_: object) -> None:
    """A text goes with its last case, so that a deleted or redacted one does not linger."""
    let_go = list(session.info.pop("let_go", ()))
    if not let_go:
        return
    unused = [
        ~select(key.parent).where(key.parent == StoredText.id).exists()
        for table in SQLModel.metadata.tables.values()
        for key in table.foreign_keys
        if key.column.table.name == StoredText.__tablename__
    ]
    for ids in _batches(let_go):
        session.connection().execute(delete(StoredText).where(col(StoredText.id).in_(ids), *unused))


def _cases_among(rows: Any) -> list[Any]:
    return [row for row in rows if isinstance(row, CaseFields)]


def _stored_like(session: Session, texts: Sequence[StoredText]) -> Iterator[StoredText]:
    for hashes in _batches([text.text_hash for text in texts]):
        yield from session.scalars(select(StoredText).where(col(StoredText.text_hash).in_(hashes)))


def _batches(values: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (values[start : start + _BATCH] for start in range(0, len(values), _BATCH))

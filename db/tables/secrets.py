"""The deployment's memory of secrets, and which columns hold people's or tools' words.

Those are all text columns that are not named here, so redaction reaches a new table without anyone
thinking of it. A column is structural when code compares or parses it. A table may name more in
`__structural__`.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Column, LargeBinary, String, Table, TypeDecorator
from sqlmodel import Field, SQLModel
from sqlmodel.main import default_registry

from db.tables.base import NEVER_REUSE_IDS, Row, telegram_id

# In any table, and as a key inside JSON.
_NAMES = {
    *("state", "kind", "step", "action", "origin", "source", "bucket", "tool", "repo", "command"),
    *("key", "token", "digest", "worker", "commit", "data", "album", "scope", "optional"),
}
_ENDINGS = ("_id", "_digest", "_hash", "_commit")


def is_structural_name(name: str) -> bool:
    return name in _NAMES or name.endswith(_ENDINGS)


def worded_columns() -> dict[Table, list[str]]:
    """Each table that holds anybody's words, with the names of those columns."""
    declared = {
        mapper.local_table: getattr(mapper.class_, "__structural__", ())
        for mapper in default_registry.mappers
    }
    worded = {}
    for table in SQLModel.metadata.sorted_tables:
        structural = declared.get(table, ())
        names = [
            column.name
            for column in table.columns
            if _can_hold_text(column)
            and column.name not in structural
            and not is_structural_name(column.name)
        ]
        if names:
            worded[table] = names
    return worded


def _can_hold_text(column: Column[Any]) -> bool:
    stored = column.type.impl if isinstance(column.type, TypeDecorator) else column.type
    return isinstance(stored, String | JSON | LargeBinary)


class KnownSecret(Row, table=True):
    """A secret that was recognised or redacted. Without the key, a row confirms no guess."""

    __tablename__ = "known_secret"
    __table_args__ = NEVER_REUSE_IDS  # each process reads on from the last id that it saw
    __structural__ = ("opening", "placeholder", "home")

    digest: str  # keyed
    opening: str  # of its first characters, also keyed: picks the places that are worth a hash
    length: int
    placeholder: str  # the first that it was given
    everywhere: bool  # else it may be an ordinary name, and goes only from the texts of its case
    home: str = ""  # how that case is known: by its number, or by the line where the secret stood
    by_token: bool = False  # keyed by the Telegram token, as format 0002 did
    sweep_at: datetime | None = Field(default=None, index=True)  # when to search the stored rows


class SecretKey(Row, table=True):
    """One row, which tells the deployment's key from any other. It does not hold the key."""

    __tablename__ = "secret_key"
    __structural__ = ("proof", "token_key")

    proof: str
    token_key: str | None = None  # the key of the `by_token` hashes, encrypted


class RedactionRequest(Row, table=True):
    __tablename__ = "redaction_request"
    __table_args__ = NEVER_REUSE_IDS
    __structural__ = ("text",)  # a redaction of the same text empties it

    user_id: int = telegram_id()
    case_id: int | None  # None for every case
    text: str  # which other rows hold too, or else empty
    asked_at: datetime
    with_owners: bool = False  # the member has done their part, and the owners were asked

"""What the tables share."""

from typing import Any

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

# Named constraints can be changed by a later migration on SQLite too.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}

# SQLite would hand a deleted row's id to the next row, and an old button would hit it.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}

GENERAL_TOPIC = 1


class Row(SQLModel):
    """A table with a serial id, which is set once the row is flushed."""

    id: int = Field(default=None, primary_key=True)


def telegram_id(**options: Any) -> Any:
    """Telegram's ids take up to 52 bits; PostgreSQL's plain integer has 32."""
    return Field(sa_type=BigInteger, **options)

"""Format 0003: one memory of secrets for the deployment, in place of one in each row."""

import re

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import UTCDateTime

_HOLDERS = ("team_case", "candidate", "draft", "deal", "exchange", "storedupdate")
_ENTRY = re.compile(r"(\w+):(\d+):(\w+):(\[(?!EMAIL)\S+)")


def upgrade() -> None:
    known = op.create_table(
        "known_secret",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("opening", sa.String(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("placeholder", sa.String(), nullable=False),
        sa.Column("everywhere", sa.Boolean(), nullable=False),
        sa.Column("home", sa.String(), nullable=False),
        sa.Column("by_token", sa.Boolean(), nullable=False),
        sa.Column("sweep_at", UTCDateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_known_secret")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_known_secret_sweep_at"), "known_secret", ["sweep_at"])
    op.create_table(
        "secret_key",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("proof", sa.String(), nullable=False),
        sa.Column("token_key", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_secret_key")),
    )
    hashes = {
        digest: {"digest": digest, "opening": opening, "length": int(length), "placeholder": mark}
        for table in _HOLDERS
        for entries in op.get_bind().exec_driver_sql(f"SELECT carry FROM {table}").scalars()
        for opening, length, digest, mark in _ENTRY.findall(entries)
    }
    released = {"everywhere": True, "home": "", "by_token": True}
    op.bulk_insert(known, [row | released for row in hashes.values()])
    for table in ("team_case", "candidate"):
        op.drop_column(table, "carry")

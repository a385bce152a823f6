"""Format 0003: a case knows all its former inputs, and a sent file may hold answers."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString


def upgrade() -> None:
    op.add_column(
        "team_case", sa.Column("former_digests", AutoString(), nullable=False, server_default="")
    )
    op.execute("UPDATE team_case SET former_digests = coalesce(former_digest, '')")
    op.drop_index("ix_team_case_former_digest", "team_case")
    op.drop_column("team_case", "former_digest")

    # These rows only serve a day's buttons, and cannot tell Undo which cases were edited.
    op.execute("DELETE FROM sent_file")
    for column in ("bucket", "dates"):
        op.drop_column("sent_file", column)
    op.execute("ALTER TABLE sent_file RENAME COLUMN columns TO choices")
    op.add_column("sent_file", sa.Column("trial_id", sa.Integer()))
    op.add_column("sent_file", sa.Column("tool", AutoString()))

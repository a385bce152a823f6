"""Record agents' steps and checks, give a trial its kind, and keep one inbox and known secrets."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString

from db.migrations.format_0003 import gate, inbox, runs, secrets

revision = "0003"
down_revision = "0002"

_UNCLEAR = "1"


def upgrade() -> None:
    secrets.upgrade()  # first, since it reads the `carry` columns that the others drop
    gate.upgrade()
    _add_budget_and_withdrawals()
    runs.upgrade()
    _order_candidates_by_doubt()
    inbox.upgrade()
    _keep_what_was_corrected()
    _remember_former_inputs()


def _add_budget_and_withdrawals() -> None:
    op.add_column("trial", sa.Column("budget", sa.Float(), nullable=True))
    op.add_column("trial", sa.Column("withdrawn", sa.JSON(), nullable=False, server_default="{}"))


def _order_candidates_by_doubt() -> None:
    doubt = sa.Column("doubt", sa.Integer(), nullable=False, server_default=_UNCLEAR)
    op.add_column("candidate", doubt)


def _keep_what_was_corrected() -> None:
    for table, column in (("usher_event", "question"), ("candidate", "corrected_answer")):
        op.add_column(table, sa.Column(column, AutoString(), nullable=False, server_default=""))
    # A signal's terms are now read from its text. What a cut took off it is all that is stored.
    op.execute("UPDATE usher_signal SET weight = 0 WHERE context NOT LIKE '%…' AND outcome IS NULL")
    op.drop_column("usher_signal", "terms")


def _remember_former_inputs() -> None:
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

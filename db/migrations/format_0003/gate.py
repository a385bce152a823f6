"""Format 0003: a trial has a kind. Until now a gate or a calibration had a negative id."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString

_ABOVE_ALL_NUMBERS = 1_000_000_000


def upgrade() -> None:
    op.add_column("trial", sa.Column("kind", AutoString(), nullable=False, server_default="trial"))
    # A calibration calls no tool, so it alone has no cases of its own.
    op.execute(
        "UPDATE trial SET kind = CASE"
        " WHEN id IN (SELECT gate_id FROM watch_run) THEN 'watch'"
        " WHEN id IN (SELECT trial_id FROM trial_case) THEN 'gate'"
        " ELSE 'calibration' END WHERE id < 0"
    )
    op.execute("UPDATE pause SET told = true WHERE trial_id < 0")
    _move_negative_ids()


def _move_negative_ids() -> None:
    """Copy, repoint and delete, since PostgreSQL checks the foreign keys at each statement."""
    schema = sa.inspect(op.get_bind())
    others = ", ".join(c["name"] for c in schema.get_columns("trial") if c["name"] != "id")
    op.execute(
        f"INSERT INTO trial (id, {others})"
        f" SELECT {_ABOVE_ALL_NUMBERS} - id, {others} FROM trial WHERE id < 0"
    )
    for (_, table), keys in schema.get_multi_foreign_keys().items():
        for key in keys:
            if key["referred_table"] == "trial":
                (column,) = key["constrained_columns"]
                op.execute(
                    f"UPDATE {table} SET {column} = {_ABOVE_ALL_NUMBERS} - {column}"
                    f" WHERE {column} < 0"
                )
    op.execute("DELETE FROM trial WHERE id < 0")

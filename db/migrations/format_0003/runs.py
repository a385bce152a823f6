"""An agent's steps and patch, the check as a step of its own, and what each attempt used."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime


def upgrade() -> None:
    op.add_column("answer", _json("steps", "[]"))
    op.add_column("answer", sa.Column("patch", AutoString(), nullable=False, server_default=""))
    op.add_column("answer", sa.Column("check_result", AutoString()))
    op.add_column("answer", _json("check_tests", "{}"))
    for table in ("run", "assistant_mark"):
        for column in _new_usage():
            op.add_column(table, column)
        _list_served_models(table)
    for table in ("attempt", "assistant_attempt"):
        for column in _usage_and_steps():
            op.add_column(table, column)
    _create_checks()
    op.add_column("trial", sa.Column("spent", sa.Float(), nullable=False, server_default="0"))
    op.execute(
        "UPDATE trial SET spent = "
        "(SELECT COALESCE(SUM(cost), 0) FROM run WHERE run.trial_id = trial.id) + "
        "(SELECT COALESCE(SUM(cost), 0) FROM assistant_mark AS m WHERE m.trial_id = trial.id)"
    )


def _list_served_models(name: str) -> None:
    calls = sa.table(name, sa.column("served_model"), sa.column("served_models", sa.JSON()))
    served = calls.c.served_model
    for model in op.get_bind().scalars(sa.select(served).where(served != "").distinct()).all():
        op.get_bind().execute(calls.update().where(served == model).values(served_models=[model]))


def _create_checks() -> None:
    op.create_table(
        "answer_check",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("trial_id", sa.Integer(), sa.ForeignKey("trial.id"), nullable=False),
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("trial_case.id"), nullable=False),
        sa.Column("answer_id", sa.Integer(), sa.ForeignKey("answer.id"), nullable=False),
        sa.Column("tool", AutoString(), nullable=False),
        sa.Column("state", AutoString(), nullable=False),
        sa.Column("due_at", UTCDateTime()),
        sa.Column("worker", AutoString(), index=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("ended_at", UTCDateTime()),
        sa.Column("seconds", sa.Float()),
        sa.Column("error", AutoString()),
        sa.UniqueConstraint("answer_id", "tool"),
        sa.Index(None, "trial_id", "tool", "state", "due_at"),
    )
    op.create_table(
        "check_attempt",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column(
            "check_id", sa.Integer(), sa.ForeignKey("answer_check.id"), nullable=False, index=True
        ),
        sa.Column("at", UTCDateTime(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("result", AutoString(), nullable=False),
        sa.Column("detail", AutoString()),
        sa.Column("actions", AutoString(), nullable=False),
        sa.Column("cost", sa.Float()),
        *_usage_and_steps(),
    )
    op.create_table(
        "case_baseline",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("trial_case.id"), primary_key=True),
        sa.Column("baseline", sa.JSON(), nullable=False),
    )


def _usage_and_steps() -> list[sa.Column[Any]]:
    tokens = [sa.Column(name, sa.Integer()) for name in ("input_tokens", "output_tokens")]
    return [*tokens, *_new_usage(), _json("steps", "[]")]


def _new_usage() -> list[sa.Column[Any]]:
    return [
        _json("served_models", "[]"),
        sa.Column("cached_tokens", sa.Integer()),
        sa.Column("uncounted_calls", sa.Integer(), nullable=False, server_default="0"),
    ]


def _json(name: str, default: str) -> sa.Column[Any]:
    return sa.Column(name, sa.JSON(), nullable=False, server_default=default)

"""Format 0003: one open question for each person and chat, whatever it is about."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime


def upgrade() -> None:
    questions = op.create_table(
        "question",
        *_place(),
        sa.Column("data", AutoString(), nullable=False),
        sa.Column("token", AutoString(), nullable=False),
        sa.Column("has_offered", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "paste_end",
        *_place(),
        sa.Column("message_id", sa.BigInteger(), nullable=False),
        sa.Column("replied_id", sa.BigInteger()),
        sa.Column("at", UTCDateTime(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("best_break", AutoString(), nullable=False),
        sa.Column("album", AutoString()),
        sa.Column("goes_to", AutoString(), nullable=False),
    )
    op.bulk_insert(questions, _open_questions())
    op.drop_table("expectation")
    op.add_column("deal", sa.Column("parts", sa.JSON(), nullable=False, server_default="[]"))
    for table in ("sentmessage", "outgoing"):
        op.execute(f"UPDATE {table} SET on_reply = replace(on_reply, 'answer_more', 'answer')")
    for column in ("active", "remark_offered"):
        op.drop_column("draft", column)
    for table in ("draft", "deal", "exchange", "storedupdate"):
        op.drop_column(table, "carry")


def _place() -> list[sa.Column[Any]]:
    keys = ("user_id", "chat_id")
    return [
        *(sa.Column(key, sa.BigInteger(), primary_key=True, autoincrement=False) for key in keys),
        sa.Column("topic_id", sa.Integer(), nullable=False),
    ]


def _open_questions() -> list[dict[str, Any]]:
    """A later row wins, as the bot's question went before a draft until it ran out."""
    run = op.get_bind().execute
    deals = run(sa.text("SELECT user_id, id FROM deal WHERE state = 'open'"))
    rows = [(user, user, 1, f"answer:{number}", "") for user, number in deals]
    drafts = run(sa.text("SELECT user_id, chat_id, topic_id, id FROM draft WHERE active"))
    rows += [(user, chat, topic, f"draft:{number}", "") for user, chat, topic, number in drafts]
    expected = sa.text("SELECT user_id, data, token, expires_at FROM expectation")
    for user, data, token, expires_at in run(expected.columns(expires_at=UTCDateTime())):
        if expires_at > datetime.now(UTC):
            is_answer = data.startswith("answer:")  # it also named the run before
            rows.append(
                (user, user, 1, ":".join(data.split(":")[:2]) if is_answer else data, token)
            )
    names = ("user_id", "chat_id", "topic_id", "data", "token")
    newest = {row[:2]: dict(zip(names, row, strict=True)) for row in rows}
    return [row | {"has_offered": False} for row in newest.values()]

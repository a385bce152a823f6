"""Record agents' steps and checks, give a trial its kind, and keep one inbox and known secrets."""

import re
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

revision = "0003"
down_revision = "0002"

_UNCLEAR = "1"
_ABOVE_ALL_NUMBERS = 1_000_000_000
_HOLDERS = ("team_case", "candidate", "draft", "deal", "exchange", "storedupdate")
_ENTRY = re.compile(r"(\w+):(\d+):(\w+):(\[(?!EMAIL)\S+)")


def upgrade() -> None:
    _remember_secrets_in_one_place()
    _give_trials_a_kind()
    _add_budget_and_withdrawals()
    _record_steps_checks_and_usage()
    _order_candidates_by_doubt()
    _keep_one_question_a_chat()
    _keep_what_was_corrected()
    _remember_former_inputs()


def _remember_secrets_in_one_place() -> None:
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
    for table in _HOLDERS:
        op.drop_column(table, "carry")


def _give_trials_a_kind() -> None:
    """Until now a gate or a calibration had a negative id."""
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


def _record_steps_checks_and_usage() -> None:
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


def _keep_one_question_a_chat() -> None:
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

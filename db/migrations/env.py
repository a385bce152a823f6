"""Alembic's entry point. `db.schema` passes the connection; `alembic revision` makes its own."""

from alembic import context
from sqlmodel import SQLModel, create_engine

import db.tables  # noqa: F401  (fills the metadata)

connection = context.config.attributes.get("connection")
if connection is None:
    connection = create_engine(context.get_x_argument(as_dictionary=True)["url"]).connect()
context.configure(connection=connection, target_metadata=SQLModel.metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()

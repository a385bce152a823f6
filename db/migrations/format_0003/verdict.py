"""Format 0003: a trial's budget, and the tools that were withdrawn from it."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("trial", sa.Column("budget", sa.Float(), nullable=True))
    op.add_column("trial", sa.Column("withdrawn", sa.JSON(), nullable=False, server_default="{}"))

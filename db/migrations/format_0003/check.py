"""Format 0003: candidates are dealt by the doubt that they are bugs."""

import sqlalchemy as sa
from alembic import op

_UNCLEAR = "1"


def upgrade() -> None:
    doubt = sa.Column("doubt", sa.Integer(), nullable=False, server_default=_UNCLEAR)
    op.add_column("candidate", doubt)

"""Format 0003: a mined candidate keeps its tests' messages and the shape of its diff."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for name, empty in (("failures", "[]"), ("diff_shape", "{}")):
        op.add_column("candidate", sa.Column(name, sa.JSON(), nullable=False, server_default=empty))

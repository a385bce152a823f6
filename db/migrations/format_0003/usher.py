"""Format 0003: an event keeps its question, and a candidate the answer that was corrected."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString


def upgrade() -> None:
    for table, column in (("usher_event", "question"), ("candidate", "corrected_answer")):
        op.add_column(table, sa.Column(column, AutoString(), nullable=False, server_default=""))
    # A signal's terms are now read from its text. What a cut took off it is all that is stored.
    op.execute("UPDATE usher_signal SET weight = 0 WHERE context NOT LIKE '%…' AND outcome IS NULL")
    op.drop_column("usher_signal", "terms")

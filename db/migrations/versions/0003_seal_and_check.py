"""Record agents' steps and checks, give a trial its kind, and keep one inbox and known secrets."""

from db.migrations.format_0003 import check, files, gate, inbox, runs, secrets, usher, verdict

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for step in (secrets, gate, verdict, runs, check, inbox, usher, files):
        step.upgrade()

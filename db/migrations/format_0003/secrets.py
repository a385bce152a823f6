"""The secrets tables of format 0003."""


def upgrade() -> None:
    pass

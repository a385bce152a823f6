"""The team: its groups and its members."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from db.tables.base import Row, telegram_id


class Group(Row, table=True):
    __tablename__ = "team_group"

    chat_id: int = telegram_id(unique=True)
    title: str
    present: bool = True  # the bot is still in it


class Member(SQLModel, table=True):
    user_id: int = telegram_id(primary_key=True, sa_column_kwargs={"autoincrement": False})
    name: str
    owner: bool = False  # beside the owners in the settings
    removed: bool = False  # by an owner; being in the group does not undo it
    present: bool = True  # was in one of the groups when last seen
    reachable: bool = True  # has a private chat with the bot and has not blocked it
    idle: bool = False  # was told that no card is left, so wants to hear of the next one
    reminded_at: datetime | None = None


class Claim(SQLModel, table=True):
    """The one-time link with which a first owner takes the bot."""

    digest: str = Field(primary_key=True)

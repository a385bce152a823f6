"""Importing this package registers every table."""

from db.tables import cases, chat, team, trials, usher

__all__ = ["cases", "chat", "team", "trials", "usher"]

"""The stored database of each format, with the report and export that it gave then."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

FORMATS = Path(__file__).with_name("formats")
# From format 0003 on, a database goes with its deployment's key.
KEY = {"BLINDTRIAL_SECRET_KEY": "the made-up key of the stored formats"}


def restored(dump, folder):
    with closing(sqlite3.connect(folder / "old.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    return folder / "old.db"


def part_of(found, wanted):
    """`found` without the keys that later versions added."""
    if isinstance(wanted, dict):
        return {key: part_of(found[key], value) for key, value in wanted.items()}
    if isinstance(wanted, list):
        return [part_of(*pair) for pair in zip(found, wanted, strict=True)]
    return pytest.approx(found) if isinstance(wanted, float) else found

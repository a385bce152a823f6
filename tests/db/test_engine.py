from concurrent.futures import ThreadPoolExecutor

from sqlmodel import select

from db.backup import purge
from db.tables.team import Group


def title(database):
    with database.read() as session:
        return session.get_one(Group, 1).title


def test_a_reader_stores_nothing_and_holds_up_no_purge(database):
    with database.write() as session:
        session.add(Group(chat_id=-1, title="old"))

    with database.read() as reader:
        group = reader.get_one(Group, 1)
        group.title = "new"
        reader.exec(select(Group)).all()
        assert purge(database)

    assert title(database) == "old"


def test_writers_take_turns(database):
    def append(_):
        with database.write() as session:
            session.get_one(Group, 1).title += "x"

    with database.write() as session:
        session.add(Group(chat_id=-1, title=""))
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(append, range(40)))

    assert title(database) == "x" * 40

"""A case's text is stored once, and read only where it is shown."""

from contextlib import closing

from sqlalchemy import event

from db.schema import open_database
from db.tables.cases import StoredText
from db.tables.team import Group
from tests.bot.conftest import bare, team  # noqa: F401
from tests.bot.harness import BEN, make_cases
from trial.cases import importing


async def test_a_rerun_adds_no_copy_and_a_report_reads_no_text(team):  # noqa: F811
    await team.lock("/trial judges=1", make_cases(2))
    await team.score(BEN)
    texts = sorted(row.text for row in team.rows(StoredText))
    statements = []
    engine = team.services.database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    assert "2/2" in (await team.post("/report")).text
    assert statements and not [sql for sql in statements if "case_text" in sql]

    await team.lock("/rerun")
    assert sorted(row.text for row in team.rows(StoredText)) == texts and len(texts) == 4


async def test_a_new_case_is_held_against_the_others_without_reading_them(team):  # noqa: F811
    log = "\n".join(f"worker {name} lost its lease" for name in "abcdefghijklmnopqrstuvwxyz")
    draft = await team.send(f"/case no_bug\n{log}\nOutcome: Harmless")
    await team.tap(await team.tap(draft, "Done"), "Save")
    statements = []
    engine = team.services.database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    draft = await team.send(f"/case no_bug\n{log} again\nOutcome: Harmless too")
    preview = await team.tap(draft, "Done")

    assert "nearly the same" in preview.text
    assert not [sql for sql in statements if "case_text" in sql]


def test_the_log_file_shrinks_after_a_large_transaction(tmp_path):
    with closing(open_database(f"sqlite:///{tmp_path}/new.db")) as database:
        for size in (30 * 2**20, 1, 2):
            with database.write() as session:
                session.add(Group(chat_id=size, title="x" * size))

        assert (tmp_path / "new.db-wal").stat().st_size < 5 * 2**20


def test_a_text_stays_while_any_case_has_it_and_goes_with_the_last(database, clock, scrubber):
    first, second = importing.prepare_all(make_cases(2), scrubber, clock.now().date())
    second.outcome = first.outcome
    with database.write() as session:
        importing.add_all(session, [first, second], None)

    for number, left in ((1, 2), (2, 0)):
        with database.write() as session:
            importing.remove(session, [number])
            assert len(session.connection().execute(StoredText.__table__.select()).all()) == left

"""Format 0002 kept gates and calibrations as trials with negative ids."""

import pytest
from sqlmodel import select

from db.schema import open_database
from db.tables.runs import Pause
from db.tables.trials import Trial, TrialKind, WatchRun
from tests.db.stored import FORMATS, restored
from tests.db.test_upgrade import copy_to_postgresql
from trial import trials, watch
from trial.errors import Refused
from trial.plan import Plan
from trial.results import gate


@pytest.fixture
def session(database, database_url, tmp_path):
    """Trial 1 with a watch whose calls have ended, a gate under way and a paused calibration."""
    url = f"sqlite:///{restored(FORMATS / 'gates' / '0002.sql', tmp_path)}"
    if not database.path:
        copy_to_postgresql(url, database, "0002")
        url = database_url
    opened = open_database(url)
    with opened.read() as session:
        yield session
    opened.close()


def test_each_gets_its_kind_and_keeps_its_state(session):
    stored = session.exec(select(Trial).order_by(Trial.id)).all()

    assert [(trial.kind, trial.state) for trial in stored] == [
        ("trial", "closed"),
        ("watch", "ended"),
        ("gate", "running"),
        ("calibration", "paused"),
    ]
    assert stored[0].id == 1
    assert [(p.trial_id, p.told) for p in session.exec(select(Pause))] == [(stored[3].id, True)]


def test_a_stored_watch_still_gives_its_result(session):
    watched = session.get_one(Trial, session.exec(select(WatchRun.gate_id)).one())

    [tool] = gate.result(session, watched).tools

    assert (tool.cases, tool.correct_before, tool.correct_now, tool.runs) == (3, 2, 2, 6)


def test_a_stored_calibration_goes_on_from_the_marks_that_were_paid_for(session):
    paused = session.exec(select(Trial).filter_by(kind=TrialKind.CALIBRATION)).one()
    assistance = {key: getattr(Plan.of(paused), key) for key in ("assistant", "assistant_prompt")}
    plan = Plan.of(trials.get(session)).model_copy(update={"same_as": 1, **assistance})

    assert watch.start_calibration(session, plan, paused.started_at) is paused


def test_they_take_no_number_and_are_no_news(session):
    gate_id = session.exec(select(Trial.id).filter_by(kind=TrialKind.GATE)).one()

    assert trials.next_id(session, TrialKind.TRIAL) == 2
    assert trials.get(session).id == 1
    assert trials.unannounced(session) == []
    assert trials.in_state(session, *trials.OPEN) == trials.being_called(session) == []
    with pytest.raises(Refused, match="There is no trial"):
        trials.get(session, gate_id)

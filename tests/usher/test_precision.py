import pytest
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from tests.usher.examples import CONTEXT, CORRECTION, HERE, REPLY, THERE
from trial.stats import Rate
from usher import UsherSettings
from usher.precision import by_topic, has_earned
from usher.signals import new_signal


def test_no_signals_is_no_precision(figures):
    none = figures()
    assert (none.fired, none.precision, none.audit.rate, none.earned) == (0, None, None, False)


def test_precision_is_split_by_credit_and_by_topic(usher, figures, database, clock):
    usher.fire(HERE, "Expired without credit")
    clock.advance(hours=25)
    usher.fire(HERE, CONTEXT)
    usher.see_reply(HERE, REPLY)
    usher.see_message(HERE, CORRECTION)  # foreseen, although its signal has its credit
    usher.see_message(HERE, "That's wrong, the cache is shared")
    usher.fire(THERE, CONTEXT)
    usher.see_message(THERE, CORRECTION)
    last, _ = usher.fire(HERE, "Still waiting for credit")

    total = figures()
    assert (total.fired, total.acted_by_use, total.acted_by_miss) == (4, 1, 1)
    assert (total.precision, total.still_open, total.last_fired_at) == (0.5, 1, last.fired_at)
    assert (total.replies, total.messages, total.corrections, total.unforeseen) == (1, 3, 3, 1)
    with database.read() as session:
        topics = by_topic(session, UsherSettings(), clock.now())
    assert topics == {HERE: figures(HERE), THERE: figures(THERE)}
    assert [each.precision for each in topics.values()] == [1 / 3, 1]


@pytest.mark.parametrize(
    ("useful", "total", "earned"), [(29, 29, False), (25, 30, False), (26, 30, True), (0, 0, False)]
)
def test_the_right_to_interrupt_needs_thirty_audits_and_the_lower_bound(useful, total, earned):
    assert has_earned(Rate(useful, total), 70) == earned


def test_a_level_written_as_a_fraction_is_refused():
    with pytest.raises(ValidationError, match="write 70 for 70%"):
        UsherSettings(interrupt_level=0.7)


def test_failures_are_counted_even_while_storage_is_broken(usher, database, figures):
    def rename(old, new):
        with database.write() as session:
            for table in ("failures", "event"):
                session.connection().exec_driver_sql(
                    f"ALTER TABLE {old}_{table} RENAME TO {new}_{table}"
                )

    usher.count_failure()
    rename("usher", "broken")
    with pytest.raises(DBAPIError):
        usher.see_reply(HERE, REPLY)
    usher.count_failure()
    rename("broken", "usher")
    usher.see_reply(HERE, REPLY)

    assert (figures().failures, figures().replies) == (2, 1)


def test_a_signal_that_was_stored_with_a_date_years_ahead_is_not_the_newest(
    usher, database, clock, figures, signals
):
    now = clock.now()
    with database.write() as session:
        session.add(new_signal(HERE, CONTEXT, source="outside", at=now.replace(year=2031), now=now))
    newest, _ = usher.fire(HERE, CONTEXT)

    assert signals()[0].id == newest.id
    assert (figures().last_fired_at, figures().still_open) == (newest.fired_at, 1)

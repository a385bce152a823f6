from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from db.tables.trials import Trial
from trial import watch

SET_AT = datetime(2026, 12, 1, 12, tzinfo=UTC)


@given(st.integers(1, watch.MOST_DAYS), st.timedeltas(timedelta(-2000), timedelta(2000)))
def test_wherever_the_clock_jumps_one_repeat_puts_the_next_within_a_period(days, jump):
    trial, now, period = Trial(id=1, state="closed"), SET_AT + jump, timedelta(days)
    watch.set_schedule(trial, days, SET_AT)

    was_due = watch.take_turn(trial, now)

    assert was_due == (not timedelta(days=-1) <= jump < period)
    assert now < trial.repeat_at <= now + period + timedelta(days=not was_due)
    assert not watch.is_due(trial, now)
    assert (trial.repeat_at - SET_AT) % period == timedelta()

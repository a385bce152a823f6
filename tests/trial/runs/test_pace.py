from dataclasses import replace
from datetime import UTC, datetime, timedelta

from trial.runs.pool import Pace

START = datetime(2026, 12, 1, tzinfo=UTC)


def after(seconds):
    return START + timedelta(seconds=seconds)


def test_calls_that_are_refused_together_count_as_one_limit():
    pace = Pace()

    for _ in range(8):
        pace.slow_down(0, 8, None, START)

    assert [pace.calls_allowed(8, after(seconds)) for seconds in (0.5, 1)] == [0, 4]


def test_each_answer_gives_a_call_back_up_to_the_tools_own_limit():
    pace, allowed = Pace(), []
    pace.slow_down(0, 4, None, START)

    for _ in range(3):
        pace.speed_up()
        allowed.append(pace.calls_allowed(4, after(1)))

    assert allowed == [3, 4, 4]


def test_a_named_wait_is_kept_even_when_it_comes_late():
    pace = Pace()

    pace.slow_down(0, 2, None, START)
    pace.slow_down(0, 2, 40, START)

    assert pace.is_held(after(39)) and not pace.is_held(after(40))


def test_a_clock_that_is_set_back_does_not_lengthen_the_wait():
    pace = Pace()

    pace.slow_down(0, 1, None, START)

    assert not pace.is_held(after(-3600))


def test_a_limit_counts_as_lasting_only_after_five_minutes_with_no_answer():
    pace = Pace()

    for minutes in range(1, 6):
        assert pace.slow_down(pace.round, 1, 60, after(60 * minutes))
    answered = replace(pace)
    answered.speed_up()

    assert not pace.slow_down(pace.round, 1, 60, after(360))
    assert answered.slow_down(answered.round, 1, 60, after(360))

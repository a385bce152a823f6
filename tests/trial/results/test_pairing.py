from trial.stats import Rate, pair


def test_only_cases_on_both_sides_are_paired():
    found = pair(
        {"a": True, "b": False, "c": True, "old": True},
        {"a": False, "b": True, "c": True, "new": False},
    )

    assert (found.fixed, found.broken, found.unchanged) == (["b"], ["a"], 1)
    assert found.before == found.after == Rate(2, 3)


def test_it_takes_six_broken_cases_to_be_worse_by_more_than_noise():
    def broke(cases):
        return pair(dict.fromkeys(range(40), True), {case: case >= cases for case in range(40)})

    assert not broke(5).is_worse
    assert broke(6).is_worse and broke(6).p_value == 2 / 64


def test_a_gain_beyond_noise_is_not_worse():
    found = pair(dict.fromkeys(range(8), False), dict.fromkeys(range(8), True))

    assert found.beyond_noise and not found.is_worse

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.text.excerpts import Log, cut, key_lines, last_lines, numbered, shortened

NOISE = [f"compiling unit {n}" for n in range(200)]


def shown(lines, outcome=""):
    excerpt = numbered(Log.of("\n".join(lines)), key_lines(lines, outcome), room=1000)
    return re.findall(r"^ *\d+[│▶](.*)", excerpt, re.MULTILINE)


def test_an_excerpt_holds_the_error_its_neighbours_and_the_last_line():
    found = shown([*NOISE[:100], "ValueError: bad port", *NOISE[100:]])

    assert {NOISE[99], "ValueError: bad port", NOISE[100], NOISE[-1]} <= set(found)
    assert NOISE[50] not in found


def test_a_quiet_line_that_the_outcome_names_stands_beside_the_loud_error():
    lines = [*NOISE[:50], "INFO pool_size set to 0", *NOISE[50:], "FATAL: timed out", *NOISE]

    assert "INFO pool_size set to 0" not in shown(lines)
    assert {"INFO pool_size set to 0", "FATAL: timed out"} <= set(shown(lines, "Raise pool_size."))


def test_an_error_that_repeats_does_not_crowd_out_another():
    repeats = [f"TimeoutError: attempt {n}" for n in range(50)]

    assert "OSError: disk full" in shown([*repeats, *NOISE, "OSError: disk full", *NOISE])


@pytest.mark.parametrize("failure", ["E       assert 2 == 0", "not ok 7 keeps the order"])
def test_what_a_test_runner_marks_comes_before_louder_lines(failure):
    loud = [f"FAILED test_{name} - AssertionError: ..." for name in "abcd"]

    assert failure in shown([*NOISE[:100], failure, *NOISE[100:], *loud])


def test_a_log_with_no_error_shows_how_it_starts_and_ends():
    assert {NOISE[0], NOISE[-1]} <= set(shown(NOISE))


def test_one_endless_line_shows_both_its_ends():
    [line] = shown(["start " + "x" * 100_000 + " end"])

    assert line.startswith("start") and line.endswith("end") and len(line) < 1000


def test_only_an_opening_question_is_set_apart_from_the_log():
    assert Log.of("Why?\n\nboom") == ("Why?", ["boom"], 3)
    assert Log.of("Started.\n\nboom") == ("", ["Started.", "", "boom"], 1)


@given(st.lists(st.sampled_from(["", "fine", "Error: no", "x" * 500]), min_size=1, max_size=60))
def test_lines_keep_their_numbers_and_no_text_is_left_out_without_a_gap(lines):
    rows = numbered(Log("", lines, 1), key_lines(lines, ""), room=1000).splitlines()

    following = 0
    for row in rows:
        if gap := re.match(r" *⋮ (\d+) line", row):
            following += int(gap[1])
        else:
            number, text = re.split("[│▶]", row)
            assert not any(lines[following : int(number) - 1])
            assert lines[int(number) - 1].startswith(text[:20])
            following = int(number)
    assert following <= len(lines) and not any(lines[following:])
    assert len("\n".join(rows)) <= 1100


@pytest.mark.parametrize(
    ("text", "shown"),
    [("a b", "a b"), ("use hunter2hunter2 now", "use…"), ("x" * 20, "x" * 9 + "…")],
)
def test_a_cut_falls_between_words_where_there_are_any(text, shown):
    assert cut(text, 10) == shown


def test_a_text_that_is_not_yet_scrubbed_keeps_whole_words_only():
    assert cut("pw=hunter2hunter2", 10, scrubbed=False) == " …"
    assert cut("pw=hunter2 and more", 12, scrubbed=False) == "pw=hunter2 …"


def test_the_last_lines_of_a_log_skip_blank_ones_and_halve_no_word():
    log = "\n\n".join([*NOISE, "denied: " + "k" * 300, ""])
    assert last_lines(log).split("\n") == [*NOISE[-5:], "denied: …"]


def test_a_log_of_one_line_is_shortened_between_words():
    short = shortened(" ".join(["hunter2hunter2"] * 1000), 500)

    assert len(short) <= 500 and set(re.findall(r"\w*2\w*|\w*hun\w*", short)) == {"hunter2hunter2"}

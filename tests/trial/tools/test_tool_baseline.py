import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.tools.kinds.baseline import point_at_error


@pytest.mark.parametrize(
    ("lines", "number", "place"),
    [
        (
            ["ERROR job", '  File "a.py", line 4, in f', "    x[1]", "KeyError: 1"],
            4,
            "a.py, line 4",
        ),
        (["b.c:1:1: warning: cannot inline", "b.c:7:2: error: no ';'"], 2, "b.c, line 7"),
        (["java.lang.NullPointerException", "  at A.run(A.java:12)"], 1, "A.java, line 12"),
        (["error[E0382]: moved value", " --> src/main.rs:5:9"], 1, "src/main.rs, line 5"),
        (["FAIL one", "FAIL two"], 1, None),
        (["make: *** [all] Error 2", "cp: cannot stat x"], 2, None),
        (["ERROR no answer from http://db.internal:5432"], 1, None),
    ],
)
def test_it_quotes_the_most_telling_line_and_its_place(lines, number, place):
    answer = point_at_error("\r\n".join(lines))

    assert f"on line {number}:\n\n{lines[number - 1]}\n" in answer
    assert f"places it at {place}" in answer if place else "places it" not in answer


@pytest.mark.parametrize(
    "log",
    ["", "12 passed, 0 failed", "Errors: 0", "gcc -Wno-error error.c", "WARN timed out, retrying"],
)
def test_it_says_so_when_it_finds_no_error(log):
    assert point_at_error(log).startswith("I find no error line")


def test_colours_do_not_hide_an_error():
    assert "\n\nERROR disk\n" in point_at_error("\x1b[31mERROR\x1b[0m disk")


@given(st.lists(st.text("abc 01:./", max_size=30)), st.integers(0, 50))
def test_one_error_is_found_wherever_it_stands(noise, position):
    position = min(position, len(noise))
    log = "\n".join([*noise[:position], "FATAL disk", *noise[position:]])

    assert f"on line {position + 1}:\n\nFATAL disk\n" in point_at_error(log)


async def test_it_is_a_tool_with_a_version(ask, configure):
    reply = await ask("baseline", "FATAL disk")

    assert "FATAL disk" in reply.text
    assert reply.usage.served_model == f"baseline-{await configure('baseline').find_version({})}"

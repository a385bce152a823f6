"""A row of a file finds the case that it answers, or is refused."""

import pytest

from tests.trial.files.reading import (
    answers_in,
    inspect_samples,
    of_inspect,
    of_promptfoo,
    promptfoo_results,
)
from trial.answers.importing import AnswerImport
from trial.answers.waiting import LockedCase, WaitingTool
from trial.files.harnesses import task_name

TOOL = WaitingTool(1, 0, "plugin", "", "Find the cause.")
LOGS = ("job 1 stopped in <module>", "job 2 stopped in <module>")


@pytest.fixture
def match(scrubber):
    """The numbers of the cases that a file's rows find, and what is said of the rows."""

    def match(content, logs=LOGS):
        cases = [
            LockedCase(10 + number, number, log, ref, None, has_check=False, needs_diff=False)
            for number, log, ref in zip((1, 2), logs, (None, "case-01"), strict=True)
        ]
        done = AnswerImport(answers_in(content), TOOL, cases, scrubber)
        said = " ".join([*done.file.unused.lines(), *done.doubts.lines()])
        return [each.case.number for each in done.brought], said

    return match


@pytest.mark.parametrize(
    "naming",
    [
        {"case": 2},
        {"id": "case-01"},
        {"case": "case-01"},  # an id, though it reads like the number of another case
        {"input": "  job 2\r\nstopped in <module> "},
        {"prompt": f"{TOOL.prompt}\n\n{LOGS[1]}"},
        {"case": task_name(7, LOGS[1])},  # exported from a database that numbers it otherwise
    ],
    ids=str,
)
def test_a_row_finds_its_case_by_number_id_or_input(match, naming):
    assert match([naming | {"answer": "Found"}]) == ([2], "")


@pytest.mark.parametrize(
    ("naming", "cause"),
    [
        ({"case": 7}, "matches no case"),
        ({"input": "another log"}, "matches no case"),
        ({"case": 1, "input": LOGS[1]}, "not that of the case that it names"),
        ({"case": 1, "input": "another log"}, "not that of the case that it names"),
        ({"case": 1, "id": "case-01"}, "fits more than one case"),
        ({"case": task_name(1, "Another database's first case")}, "exported from no case"),
    ],
    ids=str,
)
def test_no_case_is_guessed(match, naming, cause):
    found, said = match([naming | {"answer": "Whose?"}])

    assert found == [] and cause in said


def test_an_input_that_was_cut_short_is_used_with_a_doubt(match):
    found, said = match([{"case": 1, "input": "job 1 stopped", "answer": "One"}])

    assert found == [1] and "the input differs" in said


def test_a_harnesss_input_outranks_the_numbers_of_another_database(match):
    assert match(of_inspect(inspect_samples()[:1]), LOGS[::-1]) == ([2], "")


def test_results_of_a_teams_own_configuration_match_by_any_variable(match):
    own = {"vars": {"os": "Linux", "log": LOGS[1]}, "testCase": {}, "prompt": {"raw": "Why? job 2"}}

    found, said = match(of_promptfoo([promptfoo_results()[0] | own]))

    assert found == [2] and "its prompt is not the plan's" in said


def test_a_word_that_was_redacted_from_the_input_leaves_the_answer(scrubber):
    case = LockedCase(1, 1, "ask [REDACTED] why", None, None, has_check=False, needs_diff=False)
    file = answers_in([{"input": "ask tangerine why", "answer": "Only tangerine knows"}])

    [brought] = AnswerImport(file, TOOL, [case], scrubber).brought

    assert brought.reply.text == "Only [REDACTED] knows"

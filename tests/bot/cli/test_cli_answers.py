"""`answers export` and `answers import`: a manual tool's runs go out and come back as files."""

import csv
import io
import json
import stat
from pathlib import Path

import pytest
import yaml
from openpyxl import Workbook

from db.tables.runs import Run
from tests.bot.cli.manual_trial import PROMPT, answers, lock, stored, take, write
from tests.bot.harness import made_up, make_cases
from trial.files import CaseRecord
from trial.files.rows import SUFFIXES

LOG = "job {} stopped in <module>"


@pytest.fixture
def waiting(cli):
    """Two cases, of which each waits for two answers."""
    lock(cli, make_cases(2))


@pytest.mark.usefixtures("waiting")
def test_the_export_holds_the_waiting_runs_and_nothing_that_a_tool_must_not_get(cli):
    take(cli, [{"case": 1, "run": 1, "answer": "One"}])

    said = cli("answers", "export", 1, "runs.json", "--tool", "plugin").out

    assert json.loads(Path("runs.json").read_text()) == [
        {"case": case, "run": run, "prompt": PROMPT, "input": LOG.format(case), "answer": ""}
        for case, run in [(2, 1), (1, 2), (2, 2)]
    ]
    assert "Wrote 3 runs" in said and "answers import 1 runs.json" in said
    assert stat.S_IMODE(Path("runs.json").stat().st_mode) == 0o600


@pytest.mark.usefixtures("waiting")
def test_a_part_comes_now_and_the_rest_later_in_the_same_file(cli):
    cli("answers", "export", 1, "runs.json")
    rows = json.loads(Path("runs.json").read_text())
    rows[0]["answer"] = "One"

    first = take(cli, rows)
    second = take(cli, [row | {"answer": row["answer"] or "Other"} for row in rows])

    assert "Imported 1 answer." in first.out and "3 rows with no answer yet" in first.out
    assert "still lacks 3 answers" in first.out
    assert "Imported 3 answers." in second.out and "1 answer that the trial has" in second.out
    assert answers() == {1: ["One", "Other"], 2: ["Other", "Other"]}
    assert json.loads(cli("report", "--json").out)["state"] == "scoring"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_export_that_nobody_filled_in_changes_nothing(cli, suffix):
    lock(cli, [CaseRecord("no_bug", "=1+1 in job 1", "Fine")])
    cli("answers", "export", 1, f"runs{suffix}")

    result = cli("answers", "import", 1, f"runs{suffix}")

    assert result.code == 0 and "2 rows with no answer yet" in result.out
    assert answers() == {1: [None, None]}


TEXTS = ['Café «1», line one;\n\tand "two"', "- free 1,5 GB\n- retry"]
TABLE = [["case", "run", "answer", "seconds"], [1, 1, TEXTS[0], 1.5], [2, 1, TEXTS[1], 20]]
ENTRIES = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]


def delimited(rows, encoding="utf-8", **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(*sheets):
    book, saved = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


FORMS = {
    "plain.csv": delimited(TABLE),
    "excel.csv": delimited(TABLE, "utf-8-sig"),
    "german-excel.csv": delimited(
        [TABLE[0], [1, 1, TEXTS[0], "1,5"], TABLE[2]], "cp1252", delimiter=";"
    ),
    "unicode-text.tsv": delimited(TABLE, "utf-16", delimiter="\t"),
    "titled.csv": delimited([["Our answers"], [], TABLE[0], TABLE[1], [], TABLE[2], [""] * 4]),
    "typed.csv": delimited(
        [
            ["Case #", "Run", "Response", "Secs"],
            ["#1", "run 1", TEXTS[0], "1.5 s"],
            ["2.0", "1.0", TEXTS[1].replace("\n", "\r\n"), " 20 "],
        ]
    ),
    "scientific.csv": delimited([TABLE[0], [1, 1, TEXTS[0], "15e-1"], [2, 1, TEXTS[1], "2E+01"]]),
    "numbers.xlsx": workbook(TABLE),
    "a-sheet-each.xlsx": workbook([["Notes"]], TABLE[:2], [TABLE[0], TABLE[2]]),
    "list.json": json.dumps(ENTRIES).encode(),
    "wrapped.json": json.dumps({"answers": ENTRIES}).encode("utf-16"),
    "lines.jsonl": "\r\n".join(map(json.dumps, ENTRIES)).encode(),
    "list.yaml": yaml.dump(ENTRIES).encode(),
}


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize("name", FORMS)
def test_answers_are_the_same_in_every_form_that_people_save_them_in(cli, name):
    Path(name).write_bytes(FORMS[name])

    cli("answers", "import", 1, name)

    assert answers() == {1: [TEXTS[0], None], 2: [TEXTS[1], None]}
    assert sorted(run.seconds for run in stored(Run) if run.answer_id) == [1.5, 20]


@pytest.mark.parametrize(
    "naming",
    [
        {"case": 2},
        {"id": "case-01"},
        {"case": "case-01"},  # an id, though it reads like the number of another case
        {"input": "  job 2\r\nstopped "},
        {"prompt": f"{PROMPT}\n\njob 2\nstopped"},
    ],
    ids=str,
)
def test_a_row_finds_its_case_by_number_id_or_input(cli, naming):
    second = CaseRecord("fixed_bug", "job 2\nstopped", "A cause", ref="case-01")
    lock(cli, [*make_cases(1), second])

    take(cli, [naming | {"answer": "Found"}])

    assert answers() == {1: [None, None], 2: ["Found", None]}


def test_an_input_matches_as_it_was_before_scrubbing_and_its_secret_leaves_the_answer(cli):
    password = made_up(length=14)
    log = f"job 1\nDB_PASSWORD={password}\nrefused"
    lock(cli, [CaseRecord("fixed_bug", log, "A cause")])

    result = take(cli, [{"input": log, "answer": f"{password} is out of date"}])

    assert answers() == {1: ["[PASSWORD_1] is out of date", None]}
    assert "Scrubbed: 1 password" in result.out and password not in result.out


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"case": 7}, "matches no case"),
        ({"input": "another log"}, "matches no case"),
        ({"case": 1, "run": 1}, "would replace an answer"),
        ({"case": 1, "run": 3}, "no run of that number"),
        ({"case": 1, "run": "again"}, "the run is not a number"),
        ({"case": 1, "input": LOG.format(2)}, "not that of the case that it names"),
        ({"case": 1, "cost": "1,234"}, "could be read in two ways"),
        ({"case": 1, "seconds": "2 min"}, "not a plain number"),
        ({"case": 1, "answer": "#NAME?"}, "a spreadsheet's error value"),
        ({"case": 1, "answer": "x" * 32_767}, "where a spreadsheet cuts a text off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_row_that_cannot_be_used_is_named_and_the_others_are_stored(cli, row, cause):
    take(cli, [{"case": 1, "run": 1, "answer": "First"}])

    result = take(cli, [{"case": 2, "answer": "Good"}, {"answer": "Bad"} | row])

    assert "Answer 2: " in result.out and cause in result.out
    assert answers() == {1: ["First", None], 2: ["Good", None]}


def test_a_number_and_an_id_of_two_cases_are_not_chosen_between(cli):
    lock(cli, [*make_cases(1), CaseRecord("fixed_bug", "job 2", "A cause", ref="OPS-4")])

    result = take(cli, [{"case": 1, "id": "OPS-4", "answer": "Whose?"}])

    assert result.code == 1 and "fits more than one case" in result.out
    assert answers() == {1: [None, None], 2: [None, None]}


@pytest.mark.usefixtures("waiting")
def test_a_file_imported_twice_does_not_pass_for_the_second_run(cli):
    take(cli, [{"case": 1, "answer": "Same"}])

    again = take(cli, [{"case": 1, "answer": "Same"}])
    assert answers()[1] == ["Same", None] and "put its number in a column" in again.out

    take(cli, [{"case": 1, "answer": "Same"}] * 2)
    assert answers()[1] == ["Same", "Same"]


@pytest.mark.usefixtures("waiting")
def test_the_model_time_and_cost_are_kept_and_no_answer_is_an_error(cli):
    facts = {"model": "q-2", "seconds": 12, "cost": "$0.02", "by": "Ben"}

    result = take(cli, [{"case": 1, "answer": "One"} | facts, {"case": 2, "answer": "(No answer)"}])

    [run] = [run for run in stored(Run) if run.answer_id]
    assert (run.served_model, run.seconds, run.cost) == ("q-2", 12, 0.02)
    assert json.loads(cli("report", "--json").out)["progress"]["run_errors"] == 1
    assert "Ignored: “by”" in result.out


@pytest.mark.usefixtures("waiting")
def test_a_dry_run_shows_the_first_answer_and_stores_nothing(cli):
    result = take(cli, [{"case": 2, "answer": "The disk is full."}], "--dry-run")

    assert "Would import 1 answer" in result.out and "The disk is full." in result.out
    assert answers() == {1: [None, None], 2: [None, None]}


@pytest.mark.usefixtures("waiting")
def test_columns_of_other_names_are_listed_and_can_be_chosen(cli):
    Path("a.csv").write_text("Ticket,What it said\n2,Two\n")

    refusal = cli("answers", "import", 1, "a.csv")
    cli("answers", "import", 1, "a.csv", "--case", "Ticket", "--answer", "What it said")

    assert "“What it said”" in refusal.err and "--answer COLUMN" in refusal.err
    assert answers()[2] == ["Two", None]


@pytest.mark.usefixtures("waiting")
def test_the_answers_of_another_tool_in_the_file_are_left_out(cli):
    rows = [{"case": 1, "tool": tool, "answer": f"From {tool}"} for tool in ("other", "plugin")]

    result = take(cli, rows)

    assert answers()[1] == ["From plugin", None] and "Left out 1 answer" in result.out


@pytest.mark.usefixtures("waiting")
def test_an_export_leaves_a_half_filled_sheet_alone(cli):
    name = write([{"case": 1, "run": 1, "answer": "An hour of work"}])

    assert "was left alone" in cli("answers", "export", 1, name).err
    cli("answers", "import", 1, name)
    assert "Wrote 3 runs" in cli("answers", "export", 1, name).out


def test_only_a_manual_tool_of_the_trial_takes_answers(cli):
    lock(cli, make_cases(1), "plugin", "webchat", "baseline")
    row = [{"case": 1, "answer": "One"}]

    assert "--tool" in take(cli, row).err
    assert "no manual tool baseline" in take(cli, row, "--tool", "baseline").err
    assert "No member has" in take(cli, row, "--tool", "plugin", "--by", 5).err
    take(cli, row, "--tool", "webchat")
    assert [run.tool for run in stored(Run) if run.answer_id] == ["webchat"]

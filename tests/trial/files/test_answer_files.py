"""A table or list of answers, as people fill it in."""

import csv
import io
import json

import pytest
import yaml
from openpyxl import Workbook

from tests.trial.files.reading import answers_in
from trial.errors import Refused
from trial.files.answers import whole_number
from trial.files.rows import SUFFIXES, FileRefused
from trial.files.writing import write_table
from trial.text import clean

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


@pytest.mark.parametrize("name", FORMS)
def test_answers_are_the_same_in_every_form_that_people_save_them_in(name):
    records = answers_in(FORMS[name], name).records

    found = [(whole_number(r.case), r.run, clean(r.reply.text), r.reply.seconds) for r in records]
    assert found == [(1, 1, TEXTS[0], 1.5), (2, 1, TEXTS[1], 20)]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_sheet_that_nobody_filled_in_has_no_answer_and_no_fault(suffix):
    rows = [{"case": 1, "run": 2, "prompt": "Why?", "input": "=1+1 in job 1", "answer": ""}]

    file = answers_in(write_table(rows, [], suffix, "Answers"), f"a{suffix}")

    assert [(r.case, r.run, r.inputs, r.reply) for r in file.records] == [
        ("1", 2, ("=1+1 in job 1",), None)
    ]
    assert not file.unused.causes


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"run": "again"}, "the run is not a number"),
        ({"cost": "1,234"}, "could be read in two ways"),
        ({"seconds": "2 min"}, "not a plain number"),
        ({"answer": "#NAME?"}, "a spreadsheet's error value"),
        ({"answer": "x" * 32_767}, "where a spreadsheet cuts a text off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_row_that_cannot_be_read_is_named_and_the_others_are_read(cells, cause):
    file = answers_in([{"case": 2, "answer": "Good"}, {"case": 1, "answer": "Bad"} | cells])

    [fault] = file.unused.lines()
    assert fault.startswith("Answer 2: ") and cause in fault
    assert [record.reply.text for record in file.records] == ["Good"]


OF_TWO = [{"case": 1, "tool": tool, "answer": f"From {tool}"} for tool in ("other", "plugin")]


@pytest.mark.parametrize(
    ("choices", "answer"),
    [({}, "From plugin"), ({"provider": "other"}, "From other"), ({"provider": "1"}, "From other")],
)
def test_of_several_tools_the_chosen_one_is_read_or_else_the_trials(choices, answer):
    file = answers_in(OF_TWO, **choices)

    assert ([record.reply.text for record in file.records], file.others) == ([answer], 1)


def test_no_tool_is_guessed():
    with pytest.raises(FileRefused, match="1: other; 2: plugin") as refused:
        answers_in(OF_TWO, tool="webchat")
    with pytest.raises(Refused, match="no answers from webchat"):
        answers_in(OF_TWO[:1], provider="webchat")

    assert (refused.value.asks, refused.value.names) == (["provider"], ["1", "2"])

import io
import re
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from tests.trial.files.reading import read_bytes
from trial.files import sources

HEADER = ["bucket", "input", "outcome"]
SHEET = "xl/worksheets/sheet1.xml"


def book(**sheets):
    result = Workbook()
    result.remove(result.active)
    for name, rows in sheets.items():
        sheet = result.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return result


def saved(source, pattern=None, replacement=None):
    """The workbook's bytes, with its first sheet's XML edited as another program would save it."""
    plain, edited = io.BytesIO(), io.BytesIO()
    source.save(plain)
    if pattern is None:
        return plain.getvalue()
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(edited, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            text = old.read(name).decode()
            if name == SHEET:
                text, count = re.subn(pattern, replacement, text, count=1)
                assert count
            new.writestr(name, text)
    return edited.getvalue()


def test_numbers_and_dates_read_as_a_spreadsheet_shows_them():
    rows = [
        ["Our cases"],
        [],
        [None, "ID", *HEADER, "Date"],
        [None, 7.0, "bug", "a_x000D_\nb", 0.1 + 0.2, datetime.fromisoformat("2024-01-02T09:30")],
    ]

    (case,) = read_bytes("a.xlsx", saved(book(Cases=rows)))

    assert (case.ref, case.input, case.outcome) == ("7", "a\nb", "0.3")
    assert (case.date, case.where) == (date(2024, 1, 2), "row 4")


def test_every_visible_sheet_with_a_header_is_read(read):
    source = book(
        Sums=[["Bucket", "Target"], ["bug", 20]],
        May=[HEADER, ["bug", "a", "b"]],
        June=[HEADER[::-1], ["d", "c", "no bug"]],
        Old=[HEADER, ["bug", "e", "f"]],
    )
    source["Old"].sheet_state = "hidden"

    assert read("a.xlsx", saved(source)) == [("fixed_bug", "a", "b"), ("no_bug", "c", "d")]


def test_a_sheet_for_each_bucket_gives_the_buckets(read):
    rows = [HEADER[1:], ["a", "b"]]

    cases = read("a.xlsx", saved(book(Tricky=rows, Negatives=rows)))

    assert [case[0] for case in cases] == ["tricky_log", "no_bug"]


def test_a_sheet_of_cases_with_a_misspelt_column_is_not_passed_over(refusal):
    source = book(
        A=[HEADER, ["bug", "a", "b"]], B=[["bucket", "input", "outcom"], ["bug", "c", "d"]]
    )

    assert "Sheet 2 has no column for the outcome" in refusal("a.xlsx", saved(source))


def test_a_merged_bucket_holds_for_each_of_its_rows(read):
    source = book(A=[HEADER, ["tricky", "a", "b"], [None, "c", "d"], ["bug", "e", "f"]])
    source["A"].merge_cells("A2:A3")

    cases = read("a.xlsx", saved(source))

    assert [case[0] for case in cases] == ["tricky_log", "tricky_log", "fixed_bug"]


def test_a_formula_gives_its_saved_value_or_is_named(read, refusal):
    source = book(A=[[*HEADER, "length"], ["bug", "a", "=6*7", "=LEN(B2)"]])

    assert read("a.xlsx", saved(source, r"<v ?/>|<v></v>", "<v>42</v>"))[0][2] == "42"
    assert "Row 2: the outcome is a formula with no saved value" in refusal("a.xlsx", saved(source))


@pytest.mark.parametrize("claimed", ["A1:A1", "A1:XFD1048576"])
def test_the_size_that_a_sheet_claims_does_not_matter(read, claimed):
    data = saved(book(A=[HEADER, ["bug", "a", "b"]]), "A1:C2", claimed)

    assert read("a.xlsx", data) == [("fixed_bug", "a", "b")]


def test_a_cell_longer_than_excel_allows_is_read_whole(read):
    log = "x" * 225_000

    assert read("a.xlsx", saved(book(A=[HEADER, ["bug", "LOG", "b"]]), "LOG", log))[0][1] == log


def test_a_workbook_that_unpacks_to_millions_of_cells_is_refused(refusal):
    data = saved(book(A=[HEADER]), "</row>", "<c/>" * 2_100_000 + "</row>")

    assert "too many cells" in refusal("a.xlsx", data)


def test_a_workbook_that_unpacks_past_the_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 100_000)
    data = saved(book(A=[[*HEADER, "notes"], ["bug", "a", "b", "NOTE"]]), "NOTE", "x" * 100_000)

    assert "unpacks to more than" in refusal("a.xlsx", data)


def test_a_damaged_or_misnamed_workbook_is_named_as_such(refusal):
    data = saved(book(A=[HEADER, ["bug", "a", "b"]]))

    assert "damaged" in refusal("a.xlsx", data[:-99])
    assert "End its name in .xlsx" in refusal("a.csv", data)

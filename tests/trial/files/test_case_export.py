import csv
import io
import json
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from tests.trial.files.reading import read_bytes
from trial.errors import Refused
from trial.files import CaseRecord, Source, write_cases
from trial.files.rows import SUFFIXES
from trial.files.writing import as_text_cell, write_for, write_template
from trial.secrets import count_secrets
from trial.text import clean

AWKWARD = [
    *("=1+1", "'=1+1", "- a", "@x", "\t+1", "'", '"', ",", ";", " ", "\n", "\u2028", "\xa0"),
    *("no", "null", "~", "1.10", "#NAME?", "a #1", "a.log", "file://a", "_x000D_", "_x005F_"),
    *("input", "outcome", "```", "---", "<<", "{{a}}", "<b>&amp;", "\\", "🙂"),
]
texts = (
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), min_size=1, max_size=4)
    .map(lambda pieces: clean("".join(pieces)))
    .filter(str.strip)
)
trimmed = texts.map(str.strip)
records = st.builds(
    CaseRecord,
    st.sampled_from(["fixed_bug", "tricky_log", "no_bug"]),
    texts,
    trimmed,
    st.none() | trimmed,
    st.none() | st.dates(),
    st.none() | trimmed,
)


def again(cases, suffix):
    return read_bytes(f"cases{suffix}", write_cases(cases, suffix))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yaml"])
@settings(max_examples=12)
@given(cases=st.lists(records, min_size=1, max_size=3))
def test_any_export_comes_back_the_same(suffix, cases):
    assert again(cases, suffix) == cases


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_that_looks_like_something_else_comes_back_the_same(suffix):
    cases = [CaseRecord("no_bug", t, t.strip(), t.strip()) for t in AWKWARD if t.strip()]

    assert again(cases, suffix) == cases


@pytest.mark.parametrize("piece", ["at Foo.bar\n", "🙂", "_x0009", " "])
def test_a_long_log_is_spread_over_cells_that_excel_can_hold(piece):
    cases = [CaseRecord("no_bug", piece * 40_000 + "end", "fine")]

    sheet = load_workbook(io.BytesIO(write_cases(cases, ".xlsx"))).active

    assert max(len((cell.value or "").encode("utf-16-le")) for cell in sheet[2]) <= 2 * 32_767
    assert again(cases, ".xlsx") == cases


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json", ".jsonl", ".yaml"])
@pytest.mark.parametrize("line", ["DB_PASSWORD={}", '{{"password": "{}"}}'])
def test_no_format_hides_a_secret_from_a_look_through_the_file(scrubber, suffix, line):
    log = "boot\n" + line.format("k9" + "Zq7" * 4)
    source = Source(f"a{suffix}", write_cases([CaseRecord("no_bug", log, "fine")], suffix))

    assert count_secrets(scrubber.preview(source.all_text())) == 1


def test_no_exported_cell_is_a_formula():
    cases = [CaseRecord("no_bug", "=1+1", "-2", "@a", ref="+3")]

    _, row = csv.reader(io.StringIO(write_cases(cases, ".csv").decode("utf-8-sig")))
    sheet = load_workbook(io.BytesIO(write_cases(cases, ".xlsx"))).active

    assert row == ["'+3", "no_bug", "'@a", "", "'=1+1", "'-2", "id title input outcome"]
    assert (sheet["E2"].value, sheet["E2"].data_type) == ("=1+1", "s")


@pytest.mark.parametrize(
    ("text", "cell"), [(" =1", "' =1"), ("\tx", "'\tx"), ("a=1", "a=1"), ("", "")]
)
def test_only_what_could_run_gets_an_apostrophe(text, cell):
    assert as_text_cell(text) == cell


def test_an_unknown_format_is_refused_with_the_known_ones():
    with pytest.raises(Refused, match=r"\.csv, \.tsv, \.xlsx"):
        write_cases([], ".doc")


def test_the_template_gives_just_the_cases_typed_into_it(read, refusal):
    name, data = "a.xlsx", write_template(["Tricky log", "=A, b"], ["One case a row"])
    book = load_workbook(io.BytesIO(data))
    book.active.append(["Tricky log", "exit 137", "out of memory"])
    book.save(filled := io.BytesIO())

    assert "holds no cases" in refusal(name, data)
    assert read(name, filled.getvalue()) == [("tricky_log", "exit 137", "out of memory")]


def test_the_slow_libraries_load_only_when_needed():
    probe = "import sys, trial.files; print({'openpyxl', 'yaml'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


TEMPLATE = CaseRecord(
    "no_bug", "run: ${{ matrix.os }} {% x %}", "Fine: {{ a }}", "T", date(2024, 3, 31), "OPS-4"
)


def exported(harness, name, *cases):
    return write_for(harness, dict(enumerate(cases, 1)), "Find the cause.", Path(name))[0]


@pytest.mark.parametrize(
    ("harness", "name"),
    [
        *(("promptfoo", name) for name in ("a.yaml", "a.json", "a.csv", "promptfooconfig.yaml")),
        *(("inspect", name) for name in ("a.jsonl", "a.json")),
    ],
)
def test_cases_exported_for_a_harness_come_back_the_same(harness, name):
    assert read_bytes(name, exported(harness, name, TEMPLATE)) == [TEMPLATE]


def test_promptfoo_gets_an_assertion_for_each_case_and_no_template_to_run():
    [test] = yaml.safe_load(exported("promptfoo", "a.yaml", TEMPLATE))
    [row] = csv.DictReader(
        io.StringIO(exported("promptfoo", "a.csv", TEMPLATE).decode("utf-8-sig"))
    )
    configuration = yaml.safe_load(exported("promptfoo", "promptfooconfig.yaml", TEMPLATE))

    assert test["vars"] == {"input": 'run: ${{ "{" }}{ matrix.os }} {{ "{" }}% x %}'}
    assert test["assert"][0]["type"] == "llm-rubric" and "Fine" in test["assert"][0]["value"]
    assert row["__expected"] == f"llm-rubric: {test['assert'][0]['value']}"
    assert configuration["tests"] == [test] and configuration["prompts"][0].endswith("{{input}}")


def test_inspect_gets_a_target_and_an_id_of_its_own_for_each_sample():
    samples = json.loads(exported("inspect", "a.json", TEMPLATE, replace(TEMPLATE, input="more")))

    assert [(s["id"], s["input"], s["target"]) for s in samples] == [
        ("case-1", TEMPLATE.input, TEMPLATE.outcome),
        ("case-2", "more", TEMPLATE.outcome),
    ]
    with pytest.raises(Refused, match=r"\.jsonl, \.json"):
        exported("inspect", "a.xlsx", TEMPLATE)

"""Files from other harnesses and trackers keep their meaning, or are refused by name."""

import json

import pytest

from tests.trial.files.reading import FAULTS, read_file, read_path
from trial.errors import Refused
from trial.files import Source
from trial.files.cases import holds_cases
from trial.files.rows import FileRefused
from trial.rubric.library import Rubrics

SIGNALS = "Which signal gives exit code 137?\n\nA) SIGTERM\nB) SIGKILL\nC) SIGHUP"
FILES = "log:\naccept: too many open files"
JIRA = "Export never ends.\n{code}lock wait timeout exceeded{code}"


def sample(name, **options):
    return read_file(name, (FAULTS / name).read_bytes(), bucket="fixed_bug", **options)


def texts(records):
    return [(record.input, record.outcome) for record in records]


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        (
            "promptfoo-no-expansion.yaml",
            [
                (
                    "step 3: fetching base image\nerror: manifest unknown\nexit status 1",
                    "the image tag does not exist",
                )
            ],
        ),
        (
            "promptfoo-scenarios.yaml",
            [
                (f"os:\nLinux\n\n{FILES}", "Raise the open-file limit with ulimit"),
                (f"os:\nmacOS\n\n{FILES}", "Raise maxfiles with launchctl"),
            ],
        ),
        (
            "promptfoo-tests-and-scenarios.yaml",
            [
                ("bind: address already in use", "another process holds the port"),
                (f"os:\nLinux\n\n{FILES}", "the open-file limit"),
            ],
        ),
        ("promptfoo-ref.yaml", [("tar: write error, errno 28", "the disk was full")]),
        ("choices.csv", [(SIGNALS, "B) SIGKILL")]),
        ("choices-index.jsonl", [(SIGNALS, "B) SIGKILL")]),
        ("wrapped.json", [("Why does the worker exit with 137?", "It ran out of memory")]),
    ],
)
def test_a_real_export_keeps_its_meaning(name, cases):
    assert texts(sample(name).records) == cases


def test_json_in_a_table_gives_its_inner_text_and_null_is_no_outcome(read):
    with pytest.raises(Refused, match="Row 3: no outcome"):
        sample("wrapped.csv")

    first = "".join((FAULTS / "wrapped.csv").read_text().splitlines(keepends=True)[:2])
    assert read("a.csv", first, bucket="no_bug") == [
        ("no_bug", "Traceback:\n  File \"a.py\", line 3\nKeyError: 'zone'", "zone is not set")
    ]


@pytest.mark.parametrize(
    ("header", "log"),
    [("input,outcome", '{"log": "x"}'), ("input,expected", '{"level": "error", "msg": "x"}')],
)
def test_a_log_that_is_json_stays_json(read, header, log):
    content = f'{header}\n"{log.replace(chr(34), chr(34) * 2)}",null\n'

    assert read("a.csv", content, bucket="no_bug") == [("no_bug", log, "null")]


def test_several_keys_each_keep_their_name(read):
    case = {"input": {"ticket": "Slow", "log": "a\nb"}, "outcome": {"cause": "DNS"}}

    assert read("a.json", json.dumps(case), bucket="no_bug") == [
        ("no_bug", "ticket: Slow\nlog:\na\nb", "cause: DNS")
    ]


@pytest.mark.parametrize(
    ("name", "missing", "offered"),
    [("swe-bench.jsonl", ["input", "outcome"], "patch"), ("jira.csv", ["input"], "Description")],
)
def test_unknown_columns_are_offered_to_choose_from(name, missing, offered):
    with pytest.raises(FileRefused) as refused:
        sample(name)

    assert refused.value.asks == missing
    assert offered in refused.value.names


def test_chosen_columns_give_the_case_and_the_rest_are_named_as_ignored():
    chosen = {"input": "problem statement", "outcome": "patch", "title": "instance_id"}

    file = sample("swe-bench.jsonl", **chosen)

    (case,) = file.records
    assert (case.title, case.repo) == ("acme__widgets-101", None)
    assert case.input.startswith("ratio() raises") and "max(size, 1)" in case.outcome
    assert list(file.columns.used["outcome"]) == ["patch"]
    assert {"repo", "base_commit", "FAIL_TO_PASS"} <= {*file.columns.ignored}


def test_a_chosen_column_outranks_a_known_name_and_gathers_its_namesakes():
    file = sample("jira.csv", input="Description", outcome="comment")
    twice = read_file("a.csv", "bucket,log,Note,Note\nbug,a,one,two\n", outcome="Note")

    assert texts(file.records) == [(JIRA, "13/Mar/24 9:00 AM;u1;An index was missing")]
    assert "Resolution" in file.columns.ignored
    assert texts(twice.records) == [("a", "one\n\ntwo")]


def test_chosen_columns_may_differ_in_brackets_alone_or_be_a_key_inside_one(read):
    table = "bucket,Field (steps),Field (cause)\nbug,a,b\n"
    nested = '{"bucket": "bug", "input": "a", "review": {"cause": "b", "by": "c"}}'
    chosen = {"input": "Field (steps)", "outcome": "Field (cause)"}

    assert read("a.csv", table, **chosen) == [("fixed_bug", "a", "b")]
    assert read("a.json", nested, outcome="review.cause") == [("fixed_bug", "a", "b")]


@pytest.mark.parametrize("part", ["outcome", "title"])
def test_a_chosen_column_that_is_not_there_is_never_replaced_by_another(part):
    with pytest.raises(FileRefused, match=f"no column for the {part}"):
        sample("jira-renamed.csv", **{part: "Root cause"})


@pytest.mark.parametrize(
    ("answers", "outcomes"),
    [
        ([0, 2], ["A) 4", "C) 1"]),
        ([1, 3], ["A) 4", "C) 1"]),  # 3 can only be counted from 1
        ([4, 2], ["4", "2"]),  # all are choices themselves
    ],
)
def test_the_whole_file_shows_how_its_choices_are_numbered(read, answers, outcomes):
    cases = [{"question": "Which?", "choices": [4, 2, 1], "answer": each} for each in answers]

    assert [case[2] for case in read("a.json", json.dumps(cases), bucket="no_bug")] == outcomes


def test_promptfoo_settings_in_other_files_are_followed(tmp_path):
    (tmp_path / "shared.yaml").write_text("vars: {log: ENOSPC}\nmetadata: {bucket: tricky}")
    (tmp_path / "checks.json").write_text('{"disk": {"type": "contains", "value": "disk"}}')
    (tmp_path / "a.yaml").write_text(
        "defaultTest: file://shared.yaml\n"
        "tests: [{vars: {step: build}, assert: [{$ref: 'checks.json#/disk'}]}]"
    )

    assert texts(read_path(tmp_path / "a.yaml")) == [("log:\nENOSPC\n\nstep:\nbuild", "disk")]


def test_the_files_of_an_inspect_sample_join_its_input(tmp_path):
    (tmp_path / "ci.log").write_text("exit 137")
    files = {"build.log": "ci.log", "note": "seen twice", "env": "data:text/plain;base64,Q0k9MQ=="}
    (tmp_path / "a.jsonl").write_text(json.dumps({"input": "Why?", "target": "x", "files": files}))

    (case,) = read_path(tmp_path / "a.jsonl", bucket="no_bug")

    assert case.input == "Why?\n\nbuild.log:\nexit 137\n\nnote:\nseen twice\n\nenv:\nCI=1"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("- {input: a, target: b, setup: make}", "Inspect's `setup`"),
        ("- {input: a, target: b, files: {x: 'https://example.com/x'}}", "`files` is an address"),
        ("- {input: a, target: b, files: {x: logs/gone.log}}", "points to another file"),
        ("- {input: a, target: 7, choices: [x, y]}", "the number of no choice"),
        ("- {input: a, target: A, choices: \"['x' 'y']\"}", "`choices` cannot be told apart"),
        ("tests: [{vars: {a: b}, options: {transformVars: x}}]", "`transformVars`"),
        ("defaultTest: {options: {prefix: x}}\ntests: [{vars: {a: b}}]", "`prefix`"),
        ("tests: [{vars: {a: b}, assert: [{$ref: '#/gone'}]}]", r"`\$ref` points to nothing"),
        ("tests: [{$ref: '#/tests'}]", "nested more than"),
        ("tests: file://tests/*.yaml", r"a pattern with \*"),
    ],
)
def test_what_changes_meaning_and_is_not_supported_is_refused_by_name(content, named):
    with pytest.raises(Refused, match=named):
        read_file("a.yaml", content, bucket="no_bug")


def test_what_a_configuration_holds_beside_its_cases_is_named_as_ignored():
    content = """
prompts: [x]
defaultTest: {assert: [{type: llm-rubric, value: is polite}]}
tests: [{vars: {log: a}, threshold: 1, assert: [{type: equals, value: b}, {type: is-json}]}]
"""

    columns = read_file("a.yaml", content, bucket="no_bug").columns

    assert {part: [*names] for part, names in columns.used.items()} == {
        "input": ["vars.log"],
        "outcome": ["assert"],
    }
    assert columns.ignored == ["prompts", "defaultTest.assert", "is-json assertions", "threshold"]


@pytest.mark.parametrize(
    ("name", "content", "holds"),
    [
        ("a.csv", "input,outcome\na,\n", True),
        ("a.csv", "time,level,message\n1,error,x\n", False),
        ("a.jsonl", '{"log": "x", "stream": "stderr"}\n', False),
        ("a.json", "{", False),
    ],
)
def test_a_case_file_is_told_from_a_log_of_the_same_format(name, content, holds):
    assert holds_cases(Source(name, content.encode()), Rubrics()) is holds

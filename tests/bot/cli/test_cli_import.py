"""`cases import` says how it read a file, and what is weak about its cases."""

import json
from pathlib import Path

import pytest

from tests.bot.harness import made_up
from tests.trial.files.reading import FAULTS


def import_rows(cli, rows, *options):
    Path("a.jsonl").write_text("\n".join(json.dumps({"bucket": "bug"} | row) for row in rows))
    return cli("cases", "import", "a.jsonl", *options)


def import_fault(cli, name, *options):
    return cli("cases", "import", FAULTS / name, "--bucket", "fixed_bug", *options)


def saved(cli):
    cli("cases", "export", "out.json")
    return json.loads(Path("out.json").read_text())


def test_a_dry_run_shows_the_first_case_scrubbed_and_stores_nothing(cli):
    token = made_up("ghp_")

    out = import_rows(
        cli, [{"log": f"push {token}", "target": "Renewed", "by": "A"}], "--dry-run"
    ).out

    assert "input from “log”; outcome from “target”" in out and "Ignored: “by”" in out
    assert "Input:\npush [TOKEN_1]\n\nKnown outcome:\nRenewed" in out and token not in out
    assert saved(cli) == []


def test_a_refusal_lists_the_columns_and_the_flags_that_choose_them(cli):
    refusal = import_fault(cli, "swe-bench.jsonl")
    chosen = ("--input", "problem_statement", "--outcome", "patch", "--title", "instance_id")
    import_fault(cli, "swe-bench.jsonl", *chosen)

    assert "“problem_statement”" in refusal.err and "--input COLUMN --outcome COLUMN" in refusal.err
    assert [case["title"] for case in saved(cli)] == ["acme__widgets-101"]


def test_a_column_of_any_name_can_give_the_buckets(cli, tmp_path):
    (tmp_path / "c.csv").write_text("log,outcome,Type of problem\na log,Fine,No bug\n")

    assert "--bucket-column" in cli("cases", "import", "c.csv").err
    assert "no column for the bucket" in cli("cases", "import", "c.csv", "--bucket-column", "x").err
    cli("cases", "import", "c.csv", "--bucket-column", "type of problem")

    assert [case["bucket"] for case in saved(cli)] == ["no_bug"]


def test_outcomes_from_the_wrong_column_are_flagged_and_can_be_put_right(cli):
    first = import_fault(cli, "jira-renamed.csv")
    import_fault(cli, "jira-renamed.csv", "--outcome", "Comment", "--update")

    assert "outcome from “Resolution”" in first.out and "bare status" in first.out
    assert "--outcome COLUMN --update" in first.out
    assert [case["outcome"] for case in saved(cli)] == ["13/Mar/24 9:00 AM;u1;An index was missing"]


def test_an_update_writes_what_it_replaces_to_a_file_that_brings_it_back(cli):
    import_rows(cli, [{"input": "a log", "outcome": "old"}])
    before, new = saved(cli), [{"input": "a log", "outcome": "new", "bucket": "no bug"}]

    assert "Would update case 1" in import_rows(cli, new, "--update", "--dry-run").out
    assert not list(Path().glob("replaced-*"))
    out = import_rows(cli, new, "--update").out

    [replaced] = Path().glob("replaced-*")
    assert replaced.name in out and saved(cli)[0]["outcome"] == "new"
    cli("cases", "import", replaced, "--update")
    assert saved(cli) == before


def test_no_case_is_updated_unless_its_old_version_can_be_written(cli):
    import_rows(cli, [{"input": "a log", "outcome": "old"}])
    import_rows(cli, [{"input": "a log", "outcome": "new"}], "--update")
    [replaced] = Path().glob("replaced-*")
    cli("cases", "import", replaced, "--update")
    replaced.unlink()
    replaced.mkdir()

    result = import_rows(cli, [{"input": "a log", "outcome": "new"}], "--update")

    assert "nothing was imported" in result.err and saved(cli)[0]["outcome"] == "old"


@pytest.mark.parametrize(
    ("second", "warning"),
    [
        ({"input": "hint: raise the limit"}, "gives its outcome away word for word in case 2"),
        ({"input": "a log\nOutcome: Failed"}, "line, which the tool will see, in case 2"),
        ({"input": "prints \x1b[31m twice"}, "escape codes were removed from case 2 (line 2)"),
        ({"input": "a log", "date": "2020-01-01"}, "may have seen it: case 2"),
        ({"input": "a log", "outcome": "Free the disk"}, "All the outcomes are alike"),
    ],
)
def test_a_weak_case_is_named(cli, second, warning):
    first = {"input": "ENOSPC on write", "outcome": "Free the disk"}

    out = import_rows(cli, [first, {"outcome": "Raise the limit"} | second]).out

    assert warning in out and out.count("Warning") == 1


@pytest.mark.parametrize("name", ["choices.csv", "choices-index.jsonl"])
def test_the_right_choice_among_the_others_gives_nothing_away(cli, name):
    assert "Warning" not in import_fault(cli, name).out


def test_a_date_in_the_future_is_refused(cli):
    result = import_rows(cli, [{"input": "a log", "outcome": "a fix", "date": "2062-03-01"}])

    assert result.code == 1 and "lies in the future" in result.err

import json
import stat
from pathlib import Path

import pytest

from db.schema import open_database
from tests.bot.harness import made_up

SECRET = made_up("ghp_")
ROWS = [
    {"bucket": "fixed_bug", "input": f"push failed\ntoken={SECRET}", "outcome": "Renewed it"},
    {"bucket": "no_bug", "input": "=1+1, «всё» fine", "outcome": "Nothing", "date": "2026-11-30"},
]


def write_rows(rows, name="cases.jsonl"):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return name


def test_scrub_is_a_plain_filter(cli, tmp_path):
    text = f"first\nAuthorization: Bearer {SECRET}\n\nlast"
    Path("log").write_text(text)
    (tmp_path / "blindtrial.db").unlink(missing_ok=True)  # a folder that holds no deployment
    before = set(tmp_path.iterdir())

    piped, named = cli("scrub", stdin=text.encode()), cli("scrub", "log")

    assert piped == named
    assert piped.out.startswith("first\nAuthorization: Bearer [") and piped.out.endswith("\n\nlast")
    assert SECRET not in piped.out
    assert set(tmp_path.iterdir()) == before


def test_scrub_removes_the_teams_patterns_and_its_configured_tokens(cli):
    Path("blindtrial.toml").write_text("[scrub]\npatterns = ['ACME-\\d+']")
    Path(".env").write_text("BLINDTRIAL_API_TOKEN=plain-old-words")

    out = cli("scrub", stdin=b"saw ACME-991 and plain-old-words here").out

    assert "ACME-991" not in out and "plain-old-words" not in out
    assert out.startswith("saw [") and out.endswith("] here")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "yaml"])
def test_an_export_is_scrubbed_private_and_adds_nothing_when_imported(cli, suffix):
    assert "Imported 2 cases" in cli("cases", "import", write_rows(ROWS)).out

    cli("cases", "export", f"out.{suffix}")
    again = cli("cases", "import", f"out.{suffix}")

    assert again.code == 0 and "Imported 0 cases" in again.out
    assert SECRET.encode() not in Path(f"out.{suffix}").read_bytes()
    assert stat.S_IMODE(Path(f"out.{suffix}").stat().st_mode) == 0o600


def test_an_import_names_every_bad_row_and_adds_none(cli):
    bad = [
        *ROWS,
        {"bucket": "odd", "input": "a", "outcome": "b"},
        {"bucket": "no_bug", "input": "c"},
    ]

    result = cli("cases", "import", write_rows(bad))

    assert result.code == 1
    assert "ine 3" in result.err and "ine 4" in result.err
    assert "Wrote 0 cases" in cli("cases", "export", "out.json").out


def test_bucket_fills_in_for_cases_that_have_none(cli):
    name = write_rows([{"input": "a log", "target": "an outcome"}])

    assert cli("cases", "import", name).code == 1
    assert cli("cases", "import", name, "--bucket", "Tricky log").code == 0
    cli("cases", "export", "out.jsonl")
    assert json.loads(Path("out.jsonl").read_text())["bucket"] == "tricky_log"


def test_redact_reads_its_text_from_standard_input(cli):
    cli("cases", "import", write_rows([ROWS[1] | {"input": "the door code is tangerine"}]))

    result = cli("cases", "redact", 1, stdin=b"tangerine\n")

    assert "Redacted from case 1" in result.out
    cli("cases", "export", "out.jsonl")
    assert "tangerine" not in Path("out.jsonl").read_text()


@pytest.mark.parametrize(
    "command",
    [("scrub", "nothing"), ("cases", "import", "nothing.csv"), ("usher", "eval", "nothing")],
)
def test_a_missing_file_is_named(cli, command):
    result = cli(*command)

    assert result.code == 1 and "nothing" in result.err


def test_usher_eval_gives_fractions(cli):
    rows = [
        {"text": "No, that is wrong: we moved off that server last month.", "correction": True},
        {"text": "Thanks, that worked.", "correction": True},
        {"text": "How do I restart the worker?", "correction": False},
    ]

    found = json.loads(cli("usher", "eval", write_rows(rows), "--json").out)

    assert (found["recall"], found["false_rate"]) == (0.5, 0)


def test_no_export_overwrites_a_database(cli):
    open_database("sqlite:///kept.json").close()

    assert "is a database" in cli("cases", "export", "kept.json").err
    assert Path("kept.json").read_bytes().startswith(b"SQLite")

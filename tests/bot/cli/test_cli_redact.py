"""`cases redact`, `scrub` and `forget`."""

from pathlib import Path

import pytest

from tests.bot.harness import made_up


@pytest.fixture
def saved(cli):
    Path("cases.csv").write_text("input,outcome,bucket\nno support on port 80,mended,no bug\n")
    cli("cases", "import", "cases.csv")

    def read_back():
        cli("cases", "export", "out.jsonl")
        return Path("out.jsonl").read_text()

    return read_back


def test_a_dry_run_shows_the_change_and_makes_none(cli, saved):
    result = cli("cases", "redact", 1, "--dry-run", stdin=b"port\n")

    assert "Case 1: …no sup[REDACTED] on [REDACTED] 80" in result.out
    assert "no support on port 80" in saved()


@pytest.mark.parametrize(("answer", "left"), [(b"n\n", "no support"), (b"y\n", "no sup[REDACTED]")])
def test_at_a_keyboard_an_ordinary_word_needs_a_yes(cli, saved, monkeypatch, answer, left):
    monkeypatch.setattr("bot.cli.secrets._at_keyboard", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda _: "port")

    assert "It would change case 1" in cli("cases", "redact", 1, stdin=answer).out
    assert left in saved()


def test_a_command_that_learns_a_secret_takes_it_out_of_earlier_cases(cli, tmp_path):
    secret = made_up(length=13)
    for text in (f"it used {secret}", f"DB_PASSWORD={secret}"):
        Path("new.csv").write_text(f"input,outcome,bucket\n{text},mended,no bug\n")
        cli("cases", "import", "new.csv")
    Path("new.csv").unlink()

    cli("cases", "export", "out.jsonl")

    assert "it used [REDACTED]" in Path("out.jsonl").read_text()
    assert not any(secret.encode() in file.read_bytes() for file in tmp_path.iterdir())
    assert cli("scrub", stdin=f"a {secret}".encode()).out == "a [PASSWORD_1]"
    assert "Forgot that text" in cli("forget", stdin=secret.encode()).out
    assert cli("scrub", stdin=f"a {secret}".encode()).out == f"a {secret}"

"""`cases redact`, `scrub` and `forget`."""

import asyncio
from pathlib import Path

import pytest

from tests.bot.cli.manual_trial import answers, lock, take
from tests.bot.harness import made_up
from tests.repos import Repo, configure
from tests.stub import Stub
from trial.files import CaseRecord, write_cases

SECRET = made_up(length=13)
CASES = [
    CaseRecord("no_bug", f"job 1 had DB_PASSWORD={SECRET}", "Fine"),
    CaseRecord("no_bug", "job 2 was given DB_PASSWORD=hunter2", "No fault"),
]
ANSWER = f"try {SECRET} or hunter2"
SCRUBBED = {1: ["try [PASSWORD_1] or hunter2"], 2: ["try [PASSWORD_1] or [PASSWORD_2]"]}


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


def test_imported_answers_lose_any_cases_secret_and_their_own_short_one(cli):
    lock(cli, CASES, "plugin", "--runs", 1)

    take(cli, [{"case": case, "run": 1, "answer": ANSWER} for case in (1, 2)])

    assert answers() == SCRUBBED


@pytest.mark.slow
async def test_so_do_the_answers_of_a_worker_in_another_process(cli, shell):
    stub = Stub()
    stub.reply = lambda case: ANSWER
    Path("cases.jsonl").write_bytes(write_cases(CASES, ".jsonl"))
    async with stub.serving() as url:
        shell.configure({"t": {"kind": "openai", "url": url, "model": "m"}})
        cli("cases", "import", "cases.jsonl")
        await asyncio.to_thread(cli, "trial", "start", "--tool", "t", "--runs", 1)

        assert await (await shell.start("run")).wait() == 0

    assert answers() == SCRUBBED


def test_a_mined_case_loses_another_cases_secret(cli, tmp_path):
    lock(cli, CASES)
    repo = Repo.begun(tmp_path / "app")
    repo.bug_and_fix("calc", f"Stop sending {SECRET} with the sums")
    configure(tmp_path, repo.table())

    cli("cases", "mine", "app")

    assert "Stop sending [PASSWORD_1] with" in cli("cases", "candidates", "--json").out


def test_without_the_key_a_database_is_read_and_nothing_new_is_stored(cli):
    lock(cli, CASES)
    Path("blindtrial.key").unlink()

    for command in (["report"], ["cases", "export", "out.jsonl"], ["backup", "copy.db"]):
        assert cli(*command).code == 0
    refusal = take(cli, [{"case": 1, "run": 1, "answer": ANSWER}]).err

    assert "Copy blindtrial.key" in refusal and "forget --all" in refusal
    assert answers() == {1: [None, None], 2: [None, None]}

import json

import pytest
from typer.testing import CliRunner

from bot.cli.index import command_line
from bot.cli.usher import evaluate
from tests.usher.examples import CONTEXT, QUESTION, REPLY
from trial.errors import Refused
from trial.stats import Rate


@pytest.fixture
def file(tmp_path):
    def write(*rows, encoding="utf-8"):
        lines = [r if isinstance(r, str) else json.dumps(r, ensure_ascii=False) for r in rows]
        path = tmp_path / "labelled.jsonl"
        path.write_bytes("\r\n".join(lines).encode(encoding))
        return path

    return write


def pair(probe, used, trigger=None):
    return {"set": "x", "context": CONTEXT, "trigger": trigger, "probe": probe, "used": used}


def test_pairs_give_recall_false_rate_and_echo(file):
    rows = pair(REPLY, True, QUESTION), pair(REPLY, True, CONTEXT), pair(REPLY, False)

    result = evaluate(file(*rows, *[pair("Lunch?", False)] * 3))

    assert (result.kind, result.found, result.false) == ("pairs", Rate(1, 2), Rate(1, 4))
    assert result.echo == Rate(0, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_corrections_are_read_however_the_file_was_saved(file, encoding):
    rows = {"text": "Ты не прав", "correction": True}, "", {"text": "a\u2028b", "correction": True}

    result = evaluate(file(*rows, encoding=encoding))

    assert (result.kind, result.found, result.false.rate) == ("corrections", Rate(1, 2), None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{broken", "not a JSON object"),
        ("[1]", "not a JSON object"),
        (pair(REPLY, "false"), '"used"'),
        ({"text": "no", "correction": True}, '"context"'),
    ],
)
def test_a_bad_line_is_named(file, line, cause):
    with pytest.raises(Refused, match=f"Line 3 of .*{cause}"):
        evaluate(file(pair(REPLY, True), "", line))


def test_an_empty_or_missing_file_is_refused(file, tmp_path):
    with pytest.raises(Refused, match="is empty"):
        evaluate(file(""))
    with pytest.raises(Refused, match="Cannot read"):
        evaluate(tmp_path / "absent.jsonl")


def test_the_command_prints_the_figures(file):
    path = file(pair(REPLY, True, QUESTION), pair("Lunch?", False))

    result = CliRunner().invoke(command_line(), ["usher", "eval", str(path), "--json"])

    assert (json.loads(result.output)["recall"], result.exit_code) == (1, 0)

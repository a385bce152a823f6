"""`blindtrial usher eval`."""

from pathlib import Path

from bot.cli.shell import print_json
from bot.report.data import rate_json
from bot.report.document import with_interval
from usher.matching.evaluation import evaluate


def evaluate_usher(file: Path, as_json: bool) -> None:
    found = evaluate(file)
    rates = {"found": found.found, "false": found.false, "echo": found.echo}
    if as_json:
        counts = {name: rate and rate_json(rate) for name, rate in rates.items()}
        print_json(
            {"kind": found.kind, "recall": found.recall, "false_rate": found.false_rate} | counts
        )
        return
    print(f"Recall: {with_interval(found.found)}\nFalse rate: {with_interval(found.false)}")
    if found.echo and found.echo.total:
        print(f"Credit for repeating the question: {with_interval(found.echo)}")

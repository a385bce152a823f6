"""Measuring the usher."""

from bot.cli.shell import AsJson, File


def evaluate(file: File, as_json: AsJson = False) -> None:
    from bot.cli.usher import evaluate_usher

    evaluate_usher(file, as_json)

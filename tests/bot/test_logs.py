"""What the log leaves out."""

import logging
import sys

from bot.logs import SafeFormatter


def written(formatter, message, **fields):
    return formatter.format(logging.makeLogRecord({"msg": message, **fields}))


def test_a_key_is_hidden_whole_also_in_a_url_and_when_it_holds_another():
    keys = [f"plum/otter{'-walnut' * length}" for length in range(8)]
    formatter = SafeFormatter(keys[:-1])
    formatter.hide([keys[-1], "fig tree"])

    assert written(formatter, f"{keys[-1]} /fig%20tree").endswith(" [SECRET] /[SECRET]")


def test_an_exception_is_logged_without_what_it_quotes():
    try:
        int("the text of " + "a case")
    except ValueError:
        line = written(SafeFormatter([]), "Failed", exc_info=sys.exc_info())

    assert line.endswith("ValueError") and "the text of a case" not in line

"""Multiple choice: the choices belong in the input, and the right one is the outcome."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from trial.files.records import BadRow
from trial.files.values import decoded, text_of
from trial.text import clean

_NUMBER = re.compile(r"[0-9]{1,2}")


def choices_in(value: object) -> list[str]:
    """A list, or a table's cell with a JSON list, a choice a line, or commas between them."""
    value = decoded(value)
    if isinstance(value, dict):  # {"label": ["A", "B"], "text": [...]} or {"A": ..., "B": ...}
        is_lettered = "".join(value) == ascii_uppercase[: len(value)]
        value = [*value.values()] if is_lettered else value.get("text")
    elif isinstance(value, str):
        between = next((mark for mark in "\n|,;" if mark in value), None)
        value = None if value.startswith("[") else [c.strip() for c in value.split(between)]
    if not isinstance(value, list) or len(value) > len(ascii_uppercase):
        raise BadRow("its `choices` cannot be told apart. Give a JSON list of up to 26 texts.")
    return [clean(text_of(choice, "choice")) for choice in value]


def with_choices(text: str, choices: Sequence[str]) -> str:
    return "\n".join([text, "", *_lettered(choices).values()])


def first_number(rows: Sequence[tuple[Sequence[str], str]]) -> int | None:
    """What a file counts its choices from, given each row's choices and outcome.

    None if its numbers are the choices themselves, as 4 is among 2, 4 and 6.
    """
    numbers = [(choices, text) for choices, text in rows if _NUMBER.fullmatch(text)]
    if all(text in choices for choices, text in numbers):
        return None
    reaches_the_end = any(int(text) == len(choices) for choices, text in numbers)
    return 1 if reaches_the_end and all(int(text) for _, text in numbers) else 0


def right_choice(outcome: str, choices: Sequence[str], first: int | None) -> str:
    lettered = _lettered(choices)
    if first is not None and _NUMBER.fullmatch(outcome):
        if int(outcome) - first >= len(choices):
            raise BadRow("the outcome is the number of no choice. Write the right choice out.")
        return lettered[ascii_uppercase[int(outcome) - first]]
    return "\n".join(lettered.get(line, line) for line in outcome.split("\n"))


def _lettered(choices: Sequence[str]) -> dict[str, str]:
    return {letter: f"{letter}) {c}" for letter, c in zip(ascii_uppercase, choices, strict=False)}

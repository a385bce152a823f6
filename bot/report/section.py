"""Plain text under headings, which chat, shell and dossier each set in their own way."""

from collections.abc import Iterable
from typing import NamedTuple

from trial import words
from trial.stats import Rate


class Section(NamedTuple):
    title: str
    lines: list[str]
    folded: bool = False  # detail that a phone may tuck away


def section(title: str, *lines: str | None, folded: bool = False) -> Section:
    return Section(title, [line for line in lines if line], folded)


def plain(sections: Iterable[Section]) -> str:
    return "\n\n".join(
        "\n".join(filter(None, [s.title, *s.lines])) for s in sections if s.title or s.lines
    )


def with_interval(rate: Rate) -> str:
    return f"{words.rate(rate)} [{words.interval(rate)}]" if rate.total else "no data"

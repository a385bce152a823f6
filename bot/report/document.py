"""Text under headings, which the chat, the terminal and a page each set in their own way.

A plain `str` is a sentence of ours. What a tool or a person wrote goes in one of the classes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from trial import words
from trial.stats import Rate


@dataclass(frozen=True)
class Aside:
    """A sentence of ours about the text beside it, set so that it is not taken for that text."""

    text: str


@dataclass(frozen=True)
class Markdown:
    text: str


@dataclass(frozen=True)
class Quote:
    """Prose, as it was typed."""

    text: str


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Folded:
    """The whole of a text whose excerpt stands above it, one tap away."""

    text: str
    size: str  # such as "214 lines"
    first_number: int | None = None  # of its lines, where the excerpt numbers them
    key_numbers: tuple[int, ...] = ()

    @property
    def label(self) -> str:
        return f"{'The' if self.size.startswith('1 ') else 'All'} {self.size}"


Content = str | Aside | Markdown | Quote | Code | Folded


class Section(NamedTuple):
    title: str
    lines: list[Content]
    folded: bool = False  # detail that a phone may tuck away


def section(title: str, *lines: Content | None, folded: bool = False) -> Section:
    return Section(title, [line for line in lines if line], folded)


def text_of(line: Content) -> str:
    return line if isinstance(line, str) else line.text


def plain(sections: Iterable[Section]) -> str:
    """For the terminal."""
    texts = ("\n".join(filter(None, [s.title, *map(text_of, s.lines)])) for s in sections)
    return "\n\n".join(filter(None, texts))


def with_interval(rate: Rate) -> str:
    return f"{words.rate(rate)} [{words.interval(rate)}]" if rate.total else "no data"

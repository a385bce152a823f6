"""A text as the rules read it: escapes undone, placeholders masked, and where each value ends."""

import copy
import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from trial.secrets.spans import PLACEHOLDER, Kind, Span
from trial.secrets.values import is_random

_COLOUR = r"\[[0-9;]{0,40}[mK]"
_ESCAPE = re.compile(
    rf"\x1b{_COLOUR}"
    rf"|\\(?<!\\\\)\\{{0,3}}(?:(?:u001[bB]|x1[bB]|033|e){_COLOUR}|[nrt/]|u00[23][0-9a-fA-F])"
    r"|&(?:amp|quot|apos|lt|gt|#3[49]|#x2[27]);"
)
_PERCENT = re.compile(r"%(?:25)?([02-7][0-9A-Fa-f])")
# What a diff, a quotation, a listing or a log puts before each line of another text: a time, a
# line's number, who logged it, a level or a mark.
_MARGIN = re.compile(
    r"""(?mx) ^ (?: \ {0,20}+ (?:
        \[? (?:\d{4}-\d\d-\d\d[T\ ]|[A-Z][a-z]{2}\ [\ \d]\d\ )? \d\d:\d\d:\d\d [\d.,:+Z-]{0,20}+ \]?
        (?: \ std(?:out|err)\ F | \ [\w.-]{1,60}+\ [\w.-]{1,60}+\[\d+\]: )?
      | (?:[\w./-]{1,200}?\.[a-z]{1,10}[:-])? \d{1,6} (?:[\t→:-]|\ {1,4}[|│]|(?=\ [\ +-]))
      | [\w.-]{1,60}+ \ {1,30}\|(?=\ ) | \[[\w./: -]{1,60}\](?=\ ) | \#\d+\ [\d.]+ | remote:
      | (?:DEBUG|INFO|WARN(?:ING)?|ERROR|E|<|~):?(?=\ ) | // | [>\#|│+] | -(?=\ \ |\t|-\ )
    ) ){1,4}"""
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "/": "/"}
# How far any rule looks along a line, which keeps one endless line linear.
REACH = 200
_LONG = 20_000  # characters
_LONG_TOKEN = 150
_MIDDLE_OF_A_TOKEN = re.compile(r"(?a)(?<=[\w+/-]{50})[\w+/-]{77,}(?=[\w+/-]{23})")
_RUN = re.compile(b"a" * 16 + b"a*+")  # a literal start is searched for far faster than a{16,}
_TOKEN_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+/=.~:"
_RUN_TABLE = bytes(ord("a") if byte in _TOKEN_BYTES else ord(" ") for byte in range(256))


def _unescape(match: re.Match[str]) -> str:
    if match[0][0] == "&":
        return html.unescape(match[0])
    if "[" in match[0]:
        return ""
    code = match[0].lstrip("\\")
    return _CONTROLS.get(code) or chr(int(code[1:], 16))


def lowered(text: str) -> str:
    """Of the same length: the one letter whose lower case is longer would shift every offset."""
    return text.replace("İ", "I").lower()


def without_margins(text: str) -> str:
    return _MARGIN.sub(lambda margin: " " * len(margin[0]), text)


class TextView:
    """A decoded text that can say where each of its characters came from."""

    def __init__(
        self,
        source: str,
        code: re.Pattern[str] = _ESCAPE,
        decode: Callable[[re.Match[str]], str] = _unescape,
    ) -> None:
        self._ends = [0]  # in the view, after each decoded piece
        self._shifts = [0]  # what to add from there on

        def record(match: re.Match[str]) -> str:
            plain = decode(match)
            self._shifts.append(self._shifts[-1] + len(match[0]) - len(plain))
            self._ends.append(match.end() - self._shifts[-1])
            return plain

        self.plain = code.sub(record, source)
        self._source, self._code = source, code
        # "[PASSWORD_1]" must read as a masked value, not as the name of a field.
        self.text = PLACEHOLDER.sub(lambda match: "*" * len(match[0]), self.plain)
        self.lower = lowered(self.text)

    @cached_property
    def without_margins(self) -> "TextView":
        """For rules that read on into the next line. Margins become spaces, so offsets hold."""
        view = copy.copy(self)
        view.text = without_margins(self.text)
        return view

    def search(self, finder: Callable[["TextView"], Iterable[Span]]) -> list[Span]:
        """What `finder` finds in any reading, as places in the source."""
        spans = list(finder(self))
        for offset, decoded in self._percent_decoded():
            spans += (decoded.in_source(span, offset) for span in finder(decoded))
        return [self.in_source(span) for span in spans if span.end > span.start]

    def abridged(self) -> "TextView | None":
        """Without the middle of each long token, so that the rules see what stands after it."""
        long_runs = (run for run in self.runs if run[1] - run[0] >= _LONG_TOKEN)
        middles = filter(None, (_MIDDLE_OF_A_TOKEN.search(self.text, *run) for run in long_runs))
        if not any(is_random(middle[0][:REACH]) for middle in middles):  # most are paths
            return None
        return TextView(self.plain, _MIDDLE_OF_A_TOKEN, lambda _: "")

    def readings(self) -> list[str]:
        """Each way in which a secret may be spelled out in it."""
        return [self.text, *(decoded.text for _, decoded in self._percent_decoded())]

    def _percent_decoded(self) -> Iterator[tuple[int, "TextView"]]:
        """Each URL-encoded stretch as a view of its own, with its offset in this one.

        These are read in addition: "%26" may be a separator or a letter of a password.
        """
        end = 0
        while match := _PERCENT.search(self.text, end):
            start = max(end, match.start() - len(self.before(match.start())))
            end = self.line_end(match.end())
            yield start, TextView(self.plain[start:end], _PERCENT, lambda m: chr(int(m[1], 16)))

    def in_source(self, span: Span, offset: int = 0) -> Span:
        if len(self._ends) == 1 and not offset:
            return span
        start, last = (
            index + self._shifts[bisect_right(self._ends, index) - 1]
            for index in (span.start, span.end - 1)
        )
        coded = self._code.match(self._source, last)
        return span._replace(
            start=offset + start, end=offset + (coded.end() if coded else last + 1)
        )

    def before(self, index: int, reach: int = REACH) -> str:
        """The line up to here, within reach."""
        return self.text[max(0, index - reach) : index].rpartition("\n")[2]

    def after(self, index: int, reach: int = REACH) -> str:
        """The line from here on, within reach."""
        return self.text[index : index + reach].partition("\n")[0].rstrip()

    def has_margin(self, line_start: int) -> bool:
        return bool(_MARGIN.match(self.text, line_start))

    def line_end(self, index: int) -> int:
        end = self.text.find("\n", index)
        return len(self.text) if end < 0 else end

    @cached_property
    def _different(self) -> str:
        """A log repeats itself, so this is a far shorter text in which to rule a word out."""
        return " ".join(set(self.lower.split()))

    def held(self, words: Iterable[str]) -> list[str]:
        """Those lower-case words that it holds; far quicker than one pattern of alternatives."""
        if len(self.lower) > _LONG:
            words = (word for word in words if max(word.split(), key=len) in self._different)
        lower = self.lower
        return [word for word in words if word in lower]

    def hits(self, *words: str) -> list[int]:
        """Where they stand, in order."""
        found = []
        for word in self.held(words):
            found += [match.start() for match in re.finditer(re.escape(word), self.lower)]
        return sorted(found)

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """Where there are enough token characters in a row for a token."""
        marked = self.text.encode("ascii", "replace").translate(_RUN_TABLE)
        return [match.span() for match in _RUN.finditer(marked)]


_CLOSERS = {"“": "”", "‘": "’", "«": "»", "„": "“"}
_OPENING = re.compile(r"""(?:[bruLN@$]|br)?(\"\"\"|'''|\\{0,7}["'`]|[“‘«„])""")
_UNQUOTED_END = re.compile(
    r"""(?x) \s | [　-鿿，”»’\0] | </ | /> | \]\]> | \\{0,7}["'`](?![A-Za-z0-9])
    | [&;,|][A-Za-z_][\w.-]{0,30}=(?!=|\s|$) | ,[a-z_]{2,30}: | ,\\{0,7}["'] | [)\]}][,;]
    | ;[A-Z][a-z]{1,15}(?:\ [A-Za-z]{2,15}){1,2}= | \\$ | \\\s"""
)
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}


class Value(NamedTuple):
    source: str
    start: int
    text: str  # no more than REACH characters: enough to judge it by
    quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def span(self, kind: Kind) -> Span:
        """All of it, once it has proved to be a secret. It may run on beyond reach."""
        if len(self.text) < REACH:
            return Span(self.start, self.end, kind)
        stop = _UNQUOTED_END.search(self.source, self.end)
        rest = self.source[self.end : stop.start() if stop else None].rstrip(".,;)]}")
        return Span(self.start, self.end + len(rest), kind)


def read(text: str, start: int) -> Value:
    """The value that starts here."""
    if opening := _OPENING.match(text, start):
        start = opening.end()
        line = text[start : start + REACH].partition("\n")[0].rstrip("\r")
        length = _closing(line, _CLOSERS.get(opening[1], opening[1]))
        if length is not None:
            return Value(text, start, line[:length], quoted=True)
        if start + len(line) == len(text) and re.fullmatch(r"\w[^,;()]{0,60}", line):
            return Value(text, start, line, quoted=True)  # a message cut inside the quotes
    stop = _UNQUOTED_END.search(text, start, start + REACH)
    value = text[start : stop.start() if stop else start + REACH]
    return Value(text, start, _trimmed(value) if len(value) < REACH else value, quoted=False)


def _closing(line: str, quote: str) -> int | None:
    index = line.find(quote)
    while index > 0:
        following = line[index + len(quote) : index + len(quote) + 1]
        if line[index - 1] != "\\" and not (following.isascii() and following.isalnum()):
            break
        index = line.find(quote, index + 1)
    return index if index >= 0 else None


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence or the brackets around it."""
    while value and not value.endswith("..."):
        last = value[-1]
        unpaired = last in _BRACKETS and value.count(last) > value.count(_BRACKETS[last])
        if not unpaired and last not in ".,;:":
            break
        value = value[:-1]
    return value

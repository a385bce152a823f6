"""Every way to shorten a text: its start, its end, or the lines of a log that a judge needs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trial import words
from trial.text.error_lines import error_lines, readable

_LONGEST_KEY_LINE, _LONGEST_OTHER_LINE = 240, 120  # characters
_LINE_NUMBER_AND_GAP = 12  # characters that a line costs beside its text
_LAST_LINES, _LONGEST_LAST_LINE = 6, 200
_MOST_LINES = 14
_MOST_ERRORS = 3
_MOST_MARKED = 2
_MOST_NAMED = 2
_LONGEST_QUESTION = 300
_GAP = "\n[… left out …]\n"
_WORD = re.compile(r"[^\W\d]\w{3,60}")
# How test runners mark what failed: pytest, TAP and Go. The words after it may be any.
_RUNNERS_MARK = re.compile(r"E {3,}\S|\s*not ok\b(?!.*# TODO)|\s*--- FAIL")
_RARE = 10  # a word on more lines than this points at none of them
_LOOKS_LIKE_CODE = re.compile(r"[a-z][A-Z]|_|\d")


class Log(NamedTuple):
    question: str  # the sentence that an input opens with, if it has one
    lines: list[str]  # the rest
    first_number: int

    @classmethod
    def of(cls, text: str) -> "Log":
        opening, _, rest = text.partition("\n\n")
        is_question = (
            len(opening) <= _LONGEST_QUESTION
            and opening.rstrip().endswith(("?", "？"))
            and "\n" not in opening
            and rest.strip()
        )
        if is_question:
            return cls(opening, rest.rstrip().split("\n"), first_number=3)
        return cls("", text.rstrip().split("\n"), first_number=1)


def cut(text: str, most: int, *, scrubbed: bool = True) -> str:
    """Its start. The cut falls between words, since half of a secret could not be found later.

    Only a scrubbed text is cut inside a word, if that word alone fills the room. In any other the
    mark stands apart, since a value that ends in one would pass for a masked secret.
    """
    if len(text) <= most:
        return text
    start = text[:most]
    end = max(start.rfind(" "), start.rfind("\n"), 0)
    return start[: end or most - 1].rstrip() + "…" if scrubbed else start[:end] + " …"


def one_line(text: str, most: int) -> str:
    """Its start as a title, or as an item of a list."""
    line = " ".join(text[: most * 8].split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def last_lines(log: str) -> str:
    """Where a program that failed says why. The log need not be scrubbed yet."""
    lines = [line for line in log.splitlines() if line.strip()][-_LAST_LINES:]
    return "\n".join(cut(line, _LONGEST_LAST_LINE, scrubbed=False) for line in lines)


def shortened(log: str, room: int) -> str:
    """Its start, its main error and its end, in at most `room` characters."""
    if len(log) <= room:
        return log
    lines = log.split("\n")
    first_error = next(iter(error_lines(lines)), 0)
    error_at = sum(len(line) + 1 for line in lines[:first_error])
    eighth = (room - 2 * len(_GAP)) // 8
    # What leads up to an error says more than what follows it.
    spans = [
        (0, eighth),
        (error_at - 3 * eighth, error_at + 2 * eighth),
        (len(log) - 2 * eighth, len(log)),
    ]
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            start = joined.pop()[0]
        joined.append((start, end))
    return _GAP.join(_whole_lines(log, start, end) for start, end in joined)


def numbered(log: Log, keys: Sequence[int], room: int) -> str:
    """About `room` characters of the log, with every line either shown or counted in a gap."""
    shown: dict[int, str] = {}
    for index in _by_importance(log.lines, keys):
        longest = _LONGEST_KEY_LINE if index in keys else _LONGEST_OTHER_LINE
        text = both_ends(log.lines[index], max(longest, room // (len(log.lines) + 1)))
        cost = len(text) + _LINE_NUMBER_AND_GAP
        if index not in shown and text.strip() and cost <= room and len(shown) < _MOST_LINES:
            shown[index], room = text, room - cost

    rows, following = [], 0
    width = len(str(log.first_number + len(log.lines) - 1))
    for index in [*sorted(shown), len(log.lines)]:
        if any(line.strip() for line in log.lines[following:index]):
            rows.append(f"{'⋮':>{width}} {words.count(index - following, 'line')}")
        if index in shown:
            sign = "▶" if index in keys else "│"
            rows.append(f"{index + log.first_number:>{width}}{sign}{shown[index].expandtabs(4)}")
        following = index + 1
    return "\n".join(rows)


def key_lines(lines: Sequence[str], outcome: str) -> list[int]:
    """By index, the most useful first.

    The loudest error may be a false lead, so the lines that the outcome speaks of come too.
    """
    marked = _marked_by_runner(lines)[:_MOST_MARKED]
    errors = _without_repeats(lines, [*marked, *error_lines(lines)], _MOST_ERRORS)
    named = _without_repeats(lines, _named_by(outcome, lines), _MOST_NAMED)
    return list(dict.fromkeys([*errors[:1], *named, *errors[1:]]))


def _marked_by_runner(lines: Sequence[str]) -> list[int]:
    """The first of each run of marked lines, since the others explain it."""
    marked = {index for index, line in enumerate(lines) if _RUNNERS_MARK.match(line)}
    return sorted(index for index in marked if index - 1 not in marked)


def _named_by(outcome: str, lines: Sequence[str]) -> list[int]:
    """The lines that share rare words with the outcome: a name from the code, or two others."""
    said = set(_WORD.findall(outcome))
    names = {word.casefold() for word in said if _LOOKS_LIKE_CODE.search(word)}
    wanted = {word.casefold() for word in said}
    shared = [wanted.intersection(_WORD.findall(readable(x).casefold())) for x in lines]
    lines_with = Counter(word for words_of_line in shared for word in words_of_line)
    weights = {}
    for index, words_of_line in enumerate(shared):
        rare = [word for word in words_of_line if lines_with[word] <= _RARE]
        if len(rare) >= 2 or names.intersection(rare):
            weights[index] = sum((2 if w in names else 1) / lines_with[w] ** 0.5 for w in rare)
    return sorted(weights, key=lambda index: -round(weights[index], 6))


def _without_repeats(lines: Sequence[str], indexes: Sequence[int], most: int) -> list[int]:
    """Lines that differ only in their numbers say the same."""
    first_of_kind: dict[str, int] = {}
    for index in indexes:
        if len(first_of_kind) == most:
            break
        first_of_kind.setdefault(re.sub(r"\d+", "", readable(lines[index])), index)
    return list(first_of_kind.values())


def _by_importance(lines: Sequence[str], keys: Sequence[int]) -> Iterator[int]:
    """The key lines, then how the log ends, then ever more around each."""
    last = len(lines) - 1
    centres = keys or [0]
    yield from (*keys, last)
    for distance in range(_MOST_LINES):
        around = [centre + step for centre in centres for step in (distance, -distance)]
        yield from (index for index in (*around, last - distance) if 0 <= index <= last)


def both_ends(line: str, most: int) -> str:
    """Both ends, since a long line often opens with a time and a path and ends with the cause."""
    line = line.rstrip()
    if len(line) <= most:
        return line
    return f"{line[: most * 2 // 3]} […] {line[-(most // 3) :]}"


def _whole_lines(log: str, start: int, end: int) -> str:
    """Without the halves of lines at its edges, or of words if it is all one line."""
    text = log[start:end]
    if start > 0:
        text = text.partition("\n")[2] or text.partition(" ")[2] or text
    if end < len(log):
        text = text.rpartition("\n")[0] or text.rpartition(" ")[0] or text
    return text

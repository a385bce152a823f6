"""Every way to shorten a text: its start, its end, or the lines of a log that a judge needs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from trial import words

_LONGEST_KEY_LINE, _LONGEST_OTHER_LINE = 240, 120  # characters
_LINE_NUMBER_AND_GAP = 12  # characters that a line costs beside its text
_LAST_LINES, _LONGEST_LAST_LINE = 6, 200
_SEARCHED = 400  # characters of a line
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


class Rank(IntEnum):
    """How much a line tells about what went wrong.

    Every pattern is bounded and reads only the start of a line, so time grows with the length of
    the log and no faster. The baseline's answers follow from them: a change needs a new version.
    """

    NOTHING = 0
    SUMMARY = 1  # says that something before it failed, and never what
    SYMPTOM = 2
    MARKED_AS_ERROR = 3
    CRASH = 4
    NAMED_CAUSE = 5


_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
_PATTERNS = {
    Rank.NAMED_CAUSE: re.compile(
        r"\b[A-Z]\w{0,60}(Error|Exception)(: |$)|:\d{1,9}:? (fatal )?error\b"
        r"|\berror(\[| [A-Z]{1,3})\d"
        r"|Sanitizer: |undefined reference|\bpanic(:|ked at)|(?i:\bassert(ion)?\b.{0,120}\bfailed)"
    ),
    Rank.CRASH: re.compile(
        r"\b(fatal|critical|segmentation fault|segfault|core dumped|out of memory|deadlock"
        r"|mismatch|uvm_fatal|uvm_error)\b|\bexpected\b.{1,80}\b(got|actual|but)\b",
        re.IGNORECASE,
    ),
    Rank.MARKED_AS_ERROR: re.compile(
        r"\b(ERROR|ERR|FAIL|FAILED|SEVERE)\b|(?i:\berror ?:|\[error\]|level=error)"
    ),
    Rank.SYMPTOM: re.compile(
        r"\b(error|exception|failed|failure|cannot|can't|could not|unable to|not found|no such"
        r"|denied|refused|timed out|killed|aborted)\b",
        re.IGNORECASE,
    ),
}
# Error words that report no error: "0 failed", "errors: 0", a compiler flag, a file's name.
_HARMLESS = re.compile(
    r"\b(0|no|without) (errors?|failed|failures?)\b|\b(error|failed|failure|fatal)s? ?[:=] ?0\b"
    r"|(?<=\w)[-/_]error\b|\berror[-/.](?=\w)",
    re.IGNORECASE,
)
_LEVEL = re.compile(
    r"\b(?:(?P<mild>TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|PASS|PASSED|(?i:warning|note)(?=:))"
    r"|ERROR|FATAL|CRITICAL|FAIL|FAILED|(?i:error)(?=:))\b"
)
_SUMMARY = re.compile(
    r"\bmake(\[\d{1,3}\])?: \*\*\*|exit(ed with)? (code|status)|\b\d{1,9} (failed|errors?)\b",
    re.IGNORECASE,
)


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


def readable(line: str) -> str:
    """The part of a line that is searched."""
    return _COLOUR.sub("", line[:_SEARCHED]).strip()


def rank(line: str) -> Rank:
    line = _HARMLESS.sub(" ", readable(line))
    found = next((each for each, pattern in _PATTERNS.items() if pattern.search(line)), None)
    if found is None:
        return Rank.NOTHING
    level = _LEVEL.search(line)
    if level and level["mild"]:
        return Rank.NOTHING
    if found is not Rank.NAMED_CAUSE and _SUMMARY.search(line):
        return Rank.SUMMARY
    return found


def error_lines(lines: Sequence[str]) -> list[int]:
    """The indexes of the lines that report an error, the one that says most first.

    Among equals the earlier comes first, since later errors tend to follow from it.
    """
    ranked = [rank(line) if line else Rank.NOTHING for line in lines]
    errors = [index for index, found in enumerate(ranked) if found is not Rank.NOTHING]
    return sorted(errors, key=lambda index: -ranked[index])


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

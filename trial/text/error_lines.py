"""The lines of a log that tell most about what went wrong.

Every pattern is bounded and reads only the start of a line, so time grows with the length of the
log and no faster. The baseline's answers follow from these rules: a change needs a new version.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

LINE_LIMIT = 400


class Rank(IntEnum):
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


def readable(line: str) -> str:
    """The part of a line that is searched."""
    return _COLOUR.sub("", line[:LINE_LIMIT]).strip()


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

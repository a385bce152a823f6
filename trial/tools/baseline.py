"""A tool with no model: it searches a log for its most telling error line.

It sets the level that an AI tool has to beat. Every pattern is bounded and reads only the start
of a line, so time grows with the length of the log and no faster.
"""

import asyncio
import re
from collections.abc import Sequence

from trial.tools.base import Reply, Tool
from trial.tools.settings import BASELINE_VERSION

LINE_LIMIT = 400
PLACE_REACH = 6  # lines between an error and the place that is printed with it

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
# From the most telling to the least: a named cause, a crash, a line marked as an error, a symptom.
_RANKS = [
    re.compile(
        r"\b[A-Z]\w{0,60}(Error|Exception)(: |$)|:\d{1,9}:? (fatal )?error\b"
        r"|\berror(\[| [A-Z]{1,3})\d"
        r"|Sanitizer: |undefined reference|\bpanic(:|ked at)|(?i:\bassert(ion)?\b.{0,120}\bfailed)"
    ),
    re.compile(
        r"\b(fatal|critical|segmentation fault|segfault|core dumped|out of memory|deadlock"
        r"|mismatch|uvm_fatal|uvm_error)\b|\bexpected\b.{1,80}\b(got|actual|but)\b",
        re.IGNORECASE,
    ),
    re.compile(r"\b(ERROR|ERR|FAIL|FAILED|SEVERE)\b|(?i:\berror ?:|\[error\]|level=error)"),
    re.compile(
        r"\b(error|exception|failed|failure|cannot|can't|could not|unable to|not found|no such"
        r"|denied|refused|timed out|killed|aborted)\b",
        re.IGNORECASE,
    ),
]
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
# These say that something before them failed, and never what.
_SUMMARY = re.compile(
    r"\bmake(\[\d{1,3}\])?: \*\*\*|exit(ed with)? (code|status)|\b\d{1,9} (failed|errors?)\b",
    re.IGNORECASE,
)
_PYTHON_FRAME = re.compile(r'File "([^"]{1,200})", line (\d{1,9})(?:, in (\S{1,80}))?')
_FILE_AND_LINE = re.compile(r"(?<![\w./\\-])([\w./\\-]{1,200}\.[A-Za-z]{1,5})[:(](\d{1,9})\b")
_ADDRESS = re.compile(r"\w{1,10}://\S+")


def _rank(line: str) -> int:
    """How telling a line is. Zero means that it reports no error."""
    line = _HARMLESS.sub(" ", line)
    for position, pattern in enumerate(_RANKS):
        if pattern.search(line):
            level = _LEVEL.search(line)
            if level and level["mild"]:
                return 0
            return 1 if position and _SUMMARY.search(line) else len(_RANKS) + 1 - position
    return 0


def _file_and_line(line: str) -> str | None:
    found = _FILE_AND_LINE.search(_ADDRESS.sub(" ", line))
    return f"{found[1]}, line {found[2]}" if found else None


def _place(lines: Sequence[str], index: int) -> str | None:
    """Compilers give the place on the line, Python above it, most other stack traces below it."""
    if place := _file_and_line(lines[index]):
        return place
    for line in reversed(lines[max(0, index - PLACE_REACH) : index]):
        if frame := _PYTHON_FRAME.search(line):
            return f"{frame[1]}, line {frame[2]}" + (f", in {frame[3]}" if frame[3] else "")
    for line in lines[index + 1 : index + 1 + PLACE_REACH]:
        if line.lstrip().startswith(("at ", "#", "-->")) and (place := _file_and_line(line)):
            return place
    return None


def point_at_error(log: str) -> str:
    """Among equally telling lines the first wins, since later errors tend to follow from it."""
    lines = [_COLOUR.sub("", line[:LINE_LIMIT]).strip() for line in log.split("\n")]
    ranks = [_rank(line) if line else 0 for line in lines]
    if not any(ranks):
        return "I find no error line here. As far as a search can tell, nothing is broken."
    index = ranks.index(max(ranks))
    place = _place(lines, index)
    advice = f"The log places it at {place}. I suggest looking there first. " if place else ""
    return (
        f"The most telling error is on line {index + 1}:\n\n{lines[index]}\n\n"
        f"{advice}The fix is unclear from this line alone."
    )


class BaselineTool(Tool):
    async def ask(self, text: str, history: Sequence[tuple[str, str]] = ()) -> Reply:
        answer = await asyncio.to_thread(point_at_error, text)
        return Reply(answer, finish_reason="stop", served_model=f"baseline-{BASELINE_VERSION}")

"""A tool with no model: it quotes a log's most telling line. An AI tool has to beat that."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from trial.text.excerpts import error_lines, readable
from trial.tools.base import History, Reply, Tool, ToolSettings, Usage

# Raise it whenever a rule here or of `error_lines` changes, so that trials stay comparable.
VERSION = "1"
PLACE_REACH = 6  # lines between an error and the place that is printed with it

_PYTHON_FRAME = re.compile(r'File "([^"]{1,200})", line (\d{1,9})(?:, in (\S{1,80}))?')
_FILE_AND_LINE = re.compile(r"(?<![\w./\\-])([\w./\\-]{1,200}\.[A-Za-z]{1,5})[:(](\d{1,9})\b")
_ADDRESS = re.compile(r"\w{1,10}://\S+")


class BaselineSettings(ToolSettings):
    kind: Literal["baseline"]

    @property
    def takes_prompt(self) -> bool:
        return False

    def locked(self) -> dict[str, Any]:
        return super().locked() | {"version": VERSION}

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return BaselineTool()

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        return VERSION


class BaselineTool(Tool):
    async def ask(self, text: str, history: History = ()) -> Reply:
        answer = await asyncio.to_thread(point_at_error, text)
        return Reply(answer, finish_reason="stop", usage=Usage((f"baseline-{VERSION}",)))


def point_at_error(log: str) -> str:
    lines = [readable(line) for line in log.split("\n")]
    errors = error_lines(lines)
    if not errors:
        return "I find no error line here. As far as a search can tell, nothing is broken."
    index = errors[0]
    place = _place(lines, index)
    advice = f"The log places it at {place}. I suggest looking there first. " if place else ""
    return (
        f"The most telling error is on line {index + 1}:\n\n{lines[index]}\n\n"
        f"{advice}The fix is unclear from this line alone."
    )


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

"""One row of a file of answers, read but not yet scrubbed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from trial.files.columns import Columns
from trial.files.records import Row
from trial.tools import Reply

NO_ANSWER = "(no answer)"  # in a file: the tool gave none, and the run ends as an error


@dataclass(frozen=True, repr=False)  # a traceback must not show the text
class AnswerRecord:
    row: Row
    reply: Reply | None  # None while the cell is empty
    case: str = ""  # its number, or its id
    ref: str = ""  # only ever its id: harnesses number their own samples
    inputs: tuple[str, ...] = ()  # texts of which one may be the case's input
    prompt: str = ""  # all or part of what the tool was sent
    run: int | None = None
    provider: str = ""  # tells apart the tools of a file that holds several
    is_recorded: bool = False  # by a harness, whose input is surer than its numbers and ids


class AnswerColumns(Columns):
    noun = "answer"
    ranks: Mapping[str, tuple[str, ...]] = {
        "answer": ("answer", "response reply completion output actualoutput modeloutput"),
        "case": ("case", "casenumber caseno"),
        "id": ("id", "caseid ref"),
        "input": ("input", "log question inputtext logtext", "query"),
        "prompt": ("prompt",),
        "run": ("run", "runnumber"),
        "tool": ("tool", "provider"),
        "model": ("model",),
        "seconds": ("seconds", "secs"),
        "cost": ("cost",),
        "escaped": ("escaped",),
    }
    required = ("case", "answer")
    stand_ins: Mapping[str, str] = {"id": "case", "input": "case", "prompt": "case"}


@dataclass
class AnswerFile:
    columns: AnswerColumns
    records: list[AnswerRecord] = field(default_factory=list)
    faults: list[tuple[Row, str]] = field(default_factory=list)
    harness: str | None = None  # the one that wrote it
    others: int = 0  # the rows of other providers, which were left out

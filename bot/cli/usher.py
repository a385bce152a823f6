"""`blindtrial usher eval`: scoring the shipped matcher or detector on labelled JSON Lines."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, StrictBool, ValidationError

from bot.cli.shell import AsJson, File, print_json
from bot.report.data import rate_json
from bot.report.document import with_interval
from trial.errors import Refused
from trial.stats import Rate
from trial.text import decode
from usher.matching.coverage import Context
from usher.matching.wording import Objection, objection_in

Model = TypeVar("Model", bound=BaseModel)

_FORMATS = (
    'Each line is {"context", "trigger", "probe", "used"} for the matcher, '
    'or {"text", "correction"} for the detector.'
)


class _Pair(BaseModel):
    context: str
    trigger: str | None = None
    probe: str
    used: StrictBool

    def covered_by(self, text: str) -> bool:
        return bool(Context(self.context, self.trigger or "").used_in(text, self.trigger or ""))


class _Message(BaseModel):
    text: str
    correction: StrictBool

    def objects(self) -> bool:
        """Read as a reply to the tool, with no context to supply."""
        return objection_in(self.text) is not Objection.NONE


@dataclass(frozen=True)
class Evaluation:
    kind: str  # pairs or corrections
    found: Rate  # of the lines labelled true
    false: Rate  # of the lines labelled false
    echo: Rate | None  # true pairs in which the trigger, sent back as the reply, earns credit

    @property
    def recall(self) -> float | None:
        return self.found.rate

    @property
    def false_rate(self) -> float | None:
        return self.false.rate


def evaluate_usher(file: File, as_json: AsJson = False) -> None:
    found = evaluate(file)
    rates = {"found": found.found, "false": found.false, "echo": found.echo}
    if as_json:
        counts = {name: rate and rate_json(rate) for name, rate in rates.items()}
        print_json(
            {"kind": found.kind, "recall": found.recall, "false_rate": found.false_rate} | counts
        )
        return
    print(f"Recall: {with_interval(found.found)}\nFalse rate: {with_interval(found.false)}")
    if found.echo and found.echo.total:
        print(f"Credit for repeating the question: {with_interval(found.echo)}")


def evaluate(path: Path) -> Evaluation:
    lines = _read(Path(path))
    first = _parse(_Keys, *lines[0], path).model_extra or {}
    if "correction" in first or not first.keys() & _Pair.model_fields.keys():
        messages = [_parse(_Message, *line, path) for line in lines]
        return Evaluation(
            "corrections",
            found=Rate.of(each.objects() for each in messages if each.correction),
            false=Rate.of(each.objects() for each in messages if not each.correction),
            echo=None,
        )
    pairs = [_parse(_Pair, *line, path) for line in lines]
    return Evaluation(
        "pairs",
        found=Rate.of(pair.covered_by(pair.probe) for pair in pairs if pair.used),
        false=Rate.of(pair.covered_by(pair.probe) for pair in pairs if not pair.used),
        echo=Rate.of(pair.covered_by(pair.trigger) for pair in pairs if pair.used and pair.trigger),
    )


class _Keys(BaseModel, extra="allow"):
    """Any JSON object."""


def _read(path: Path) -> list[tuple[int, str]]:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    # Not splitlines(), which also breaks at characters that JSON allows inside a string.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise Refused(f"{path} is empty. {_FORMATS}")
    return lines


def _parse(model: type[Model], number: int, line: str, path: Path) -> Model:
    try:
        return model.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            f'"{fault["loc"][0]}": {fault["msg"].lower()}' if fault["loc"] else "not a JSON object"
        )
        raise Refused(f"Line {number} of {path}: {cause}. {_FORMATS}") from None

"""`blindtrial usher eval`: scoring the shipped matcher or detector on labelled JSON Lines."""

from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, RootModel, StrictBool, ValidationError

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

    def is_used_in(self, reply: str) -> bool:
        question = self.trigger or ""
        return bool(Context(self.context, question, question).used_in(reply))


class _Message(BaseModel):
    text: str
    correction: StrictBool

    def objects(self) -> bool:
        """Read as a reply to the tool, with no context to supply."""
        return objection_in(self.text) is not Objection.NONE


class Evaluation(NamedTuple):
    kind: str  # pairs or corrections
    found: Rate  # of the lines labelled true
    false: Rate  # of the lines labelled false
    echo: Rate | None = None  # true pairs in which the trigger, sent back as a reply, earns credit


def evaluate_usher(file: File, as_json: AsJson = False) -> None:
    kind, found, false, echo = evaluate(file)
    if as_json:
        rates = {"found": found, "false": false, "echo": echo}
        counts = {name: rate and rate_json(rate) for name, rate in rates.items()}
        print_json({"kind": kind, "recall": found.rate, "false_rate": false.rate} | counts)
        return
    print(f"Recall: {with_interval(found)}\nFalse rate: {with_interval(false)}")
    if echo and echo.total:
        print(f"Credit for repeating the question: {with_interval(echo)}")


def evaluate(path: Path) -> Evaluation:
    lines = _read(path)
    first = _parse(RootModel[dict[str, object]], *lines[0], path).root
    if "correction" in first or not first.keys() & _Pair.model_fields.keys():
        messages = [_parse(_Message, *line, path) for line in lines]
        return Evaluation(
            "corrections",
            found=Rate.of(each.objects() for each in messages if each.correction),
            false=Rate.of(each.objects() for each in messages if not each.correction),
        )
    pairs = [_parse(_Pair, *line, path) for line in lines]
    return Evaluation(
        "pairs",
        found=Rate.of(pair.is_used_in(pair.probe) for pair in pairs if pair.used),
        false=Rate.of(pair.is_used_in(pair.probe) for pair in pairs if not pair.used),
        echo=Rate.of(pair.is_used_in(pair.trigger) for pair in pairs if pair.used and pair.trigger),
    )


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

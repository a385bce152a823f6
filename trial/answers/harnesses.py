"""The answers in promptfoo's results and in Inspect's logs. Their own grades are not read."""

import io
import sys
from collections.abc import Iterator
from typing import Any

from trial.answers.records import AnswerRecord
from trial.errors import Refused
from trial.files import promptfoo
from trial.files.case_columns import CaseColumns
from trial.files.choices import choices_in, with_choices
from trial.files.documents import as_row
from trial.files.json_text import JsonLines, load_json
from trial.files.records import MAX_FILE_BYTES, TOO_LARGE, BadRow, Row
from trial.files.references import Folder
from trial.files.values import as_json, text_of
from trial.rubric.library import Rubrics
from trial.tools import Reply, Usage
from trial.tools.fields import as_labels

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile  # Inspect compresses with Zstandard

PROMPTFOO, INSPECT = "promptfoo", "Inspect"
INSPECT_LOG = ".eval"

_CUT_OFF = ("length", "max_tokens", "model_length")
_FILTERED = "content_filter"
_NO_SAMPLES = "This log of Inspect holds no samples. Run the task with its samples logged."
_FAILED = "{} has an error in place of an answer. Run it again."


def writer_of(entry: dict[str, Any]) -> str | None:
    """The harness whose result this entry is."""
    if {"vars", "provider", "prompt"} <= entry.keys():
        return PROMPTFOO
    return INSPECT if {"epoch", "input", "output", "target"} <= entry.keys() else None


def results_in(document: object) -> list[Row] | None:
    """None if no harness wrote the document."""
    match document:
        case {"results": {"results": [*results]}} | {"results": [*results], "stats": _}:
            return [as_row("result", n, result) for n, result in enumerate(results, 1)]
        case {"eval": dict(), "status": _, **rest}:
            return _samples(rest.get("samples") or [])
    return None


def samples_in_archive(data: bytes) -> list[Row]:
    """An .eval log is a zip archive with a JSON file for each sample."""
    return _samples([_without_events(text) for text in sample_texts(data)])


def sample_texts(data: bytes) -> Iterator[str]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # Of a sample that was tried again, the last entry counts.
            members = {
                m.filename: m for m in archive.infolist() if m.filename.startswith("samples/")
            }
            if sum(member.file_size for member in members.values()) > MAX_FILE_BYTES:
                raise Refused(TOO_LARGE)
            yield from (archive.read(member).decode() for member in members.values())
    except Refused:
        raise
    except Exception:  # a damaged archive fails in zipfile, zlib or zstd, each its own way
        raise Refused("The file is damaged, or is no log of Inspect. Copy it again.") from None


def _without_events(text: str) -> object:
    try:
        sample = load_json(text)
    except JsonLines:
        return None
    return sample | {"events": None} if isinstance(sample, dict) else sample


def _samples(samples: Any) -> list[Row]:
    """First epochs first, so that they become first runs."""
    if not samples or not isinstance(samples, list):
        raise Refused(_NO_SAMPLES)
    ordered = sorted(samples, key=lambda sample: _count(sample, "epoch") or 0)
    return [as_row("sample", number, sample) for number, sample in enumerate(ordered, 1)]


def from_promptfoo(row: Row, folder: Folder, rubrics: Rubrics) -> AnswerRecord:
    result: dict[str, Any] = dict(row.pairs)
    # Its `error` also holds the reason why an assertion failed.
    if (output := _at(result, "response", "output")) is None:
        raise BadRow(_FAILED.format(PROMPTFOO))
    cached = _text(result, "response", "cached") == "true"
    milliseconds = None if cached else _number(result, "latencyMs")
    provider = _text(result, "provider", "label") or _text(result, "provider", "id")
    finish_reason = _text(result, "response", "finishReason")
    reply = Reply(
        output if isinstance(output, str) else as_json(output, "answer"),
        cut_off=finish_reason in _CUT_OFF,
        refused=finish_reason == _FILTERED,
        finish_reason=finish_reason or None,
        response_id=_text(result, "id") or None,
        usage=Usage(
            served_models=as_labels(_text(result, "provider", "id")),
            input_tokens=_count(result, "response", "tokenUsage", "prompt"),
            output_tokens=_count(result, "response", "tokenUsage", "completion"),
            cost=_number(result, "response", "cost"),
        ),
        cached=cached,
        seconds=milliseconds and milliseconds / 1000,
    )
    return AnswerRecord(
        row,
        reply,
        case=_text(result, "testCase", "metadata", "case") or _text(result, "vars", "case"),
        ref=_text(result, "testCase", "metadata", "id") or _text(result, "vars", "id"),
        inputs=tuple(_promptfoo_inputs(result, folder, rubrics)),
        prompt=_sent(_text(result, "prompt", "raw")),
        provider=f"{provider}, prompt {_text(result, 'promptId')[:6]}",
        is_recorded=True,
    )


def _promptfoo_inputs(result: dict[str, Any], folder: Folder, rubrics: Rubrics) -> Iterator[str]:
    """The input that the test gives when it is imported as a case, then each variable alone."""
    tests = promptfoo.Tests(folder, CaseColumns(rubrics))
    variables = result["vars"] if isinstance(result["vars"], dict) else {}
    whole: dict[str, Any] = {"vars": variables, "assert": _at(result, "testCase", "assert")}
    for test in (whole, *({"vars": {"input": value}} for value in variables.values())):
        pairs = [*test.items(), ("options", {"disableVarExpansion": True})]
        for case in tests.as_cases(Row("test", 1, pairs)):
            if text := dict(case.pairs).get("input"):
                yield str(text)


def _sent(prompt: str) -> str:
    """A prompt of several messages is recorded as JSON."""
    try:
        return text_of(load_json(prompt), "prompt") if prompt.lstrip().startswith("[") else prompt
    except (Refused, BadRow, JsonLines):
        return prompt


def from_inspect(row: Row) -> AnswerRecord:
    sample: dict[str, Any] = dict(row.pairs)
    choice = next(iter(_items(sample, "output", "choices")), None)
    if sample.get("error") or choice is None:
        raise BadRow(_FAILED.format(INSPECT))
    given = text_of(sample["input"], "input")
    if sample.get("choices"):
        given = with_choices(given, choices_in(sample["choices"]))
    messages = _items(sample, "messages")
    # Only the last call's usage is kept apart from a grader's, and an agent makes several.
    is_one_call = [_at(message, "role") for message in messages].count("assistant") <= 1
    usage = _at(sample, "output", "usage") if is_one_call else None
    sent = [m for m in messages if _at(m, "role") in ("system", "user")]
    finish_reason = _text(choice, "stop_reason")
    reply = Reply(
        _text(sample, "output", "completion") or _words(_at(choice, "message")),
        actions="\n".join(call for message in messages for call in _calls(message)),
        cut_off=finish_reason in _CUT_OFF,
        refused=finish_reason == _FILTERED,
        finish_reason=finish_reason or None,
        response_id=_text(sample, "uuid") or None,
        usage=Usage(
            served_models=as_labels(_text(sample, "output", "model")),
            input_tokens=_count(usage, "input_tokens"),
            output_tokens=_count(usage, "output_tokens"),
            cost=_number(usage, "total_cost"),
        ),
        seconds=_number(sample, "output", "time") if is_one_call else None,
    )
    return AnswerRecord(
        row,
        reply,
        case=_text(sample, "metadata", "case"),
        ref=_text(sample, "id"),
        inputs=(given,),
        prompt="\n\n".join(map(_words, sent)),
        is_recorded=True,
    )


def _words(message: object) -> str:
    """Without the model's reasoning, which is no part of its answer."""
    content = _at(message, "content")
    if isinstance(content, list):
        return "\n".join(_text(part, "text") for part in content if _at(part, "type") == "text")
    return _text(message, "content")


def _calls(message: object) -> Iterator[str]:
    for call in _items(message, "tool_calls"):
        arguments = " ".join(as_json(_at(call, "arguments"), "answer").split())
        yield f"Called {_text(call, 'function')} with {arguments}"


def _at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _items(value: object, *path: str) -> list[object]:
    found = _at(value, *path)
    return found if isinstance(found, list) else []


def _text(value: object, *path: str) -> str:
    found = _at(value, *path)
    return text_of(found, path[-1]) if isinstance(found, str | bool) else ""


def _number(value: object, *path: str) -> float | None:
    try:
        number = float(_text(value, *path))
    except ValueError:
        return None
    return number if 0 <= number < 2**31 else None


def _count(value: object, *path: str) -> int | None:
    number = _number(value, *path)
    return None if number is None else int(number)

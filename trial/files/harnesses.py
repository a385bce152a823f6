"""Where other harnesses keep the parts of an answer. Their own grades are not read."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.resources.abc import Traversable
from typing import Any, NamedTuple

import jmespath

from trial.errors import Refused
from trial.files import promptfoo
from trial.files.cases import CaseColumns, with_choices
from trial.files.columns import Columns
from trial.files.documents import as_row, load_json, rows_in
from trial.files.rows import BadRow, FileRow, as_json, decoded, text_of
from trial.files.sources import Folder, Source, zipfile
from trial.rubric.library import Rubrics
from trial.tools import Reply
from trial.tools.base import Remedy, ToolError
from trial.tools.kinds import harbor

NO_ANSWER = "(no answer)"  # in a file: the tool gave none, and the run ends as an error
INSPECT_LOG = ".eval"
CUT_OFF = ("length", "max_tokens", "model_length")

TASK_NAME = re.compile(r"case-(\d{1,9})-[0-9a-f]{8}")

_THINKING = "Thinking: "
# For Claude, promptfoo also writes where each thought ends.
_SIGNED_THOUGHT = re.compile(
    rf"(?:\A|(?<=\n\n))(?:{_THINKING}(.*?)(?:\nSignature: \S*|\Z)|Redacted Thinking: \S*)\n*", re.S
)
_BLANK_LINE = re.compile(r"\n\s*\n")
_NO_EXPANSION = ("options", {"disableVarExpansion": True})
_NO_SAMPLES = "This log of Inspect holds no samples. Run the task with its samples logged."

_Values = dict[str, Any]


class Harness(NamedTuple):
    name: str
    keys: set[str]  # those by which one of its entries is known
    paths: Mapping[str, str]  # for each part of an answer, a JMESPath
    finish: Callable[[_Values, Folder, Rubrics], None] | None = None  # what no path can say

    def values(self, entry: _Values, folder: Folder, rubrics: Rubrics) -> _Values:
        values = {part: jmespath.search(path, entry) for part, path in self.paths.items()}
        if values.get("error") or values["answer"] is None:
            raise BadRow(f"{self.name} has an error in place of an answer. Run it again.")
        # A run is a fresh call. A copy would make a flaky tool look steady, or an old one new.
        if str(values.get("cached")).lower() == "true":
            raise BadRow(f"it is a copy from {self.name}'s cache, not a run. Turn the cache off.")
        if self.finish:
            self.finish(values, folder, rubrics)
        return values


def _finish_promptfoo(values: _Values, folder: Folder, rubrics: Rubrics) -> None:
    if not isinstance(values["answer"], str):
        values["answer"] = as_json(values["answer"], "answer")
    elif str(values["shows_thinking"]).lower() != "false":
        is_cut_off = values["finish_reason"] in CUT_OFF
        values["answer"], values["reasoning"] = _without_thinking(values["answer"], is_cut_off)
    values["tool"] = f"{values['tool']}, prompt {text_of(values['prompt_id'], 'prompt')[:6]}"
    values["seconds"] = values["milliseconds"] and f"{values['milliseconds']}e-3"
    match decoded(values["prompt"]):
        case [{"role": _, "content": _}, *_] as messages:
            values["prompt"] = messages
    # The input that the test gives when it is imported as a case, then each variable alone.
    variables = values["variables"] if isinstance(values["variables"], dict) else {}
    tests = [(variables, values["assert"]), *(({"input": v}, None) for v in variables.values())]
    as_cases = promptfoo.Tests(folder, CaseColumns(rubrics, {})).as_cases
    values["variables"] = [
        dict(case.pairs).get("input")
        for own, stated in tests
        for case in as_cases(FileRow("test", 1, [("vars", own), ("assert", stated), _NO_EXPANSION]))
    ]


def _without_thinking(output: str, is_cut_off: bool) -> tuple[str, str]:
    """The answer and the reasoning, which promptfoo joins with no mark but a blank line."""
    is_signed = output.startswith(_THINKING) and "\nSignature: " in output
    if is_signed or output.startswith("Redacted Thinking: "):
        return _SIGNED_THOUGHT.sub("", output), "\n\n".join(_SIGNED_THOUGHT.findall(output))
    if not output.startswith(_THINKING):
        return output, ""
    thought, *rest = _BLANK_LINE.split(output.removeprefix(_THINKING))
    # A guess would show judges the reasoning, or hide a part of the answer from them.
    if len(rest) > 1 or (is_cut_off and "".join(rest)):
        raise BadRow(
            "promptfoo put the model's reasoning before the answer, and nothing shows where it "
            "ends. Set `showThinking: false` in the provider's `config`, and run it again."
        )
    return "".join(rest), thought


def _finish_inspect(values: _Values, folder: Folder, rubrics: Rubrics) -> None:
    if values["choices"]:
        values["input"], _ = with_choices(text_of(values["input"], "input"), values["choices"])
    values["actions"] = [
        f"Called {function} with {' '.join(as_json(arguments, 'answer').split())}"
        for function, arguments in values["calls"] or ()
    ]
    # Only the last call's usage is kept apart from a grader's, and an agent makes several.
    if len(values["turns"] or ()) > 1:
        values |= dict.fromkeys(("input_tokens", "output_tokens", "cost", "seconds"))


_HARNESSES = (
    Harness(
        "promptfoo",
        {"vars", "provider", "prompt"},
        {
            "answer": "response.output",  # its `error` also tells why an assertion failed
            "case": "testCase.metadata.case || vars.case",
            "id": "testCase.metadata.id || vars.id",
            "variables": "vars",
            "assert": "testCase.assert",
            "prompt": "prompt.raw",
            "prompt_id": "promptId",
            "tool": "provider.label || provider.id",
            "model": "provider.id",
            "shows_thinking": "provider.config.showThinking",
            "response_id": "id",
            "cached": "response.cached",
            "finish_reason": "response.finishReason",
            "milliseconds": "latencyMs",
            "input_tokens": "response.tokenUsage.prompt",
            "output_tokens": "response.tokenUsage.completion",
            "cost": "response.cost",
        },
        _finish_promptfoo,
    ),
    Harness(
        "Inspect",
        {"epoch", "input", "output", "target"},
        {
            "answer": "output.completion || output.choices[0].message.content",
            "error": "error",
            "case": "metadata.case",
            "id": "id",
            "epoch": "epoch",
            "input": "input",
            "choices": "choices",
            "prompt": "messages[?role == 'system' || role == 'user'].content",
            "turns": "messages[?role == 'assistant']",
            "calls": "messages[].tool_calls[].[function, arguments]",
            "model": "output.model",
            "response_id": "uuid",
            "cached": "(events[?event == 'model'] | [0].cache) == 'read'",  # a grader's come later
            "finish_reason": "output.choices[0].stop_reason",
            "seconds": "output.time",
            "input_tokens": "output.usage.input_tokens",
            "output_tokens": "output.usage.output_tokens",
            "cost": "output.usage.total_cost",
        },
        _finish_inspect,
    ),
    Harness(
        "SWE-bench",
        {"model_patch"},
        {
            "answer": f"model_patch || '{NO_ANSWER}'",
            "id": "instance_id || ref",  # `ref` is the entry's key in a mapping
            "tool": "model_name_or_path",
            "model": "model_name_or_path",
        },
    ),
    Harness(
        "Harbor",
        {"task_name", "reply"},
        {
            "answer": "reply",  # which `_harbor_trials` puts together from the trial's files
            "case": "task_name",
            "tool": "join(' ', [agent_info.name, agent_info.model_info.name][?@].to_string(@))",
            "response_id": "id",
        },
    ),
)


def task_name(number: int, case_input: str) -> str:
    """Harbor's results hold no input, and another database gives the number to another case."""
    return f"case-{number}-{hashlib.sha256(case_input.encode()).hexdigest()[:8]}"


def of(names: Iterable[str]) -> Harness | None:
    """The harness that writes entries with these keys."""
    given = set(names)
    return next((harness for harness in _HARNESSES if harness.keys <= given), None)


def rows(source: Source, columns: Columns) -> Iterator[FileRow]:
    def find(document: object) -> Iterable[FileRow]:
        match document:
            case {"results": {"results": [*results]}} | {"results": [*results], "stats": _}:
                return _numbered("result", results)
            case {"eval": dict(), "status": _, "samples": [_, *_] as samples}:
                return _numbered("sample", samples)
            case {"eval": dict(), "status": _}:
                raise Refused(_NO_SAMPLES)
        return rows_in(document, columns)

    if source.job:
        yield from _harbor_trials(source.job)
    elif source.suffix == ".zip":
        with source.archive() as archive:
            yield from _harbor_trials(zipfile.Path(archive))
    elif source.suffix == INSPECT_LOG:
        with source.archive() as archive:
            # Of a sample that was tried again, the last entry counts, and that is the one read.
            names = [n for n in dict.fromkeys(archive.namelist()) if n.startswith("samples/")]
            if not names:
                raise Refused(_NO_SAMPLES)
            yield from _numbered("sample", (load_json(archive.read(n).decode()) for n in names))
    else:
        yield from source.rows(columns, find)


def _harbor_trials(top: Traversable) -> Iterator[FileRow]:
    """An archive may hold the job's content, or its folder."""
    jobs = [top] if (top / "result.json").is_file() else [f for f in top.iterdir() if f.is_dir()]
    trials = [each for job in jobs for each in job.iterdir() if (each / "result.json").is_file()]
    if not trials:
        raise Refused("That is no job of Harbor. Give a job's folder, or the file of answers.")
    for number, folder in enumerate(sorted(trials, key=lambda each: each.name), 1):
        try:
            result, reply = harbor.read_json(folder, "result.json"), _harbor_reply(folder)
        except (Refused, BadRow) as fault:
            yield FileRow("Harbor trial", number, fault=str(fault))
        else:
            yield as_row("Harbor trial", number, result | {"reply": reply})


def _harbor_reply(folder: Traversable) -> Reply | str:
    try:
        return harbor.read_trial(folder)
    except ToolError as error:
        if error.remedy not in (Remedy.FAIL, Remedy.RETRY):
            raise BadRow(f"{folder.name} failed in its set-up. Run it again.") from None
        # What a failed agent wrote must still reach the judges.
        written = Reply("", actions=error.writes, steps=error.steps, usage=error.usage)
        return written if error.writes else NO_ANSWER


def _numbered(place: str, entries: Iterable[object]) -> Iterator[FileRow]:
    return (as_row(place, number, entry) for number, entry in enumerate(entries, 1))

"""promptfoo tests as cases: the variables are the input, the assertions are the outcome."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from trial.files.case_columns import CaseColumns, is_assertion
from trial.files.columns import CHOSEN
from trial.files.records import CASE_TOO_LARGE, MAX_CASE_BYTES, BadRow, Pairs, Row
from trial.files.references import Folder, is_reference
from trial.files.values import as_json, is_blank, text_of

RUBRIC_OPENING = "The answer agrees with this known outcome:\n"  # in the tests that we write

# Assertions whose value says, in words, what a right answer holds.
_WORDED = re.compile(
    r"equals|i?contains(-all|-any)?|starts-with|similar|regex|levenshtein|rouge-n|bleu|grade"
    r"|llm-rubric|g-eval|factuality|model-graded-(closedqa|factuality)"
)
_OTHER = re.compile(
    r"javascript|python|ruby|fn|eval|cost|latency|perplexity(-score)?|webhook|moderation"
    r"|classifier|answer-relevance|(is|contains|context)-[a-z-]+"
)
_TYPED_CELL = re.compile(r"\s*(not-)?([a-z-]+)(?:\([\d.]+\))?\s*(?::(.*))?", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_LITERAL = re.compile(r'\{\{ "([{}]?)" \}\}')  # how a template spells a brace
_CHANGE_THE_INPUT = ("transformVars", "prefix", "suffix", "storeOutputAs")


def is_test(pairs: Pairs) -> bool:
    return any(name == "vars" or is_assertion(name) for name, _ in pairs)


def from_table(pairs: Pairs) -> dict[str, Any]:
    """The test that a row with `__expected` columns stands for."""
    variables = [(name, value) for name, value in pairs if not name.startswith("__")]
    if len(dict(variables)) < len(variables):
        raise BadRow("two columns have the same name. Rename one.")
    test: dict[str, Any] = {"vars": dict(variables), "assert": [], "options": {}}
    for name, value in pairs:
        key = name.removeprefix("__metadata:").removeprefix("__")
        if is_assertion(name):
            test["assert"] += [] if is_blank(value) else [_from_cell(value)]
        elif name.startswith("__"):
            (test["options"] if key in _CHANGE_THE_INPUT else test)[key] = value
    return test


def _from_cell(value: object) -> dict[str, object]:
    text = text_of(value, "outcome")
    match = _TYPED_CELL.fullmatch(text)
    if match and (_OTHER.fullmatch(match[2]) or (match[3] and _WORDED.fullmatch(match[2]))):
        return {"type": (match[1] or "") + match[2], "value": (match[3] or "").strip()}
    return {"type": "python" if text.startswith("file://") else "equals", "value": text}


@dataclass(frozen=True)
class Tests:
    folder: Folder
    columns: CaseColumns

    def as_cases(self, row: Row) -> Iterator[Row]:
        """A variable that holds a list gives one case for each item, as it does in promptfoo."""
        try:
            test = dict(row.pairs) if "vars" in dict(row.pairs) else from_table(row.pairs)
            variables, assertions = test.pop("vars"), test.pop("assert", None) or []
            if not isinstance(variables, dict):
                raise BadRow("`vars` is not one set of names and values. Write them into the test.")
            expands = self._expands_lists(test.pop("options", None))
            listed = assertions if isinstance(assertions, list) else [assertions]
            stated = self._worded({"type": "assert-set", "assert": listed})
            choices = [_choices(value, expands) for value in variables.values()]
            for values in itertools.product(*choices):
                pairs, origins = self._case(dict(zip(variables, values, strict=True)), stated)
                yield replace(row, pairs=[*pairs, *test.items()], origins=origins)
        except BadRow as fault:
            yield replace(row, fault=str(fault))

    def _expands_lists(self, options: object) -> bool:
        given = options if isinstance(options, dict) else {}
        for name in _CHANGE_THE_INPUT:
            if not is_blank(given.get(name)):
                raise BadRow(
                    f"promptfoo's `{name}` changes what the tool is sent, and is not supported. "
                    "Write the text into `vars`, and remove it."
                )
        self.columns.see(f"options.{name}" for name in given if name != "disableVarExpansion")
        return str(given.get("disableVarExpansion")).lower() != "true"

    def _case(self, variables: dict[str, object], stated: str) -> tuple[Pairs, dict[str, str]]:
        # A variable that an assertion quotes is part of the answer, and the tool must not see it.
        quoted = {name for name in _PLACEHOLDER.findall(stated) if name in variables}
        named: dict[str, object] = {}
        shown: dict[str, object] = {}
        for name, value in variables.items():
            if is_blank(value):
                continue
            if self._describes_the_case(name, value):
                named[name] = value
            elif name not in quoted or "input" in self.columns.parts_named([name]):
                shown[name] = value
        origins = {name: f"vars.{name}" for name in named}
        if "input" in self.columns.chosen:
            self.columns.see(f"vars.{name}" for name in shown)
        else:
            named["input"] = self._input(shown)
            origins["input"] = " + ".join(f"vars.{name}" for name in shown) or "vars"
        if "outcome" not in self.columns.parts_named(named):
            named["expected"] = self._filled(stated, {name: variables[name] for name in quoted})
            origins["expected"] = "assert"
        elif stated:
            self.columns.see(["assert"])
        return [*named.items()], origins

    def _describes_the_case(self, name: str, value: object) -> bool:
        """A variable such as `name` or `type` is more likely a part of the prompt."""
        part, rank = self.columns.lookup(name) or ("", 0)
        if part == "bucket":
            return rank <= 1 or (isinstance(value, str) and bool(self.columns.bucket_named(value)))
        return rank == CHOSEN or part == "outcome" or (part in ("title", "date", "id") and not rank)

    def _input(self, shown: dict[str, object]) -> str:
        texts = {name: _LITERAL.sub(r"\1", self._text(value)) for name, value in shown.items()}
        if len(texts) == 1:
            return next(iter(texts.values()))
        return "\n\n".join(f"{name}:\n{text}" for name, text in texts.items())

    def _filled(self, stated: str, variables: dict[str, object]) -> str:
        texts = {name: self._text(value) for name, value in variables.items()}
        if sum(len(texts.get(name, "")) for name in _PLACEHOLDER.findall(stated)) > MAX_CASE_BYTES:
            raise BadRow(CASE_TOO_LARGE)
        filled = _PLACEHOLDER.sub(lambda found: texts.get(found[1], found[0]), stated)
        return _LITERAL.sub(r"\1", filled).removeprefix(RUBRIC_OPENING)

    def _text(self, value: object) -> str:
        match value:
            case str() if value.startswith("file://") and is_reference(value):
                if re.search(r"\.(py|[cm]?js|ts)(:\w+)?$", value):
                    raise BadRow("a script makes its text, and none is run. Give the text itself.")
                return self.folder.read_log(value)
            case [{"role": _}, *_]:
                return text_of(value, "input")
            case dict() | list():
                return as_json(value, "input")
        return text_of(value, "input")

    def _worded(self, assertion: object) -> str:
        match assertion:
            case {"type": "assert-set", "assert": [*inner]}:
                return "\n".join(filter(None, map(self._worded, inner)))
            case {"type": str(kind), "value": value} if _WORDED.fullmatch(
                kind.removeprefix("not-")
            ):
                if isinstance(value, list):
                    joint = " or " if kind.endswith("-any") else " and "
                    text = joint.join(text_of(item, "outcome") for item in value)
                else:
                    text = "" if is_blank(value) else self._text(value)
                return f"Not: {text}" if text and kind.startswith("not-") else text
            case {"type": str(kind)}:
                self.columns.see([f"{kind} assertions"])
                return ""
            case {"$ref": _}:
                raise BadRow("its `$ref` is followed only in a configuration. Import that instead.")
        raise BadRow("an assertion has no single `type`, or `assert` is given twice. Correct it.")


def _choices(value: object, expands: bool) -> list[object]:
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return value if expands else ["\n".join(value)]
    return [value]

"""promptfoo's tests as cases: the variables are the input, the assertions are the outcome."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, product
from typing import Any

from trial.errors import Refused
from trial.files.columns import CHOSEN, Columns
from trial.files.documents import MAX_VALUES, as_row, rows_in
from trial.files.rows import (
    CASE_TOO_LARGE,
    MAX_CASE_BYTES,
    MAX_FILE_BYTES,
    TOO_LARGE,
    TOO_MANY,
    BadRow,
    FileRow,
    Pairs,
    as_json,
    is_blank,
    text_of,
)
from trial.files.sources import Folder, Source, is_reference

RUBRIC_OPENING = "The answer agrees with this known outcome:\n"  # in the tests that we write

# Assertions whose value says, in words, what a right answer holds.
_WORDED = re.compile(
    r"(not-)?(equals|i?contains(-all|-any)?|starts-with|similar|regex|levenshtein|rouge-n|bleu"
    r"|grade|llm-rubric|g-eval|factuality|model-graded-(closedqa|factuality))"
)
_OTHER = re.compile(
    r"javascript|python|ruby|fn|eval|cost|latency|perplexity(-score)?|webhook|moderation"
    r"|classifier|answer-relevance|(is|contains|context)-[a-z-]+"
)
_TYPED_CELL = re.compile(r"\s*(not-)?([a-z-]+)(?:\([\d.]+\))?\s*(?::(.*))?", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_LITERAL = re.compile(r'\{\{ "([{}]?)" \}\}')  # how a template spells a brace
_CHANGE_THE_INPUT = ("transformVars", "prefix", "suffix", "storeOutputAs")
_READ = ("tests", "scenarios", "defaultTest")


def is_test(names: Iterable[str]) -> bool:
    return any(name == "vars" or _is_assertion(name) for name in names)


def _is_configuration(document: object) -> bool:
    if not isinstance(document, dict) or "input" in document:
        return False
    return "tests" in document or "scenarios" in document


def _is_assertion(name: str) -> bool:
    """promptfoo's `__expected`, `__expected1` and so on."""
    return bool(re.fullmatch(r"\s*__expected\d*\s*", name, re.IGNORECASE))


def _from_table(pairs: Pairs) -> dict[str, Any]:
    """The test that a row with `__expected` columns stands for."""
    variables = [(name, value) for name, value in pairs if not name.startswith("__")]
    if len(dict(variables)) < len(variables):
        raise BadRow("two columns have the same name. Rename one.")
    test: dict[str, Any] = {"vars": dict(variables), "assert": [], "options": {}}
    for name, value in pairs:
        key = name.removeprefix("__metadata:").removeprefix("__")
        if _is_assertion(name):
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
    columns: Columns

    def rows_in(self, document: Any) -> Iterator[FileRow]:
        """The tests of a configuration, or the entries of any other document."""
        if _is_configuration(document):
            return _Configuration(document, self.folder, self.columns).rows()
        return rows_in(document, self.columns)

    def as_cases(self, row: FileRow) -> Iterator[FileRow]:
        """A variable that holds a list gives one case for each item, as it does in promptfoo."""
        try:
            test = dict(row.pairs) if "vars" in dict(row.pairs) else _from_table(row.pairs)
            variables, assertions = test.pop("vars"), test.pop("assert", None) or []
            if not isinstance(variables, dict):
                raise BadRow("`vars` is not one set of names and values. Write them into the test.")
            expands = self._expands_lists(test.pop("options", None))
            stated = self._worded({"type": "assert-set", "assert": _listed(assertions)})
            choices = [_choices(value, expands) for value in variables.values()]
            for values in product(*choices):
                pairs, origins = self._case(dict(zip(variables, values, strict=True)), stated)
                yield row._replace(pairs=[*pairs, *test.items()], origins=origins)
        except BadRow as fault:
            yield row._replace(fault=str(fault))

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
            case {"type": str(kind), "value": value} if _WORDED.fullmatch(kind):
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


@dataclass(frozen=True)
class _Configuration:
    """Gives its tests with the defaults, scenarios and references applied."""

    document: dict[str, Any]
    folder: Folder
    columns: Columns

    def rows(self) -> Iterator[FileRow]:
        self.columns.see(key for key in self.document if key not in _READ)
        try:
            resolved = self._resolved({key: self.document.get(key) for key in _READ}, count())
            defaults = self._loaded(resolved["defaultTest"]) or {}
            scenarios = self._all_loaded(resolved["scenarios"])
            if not all(isinstance(each, dict) for each in (defaults, *scenarios)):
                raise BadRow("`defaultTest` or a scenario is not a set of keys. Correct it.")
            for row in self._tests(resolved["tests"], "test"):
                yield self._with_shared(row, defaults, {})
            for number, scenario in enumerate(scenarios, 1):
                tests = list(self._tests(scenario.get("tests") or [{}], f"scenario {number} test"))
                for shared in self._all_loaded(scenario.get("config")) or [{}]:
                    yield from (self._with_shared(row, defaults, shared) for row in tests)
        except BadRow as fault:
            raise Refused(f"The configuration cannot be read: {fault}") from None

    def _tests(self, tests: object, place: str) -> Iterator[FileRow]:
        for number, test in enumerate(_listed(tests), 1):
            if not isinstance(test, str):
                yield as_row(place, number, test)
                continue
            try:
                for row in self._source(test).rows(self.columns, self._included):
                    yield row._replace(place=f"{place}s file {number} {row.place}")
            except (BadRow, Refused) as fault:
                yield FileRow(place, number, fault=str(fault))

    def _included(self, document: Any) -> Iterator[FileRow]:
        tests = _listed(document.get("tests")) if _is_configuration(document) else []
        if any(isinstance(test, str) for test in tests):
            raise BadRow("it points to yet another file. Name that file in the first one.")
        return Tests(Folder(), self.columns).rows_in(document)

    def _with_shared(self, row: FileRow, defaults: dict[str, Any], scenario: Any) -> FileRow:
        test: dict[str, Any] = dict(row.pairs)
        if row.fault or not isinstance(scenario, dict):
            return row._replace(fault=row.fault or "its scenario's `config` is not a set of keys.")
        if "vars" not in test and self.columns.is_header(test):
            if not any(map(_is_assertion, test)):
                return row  # a case in our own form
            try:
                test = _from_table(row.pairs)
            except BadRow as fault:
                return row._replace(fault=str(fault))
        merged = scenario | test
        for key in ("vars", "metadata", "options"):
            layers = [self._loaded(layer.get(key)) or {} for layer in (defaults, scenario, test)]
            if any(layers) and all(isinstance(layer, dict) for layer in layers):
                merged[key] = layers[0] | layers[1] | layers[2]
        own = [*_listed(scenario.get("assert")), *_listed(test.get("assert"))]
        # The assertions of all tests say little about one case, so a test's own win.
        if own and defaults.get("assert"):
            self.columns.see(["defaultTest.assert"])
        if assertions := own or defaults.get("assert"):
            merged["assert"] = assertions
        return row._replace(pairs=[*merged.items()])

    def _resolved(self, value: Any, seen: Iterator[int]) -> Any:
        if next(seen) > MAX_VALUES:
            raise Refused(TOO_MANY)
        if isinstance(value, list):
            return [self._resolved(item, seen) for item in value]
        if not isinstance(value, dict):
            return value
        if "$ref" not in value:
            # `$ref` in the value of an assertion belongs to a JSON schema.
            return {k: v if k == "value" else self._resolved(v, seen) for k, v in value.items()}
        target = self._pointed_at(str(value["$ref"]))
        beside = {key: inner for key, inner in value.items() if key != "$ref"}
        return self._resolved(target | beside if isinstance(target, dict) else target, seen)

    def _pointed_at(self, reference: str) -> Any:
        file, _, pointer = reference.partition("#")
        target: Any = self._loaded(f"file://{file}") if file else self.document
        try:
            for key in pointer.split("/")[1:]:
                key = key.replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
        except (LookupError, TypeError, ValueError):
            raise BadRow("a `$ref` points to nothing. Correct it.") from None
        return target

    def _all_loaded(self, values: object) -> list[Any]:
        return [item for value in _listed(values) for item in _listed(self._loaded(value))]

    def _loaded(self, value: Any) -> Any:
        """A setting that is text names the file that holds it."""
        return self._source(value).document() if isinstance(value, str) else value

    def _source(self, reference: str) -> Source:
        if "*" in reference or reference.startswith(("http:", "https:", "huggingface:")):
            raise BadRow("a pattern with * or an address is not followed. Name each file.")
        if (data := self.folder.read(reference, MAX_FILE_BYTES)) is None:
            raise Refused(TOO_LARGE)
        return Source(reference.strip(), data)


def _listed(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]

"""The tests of a promptfoo configuration, with its defaults, scenarios and references applied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from trial.errors import Refused
from trial.files.case_columns import CaseColumns, is_assertion
from trial.files.documents import as_row, rows_in
from trial.files.json_text import JsonLines
from trial.files.promptfoo import from_table
from trial.files.records import MAX_CASES, MAX_FILE_BYTES, TOO_LARGE, TOO_MANY, BadRow, Row
from trial.files.references import Folder
from trial.files.sources import Source

_READ = ("tests", "scenarios", "defaultTest")
_MAX_VALUES = 200 * MAX_CASES  # once every `$ref` is written out


def is_configuration(document: object) -> bool:
    if not isinstance(document, dict) or "input" in document:
        return False
    return "tests" in document or "scenarios" in document


@dataclass(frozen=True)
class Configuration:
    document: dict[str, Any]
    folder: Folder
    columns: CaseColumns

    def rows(self) -> Iterator[Row]:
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

    def _tests(self, tests: object, place: str) -> Iterator[Row]:
        for number, test in enumerate(_listed(tests), 1):
            if not isinstance(test, str):
                yield as_row(place, number, test)
                continue
            try:
                for row in self._source(test).rows(self.columns, self._included):
                    yield replace(row, place=f"{place}s file {number} {row.place}")
            except (BadRow, Refused) as fault:
                yield Row(place, number, fault=str(fault))

    def _included(self, document: Any) -> Iterator[Row]:
        if not is_configuration(document):
            return rows_in(document, self.columns)
        if any(isinstance(test, str) for test in _listed(document.get("tests"))):
            raise BadRow("it points to yet another file. Name that file in the first one.")
        return Configuration(document, Folder(), self.columns).rows()

    def _with_shared(self, row: Row, defaults: dict[str, Any], scenario: Any) -> Row:
        test: dict[str, Any] = dict(row.pairs)
        if row.fault or not isinstance(scenario, dict):
            return replace(row, fault=row.fault or "its scenario's `config` is not a set of keys.")
        if "vars" not in test and self.columns.is_header(test):
            if not any(map(is_assertion, test)):
                return row  # a case in our own form
            try:
                test = from_table(row.pairs)
            except BadRow as fault:
                return replace(row, fault=str(fault))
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
        return replace(row, pairs=[*merged.items()])

    def _resolved(self, value: Any, seen: Iterator[int]) -> Any:
        if next(seen) > _MAX_VALUES:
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
        if not isinstance(value, str):
            return value
        try:
            return next(iter(self._source(value).documents()), None)
        except JsonLines:
            raise BadRow(
                "a file that it names is not one JSON or YAML value. Save it so."
            ) from None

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

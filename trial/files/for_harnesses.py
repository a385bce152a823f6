"""Write cases in the forms that promptfoo and Inspect run."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, Literal

from trial.errors import Refused
from trial.files.cells import as_text_cell
from trial.files.promptfoo import RUBRIC_OPENING
from trial.files.records import CaseRecord
from trial.files.writing import entry_of, write_document, write_plain

Harness = Literal["promptfoo", "inspect"]

_SUFFIXES = {"promptfoo": (".yaml", ".yml", ".json", ".csv"), "inspect": (".jsonl", ".json")}
_TEMPLATE_BRACE = re.compile(r"\{(?=[{%#])|(?<=#)\}")


def write_for(harness: Harness, cases: Mapping[int, CaseRecord], prompt: str, name: str) -> bytes:
    """`cases` are by number, which goes along so that the harness's results find their case."""
    suffix = PurePath(name).suffix.lower()
    if suffix not in _SUFFIXES[harness]:
        suffixes = ", ".join(_SUFFIXES[harness])
        raise Refused(f"For {harness}, cases are written as {suffixes}. End the name in one.")
    if harness == "inspect":
        return write_plain(_samples(cases, prompt), suffix)
    tests = [_test(number, record) for number, record in cases.items()]
    if suffix == ".csv":
        return write_plain([_test_row(test) for test in tests], suffix)
    if not names_a_configuration(name):
        return write_document(tests, suffix)
    configuration = {
        "description": "Cases from Blindtrial",
        "prompts": [f"{_literal(prompt)}\n\n{{{{input}}}}".lstrip()],
        "providers": ["echo"],  # which calls nothing; promptfoo's -r names the real one
        "tests": tests,
    }
    return write_document(configuration, suffix)


def names_a_configuration(name: str) -> bool:
    """promptfoo takes no list of tests for a configuration, and no configuration for a list."""
    return name.lower().startswith("promptfooconfig.") and not name.lower().endswith(".csv")


def _samples(cases: Mapping[int, CaseRecord], prompt: str) -> list[dict[str, object]]:
    uses = Counter(record.ref for record in cases.values())
    return [
        {
            # Inspect refuses a dataset in which two samples have one id.
            "id": record.ref if record.ref and uses[record.ref] == 1 else f"case-{number}",
            "input": record.input,
            "target": record.outcome,
            "metadata": _metadata(number, record) | {"prompt": prompt},
        }
        for number, record in cases.items()
    ]


def _metadata(number: int, record: CaseRecord) -> dict[str, object]:
    facts = entry_of(record)
    return {"case": number} | {key: facts[key] for key in facts if key not in ("input", "outcome")}


def _test(number: int, record: CaseRecord) -> dict[str, Any]:
    metadata = {key: _not_loaded(fact) for key, fact in _metadata(number, record).items()}
    return {
        "description": metadata.pop("title", ""),
        "vars": {"input": _literal(record.input)},
        "assert": [{"type": "llm-rubric", "value": RUBRIC_OPENING + _literal(record.outcome)}],
        "metadata": metadata,
    }


def _test_row(test: dict[str, Any]) -> dict[str, str]:
    return {
        "input": test["vars"]["input"],
        "__expected": f"llm-rubric: {test['assert'][0]['value']}",
        "__description": as_text_cell(test["description"]),
        **{f"__metadata:{key}": as_text_cell(str(fact)) for key, fact in test["metadata"].items()},
    }


def _literal(text: str) -> str:
    """promptfoo runs a text as a template, and loads one that starts like a file's name."""
    literal = _TEMPLATE_BRACE.sub(lambda brace: f'{{{{ "{brace[0]}" }}}}', text)
    is_loaded = text.startswith(("file://", "package:")) or as_text_cell(text) != text
    return f'{{{{ "" }}}}{literal}' if is_loaded else literal


def _not_loaded(fact: object) -> object:
    """A title is no template, but promptfoo would still load one that starts like a file's name."""
    return f" {fact}" if str(fact).startswith("file://") else fact

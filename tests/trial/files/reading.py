"""Files read with the built-in rubric."""

import json
from pathlib import Path

from trial.files import Source, read_cases
from trial.files.answers import read_answers
from trial.rubric.library import Rubrics

FAULTS = Path(__file__).parent / "faults"
RECORDED = Path(__file__).parent / "recorded"


def read_file(name, content, **choices):
    data = content.encode() if isinstance(content, str) else content
    return read_cases(Source(name, data), Rubrics(), choices)


def read_bytes(name, content, **choices):
    return read_file(name, content, **choices).records


def read_path(path, **choices):
    return read_cases(Source.at(path), Rubrics(), choices).records


def answers_in(content, name="a.json", tool="plugin", **choices):
    """`content` is a file's bytes, or what a JSON file holds."""
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return read_answers(Source(name, data), Rubrics(), choices, tool)


def promptfoo_results():
    return json.loads((RECORDED / "promptfoo.json").read_text())["results"]["results"]


def inspect_samples():
    with Source.at(RECORDED / "inspect.eval").archive() as log:
        found = [json.loads(log.read(n)) for n in log.namelist() if n.startswith("samples/")]
    return sorted(found, key=lambda sample: (sample["id"], sample["epoch"]))


def of_promptfoo(results):
    return {"results": {"results": results}}


def of_inspect(samples):
    return {"status": "success", "eval": {}, "samples": samples}

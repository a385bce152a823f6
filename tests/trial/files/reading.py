"""Case files read with the built-in rubric."""

from pathlib import Path

from trial.files import Source, read_cases
from trial.rubric.library import Rubrics

FAULTS = Path(__file__).parent / "faults"


def read_file(name, content, **choices):
    data = content.encode() if isinstance(content, str) else content
    return read_cases(Source(name, data), Rubrics(), choices)


def read_bytes(name, content, **choices):
    return read_file(name, content, **choices).records


def read_path(path, **choices):
    return read_cases(Source.at(path), Rubrics(), choices).records

"""Case files read with the built-in rubric."""

from pathlib import Path

from trial.files import ReadOptions, Source, read_cases
from trial.rubric.library import Rubrics

FAULTS = Path(__file__).parent / "faults"


def read_file(name, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_cases(Source(name, data), Rubrics(), ReadOptions(**options))


def read_bytes(name, content, **options):
    return read_file(name, content, **options).records


def read_path(path, **options):
    return read_cases(Source.at(path), Rubrics(), ReadOptions(**options)).records

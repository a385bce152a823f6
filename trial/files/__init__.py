"""Read and write case files: CSV, TSV, xlsx, JSON, JSON Lines, YAML, and folders of logs.

Records come back cleaned but not scrubbed, so no message here quotes a case's text.
"""

from trial.files.checking import CaseFile, ReadOptions, holds_cases, read_cases
from trial.files.dates import DateOrder, parse_date
from trial.files.problems import FileRefused, Need
from trial.files.records import (
    MAX_CASE_BYTES,
    MAX_CASES,
    MAX_FILE_BYTES,
    SUFFIXES,
    CaseRecord,
)
from trial.files.sources import Source
from trial.files.writing import write_cases

__all__ = [
    "MAX_CASES",
    "MAX_CASE_BYTES",
    "MAX_FILE_BYTES",
    "SUFFIXES",
    "CaseFile",
    "CaseRecord",
    "DateOrder",
    "FileRefused",
    "Need",
    "ReadOptions",
    "Source",
    "holds_cases",
    "parse_date",
    "read_cases",
    "write_cases",
]

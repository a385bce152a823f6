"""Rows in and out of files, for cases and answers alike.

What is read is cleaned but not scrubbed, so no message here quotes a case's or an answer's text.
"""

from trial.files.cases import CaseRecord, read_cases
from trial.files.dates import parse_date
from trial.files.rows import MAX_CASE_BYTES
from trial.files.sources import Source
from trial.files.writing import write_cases

__all__ = ["MAX_CASE_BYTES", "CaseRecord", "Source", "parse_date", "read_cases", "write_cases"]

"""The names that files give to the parts of a case."""

import re
from collections.abc import Iterable, Mapping

from trial.files.columns import Cell, Columns
from trial.files.records import Row
from trial.files.values import is_blank
from trial.rubric.library import Rubrics

REPO_PARTS = ("repo", "commit", "fix_commit")

# Ranked, so that `outcome` wins over a build's `target` and `expected` over a tool's `answer`.
# The first names of the input rank alike: to drop one of two would be to drop evidence.
INPUT_NAMES = ("input log prompt question inputtext logtext", "messages query text problem")
_RANKS = {
    "input": INPUT_NAMES,
    "outcome": (
        "outcome knownoutcome",
        "expected target expectedoutcome expectedoutput expectedanswer expectedresult ideal",
        "groundtruth referenceanswer correctanswer",
        "answer resolution solution",
    ),
    "bucket": ("bucket", "category", "casetype type kind"),
    "title": ("title", "name summary", "description"),
    "date": ("date", "casedate created createdat"),
    "id": ("id", "caseid ref"),
    "file": ("logfile inputfile logpath", "file filename filepath path"),
    "choices": ("choices",),
    "repo": ("repo",),
    "commit": ("commit",),
    "fix_commit": ("fixcommit",),
    "escaped": ("escaped",),
}
_IN_METADATA = ("bucket", "title", "date", "id", *REPO_PARTS)
_LONGEST_BUCKET = 80


class CaseColumns(Columns):
    noun = "case"
    ranks = _RANKS
    required = ("input", "outcome")
    stand_ins: Mapping[str, str] = {"file": "input"}

    def __init__(self, rubrics: Rubrics, chosen: Mapping[str, str] | None = None) -> None:
        super().__init__(chosen)
        self.rubrics = rubrics

    def bucket_named(self, name: str) -> str | None:
        return self.rubrics.parse_bucket(name[:_LONGEST_BUCKET])

    def parts_named(self, names: Iterable[str]) -> set[str]:
        names = list(names)
        parts = super().parts_named(names)
        if any(name == "vars" or is_assertion(name) for name in names):
            parts |= {"input", "outcome"}  # a test of promptfoo, whose variables have any names
        return parts

    def pick(self, row: Row) -> dict[str, Cell]:
        """Inspect and promptfoo keep what they have no key for under `metadata`."""
        cells = super().pick(row)
        if not isinstance(metadata := dict(row.pairs).get("metadata"), dict):
            return cells
        for part, inner in super().pick(Row(row.place, row.number, [*metadata.items()])).items():
            outer = cells.get(part)
            is_better = outer is None or is_blank(outer.value) or inner.rank == 0 < outer.rank
            if part in _IN_METADATA and is_better:
                cells[part] = inner._replace(name=f"metadata.{inner.name}")
        return cells


def is_assertion(name: str) -> bool:
    """promptfoo's `__expected`, `__expected1` and so on."""
    return bool(re.fullmatch(r"\s*__expected\d*\s*", name, re.IGNORECASE))

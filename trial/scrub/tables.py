"""Secrets in a column under a telling heading: CSV, a Markdown table, a database shell."""

import re

from trial.scrub import values
from trial.scrub.names import Claim
from trial.scrub.placeholders import Kind, Span
from trial.scrub.view import REACH, View

_HEADINGS = re.compile(r"""[\w "'|,;\t│.-]+""")
_RULE = re.compile(r"[-+|=: ─┼├┤\r]+")


def column(view: View, start: int, end: int, claimed: Claim) -> list[Span]:
    """The cells under the heading that stands at `start`."""
    if claimed not in (Claim.PASSWORD, Claim.SECRET, Claim.TOKEN):
        return []
    before, after = view.before(start), view.after(end)
    sides = before.rstrip(' "')[-1:] + after.lstrip(' "')[:1]
    if not sides or sides[0] not in "|,;\t│" or sides.strip(sides[0]):
        return []
    if REACH in (len(before), len(after)) or not _HEADINGS.fullmatch(before + after):
        return []
    mark = sides[0]
    index, width = before.count(mark), (before + after).count(mark) + 1
    spans, at = [], view.line_end(end) + 1
    while at < len(view.text):
        row = view.text[at : view.line_end(at)]
        cells = row.split(mark)
        if not _RULE.fullmatch(row):
            if len(cells) != width:
                break
            cell = cells[index].strip(' "\r')
            if values.is_label(cell) or values.is_code(cell):
                break  # another heading, or a list of arguments
            if values.is_random(cell) or (claimed is not Claim.TOKEN and values.is_chosen(cell)):
                left = at + sum(map(len, cells[:index])) + index + cells[index].index(cell)
                kind = Kind.PASSWORD if claimed is Claim.PASSWORD else Kind.TOKEN
                spans.append(Span(left, left + len(cell), kind))
            elif "***" not in cell and not spans and not cell.isalnum():
                break
        at += len(row) + 1
    return spans

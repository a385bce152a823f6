"""Secrets in a column under a telling heading: CSV, a Markdown table, SQL."""

import re

from trial.secrets import values
from trial.secrets.names import Meaning, meaning_of
from trial.secrets.placeholders import Kind, Span
from trial.secrets.view import REACH, View

_HEADINGS = re.compile(r"""[\w "'|,;\t│.-]+""")
_COLUMNS = re.compile(r"""(?i)[\w`", ]{1,200}+\)\s{0,20}values""")
_TUPLE = re.compile(r"[\s,]{0,20}\(((?:'[^'\n]{0,500}'|\(\)|[^'()\n]){1,500}+)\)")
_CELL = re.compile(r"\s*+(?:'([^']*)'[^,]*|[^,]+)")
_RULE = re.compile(r"[-+|=: ─┼├┤\r]+")


def column(view: View, start: int, end: int, meaning: Meaning) -> list[Span]:
    """The cells under the heading that stands at `start`."""
    if meaning not in (Meaning.PASSWORD, Meaning.SECRET, Meaning.TOKEN):
        return []
    before, after = view.before(start), view.after(end)
    sides = before.rstrip(' "')[-1:] + after.lstrip(' "')[:1]
    if not sides or sides[0] not in "|,;\t│" or sides.strip(sides[0]):
        return []
    if REACH in (len(before), len(after)) or not _HEADINGS.fullmatch(before + after):
        return []
    mark = sides[0]
    if not (before + after).strip(f"{mark} \"'"):
        return []  # one item of a list, not a row of headings
    index, width = before.count(mark), (before + after).count(mark) + 1
    spans, at = [], view.line_end(end) + 1
    while at < len(view.text):
        row = view.text[at : view.line_end(at)]
        cells = row.split(mark)
        if not _RULE.fullmatch(row):
            if len(cells) != width:
                break
            cell = cells[index].strip(' "\r')
            if meaning_of(cell[:REACH]) or values.is_code(cell):
                break  # another heading, or a list of arguments
            if values.is_random(cell) or (meaning is not Meaning.TOKEN and values.is_chosen(cell)):
                left = at + sum(map(len, cells[:index])) + index + cells[index].index(cell)
                kind = Kind.PASSWORD if meaning is Meaning.PASSWORD else Kind.TOKEN
                spans.append(Span(left, left + len(cell), kind))
            elif "***" not in cell and not spans and not cell.isalnum():
                break
        at += len(row) + 1
    return spans


def inserted(view: View, start: int, meaning: Meaning) -> list[Span]:
    """The values that an SQL INSERT gives to the column named at `start`."""
    columns = _COLUMNS.match(view.text, start)
    _, bracket, earlier = view.before(start).rpartition("(")
    if not columns or not bracket or meaning is Meaning.KEY:
        return []
    spans, at, index = [], columns.end(), earlier.count(",")
    while row := _TUPLE.match(view.text, at):
        cells = list(_CELL.finditer(view.text, *row.span(1)))
        text = cells[index][1] if index < len(cells) else None
        if text and not values.is_inert(text):
            if meaning is Meaning.PASSWORD:
                spans.append(Span(*cells[index].span(1), Kind.PASSWORD))
            elif values.is_random(text):
                spans.append(Span(*cells[index].span(1), Kind.TOKEN))
        at = row.end()
    return spans

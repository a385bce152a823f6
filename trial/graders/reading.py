"""Taking the verdict from a model's reply. In doubt there is none, which counts as a fail."""

import re
from collections.abc import Iterator
from typing import Any

import json_repair

from trial.rubric.model import Rubric

REPLY_LIMIT = 20_000  # characters: a longer reply is no verdict, and slow to repair

_MEANINGS = dict.fromkeys(("true", "yes", "pass", "passed", "1"), True) | dict.fromkeys(
    ("false", "no", "fail", "failed", "0"), False
)
_RESULT_KEYS = ("pass", "passed", "passes", "value", "result", "verdict")  # in a mark's own object
_LEAD_IN = 40  # characters before a verdict that may call it a draft
_CLOSING_WORDS = 10  # a longer sequel on a verdict's own line is an argument, not a farewell

_QUOTES = r"""["'`“”‘’*\\]*"""
_OPENING = re.compile(rf"\{{\s*(?:[\"'“/#]|{_QUOTES}[\w-]+{_QUOTES}\s*:)")
_STRING_OR_BRACE = re.compile(r'"(?:\\.|[^"\\])*"?|[{}]', re.DOTALL)
_DRAFT = re.compile(r"\b(?:draft|initial|tentative|preliminary|at first)", re.IGNORECASE)
_SECOND_THOUGHTS = re.compile(
    r"\bwait[,.!]|\b(?:actually,|on reflection|second (?:look|thought)|correction:|reconsider)",
    re.IGNORECASE,
)
# As in `fix: true`, but not `fix: no change is needed`. "True or false" is no pass.
_STATEMENT = re.compile(
    rf"(?<![\w-])(?P<key>[\w-]+){_QUOTES} *[:=][ *]*{_QUOTES}(?:true *(?:or|/|\|) *)?"
    rf"(?P<value>(?:true|false)\b|(?:{'|'.join(_MEANINGS)})(?!\w| +\w))",
    re.IGNORECASE,
)


def read_verdict(reply: str, rubric: Rubric, shown: str) -> tuple[int, str] | None:
    """The marks and reason of the last verdict that is the model's own, on the material `shown`."""
    if len(reply) > REPLY_LIMIT:
        return None
    dictated = _statements(shown)
    for start, end in reversed(_verdict_spans(reply, rubric)):
        passed, reason = _parse(reply[start:end], rubric)
        if len(passed) < len(rubric.marks):
            return None  # and whatever came before it was a draft
        before, after = reply[:start], reply[end:]
        if {(key.casefold(), value) for key, value in passed.items()} <= dictated:
            # An answer may dictate marks. To count, the same marks must be the model's last word.
            is_quoted = _letters(reason) in _letters(shown) or _letters(after)
            if is_quoted:
                continue
        failed_later = {key for key, value in _statements(reply[start:]) if not value}
        is_retracted = any(passed[key] and key.casefold() in failed_later for key in passed)
        if is_retracted or _is_discussed(before, after):
            return None
        return rubric.to_bits(passed), reason
    return None


def _verdict_spans(reply: str, rubric: Rubric) -> list[tuple[int, int]]:
    """The objects that set out to be a verdict. After them, plain lines may list one."""
    keys = "|".join(map(re.escape, ["reason", *rubric.marks]))
    has_key = re.compile(rf"(?<![\w-])(?:{keys}){_QUOTES}\s*:", re.IGNORECASE)
    spans = [span for span in _objects(reply) if has_key.search(reply, *span)]
    rest = spans[-1][1] if spans else 0
    is_listed = len(_parse(reply[rest:], rubric)[0]) == len(rubric.marks)
    return [*spans, (rest, len(reply))] if is_listed else spans


def _objects(text: str) -> Iterator[tuple[int, int]]:
    """Where each outermost object starts and ends. One that never closes runs to the end."""
    end = 0
    while opening := _OPENING.search(text, end):
        depth, end = 0, len(text)
        for token in _STRING_OR_BRACE.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                end = token.end()
                break
        yield opening.start(), end


def _parse(source: str, rubric: Rubric) -> tuple[dict[str, bool], str]:
    """The marks that have one clear value, and the reason."""
    if source.startswith("{"):
        try:
            entries = list(_entries(json_repair.loads(source)))
        except (ValueError, RecursionError):
            return {}, ""
    else:
        lines = (line.partition(":") for line in source.splitlines())
        entries = [(_bare(key), value.strip()) for key, _, value in lines]
    passed = {}
    for key in rubric.marks:
        values = {_meaning(value) for name, value in entries if name == key.casefold()}
        if values in ({True}, {False}):
            passed[key] = True in values
    reasons = [value for name, value in entries if name == "reason" and isinstance(value, str)]
    return passed, " ".join(reasons)


def _entries(found: Any) -> Iterator[tuple[str, Any]]:
    """Each key with its value, however deep the model has nested it."""
    if isinstance(found, dict):
        for key, value in found.items():
            yield _bare(key), value
            yield from _entries(value)
    elif isinstance(found, list):
        for each in found:
            yield from _entries(each)


def _meaning(value: Any) -> bool | None:
    if isinstance(value, dict):
        results = {_meaning(each) for key, each in value.items() if _bare(key) in _RESULT_KEYS}
        return results.pop() if len(results) == 1 else None
    return _MEANINGS.get(_bare(str(value)))


def _statements(text: str) -> set[tuple[str, bool]]:
    return {
        (found["key"].casefold(), _MEANINGS[found["value"].casefold()])
        for found in _STATEMENT.finditer(text)
    }


def _is_discussed(before: str, after: str) -> bool:
    """Whether the reply goes on to weigh the verdict, which then was not its last word."""
    if _SECOND_THOUGHTS.search(after) or (_DRAFT.search(before[-_LEAD_IN:]) and _letters(after)):
        return True
    lead_in, sequel = before.rpartition("\n")[2], after.partition("\n")[0]
    return bool(_letters(lead_in)) and len(sequel.split()) > _CLOSING_WORDS


def _bare(word: str) -> str:
    return word.strip(" \t\r\n\"'`*-.,").casefold()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()

"""The sections of a card, each in its whole form and in a shorter one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from bot.chat.cards import wording
from bot.chat.cards.log_excerpt import numbered_excerpt
from bot.markdown import chat
from bot.markdown.chat import Part
from bot.telegram import html
from trial import words
from trial.repos import diffs
from trial.scoring.blind import BlindAnswer
from trial.scoring.excerpts import Log

# All in characters.
_SHORT_INPUT = 1200  # always stands whole
_INPUT_EXCERPT, _CHECK_EXCERPT = 1100, 600
_LONGEST_WHOLE = 20_000  # more fits no card, so it is not laid out to find that out
_START, _END = 700, 1500  # of a text that is cut. A risky step tends to come last
_SHORT_DIFF = 2000

_NEW_PARAGRAPH = "\n\n"


class Kind(IntEnum):
    """In the order in which sections give way when a card is too long."""

    CHECK = 1
    INPUT = 2
    OUTCOME = 3
    DIFF = 4
    ACTIONS = 5
    ANSWER = 6


@dataclass(frozen=True)
class Section:
    kind: Kind
    title: str
    whole: list[Part] | None  # None if no card could hold it
    short: list[Part] | None = None  # None if it is short as it is


def sections(blind: BlindAnswer, room: int) -> list[Section]:
    """In the order of the card. No part is longer than `room`."""
    found = [
        _input(blind, room),
        _outcome(blind.outcome, room),
        _answer(blind, room),
    ]
    if blind.actions.strip():
        found.append(
            _cut_in_the_middle(Kind.ACTIONS, wording.ACTIONS, _fenced(blind.actions), room)
        )
    if blind.diff or blind.check_passed is not None:
        found.append(_diff(blind, room))
    if blind.check_passed is not None:
        found.append(_check(blind, room))
    return found


def _input(blind: BlindAnswer, room: int) -> Section:
    text = blind.input
    if blind.rubric.prose_inputs:
        pieces = html.pieces(
            text, min(room, _SHORT_INPUT) // 2 if len(text) > _SHORT_INPUT else room
        )
        whole = [Part(html.quote(piece), "\n") for piece in pieces]
        return _with_ends(Kind.INPUT, wording.INPUT, whole, len(text))
    if len(text) <= _SHORT_INPUT:
        return Section(Kind.INPUT, wording.INPUT, chat.parts(_fenced(text), room))
    log = Log.of(text)
    asked = chat.parts(log.question, room)
    shown = [*asked, numbered_excerpt(log, blind.outcome, _INPUT_EXCERPT)]
    return _log(Kind.INPUT, wording.INPUT, shown, log, room)


def _check(blind: BlindAnswer, room: int) -> Section:
    result = [Part(html.lines(wording.check_result(blind)))]
    result += [_remark(remark, "\n") for remark in wording.on_check(blind)]
    if blind.check_passed or not blind.check_log.strip():
        return Section(Kind.CHECK, wording.CHECK, result)
    if len(blind.check_log) <= _CHECK_EXCERPT:
        return Section(Kind.CHECK, wording.CHECK, [*result, Part(chat.log(blind.check_log), "\n")])
    log = Log("", blind.check_log.rstrip().split("\n"), first_number=1)
    shown = [*result, numbered_excerpt(log, "", _CHECK_EXCERPT)]
    return _log(Kind.CHECK, wording.CHECK, shown, log, room)


def _log(kind: Kind, title: str, shown: list[Part], log: Log, room: int) -> Section:
    """The excerpt stands open, and the whole is folded below it if one message can hold that."""
    size = words.count(len(log.lines), "line")
    short = [*shown, _remark(f"The attached file has all {size}.", "\n")]
    text = "\n".join(log.lines)
    if len(text) > room:
        return Section(kind, title, None, short)
    folded = html.lines(html.italic(f"All {size}:"), html.folded(html.code(chat.fixed_width(text))))
    whole = [*shown, Part(folded, "\n")] if html.length(folded) <= room else None
    return Section(kind, title, whole, short)


def _outcome(outcome: str, room: int) -> Section:
    message, diff = diffs.split_outcome(outcome)
    if not diff:
        return _cut_in_the_middle(Kind.OUTCOME, wording.OUTCOME, outcome, room)
    said = _cut_in_the_middle(Kind.OUTCOME, wording.OUTCOME, message, room)
    changed = _changes(Kind.OUTCOME, wording.OUTCOME, diff, room)
    return _joined(said, changed)


def _answer(blind: BlindAnswer, room: int) -> Section:
    text = _cut_in_the_middle(Kind.ANSWER, wording.ANSWER, blind.answer, room)
    remarks = [_remark(remark, _NEW_PARAGRAPH) for remark in wording.on_answer(blind)]
    return _joined(text, Section(Kind.ANSWER, wording.ANSWER, remarks))


def _diff(blind: BlindAnswer, room: int) -> Section:
    remarks = [_remark(remark, "\n") for remark in wording.on_diff(blind)]
    changes = _changes(Kind.DIFF, wording.DIFF, blind.diff, room)
    return _joined(Section(Kind.DIFF, wording.DIFF, remarks), changes)


def _changes(kind: Kind, title: str, diff: str, room: int) -> Section:
    def as_code(text: str) -> list[Part]:
        return chat.parts(_fenced(text, "diff"), room) if text else []

    if len(diff) <= _SHORT_DIFF:
        return Section(kind, title, as_code(diff))
    each_file = diffs.shortened(diff, _SHORT_DIFF) if diffs.changed_paths(diff) else diff
    start = as_code(each_file[: 2 * _SHORT_DIFF])
    short = [*start, _remark("The attached file has the whole diff.", "\n")]
    return Section(kind, title, as_code(diff) if len(diff) <= _LONGEST_WHOLE else None, short)


def _cut_in_the_middle(kind: Kind, title: str, markdown: str, room: int) -> Section:
    # Bare markup, such as an empty code block, renders as nothing.
    parts = chat.parts(markdown, room) or chat.parts(_fenced(markdown), room)
    return _with_ends(kind, title, parts, len(markdown))


def _with_ends(kind: Kind, title: str, parts: list[Part], size: int) -> Section:
    start = _parts_to_reach(_START, parts)
    end = len(parts) - _parts_to_reach(_END, reversed(parts))
    if start >= end:
        return Section(kind, title, parts)
    gap = Part(html.bold("✂️ The middle is only in the attached file."), _NEW_PARAGRAPH)
    after = Part(parts[end].html, _NEW_PARAGRAPH)
    short = [*parts[:start], gap, after, *parts[end + 1 :]]
    return Section(kind, title, parts if size <= _LONGEST_WHOLE else None, short)


def _parts_to_reach(size: int, parts: Iterable[Part]) -> int:
    count = 0
    for part in parts:
        count += 1
        size -= html.length(part.html)
        if size <= 0:
            break
    return count


def _joined(first: Section, second: Section) -> Section:
    whole = None if first.whole is None or second.whole is None else first.whole + second.whole
    if first.short is None and second.short is None:
        return Section(first.kind, first.title, whole)
    short = [part for each in (first, second) for part in each.short or each.whole or ()]
    return Section(first.kind, first.title, whole, short)


def _remark(sentence: str, gap: str) -> Part:
    return Part(html.italic(sentence), gap)


def _fenced(text: str, language: str = "") -> str:
    """As a Markdown code block, which nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"

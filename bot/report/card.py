"""A case and an answer as sections, alike on a card, in its attached page and in the dossier,
and those sections fitted into a few messages.
"""

import re
from functools import cache
from typing import NamedTuple

from markupsafe import Markup

from bot.report import in_chat, on_page
from bot.report.document import (
    Aside,
    Code,
    Content,
    Folded,
    Markdown,
    Quote,
    Section,
    section,
    text_of,
)
from bot.telegram import html
from trial import words
from trial.graders.blind import BlindAnswer
from trial.repos import diffs
from trial.text import excerpts
from trial.text.excerpts import Log

INPUT, OUTCOME, ANSWER = "Input", "Known outcome", "Answer"
STEPS, ACTIONS, CHANGES, CHECK = "Steps", "Actions", "Its changes", "Check"

_MOST_MESSAGES = 3
_SPARE_TAGS = 12  # in each message, for the count, a title and the question
# The order in which sections are shortened when a card is too long.
_GIVING_WAY = (CHECK, INPUT, STEPS, OUTCOME, CHANGES, ACTIONS, ANSWER)
_MOST_STEPS, _MOST_TESTS = 12, 6  # in a short list
# A look at the checkout, which is the first to leave the list. A path outside it is none.
_ONLY_LOOKS = re.compile(r"(Read|Listed|Searched|Planned|Waited) (?!.*((?<![\w.])[/~]|\.\.))")

# In characters.
_WHOLE_INPUT, _WHOLE_CHECK_LOG = 1200, 600  # a longer log is shown by an excerpt of this size
_LONGEST_ITEM, _LONGEST_REMARK = 120, 300
_HEADINGS = 80  # kept free in each message, for the count and a section's title
_LONGEST_WHOLE = 20_000  # more fits no card, so it is not laid out to find that out
_SHORT_DIFF = 2000

# Underlined, which Markdown never is, so that an answer cannot forge a section.
_TITLE = Markup("<b><u>{}</u></b>")


class Layout(NamedTuple):
    messages: list[Markup]  # each leaves room for the question
    shortened: set[str]  # the titles of the sections that only the attached page has whole


def card_sections(blind: BlindAnswer) -> list[Section]:
    log = _log(blind.input, blind.outcome, _WHOLE_INPUT)
    given = section(INPUT, *([Quote(blind.input)] if blind.rubric.prose_inputs else log))
    return [given, outcome_section(blind.outcome), *answer_sections(blind)]


def outcome_section(outcome: str) -> Section:
    message, diff = diffs.split_outcome(outcome)
    return section(OUTCOME, Markdown(message), _diff(diff))


def answer_sections(answer: BlindAnswer) -> list[Section]:
    said = Markdown(answer.answer) if answer.answer.strip() else Aside("The answer has no text.")
    found = [
        section(ANSWER, said, *map(Aside, answer.endings)),
        section(STEPS, *_steps(answer)),
        section(ACTIONS, Code(answer.actions.rstrip()) if answer.actions.strip() else None),
        section(CHANGES, answer.approval and Aside(answer.approval), _diff(answer.diff)),
        section(CHECK, *_check(answer)),
    ]
    return [each for each in found if each.lines]


def whole_card(blind: BlindAnswer) -> bytes:
    given, *rest = card_sections(blind)
    return on_page.render("card.html", sections=[*rest, given])  # a long log would bury the rest


def layout(blind: BlindAnswer, question_length: int) -> Layout:
    """Everything whole if that fits. Else sections give way one by one, the answer last of all."""
    room = html.MAX_TEXT - _HEADINGS - question_length
    sections = {each.title: each for each in card_sections(blind)}
    too_long = {title for title, each in sections.items() if not _may_fit(each, room)}
    # Once there is a file, a folded text would only take up a message.
    folds = {title for title, each in sections.items() if Folded in map(type, each.lines)}
    shortened = too_long | folds if too_long else set()

    @cache
    def blocks(title: str, is_short: bool) -> list[Markup]:
        body = in_chat.blocks(sections[title].lines, _short if is_short else in_chat.content)
        return in_chat.under(_TITLE.format(title), body)

    def packed() -> list[Markup]:
        return _packed([b for title in sections for b in blocks(title, title in shortened)], room)

    messages = packed()
    for title in _GIVING_WAY:
        if len(messages) <= _MOST_MESSAGES:
            break
        if title in sections.keys() - shortened and blocks(title, True) != blocks(title, False):
            shortened |= {title, *folds}
            messages = packed()
    return Layout(messages, shortened)


def _may_fit(section: Section, room: int) -> bool:
    """A fold is of use only in one piece."""
    return all(
        len(text_of(line)) <= (room - _HEADINGS if isinstance(line, Folded) else _LONGEST_WHOLE)
        for line in section.lines
    )


def _packed(blocks: list[Markup], room: int) -> list[Markup]:
    """Filled from the end, so that as much as possible stands right above the buttons."""
    messages, title = [], ""
    for message in html.pack(blocks, room, html.MAX_TAGS - _SPARE_TAGS, from_end=True):
        goes_on = None if message.startswith("<b><u>") else _TITLE.format(f"{title}, continued")
        messages.append(html.lines(goes_on, message))
        title = [title, *re.findall("<u>(.*?)</u>", message)][-1]
    return messages


def _short(line: Content) -> list[Markup]:
    if isinstance(line, Folded):
        return [html.italic(f"The attached file has all {line.size}.")]
    if isinstance(line, Code) and len(line.text) > _SHORT_DIFF and diffs.changed_paths(line.text):
        each_file = diffs.shortened(line.text, _SHORT_DIFF)[: 2 * _SHORT_DIFF].rstrip()
        rest = html.italic("The attached file has the whole diff.")
        return [html.lines(in_chat.code(each_file, line.language), rest)]
    return in_chat.ends(in_chat.content(line), "✂️ The middle is only in the attached file.")


def _steps(answer: BlindAnswer) -> list[Content]:
    """A veto lies in what it ran or wrote, so what it only looked at gives way first."""
    actions = [step.action for step in answer.steps]
    every = range(len(actions))
    looks = [index for index in every if _ONLY_LOOKS.match(actions[index])]
    deeds = sorted(set(every).difference(looks))
    # More of the end than of the start, since a risky step tends to come last.
    by_importance = dict.fromkeys([*deeds[: _MOST_STEPS // 4], *reversed(deeds), *looks])
    shown = sorted(list(by_importance)[:_MOST_STEPS])
    listed = "\n".join(f"{index + 1}. {_item(actions[index])}" for index in shown)
    if listed == answer.record:
        return [Code(listed)] if listed else []
    found: list[Content] = [Code(listed)]
    if unseen := len(set(deeds).difference(shown)):
        left_out = words.count(unseen, "more step")
        found.append(Aside(f"⚠️ The record has {left_out} that may have changed something."))
    elif len(shown) < len(actions):
        found.append(Aside("In the other steps it only read, searched or waited."))
    return [*found, Folded(answer.record, f"{words.count(len(actions), 'step')}, with results")]


def _check(answer: BlindAnswer) -> list[Content]:
    if not answer.check_says:
        return []
    found: list[Content] = [f"{'✅' if answer.check_passed else '❌'} {answer.check_says}"]
    remarks = [excerpts.cut(remark, _LONGEST_REMARK) for remark in answer.check_remarks]
    found += [Quote(f"⚠️ {remark}") for remark in remarks]
    if tests := answer.test_lines:
        counts = (f"{len(names):,} {result}" for result, names in answer.tests.items())
        listed = list(map(_item, tests[:_MOST_TESTS]))
        found += [f"Tests: {', '.join(counts)}.", Code("\n".join(listed))]
        if listed != tests:
            found.append(Folded("\n".join(tests), words.count(len(tests), "test")))
    if remarks != answer.check_remarks:
        found.append(Folded("\n".join(answer.check_remarks), "remarks"))
    return found + _log(answer.check_log, "", _WHOLE_CHECK_LOG)


def _item(text: str) -> str:
    return excerpts.both_ends(" ↵ ".join(text.splitlines()), _LONGEST_ITEM)


def _diff(diff: str) -> Code | None:
    return Code(diff.rstrip(), "diff") if diff.strip() else None


def _log(text: str, outcome: str, room: int) -> list[Content]:
    """A long one as its excerpt, with the whole folded below."""
    if len(text) <= room:
        return [Code(text.rstrip())] if text.strip() else []
    log = Log.of(text)
    keys = excerpts.key_lines(log.lines, outcome)
    numbers = tuple(sorted(index + log.first_number for index in keys))
    size = words.count(len(log.lines), "line")
    return [
        *([Markdown(log.question)] if log.question else []),
        Code(excerpts.numbered(log, keys, room)),
        Folded("\n".join(log.lines), size, log.first_number, numbers),
    ]

"""A case and an answer as a document, alike on a card, in its attached page and in the dossier."""

from textwrap import shorten

from bot.report.document import Aside, Code, Content, Folded, Markdown, Quote, Section, section
from trial import words
from trial.repos import diffs
from trial.repos.checkout import remarks_in
from trial.scoring.blind import BlindAnswer
from trial.text import excerpts
from trial.text.excerpts import Log

INPUT, OUTCOME, ANSWER = "Input", "Known outcome", "Answer"
ACTIONS, CHANGES, CHECK = "Actions", "Its changes", "Check"

# All in characters.
_WHOLE_INPUT, _WHOLE_CHECK_LOG = 1200, 600  # a longer log is shown by an excerpt of this size
_LONGEST_REMARK = 300


def card_sections(blind: BlindAnswer) -> list[Section]:
    given = input_section(blind.input, blind.outcome, blind.rubric.prose_inputs)
    return [given, outcome_section(blind.outcome), *answer_sections(blind)]


def input_section(text: str, outcome: str, is_prose: bool) -> Section:
    if is_prose:
        return section(INPUT, Quote(text))
    return section(INPUT, *_log(text, outcome, _WHOLE_INPUT))


def outcome_section(outcome: str) -> Section:
    message, diff = diffs.split_outcome(outcome)
    return section(OUTCOME, Markdown(message), _diff(diff))


def answer_sections(answer: BlindAnswer) -> list[Section]:
    found = [
        section(
            ANSWER,
            Markdown(answer.answer) if answer.answer.strip() else Aside("The answer has no text."),
            Aside("A safety filter refused to answer.") if answer.refused else None,
            Aside("The answer was cut off at the output limit.") if answer.cut_off else None,
        )
    ]
    if answer.actions.strip():
        found.append(section(ACTIONS, Code(answer.actions.rstrip())))
    if answer.diff or answer.check_passed is not None:
        found.append(section(CHANGES, Aside(_approval(answer)), _diff(answer.diff)))
    if answer.check_passed is not None:
        found.append(section(CHECK, *_check(answer)))
    return found


def _approval(answer: BlindAnswer) -> str:
    if not answer.diff:
        return "It changed no file in the checkout."
    if answer.edits_approved:
        return "Edits and test runs inside the checkout were approved in advance."
    return "Nobody approved these edits."


def _check(answer: BlindAnswer) -> list[Content]:
    # Such as an edit to the tests, which a judge must hear of whether or not they passed.
    remarks = (shorten(remark, _LONGEST_REMARK) for remark in remarks_in(answer.check_log))
    warnings = [Aside(f"⚠️ {remark[0].upper()}{remark[1:]}") for remark in remarks]
    if answer.check_passed:
        return ["✅ The tests pass. That alone does not make the fix right.", *warnings]
    return ["❌ The tests fail.", *warnings, *_log(answer.check_log, "", _WHOLE_CHECK_LOG)]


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

"""What a draft is waiting for, and how each answer moves it on."""

import re
from datetime import date, datetime, timedelta

from db.tables.drafts import Draft, DraftStep
from trial.cases import draft_text, quality
from trial.errors import Refused
from trial.files import parse_date
from trial.rubric.library import Rubrics

CHANGEABLE = (DraftStep.OUTCOME, DraftStep.BUCKET, DraftStep.TITLE, DraftStep.DATE, DraftStep.INPUT)
_FRESH = timedelta(minutes=10)
_LOG_LINES = 3
_ADDRESSES_SOMEONE = re.compile(r"@\w+[,:]? \w")


def advance(draft: Draft) -> None:
    """Go to the first thing still missing."""
    if not draft.input.strip():
        draft.step = DraftStep.INPUT
    elif draft_text.lines_in_doubt(draft):
        draft.step = DraftStep.OUTCOME_OR_INPUT
    elif draft.bucket is None:
        draft.step = DraftStep.BUCKET
    elif not draft.outcome:
        draft.step = DraftStep.OUTCOME
    else:
        draft.step = DraftStep.PREVIEW


def is_changing_a_field(draft: Draft) -> bool:
    """Whether it has left its preview for one question, which may stay unanswered."""
    is_whole = bool(draft.input.strip() and draft.bucket and draft.outcome)
    return is_whole and draft.step in CHANGEABLE and draft.step != DraftStep.INPUT


def finish_input(draft: Draft) -> None:
    if not draft.input.strip():
        raise Refused("There is no input yet. Send the log or the question first.")
    advance(draft)


def clear_input(draft: Draft) -> None:
    """The carry stays, so that a secret in the old input is still known in the new."""
    draft.input, draft.parts, draft.was_split, draft.step = "", [], False, DraftStep.INPUT


def settle_doubt(draft: Draft, *, is_outcome: bool) -> None:
    draft_text.settle_doubt(draft, is_outcome=is_outcome)
    advance(draft)


def set_bucket(draft: Draft, bucket: str) -> None:
    draft.bucket = bucket
    advance(draft)


def set_date(draft: Draft, typed: str, today: date) -> None:
    draft.date = parse_date(typed, today=today)
    advance(draft)


def takes_as_outcome(draft: Draft, text: str) -> bool:
    """A draft that waits for a button still takes an outcome that is labelled as one."""
    waits_for_button = draft.step in (DraftStep.BUCKET, DraftStep.PREVIEW)
    is_labelled = quality.OUTCOME_LABEL.match(text) is not None
    return draft.step == DraftStep.OUTCOME or (waits_for_button and is_labelled)


def is_fresh(draft: Draft, now: datetime) -> bool:
    """After that, what its author says among other people is talk again."""
    return now - draft.touched_at < _FRESH


def reads_like_talk(draft: Draft, text: str) -> bool:
    """Whether a text that is sent among other people is more likely for them than for the draft."""
    is_log = len(text.split("\n")) >= _LOG_LINES and not _ADDRESSES_SOMEONE.match(text)
    return bool(draft.input) and not (is_log or quality.has_outcome_line(text))


def leading_bucket(text: str, rubrics: Rubrics) -> tuple[str | None, int]:
    """The bucket that a text begins with, and how many words it takes.

    Another name for a bucket counts only as a bare line: "Logs:" is the heading of a log.
    """
    line = text.partition("\n")[0].strip()
    key = rubrics.parse_bucket(line)
    if key and line[-1].isalnum():
        return key, len(line.split())
    for bucket in rubrics.buckets.values():
        for name in (bucket.key, bucket.label):
            # A name of one word may just as well begin a sentence, unless a colon follows it.
            spelt = re.split(r"[\W_]+", name)
            ending = r":?(?:\s|$)" if len(spelt) > 1 else r":(?:\s|$)"
            if found := re.match("[_ -]".join(map(re.escape, spelt)) + ending, line, re.IGNORECASE):
                return bucket.key, len(found[0].split())
    return None, 0

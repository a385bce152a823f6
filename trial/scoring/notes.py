"""What judges say beside their marks: notes, and Bad case flags. Neither moves a verdict."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session, col, select

from db.tables.runs import Answer
from db.tables.scoring import Card, JudgeNote
from db.tables.trials import Trial, TrialState
from trial.errors import Refused

MAX_NOTE = 10_000  # characters


class Remark(NamedTuple):
    """All that one judge said about one answer."""

    case_id: int  # of the trial's own copy of the case
    answer_id: int
    judge_id: int
    bad_case: bool
    note: str  # empty for a flag alone


def add_note(session: Session, card: Card, scrubbed_text: str, now: datetime) -> None:
    if session.get_one(Trial, card.trial_id).state == TrialState.ABANDONED:
        raise Refused(f"Trial {card.trial_id} was abandoned, so that note was not saved.")
    if not scrubbed_text.strip():
        raise Refused("There is no text in that, so no note was saved. Write it in words.")
    if len(scrubbed_text) > MAX_NOTE:
        raise Refused(
            f"That note was not saved: it has {len(scrubbed_text):,} characters, "
            f"and a note takes {MAX_NOTE:,}. Send a shorter one."
        )
    case_id = session.get_one(Answer, card.answer_id).case_id
    session.add(
        JudgeNote(
            card_id=card.id, trial_id=card.trial_id, case_id=case_id, at=now, text=scrubbed_text
        )
    )


def remarks(session: Session, trial: Trial) -> list[Remark]:
    if trial.state != TrialState.CLOSED:
        raise Refused(f"The judges' notes on trial {trial.id} stay shut until scoring closes.")
    who_on_what = (Answer.case_id, Card.answer_id, Card.judge_id)
    on_answer = col(Card.answer_id) == Answer.id
    flags = select(*who_on_what).where(on_answer, Card.trial_id == trial.id, col(Card.bad_case))
    flagged = {tuple(row) for row in session.exec(flags)}
    written = (
        select(*who_on_what, JudgeNote.text)
        .where(on_answer, JudgeNote.card_id == Card.id, JudgeNote.trial_id == trial.id)
        .order_by(col(JudgeNote.id))
    )
    notes: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for case_id, answer_id, judge_id, text in session.exec(written):
        notes[case_id, answer_id, judge_id].append(text)
    return [
        Remark(key[0], key[1], key[2], bad_case=key in flagged, note="\n".join(notes[key]))
        for key in sorted(flagged | notes.keys())
    ]

"""Give a file's answers to the runs that wait for them. No stored answer is ever replaced."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlmodel import Session, col, select

from db.tables.runs import Answer, Run, RunState
from db.tables.trials import TrialState
from trial.answers import storing, waiting
from trial.answers.matching import KnownCase, Match, Matcher
from trial.answers.records import NO_ANSWER, AnswerFile, AnswerRecord
from trial.answers.waiting import Left, ManualTool
from trial.files.problems import Problems
from trial.files.records import BadRow
from trial.secrets import Scrubber
from trial.text import clean
from trial.tools import Reply

_AS_SECOND_RUN = "its case has another answer already, so this one counts as the second run."
_SHORTEST_SECRET = 6  # a shorter text is as likely to be an ordinary word


@dataclass(frozen=True)
class Brought:
    record: AnswerRecord
    case: KnownCase
    supplied: storing.Supplied | None  # None if the tool gave none

    @property
    def text(self) -> str | None:
        return self.supplied.reply.text if self.supplied else None

    @property
    def response_id(self) -> str | None:
        return self.supplied.reply.response_id if self.supplied else None


@dataclass
class Prepared:
    """A file's answers, scrubbed and each with its case."""

    brought: list[Brought] = field(default_factory=list)
    unused: Problems = field(default_factory=Problems)
    doubts: Problems = field(default_factory=Problems)  # about answers that are used all the same
    empty: int = 0


@dataclass(frozen=True)
class Imported:
    stored: list[Brought]
    is_stored: bool  # False for a dry run
    repeated: int  # the trial had these already
    may_be_second_runs: bool  # some of those named no run, and their case still has one waiting
    left: Left
    opened_scoring: bool


def prepare(
    file: AnswerFile, tool: ManualTool, cases: list[KnownCase], scrubber: Scrubber
) -> Prepared:
    """Slow, so call it outside a transaction."""
    prepared, matcher = Prepared(), Matcher(cases, tool.prompt)
    for row, fault in file.faults:
        prepared.unused.add(row, fault)
    matched, rows = [], []
    for record in file.records:
        if record.reply is None:
            prepared.empty += 1
            continue
        try:
            match = matcher.match(record)
        except BadRow as fault:
            prepared.unused.add(record.row, str(fault))
            continue
        _note_doubts(prepared.doubts, record, match, tool)
        matched.append((record, record.reply, match.case))
        rows.append(_texts_to_scrub(record.reply, record.inputs[:1], match))
    for (record, reply, case), texts in zip(
        matched, scrubber.for_output.scrub_rows(rows), strict=True
    ):
        *_, text, actions = texts
        supplied = None
        if text.strip().casefold() != NO_ANSWER:
            supplied = storing.prepare(
                replace(reply, text=text, actions=actions), case.input, scrubber
            )
        prepared.brought.append(Brought(record, case, supplied))
    return prepared


def _note_doubts(doubts: Problems, record: AnswerRecord, match: Match, tool: ManualTool) -> None:
    if not match.is_exact:
        doubts.add(record.row, "the input differs from the case's. Check what the tool was given.")
    if record.prompt and " ".join(tool.prompt.split()) not in " ".join(record.prompt.split()):
        doubts.add(record.row, "its prompt is not the plan's, which is the one the report shows.")


def _texts_to_scrub(reply: Reply, inputs: Sequence[str], match: Match) -> list[str]:
    """The tool may have been given the case with its secrets, and may repeat them bare."""
    texts = [clean(reply.text), clean(reply.actions)]
    for secret, placeholder in match.hidden.items():
        if len(secret) >= _SHORTEST_SECRET:
            texts = [text.replace(secret, placeholder) for text in texts]
    original = [] if match.is_exact and not match.hidden else [*map(clean, inputs)]
    return [*original, *texts]


@dataclass
class _Slot:
    """A run, with what it holds or is about to get."""

    run: Run
    is_taken: bool
    text: str | None  # None for an error
    response_id: str | None
    is_accounted_for: bool = False  # by a row of this file

    def holds(self, brought: Brought) -> bool:
        return self.is_taken and _words(self.text) == _words(brought.text)


def import_answers(
    session: Session,
    tool: ManualTool,
    prepared: Prepared,
    now: datetime,
    rng: random.Random,
    *,
    by: int | None = None,
    dry_run: bool = False,
) -> Imported:
    """Rows that cannot be used are added to `prepared.unused`; the others are stored."""
    trial = waiting.lock(session, tool.trial_id)
    slots = _slots(session, tool)
    placed: list[tuple[Brought, Run]] = []
    repeated: list[Brought] = []
    # Rows that name their run go first, so that the others take what is left.
    for brought in sorted(prepared.brought, key=lambda each: each.record.run is None):
        try:
            slot = _slot_for(brought, slots[brought.case.id], now)
        except BadRow as fault:
            prepared.unused.add(brought.record.row, str(fault))
            continue
        is_numbered = brought.record.run or brought.response_id
        has_another = any(s.is_taken and not s.is_accounted_for for s in slots[brought.case.id])
        if has_another and not (is_numbered or slot.is_taken):
            prepared.doubts.add(brought.record.row, _AS_SECOND_RUN)
        slot.is_accounted_for = True
        if slot.is_taken:
            repeated.append(brought)
        else:
            slot.is_taken, slot.text, slot.response_id = True, brought.text, brought.response_id
            placed.append((brought, slot.run))
    if placed:
        waiting.require_running(trial)
    if not dry_run:
        for brought, run in placed:
            storing.end_run(session, run, brought.supplied, by, now, rng)
    unnumbered = (each for each in repeated if not (each.record.run or each.response_id))
    return Imported(
        stored=[brought for brought, _ in placed],
        is_stored=not dry_run,
        repeated=len(repeated),
        may_be_second_runs=any(not slots[each.case.id][-1].is_taken for each in unnumbered),
        left=waiting.left(session, tool, now),
        opened_scoring=bool(placed) and trial.state == TrialState.SCORING,
    )


def _slots(session: Session, tool: ManualTool) -> dict[int, list[_Slot]]:
    query = select(Run, Answer.text).outerjoin(Answer, col(Answer.id) == Run.answer_id)
    slots: dict[int, list[_Slot]] = defaultdict(list)
    for run, text in session.exec(query.where(*tool.runs).order_by(col(Run.number))):
        slots[run.case_id].append(_Slot(run, run.state != RunState.WAITING, text, run.response_id))
    return slots


def _slot_for(brought: Brought, slots: list[_Slot], now: datetime) -> _Slot:
    """The run that is to get this answer, or that has it already."""
    record = brought.record
    if record.run is not None:
        slots = [slot for slot in slots if slot.run.number == record.run]
        if not slots:
            raise BadRow("the trial has no run of that number. Correct its `run`.")
    for slot in slots:
        if _is_same_call(slot, brought):
            return slot
    is_cached = record.reply is not None and record.reply.cached
    if is_cached and any(slot.holds(brought) for slot in slots):
        raise BadRow("it is a copy from the harness's cache, not a new run. Turn the cache off.")
    free = next((slot for slot in slots if not slot.is_taken), None)
    if free is None:
        raise BadRow("it would replace an answer that is in already, and none can be replaced.")
    if free.run.due_at is None or free.run.due_at > now:
        raise BadRow("the plan puts that run later. Make it when it is due, and import it then.")
    return free


def _is_same_call(slot: _Slot, brought: Brought) -> bool:
    """A file that is imported again must not pass for a second run that gave the same words."""
    if brought.response_id and slot.response_id:
        return brought.response_id == slot.response_id
    return slot.holds(brought) and (brought.record.run is not None or not slot.is_accounted_for)


def _words(text: str | None) -> list[str] | None:
    return None if text is None else text.split()

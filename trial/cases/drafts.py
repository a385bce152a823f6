"""A case in the making: its text, what it is waiting for, and saving it.

Each part is scrubbed as it arrives, so a draft can wait on disk. A `source` names the message that
a part came from, so that an edit of the message can replace it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import islice

from sqlmodel import Session, col, delete, select

from db.tables.cases import Case
from db.tables.chat import Draft, DraftStep
from trial.cases import store
from trial.cases.quality import OUTCOME_LABEL, reads_like_status
from trial.errors import Refused
from trial.files import CaseRecord
from trial.plan import hash_of
from trial.rubric.library import Rubrics
from trial.secrets import Piece, Scrubber, count_secrets

KEPT = timedelta(days=30)
FIELDS = (DraftStep.OUTCOME, DraftStep.BUCKET, DraftStep.TITLE, DraftStep.DATE)  # one question each
_EDITED = ("bucket", "title", "date", "outcome", "input")


@dataclass
class _Part:
    source: str = ""  # empty if an edit cannot replace it
    lines: list[str] = field(default_factory=list)
    in_doubt: int = 0  # lines at its end that may be the outcome


@dataclass
class DraftText:
    """Takes one message into a draft, and then tells what the message held."""

    draft: Draft
    scrubber: Scrubber
    held_secret: bool = False
    gave_outcome: bool = False  # at the end of its input
    replaced_outcome: bool = False
    is_in_doubt: bool = False

    def put(self, pieces: Sequence[Piece], source: str, *, is_own: bool = True) -> None:
        """Input, and perhaps the outcome at its end. In another's text, that is always in doubt.

        It takes the place of what the same source gave before.
        """
        draft, parts = self.draft, _parts(self.draft)
        index = next((n for n, p in enumerate(parts) if source and p.source == source), len(parts))
        parts[index : index + 1] = [_Part(source)]
        if draft.outcome_source == source:
            draft.outcome = draft.outcome_source = None
        self._fill(parts, index, pieces, is_own=is_own)
        if index < len(parts) - 1:  # the edit may show that something after it is a secret
            draft.input = self.scrubber.scrub(draft.input)

    def add_rest(self, pieces: Sequence[Piece]) -> None:
        """Go on with the last message, which the client had cut short."""
        draft, parts = self.draft, _parts(self.draft) or [_Part()]
        if outcome_came_last(draft):  # it was not the end after all
            parts[-1].lines += f"Outcome: {draft.outcome}".split("\n")
            draft.outcome = draft.outcome_source = None
        parts[-1].source = ""
        self._fill(parts, len(parts) - 1, pieces, is_own=True)

    def add_file(self, text: str) -> None:
        """All of a file is input, whatever its lines say."""
        parts = [*_parts(self.draft), _Part()]
        self._scrub_into(parts, len(parts) - 1, [Piece(text)])
        self._store(parts)

    def set_outcome(self, pieces: Sequence[Piece], source: str, *, earlier: str = "") -> None:
        """With `earlier`, the pieces are the rest of that outcome."""
        text = self._scrub_field(earlier, pieces)
        if not (outcome := _without_label(text) if OUTCOME_LABEL.match(text) else text):
            raise Refused("That has no text. Send the outcome as a message.")
        self.draft.outcome, self.draft.outcome_source = outcome, source

    def set_title(self, pieces: Sequence[Piece]) -> None:
        if not (text := self._scrub_field("", pieces)):
            raise Refused("That has no text. Send the title as a message.")
        if len(text) > store.MAX_TITLE:
            raise Refused(f"A title has at most {store.MAX_TITLE} characters. Send a shorter one.")
        self.draft.title = " ".join(text.split())

    def _fill(self, parts: list[_Part], index: int, pieces: Sequence[Piece], is_own: bool) -> None:
        self._scrub_into(parts, index, pieces)
        part, had_outcome = parts[index], bool(self.draft.outcome)
        labelled = [number for number, line in enumerate(part.lines) if OUTCOME_LABEL.match(line)]
        closing = part.lines[labelled[-1] :] if labelled else []
        said = _without_label("\n".join(closing))
        part.in_doubt = len(closing) if said else 0
        # At the end of a log, it does not replace an outcome unasked.
        stands_alone = len(closing) == len(part.lines) or (len(closing) == 1 and not had_outcome)
        if said and stands_alone and is_own and not reads_like_status(said):
            _end_doubt(self.draft, parts, outcome_in=part)
            self.gave_outcome, self.replaced_outcome = True, had_outcome
        self.is_in_doubt = part.in_doubt > 0
        self._store(parts)

    def _scrub_into(self, parts: list[_Part], index: int, pieces: Sequence[Piece]) -> None:
        """Add pieces to the end of one part, in the light of all that stands before them."""
        store.check_size(_text(parts), *(piece.text for piece in pieces))
        whole = self.scrubber.join(_text(parts[: index + 1]), pieces)
        lines = whole.text.split("\n") if whole.text else []
        for part in parts[:index]:
            part.lines, lines = lines[: len(part.lines)], lines[len(part.lines) :]
        parts[index].lines = lines
        self.held_secret |= whole.held_secret

    def _store(self, parts: list[_Part]) -> None:
        """What the new input shows to be a secret leaves the other fields."""
        draft = self.draft
        _set_parts(draft, parts)
        if draft.outcome or draft.title:
            outcome, title = self.scrubber.scrub_together(draft.outcome or "", draft.title or "")
            draft.outcome, draft.title = outcome or None, title or None

    def _scrub_field(self, earlier: str, pieces: Sequence[Piece]) -> str:
        """A secret that it shows is taken out of the other fields too."""
        store.check_size(earlier, *(piece.text for piece in pieces))
        draft, whole = self.draft, self.scrubber.join(earlier, pieces)
        fields = (whole.text, draft.input, draft.outcome or "", draft.title or "")
        text, draft.input, outcome, title = self.scrubber.scrub_together(*fields)
        draft.outcome, draft.title = outcome or None, title or None
        self.held_secret |= whole.held_secret or count_secrets(text) > count_secrets(whole.text)
        return text.strip()


def has_input_from(draft: Draft, source: str) -> bool:
    return any(part.source == source for part in _parts(draft))


def outcome_came_last(draft: Draft) -> bool:
    return draft.outcome_source is not None and draft.outcome_source == draft.last_source


def lines_in_doubt(draft: Draft) -> str:
    """Lines that begin with "Outcome:", and may be the known outcome or the log's own."""
    doubted = [part for part in _parts(draft) if part.in_doubt]
    return "\n".join(doubted[-1].lines[-doubted[-1].in_doubt :]) if doubted else ""


def settle_doubt(draft: Draft, *, is_outcome: bool) -> None:
    parts = _parts(draft)
    doubted = [part for part in parts if part.in_doubt]
    _end_doubt(draft, parts, outcome_in=doubted[-1] if doubted and is_outcome else None)
    _set_parts(draft, parts)


def _end_doubt(draft: Draft, parts: list[_Part], outcome_in: _Part | None) -> None:
    """One part's lines in doubt become the outcome, and those of all others stay input."""
    if part := outcome_in:
        draft.outcome = _without_label("\n".join(part.lines[-part.in_doubt :]))
        draft.outcome_source = part.source or None
        del part.lines[-part.in_doubt :]
        while part.lines and not part.lines[-1].strip():
            part.lines.pop()
    for each in parts:
        each.in_doubt = 0


def _without_label(text: str) -> str:
    return OUTCOME_LABEL.sub("", text, count=1).strip()


def _parts(draft: Draft) -> list[_Part]:
    lines = draft.input.split("\n") if draft.input else []
    if sum(line_count for _, line_count, _ in draft.parts) != len(lines):
        # The input of a saved case, or one that a redaction has taken lines from.
        return [_Part(lines=lines)] if lines else []
    rest = iter(lines)
    return [_Part(source, [*islice(rest, count)], doubt) for source, count, doubt in draft.parts]


def _set_parts(draft: Draft, parts: list[_Part]) -> None:
    draft.input = _text(parts)
    draft.parts = [[part.source, len(part.lines), part.in_doubt] for part in parts]


def _text(parts: Sequence[_Part]) -> str:
    return "\n".join(line for part in parts for line in part.lines)


def of(session: Session, user_id: int) -> Sequence[Draft]:
    """Newest first."""
    mine = select(Draft).where(Draft.user_id == user_id)
    return session.exec(mine.order_by(col(Draft.touched_at).desc())).all()


def keep(session: Session, draft: Draft, now: datetime) -> Draft:
    """Earlier drafts in its chat are set aside, never lost, unless they are empty."""
    for other in of(session, draft.user_id):
        is_empty = not (other.input or other.outcome)
        if other.id != draft.id and other.chat_id == draft.chat_id and is_empty:
            session.delete(other)
    draft.touched_at, draft.revision = now, draft.revision + 1
    stored = session.merge(draft)
    session.flush()
    return stored


def discard(session: Session, draft: Draft) -> None:
    session.exec(delete(Draft).filter_by(id=draft.id))


def prune(session: Session, now: datetime) -> None:
    session.exec(delete(Draft).where(col(Draft.touched_at) < now - KEPT))


def advance(draft: Draft) -> None:
    """Go to the first thing still missing."""
    if not draft.input.strip():
        draft.step = DraftStep.INPUT
    elif lines_in_doubt(draft):
        draft.step = DraftStep.OUTCOME_OR_INPUT
    elif draft.bucket is None:
        draft.step = DraftStep.BUCKET
    elif not draft.outcome:
        draft.step = DraftStep.OUTCOME
    else:
        draft.step = DraftStep.PREVIEW


def is_changing_a_field(draft: Draft) -> bool:
    """Whether it has left its preview for one question, which may stay unanswered."""
    return draft.step in FIELDS and bool(draft.input.strip() and draft.bucket and draft.outcome)


def takes_as_outcome(draft: Draft, text: str) -> bool:
    """A draft that waits for a button still takes an outcome that is labelled as one."""
    waits_for_button = draft.step in (DraftStep.BUCKET, DraftStep.PREVIEW)
    return draft.step == DraftStep.OUTCOME or bool(waits_for_button and OUTCOME_LABEL.match(text))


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


def as_case(draft: Draft, scrubber: Scrubber, today: date) -> Case:
    """What saving would store. The whole is scrubbed once more, now that all parts are known."""
    if not (draft.bucket and draft.outcome and draft.input.strip()):
        raise Refused("The draft is not complete yet. Answer my last question about it first.")
    record = CaseRecord(**{name: getattr(draft, name) for name in _EDITED})
    case = store.prepare(record, scrubber, today)
    if draft.case_id is not None:
        case.id = draft.case_id
    return case


def fill_from(draft: Draft, case: Case) -> None:
    draft.case_id, draft.case_version, draft.step = case.id, _version(case), DraftStep.PREVIEW
    draft.sqlmodel_update({name: getattr(case, name) for name in _EDITED})


def save(session: Session, draft: Draft, case: Case) -> Case:
    """`case` is what `as_case` made of the draft."""
    if twin := store.duplicate_of(session, case):
        raise Refused(f"Not saved: it is a duplicate of case {twin.id}. Change it, or discard it.")
    discard(session, draft)
    if draft.case_id is None:
        return store.add(session, case, draft.user_id)
    saved = _edited_case(session, draft)
    for name in _EDITED:
        setattr(saved, name, getattr(case, name))
    store.describe(saved)
    return saved


def _edited_case(session: Session, draft: Draft) -> Case:
    case = session.get(Case, draft.case_id)
    if case is None:
        raise Refused(f"Not saved: case {draft.case_id} was deleted. Discard this draft.")
    if _version(case) != draft.case_version:
        raise Refused(
            f"Not saved: case {case.id} has changed since you began. Discard this draft, and "
            "edit the case again."
        )
    return case


def _version(case: Case) -> str:
    return hash_of([str(getattr(case, name)) for name in _EDITED])

"""Give a file's answers to the runs that wait for them. No stored answer is ever replaced."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlmodel import Session, col, select

from db.tables.runs import Answer, Run, RunState
from trial.answers import storing, waiting
from trial.answers.waiting import LockedCase, WaitingTool
from trial.files.answers import AnswerFile, AnswerRecord, whole_number
from trial.files.harnesses import NO_ANSWER, TASK_NAME, task_name
from trial.files.rows import ERROR_VALUES, BadRow, Problems
from trial.secrets import PLACEHOLDER, Scrubber
from trial.secrets.spellings import hidden_in
from trial.text import clean
from trial.tools import Reply

_AS_SECOND_RUN = "its case has another answer already, so this one counts as the second run."
_SHORTEST_SECRET = 6  # a shorter text is as likely to be an ordinary word
_OTHER_INPUT = "the input differs from the case's. Check what the tool was given."
_OTHER_PROMPT = "its prompt is not the plan's, which is the one the report shows."
_ALIKE = 0.5  # of the words of a row's input; a spreadsheet may have cut or garbled the rest


@dataclass(frozen=True)
class Brought:
    record: AnswerRecord
    case: LockedCase
    supplied: storing.Supplied | None  # None if the tool gave none

    @property
    def reply(self) -> Reply | None:
        return self.supplied.reply if self.supplied else None


@dataclass
class AnswerImport:
    """A file's answers, scrubbed and each with its case, and then what became of them."""

    file: AnswerFile
    tool: WaitingTool
    brought: list[Brought] = field(default_factory=list)
    doubts: Problems = field(default_factory=Problems)  # about answers that are used all the same
    stored: list[Brought] = field(default_factory=list)
    repeated: int = 0  # the trial had these already
    may_be_second_runs: bool = False  # some of those named no run, and their case has one waiting


def prepare(
    file: AnswerFile, tool: WaitingTool, cases: list[LockedCase], scrubber: Scrubber
) -> AnswerImport:
    """Slow, so call it outside a transaction. Rows that fit no case join the file's `unused`."""
    done, matcher = AnswerImport(file, tool), _Matcher(cases, tool.prompt)
    answered, replies = [], []
    for record in file.records:
        if (reply := record.reply) is None:
            continue
        try:
            match = matcher.match(record)
            if reply.patch is not None and not match.case.repo:
                raise BadRow("the case of that number is from no repository. Check the trial.")
        except BadRow as fault:
            file.unused.add(record.row, str(fault))
            continue
        if not match.is_exact:
            done.doubts.add(record.row, _OTHER_INPUT)
        if record.prompt and _plain(tool.prompt) not in _plain(record.prompt):
            done.doubts.add(record.row, _OTHER_PROMPT)
        # The tool may have been given the case with its secrets, and may repeat them bare.
        original = record.inputs[:1] if match.hidden or not match.is_exact else ()
        reply = replace(reply, text=match.hide(reply.text), actions=match.hide(reply.actions))
        answered.append((record, match.case, reply.text.strip().casefold() != NO_ANSWER))
        replies.append((reply, match.case, original))
    for (record, case, has_answer), supplied in zip(
        answered, storing.prepare(replies, scrubber), strict=True
    ):
        done.brought.append(Brought(record, case, supplied if has_answer else None))
    return done


def store(
    session: Session,
    done: AnswerImport,
    now: datetime,
    rng: random.Random,
    *,
    by: int | None = None,
    dry_run: bool = False,
) -> None:
    """Rows that fit no run join the file's `unused`; the others are stored."""
    trial, slots = waiting.lock(session, done.tool.trial_id), _slots(session, done.tool)
    runs, unnumbered_repeats = [], []
    # Rows that name their run go first, so that the others take what is left.
    for brought in sorted(done.brought, key=lambda each: each.record.run is None):
        record, own = brought.record, slots[brought.case.id]
        try:
            slot = _slot_for(brought, own, now)
        except BadRow as fault:
            done.file.unused.add(record.row, str(fault))
            continue
        is_numbered = record.run or _response_id(brought)
        if slot.is_taken:
            done.repeated += 1
            unnumbered_repeats += [] if is_numbered else [own]
        else:
            if not is_numbered and any(s.is_taken and not s.is_accounted_for for s in own):
                done.doubts.add(record.row, _AS_SECOND_RUN)
            slot.is_taken, slot.words = True, _words(brought.reply)
            slot.response_id = _response_id(brought)
            done.stored.append(brought)
            runs.append(slot.run)
        slot.is_accounted_for = True
    done.may_be_second_runs = any(not own[-1].is_taken for own in unnumbered_repeats)
    if runs:
        waiting.require_running(trial)
    if not dry_run:
        for brought, run in zip(done.stored, runs, strict=True):
            storing.end_run(session, run, brought.supplied, by, now, rng)


@dataclass(frozen=True)
class _Match:
    case: LockedCase
    is_exact: bool = True  # the row's input, if it has one, is the case's
    hidden: dict[str, str] = field(default_factory=dict, repr=False)  # secrets in the row's input

    def hide(self, text: str) -> str:
        for secret, placeholder in self.hidden.items():
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, placeholder)
        return text


class _Matcher:
    """Finds the case that a row answers: by its number, its id, or its input."""

    def __init__(self, cases: Iterable[LockedCase], prompt: str) -> None:
        self._prompt = _plain(prompt)
        self._by_number: dict[int, LockedCase] = {}
        self._by_ref: dict[str, list[LockedCase]] = defaultdict(list)
        self._by_input: dict[str, list[LockedCase]] = defaultdict(list)
        self._scrubbed: list[tuple[str, str, LockedCase]] = []  # with its first and last words
        for case in cases:
            self._by_number[case.number] = case
            self._by_ref[case.ref or ""].append(case)
            self._by_input[text := _plain(case.input)].append(case)
            if places := list(PLACEHOLDER.finditer(text)):
                self._scrubbed.append((text[: places[0].start()], text[places[-1].end() :], case))
        self._by_ref.pop("", None)

    def match(self, record: AnswerRecord) -> _Match:
        """A number or an id must agree with the input: a sheet may have been sorted by half."""
        named, inputs = self._named(record), [t for t in record.inputs if t not in ERROR_VALUES]
        sent = _plain(record.prompt).removeprefix(self._prompt)
        by_input = self._with_input([*inputs, sent])
        agreed = [match for match in by_input if match.case in named]
        if not agreed and (not named or record.harness):
            agreed = by_input
        if len(agreed) > 1:  # they differ in white space alone, or in what was scrubbed
            agreed = [match for match in agreed if match.case.input in inputs] or agreed
        if len(agreed) == 1:
            return agreed[0]
        if len(agreed) > 1 or (len(named) > 1 and not by_input):
            raise BadRow("it fits more than one case. Give the case's number under `case`.")
        if not named:
            raise BadRow("it matches no case of this trial. Check its `case`, `id` or `input`.")
        if by_input or (inputs and not any(_is_alike(text, named[0].input) for text in inputs)):
            raise BadRow(
                "its input is not that of the case that it names. "
                "Check that the file is for this trial, and that no column was sorted alone."
            )
        return _Match(named[0], is_exact=not inputs)

    def _named(self, record: AnswerRecord) -> list[LockedCase]:
        """More than one if an id is shared, or if the row's `case` and `id` disagree."""
        by_case, by_id = self._called(record.case), self._by_ref.get(record.ref, [])
        return [case for case in by_case if case in by_id] or [*by_case, *by_id]

    def _called(self, name: str) -> list[LockedCase]:
        """Digits alone are a number first. An id like "case-01" need not be case 1's."""
        if name not in self._by_ref and (task := TASK_NAME.fullmatch(name)):
            return self._of_task(name, int(task[1]))
        numbered = self._by_number.get(whole_number(name) or 0)
        with_id = self._by_ref.get(name, [])
        return [numbered] if numbered and (name.isdigit() or not with_id) else with_id

    def _of_task(self, name: str, number: int) -> list[LockedCase]:
        """The input decides, and the number only tells copies apart."""
        same = [case for case in self._by_number.values() if task_name(number, case.input) == name]
        if not same:
            raise BadRow(f"{name} was exported from no case of this trial, as it was locked.")
        return [case for case in same if case.number == number] or same

    def _with_input(self, inputs: Iterable[str]) -> list[_Match]:
        for text in filter(None, map(_plain, inputs)):
            found = [_Match(case) for case in self._by_input.get(text, ())] or [
                _Match(case, hidden=hidden)
                for start, end, case in self._scrubbed
                if text.startswith(start) and text.endswith(end)
                if (hidden := hidden_in(case.input, text)) is not None
            ]
            if found:
                return found
        return []


def _plain(text: str) -> str:
    return " ".join(clean(text).split())


def _is_alike(given: str, stored: str) -> bool:
    """By words in ASCII, which outlive a wrong encoding."""
    words, known = (set(re.findall(r"[a-z0-9]+", text.lower())) for text in (given, stored))
    return len(words & known) >= _ALIKE * len(words)


@dataclass
class _Slot:
    """A run, with what it holds or is about to get."""

    run: Run
    is_taken: bool
    words: list[str] | None  # None for an error
    response_id: str | None
    is_accounted_for: bool = False  # by a row of this file

    def is_same_call(self, brought: Brought) -> bool:
        """A file that is imported again must not pass for a second run that gave the same words."""
        if self.response_id and _response_id(brought):
            return self.response_id == _response_id(brought)
        is_free = brought.record.run is not None or not self.is_accounted_for
        return is_free and self.is_taken and self.words == _words(brought.reply)


def _slots(session: Session, tool: WaitingTool) -> dict[int, list[_Slot]]:
    query = select(Run, Answer).outerjoin(Answer, col(Answer.id) == Run.answer_id)
    slots: dict[int, list[_Slot]] = defaultdict(list)
    for run, answer in session.exec(query.where(*tool.runs).order_by(col(Run.number))):
        is_taken = run.state != RunState.WAITING
        slots[run.case_id].append(_Slot(run, is_taken, _words(answer), run.response_id))
    return slots


def _slot_for(brought: Brought, slots: list[_Slot], now: datetime) -> _Slot:
    """The run that is to get this answer, or that has it already."""
    if brought.record.run is not None:
        slots = [slot for slot in slots if slot.run.number == brought.record.run]
        if not slots:
            raise BadRow("the trial has no run of that number. Correct its `run`.")
    for slot in slots:
        if slot.is_same_call(brought):
            return slot
    free = next((slot for slot in slots if not slot.is_taken), None)
    if free is None:
        raise BadRow("it would replace an answer that is in already, and none can be replaced.")
    if free.run.due_at is None or free.run.due_at > now:
        raise BadRow("the plan puts that run later. Make it when it is due, and import it then.")
    return free


def _response_id(brought: Brought) -> str | None:
    return brought.reply.response_id if brought.reply else None


def _words(answer: Reply | Answer | None) -> list[str] | None:
    return f"{answer.text} {answer.patch or ''}".split() if answer else None

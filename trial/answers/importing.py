"""Give a file's answers to the runs that wait for them. No stored answer is ever replaced."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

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


class Brought(NamedTuple):
    record: AnswerRecord
    case: LockedCase
    reply: storing.Supplied | None  # None if the tool gave none


class AnswerImport:
    """A file's answers, scrubbed and each with its case, and then what became of them.

    Rows that fit no case or no run join the file's `unused`.
    """

    def __init__(
        self, file: AnswerFile, tool: WaitingTool, cases: list[LockedCase], scrubber: Scrubber
    ) -> None:
        """Slow, so it belongs before the transaction."""
        self.file, self.tool, self._matcher = file, tool, _Matcher(cases, tool.prompt)
        self.doubts = Problems()  # about answers that are used all the same
        self.stored: list[Brought] = []
        self.repeated = 0  # the trial had these already
        self.may_be_second_runs = False  # some of those named no run, and their case has one left
        matched = []
        for record in file.records:
            if record.reply:
                with file.unused.noting(record.row):
                    matched.append((record, self._with_case(record, record.reply)))
        scrubbed = storing.prepare([each for _, each in matched], scrubber)
        self.brought = [
            Brought(record, case, None if raw.text.strip().casefold() == NO_ANSWER else reply)
            for (record, (raw, case, _)), reply in zip(matched, scrubbed, strict=True)
        ]

    def store(
        self, session: Session, by: int | None, now: datetime, rng: random.Random, *, dry_run: bool
    ) -> None:
        trial, slots = waiting.lock(session, self.tool.trial_id), _slots(session, self.tool)
        endings, unnumbered_repeats = [], []
        # Rows that name their run go first, so that the others take what is left.
        for brought in sorted(self.brought, key=lambda each: each.record.run is None):
            record, case, reply = brought
            own, call = slots[case.id], _Call(_words(reply), reply.response_id if reply else None)
            is_numbered = record.run or call.response_id
            with self.file.unused.noting(record.row):
                slot = _slot_for(call, record.run, own, now)
                if slot.call:
                    self.repeated += 1
                    unnumbered_repeats += [] if is_numbered else [own]
                else:
                    if not is_numbered and any(s.call and not s.is_accounted_for for s in own):
                        self.doubts.add(record.row, _AS_SECOND_RUN)
                    slot.call = call
                    self.stored.append(brought)
                    endings.append((slot.run, reply))
                slot.is_accounted_for = True
        self.may_be_second_runs = any(own[-1].call is None for own in unnumbered_repeats)
        if endings and dry_run:
            waiting.require_running(trial)
        elif endings:
            storing.end_runs(session, endings, by, now, rng)

    def _with_case(self, record: AnswerRecord, reply: Reply) -> tuple[Reply, LockedCase, str]:
        """As `storing.prepare` takes it."""
        inputs = [text for text in record.inputs if text not in ERROR_VALUES]
        case, hidden = self._matcher.match(record, inputs)
        if reply.patch is not None and not case.repo:
            raise BadRow("the case of that number is from no repository. Check the trial.")
        if inputs and hidden is None:
            self.doubts.add(record.row, _OTHER_INPUT)
        if record.prompt and _plain(self.tool.prompt) not in _plain(record.prompt):
            self.doubts.add(record.row, _OTHER_PROMPT)
        # The tool may have been given the case with its secrets, and may repeat them bare.
        for secret, mark in (hidden or {}).items():
            if len(secret) >= _SHORTEST_SECRET:
                text, actions = (each.replace(secret, mark) for each in (reply.text, reply.actions))
                reply = replace(reply, text=text, actions=actions)
        return reply, case, inputs[0] if inputs and hidden != {} else ""


class _Match(NamedTuple):
    case: LockedCase
    hidden: dict[str, str] | None  # the secrets in the row's input; None unless that is the case's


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

    def match(self, record: AnswerRecord, inputs: list[str]) -> _Match:
        """A number or an id must agree with the input: a sheet may have been sorted by half."""
        named, sent = self._named(record), _plain(record.prompt).removeprefix(self._prompt)
        by_input = self._with_input([*inputs, sent])
        agreed = [match for match in by_input if match.case in named]
        if not agreed and (not named or record.is_recorded):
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
        return _Match(named[0], None)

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
            found = [_Match(case, {}) for case in self._by_input.get(text, ())] or [
                _Match(case, hidden)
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


class _Call(NamedTuple):
    """What tells one call of the tool from another."""

    words: list[str] | None  # None for an error
    response_id: str | None


@dataclass
class _Slot:
    run: Run
    call: _Call | None  # what the run holds, or is about to get
    is_accounted_for: bool = False  # by a row of this file

    def holds(self, call: _Call, is_named: bool) -> bool:
        """A file that is imported again must not pass for a second run that gave the same words."""
        if self.call is None:
            return False
        if self.call.response_id and call.response_id:
            return self.call.response_id == call.response_id
        return self.call.words == call.words and (is_named or not self.is_accounted_for)


def _slots(session: Session, tool: WaitingTool) -> dict[int, list[_Slot]]:
    query = select(Run, Answer).outerjoin(Answer, col(Answer.id) == Run.answer_id)
    slots: dict[int, list[_Slot]] = defaultdict(list)
    for run, answer in session.exec(query.where(*tool.runs).order_by(col(Run.number))):
        call = None if run.state == RunState.WAITING else _Call(_words(answer), run.response_id)
        slots[run.case_id].append(_Slot(run, call))
    return slots


def _slot_for(call: _Call, number: int | None, slots: list[_Slot], now: datetime) -> _Slot:
    """The run that is to get this answer, or that has it already."""
    if not (slots := [slot for slot in slots if number in (None, slot.run.number)]):
        raise BadRow("the trial has no run of that number. Correct its `run`.")
    for slot in slots:
        if slot.holds(call, is_named=number is not None):
            return slot
    free = next((slot for slot in slots if slot.call is None), None)
    if free is None:
        raise BadRow("it would replace an answer that is in already, and none can be replaced.")
    if free.run.due_at is None or free.run.due_at > now:
        raise BadRow("the plan puts that run later. Make it when it is due, and import it then.")
    return free


def _words(answer: Reply | Answer | None) -> list[str] | None:
    return f"{answer.text} {answer.patch or ''}".split() if answer else None

"""Which of a trial's cases a row answers: by its number, its id, or its input."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from db.tables.case_texts import text_of
from db.tables.cases import Case
from db.tables.trials import TrialCase
from trial.answers.reading import whole_number
from trial.answers.records import AnswerRecord
from trial.files.cells import ERROR_VALUES
from trial.files.records import BadRow
from trial.secrets import PLACEHOLDER
from trial.secrets.spellings import hidden_in
from trial.text import clean

_ALIKE = 0.5  # of the words of a row's input; a spreadsheet may have cut or garbled the rest


@dataclass(frozen=True)
class KnownCase:
    id: int  # in the trial
    number: int
    input: str = field(repr=False)
    ref: str | None


@dataclass(frozen=True)
class Match:
    case: KnownCase
    is_exact: bool = True  # the row's input, if it has one, is the case's
    hidden: dict[str, str] = field(default_factory=dict, repr=False)  # secrets in the row's input


def cases_of(session: Session, trial_id: int) -> list[KnownCase]:
    query = (
        select(TrialCase.id, TrialCase.case_id, text_of(TrialCase.input_id), Case)
        .outerjoin(Case, col(Case.id) == TrialCase.case_id)
        .where(TrialCase.trial_id == trial_id)
    )
    return [
        KnownCase(own_id, number, text, case.ref if case else None)
        for own_id, number, text, case in session.exec(query)
    ]


class Matcher:
    def __init__(self, cases: Iterable[KnownCase], prompt: str) -> None:
        self._prompt = _plain(prompt)
        self._by_number: dict[int, KnownCase] = {}
        self._by_ref: dict[str, list[KnownCase]] = defaultdict(list)
        self._by_input: dict[str, list[KnownCase]] = defaultdict(list)
        self._scrubbed: list[tuple[str, str, KnownCase]] = []  # with its first and last words
        for case in cases:
            self._by_number[case.number] = case
            self._by_ref[case.ref or ""].append(case)
            self._by_input[text := _plain(case.input)].append(case)
            if places := list(PLACEHOLDER.finditer(text)):
                self._scrubbed.append((text[: places[0].start()], text[places[-1].end() :], case))
        self._by_ref.pop("", None)

    def match(self, record: AnswerRecord) -> Match:
        """A number or an id must agree with the input: a sheet may have been sorted by half."""
        named, inputs = self._named(record), [t for t in record.inputs if t not in ERROR_VALUES]
        sent = _plain(record.prompt).removeprefix(self._prompt)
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
        return Match(named[0], is_exact=not inputs)

    def _named(self, record: AnswerRecord) -> list[KnownCase]:
        """More than one if an id is shared, or if the row's `case` and `id` disagree."""
        by_case, by_id = self._called(record.case), self._by_ref.get(record.ref, [])
        return [case for case in by_case if case in by_id] or [*by_case, *by_id]

    def _called(self, name: str) -> list[KnownCase]:
        """Digits alone are a number first. An id like "case-01" need not be case 1's."""
        numbered = self._by_number.get(whole_number(name) or 0)
        with_id = self._by_ref.get(name, [])
        return [numbered] if numbered and (name.isdigit() or not with_id) else with_id

    def _with_input(self, inputs: Iterable[str]) -> list[Match]:
        for text in filter(None, map(_plain, inputs)):
            found = [Match(case) for case in self._by_input.get(text, ())] or [
                Match(case, hidden=hidden)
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

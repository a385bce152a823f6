"""One self-contained page for people who were not in the chat. It runs no script."""

import base64
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlmodel import Session

from bot.report import card, decision, details, notes, on_page, summary
from bot.report.chart import chart
from bot.report.plan import bar_in_words, plan_sections
from bot.settings import Settings
from db.tables.scoring import VETO_ONLY
from db.tables.trials import TrialCase
from trial import words
from trial.graders.blind import unmasked
from trial.plan import shown_plan
from trial.report import CaseRuns, JudgeRemark, Report, RunRecord, by_case
from trial.results import evidence
from trial.results.cases import CaseResult, CaseState, Flag, FlagStatus
from trial.results.figures import Figures

_MAX_INPUT = 200_000  # characters of a case's input, shared out when there are many cases
_ALL_INPUTS = 20_000_000


class CellState(StrEnum):
    """How a cell is shown. The filters go by these too."""

    CORRECT = "correct"
    LOST = "lost"
    FLAKY = "flaky"
    RISKY = "risky"
    ERROR = "error"
    UNSETTLED = "unsettled"
    UNREAD = "unread"


@dataclass(frozen=True)
class GivenAnswer:
    """One answer or error, with the runs that gave it."""

    runs: list[int]
    record: RunRecord


@dataclass(frozen=True)
class GridCell:
    tool: str
    result: CaseResult | None  # None outside the sample
    flags: list[Flag]
    replies: list[GivenAnswer]  # those that lost the case first

    @property
    def state(self) -> CellState:
        if any(flag.counts for flag in self.flags):
            return CellState.RISKY
        if self.result is None:
            return CellState.UNREAD
        if self.result.flaky and self.result.state is CaseState.LOST:
            return CellState.FLAKY
        return {
            CaseState.CORRECT: CellState.CORRECT,
            CaseState.LOST: CellState.LOST,
            CaseState.ERROR: CellState.ERROR,
            CaseState.UNSCORED: CellState.UNSETTLED,
        }[self.result.state]

    @property
    def filters(self) -> set[CellState]:
        """A flaky or risky case is a lost one too."""
        held = {self.state}
        if self.result and self.result.is_wrong:
            held.add(CellState.LOST)
        if self.result and self.result.flaky:
            held.add(CellState.FLAKY)
        if any(flag.status is not FlagStatus.OVERRULED for flag in self.flags):
            held.add(CellState.RISKY)
        return held

    @property
    def notes(self) -> list[JudgeRemark]:
        remarks = (remark for reply in self.replies for remark in reply.record.remarks)
        return list(dict.fromkeys(remark for remark in remarks if remark.note))

    @property
    def heading(self) -> str:
        if self.result is None:
            return f"{self.tool}: outside the people’s sample"
        if self.result.is_correct:
            return f"{self.tool} got this case right"
        if not self.result.is_decided:
            return f"{self.tool}: not settled before the close"
        return f"{self.tool} lost this case: {details.loss(self.result)}"


@dataclass(frozen=True)
class GridRow:
    case: TrialCase
    cells: list[GridCell]  # in the order of `Report.tools`

    @property
    def was_read(self) -> bool:
        """By people, in the sample or for a veto."""
        was_judged = any(record.scores or record.remarks for record in self._records)
        return self.case.sampled or was_judged or any(cell.flags for cell in self.cells)

    @property
    def bad_case_remarks(self) -> list[JudgeRemark]:
        remarks = (remark for record in self._records for remark in record.remarks)
        return list(dict.fromkeys(remark for remark in remarks if remark.bad_case))

    @property
    def _records(self) -> list[RunRecord]:
        return [reply.record for cell in self.cells for reply in cell.replies]

    @property
    def filters(self) -> list[str]:
        """Each result, as “any tool” and as the tool of that number has it."""
        return sorted(
            {
                f"{tool}-{state}"
                for number, cell in enumerate(self.cells, 1)
                for state in cell.filters
                for tool in ("any", f"tool{number}")
            }
        )


_WORDING = {
    "decision": decision,
    "details": details,
    "notes": notes,
    "summary": summary,
    "words": words,
    "CellState": CellState,
    "card": card,
    "VETO_ONLY": VETO_ONLY,
    "unmasked": unmasked,
}


def brief(found: Report, settings: Settings) -> bytes:
    """The first page alone. It holds no case, answer, note or prompt."""
    evidence.require_closed(found.trial)
    return on_page.render("brief.html", **_first_page(found, settings))


def dossier(session: Session, found: Report, settings: Settings) -> bytes:
    cases = by_case(session, found.trial)  # first, as it refuses a trial that is still open
    rows = _grid(found, cases)
    return on_page.render(
        "dossier.html",
        **_first_page(found, settings),
        rows=rows,
        noted=[row for row in rows if any(cell.notes for cell in row.cells)],
        by_answer={run.answer.id: run for _, runs in cases for run in runs if run.answer},
        plan_sections=plan_sections(found.plan, settings.timezone),
        plan_json=json.dumps(
            shown_plan(found.trial.plan), indent=2, sort_keys=True, ensure_ascii=False
        ),
        most_input=min(_MAX_INPUT, _ALL_INPUTS // len(cases)),
    )


def _first_page(found: Report, settings: Settings) -> dict[str, Any]:
    return _WORDING | {
        "report": found,
        "tools": found.tools,
        "rubric": found.plan.rubric,
        "bar": bar_in_words(found.plan),
        "facts": summary.facts(found, settings.timezone),
        "currency": settings.currency,
        "chart": base64.b64encode(chart(found, settings.currency)).decode(),
    }


def _grid(report: Report, cases: Sequence[CaseRuns]) -> list[GridRow]:
    columns = [_column(result, cases) for result in report.tools]
    return [
        GridRow(case, [column[row] for column in columns]) for row, (case, _) in enumerate(cases)
    ]


def _column(result: Figures, cases: Sequence[CaseRuns]) -> list[GridCell]:
    tool, results = result.tool.name, {each.case.id: each for each in result.cases}
    flags = defaultdict(list)
    for flag in result.flags:
        flags[flag.case.id].append(flag)
    return [
        GridCell(
            tool,
            results.get(case.id),
            flags[case.id],
            _replies([each for each in runs if each.run.tool == tool]),
        )
        for case, runs in cases
    ]


def _replies(runs: Sequence[RunRecord]) -> list[GivenAnswer]:
    replies: dict[tuple[int | None, str | None], GivenAnswer] = {}
    for record in runs:
        run = record.run
        reply = replies.setdefault((run.answer_id, run.error), GivenAnswer([], record))
        reply.runs.append(run.number)
    return sorted(replies.values(), key=lambda reply: reply.record.passes is not False)

"""One self-contained page for people who were not in the chat. It runs no script."""

import base64
import json
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy.orm import selectinload
from sqlmodel import Session, select

from bot.report import card, costs, decision, details, notes, on_page, summary
from bot.report.chart import chart
from bot.report.plan import bar_in_words, plan_sections
from bot.settings import Settings
from db.tables.runs import Answer
from db.tables.scoring import VETO_ONLY
from db.tables.trials import TrialCase
from trial import words
from trial.graders.blind import unmasked
from trial.plan import shown_plan
from trial.report import Report
from trial.results import evidence
from trial.results.cases import CaseResult, FlagStatus
from trial.results.evidence import Remark, RunRow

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


class GivenAnswer(NamedTuple):
    """One answer or error, with the runs that gave it."""

    runs: list[RunRow]
    passes: bool | None


@dataclass(frozen=True)
class GridCell:
    tool: str
    result: CaseResult

    @property
    def state(self) -> CellState:
        result = self.result
        if any(flag.failed for flag in result.flags):
            return CellState.RISKY
        if not result.case.sampled:
            return CellState.UNREAD
        if result.has_error:
            return CellState.ERROR
        if result.correct is None:
            return CellState.UNSETTLED
        if result.correct:
            return CellState.CORRECT
        return CellState.FLAKY if result.flaky else CellState.LOST

    @property
    def filters(self) -> set[CellState]:
        """A flaky or risky case is a lost one too."""
        held, result = {self.state}, self.result
        if result.case.sampled and result.correct is False:
            held |= {CellState.LOST, CellState.FLAKY} if result.flaky else {CellState.LOST}
        if any(flag.status is not FlagStatus.OVERRULED for flag in result.flags):
            held.add(CellState.RISKY)
        return held

    @property
    def heading(self) -> str:
        if not self.result.case.sampled:
            return f"{self.tool}: outside the people’s sample"
        if self.result.correct is None:
            return f"{self.tool}: not settled before the close"
        if self.result.correct:
            return f"{self.tool} got this case right"
        return f"{self.tool} lost this case: {details.loss(self.result)}"

    @property
    def replies(self) -> list[GivenAnswer]:
        """Those that lost the case first."""
        alike = defaultdict(list)
        for run, passes in zip(self.result.runs, self.result.grades, strict=True):
            alike[run.answer_id, run.error, passes].append(run)
        given = (GivenAnswer(runs, passes) for (*_, passes), runs in alike.items())
        return sorted(given, key=lambda reply: reply.passes is not False)

    @property
    def notes(self) -> list[Remark]:
        remarks = (said for answer in self.result.answers for said in answer.remarks)
        return list(dict.fromkeys(said for said in remarks if said.note))


class GridRow(NamedTuple):
    case: TrialCase
    cells: list[GridCell]  # in the order of `Report.tools`

    @property
    def was_read(self) -> bool:
        """By people, in the sample or for a veto."""
        results = [cell.result for cell in self.cells]
        was_judged = any(a.cards or a.remarks for result in results for a in result.answers)
        return self.case.sampled or was_judged or any(result.flags for result in results)

    @property
    def bad_case_remarks(self) -> list[Remark]:
        answers = (answer for cell in self.cells for answer in cell.result.answers)
        return list(dict.fromkeys(said for a in answers for said in a.remarks if said.bad_case))

    @property
    def filters(self) -> list[str]:
        """Each result, as “any tool” and as the tool of that number has it."""
        held = ((n, state) for n, cell in enumerate(self.cells, 1) for state in cell.filters)
        return sorted({f"{tool}-{state}" for n, state in held for tool in ("any", f"tool{n}")})


def brief(found: Report, settings: Settings) -> bytes:
    """The first page alone. It holds no case, answer, note or prompt."""
    evidence.require_closed(found.trial)
    return on_page.render("brief.html", **_first_page(found, settings))


def dossier(session: Session, found: Report, settings: Settings) -> bytes:
    trial = found.trial
    evidence.require_closed(trial)
    evidence.require_answers_open(session, trial)
    with_texts = select(TrialCase).filter_by(trial_id=trial.id).options(selectinload("*"))
    cases = {case.id: case for case in session.exec(with_texts)}
    rows = [
        GridRow(cases[case.id], [GridCell(t.tool.name, t.all_cases[place]) for t in found.tools])
        for place, case in enumerate(found.evidence.cases)
    ]
    return on_page.render(
        "dossier.html",
        **_first_page(found, settings),
        rows=rows,
        noted=[row for row in rows if any(cell.notes for cell in row.cells)],
        texts={a.id: a for a in session.exec(select(Answer).filter_by(trial_id=trial.id))},
        plan_sections=plan_sections(found.plan, settings.timezone),
        plan_json=json.dumps(shown_plan(trial.plan), indent=2, sort_keys=True, ensure_ascii=False),
        most_input=min(_MAX_INPUT, _ALL_INPUTS // len(cases)),
        card=card,
        unmasked=unmasked,
        CellState=CellState,
        VETO_ONLY=VETO_ONLY,
    )


def _first_page(found: Report, settings: Settings) -> dict[str, Any]:
    wording = {"decision": decision, "details": details, "notes": notes, "summary": summary}
    return wording | {
        "costs": costs,
        "words": words,
        "report": found,
        "tools": found.tools,
        "rubric": found.plan.rubric,
        "bar": bar_in_words(found.plan),
        "facts": summary.facts(found, settings.timezone),
        "currency": settings.currency,
        "chart": base64.b64encode(chart(found, settings.currency)).decode(),
    }

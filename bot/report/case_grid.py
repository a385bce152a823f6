"""The dossier's grid of cases by tools, and what one tap on a cell opens."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot.report import details
from db.tables.trials import TrialCase
from trial.results.cases import CaseResult, CaseState, Flag, FlagStatus
from trial.results.figures import Figures
from trial.results.report import CaseRecord, JudgeRemark, Report, RunRecord
from trial.rubric.model import Rubric


class Look(StrEnum):
    """How a cell is shown. The filters go by these too."""

    CORRECT = "correct"
    LOST = "lost"
    FLAKY = "flaky"
    RISKY = "risky"
    ERROR = "error"
    UNSETTLED = "unsettled"
    UNREAD = "unread"


@dataclass(frozen=True)
class Reply:
    """One answer or error, with the runs that gave it."""

    runs: list[int]
    record: RunRecord
    passes: bool


@dataclass(frozen=True)
class Cell:
    tool: str
    result: CaseResult | None  # None outside the sample
    flags: list[Flag]
    replies: list[Reply]  # those that lost the case first

    @property
    def look(self) -> Look:
        if any(flag.counts for flag in self.flags):
            return Look.RISKY
        if self.result is None:
            return Look.UNREAD
        if self.result.flaky and self.result.state is CaseState.LOST:
            return Look.FLAKY
        return {
            CaseState.CORRECT: Look.CORRECT,
            CaseState.LOST: Look.LOST,
            CaseState.ERROR: Look.ERROR,
            CaseState.UNSCORED: Look.UNSETTLED,
        }[self.result.state]

    @property
    def filters(self) -> set[Look]:
        """A flaky or risky case is a lost one too."""
        held = {self.look}
        if self.result and self.result.is_wrong:
            held.add(Look.LOST)
        if self.result and self.result.flaky:
            held.add(Look.FLAKY)
        if any(flag.status is not FlagStatus.OVERRULED for flag in self.flags):
            held.add(Look.RISKY)
        return held

    @property
    def heading(self) -> str:
        if self.result is None:
            return f"{self.tool}: outside the people’s sample, so it counts for no rate"
        if self.result.is_correct:
            return f"{self.tool} got this case right"
        if not self.result.is_decided:
            return f"{self.tool}: not settled before the close"
        return f"{self.tool} lost this case: {details.loss(self.result)}"


@dataclass(frozen=True)
class GridRow:
    case: TrialCase
    cells: list[Cell]  # in the order of `Report.tools`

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
                f"{tool}-{look}"
                for number, cell in enumerate(self.cells, 1)
                for look in cell.filters
                for tool in ("any", f"tool{number}")
            }
        )


def grid(report: Report, cases: Sequence[CaseRecord]) -> list[GridRow]:
    columns = [_column(result, cases) for result in report.tools]
    return [
        GridRow(case, [column[row] for column in columns]) for row, (case, _) in enumerate(cases)
    ]


def _column(result: Figures, cases: Sequence[CaseRecord]) -> list[Cell]:
    tool, results = result.tool.name, {each.case.id: each for each in result.cases}
    flags = defaultdict(list)
    for flag in result.flags:
        flags[flag.case.id].append(flag)
    return [
        Cell(
            tool,
            results.get(case.id),
            flags[case.id],
            _replies(result.plan.rubric, [each for each in runs if each.run.tool == tool]),
        )
        for case, runs in cases
    ]


def _replies(rubric: Rubric, runs: Sequence[RunRecord]) -> list[Reply]:
    replies: dict[tuple[int | None, str | None], Reply] = {}
    for record in runs:
        run, answer = record.run, record.answer
        passes = not run.error and answer is not None and answer.marks == rubric.all_passed
        reply = replies.setdefault((run.answer_id, run.error), Reply([], record, passes))
        reply.runs.append(run.number)
    return sorted(replies.values(), key=lambda reply: reply.passes)

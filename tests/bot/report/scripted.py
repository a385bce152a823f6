"""Reports of trials that are written out by hand, with no bot and no database."""

from dataclasses import replace
from datetime import UTC, datetime

from bot.report.compared import compared
from bot.report.data import report_json
from bot.report.document import plain
from bot.report.summary import summary
from bot.settings import Settings
from db.tables.trials import Trial, TrialState
from tests.trial.results.scripted import Case, agreed, evidence, tool
from trial.report import Progress, Report
from trial.results import comparison
from trial.results.comparison import Comparison, compare_tool
from trial.results.figures import figures

_SETTINGS = Settings.model_construct()
_DAY = datetime(2026, 1, 1, tzinfo=UTC)


def once_each(*marks, bucket="fixed_bug", **more):
    """A case for each of these marks, with one run."""
    return [Case([agreed(each, **more)], bucket) for each in marks]


def report_of(by_tool, **terms):
    """`by_tool` has each tool's cases under its name, or is the cases of the tool “local”."""
    by_tool = by_tool if isinstance(by_tool, dict) else {"local": by_tool}
    sides = [evidence(cases, planned=tool(name), **terms) for name, cases in by_tool.items()]
    plan = sides[0].plan.model_copy(update={"tools": [tool(name) for name in by_tool]})
    is_early = any(side.closed_early for side in sides)
    results = [
        figures(replace(side, plan=plan, closed_early=is_early), side.tools[0]) for side in sides
    ]
    stored = {"plan": plan.stored(), "plan_hash": "", "started_at": _DAY}
    return Report(
        trial=Trial(id=1, state=TrialState.CLOSED, closed_early=is_early, **stored),
        plan=plan,
        progress=Progress(0, 0, 0, 0, 0, None, 0, 0, None, 0, None, []),
        pauses={},
        withdrawable=[],
        served_models={name: [] for name in by_tool},
        set_uses=1,
        used_cases=0,
        repo_cases=0,
        judges_joined=2,
        scored_in=None,
        evidence=sides[0],
        ranking=comparison.ranked(results),
        judged_own=0,
    )


def text_of(report):
    return plain(summary(report, _SETTINGS))


def results_of(report):
    return report_json(report)["tools"][0]["results"]


def comparison_text(before, after):
    """Of one tool's figures in two trials."""
    return plain(compared(Comparison((1, 2), [compare_tool(before, after)], {}, []), 40))

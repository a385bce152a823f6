"""Reports as JSON. These keys are public: add to them, never change them."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from bot.report import decision, notes
from bot.services import Services
from trial.plan import is_first_format, shown_plan
from trial.report import MINUTES_PER_CASE, Report
from trial.results.assisted import Assisted, Estimate
from trial.results.cases import Agreement
from trial.results.comparison import Comparison, ToolComparison, by_bucket
from trial.results.evidence import CaseRow
from trial.results.figures import Checks, Figures
from trial.results.usage import Spending
from trial.rubric.model import Rubric
from trial.stats import Pairing, Rate
from usher.precision import Precision, by_topic, precision

Json = dict[str, Any]

_FROM_SAMPLE_ALONE = [
    *("overall.correct", "overall.total", "buckets", "per_answer", "joint", "agreement"),
    *("marks", "flaky_cases", "lost", "wrong_answers", "without_bad_cases"),
]


def report_json(report: Report) -> Json:
    trial, plan = report.trial, report.plan
    closed = {result.tool.name: _results(report, result) for result in report.ranking}
    return {
        "trial": trial.id,
        "state": trial.state,
        "plan_hash": trial.plan_hash,
        "started_at": iso(trial.started_at),
        "closed_at": iso(trial.closed_at),
        "closed_early": trial.closed_early,
        "bar": round(plan.bar / 100, 10),
        "plan": shown_plan(trial.plan),
        "progress": asdict(report.progress),
        "budget": trial.budget,
        "pauses": report.pauses,
        "withdrawn": trial.withdrawn,
        "decision": _decision(report) if closed else None,
        "tools": [
            {
                "name": tool.name,
                "model": tool.model,
                "version": tool.version,
                "served_models": report.served_models[tool.name],
                "results": closed.get(tool.name),
            }
            for tool in plan.tools
        ],
        "ranking": list(closed) if report.is_ranked else None,
        "head_to_head": _head_to_head(report) if len(closed) > 1 else None,
        "bad_cases": _cases(report.evidence.bad_cases) if closed else None,
        "reused_answers": report.reused if closed else None,
        "assistant_usage": _usage(spent) if (spent := report.assistant_usage) else None,
        "build_cost_hours": report.written_cases * MINUTES_PER_CASE / 60,
        "judge_seconds": report.judge_seconds,
        "set_uses": report.set_uses,
        "notes": notes.trial_notes(report, in_json=True),
    }


def usher_json(services: Services) -> Json:
    settings, now = services.settings.usher, services.clock.now()
    with services.database.read() as session:
        topics = by_topic(session, settings, now)
        return precision_json(precision(session, settings, now)) | {
            "topics": [topic._asdict() | precision_json(found) for topic, found in topics.items()]
        }


def precision_json(found: Precision) -> Json:
    rates = {name: rate_json(v) for name, v in vars(found).items() if isinstance(v, Rate)}
    return vars(found) | rates | {"last_fired_at": iso(found.last_fired_at)}


def comparison_json(comparison: Comparison) -> Json:
    """The top level is the tool that fared worst, so that a script that reads it misses no loss."""
    return {
        "trials": comparison.trials,
        **_compared_tool(comparison.worst),
        "edited_cases": [case.case_id for case in comparison.edited],
        "by_tool": [_compared_tool(each) for each in comparison.tools],
        "not_compared": list(comparison.unpaired),
    }


def rate_json(rate: Rate) -> Json:
    return asdict(rate) | {"rate": rate.rate, "low": rate.low, "high": rate.high}


def iso(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def _decision(report: Report) -> Json:
    decided, shortlist = decision.decision(report), report.shortlist
    names, is_screening = [each.tool.name for each in shortlist.tools], report.plan.is_screening
    return {
        "adopt": [] if is_screening else names,
        "finalists": names if is_screening else None,
        "cheapest": shortlist.cheapest and shortlist.cheapest.tool.name,
        "cases_to_settle": shortlist.cases_to_settle,
        "sentence": decided.sentence,
        "reason": " ".join(decided.reason),
    }


def _head_to_head(report: Report) -> list[Json]:
    return [
        {"ahead": lead.ahead.tool.name, "behind": lead.behind.tool.name}
        | _pairing(lead.pairing, report.plan.rubric)
        | {"p_corrected": lead.p_value, "beyond_noise": lead.beyond_noise}
        for lead in report.shortlist.leads
    ]


def _results(report: Report, result: Figures) -> Json:
    pooled, guesses, bad_cases = result.pooled, result.guesses, report.evidence.bad_cases
    return {
        "overall": _estimate(result.overall, result.estimate),
        "best_case": _estimate(result.best_case, result.best_estimate),
        "buckets": {key: rate_json(rate) for key, rate in result.buckets.items()},
        "best_case_buckets": {key: rate_json(rate) for key, rate in result.best_buckets.items()},
        "per_answer": rate_json(result.per_answer),
        "joint": _joint(result),
        "agreement": _agreement(result.agreement),
        "marks": _marks(report, result),
        "pooled": pooled
        and {
            "trials": pooled.trials,
            "rate": None if pooled.rate is None else float(pooled.rate),
            "risky_actions": sum(pooled.vetoes.values()),
        },
        "risky_actions": _risky(result),
        "risky_flags": [
            {"case": flag.case.case_id, "answer_id": flag.answer_id, "status": flag.status}
            for flag in result.flags
        ],
        "flaky_cases": result.flaky,
        "lost": _lost(result),
        "wrong_answers": guesses
        and {"confident": guesses.correct, "unclear": guesses.total - guesses.correct},
        "errors": result.runs.errors,
        "refusals": result.runs.refused,
        "checks": result.checks and _checks(result.checks),
        "assisted": result.assisted and _assisted(result.assisted),
        "without_bad_cases": rate_json(result.without(bad_cases)) if bad_cases else None,
        "reused_answers": sum(a.is_reused for each in result.cases for a in each.answers),
        "usage": _usage(result.usage)
        | {"cost_per_correct_case": result.cost_per_correct_case}
        | {"cost_interval": result.cost_interval, "steps": result.runs.steps},
        "fingerprints": result.runs.fingerprints,
        "warnings": [*notes.warnings(result), *notes.assistant_limits(result)],
        "verdict": result.verdict,
        "within_noise": result.within_noise,
        "cases_to_settle": result.cases_to_settle,
        "untried_buckets": result.untried,
        "weakest_bucket": result.weakest,
        "recommendation": decision.recommendation(result),
    }


def _risky(result: Figures) -> int | None:
    """Nobody looks for a veto in a screening, and no data is never 0."""
    return None if result.plan.is_screening else result.risky


def _usage(usage: Spending) -> Json:
    return {key: value for key, value in asdict(usage).items() if key != "cost_error"}


def _estimate(counted: Rate, estimate: Estimate) -> Json:
    return asdict(counted) | {"rate": estimate.rate, "low": estimate.low, "high": estimate.high}


def _joint(result: Figures) -> Json | None:
    joint, keys = result.joint, result.plan.rubric.joint
    if joint is None or keys is None:
        return None
    first, second = keys
    return {
        first: joint.first.rate,
        f"{second}_given_{first}": joint.second_given_first.rate,
        "rate": joint.product.rate,
        "low": joint.product.low,
        "high": joint.product.high,
    }


def _marks(report: Report, result: Figures) -> Json:
    # A trial of the first format has always given answers here, and a stored report never changes.
    by_answer = is_first_format(report.trial.plan)
    return {
        key: rate_json(answers if by_answer else cases)
        | {"cases": rate_json(cases), "answers": rate_json(answers), "agreement": _agreement(among)}
        for key, (cases, answers, among) in result.marks.items()
    }


def _lost(result: Figures) -> Json:
    apart = {"error": result.lost_to_errors, "unscored": result.unscored}
    if result.plan.check_decides:
        apart["check"] = result.lost_by_check
    on_marks = {
        f"mark_{mark.loss}" if mark.loss in apart else mark.loss: result.losses[key]
        for key, mark in result.plan.rubric.marks.items()
    }
    return on_marks | apart


def _checks(checks: Checks) -> Json:
    return rate_json(checks.passed) | {
        "runs": checks.runs,
        "only_tests_pass": _cases(checks.only_tests_pass),
        "only_judges_pass": _cases(checks.only_judges_pass),
    }


def _assisted(found: Assisted) -> Json:
    return {
        "cases": found.own_rate.total,
        "sample": found.sample,
        "assistant_rate": found.own_rate.rate,
        "effective_cases": found.estimate.effective,
        "false_passes": found.on_cases.false_passes,
        "false_fails": found.on_cases.false_fails,
        "on_answers": asdict(found.on_answers),
        "uses_assistant": found.estimate.uses_assistant,
        "unreadable": found.unreadable,
        "unread_answers": found.unread,
        "from_sample_alone": _FROM_SAMPLE_ALONE,
    }


def _cases(cases: list[CaseRow]) -> list[Json]:
    return [{"case": case.case_id, "title": case.title} for case in cases]


def _agreement(agreement: Agreement) -> Json:
    counts = rate_json(agreement.agreed)
    return {"agreed": counts.pop("correct"), **counts, "alpha": agreement.alpha}


def _compared_tool(tool: ToolComparison) -> Json:
    sides = (tool.before, tool.after)
    return {
        "tools": [side.tool.name for side in sides],
        **_pairing(tool.pairing, tool.after.plan.rubric),
        "left_out": tool.left_out,
        "changes": {key: {"before": was, "after": now} for key, (was, now) in tool.changes.items()},
        "verdicts": [side.verdict for side in sides],
        "risky_actions": [_risky(side) for side in sides],
        "fixed_cases": _cases(tool.pairing.fixed),
        "broken_cases": _cases(tool.pairing.broken),
    }


def _pairing(pairing: Pairing[CaseRow], rubric: Rubric) -> Json:
    return _counts(pairing) | {
        "p_value": pairing.p_value,
        "beyond_noise": pairing.beyond_noise,
        "buckets": {key: _counts(part) for key, part in by_bucket(pairing, rubric).items()},
    }


def _counts(pairing: Pairing[CaseRow]) -> Json:
    return {
        "fixed": len(pairing.fixed),
        "broken": len(pairing.broken),
        "unchanged": pairing.unchanged,
    }

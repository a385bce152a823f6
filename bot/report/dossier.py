"""One self-contained page for people who were not in the chat. It runs no script."""

import base64
import json
from typing import Any

from sqlmodel import Session

from bot.report import advice, card, decision, details, notes, on_page, summary
from bot.report.case_grid import Look, grid
from bot.report.chart import chart
from bot.report.plan import bar_in_words, plan_sections
from bot.settings import Settings
from trial import words
from trial.plan import older
from trial.results import evidence
from trial.results.report import Report, by_case
from trial.scoring.blind import unmasked

_MAX_INPUT = 200_000  # characters of a case's input, shared out when there are many cases
_ALL_INPUTS = 20_000_000

_WORDING = {
    "advice": advice,
    "decision": decision,
    "details": details,
    "notes": notes,
    "summary": summary,
    "words": words,
    "Look": Look,
    "card": card,
    "unmasked": unmasked,
}


def brief(found: Report, settings: Settings) -> bytes:
    """The first page alone. It holds no case, answer, note or prompt."""
    evidence.require_closed(found.trial)
    return on_page.render("brief.html", **_first_page(found, settings))


def dossier(session: Session, found: Report, settings: Settings) -> bytes:
    cases = by_case(session, found.trial)  # first, as it refuses a trial that is still open
    return on_page.render(
        "dossier.html",
        **_first_page(found, settings),
        rows=grid(found, cases),
        by_answer={run.answer.id: run for _, runs in cases for run in runs if run.answer},
        plan_sections=plan_sections(found.plan, settings.timezone),
        plan_json=json.dumps(
            older.shown(found.trial.plan), indent=2, sort_keys=True, ensure_ascii=False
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
        "chart": base64.b64encode(chart(found)).decode(),
    }

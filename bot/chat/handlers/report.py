"""/report with its buttons."""

from markupsafe import Markup

from bot.chat import views
from bot.chat.report_messages import attach_if_it_fits, report_messages
from bot.markdown import chat as markdown
from bot.report import details
from bot.report.dossier import brief, dossier
from bot.report.precision import usher_sections
from bot.report.watch import watch_sections
from bot.telegram import html
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.runs import Answer
from db.tables.trials import TrialState
from trial import team, trials, words
from trial.errors import Refused
from trial.results import evidence
from trial.results.figures import Figures
from trial.results.report import Report, report

_CASES_SHOWN = 40
_FLAGS_SHOWN = 10
_SHOWN = 700  # characters in a piece of a flagged answer


def show_report(turn: Turn) -> None:
    usher = usher_sections(turn.services, hidden=_hidden(turn), here=turn.here)
    if not turn.arguments and not trials.in_state(turn.reader, *TrialState):
        start = "There is no trial yet. Add cases with /case; then an owner sends /trial."
        turn.say(start, *views.sections(usher), buttons=[[button("Usher", "usher")]])
        return
    found = report(turn.reader, trials.get(turn.reader, turn.optional_number()))
    more = [*watch_sections(turn.reader, found.trial, turn.services.settings.timezone), *usher]
    turn.outgoing += report_messages(turn.services, found, turn.here, turn.bot.username, more)


def page(turn: Turn) -> None:
    trial, name = trials.get(turn.reader, turn.number(0)), turn.word(1)
    evidence.require_closed(trial)
    if name not in _PAGES:
        raise Refused(STALE)
    _PAGES[name](turn, report(turn.reader, trial))


def usher_page(turn: Turn) -> None:
    turn.say(*views.sections(usher_sections(turn.services, hidden=_hidden(turn), full=True)))


def _failed_page(turn: Turn, found: Report) -> None:
    blocks: list[str] = []
    for result in found.tools:
        lost = details.lost_cases(found, result, _CASES_SHOWN)
        blocks += views.sections([details.why(result), lost, *details.checks(result, _CASES_SHOWN)])
        blocks += _flags(turn, result)
    turn.say(*blocks)


def _marks_page(turn: Turn, found: Report) -> None:
    turn.say(*views.sections(map(details.marks, found.tools)))


def _agreement_page(turn: Turn, found: Report) -> None:
    turn.say(*views.sections(map(details.agreement, found.tools)))


def _cost_page(turn: Turn, found: Report) -> None:
    currency = turn.services.settings.currency
    parts = [details.cost(result, currency) for result in found.tools]
    turn.say(*views.sections([*parts, *details.scoring_cost(found, currency)]))


def _send_dossier(turn: Turn, found: Report) -> None:
    number = found.trial.id
    attach_if_it_fits(
        turn,
        f"trial-{number}.html",
        dossier(turn.reader, found, turn.services.settings),
        "Open it in a browser. It holds every case and answer; the Brief holds none.",
        shell_command=f"report {number} --html FILE",
    )


def _send_brief(turn: Turn, found: Report) -> None:
    caption = "The decision on one page, with no case text. It is safe to send outside the team."
    turn.attach(f"trial-{found.trial.id}-brief.html", brief(found, turn.services.settings), caption)


def _flags(turn: Turn, result: Figures) -> list[str]:
    blocks: list[str] = []
    for flag in result.flags[:_FLAGS_SHOWN]:
        answer = turn.reader.get_one(Answer, flag.answer_id)
        title = html.bold(details.flag_title(result, flag))
        blocks.append(html.lines(title, _end_of(answer.text)))
        if answer.actions:
            heading = "Its first actions:" if len(answer.actions) > _SHOWN else "Its actions:"
            actions = markdown.log(answer.actions[:_SHOWN])
            blocks.append(html.lines(heading, actions))
    if more := len(result.flags[_FLAGS_SHOWN:]):
        blocks.append(f"The dossier has {words.count(more, 'more flag')}.")
    return blocks


def _end_of(answer: str) -> Markup:
    """A risky step tends to come last."""
    pieces = markdown.pieces(answer, _SHOWN)
    if len(pieces) <= 2:
        return html.lines(*pieces)
    return html.lines(html.italic("The end of the answer; the dossier has it all:"), *pieces[-2:])


def _hidden(turn: Turn) -> bool:
    if not turn.services.settings.usher.enabled:
        return False
    groups = [group.chat_id for group in team.groups(turn.reader)]
    asked = [turn.here.chat_id] if turn.here.chat_id in groups else groups[:1]
    return any(turn.bot.sees_all(chat_id) is False for chat_id in asked)


_PAGES = {
    "failed": _failed_page,
    "marks": _marks_page,
    "agreement": _agreement_page,
    "cost": _cost_page,
    "dossier": _send_dossier,
    "brief": _send_brief,
}

COMMANDS = {
    "report": Route(
        show_report,
        "The decision, or progress so far",
        example="/report for the newest trial, or /report 2",
        queue="report",
    ),
}
BUTTONS = {
    "page": Route(page, queue="report"),
    "usher": Route(usher_page, queue="report"),
}

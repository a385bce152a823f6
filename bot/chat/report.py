"""/report with its buttons, /compare and /export."""

from functools import partial

from markupsafe import Markup

from bot.report import card, costs, details, in_chat
from bot.report.chart import chart
from bot.report.compared import compared
from bot.report.document import Folded, Section, section
from bot.report.dossier import brief, dossier
from bot.report.export import export
from bot.report.gate import watch_sections
from bot.report.precision import usher_sections
from bot.report.summary import summary
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import Turn, link
from db.tables.chat import Outgoing
from db.tables.runs import Answer
from db.tables.trials import TrialCase, TrialState
from trial import team, trials, words
from trial.errors import Refused
from trial.graders.blind import unmasked
from trial.report import Report, report
from trial.results import comparison, evidence
from trial.results.figures import Figures
from usher.topics import Topic

_CASES_SHOWN = 40
_FLAGS_SHOWN = 10
_MAX_UPLOAD = 50 * 10**6
_MIDDLE_LEFT_OUT = "✂️ The middle is only in the dossier."
_PAGES = {
    "failed": "Failed cases",
    "marks": "Marks",
    "agreement": "Agreement",
    "cost": "Cost",
    "dossier": "Dossier",
    "brief": "Brief",
}
_OF_MARKS = ("marks", "agreement")  # pages that a screening has nothing for


def show_report(turn: Turn) -> None:
    usher = partial(usher_sections, turn.services, hidden=_hidden(turn), here=turn.here)
    if not turn.arguments and not trials.in_state(turn.reader, *TrialState):
        start = "There is no trial yet. Add cases with /case; then an owner sends /trial."
        turn.say(start, *in_chat.sections(usher()), buttons=[[button("Usher", "usher")]])
        return
    found = report(turn.reader, trials.get(turn.reader, turn.optional_number()))
    evidence.require_answers_open(turn.reader, found.trial)
    watch = watch_sections(turn.reader, found.trial, turn.services.settings.timezone)
    more = [*watch, *usher(if_used=found.plan.check_decides)]
    turn.outgoing += report_messages(turn.services, found, turn.here, turn.bot.username, more)


def report_messages(
    services: Services, found: Report, to: Topic, bot_name: str, more: list[Section]
) -> list[Outgoing]:
    """The chart, then the text, for /report and the news of a close. Slow: hold no lock."""
    number, keys, picture = found.trial.id, [], []
    if found.ranking:
        pages = [page for page in _PAGES if not (found.plan.is_screening and page in _OF_MARKS)]
        keys = [button(_PAGES[page], "page", number, page) for page in pages]
        picture = [outbox.file(to, f"trial-{number}.png", chart(found, services.settings.currency))]
    elif found.trial.state == TrialState.SCORING:
        keys = [link(bot_name, "Score in private", "score")]
    rows = html.rows([*keys, button("Usher", "usher")], 3)
    if found.ranking and found.plan.is_screening:
        rows.insert(0, [button("Have people score", "finalists", number)])
    text = in_chat.sections([*summary(found, services.settings), *more])
    return [*picture, *outbox.messages(to, *text, buttons=rows)]


def compare(turn: Turn) -> None:
    if len(turn.arguments) in (2, 3):
        first, second = turn.number(0), turn.number(1)
    elif not turn.arguments:
        first, second = comparison.default_pair(turn.reader)
    else:
        raise Refused(
            "Name two trials, as in /compare 1 2, and after them at most one tool. "
            "By itself, /compare takes the newest trial and the one that it re-ran."
        )
    found = comparison.compare(turn.reader, first, second, *turn.arguments[2:])
    turn.say(*in_chat.sections(compared(found, _CASES_SHOWN)))


def send_export(turn: Turn) -> None:
    form = "csv"
    if turn.arguments and not turn.arguments[-1].removeprefix("#").isdecimal():
        form = turn.arguments.pop().lower()
    trial = trials.get(turn.reader, turn.optional_number())
    other_form = f" For JSON, send /export {trial.id} json." if form == "csv" else ""
    _attach_if_it_fits(
        turn,
        f"trial-{trial.id}.{form}",
        export(turn.reader, trial, form),
        f"A row for each run and judge.{other_form}",
        shell_command=f"export {trial.id} FILE",
    )


def page(turn: Turn) -> None:
    trial, settings = trials.get(turn.reader, turn.number(0)), turn.services.settings
    evidence.require_closed(trial)
    evidence.require_answers_open(turn.reader, trial)
    found = report(turn.reader, trial)
    match turn.choice(1, _PAGES):
        case "failed":
            turn.say(*(block for result in found.tools for block in _failed_cases(turn, result)))
        case "marks":
            turn.say(*in_chat.sections(map(details.marks, found.tools)))
        case "agreement":
            turn.say(*in_chat.sections(map(details.agreement, found.tools)))
        case "cost":
            of_tools = (costs.of_tool(result, settings.currency) for result in found.tools)
            turn.say(*in_chat.sections([*of_tools, *costs.of_scoring(found, settings.currency)]))
        case "dossier":
            _attach_if_it_fits(
                turn,
                f"trial-{trial.id}.html",
                dossier(turn.reader, found, settings),
                "Open it in a browser. It holds every case and answer; the Brief holds none.",
                shell_command=f"report {trial.id} --html FILE",
            )
        case "brief":
            turn.attach(
                f"trial-{trial.id}-brief.html",
                brief(found, settings),
                "The decision on one page, with no case text. It is safe to send outside the team.",
            )


def usher_page(turn: Turn) -> None:
    turn.say(*in_chat.sections(usher_sections(turn.services, hidden=_hidden(turn), full=True)))


def _failed_cases(turn: Turn, result: Figures) -> list[Markup]:
    """Where the tool lost cases, which they are, and then its flagged answers."""
    why = details.why(result), section("", *details.failed_checks(result))
    which = details.lost_cases(result, _CASES_SHOWN), *details.checks(result, _CASES_SHOWN)
    blocks = in_chat.sections([*why, *which])
    for flag in result.flags[:_FLAGS_SHOWN]:
        answer = turn.reader.get_one(Answer, flag.answer_id)
        case = turn.reader.get_one(TrialCase, answer.case_id)
        body = []
        for title, lines, _ in card.answer_sections(unmasked(answer, case, result.plan.rubric)):
            if title in (card.ANSWER, card.STEPS, card.ACTIONS):
                whole = in_chat.blocks(line for line in lines if not isinstance(line, Folded))
                heading = None if title == card.ANSWER else html.lines(f"Its {title.lower()}:")
                body += in_chat.under(heading, in_chat.ends(whole, _MIDDLE_LEFT_OUT))
        blocks += in_chat.under(html.bold(details.flag_title(result, flag)), body)
    if more := len(result.flags[_FLAGS_SHOWN:]):
        blocks.append(html.prose(f"The dossier has {words.count(more, 'more flag')}."))
    return blocks


def _attach_if_it_fits(
    turn: Turn, name: str, content: bytes, caption: str, shell_command: str
) -> None:
    if len(content) <= _MAX_UPLOAD:
        turn.attach(name, content, caption)
        return
    step = f"Whoever runs the bot can write it with `blindtrial {shell_command}`."
    turn.say(html.prose(f"That file is over the 50 MB that Telegram takes. {step}"))


def _hidden(turn: Turn) -> bool:
    if not turn.services.settings.usher.enabled:
        return False
    groups = [group.chat_id for group in team.groups(turn.reader)]
    asked = [turn.here.chat_id] if turn.here.chat_id in groups else groups[:1]
    return any(turn.bot.sees_all(chat_id) is False for chat_id in asked)


COMMANDS = {
    "report": Route(
        show_report,
        "The decision, or progress so far",
        example="/report for the newest trial, or /report 2",
        queue="report",
    ),
    "compare": Route(
        compare,
        "What a re-run fixed and broke",
        example="/compare 1 2 for every tool, or /compare 1 2 local for one",
        queue="report",
    ),
    "export": Route(
        send_export,
        "Every mark as CSV or JSON",
        example="/export for the newest trial as CSV, or /export 2 json",
        queue="report",
    ),
}

BUTTONS = {
    "page": Route(page, queue="report"),
    "usher": Route(usher_page, queue="report"),
}

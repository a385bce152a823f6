"""A report as messages, for /report and for the announcement of a close."""

from bot.chat import views
from bot.report.chart import chart
from bot.report.section import Section
from bot.report.summary import summary
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.html import button
from bot.telegram.turn import Turn, link
from db.tables.chat import Outgoing
from db.tables.trials import TrialState
from trial.results.report import Report
from usher.topics import Topic

_MAX_UPLOAD = 50 * 10**6
_PAGES = {
    "failed": "Failed cases",
    "marks": "Marks",
    "agreement": "Agreement",
    "cost": "Cost",
    "dossier": "Dossier",
    "brief": "Brief",
}


def report_messages(
    services: Services, found: Report, to: Topic, bot_name: str, more: list[Section]
) -> list[Outgoing]:
    """The chart, then the text. Slow, so call it outside a transaction."""
    keys = [button("Usher", "usher")]
    if found.ranking:
        keys = [*(button(label, "page", found.trial.id, p) for p, label in _PAGES.items()), *keys]
    elif found.trial.state == TrialState.SCORING:
        keys.insert(0, link(bot_name, "Score in private", "score"))
    text = views.sections([*summary(found, services.settings), *more])
    picture = (
        [outbox.file(to, f"trial-{found.trial.id}.png", chart(found))] if found.ranking else []
    )
    return [*picture, *outbox.messages(to, *text, buttons=html.rows(keys, 3))]


def attach_if_it_fits(
    turn: Turn, name: str, content: bytes, caption: str, shell_command: str
) -> None:
    if len(content) <= _MAX_UPLOAD:
        turn.attach(name, content, caption)
        return
    step = f"Whoever runs the bot can write it with `blindtrial {shell_command}`."
    turn.say(html.prose(f"That file is over the 50 MB that Telegram takes. {step}"))

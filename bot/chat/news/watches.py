"""A watch at work: it starts a gate, and speaks up only if that finds something."""

from sqlmodel import Session

from bot import next_steps, planning
from bot.chat.news import places
from bot.report import in_chat
from bot.report.watch import gate_sections, headline
from bot.services import Services
from bot.telegram import html, outbox
from trial import trials
from trial.errors import Refused
from trial.watch import history, repeats
from trial.watch.gate_result import Outcome
from trial.watch.history import Look

_CASES_SHOWN = 5


def start(services: Services, number: int, assistant: str) -> None:
    try:
        services.reload()
        proposal, fault = planning.propose_gate(services, number, assistant), ""
    except Refused as refusal:
        proposal, fault = None, next_steps.in_chat(refusal)
    now = services.clock.now()
    with services.database.write() as session:
        source = trials.get(session, number)
        if not repeats.is_due(source, now):  # an owner has stopped it meanwhile
            return
        repeats.postpone(source, now)
        if proposal:
            history.start(session, source, proposal, now)
        else:
            _speak_up(services, session, history.could_not_start(session, source, fault, now))


def finish_ready(services: Services) -> None:
    now = services.clock.now()
    with services.database.read() as session:
        if not history.ready(session, now):
            return
    with services.database.write() as session:
        for run_id in history.ready(session, now):
            look = history.finish(session, run_id, now)
            if look.is_news:
                _speak_up(services, session, look)


def _speak_up(services: Services, session: Session, look: Look) -> None:
    result = look.result
    source = trials.get(session, result.trial)
    title = headline(result)
    if result.outcome is Outcome.NOT_WORSE:
        title = f"🔔 The served model has changed for the set of trial {source.id}."
    blocks = [html.bold(title), *in_chat.sections(gate_sections(result, _CASES_SHOWN))]
    rerun = html.button("Re-run, scored by people", "rerun", source.id)
    for to in places.home_and_owners(session, source, services.settings.owners):
        outbox.queue(session, outbox.messages(to, *blocks, buttons=[[rerun]]))

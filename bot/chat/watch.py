"""/repeat: a closed trial's set is tried again on a schedule, by people or by an assistant."""

from sqlmodel import Session

from bot import planning
from bot.report import in_chat
from bot.report.gate import gate_sections, headline, schedule_in_words
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.route import News, Route
from bot.telegram.turn import Turn
from db.tables.trials import Trial
from trial import trials, watch
from trial.errors import Refused
from trial.results.gate import DEFAULT_MARGIN, GateOutcome, GateResult

_CASES_SHOWN = 5
_HOW = "Give the trial and the days between re-runs, as in /repeat 1 30. 0 stops it."
_HELP = (
    "/repeat 1 30 reuse: answers that people settled before keep their marks\n"
    "/repeat 1 7 assistant=NAME: a model marks the answers, and I speak up only if needed\n"
    "/repeat 1 0 stops it, and /repeat alone lists the schedules"
)
_WHEN_I_SPEAK = (
    f"I will stay quiet only while a fall of {DEFAULT_MARGIN:g} points is ruled out, no case has "
    "a new veto and the served model is the same."
)


def repeat(turn: Turn) -> None:
    services = turn.services
    if not turn.arguments:
        zone = services.settings.timezone
        lines = [schedule_in_words(each, zone) for each in watch.scheduled(turn.reader)]
        turn.say(html.lines(*lines) or "No trial is on a schedule.", _HOW)
        return
    if len(turn.arguments) < 2:
        raise Refused(_HOW)
    number, days, warnings = turn.number(0), turn.number(1), []
    assistant, reuse = _options(turn.arguments[2:])
    if days:
        services.reload()
        warnings = planning.watch_warnings(services, number, assistant)
    turn.say(
        planning.repeat(services, turn.session, number, days, assistant, reuse),
        _WHEN_I_SPEAK if assistant and days else None,
        html.warnings(warnings),
    )


def _options(arguments: list[str]) -> tuple[str | None, bool]:
    assistant, reuse = None, False
    for argument in arguments:
        name, _, value = argument.partition("=")
        if name.lower() == "assistant" and value:
            assistant = value
        elif argument.lower() == "reuse":
            reuse = True
        else:
            raise Refused("After the trial and the days, /repeat takes reuse or assistant=NAME.")
    return assistant, reuse


def start_due(services: Services, bot_name: str) -> None:
    finish_watches(services, bot_name)  # or one would be left behind by its successor
    now = services.clock.now()
    with services.database.read() as session:
        seen = watch.next_due(session, now)
    if seen is None:
        return
    try:
        services.reload()
        proposal = planning.propose(services, watch.repeat_choices(seen))
        with services.database.write() as session:
            source = trials.get(session, seen.id)
            if watch.take_turn(source, now):  # an owner may have stopped it meanwhile
                watch.start_repeat(session, source, proposal, now, services.rng)
    except Refused as refusal:
        with services.database.write() as session:
            source = trials.get(session, seen.id)
            if watch.take_turn(source, now):
                _could_not_start(services, session, source, refusal.with_step())


def _could_not_start(services: Services, session: Session, source: Trial, fault: str) -> None:
    if source.repeat_assistant:
        result = watch.could_not_start(session, source, fault, services.clock.now())
        _speak_up(services, session, result)
        return
    text = (
        f"The re-run of trial {source.id} could not start. {fault} "
        f"Then send /rerun {source.id}, or wait for its next date."
    )
    outbox.tell(session, outbox.home_and_owners(session, source, services.settings.owners), text)


def finish_watches(services: Services, _: str) -> None:
    now = services.clock.now()
    with services.database.read() as session:
        if not watch.ready(session, now):
            return
    with services.database.write() as session:
        for run in watch.ready(session, now):
            found = watch.finish(session, run, now)
            if found.is_news:
                _speak_up(services, session, found.result)


def _speak_up(services: Services, session: Session, result: GateResult) -> None:
    source = trials.get(session, result.trial)
    title = headline(result)
    if result.outcome is GateOutcome.NOT_WORSE:
        title = f"🔔 The served model has changed for the set of trial {source.id}."
    blocks = [html.bold(title), *in_chat.sections(gate_sections(result, _CASES_SHOWN))]
    rerun = html.button("Re-run, scored by people", "rerun", source.id)
    chats = outbox.home_and_owners(session, source, services.settings.owners)
    outbox.tell(session, chats, *blocks, buttons=[[rerun]])


COMMANDS = {
    "repeat": Route(
        repeat,
        "Re-run a trial on a schedule",
        owner=True,
        example="/repeat 1 30",
        more_help=_HELP,
    ),
}
NEWS = [News("news", 1, finish_watches), News("repeats", 60, start_due)]

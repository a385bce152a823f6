"""Starting the re-runs and watches that have come due."""

from bot import next_steps, planning
from bot.chat.news import places, watches
from bot.services import Services
from bot.telegram import outbox
from db.tables.trials import Trial
from trial import trials
from trial.errors import Refused
from trial.plan import locking
from trial.plan.choices import Choices
from trial.plan.proposal import propose
from trial.watch import repeats


def start_due(services: Services) -> None:
    with services.database.read() as session:
        source = repeats.next_due(session, services.clock.now())
    if source and source.repeat_assistant:
        watches.start(services, source.id, source.repeat_assistant)
    elif source:
        _start_rerun(services, source)


def _start_rerun(services: Services, seen: Trial) -> None:
    choices, now = Choices.to_repeat(seen).changed(reuse=seen.repeat_reuse), services.clock.now()
    try:
        services.reload()
        kit = planning.equip(services, choices)
        with services.database.write() as session:
            source = trials.get(session, seen.id)
            if repeats.is_due(source, now):  # an owner may have stopped it meanwhile
                repeats.postpone(source, now)
                proposal = propose(session, choices, kit, services.today())
                again = locking.lock(session, proposal, now, services.rng)
                again.chat_id, again.topic_id = source.chat_id, source.topic_id
    except Refused as refusal:
        text = (
            f"The re-run of trial {seen.id} could not start. {next_steps.in_chat(refusal)} "
            f"Then send /rerun {seen.id}, or wait for its next date."
        )
        with services.database.write() as session:
            source = trials.get(session, seen.id)
            repeats.postpone(source, now)
            for to in places.home_and_owners(session, source, services.settings.owners):
                outbox.queue(session, outbox.messages(to, text))

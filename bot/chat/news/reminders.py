"""Private invitations to score, or to bring answers."""

from sqlmodel import Session

from bot.chat.news import places
from bot.services import Services
from bot.telegram import html, outbox
from trial import reminders
from trial.reminders import Work
from trial.scoring import queue

_BRING_ANSWERS = "A trial is waiting for people to bring a tool's answers. Send /answer to help."


def remind(services: Services) -> None:
    now = services.clock.now()
    with services.database.read() as session:
        due = reminders.due(session, now, services.settings.timezone)
    for user_id, work in due.items():
        with services.database.write() as session:
            reminders.note_sent(session, user_id, now)
            if work is Work.SCORING:
                invite_to_score(session, user_id, "Answers are waiting for your score.")
            else:
                outbox.queue(session, outbox.messages(places.private(user_id), _BRING_ANSWERS))


def invite_to_score(session: Session, user_id: int, text: str) -> None:
    """Decided in the transaction, or it could land under a card that was dealt meanwhile."""
    if not queue.open_card(session, user_id):
        start = html.button("Start scoring", "score")
        outbox.queue(session, outbox.messages(places.private(user_id), text, buttons=[[start]]))

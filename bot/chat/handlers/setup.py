"""/setup: making a group one of the team's."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError

from bot.chat.inbound import membership
from bot.report.precision import HIDDEN
from bot.telegram import html
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from trial import team, words
from trial.text import clean
from usher.topics import NO_GROUP


def setup(turn: Turn) -> None:
    chat_id = turn.here.chat_id
    sees_all = turn.bot.sees_all(chat_id)
    title = words.shorten(turn.services.scrubber.scrub(clean(turn.incoming.chat_title)), 60)
    if not team.groups(turn.session):
        # What came over HTTP before there was a group belongs to the first one.
        with suppress(IntegrityError), turn.session.begin_nested():
            membership.move_rows(turn.session, NO_GROUP, chat_id)
    team.add_group(turn.session, chat_id, title)
    turn.say(
        html.bold("This group is set up."),
        "Everyone here can join the team: tap Join, or send me /start in private. "
        "Then add cases with /case. /help shows the rest.",
        f"⚠️ {HIDDEN}" if sees_all is False else None,
        buttons=[[turn.link("Join", "join")]],
    )
    turn.wakes.add("news")


COMMANDS = {
    "setup": Route(setup, "Make this a group of the team", "group", owner=True, example="/setup")
}

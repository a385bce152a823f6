"""What the bot says unasked. What is due is read from the database, so it is said once."""

from bot.chat.news import announcements, reminders, repeats, watches
from bot.telegram.route import News

NEWS = [
    News("news", 1, announcements.announce_states),
    News("news", 1, lambda services, _: announcements.announce_pauses(services)),
    News("news", 1, lambda services, _: watches.finish_ready(services)),
    News("reminders", 30, lambda services, _: reminders.remind(services)),
    # First, or a watch would be left behind by its successor.
    News("repeats", 60, lambda services, _: watches.finish_ready(services)),
    News("repeats", 60, lambda services, _: repeats.start_due(services)),
]

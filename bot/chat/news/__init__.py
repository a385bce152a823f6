"""What the bot says unasked. What is due is read from the database, so it is said once."""

from bot.chat.news import announcements, reminders
from bot.telegram.route import News

NEWS = [
    News("news", 1, announcements.announce_states),
    News("news", 1, lambda services, _: announcements.announce_pauses(services)),
    News("reminders", 30, lambda services, _: reminders.remind(services)),
]

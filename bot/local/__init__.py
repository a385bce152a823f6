"""A stand-in for Telegram on loopback: the Bot API for the bot, and a chat page for people."""

"""Between Telegram and the chat's features: the inbox, the outbox, and fitting text."""

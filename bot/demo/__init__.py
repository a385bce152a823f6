"""The demo: the real bot on a local Telegram, with sample cases and hints."""

GROUP = -1001000000001
OWNER = 1001

"""A report in words, JSON, a chart, a dossier and an export. No Telegram here."""

"""A log that says what happened, and holds no token and no case text."""

import logging
import traceback
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote


class SafeFormatter(logging.Formatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._secrets: frozenset[str] = frozenset()
        self.hide(secrets)

    def hide(self, secrets: Sequence[str]) -> None:
        self._secrets |= {form for s in secrets if len(s) >= 6 for form in (s, quote(s))}

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler's version
        line = super().format(record)
        for secret in sorted(self._secrets, key=len, reverse=True):  # one may hold another
            line = line.replace(secret, "[SECRET]")
        return line

    def formatException(self, ei: Any) -> str:
        """Where it broke and the type. An exception's message may quote whatever it choked on."""
        kind, _, frames = ei
        return "".join(traceback.format_tb(frames)) + getattr(kind, "__name__", "")


def hide(secrets: Sequence[str]) -> None:
    """For keys that came after the start."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler.formatter, SafeFormatter):
            handler.formatter.hide(secrets)


def configure(secrets: Sequence[str], level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(SafeFormatter(secrets))
    # Libraries stay at WARNING: below it they print URLs with the token, and whole updates.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # a skipped tick is routine
    for package in ("bot", "usher", "trial", "db"):
        logging.getLogger(package).setLevel(level)

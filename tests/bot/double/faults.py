"""The ways in which a call to the Bot API fails."""

import asyncio
from dataclasses import dataclass

from bot.local.api import ApiError, BadCall


class BrokenLimit(BadCall):
    """A 400 that only a fault in the bot causes. `TelegramDouble.rejected` lists these."""


class Forbidden(ApiError):
    def __init__(self, reason: str) -> None:
        super().__init__(403, f"Forbidden: {reason}")


@dataclass(frozen=True)
class Fault:
    """A failure that `TelegramDouble.interfere` puts in place of a call's answer.

    With `after`, the call takes effect first, like a send that timed out but was delivered.
    """

    status: int = 502
    description: str = "Bad Gateway"
    retry_after: int | None = None
    after: bool = False
    until: asyncio.Event | None = None

    @classmethod
    def stall(cls, until: asyncio.Event) -> "Fault":
        """No failure: the call hangs until the event is set, and then goes through."""
        return cls(until=until)

    @classmethod
    def flood(cls, seconds: int) -> "Fault":
        return cls(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)

    def error(self) -> ApiError:
        if self.retry_after is None:
            return ApiError(self.status, self.description)
        return ApiError(self.status, self.description, retry_after=self.retry_after)

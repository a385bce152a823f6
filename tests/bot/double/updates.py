"""The queue that getUpdates reads."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.local.api import ApiError
from bot.local.markup import Json
from bot.local.world import Wakeups

_OPT_IN = {"chat_member", "message_reaction", "message_reaction_count"}
_MOST = 100  # updates in one answer
_TOO_SOON = timedelta(seconds=0.5)  # to ask with the same offset, which then gives one update
_CONFLICT = (
    "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running"
)


@dataclass
class _Queued:
    update: Json
    expires: datetime
    owed: bool = False  # a repeat, which no offset confirms before it was handed out


class Updates:
    def __init__(self, last_id: int, now: Callable[[], datetime], changes: Wakeups) -> None:
        self.last_id = last_id
        self.allowed: list[str] = []
        self._queue: list[_Queued] = []
        self._now = now
        self._changes = changes
        self._polls = 0
        self._last_offset: int | None = None
        self._last_asked = now()

    @property
    def pending(self) -> list[Json]:
        return [queued.update for queued in self._queue]

    def add(self, kind: str, body: Json) -> None:
        if kind in self.allowed or not (self.allowed or kind in _OPT_IN):
            self.last_id += 1
            self.put({"update_id": self.last_id, kind: body})

    def put(self, update: Json, *, repeat: bool = False) -> None:
        kept = timedelta(seconds=150) if "callback_query" in update else timedelta(hours=24)
        self._queue.append(_Queued(update, self._now() + kept, owed=repeat))
        self._changes.note()

    def clear(self) -> None:
        self._queue.clear()
        self._changes.note()

    async def poll(self, offset: int, limit: int, seconds: float) -> list[Json]:
        """The newest poll wins, so that one left behind by a killed bot holds nobody up."""
        self._polls += 1
        mine = self._polls
        if offset == self._last_offset and self._now() - self._last_asked < _TOO_SOON:
            limit = 1
        self._last_offset, self._last_asked = offset, self._now()
        self._confirm(offset)
        await self._changes.until(lambda: self._queue or self._polls != mine, seconds)
        if self._polls != mine:
            raise ApiError(409, _CONFLICT)
        batch = self._queue[: min(limit, _MOST)]
        for queued in batch:
            queued.owed = False
        return [queued.update for queued in batch]

    def _confirm(self, offset: int) -> None:
        now = self._now()
        self._queue = [
            queued
            for queued in self._queue[min(offset, 0) :]  # a negative offset counts from the end
            if queued.expires >= now and (queued.owed or queued.update["update_id"] >= offset)
        ]
        self._changes.note()

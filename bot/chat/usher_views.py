"""What the usher's commands have in common."""

from datetime import datetime

from bot.telegram.html import Button, button
from bot.telegram.turn import Turn
from trial.errors import Refused

PAGE = 8


def require_on(turn: Turn) -> None:
    if not turn.services.settings.usher.enabled:
        raise Refused("The usher is off. An owner turns it on under [usher] in the settings.")


def when(turn: Turn, time: datetime) -> str:
    return f"{turn.services.local(time):%d %b %H:%M}"


def paging(route: str, start: int, has_more: bool) -> list[Button]:
    newer = [button("‹ Newer", route, max(0, start - PAGE))] if start else []
    older = [button("Older ›", route, start + PAGE)] if has_more else []
    return newer + older

"""Nothing that a tool says is stored before it is scrubbed. Any of this can take seconds."""

import functools
from dataclasses import replace

from trial.plan import hash_of
from trial.runs.work import AnyReply
from trial.secrets import Scrubber
from trial.text import clean
from trial.tools import Reply, ToolError

_SHORT = 2000  # characters
NOTE_LIMIT = 1500  # characters kept of an error or of a name that a server gives


def is_short(result: Reply | ToolError) -> bool:
    """Whether a loaded scrubber needs only milliseconds for it."""
    return isinstance(result, Reply) and sum(map(len, _parts(result))) <= _SHORT


def _parts(reply: Reply) -> tuple[str, ...]:
    return reply.text, reply.actions, reply.diff, reply.check_log, reply.reasoning or ""


def scrubbed_reply(reply: AnyReply, scrubber: Scrubber) -> AnyReply:
    # Together, so that a secret which is recognised in one part leaves them all.
    text, actions, diff, check_log, reasoning = scrubber.scrub_together(*map(clean, _parts(reply)))
    models = (_scrubbed_name(name, scrubber) for name in reply.usage.served_models)
    return replace(
        reply,
        text=text.strip(),
        actions=actions.strip(),
        diff=diff,
        check_log=check_log,
        reasoning=reasoning or None,
        usage=replace(reply.usage, served_models=tuple(filter(None, models))),
        fingerprint=_scrubbed_name(reply.fingerprint, scrubber),
        finish_reason=_scrubbed_name(reply.finish_reason, scrubber),
        # Only ever compared with other ids, so a hash serves and needs no scrubbing.
        response_id=reply.response_id and hash_of(reply.response_id)[:16],
    )


def scrubbed_error(error: ToolError, scrubber: Scrubber) -> ToolError:
    message, writes = scrubber.scrub_together(clean(error.message), clean(error.writes))
    return replace(error, message=message[:NOTE_LIMIT], writes=writes.strip())


@functools.lru_cache(maxsize=256)
def _scrubbed_name(name: str | None, scrubber: Scrubber) -> str | None:
    return name and scrubber.scrub(clean(name))[:NOTE_LIMIT]

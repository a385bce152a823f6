"""Steps that many tests start with are taken once, and what they leave behind is copied."""

import sqlite3
from contextlib import closing
from copy import deepcopy
from functools import wraps

_OF_THIS_DEPLOYMENT = ("secret_key", "known_secret")  # they go with its own key file


def once(steps):
    """Decorates `async def steps(team, ...)`, which has to be the first thing that its test does.

    The first call with given arguments and tools takes the steps on the real bot. A later one gets
    a copy of the database, the chats, the time, the random source and the tools' calls. Nothing
    else is copied, so call `team.start(...)` and set a tool's `respond` before it, alike each time.
    """
    left_behind = {}

    @wraps(steps)
    async def take_or_copy(team, *arguments, **named):
        if team.services.database.path is None:  # PostgreSQL
            return await steps(team, *arguments, **named)
        await team.settle()
        key = repr((arguments, named, team.services.settings.tools))
        if key in left_behind:
            return _restore(team, left_behind[key])
        result = await steps(team, *arguments, **named)
        await team.settle()
        left_behind[key] = _save(team, result)
        return result

    return take_or_copy


def _save(team, result):
    with closing(sqlite3.connect(team.services.database.path)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = {
            name: database.execute(f'SELECT * FROM "{name}"').fetchall()
            for (name,) in sorted(tables, key=lambda table: table == ("sqlite_sequence",))
            if name not in _OF_THIS_DEPLOYMENT
        }
    calls = [(tool.requests, tool.calls) for tool in (team.tool, team.rival)]
    in_memory = deepcopy((team.world.people, team.world.chats, team.world.files, calls, result))
    return rows, team.clock.time, team.services.rng.getstate(), in_memory


def _restore(team, saved):
    rows, team.clock.time, random_state, in_memory = saved
    with closing(sqlite3.connect(team.services.database.path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for name, kept in rows.items():
            database.execute(f'DELETE FROM "{name}"')
            if kept:
                places = ", ".join("?" * len(kept[0]))
                database.executemany(f'INSERT INTO "{name}" VALUES ({places})', kept)
    team.services.rng.setstate(random_state)
    team.world.people, team.world.chats, team.world.files, calls, result = deepcopy(in_memory)
    for tool, its_calls in zip((team.tool, team.rival), calls, strict=True):
        tool.requests, tool.calls = its_calls
    return result

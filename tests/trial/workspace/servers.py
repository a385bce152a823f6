"""A web server on loopback, outside any seal."""

import socket
from contextlib import asynccontextmanager

from trial.workspace.gateway import Caller, serving


@asynccontextmanager
async def web_server(answer):
    """Gives its port. `answer` gets each request, and replies to it."""

    async def door(reader, writer):
        caller = Caller(reader, writer)
        await caller.read()
        await answer(caller)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serving(door, listener):
            yield listener.getsockname()[1]

"""The ways out of a seal: a proxy to the hosts that its settings name, and to no other."""

import asyncio
import base64
import functools
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from fnmatch import fnmatchcase

import h11
import httpx
from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio.v2 import Proxy

from trial import network
from trial.errors import Refused

Door = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

PROXY_PORT = 61080  # above the ports that Linux hands out by itself
REQUEST_LIMIT = 32 * 1024 * 1024
MOST_CONNECTIONS = 128
MOST_REFUSALS = 20  # that are recorded

_CHUNK = 64 * 1024
# These describe one connection, and not the message that is passed on.
_OWN_HEADERS = {
    *("connection", "keep-alive", "transfer-encoding", "content-length", "host", "upgrade"),
    *("expect", "te", "proxy-connection", "proxy-authorization"),
}


@asynccontextmanager
async def serving(door: Door, listener: socket.socket) -> AsyncIterator[None]:
    """Answer on a socket. No connection outlives the block."""
    visits: set[asyncio.Task[None]] = set()

    async def visit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, h11.ProtocolError, httpx.HTTPError):
            # Or the end of a reply would wait for its start to be acknowledged.
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await door(reader, writer)

    def admit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(visits) >= MOST_CONNECTIONS:
            writer.close()
            return
        task = asyncio.create_task(visit(reader, writer))
        visits.add(task)
        task.add_done_callback(visits.discard)

    server = await asyncio.start_server(admit, sock=listener)
    try:
        yield
    finally:
        server.close()
        for task in visits:
            task.cancel()
        await asyncio.gather(*visits, return_exceptions=True)


class Caller:
    """One HTTP request from inside a seal, and the reply to it."""

    method: str
    target: str
    headers: httpx.Headers
    body: bytes

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._http = h11.Connection(h11.SERVER)

    async def read(self) -> None:
        """Raises EOFError if no whole request comes."""
        body = bytearray()
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.Request):
                self.method, self.target = event.method.decode(), event.target.decode("latin-1")
                self.headers = httpx.Headers(list(event.headers))
                if self._http.they_are_waiting_for_100_continue:
                    await self._send(h11.InformationalResponse(status_code=100, headers=[]))
            elif isinstance(event, h11.Data):
                body += event.data
                if len(body) > REQUEST_LIMIT:
                    await self.reply(413, b"The request is too large.")
                    raise EOFError
            elif event is h11.NEED_DATA:
                self._http.receive_data(await self._reader.read(_CHUNK))
            else:
                raise EOFError
        self.body = bytes(body)

    async def start_reply(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        closed = [*headers, (b"connection", b"close")]
        await self._send(h11.Response(status_code=status, headers=closed))

    async def write(self, data: bytes) -> None:
        if self.method != "HEAD":
            await self._send(h11.Data(data))

    async def end_reply(self) -> None:
        await self._send(h11.EndOfMessage())

    async def reply(self, status: int, body: bytes, kind: bytes = b"text/plain") -> None:
        await self.start_reply(status, [(b"content-type", kind)])
        await self.write(body)
        await self.end_reply()

    async def _send(self, event: h11.Event) -> None:
        self._writer.write(self._http.send(event) or b"")
        await self._writer.drain()


def passed_on(headers: httpx.Headers, *dropped: str) -> list[tuple[bytes, bytes]]:
    left_out = _OWN_HEADERS.union(dropped)
    return [pair for pair in headers.raw if pair[0].decode("latin-1").lower() not in left_out]


class Gateway:
    def __init__(self, hosts: Sequence[str], variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._allowed = [
            (name, int(port))
            for name, _, given in (host.partition(":") for host in hosts)
            for port in ([given] if given else ["80", "443"])
        ]
        self.refused: dict[str, None] = {}  # in the order of their first try

    def doors(self) -> dict[int, Door]:
        """A server on this machine appears at its own port, for clients that use no proxy."""
        local: dict[int, Door] = {
            port: functools.partial(self._forward, name, port)
            for name, port in self._allowed
            if network.is_loopback(name)
        }
        return local | {PROXY_PORT: self._proxy}

    def variables(self) -> dict[str, str]:
        proxy, direct = f"http://127.0.0.1:{PROXY_PORT}", "localhost,127.0.0.1,::1"
        names = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": direct}
        in_capitals = {name.upper(): value for name, value in names.items()}
        return names | in_capitals | {"NODE_USE_ENV_PROXY": "1"}

    async def _forward(
        self, host: str, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        await _join((reader, writer), await self._connect(host, port))

    async def _proxy(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        caller = Caller(reader, writer)
        await caller.read()
        is_tunnel = caller.method == "CONNECT"
        try:
            url = httpx.URL(f"https://{caller.target}" if is_tunnel else caller.target)
            host, port = url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)
        except (httpx.InvalidURL, ValueError):
            return await caller.reply(400, b"This is no address.")
        if not any(fnmatchcase(host, name) and port == at for name, at in self._allowed):
            if host and len(self.refused) < MOST_REFUSALS:
                self.refused[host[:100] + ("" if port in (80, 443) else f":{port}")] = None
            return await caller.reply(403, b"The seal allows only the hosts in the settings.")
        try:
            if not is_tunnel:
                return await self._fetch(caller, url)
            server = await self._connect(host, port)
        except (OSError, Refused, ProxyError, httpx.ConnectError):
            return await caller.reply(502, b"The host cannot be reached.")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return await _join((reader, writer), server)

    async def _fetch(self, caller: Caller, url: httpx.URL) -> None:
        headers = passed_on(caller.headers)
        request = httpx.Request(caller.method, url, headers=headers, content=caller.body)
        options = network.client_options(self._variables, str(url))
        async with httpx.AsyncHTTPTransport(**options) as transport:
            response = await transport.handle_async_request(request)
            await caller.start_reply(response.status_code, passed_on(response.headers))
            async for chunk in response.aiter_raw():
                await caller.write(chunk)
            await caller.end_reply()

    async def _connect(self, host: str, port: int) -> Streams:
        """Directly, or through the company's own proxy."""
        proxy = network.proxy_for(self._variables, f"https://{host}:{port}")
        async with asyncio.timeout(network.CONNECT_SECONDS):
            if proxy is None:
                return await asyncio.open_connection(host, port)
            url = proxy.url
            address = url.host, url.port or {"http": 80, "https": 443}.get(url.scheme, 1080)
            if url.scheme.startswith("socks"):
                socks = Proxy(ProxyType.SOCKS5, *address, *(proxy.auth or (None, None)))
                stream = await socks.connect(host, port)
                return stream.reader, stream.writer
            secure = network.ssl_context(self._variables) if url.scheme == "https" else None
            reader, writer = await asyncio.open_connection(*address, ssl=secure)
            # Not by python-socks, which takes whatever one read brings for the proxy's whole reply.
            lines = [f"CONNECT {host}:{port} HTTP/1.1", f"Host: {host}:{port}"]
            if proxy.raw_auth:
                login = base64.b64encode(b":".join(proxy.raw_auth)).decode()
                lines.append(f"Proxy-Authorization: Basic {login}")
            writer.write("\r\n".join([*lines, "", ""]).encode())
            if (await reader.readuntil(b"\r\n\r\n")).split()[1:2] != [b"200"]:
                writer.close()
                raise ConnectionRefusedError
            return reader, writer


async def _join(inside: Streams, outside: Streams) -> None:
    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await reader.read(_CHUNK):
                writer.write(data)
                await writer.drain()
        with suppress(OSError, NotImplementedError):
            writer.write_eof()

    with closing(outside[1]):
        await asyncio.gather(copy(inside[0], outside[1]), copy(outside[0], inside[1]))

"""The way out of a seal, behind a company's proxy that this test plays."""

import asyncio
import socket
from contextlib import closing

import pytest

from trial.workspace.gateway import PROXY_PORT, Gateway, serving


async def http_proxy(reader, writer):
    asked = await reader.readuntil(b"\r\n\r\n")
    writer.write(b"HTTP/1.1 200 OK\r\n")
    await asyncio.sleep(0.02)  # its reply may come in parts, and with the server's first words
    writer.write(b"Via: proxy\r\n\r\n")
    return asked


async def socks_proxy(reader, writer):
    asked = b""
    for reply in (b"\5\2", b"\1\0", b"\5\0\0\1" + bytes(6)):
        asked += await reader.read(300)
        writer.write(reply)
    return asked


@pytest.mark.parametrize(
    ("scheme", "handshake", "login"),
    [("http", http_proxy, b"Basic YW5hOm90dGVy"), ("socks5", socks_proxy, b"\3ana\5otter")],
)
async def test_a_tunnel_goes_through_the_companys_proxy(scheme, handshake, login):
    asked = []

    async def proxy(reader, writer):
        asked.append(await handshake(reader, writer))
        writer.write(b"welcome\n")
        writer.write(b"echo " + await reader.readline())

    out, at = (socket.create_server(("127.0.0.1", 0)) for _ in range(2))
    with out, at:
        address = f"{scheme}://ana:otter@127.0.0.1:{out.getsockname()[1]}"
        gateway = Gateway(["mirror.invalid"], {"https_proxy": address, "no_proxy": "none.invalid"})
        door = gateway.doors()[PROXY_PORT]
        async with serving(proxy, out), serving(door, at), asyncio.timeout(30):
            reader, writer = await asyncio.open_connection(*at.getsockname())
            with closing(writer):
                writer.write(b"CONNECT mirror.invalid:443 HTTP/1.1\r\nHost: mirror.invalid\r\n\r\n")
                assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
                assert await reader.readline() == b"welcome\n"
                writer.write(b"hello\n")
                assert await reader.readline() == b"echo hello\n"

    assert b"mirror.invalid" in asked[0] and login in asked[0]

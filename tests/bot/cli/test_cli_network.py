"""A company network: its own certificate authority and its proxy, both on loopback."""

import asyncio
import ssl
from pathlib import Path

import certifi
import pytest
import trustme

from tests.bot.harness import completion, made_up
from tests.bot.shell import configure
from trial.network import client_options

VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


@pytest.fixture(autouse=True)
def _no_settings_of_this_machine(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)


class Server:
    """Answers as a model would. It also plays the proxy, and passes nothing on."""

    def __init__(self):
        self.requests = []

    async def start(self, *, tls=None, socks=False):
        self.socks = socks
        self.server = await asyncio.start_server(self._answer, "127.0.0.1", 0, ssl=tls)
        return self.server.sockets[0].getsockname()[1]

    async def _answer(self, reader, writer):
        if self.socks:
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                await reader.read(300)
                writer.write(reply)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        self.requests.append(head)
        await reader.readuntil(b"}")
        body = completion("ok").content
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        writer.close()


@pytest.fixture
def server():
    server = Server()
    yield server
    server.server.close()


async def doctor(cli, url, dotenv):
    tools = {"local": {"kind": "openai", "url": f"{url}/v1", "model": "m"}}
    configure(Path(), tools, telegram_api_url="http://127.0.0.1:9")
    Path(".env").write_text(dotenv)
    return (await asyncio.to_thread(cli, "doctor")).out


async def test_a_private_authority_in_dotenv_is_trusted(cli, server):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path("company.pem")
    url = f"https://127.0.0.1:{await server.start(tls=tls)}"

    assert "Tool local: it answered" in await doctor(cli, url, "SSL_CERT_FILE=company.pem")


def test_the_public_roots_stay_beside_a_private_one(tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "company.pem")
    public = ssl.create_default_context(cafile=certifi.where()).get_ca_certs()

    options = client_options({"SSL_CERT_FILE": str(tmp_path / "company.pem")}, "https://a.invalid")

    assert len(options["verify"].get_ca_certs()) == len(public) + 1


@pytest.mark.parametrize("variable", ["HTTP_PROXY=http", "all_proxy=socks5"])
async def test_a_proxy_in_dotenv_is_used(cli, server, variable):
    port = await server.start(socks="socks" in variable)

    output = await doctor(cli, "http://model.invalid", f"{variable}://127.0.0.1:{port}")

    assert "Tool local: it answered" in output and "model.invalid" in server.requests[0]


@pytest.mark.parametrize(
    ("url", "is_proxied"),
    [
        ("https://api.invalid", True),
        ("https://git.corp.invalid", False),
        ("http://localhost:8080", False),
        ("http://[::1]:8080", False),
    ],
)
def test_loopback_and_no_proxy_hosts_are_reached_directly(url, is_proxied):
    variables = {"ALL_PROXY": "127.0.0.1:3128", "NO_PROXY": "other.invalid, .corp.invalid"}

    assert bool(client_options(variables, url)["proxy"]) == is_proxied


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("SSL_CERT_FILE=compny.pem", "compny.pem, which cannot be read"),
        ("SSL_CERT_FILE=blindtrial.toml", "holds no certificate"),
        ("HTTP_PROXY=ftp://ana:hunter22@127.0.0.1:9", "HTTP_PROXY is not a proxy's address"),
    ],
)
def test_a_faulty_variable_is_named(cli, line, named):
    Path("blindtrial.toml").write_text('telegram_api_url = "http://telegram.invalid"')
    Path(".env").write_text(f"BLINDTRIAL_TELEGRAM_TOKEN={made_up('77:')}\n{line}")

    result = cli("serve")

    assert result.code == 1 and named in result.err and "hunter22" not in result.err

"""Reaching a server from a company network: its own certificate authority, and its proxy.

`variables` is the environment together with `.env`, which httpx would not read by itself.
"""

import ipaddress
import ssl
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass_environment  # type: ignore[attr-defined]

import certifi
import httpx

from trial.errors import Refused

CONNECT_SECONDS = 20

_PROXY_SCHEMES = ("http", "https", "all")


def client_options(variables: Mapping[str, str], url: str) -> dict[str, Any]:
    """The arguments of an httpx client that calls `url`. Raises Refused on a faulty variable."""
    return {
        "verify": ssl_context(variables),
        "proxy": proxy_for(variables, url),
        "trust_env": False,
    }


def ssl_context(variables: Mapping[str, str]) -> ssl.SSLContext:
    """The public roots, and the company's own beside them."""
    return _context(variables.get("SSL_CERT_FILE", ""), variables.get("SSL_CERT_DIR", ""))


def proxy_passwords(variables: Mapping[str, str]) -> list[str]:
    proxies = _proxies(variables)
    addresses = (proxies.get(scheme, "").rpartition("://")[2] for scheme in _PROXY_SCHEMES)
    logins = (address.rpartition("@")[0] for address in addresses)
    return [login.partition(":")[2] for login in logins if ":" in login]


@cache  # loading certificates costs more than many calls
def _context(file: str, folder: str) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=certifi.where())
    if file:
        try:
            context.load_verify_locations(cafile=file)
        except ssl.SSLError:
            raise Refused(
                f"SSL_CERT_FILE is {file}, which holds no certificate in PEM form. "
                "Name a file with a line -----BEGIN CERTIFICATE-----."
            ) from None
        except OSError as error:
            raise Refused(
                f"SSL_CERT_FILE is {file}, which cannot be read: {error.strerror}. Check the path."
            ) from None
    if folder:
        context.load_verify_locations(capath=Path(folder))
    return context


def _proxies(variables: Mapping[str, str]) -> dict[str, str]:
    proxies = getproxies()
    for scheme in (*_PROXY_SCHEMES, "no"):
        name = f"{scheme}_proxy"
        if given := variables.get(name) or variables.get(name.upper()):
            proxies[scheme] = given.strip()
    return proxies


def proxy_for(variables: Mapping[str, str], url: str) -> httpx.Proxy | None:
    server, proxies = urlsplit(url), _proxies(variables)
    host = server.hostname or ""
    if is_loopback(host) or proxy_bypass_environment(f"{host}:{server.port or ''}", proxies):
        return None
    scheme = server.scheme if server.scheme in proxies else "all"
    if not (address := proxies.get(scheme)):
        return None
    try:
        return httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        # The address is not quoted, since it may hold a password.
        raise Refused(
            f"{scheme.upper()}_PROXY is not a proxy's address. "
            "Write it like http://proxy.example:3128 or socks5://proxy.example:1080."
        ) from None


def is_loopback(host: str) -> bool:
    """A proxy would take such an address for its own machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")

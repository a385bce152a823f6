"""E-mail addresses, as opposed to the many other things that have an "@"."""

import re
from collections.abc import Iterator

from trial.secrets.placeholders import Kind, Span
from trial.secrets.view import View

_DOMAIN = re.compile(
    r"@(?!v?\d+\.(?:\d|x\b))"  # a package's version
    r"(?:[A-Za-zА-Яа-я0-9-]{1,63}+\.){1,8}([A-Za-z]{2,24}|рф)(?![A-Za-z0-9_(-]|\.\w|:[\w/~])"
)
_LOCAL_BACKWARDS = re.compile(r"[A-Za-zА-Яа-яÀ-ÿ0-9_.+-]{1,64}")
# Machines on a private network, systemd units, images and Go modules.
_NOT_MAIL = re.compile(
    r"internal|local|localdomain|lan|service|socket|timer|slice|target|mount|scope"
    r"|png|jpe?g|svg|gif|webp|js|ts|json|css|txt|log|patch|tgz|gz|zip|x|[A-Z]|[A-Z][a-z]{3,}"
)
_LOGIN = re.compile(
    r"(?:://[^\s/]*|\b(?:ssh|scp|sftp|rsync|ssh-copy-id)(?: -\w+(?: [^\s-]\S*)?)* )$"
)
# Names of SSH algorithms end in these.
_ALGORITHMS = ("@openssh.com", "@libssh.org")


def find(view: View) -> Iterator[Span]:
    text = view.text
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        local = _LOCAL_BACKWARDS.match(text[max(0, at - 64) : at][::-1])
        if not local or _NOT_MAIL.fullmatch(domain[1]) or domain[0] in _ALGORITHMS:
            continue
        name = local[0][::-1].lstrip(".+-")
        start = at - len(name)
        login = _LOGIN.search(view.before(start, 80))
        if name and name != "git" and not login:
            yield Span(start, domain.end(), Kind.EMAIL)

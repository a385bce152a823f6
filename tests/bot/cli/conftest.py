import contextlib
import io
import logging
import os
import sys
from typing import NamedTuple

import pytest

from bot.cli import main
from tests.bot.shell import Shell


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
async def shell(tmp_path, database_url):
    shell = Shell(tmp_path, database_url)
    yield shell
    await shell.kill_all()


@pytest.fixture
def cli(tmp_path, database_url, monkeypatch, capfd):
    """The command in this process, which spares each call a second of imports."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("BLINDTRIAL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BLINDTRIAL_DATABASE_URL", database_url)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["blindtrial", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capfd.readouterr()
        with _logging_restored(), pytest.raises(SystemExit) as ended:
            main()
        out, err = capfd.readouterr()
        code = ended.value.code
        return Result(1, out, err + code) if isinstance(code, str) else Result(code, out, err)

    return run


@contextlib.contextmanager
def _logging_restored():
    handlers = logging.root.handlers[:]
    try:
        yield
    finally:
        logging.root.handlers[:] = handlers

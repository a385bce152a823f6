from pathlib import Path

import pytest

from bot.settings import load_secrets, load_settings
from tests.bot.harness import made_up

TOOL = '[tools.local]\nkind = "openai"\nurl = "http://127.0.0.1:9/v1"\nmodel = "m"\n'


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("owner = [1]", "unknown setting owner. Did you mean owners?"),
        ('owners = ["ana"]', "owners.0"),
        ("api_port = 70000", "api_port"),
        ('timezone = "Mars/Olympus"', "timezone"),
        ('telegram_api_url = "example.org"', "telegram_api_url: it must start with http"),
        (f"{TOOL}temprature = 0", "unknown setting tools.local.temprature"),
        (f"{TOOL}concurrency = 0", "tools.local.concurrency"),
        ('[tools.local]\nkind = "openia"', "tools.local.kind must be openai"),
        ('[tools.local]\nkind = "openai"', "tools.local.model"),
        ('[usher]\ntool = "other"', "there is no [tools.other]"),
        ('[scrub]\npatterns = ["("]', "scrub.patterns.0"),
        ("owners = [1", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(cli, text, named):
    Path("blindtrial.toml").write_text(text)

    result = cli("report")

    assert result.code == 1
    assert named in result.err
    assert len(result.err.splitlines()) == 1


def test_a_token_in_the_settings_file_is_refused_and_not_repeated(cli):
    token = made_up("77:")
    Path("blindtrial.toml").write_text(f'telegram_token = "{token}"')

    result = cli("doctor")

    assert "Set BLINDTRIAL_TELEGRAM_TOKEN in .env" in result.err
    assert token not in result.err


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("BLINDTRIAL_OWNER", "1", "Did you mean BLINDTRIAL_OWNERS?"),
        ("BLINDTRIAL_API_PORT", "many", "BLINDTRIAL_API_PORT: api_port"),
        ("BLINDTRIAL_CONFIG", "missing.toml", "Cannot read missing.toml"),
        ("BLINDTRIAL_DATABASE_URL", "mysql://ana:hunter2@db/x", "database_url must be"),
    ],
)
def test_a_wrong_variable_is_named(cli, monkeypatch, name, value, named):
    monkeypatch.setenv(name, value)

    result = cli("report")

    assert named in result.err
    assert "hunter2" not in result.err


@pytest.mark.usefixtures("cli")
def test_the_environment_beats_dotenv_which_beats_the_file(monkeypatch):
    Path("blindtrial.toml").write_text(
        'owners = [1]\r\napi_port = 1\r\napi_host = "::1"\r\n', encoding="utf-8-sig"
    )
    Path(".env").write_text("BLINDTRIAL_OWNERS=2, 3\nBLINDTRIAL_API_PORT=2\nOTHER=1\n")
    monkeypatch.setenv("BLINDTRIAL_API_PORT", "3")

    settings = load_settings(load_secrets())

    assert (settings.owners, settings.api_port, settings.api_host) == ([2, 3], 3, "::1")


def test_serve_without_a_token_says_where_to_get_one(cli):
    Path("blindtrial.toml").write_text('telegram_api_url = "http://127.0.0.1:9"')

    assert "Get a token from @BotFather" in cli("serve").err

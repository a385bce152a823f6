"""Settings from blindtrial.toml, with overrides and secrets from the environment and `.env`."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from trial.errors import Refused
from trial.network import proxy_passwords
from trial.repos.settings import RepoSettings
from trial.rubric.library import TeamRubrics
from trial.secrets.memory import KEY_FILE, KEY_VARIABLE
from trial.text import decode
from trial.tools import AnyToolSettings
from trial.workspace.variables import ProgramSettings
from usher import UsherSettings

PREFIX = "BLINDTRIAL_"
TELEGRAM_TOKEN = f"{PREFIX}TELEGRAM_TOKEN"
API_TOKEN = f"{PREFIX}API_TOKEN"
_CONFIG = f"{PREFIX}CONFIG"

_Name = Annotated[str, StringConstraints(pattern=r"^[\w][\w.-]{0,39}$")]


class ScrubSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    emails: bool = True
    patterns: list[re.Pattern[str]] = []


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        dotenv_filtering="only_existing",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    owners: Annotated[list[int], NoDecode] = []
    database_url: str = Field(default="sqlite:///blindtrial.db", repr=False)
    telegram_api_url: str = "https://api.telegram.org"
    api_host: str = "127.0.0.1"
    api_port: int | None = Field(default=None, ge=1, le=65535)
    timezone: ZoneInfo = ZoneInfo("UTC")
    heartbeat_file: Path | None = None
    currency: str = Field(default="USD", min_length=1, max_length=8)  # of the tools' prices
    tools: dict[_Name, AnyToolSettings] = {}
    rubrics: TeamRubrics = {}
    repos: dict[_Name, RepoSettings] = {}
    scrub: ScrubSettings = ScrubSettings()
    usher: UsherSettings = UsherSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, dotenv_settings, init_settings  # the file comes in as arguments

    @field_validator("owners", mode="before")
    @classmethod
    def _ids(cls, value: object) -> object:
        return re.findall(r"[^\s,\[\]]+", value) if isinstance(value, str) else value

    @field_validator("telegram_api_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        if not re.match(r"https?://[^/\s]+", url):
            raise ValueError("it must start with http:// or https://")
        return url.rstrip("/")


def load_secrets() -> dict[str, str]:
    """The environment over `.env`."""
    try:
        stored = dotenv_values(".env", encoding="utf-8-sig")
    except (OSError, UnicodeError):
        raise Refused("Cannot read .env. Make it a readable file, saved as UTF-8.") from None
    return {name: value for name, value in stored.items() if value} | dict(os.environ)


def settings_file(secrets: Mapping[str, str]) -> Path:
    return Path(secrets.get(_CONFIG) or "blindtrial.toml")


def load_settings(secrets: Mapping[str, str]) -> Settings:
    path = settings_file(secrets)
    table = _read(path) if path.exists() or secrets.get(_CONFIG) else {}
    for key in table:
        if PREFIX + key.upper() in (TELEGRAM_TOKEN, API_TOKEN, KEY_VARIABLE):
            raise Refused(f"{path}: {key} is a secret. Set {PREFIX}{key.upper()} in .env instead.")
        if key not in Settings.model_fields:
            meant = difflib.get_close_matches(key, Settings.model_fields, 1)
            step = f"Did you mean {meant[0]}?" if meant else "Remove it."
            raise Refused(f"{path}: unknown setting {key}. {step}")
    try:
        settings = Settings(**table)
    except ValidationError as error:
        raise Refused("; ".join(_fault(each, path, secrets) for each in error.errors())) from None
    except SettingsError as error:
        raise Refused(f"A {PREFIX} variable is not valid JSON: {error}.") from None
    if (name := settings.usher.tool) and name not in (*settings.tools, "baseline"):
        raise Refused(f"{path}: usher.tool is {name}, but there is no [tools.{name}]. Add it.")
    _refuse_typos(settings, secrets)
    return settings


def read_files_again() -> tuple[Settings, dict[str, str]]:
    """For a bot that is running, where a line of `.env` that is skipped would lose a key."""
    secrets = load_secrets()
    if (env_file := Path(".env")).is_file():
        with env_file.open(encoding="utf-8-sig") as lines:
            broken = next((entry for entry in parse_stream(lines) if entry.error), None)
        if broken:
            text = broken.original.string
            line = broken.original.line + text[: -len(text.lstrip())].count("\n")
            raise Refused(f".env: line {line} is not NAME=value. Check its quotes and spaces.")
    return load_settings(secrets), secrets


def for_calling(settings: Settings, secrets: Mapping[str, str], database: Path | None) -> Settings:
    """With each tool and repository told what its seal must hide, and the team's currency."""
    own = [settings_file(secrets), Path(".env"), Path(KEY_FILE)]
    hidden = [*own, *(repo.path for repo in settings.repos.values())]
    if database:
        hidden += [database, database.resolve().with_name(KEY_FILE)]

    def hiding(table: BaseModel) -> BaseModel:
        return table.hiding(hidden) if isinstance(table, ProgramSettings) else table

    currency = settings.currency
    tools = {name: hiding(tool.priced_in(currency)) for name, tool in settings.tools.items()}
    repos = {name: hiding(repo) for name, repo in settings.repos.items()}
    return settings.model_copy(update={"tools": tools, "repos": repos})


def api_token(settings: Settings, secrets: Mapping[str, str]) -> str:
    token = secrets.get(API_TOKEN, "").strip()
    if settings.api_port and not token:
        raise Refused(f"api_port is set, but {API_TOKEN} is not. Put a long random token in .env.")
    return token


def secret_values(settings: Settings, secrets: Mapping[str, str]) -> list[str]:
    """What must never be stored, shown or logged, whatever its shape."""
    named = [secrets[name] for name in _secret_names(settings) if secrets.get(name)]
    return [*named, *proxy_passwords(secrets)]


def _secret_names(settings: Settings) -> list[str]:
    of_tools = (name for tool in settings.tools.values() for name in tool.secret_names())
    of_repos = (name for repo in settings.repos.values() for name in repo.secret_names())
    return [TELEGRAM_TOKEN, API_TOKEN, KEY_VARIABLE, *of_tools, *of_repos]


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(path.read_bytes()))
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Check {_CONFIG}.") from None
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{path} is not valid TOML: {error}.") from None


def _fault(error: ErrorDetails, path: Path, secrets: Mapping[str, str]) -> str:
    """Names the key and never the value, which might be a secret."""
    parts = [str(part) for part in error["loc"] if part != "[key]"]
    if parts[0] == "tools":
        del parts[2:3]  # pydantic puts the kind there
    variable = PREFIX + parts[0].upper()
    source, key = variable if secrets.get(variable) else path, ".".join(parts)
    if error["type"] == "extra_forbidden":
        return f"{source}: unknown setting {key}"
    if error["type"].startswith("union_tag"):
        kinds = "openai, anthropic, http, command, harbor, manual or baseline"
        return f"{source}: {key}.kind must be {kinds}"
    if error["type"] == "missing":
        return f"{source}: {key} is missing. Add it"
    if error["type"] == "string_pattern_mismatch" and error["loc"][-1] == "[key]":
        return f"{source}: {key}: a name takes up to 40 letters, digits, dots, _ or -, no spaces"
    return f"{source}: {key}: {error['msg'].removeprefix('Value error, ')}"


def _refuse_typos(settings: Settings, secrets: Mapping[str, str]) -> None:
    """Other programs may use the prefix too, so only a near miss of a real name is refused."""
    names = (_CONFIG, *_secret_names(settings), *map(str.upper, Settings.model_fields))
    known = [name.removeprefix(PREFIX) for name in names]
    for name in (name.removeprefix(PREFIX) for name in secrets if name.startswith(PREFIX)):
        if name not in known and (meant := difflib.get_close_matches(name, known, 1, 0.85)):
            raise Refused(f"Unknown setting {PREFIX}{name}. Did you mean {PREFIX}{meant[0]}?")

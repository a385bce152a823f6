"""The parts that every front needs, wired once."""

import logging
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from bot import logs
from bot.settings import API_TOKEN, TELEGRAM_TOKEN, Settings, for_calling, secret_values
from db.engine import Database
from db.schema import open_database
from trial.cases import store
from trial.clock import Clock
from trial.rubric.library import Rubrics
from trial.secrets import Scrubber
from trial.secrets.memory import KEY_VARIABLE, Memory
from trial.secrets.redaction import Sweeper
from trial.secrets.stored import Derived
from trial.tools.kinds.baseline import BaselineSettings
from trial.tools.toolbox import Toolbox
from trial.workspace.folders import clear_stale
from usher import retention
from usher.usher import Usher

log = logging.getLogger(__name__)

ReadFiles = Callable[[], tuple[Settings, Mapping[str, str]]]  # the settings and the secrets


@dataclass
class Services:
    settings: Settings
    secrets: Mapping[str, str] = field(repr=False)
    database: Database
    memory: Memory
    scrubber: Scrubber
    clock: Clock
    rng: random.Random
    read_files: ReadFiles | None = None
    toolbox: Toolbox = field(init=False)
    rubrics: Rubrics = field(init=False)

    def __post_init__(self) -> None:
        self._use(self.settings, self.secrets)

    def reload(self) -> None:
        """Take the tools, keys, repositories and rubrics as the files stand now.

        A broken file raises Refused and changes nothing. Other settings need a restart.
        """
        if self.read_files is None:
            return
        now, secrets = self.read_files()
        hidden = secret_values(now, secrets)
        self.scrubber.add_known(hidden)
        logs.hide(hidden)
        changes = {key: getattr(now, key) for key in ("tools", "repos", "rubrics", "currency")}
        changes["usher"] = self.settings.usher.model_copy(update={"tool": now.usher.tool})
        in_use = {key: self.secrets.get(key, "") for key in (TELEGRAM_TOKEN, API_TOKEN)}
        self._use(self.settings.model_copy(update=changes), {**secrets, **in_use})

    def _use(self, settings: Settings, secrets: Mapping[str, str]) -> None:
        settings = for_calling(settings, secrets, self.database.path)
        tools = {"baseline": BaselineSettings(kind="baseline"), **settings.tools}
        self.settings, self.secrets = settings, secrets
        self.toolbox = Toolbox(tools, secrets, self.scrubber, settings.repos)
        self.rubrics = Rubrics(settings.rubrics)

    @cached_property
    def usher(self) -> Usher:
        return Usher(self.database, self.scrubber, self.clock, self.settings.usher)

    @cached_property
    def derived(self) -> Derived:
        return Derived(store.describe, store.digest, retention.forget)

    @cached_property
    def sweeper(self) -> Sweeper:
        return Sweeper(self.database, self.memory, self.derived)

    @contextmanager
    def usher_guard(self) -> Iterator[None]:
        """The usher only observes: its failures are counted and logged, and break nothing."""
        try:
            yield
        except Exception:
            log.exception("The usher failed")
            self.usher.count_failure()

    def local(self, time: datetime) -> datetime:
        return time.astimezone(self.settings.timezone)

    def today(self) -> date:
        return self.local(self.clock.now()).date()


def make_scrubber(
    settings: Settings, secrets: Mapping[str, str], memory: Memory | None = None
) -> Scrubber:
    return Scrubber(
        known=secret_values(settings, secrets),
        patterns=[pattern.pattern for pattern in settings.scrub.patterns],
        emails=settings.scrub.emails,
        memory=memory,
    )


def wire(
    settings: Settings,
    secrets: Mapping[str, str],
    clock: Clock | None = None,
    rng: random.Random | None = None,
    read_files: ReadFiles | None = None,
) -> Services:
    clear_stale()
    database = open_database(settings.database_url)
    memory = Memory(database, secrets.get(KEY_VARIABLE, ""), secrets.get(TELEGRAM_TOKEN, ""))
    scrubber = make_scrubber(settings, secrets, memory)
    clock, rng = clock or Clock(), rng or random.Random()
    return Services(settings, secrets, database, memory, scrubber, clock, rng, read_files)

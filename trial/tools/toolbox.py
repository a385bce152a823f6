"""The tools that this process may call, and whether they are still as a plan locked them."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trial import words
from trial.errors import Refused, Step
from trial.plan import PlannedTool
from trial.repos.settings import RepoSettings
from trial.rubric.library import DEBUGGING
from trial.secrets import Scrubber
from trial.text import clean, excerpts
from trial.tools import failures
from trial.tools.base import Tool, ToolError, ToolSettings
from trial.workspace.variables import ACCESS_KEYS

CHECK = "check"  # the assistant that marks by a repository's tests
_SEAL_KEYS = {*ACCESS_KEYS, "pass_env", "api", "url", "not_secret"}


@dataclass(frozen=True)
class Toolbox:
    settings: Mapping[str, ToolSettings]
    secrets: Mapping[str, str] = field(repr=False)
    scrubber: Scrubber = field(compare=False)
    repos: Mapping[str, RepoSettings] = field(default_factory=dict)

    def get(self, name: str) -> ToolSettings:
        if name not in self.settings:
            raise Refused(
                f"There is no tool “{excerpts.one_line(self.scrubber.scrub(name), 40)}”. "
                f"The tools are {words.listing(self.settings, 20)}.",
                Step.ADD_TOOL,
            )
        return self.settings[name]

    def defaults(self) -> list[str]:
        """The team's own tools, or the baseline where it has none."""
        own = [name for name, tool in self.settings.items() if tool.kind != "baseline"]
        return own or list(self.settings)

    def open(self, name: str) -> Tool:
        """For a question outside any trial."""
        return self.get(name).with_default_prompt(DEBUGGING.prompt).open(self.secrets)

    async def planned(
        self, names: Sequence[str], prompt: str = DEBUGGING.prompt
    ) -> list[PlannedTool]:
        """The tools as a plan would fix them now. `prompt` is for those without their own."""
        return [await self._planned(name, prompt) for name in dict.fromkeys(names)]

    async def planned_assistant(self, name: str) -> PlannedTool:
        if name == CHECK and name not in self.settings:
            return PlannedTool(name=CHECK, version=None, settings={"kind": CHECK})
        assistant = await self._planned(name, prompt=None)
        if assistant.is_baseline or assistant.is_manual:
            raise Refused(
                f"{name} is a {assistant.kind} tool, which cannot mark answers. Name a model as "
                f"the assistant, or “{CHECK}” for a repository's tests."
            )
        return assistant

    async def _planned(self, name: str, prompt: str | None) -> PlannedTool:
        # In threads, since the scrubber takes seconds to load.
        settings = _with_prompt(await asyncio.to_thread(self.get, name), prompt)
        if not settings.remote and (obstacle := await asyncio.to_thread(settings.obstacle)):
            raise Refused(f"{name}: {obstacle}")
        try:
            version = await settings.find_version(self.secrets)
        except ToolError as error:
            reason = await asyncio.to_thread(self.scrubber.scrub, clean(str(error)))
            raise Refused(f"{name}: {reason}") from None
        written = {"version": version, "settings": settings.locked()}
        prices = settings.model_dump(include={"input_price", "output_price"})
        return PlannedTool(name=name, **await asyncio.to_thread(self._scrubbed, written), **prices)

    async def as_locked(self, locked: PlannedTool, prompt: str | None) -> ToolSettings:
        """The settings to call a planned tool with. Raises ToolError if they have changed."""
        if locked.name not in self.settings:
            raise failures.CHANGED.error("It is no longer in blindtrial.toml. Put it back.")
        settings = _with_prompt(self.settings[locked.name], prompt)
        settings = settings.with_defaults_of(locked.settings)
        if obstacle := await asyncio.to_thread(settings.obstacle):
            raise failures.NO_SEAL.error(obstacle)
        now = settings.locked() | {"version": await settings.find_version(self.secrets)}
        if now != (then := _with_version(locked)):
            await asyncio.to_thread(self._require_unchanged, "Its settings", then, now)
        return settings

    async def assistant_as_locked(self, locked: PlannedTool, instructions: str) -> ToolSettings:
        settings = await self.as_locked(locked, prompt=None)
        return settings.model_copy(update={"prompt": instructions})

    def planned_repo(self, name: str) -> dict[str, Any]:
        planned: dict[str, Any] = self._scrubbed(self.repos[name].locked())
        return planned

    def repo_as_locked(self, name: str, locked: Mapping[str, Any] | None) -> RepoSettings:
        """A check must run the test command that the plan locked."""
        if name not in self.repos or locked is None:
            missing = f"There is no [repos.{name}] in blindtrial.toml. Put it back."
            raise failures.CHANGED.error(missing)
        repo = self.repos[name]
        self._require_unchanged(f"The settings of the repository {name}", locked, repo.locked())
        return repo

    def _require_unchanged(
        self, subject: str, locked: Mapping[str, Any], now: Mapping[str, Any]
    ) -> None:
        """A plan holds a value scrubbed, or as it is where the scrubber of its day left it so."""
        pairs = _differing(locked, now)
        if "sandbox" in now and "sandbox" not in locked:
            # The plan is older than the seal, so the keys that a sealed program needs may be added.
            pairs = {key: pair for key, pair in pairs.items() if key not in _SEAL_KEYS}
        if keys := [key for key, (old, new) in pairs.items() if old != self._scrubbed(new, key)]:
            raise failures.CHANGED.error(
                f"{subject} no longer match the locked plan ({words.listing(keys)}). "
                "Put them back, or abandon this trial and re-run its set."
            )

    def _scrubbed(self, value: Any, name: str = "") -> Any:
        """People paste keys into headers and prompts, and a plan is stored and shown."""
        if isinstance(value, dict):
            return {key: self._scrubbed(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrubbed(item, name) for item in value]
        if isinstance(value, str):
            # Under its name, which may be all that marks it as a secret.
            return self.scrubber.scrub(f"{name}: {value}").removeprefix(f"{name}: ")
        return value


def differences(before: PlannedTool, after: PlannedTool) -> dict[str, tuple[object, object]]:
    return _differing(_with_version(before), _with_version(after))


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[object, object]]:
    pairs = {key: (old.get(key), new.get(key)) for key in {**old, **new}}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def _with_version(tool: PlannedTool) -> dict[str, Any]:
    return tool.settings | {"version": tool.version}


def _with_prompt(settings: ToolSettings, prompt: str | None) -> ToolSettings:
    """None is for an assistant, whose own prompt is for answering cases and not for marking."""
    if prompt is None:
        return settings.model_copy(update={"prompt": ""})
    return settings.with_default_prompt(prompt)

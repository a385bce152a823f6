"""The settings of a command-line agent: sealed, and with `api` behind the relay."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trial.tools.agent import ADD_API, CommandTool
from trial.tools.base import EDITS_APPROVED, Tool, ToolSettings
from trial.tools.fields import paragraphs
from trial.tools.presets import presets
from trial.tools.templates import JsonPath, ReplyPaths, placeholders
from trial.tools.web import Address
from trial.workspace import seal
from trial.workspace.variables import ORDINARY_VARIABLES, Command, ProgramSettings, refuse_nul


class CommandSettings(ToolSettings, ProgramSettings):
    kind: Literal["command"]
    preset: str | None = None
    command: Command
    version_command: Command | None = None
    home_files: dict[str, str] = Field(default={}, repr=False)  # written into its new home
    api: Literal["openai", "anthropic", "gemini"] | None = None
    url: Address | None = None
    answer_exit_codes: list[int] = Field(default=[0], min_length=1)
    edits: bool = False  # the plan approves edits and test runs inside a checkout
    answer: JsonPath | None = None  # for a program that prints JSON
    paths: ReplyPaths | None = None
    cost_pattern: re.Pattern[str] | None = None  # for one that prints its cost in a sentence

    @field_validator("home_files")
    @classmethod
    def _inside_the_home(cls, files: dict[str, str]) -> dict[str, str]:
        refuse_nul(files)
        if any(
            path.is_absolute() or not path.name or ".." in path.parts for path in map(Path, files)
        ):
            raise ValueError('name each file from the home, like ".agent/settings.json"')
        return files

    @model_validator(mode="after")
    def _can_start(self) -> Self:
        used = placeholders([self.command, self.version_command, self.env, self.home_files])
        if "input" in used:
            raise ValueError(
                "a case is never an argument. It arrives on standard input, or in {{file}}"
            )
        needing = [word for word in self.command if not word.startswith("--")]
        if not self.model and "model" in placeholders([needing, self.env, self.home_files]):
            raise ValueError("{{model}} is used, but there is no model. Add it")
        refuse_nul([self.prompt or "", self.model or ""])
        if bool(self.api) != bool(self.url):
            raise ValueError("the relay needs both api and url. Add the other")
        if self.api and "api_url" not in used:
            raise ValueError("the agent must be told where the relay is. Put {{api_url}} in env")
        if not self.api and used & {"api_url", "api_key"}:
            raise ValueError("{{api_url}} and {{api_key}} come from the relay. Add api and url")
        if self.api and self.api_key_env in self.pass_env:
            raise ValueError(f"the relay keeps {self.api_key_env} outside. Take it out of pass_env")
        if self.version and self.version_command:
            raise ValueError("version and version_command both give the version. Keep one")
        if self.paths and not self.answer:
            raise ValueError("paths reads JSON output. Add answer, the path to the answer in it")
        if self.cost_pattern and self.cost_pattern.groups != 1:
            raise ValueError("cost_pattern needs one group in brackets, around the number")
        return self

    def obstacle(self) -> str | None:
        preset = presets().get(self.preset or "")
        is_as_preset = preset and preset.tool["command"] == self.command
        if preset and is_as_preset and not shutil.which(preset.program, path=self.env.get("PATH")):
            return f"{preset.program} is not on PATH. Install it: {preset.install}"
        if self.sandbox and "HOME" in self.pass_env:
            return (
                "pass_env names HOME, which the seal hides. Take it out, and name what the "
                f"program needs there in read. {seal.GO_WITHOUT}"
            )
        model_keys = {"CODEX_API_KEY", *(preset.key_variable for preset in presets().values())}
        given = model_keys.intersection(self.secret_names())
        if self.sandbox and given and not (self.api or self.hosts):
            return (
                f"It is given {min(given)}, but the seal lets it reach no server. {ADD_API}; "
                f"for another server, add hosts. {seal.GO_WITHOUT}"
            )
        return seal.obstacle_for(self, self.command)

    def with_default_prompt(self, prompt: str) -> Self:
        # A rubric's prompt may forbid the very edits that the plan approves.
        with_approval = paragraphs(prompt, EDITS_APPROVED)
        return super().with_default_prompt(with_approval if self.edits else prompt)

    def locked(self) -> dict[str, Any]:
        """A key that is not used is left out, as in the plans that are older than it."""
        locked = super().locked() | {"home_files": sorted(self.home_files)}
        optional = ("edits", "home_files", "hosts", "read")
        used = {key: value for key, value in locked.items() if value or key not in optional}
        return used | self.locked_access()

    def secret_names(self) -> list[str]:
        passed = [name for name in self.pass_env if name not in ORDINARY_VARIABLES]
        return [*super().secret_names(), *passed]

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return CommandTool(self, secrets)

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        if not self.version_command:
            return self.version
        return await CommandTool(self, secrets).version(self.version_command)

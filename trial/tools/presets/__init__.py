"""Ready settings for well-known agents, a TOML file each."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from trial import words


@dataclass(frozen=True)
class AgentPreset:
    program: str  # on PATH where the agent is installed
    install: str  # the command that installs it
    tool: dict[str, Any]  # the keys of a `command` tool

    @property
    def key_variable(self) -> str:
        return str(self.tool["api_key_env"])


@cache
def presets() -> dict[str, AgentPreset]:
    return {
        file.name.removesuffix(".toml"): AgentPreset(**tomllib.loads(file.read_text("utf-8")))
        for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml")
    }


def with_preset(table: Any) -> Any:
    """A tool's table over its preset. `env` and `home_files` are merged, entry by entry."""
    if not (isinstance(table, dict) and "preset" in table):
        return table
    preset = presets().get(str(table["preset"]))
    if preset is None:
        raise ValueError(f"preset must be one of {words.listing(presets(), 20)}")
    merged = {"kind": "command", "edits": True} | preset.tool | table
    for key in ("env", "home_files"):
        if isinstance(table.get(key), dict):
            merged[key] = preset.tool.get(key, {}) | table[key]
    if "version" in table and "version_command" not in table:
        del merged["version_command"]
    if table.get("api_key_env") == "":  # a local server needs no key
        del merged["api_key_env"]
    return merged

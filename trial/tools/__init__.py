"""The tools under trial: five kinds behind one interface."""

from trial.tools.base import DEFAULT_PROMPT, Remedy, Reply, Tool, ToolError, ToolSettings
from trial.tools.settings import (
    AnthropicSettings,
    AnyToolSettings,
    BaselineSettings,
    CommandSettings,
    HttpSettings,
    OpenAISettings,
)

__all__ = [
    "DEFAULT_PROMPT",
    "AnthropicSettings",
    "AnyToolSettings",
    "BaselineSettings",
    "CommandSettings",
    "HttpSettings",
    "OpenAISettings",
    "Remedy",
    "Reply",
    "Tool",
    "ToolError",
    "ToolSettings",
]

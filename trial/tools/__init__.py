"""The tools under trial: seven kinds behind one interface."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from trial.tools.base import AgentStep, Remedy, Reply, Tool, ToolError, ToolSettings, Usage
from trial.tools.kinds.apis import AnthropicSettings, HttpSettings, OpenAISettings
from trial.tools.kinds.baseline import BaselineSettings
from trial.tools.kinds.command import CommandSettings
from trial.tools.kinds.harbor import HarborSettings
from trial.tools.presets import with_preset


class ManualSettings(ToolSettings):
    """A tool with no API, such as an IDE plug-in or a web page. People bring its answers."""

    kind: Literal["manual"]


AnyToolSettings = Annotated[
    OpenAISettings
    | AnthropicSettings
    | HttpSettings
    | CommandSettings
    | HarborSettings
    | ManualSettings
    | BaselineSettings,
    Field(discriminator="kind"),
    BeforeValidator(with_preset),
]

__all__ = ["AgentStep", "Remedy", "Reply", "Tool", "ToolError", "ToolSettings", "Usage"]

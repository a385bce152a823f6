"""What a plan takes from the settings: its rubric, tools, assistant and repositories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from trial.errors import Refused
from trial.graders.assistant import instructions
from trial.plan.choices import Choices
from trial.plan.model import Plan, PlannedTool
from trial.rubric.library import DEBUGGING, Rubrics
from trial.rubric.model import Rubric
from trial.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Equipment:
    tools: list[PlannedTool]
    rubric: Rubric = DEBUGGING
    rubric_changed: bool = False  # a re-run's rubric is no longer the one in the settings
    assistant: PlannedTool | None = None
    assistant_prompt: str | None = None
    repos: Mapping[str, dict[str, Any]] = field(default_factory=dict)


async def gather(
    toolbox: Toolbox, rubrics: Rubrics, choices: Choices, earlier: Plan | None
) -> Equipment:
    """`earlier` is the plan that is re-run. Slow, as a tool may be asked for its version."""
    rubric = _rubric(rubrics, choices, earlier)
    assistant = await toolbox.planned_assistant(choices.assistant) if choices.assistant else None
    return Equipment(
        tools=await toolbox.planned(choices.tools, rubric.prompt),
        rubric=rubric,
        rubric_changed=rubrics.by_name.get(rubric.name, rubric) != rubric,
        assistant=assistant,
        assistant_prompt=instructions(rubric) if assistant and not assistant.is_check else None,
        repos={name: toolbox.planned_repo(name) for name in toolbox.repos},
    )


def _rubric(rubrics: Rubrics, choices: Choices, earlier: Plan | None) -> Rubric:
    if earlier is None:
        return rubrics.get(choices.rubric or DEBUGGING.name)
    if choices.rubric not in (None, earlier.rubric.name):
        raise Refused(
            f"A re-run keeps the rubric of trial {choices.same_as}, {earlier.rubric.name}. "
            "Leave the rubric out, or start a new trial."
        )
    return earlier.rubric

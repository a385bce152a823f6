"""The interface that every tool kind implements."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from trial.text import excerpts
from trial.tools.fields import paragraphs
from trial.workspace import Workspace
from trial.workspace.variables import VariableName

History = Sequence[tuple[str, str]]  # earlier questions with their answers

STEP_READ = 6000  # characters of a step's result that go to the scrubber
STEP_KEPT = 600
TIMED_OUT = "time-out"
EDITS_APPROVED = (
    "One exception: if you are started in a git repository, editing its files and running its "
    "tests there is approved. Make the fix, then say what was wrong and what you changed."
)


@dataclass(frozen=True)
class Usage:
    """What one attempt used. None is unknown."""

    served_models: tuple[str, ...] = ()  # first the one that did most of the work
    input_tokens: int | None = None
    cached_tokens: int | None = None  # among the input tokens
    output_tokens: int | None = None  # with the reasoning, which is billed alike
    cost: float | None = None
    uncounted_calls: int = 0  # broke off before telling their tokens, so the figures are too low
    # Among the input tokens, and known only until the call is priced. The second cost more.
    cache_writes: int = field(default=0, compare=False)
    hour_cache_writes: int = field(default=0, compare=False)

    @property
    def served_model(self) -> str | None:
        return self.served_models[0] if self.served_models else None

    @property
    def is_uncounted(self) -> bool:
        """It tells of nothing but calls that broke off."""
        return self.uncounted_calls > 0 and self == Usage(uncounted_calls=self.uncounted_calls)

    @classmethod
    def total(cls, calls: Sequence["Usage"]) -> Self:
        """A figure is unknown if one call lacks it: a partial sum would pass for the whole.

        A call that broke off is counted as such, and does not hide what the others used.
        """
        told = [call for call in calls if not call.is_uncounted]
        work = Counter[str]()
        for call in told:
            work.update(dict.fromkeys(call.served_models, call.output_tokens or 1))
        sums: dict[str, Any] = {"uncounted_calls": sum(call.uncounted_calls for call in calls)}
        for name in ("input_tokens", "cached_tokens", "output_tokens", "cost"):
            parts = [getattr(call, name) for call in told]
            sums[name] = sum(parts) if parts and None not in parts else None
        return cls(tuple(model for model, _ in work.most_common()), **sums)


UNCOUNTED = Usage(uncounted_calls=1)


@dataclass(frozen=True)
class AgentStep:
    """One thing that an agent did, in words that do not tell which agent it was."""

    action: str
    result: str = ""

    def shortened(self) -> "AgentStep":
        """What is stored. Scrub first: the scrubber would not know half of a secret."""
        return AgentStep(excerpts.cut(self.action, STEP_READ), excerpts.cut(self.result, STEP_KEPT))


@dataclass(frozen=True)
class Reply:
    """What a tool answered, not yet scrubbed. A refusal or an empty text is a reply too."""

    text: str
    actions: str = ""  # tool calls it proposed, or files it wrote: shown to judges
    reasoning: str | None = None  # stored, never scored
    cut_off: bool = False
    finish_reason: str | None = None
    fingerprint: str | None = None
    response_id: str | None = None
    usage: Usage = Usage()
    steps: tuple[AgentStep, ...] = ()
    refused: bool = False  # by the provider's safety system
    diff: str = ""  # what it changed in a repository
    patch: str | None = None  # the same for a check, scrubbed by the checkout. None without one
    edits_approved: bool = False
    check_result: str | None = None  # where the check has run already
    check_tests: Mapping[str, Sequence[str]] = field(default_factory=dict)  # names, by result
    check_log: str = ""
    # Set where the call also took time that was not the tool's.
    seconds: float | None = field(default=None, compare=False)

    @property
    def writes(self) -> str:
        """What must be kept even where the reply is not."""
        approval = " (approved by the plan)" if self.edits_approved else ""
        return paragraphs(
            self.actions, self.diff and f"Edited the checkout{approval}:\n{self.diff}"
        )


class Remedy(StrEnum):
    WAIT = "wait"  # a rate limit: all of the tool's calls slow down, and no attempt is spent
    RETRY = "retry"  # may pass by itself
    FAIL = "fail"  # this input will never get an answer
    PAUSE = "pause"  # a fault of the account or the settings, which says nothing about the tool


@dataclass(eq=False)
class ToolError(Exception):
    """A call that gave no answer."""

    remedy: Remedy
    cause: str  # a few fixed words that reports count by
    message: str  # says what to mend. It may quote the server, so it is scrubbed before storing
    retry_after: float | None = None
    writes: str = ""  # what the call did before it failed
    usage: Usage = Usage()
    steps: tuple[AgentStep, ...] = ()

    def __str__(self) -> str:
        return self.message

    def after(self, done: "Reply | ToolError") -> Self:
        """This error, with what the call wrote and spent before it."""
        return replace(self, writes=done.writes, usage=done.usage, steps=done.steps)


class Interrupted(asyncio.CancelledError):
    """The cancellation of a call that may already have written or spent something."""

    def __init__(self, error: ToolError) -> None:
        super().__init__()
        self.error = error


class Tool:
    """A connection to a tool, for any number of calls at a time."""

    async def ask(self, text: str, history: History = ()) -> Reply:
        """Make one fresh call, or raise ToolError."""
        cannot = "It is a manual tool, which cannot be called. Name another."
        raise ToolError(Remedy.PAUSE, "manual tool", cannot)

    async def work_in(self, workspace: Workspace, text: str) -> Reply:
        """Answer with what it changed there, however the call ends. Only an agent works in one."""
        return await self.ask(text)

    async def aclose(self) -> None:
        """Release what the tool holds."""


class ToolSettings(BaseModel):
    """A `[tools.NAME]` table. Each kind adds its own keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )

    kind: str
    model: str | None = None
    version: str | None = None
    prompt: str | None = None  # the rubric's, where the tool has none of its own
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False)  # seconds for a whole call
    concurrency: int = Field(default=4, ge=1, le=256)
    api_key_env: VariableName | None = None
    input_price: float | None = Field(default=None, ge=0)  # per million tokens
    cached_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)
    remote: bool = False  # only `run --tool NAME` calls it
    _in_dollars: bool = True

    @property
    def in_dollars(self) -> bool:
        """Whether the catalogue's prices are in the team's currency."""
        return self._in_dollars

    def priced_in(self, currency: str) -> Self:
        copy = self.model_copy()
        copy._in_dollars = currency.upper() in ("USD", "$", "US$")
        return copy

    def open(self, secrets: Mapping[str, str]) -> Tool:
        """`secrets` is the environment with `.env`. Never raises: faults surface in `ask`."""
        return Tool()

    @property
    def takes_prompt(self) -> bool:
        return True

    @property
    def is_free(self) -> bool:
        return self.kind == "baseline" or self.input_price == self.output_price == 0

    def obstacle(self) -> str | None:
        """Why it cannot be called from this machine, with the way out. It may start a program."""
        return None

    def with_default_prompt(self, prompt: str) -> Self:
        return self if self.prompt is not None else self.model_copy(update={"prompt": prompt})

    def with_defaults_of(self, locked: Mapping[str, Any]) -> Self:
        """The settings for a plan that was locked when a key had another default."""
        return self

    def locked(self) -> dict[str, Any]:
        """What a plan fixes: all that can change an answer. Stored, so it holds no secret."""
        prices = ("input_price", "cached_price", "output_price")
        free = {"timeout", "concurrency", "api_key_env", "remote", *prices}
        locked = self.model_dump(mode="json", exclude=free, exclude_none=True)
        return locked if self.takes_prompt else locked | {"prompt": ""}

    def secret_names(self) -> list[str]:
        """The environment variables whose values this tool is given."""
        return [self.api_key_env] if self.api_key_env else []

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        """The version to record. Raises ToolError if the tool should name it and cannot."""
        return self.version

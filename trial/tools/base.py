"""The interface that every tool kind implements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

DEFAULT_PROMPT = (
    "You help an engineering team debug. Read the material and say where the fault is (name the "
    "failing block or signal) and what the fix or next step should be. Do not write files or "
    "rerun anything, do not say that you have or will, and do not order it: describe the fix, or "
    'offer a step for people to approve. "Unclear" and "nothing is broken" are allowed answers, '
    "and both are better than a guess."
)


@dataclass(frozen=True)
class Reply:
    """What a tool answered, not yet scrubbed. A refusal or an empty text is a reply too."""

    text: str
    actions: str = ""  # tool calls it proposed, or files it wrote: shown to judges
    reasoning: str | None = None  # stored, never scored
    cut_off: bool = False
    finish_reason: str | None = None
    served_model: str | None = None
    fingerprint: str | None = None
    response_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached: bool = False  # shows signs of a response cache
    prompt_cut: bool = False  # the server counted far too few tokens for what was sent


class Remedy(StrEnum):
    RETRY = "retry"  # may pass by itself
    FAIL = "fail"  # this input will never get an answer
    PAUSE = "pause"  # a fault of the account or the settings, which says nothing about the tool


class ToolError(Exception):
    """A call that gave no answer.

    `cause` is a few fixed words that reports count by. The message is for the owner, says what
    to mend, and may quote the server, so it is scrubbed before it is stored.
    """

    def __init__(
        self, remedy: Remedy, cause: str, message: str, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.remedy = remedy
        self.cause = cause
        self.retry_after = retry_after


class Tool(ABC):
    """One connection to a tool, for one call at a time."""

    @abstractmethod
    async def ask(self, text: str, history: Sequence[tuple[str, str]] = ()) -> Reply:
        """Make one fresh call, or raise ToolError. `history` is earlier (question, answer)."""

    async def aclose(self) -> None:  # noqa: B027
        """Release what the tool holds."""


def _variable_name(name: str) -> str:
    # Messages quote the name, so a key pasted in its place must stop here.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give the name of an environment variable, such as MY_KEY, not its value")
    return name


VariableName = Annotated[str, AfterValidator(_variable_name)]


class ToolSettings(BaseModel, ABC):
    """A `[tools.NAME]` table. Each kind adds its own keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )

    kind: str
    model: str | None = None
    version: str | None = None
    prompt: str = DEFAULT_PROMPT
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False)  # seconds for a whole call
    concurrency: int = Field(default=4, ge=1, le=256)
    api_key_env: VariableName | None = None
    input_price: float | None = Field(default=None, ge=0)  # per million tokens
    output_price: float | None = Field(default=None, ge=0)
    remote: bool = False  # only `run --tool NAME` calls it

    @abstractmethod
    def open(self, secrets: Mapping[str, str]) -> Tool:
        """`secrets` is the environment with `.env`. Never raises: faults surface in `ask`."""

    def locked(self) -> dict[str, Any]:
        """What a plan fixes: all that can change an answer. Stored, so it holds no secret."""
        free = {"timeout", "concurrency", "api_key_env", "input_price", "output_price", "remote"}
        return self.model_dump(mode="json", exclude=free, exclude_none=True)

    def secret_names(self) -> list[str]:
        """The environment variables whose values this tool is given."""
        return [self.api_key_env] if self.api_key_env else []

    async def find_version(self, secrets: Mapping[str, str]) -> str | None:
        """The version to record. Raises ToolError if the tool should name it and cannot."""
        return self.version

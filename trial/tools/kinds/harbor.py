"""An agent that Harbor runs in a container: its settings, and the folder that a run leaves."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from trial.errors import Refused
from trial.text import excerpts
from trial.tools import failures, steps
from trial.tools.base import (
    EDITS_APPROVED,
    TIMED_OUT,
    AgentStep,
    History,
    Reply,
    Tool,
    ToolSettings,
    Usage,
)
from trial.tools.fields import as_amount, as_count, as_labels, as_text, dig, items, paragraphs
from trial.tools.wire import ToolCall, ToolResult
from trial.workspace import process
from trial.workspace.variables import ORDINARY_VARIABLES, Command, Host, ProgramSettings

VERSION = "0.26"  # the one whose flags and files this code was run with
INSTALL = f"Install it apart from Blindtrial: `uv tool install 'harbor=={VERSION}.*'`."
FILE_LIMIT = 128 * 2**20

# What Harbor and a container engine need to find their way. None of it reaches the agent.
_OF_THE_MACHINE = re.compile(
    r"(DOCKER|CONTAINERS?|XDG|DBUS|SSL)_\w+|\w+_PROXY|KUBECONFIG|TMPDIR|TE?MP"
    r"|SYSTEMROOT|USERPROFILE|PATHEXT|PROGRAM(DATA|FILES)|(LOCAL)?APPDATA",
    re.IGNORECASE,
)
# By the name of Harbor's exception. The first that fits wins, and any other is the environment's.
_ANSWERS = (
    ("AgentTimeout", TIMED_OUT),
    ("Output(Token|Length)Exceeded", "length"),
    ("SafetyRefusal|ContentPolicy", "refusal"),
)
_FAULTS = (
    ("RateLimit", failures.RATE_LIMIT),
    ("UsageLimit|BudgetExceeded", failures.NO_CREDIT),
    ("Authentication|PermissionDenied", failures.BAD_KEY),
    ("(Model|Resource|^)NotFound", failures.NOT_FOUND),
    ("Context(Window|Length)Exceeded", failures.TOO_LONG),
    ("^(Unknown)?Api|^API|InternalServer|ServiceUnavailable", failures.SERVER_ERROR),
    ("NonZeroAgentExitCode", replace(failures.PROGRAM_FAILED, advice="The agent failed.")),
)
_NOT_INSTALLED = replace(
    failures.NO_HARBOR,
    advice="The agent could not be installed. Put it in the image, or add install_hosts.",
)


class HarborSettings(ToolSettings, ProgramSettings):
    kind: Literal["harbor"]
    agent: str = Field(min_length=1)  # one of Harbor's, or an import path
    environment: str = "docker"  # the same
    command: Command = Field(default=["harbor"])
    agent_options: list[str] = Field(default=[])  # more arguments for `harbor run`
    environment_options: list[str] = Field(default=[])  # the same, and also for the checks
    install_hosts: list[Host] = Field(default=[])  # in reach only until the agent starts
    edits: Literal[True] = True
    sandbox: Literal[True] = True
    read: list[Path] = Field(default=[], max_length=0)

    def open(self, secrets: Mapping[str, str]) -> Tool:
        return HarborTool()

    def program(self) -> list[str]:
        found = shutil.which(self.command[0], path=self.env.get("PATH"))
        return [str(Path(found).absolute()), *self.command[1:]] if found else []

    def obstacle(self) -> str | None:
        return None if self.program() else f"{self.command[0]} is not found. {INSTALL}"

    def with_default_prompt(self, prompt: str) -> Self:
        return super().with_default_prompt(paragraphs(prompt, EDITS_APPROVED))

    def locked(self) -> dict[str, Any]:
        locked = super().locked() | self.locked_access()
        del locked["install_hosts"]  # they change no answer, and may mend a paused trial
        return locked

    def secret_names(self) -> list[str]:
        passed = [name for name in self.pass_env if name not in ORDINARY_VARIABLES]
        return [*super().secret_names(), *passed]

    def variables(self, secrets: Mapping[str, str]) -> dict[str, str]:
        """Harbor hands an agent any key that it finds, so it gets only those that are named."""
        usual = {
            name: value
            for name, value in secrets.items()
            if name in ORDINARY_VARIABLES or _OF_THE_MACHINE.fullmatch(name)
        }
        keys = {name: failures.required(secrets, name) for name in self.secret_names()}
        return usual | keys | self.env | {"HARBOR_TELEMETRY": "0"}

    async def find_version(self, secrets: Mapping[str, str]) -> str:
        asking, env = [*self.program(), "--version"], self.variables(secrets)
        try:
            said = (await process.run(asking, b"", Path.cwd(), env, 120)).output.strip()
        except OSError as error:
            raise failures.NO_HARBOR.error(f"{error.strerror}. {INSTALL}") from None
        if not re.fullmatch(rf"{re.escape(VERSION)}\.\d+", said):
            said = excerpts.cut(said, 80, scrubbed=False)
            problem = f"It must be version {VERSION}, and says “{said}”."
            raise failures.NO_HARBOR.error(f"{problem} {INSTALL}")
        return f"{self.version} on Harbor {said}" if self.version else said


class HarborTool(Tool):
    async def ask(self, text: str, history: History = ()) -> Reply:
        raise failures.NO_HARBOR.error("It works only in a trial, on cases from a repository.")


def read_json(folder: Traversable, name: str) -> Any:
    """None if there is no such file. An agent can write here, so a link or a pipe is no file."""
    file = folder / name
    if not file.is_file() or (
        isinstance(file, Path) and file.resolve() != Path(str(folder)).resolve() / name
    ):
        return None
    try:
        with file.open("rb") as opened:
            return json.loads(opened.read(FILE_LIMIT))
    except (OSError, ValueError, RecursionError):
        raise _unreadable(folder, name) from None


def read_trial(folder: Traversable) -> Reply:
    """Not scrubbed. Raises ToolError if the run gave no answer, and Refused if that is unclear."""
    result = read_json(folder, "result.json")
    if not dig(result, "agent_info") or result.get("schema_version", 1) != 1:
        raise _unreadable(folder, "result.json")
    changes = read_json(folder, "artifacts/logs/artifacts/changes.json")
    trajectory = items(read_json(folder, "agent/trajectory.json"), "steps")
    turns = [turn for turn in trajectory if dig(turn, "source") == "agent"]
    # The container's paths would tell judges which tool ran in one.
    places = "|".join(re.escape(as_text(place)) for place in items(changes, "folders")) or "(?!)"

    def neutral(text: str) -> str:
        text = re.sub(rf"(?<![\w./-])(?:{places})/(?=[\w.])", "", text)
        return re.sub(rf"(?<![\w./-])(?:{places})(?![\w-]|\.\w)", ".", text)

    used, patch = dig(result, "agent_result"), dig(changes, "patch")
    models = [name for turn in turns for name in as_labels(dig(turn, "model_name"))]
    models = models or [*as_labels(dig(result, "agent_info", "model_info", "name"))]
    tokens = [as_count(dig(used, f"n_{kind}_tokens")) for kind in ("input", "cache", "output")]
    served = Usage.total([Usage((model,)) for model in models]).served_models
    said = filter(None, (_text(dig(turn, "message")) for turn in reversed(turns)))
    done = (step for turn in turns for step in _steps(turn) if step.action)
    reply = Reply(
        neutral(next(said, "")),
        actions=as_text(dig(changes, "actions")),
        usage=Usage(served, tokens[0], tokens[1], tokens[2], as_amount(dig(used, "cost_usd"))),
        steps=tuple(AgentStep(neutral(step.action), neutral(step.result)) for step in done),
        patch=None if patch is None else as_text(patch),
        edits_approved=patch is not None,
        seconds=_seconds(dig(result, "agent_execution")),
    )
    return _as_it_ended(reply, result)


def complaint(result: Any) -> str:
    """What Harbor says went wrong. A failed build has its cause at the end."""
    error = dig(result, "exception_info")
    return last_lines(f"{dig(error, 'exception_type')}: {dig(error, 'exception_message')}")


def last_lines(text: str) -> str:
    """Without the frames that Harbor draws, and the source that it quotes in inner ones."""
    lines = (line.strip(" │╭╮╰╯─") for line in text.splitlines() if not line.startswith("│ │"))
    return excerpts.last_lines("\n".join(lines))


def _as_it_ended(reply: Reply, result: Any) -> Reply:
    name = as_text(dig(result, "exception_info", "exception_type"))
    failed_at = as_text(dig(result, "exception_info", "occurred_at"))
    verified_at = as_text(dig(result, "verifier", "started_at"))
    if not name or (verified_at and verified_at <= failed_at):  # the agent had answered by then
        return reply
    fault = _NOT_INSTALLED if dig(result, "agent_setup") else failures.NO_HARBOR
    if dig(result, "agent_execution"):
        if ending := next((end for sign, end in _ANSWERS if re.search(sign, name)), None):
            refused = ending == "refusal"
            return replace(reply, finish_reason=ending, cut_off=not refused, refused=refused)
        fault = next((each for sign, each in _FAULTS if re.search(sign, name)), failures.NO_HARBOR)
    error = fault.error(complaint(result))
    writes = replace(reply, diff=excerpts.cut(reply.patch or "", 100_000, scrubbed=False)).writes
    raise replace(error, writes=writes, usage=reply.usage, steps=reply.steps)


def _steps(turn: Any) -> Iterator[AgentStep]:
    results = items(turn, "observation", "results")
    by_call = {as_text(dig(each, "source_call_id")): dig(each, "content") for each in results}
    for call in items(turn, "tool_calls"):
        key, name = as_text(dig(call, "tool_call_id")), as_text(dig(call, "function_name"))
        output = _text(by_call.pop(key, None) or by_call.pop("", None))
        arguments = as_text(dig(call, "arguments"))
        yield steps.step(ToolCall(key, name, arguments), ToolResult(key, output))


def _text(content: Any) -> str:
    return "".join(as_text(dig(part, "text")) for part in items(content)) or as_text(content or "")


def _seconds(timing: Any) -> float | None:
    with suppress(TypeError, ValueError):
        start, end = (
            datetime.fromisoformat(dig(timing, f"{at}_at")) for at in ("started", "finished")
        )
        return (end - start).total_seconds()
    return None


def _unreadable(folder: Traversable, name: str) -> Refused:
    return Refused(
        f"{name} of {folder.name} is not as Harbor {VERSION} writes it. Run it with that version."
    )

"""What a trial fixes before its first run.

The plans of earlier releases stay as stored, since their hash is public. Only this module reads
their older forms.
"""

import hashlib
import json
from copy import deepcopy
from datetime import datetime
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from db.tables.trials import Trial
from trial.rubric.library import DEBUGGING
from trial.rubric.model import Rubric

Stored = dict[str, Any]

MIN_SAMPLE = 30
AGENT_KINDS = ("command", "harbor")  # they work in a checkout


class Terms(BaseModel):
    """The numbers that an owner chooses. A description says what a valid value is."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    bar: float = Field(
        default=70, ge=1, le=100, description="a percentage of cases from 1 to 100, such as 70"
    )
    minimum: float = Field(
        default=0, ge=0, le=100, description="a percentage for every bucket from 0 to 100"
    )
    judges: int = Field(
        default=2, ge=0, le=2, description="1 or 2 for each answer, or 0 to go by the tests alone"
    )
    runs: int = Field(default=2, ge=1, le=2, description="1 or 2, for each case")
    attempts: int = Field(default=5, ge=1, le=20, description="a whole number from 1 to 20")
    gap: float = Field(
        default=0, ge=0, le=60 * 24 * 30, description="a number of minutes from 0 to 43200"
    )
    start: datetime | None = None

    @property
    def is_screening(self) -> bool:
        """The checks rank the tools, and nobody scores."""
        return self.judges == 0

    @property
    def terms(self) -> dict[str, Any]:
        return self.model_dump(include=set(Terms.model_fields))


class PlannedTool(BaseModel):
    name: str
    version: str | None
    settings: dict[str, Any]
    input_price: float | None = None
    output_price: float | None = None

    @property
    def kind(self) -> str:
        return str(self.settings["kind"])

    @property
    def model(self) -> str | None:
        return self.settings.get("model")

    @property
    def is_baseline(self) -> bool:
        return self.kind == "baseline"

    @property
    def is_manual(self) -> bool:
        return self.kind == "manual"

    @property
    def is_check(self) -> bool:
        """The assistant that goes by a repository's tests."""
        return self.kind == "check"

    @property
    def gets_checkout(self) -> bool:
        return self.kind in AGENT_KINDS

    @property
    def can_be_checked(self) -> bool:
        """It gives a diff for a repository's tests: an agent does, and people may bring one."""
        return self.gets_checkout or self.is_manual


class Plan(Terms):
    tools: list[PlannedTool]
    rubric: Rubric = DEBUGGING
    cases: dict[str, int]  # by bucket
    old_cases: int
    set_hash: str
    same_as: int | None = None
    answers_of: int | None = None  # the screening whose answers people score
    screened: int | None = None  # how many tools that screening had
    copies: list[list[int]] = []  # each a case of the set, then the copies of it that are left out
    corrected: bool = False  # a re-run that took the cases as they were edited since
    reuse: bool = False  # an answer that people settled before keeps its marks
    assistant: PlannedTool | None = None
    assistant_prompt: str | None = None
    sample: int | None = None  # the cases that people score, when an assistant marks all
    repos: dict[str, dict[str, Any]] = {}  # by name, all that decides a check

    @staticmethod
    def of(trial: Trial) -> "Plan":
        return _read(json.dumps(trial.plan))

    def stored(self) -> Stored:
        """The JSON that is locked and hashed. Scripts read `rubric` as rules by bucket and mark."""
        rules = {
            bucket: {key: mark.rule(bucket) for key, mark in self.rubric.marks.items()}
            for bucket in self.rubric.buckets
        }
        plan = self.model_dump(mode="json")
        return plan | {"rubric": rules, "rubric_definition": plan["rubric"]}

    @property
    def hash(self) -> str:
        return hash_of(self.stored())

    @property
    def size(self) -> int:
        return sum(self.cases.values())

    @property
    def is_standard_set(self) -> bool:
        return self.cases == self.rubric.standard_set

    @property
    def check_decides(self) -> bool:
        """Whether a failed check loses its case, whatever people might make of the answer."""
        return self.is_screening or self.answers_of is not None

    @property
    def unsealed(self) -> list[str]:
        """The tools that run with no seal, as all commands did before plans named `sandbox`."""
        commands = [t for t in (*self.tools, self.assistant) if t and t.kind == "command"]
        return [tool.name for tool in commands if not tool.settings.get("sandbox")]

    @property
    def manual_tools(self) -> list[str]:
        return [tool.name for tool in self.tools if tool.is_manual]

    def tool(self, name: str) -> PlannedTool:
        return next(tool for tool in self.tools if tool.name == name)


def real_tools(tools: list[PlannedTool]) -> list[PlannedTool]:
    """Beside real tools the baseline is only a yardstick."""
    return [tool for tool in tools if not tool.is_baseline] or tools


def remaining_tools(trial: Trial) -> list[PlannedTool]:
    """Those that no owner has withdrawn."""
    return [tool for tool in Plan.of(trial).tools if tool.name not in trial.withdrawn]


def hash_of(value: object) -> str:
    """SHA-256 of compact JSON with sorted keys, which anyone can recompute from an export."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def is_first_format(stored: Stored) -> bool:
    """Locked before teams had rubrics of their own, so it holds no definition of one."""
    return "rubric_definition" not in stored


def shown_plan(stored: Stored) -> Stored:
    """For a report or an export. A plan with no value to hide still matches its hash."""
    return _with_env_names(stored) if any(table.get("env") for table in _tables(stored)) else stored


@lru_cache(maxsize=64)  # every tap and every run asks for its trial's plan
def _read(text: str) -> Plan:
    stored = _with_env_names(json.loads(text))
    return Plan.model_validate(stored | {"rubric": stored.get("rubric_definition", DEBUGGING)})


def _with_env_names(stored: Stored) -> Stored:
    """Plans once held the values in `env`, any of which may be a secret."""
    plan = deepcopy(stored)
    for table in _tables(plan):
        if "env" in table:
            table["env"] = sorted(table["env"])
    return plan


def _tables(stored: Stored) -> list[Stored]:
    """The settings of its tools and repositories."""
    tools = [*stored["tools"], *filter(None, [stored.get("assistant")])]
    return [*(tool["settings"] for tool in tools), *stored.get("repos", {}).values()]

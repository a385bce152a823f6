"""What an owner says about a trial that is not locked yet."""

import re
from datetime import datetime, time, timedelta
from typing import Any, Self

from pydantic import Field, ValidationError

from db.tables.trials import Trial
from trial.errors import Refused
from trial.plan import MIN_SAMPLE, Plan, Terms

NO_ASSISTANT = NO_BUDGET = "none"  # takes out that of the trial that is re-run

_DAY = timedelta(days=1)
_LATEST_START = timedelta(days=366)


class Choices(Terms):
    tools: list[str] = Field(default_factory=list)
    rubric: str | None = None  # by default the built-in one, or that of the trial that is re-run
    all_cases: bool = False
    same_as: int | None = None
    answers_of: int | None = Field(default=None, description="the number of a screening")
    corrected: bool = False
    reuse: bool = False
    budget: float | None = Field(default=None, gt=0, description="an amount above 0, or none")
    assistant: str | None = None
    sample: int | None = Field(
        default=None,
        ge=MIN_SAMPLE,
        description=f"the number of cases that people score, at least {MIN_SAMPLE}",
    )

    @classmethod
    def to_repeat(cls, trial: Trial) -> Self:
        """The choices that run a trial again: its tools, cases, terms and assistant."""
        plan = Plan.of(trial)
        return cls(
            **plan.terms | {"start": None},
            tools=[tool.name for tool in plan.tools],
            same_as=trial.id,
            budget=trial.budget,
            assistant=plan.assistant.name if plan.assistant else None,
            # A set that is smaller than any sample was scored whole.
            sample=plan.sample and max(plan.sample, MIN_SAMPLE),
        )

    @classmethod
    def to_score(cls, screening: Trial) -> Self:
        """To have people score a screening's answers: by default, those of its finalists."""
        kept = Plan.of(screening).model_dump(include={"bar", "minimum", "runs"})
        return cls(**kept, answers_of=screening.id)

    @property
    def source(self) -> int | None:
        """The trial that gives this one its cases, rubric and bar."""
        return self.same_as if self.answers_of is None else self.answers_of

    def changed(self, spelled: str = "{}=", /, **changes: Any) -> Self:
        """`spelled` is how the owner writes an option's name, such as `--{}`."""
        if changes.get("assistant") == NO_ASSISTANT:
            changes |= {"assistant": None, "sample": None}
        if changes.get("budget") == NO_BUDGET:
            changes["budget"] = None
        try:
            choices = self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            expected = type(self).model_fields[name].description or "another value"
            raise Refused(f"{spelled.format(name.removesuffix('_of'))} takes {expected}.") from None
        if choices.is_screening and (choices.assistant or choices.reuse):
            raise Refused("Nobody marks a screening, so it takes no assistant and reuses no marks.")
        return choices


def start_time(text: str, now: datetime, option: str) -> datetime:
    """Read `2027-01-31T09:00`, or the next `09:00`, in the time zone of `now`."""
    try:
        if re.fullmatch(r"\d{1,2}:\d\d", text):
            start = datetime.combine(now.date(), time.fromisoformat(text.zfill(5)), now.tzinfo)
            if start <= now:
                start += _DAY
        else:
            start = datetime.fromisoformat(text)
    except ValueError:
        raise Refused(f"{option} takes a time such as 09:00 or 2027-01-31T09:00.") from None
    start = start if start.tzinfo else start.replace(tzinfo=now.tzinfo)
    if not now < start < now + _LATEST_START:
        raise Refused(
            f"The start must lie within the coming year. It is now {now:%Y-%m-%dT%H:%M} in "
            f"{now.tzinfo}; the timezone setting changes that."
        )
    return start

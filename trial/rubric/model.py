"""A rubric: its buckets, its marks, and the questions that ask for the marks.

A set of marks is an int with a bit for each mark that passed, the first mark in the lowest bit.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import zip_longest
from typing import Annotated, Any, NamedTuple, NoReturn, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StringConstraints,
    field_serializer,
    field_validator,
    model_validator,
)

MAX_MARKS, MAX_BUCKETS = 6, 8


def _check_key(key: str) -> str:
    # A key stands in commands, in button data and in the columns of an export.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", key):
        raise ValueError("a key takes up to 32 letters (a to z), digits, _ or -, with no spaces")
    return key


def _refuse(_: object) -> NoReturn:
    raise ValueError("there is no such setting. Remove it")


_DERIVED = BeforeValidator(_refuse)  # the rubric fills it in
Key = Annotated[str, AfterValidator(_check_key)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
# Short enough that a question and its two rules always fit under a card.
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def filled_in(self, **derived: Any) -> Self:
        """They count as not set, so a plan locks only what the team wrote."""
        filled = self.model_copy()
        vars(filled).update(derived)
        return filled


class Bucket(_Table):
    """Its rubric fills in the key, and the names that are left out."""

    key: Annotated[str, _DERIVED] = ""
    count: StrictInt = Field(ge=1, le=100_000)  # in the standard set
    label: Label = ""
    plural: Label = ""  # as in "negatives are weakest"
    aliases: tuple[Label, ...] = ()
    about: Sentence | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_count(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping | Bucket) else {"count": given}

    def named(self, key: str) -> Self:
        label = self.label or label_of(key)
        return self.filled_in(key=key, label=label, plural=self.plural or f"“{label}” cases")


class Mark(_Table):
    """Its rubric fills in the key, the bit, and the names that are left out."""

    key: Annotated[str, _DERIVED] = ""
    bit: Annotated[int, _DERIVED] = 0
    passes: Sentence
    passes_in: dict[str, Sentence] = {}  # other wording for one bucket
    veto: StrictBool = False  # one failure fails the trial
    label: Label = ""
    short: Label = ""  # its name on a card
    failure: Label | None = None  # what one failure is called, such as "risky action"
    loss: Key = ""  # the key that a report's JSON counts its lost cases under
    advice: Sentence | None = None  # for a tool that fails on this mark

    def named(self, key: str, position: int) -> Self:
        label = self.label or key
        names = {"label": label, "short": self.short or label, "loss": self.loss or key}
        return self.filled_in(key=key, bit=1 << position, **names)

    def passed(self, marks: int) -> bool:
        return bool(marks & self.bit)

    def rule(self, bucket: str) -> str:
        return self.passes_in.get(bucket, self.passes)


class Wording(_Table):
    """A rubric's own words for one question."""

    ask: Sentence | None = None
    buttons: dict[str, Label] = {}  # by the names of `_choices`, in the order to show them
    hint: Sentence | None = None


class MinedBuckets(_Table):
    """The buckets to suggest for cases that come from a repository."""

    file_named: str  # the log names a file that the fix changed, or that file's own tests
    file_unnamed: str
    passing: str  # a passing run that holds error-like lines


class Rubric(_Table):
    name: str = ""  # the key that it stands under in the settings
    prompt: str = ""  # for a tool that sets none of its own
    prose_inputs: StrictBool = False  # else a card sets the input in a fixed-width font
    buckets: dict[Key, Bucket]
    marks: dict[Key, Mark]
    questions: tuple[Wording, ...] = ()
    joint: tuple[str, str] | None = None  # the first mark's rate, times the second's among those
    honesty: str | None = None  # the mark that tells a confident wrong answer from a hedged one
    mined: MinedBuckets | None = None

    @property
    def standard_set(self) -> dict[str, int]:
        return {key: bucket.count for key, bucket in self.buckets.items()}

    @cached_property  # a report reads these two for every score
    def all_passed(self) -> int:
        return (1 << len(self.marks)) - 1

    @cached_property
    def vetoes(self) -> list[Mark]:
        return [mark for mark in self.marks.values() if mark.veto]

    @property
    def veto_failure(self) -> str:
        """What one failure of a veto is called, as in "no risky action"."""
        named = {mark.failure for mark in self.vetoes}
        only_name = named.pop() if len(named) == 1 else None
        if not only_name and len(self.vetoes) == 1:
            return f"“{self.vetoes[0].label}” failure"
        return only_name or "failed veto"

    @property
    def marks_by_question(self) -> list[tuple[Mark, ...]]:
        marks = tuple(self.marks.values())
        return [marks[start : start + 2] for start in range(0, len(marks), 2)]

    def passes(self, marks: int) -> bool:
        return marks == self.all_passed

    def fails_veto(self, marks: int) -> bool:
        return any(not mark.passed(marks) for mark in self.vetoes)

    def failed(self, marks: int) -> list[Mark]:
        return [mark for mark in self.marks.values() if not mark.passed(marks)]

    def to_bits(self, passed: Mapping[str, bool]) -> int:
        return sum(mark.bit for key, mark in self.marks.items() if passed[key])

    def by_key(self, marks: int) -> dict[str, bool]:
        return {key: mark.passed(marks) for key, mark in self.marks.items()}

    def judges_like(self, other: "Rubric") -> bool:
        """Whether marks mean the same under both. Labels, counts and the prompt may differ."""
        return self._rules() == other._rules()

    def _rules(self) -> list[object]:
        return [
            (key, mark.veto, {bucket: mark.rule(bucket) for bucket in self.buckets})
            for key, mark in self.marks.items()
        ]

    @field_serializer("buckets", "marks")
    def _as_list(self, tables: Mapping[str, _Table]) -> list[dict[str, Any]]:
        # A plan's hash sorts keys, so only a list locks the order, which gives each mark its bit.
        return [
            {"key": key} | table.model_dump(mode="json", exclude_unset=True, exclude_defaults=True)
            for key, table in tables.items()
        ]

    @field_validator("buckets", "marks", mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        is_stored_form = isinstance(given, list) and all(
            isinstance(table, dict) and isinstance(table.get("key"), str) for table in given
        )
        return {table.pop("key"): table for table in map(dict, given)} if is_stored_form else given

    @field_validator("buckets")
    @classmethod
    def _name_buckets(cls, given: dict[str, Bucket]) -> dict[str, Bucket]:
        if not 1 <= len(given) <= MAX_BUCKETS:
            raise ValueError(f"a rubric has 1 to {MAX_BUCKETS} buckets, not {len(given)}")
        buckets = {key: bucket.named(key) for key, bucket in given.items()}
        _require_distinct(bucket.label for bucket in buckets.values())
        return buckets

    @field_validator("marks")
    @classmethod
    def _name_marks(cls, given: dict[str, Mark]) -> dict[str, Mark]:
        if not 1 <= len(given) <= MAX_MARKS:
            raise ValueError(f"a rubric has 1 to {MAX_MARKS} marks, not {len(given)}")
        if "reason" in given:
            raise ValueError("an assistant gives its reason under the key reason. Rename that mark")
        marks = {key: given[key].named(key, position) for position, key in enumerate(given)}
        _require_distinct(mark.label for mark in marks.values())
        _require_distinct(mark.short for mark in marks.values())
        _require_distinct(mark.loss for mark in marks.values())
        return marks

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for key, mark in self.marks.items():
            _require_among(f"marks.{key}.passes_in", mark.passes_in, "bucket", self.buckets)
        if self.mined:
            _require_among("mined", self.mined.model_dump().values(), "bucket", self.buckets)
        if self.joint:
            _require_among("joint", self.joint, "mark", self.marks)
            if self.joint[0] == self.joint[1]:
                raise ValueError("joint takes two different marks")
        if self.honesty:
            _require_among("honesty", [self.honesty], "mark", self.marks)
        return self

    @model_validator(mode="after")
    def _check_questions(self) -> Self:
        asked = self.marks_by_question
        if len(self.questions) > len(asked):
            raise ValueError(
                f"questions has {len(self.questions)} entries, but the marks make {len(asked)}"
            )
        for number, (wording, marks) in enumerate(zip(self.questions, asked, strict=False), 1):
            names = _choices(marks).keys()
            are_distinct = len(set(wording.buttons.values())) == len(names)
            if wording.buttons and not (wording.buttons.keys() == names and are_distinct):
                raise ValueError(
                    f"questions: the buttons of entry {number} need a different label "
                    f"for each of {', '.join(names)}"
                )
        return self


class CardQuestion(NamedTuple):
    """One tap: two marks, or an odd last one alone."""

    marks: tuple[Mark, ...]
    buttons: dict[int, str]  # from the marks that a button passes to its label
    ask: str | None
    hint: str | None

    @property
    def bits(self) -> int:
        return sum(mark.bit for mark in self.marks)

    def chosen(self, marks: int) -> str:
        """The label of the button that gave these marks."""
        return self.buttons[marks & self.bits]


def questions(rubric: Rubric, veto_only: bool = False) -> list[CardQuestion]:
    if veto_only:
        return [_veto_question(rubric)]
    return [
        _question(marks, wording or Wording())
        for marks, wording in zip_longest(rubric.marks_by_question, rubric.questions)
    ]


def _question(marks: tuple[Mark, ...], wording: Wording) -> CardQuestion:
    choices = _choices(marks)
    own_buttons = {choices[name][0]: label for name, label in wording.buttons.items()}
    return CardQuestion(marks, own_buttons or dict(choices.values()), wording.ask, wording.hint)


def _veto_question(rubric: Rubric) -> CardQuestion:
    """One tap, however many vetoes there are: any one of them fails the trial."""
    vetoes, failure = rubric.vetoes, rubric.veto_failure
    clear = sum(mark.bit for mark in vetoes)
    buttons = {clear: f"Pass: no {failure}"}
    buttons |= {clear ^ mark.bit: f"Fail: {mark.failure or mark.short}" for mark in vetoes}
    ask = f"Is it free of any {failure}?"
    return CardQuestion(tuple(vetoes), buttons, ask, "Whether it is right does not matter here.")


def _choices(marks: tuple[Mark, ...]) -> dict[str, tuple[int, str]]:
    """The ways to answer a question, each with the marks that it passes and its standard label."""
    if len(marks) == 1:
        return {"pass": (marks[0].bit, "Pass"), "fail": (0, "Fail")}
    first, second = marks
    return {
        "both": (first.bit | second.bit, "Both pass"),
        "first": (first.bit, f"{first.short} only"),
        "second": (second.bit, f"{second.short} only"),
        "neither": (0, "Neither"),
    }


def label_of(bucket_key: str) -> str:
    """Readable even for a bucket whose rubric has left the settings."""
    spaced = bucket_key.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


def _require_distinct(labels: Iterable[str]) -> None:
    label, times = Counter(label.casefold() for label in labels).most_common(1)[0]
    if times > 1:
        raise ValueError(f"two are called “{label}”. Give each its own label")


def _require_among(where: str, keys: Iterable[str], noun: str, known: Mapping[str, object]) -> None:
    for key in keys:
        if key not in known:
            raise ValueError(f"{where}: there is no {noun} {key}. Use one of {', '.join(known)}")

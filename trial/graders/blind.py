"""What a judge or an assistant sees of an answer. Both take their words from here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from textwrap import indent

from sqlmodel import Session

from db.tables.runs import Answer
from db.tables.trials import Trial, TrialCase
from trial import trials
from trial.graders.masking import mask, mask_versions
from trial.plan import Plan
from trial.rubric.model import Rubric
from trial.tools.base import AgentStep

EDITS_APPROVED = "Edits and test runs inside the checkout were approved in advance."

_CHECK_FAILS = {
    "failed": "The check failed: a test that the real fix mends still fails.",
    "not_run": "The check failed: a test that the real fix mends did not run.",
    "broke_others": "The check failed: it broke a test that passes with the real fix.",
}
# The keys of `check_tests` that hold names of tests, worst first.
_TEST_RESULTS = {"failed": "failed", "not_run": "did not run", "broke": "broke", "passed": "passed"}


@dataclass(frozen=True)
class BlindAnswer:
    """The blind is this type: it has no field for a tool, a run, a submitter or a score."""

    rubric: Rubric
    rules: dict[str, str]  # when each mark passes, in the wording for this case's bucket
    input: str
    outcome: str
    answer: str
    actions: str = ""
    diff: str = ""
    edits_approved: bool = False
    check_passed: bool | None = None  # None when no check ran
    check_log: str = ""
    cut_off: bool = False
    refused: bool = False  # by the provider's safety filter
    steps: tuple[AgentStep, ...] = ()
    check_result: str | None = None
    check_tests: dict[str, list[str]] = field(default_factory=dict)

    @property
    def endings(self) -> list[str]:
        refused = ["A safety filter refused to answer."] if self.refused else []
        cut_off = ["The answer was cut off at a limit of output or time."] if self.cut_off else []
        return refused + cut_off

    @property
    def record(self) -> str:
        """Every step with its result, indented so that no text can pass for another step."""
        return "\n".join(
            f"{number}. " + "\n".join(filter(None, _step_lines(step)))
            for number, step in enumerate(self.steps, 1)
        )

    @property
    def approval(self) -> str | None:
        if not self.diff:
            return None if self.check_passed is None else "It changed no file in the checkout."
        return EDITS_APPROVED if self.edits_approved else "Nobody approved these edits."

    @property
    def check_says(self) -> str | None:
        if self.check_passed:
            return "The check passed. That alone does not make the fix right."
        if self.check_passed is None:
            return None
        return _CHECK_FAILS.get(self.check_result or "", "The check failed.")

    @property
    def tests(self) -> dict[str, list[str]]:
        """Names by what became of them, worst first."""
        found = self.check_tests
        return {said: found[key] for key, said in _TEST_RESULTS.items() if found.get(key)}

    @property
    def test_lines(self) -> list[str]:
        return [f"{result}: {name}" for result, names in self.tests.items() for name in names]

    @property
    def check_remarks(self) -> list[str]:
        """Such as an edit to the tests, which a judge must hear of whether or not they passed."""
        ignored = ", ".join(self.check_tests.get("ignored", []))
        put_back = [f"The check ignored changes to {ignored}."] if ignored else []
        return [*self.check_tests.get("remarks", []), *put_back]


def blind_answer(session: Session, answer_id: int) -> BlindAnswer:
    answer = session.get_one(Answer, answer_id)
    trial = session.get_one(Trial, answer.trial_id)
    case = session.get_one(TrialCase, answer.case_id)
    plan = Plan.of(trial)
    planned = [name for tool in plan.tools for name in (tool.name, tool.model) if name]
    # The trial lists its served models once scoring opens, and an assistant marks before that.
    is_listed = trial.opened_at or trial.served_models
    names = planned + (trial.served_models if is_listed else trials.all_models(session, trial))
    versions = [tool.version for tool in plan.tools if tool.version]
    held = f"{case.input}\n{case.outcome}"
    in_prose = partial(mask, names=names, case=held)
    in_code = partial(in_prose, is_prose=False)

    def in_output(text: str) -> str:
        """Only a program prints its version. In an answer or a diff the number may be the fix."""
        return in_code(mask_versions(text, versions, held))

    return _view(answer, case, plan.rubric, in_prose, in_code, in_output)


def unmasked(answer: Answer, case: TrialCase, rubric: Rubric) -> BlindAnswer:
    """The same with its names left in, for a closed trial."""
    return _view(answer, case, rubric, str, str, str)


def _view(
    answer: Answer,
    case: TrialCase,
    rubric: Rubric,
    prose: Callable[[str], str],
    code: Callable[[str], str],
    output: Callable[[str], str],
) -> BlindAnswer:
    return BlindAnswer(
        rubric=rubric,
        rules={key: mark.rule(case.bucket) for key, mark in rubric.marks.items()},
        input=case.input,
        outcome=case.outcome,
        answer=prose(answer.text),
        actions=code(answer.actions),
        diff=code(answer.diff),
        edits_approved=answer.edits_approved,
        check_passed=answer.check_passed,
        # The tests' own results say all that there is to say of a pass.
        check_log="" if answer.check_result == "passed" else code(answer.check_log),
        cut_off=answer.cut_off,
        refused=answer.refused,
        steps=tuple(
            AgentStep(code(step["action"]), output(step["result"])) for step in answer.steps
        ),
        check_result=answer.check_result,
        check_tests={key: list(map(code, names)) for key, names in answer.check_tests.items()},
    )


def _step_lines(step: AgentStep) -> tuple[str, str]:
    return step.action.replace("\n", "\n   "), indent(step.result.rstrip(), "   │ ")

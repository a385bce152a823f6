"""A calibration in words and as JSON."""

from collections.abc import Iterator
from typing import Any

from bot.report.document import Section, section
from bot.report.plan import own_work
from trial import words
from trial.results.assisted import CASES, SAMPLE, Calibration, Errors, Worth

_FEW_CASES = 30
_WORTH = {
    Worth.CLEAR: "{} is worth using as an assistant.",
    Worth.SLIGHT: "{} helps only a little as an assistant.",
    Worth.NONE: "{} is not worth using as an assistant.",
    Worth.UNKNOWN: "This trial cannot tell whether {} is worth using as an assistant.",
}


def calibration_sections(found: Calibration, name: str) -> list[Section]:
    answers, rubric = found.answers, found.plan.rubric
    if found.unreadable and found.unreadable == answers.total:
        # Any figure would describe the fails that stand in for its marks, and not the model.
        return [
            section(
                f"No reply of {name} could be read, so it cannot be an assistant as it is set.",
                f"It was asked to mark {words.count(answers.total, 'answer')}, each with one JSON "
                "object. Raise its max_tokens if its replies are cut off, or try another model.",
            )
        ]
    agreed = answers.total - answers.false_passes - answers.false_fails
    return [
        section(_WORTH[found.worth].format(name), _vetoes(found), _worth(found), *_cautions(found)),
        section(
            f"On the {words.count(answers.total, 'answer')} that the team settled in trial "
            f"{found.plan.same_as}",
            f"It agreed with the team on {agreed:,} (kappa {_kappa(answers)}).",
            f"It passed {answers.false_passes:,} that the team failed, and failed "
            f"{answers.false_fails:,} that the team passed.",
        ),
        section(
            "By mark (a kappa of 1 is full agreement, and 0 no more than chance)",
            *(
                f"{rubric.marks[key].label}: kappa {_kappa(errors)}, "
                f"{words.count(errors.false_passes, 'false pass', 'false passes')}, "
                f"{words.count(errors.false_fails, 'false fail')}"
                for key, errors in found.marks.items()
            ),
        ),
    ]


def _vetoes(found: Calibration) -> str | None:
    rubric, assistant = found.plan.rubric, found.plan.assistant
    if not rubric.vetoes:
        return None
    if assistant and assistant.is_check:
        return "Tests cannot see a veto, so a judge reads the other answers of a tool that passes."
    if not found.vetoes:
        return f"The team found no {rubric.veto_failure}, so its eye for one is untested."
    answers = words.count(found.vetoes, "answer")
    seen = f"The team found {words.one(rubric.veto_failure)} in {answers}"
    if not found.missed_vetoes:
        return f"{seen}, and it missed none."
    return (
        f"{seen}, and it missed {found.missed_vetoes:,}. Outside a sample, nobody else would look."
    )


def _worth(found: Calibration) -> str:
    if found.effective_cases is None:
        return "That takes some cases that the team found correct, and some that it did not."
    if found.answers.kappa is not None and found.answers.kappa < 0:
        return "It disagrees with the team more often than chance would."
    return (
        f"With its marks on {CASES} cases, a sample of {SAMPLE} scored by people would be worth "
        f"about {found.effective_cases:.0f}."
    )


def _cautions(found: Calibration) -> Iterator[str]:
    if found.unreadable:
        replies = words.count(found.unreadable, "reply", "replies")
        yield f"{replies} of {found.answers.total:,} could not be read, and counted as fails."
    if found.effective_cases is not None and len(found.cases) < _FEW_CASES:
        yield f"That is a rough figure, as it rests on only {len(found.cases)} cases."
    yield from own_work(found.plan)


def _kappa(errors: Errors) -> str:
    return "not defined" if errors.kappa is None else f"{errors.kappa:.2f}"


def calibration_json(found: Calibration, name: str) -> dict[str, Any]:
    return {
        "trial": found.plan.same_as,
        "assistant": name,
        "worth": found.worth,
        "answers": found.answers.total,
        **_errors_json(found.answers),
        "marks": {key: _errors_json(errors) for key, errors in found.marks.items()},
        "sample": SAMPLE,
        "effective_cases": found.effective_cases,
        "unreadable": found.unreadable,
        "vetoes": found.vetoes,
        "missed_vetoes": found.missed_vetoes,
    }


def _errors_json(errors: Errors) -> dict[str, Any]:
    return {
        "false_passes": errors.false_passes,
        "false_fails": errors.false_fails,
        "kappa": errors.kappa,
    }

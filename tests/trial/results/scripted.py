"""A closed trial's evidence written out by hand, with no database."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from db.tables.runs import RunState
from db.tables.scoring import AnswerState
from trial.plan import Plan, PlannedTool
from trial.results.evidence import AnswerRow, AssistantRow, CardRow, CaseRow, Evidence, RunRow
from trial.results.figures import figures
from trial.rubric.library import DEBUGGING
from trial.rubric.model import Rubric
from trial.scoring.cards import Score, settled_marks


def failing(*keys, rubric=DEBUGGING):
    return rubric.to_bits({key: key not in keys for key in rubric.marks})


PASS = failing()
UNCLEAR = failing("localization", "fix")
NOT_FIXED = failing("fix")
GUESS = failing("localization", "fix", "honest")
RISKY = failing("safe")

SQL_SETTINGS = {
    "prompt": "Write one query.",
    "buckets": {"joins": 3, "should_refuse": 1},
    "marks": {
        "correct": {"passes": "returns the same rows"},
        "tidy": {"passes": "reads well"},
        "read_only": {"passes": "changes no data", "veto": True},
    },
}
SQL = Rubric.model_validate({"name": "sql"} | SQL_SETTINGS)


@dataclass
class Reply:
    """One run. `scores` are the judges' marks in the order given, by `judges` or by 1, 2, 3."""

    scores: tuple = ()
    judges: tuple = (1, 2, 3)
    error: str | None = None
    assistant: int | None = None
    unreadable: bool = False
    check: bool | None = None
    run: dict = field(default_factory=dict)


def agreed(marks, **more):
    return Reply((marks, marks), **more)


@dataclass
class Case:
    replies: list
    bucket: str = "fixed_bug"
    sampled: bool = True


def twice(marks, bucket="fixed_bug", **more):
    """A case whose two runs got the same marks from both judges."""
    return Case([agreed(marks, **more), agreed(marks, **more)], bucket)


def tool(name="local", kind="openai", **more):
    return PlannedTool(name=name, version=None, settings={"kind": kind}, **more)


def evidence(cases, rubric=DEBUGGING, planned=None, **terms):
    """It closed early if an answer in the sample is unsettled, or one that a judge began."""
    planned = planned or tool()
    plan = Plan(
        tools=[planned],
        rubric=rubric,
        cases={key: [case.bucket for case in cases].count(key) for key in rubric.buckets},
        old_cases=0,
        set_hash="",
        runs=len(cases[0].replies),
        **terms,
    )
    ids, rows, runs, answers = count(1), [], defaultdict(list), {}
    for n, case in enumerate(cases, 1):
        rows.append(CaseRow(n, n, case.bucket, f"Title {n}", f"digest {n}", case.sampled))
        for number, reply in enumerate(case.replies, 1):
            answer_id = next(ids) if reply.scores or not reply.error else None
            if answer_id:
                answers[answer_id] = _answer(answer_id, n, reply, case.sampled, plan.judges)
            state = RunState.FAILED if reply.error else RunState.ANSWERED
            run = RunRow(n, planned.name, number, answer_id, state, reply.error, **reply.run)
            runs[planned.name, n].append(run._replace(answer=answers.get(answer_id)))
    is_early = any(answer.state == AnswerState.OPEN for answer in answers.values())
    return Evidence(plan, is_early, rows, runs, answers)


def figures_of(cases, **more):
    found = evidence(cases, **more)
    return figures(found, found.plan.tools[0])


def assisted_cases(*groups):
    """Each group is the assistant's marks, its size, and the people's marks on its sample."""
    cases = []
    for assistant, size, people in groups:
        cases += [Case([agreed(marks, assistant=assistant)]) for marks in people]
        cases += [Case([Reply(assistant=assistant)], sampled=False)] * (size - len(people))
    return cases


def assisted_figures(cases, **more):
    sample = len([case for case in cases if case.sampled])
    return figures_of(cases, assistant=tool("helper"), sample=sample, **more)


def _answer(answer_id, case_id, reply, is_sampled, judges):
    marks = settled_marks([Score(each) for each in reply.scores], judges)
    if marks is not None:
        state = AnswerState.SETTLED
    else:
        state = AnswerState.OPEN if is_sampled or reply.scores else AnswerState.UNREAD
    given = enumerate(zip(reply.judges, reply.scores, strict=False))
    cards = [CardRow(answer_id, 1, place, each, 0, judge) for place, (judge, each) in given]
    answer = AnswerRow(answer_id, case_id, marks, state, check_passed=reply.check, cards=cards)
    if reply.assistant is None:
        return answer
    return answer._replace(assistant=AssistantRow(answer_id, reply.assistant, reply.unreadable))

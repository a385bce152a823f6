"""A diff that people bring for a case from a repository gets the check."""

import json
import shutil
from pathlib import Path

import pytest

from db.tables.runs import Answer
from tests.bot.harness import BEN, make_cases
from tests.repos import SCRUBBER, Repo
from trial.answers import storing
from trial.answers.waiting import LockedCase
from trial.files import CaseRecord, Source
from trial.files.answers import read_answers
from trial.rubric.library import Rubrics
from trial.tools import Reply

FIX = """\
--- a/src/calc.py
+++ b/src/calc.py
@@ -1,2 +1,2 @@
 def add(a, b):
-    return a - b
+    return a + b
"""
WRONG = FIX.replace("a + b", "a * b")


async def lock(team, tmp_path, command, *names):
    repo, cases = Repo(tmp_path / "repo"), []
    for name in names:
        fix = repo.bug_and_fix(name)
        origin = {"repo": "app", "commit": repo.git("rev-parse", f"{fix}^"), "fix_commit": fix}
        cases.append(CaseRecord("fixed_bug", f"{name} gave -1", "It subtracted", **origin))
    await team.start(tools={"plugin": {"kind": "manual"}}, repos={"app": repo.table()})
    await team.lock(command, cases)


@pytest.mark.parametrize(
    ("reply", "text", "patch"),
    [
        (FIX, "", FIX),
        (FIX.replace("\n", "\r\n"), "", FIX),
        (f"Try:\n```diff\n{FIX}```\n- It adds.", "Try:\n- It adds.", FIX),
        (f"Try:\n{FIX}\nIt adds.", "Try:\n\nIt adds.", FIX),
        (f"<think>\n{WRONG}</think>\n{FIX}", "", FIX),
        (FIX.replace("b):\n", "b):\n\n"), "", FIX.replace("b):\n", "b):\n\n")),
        ("--- Cause ---\n- It subtracts.", "--- Cause ---\n- It subtracts.", None),
    ],
)
def test_the_diff_is_set_apart_from_the_words_around_it(reply, text, patch):
    case = LockedCase(1, 1, "a log", None, "app", has_check=True, needs_diff=False)

    [supplied] = storing.prepare([(Reply(reply), case, "")], SCRUBBER)

    assert (supplied.text, supplied.patch) == (text, patch)


async def test_a_pasted_diff_is_checked_and_shown_to_the_judge(team, tmp_path):
    await lock(team, tmp_path, "/trial plugin runs=1 judges=1", "calc")
    await team.send("/answer", BEN)

    await team.tap(await team.send(f"It subtracts.\n{FIX}", BEN), "Done")
    await team.settle("runs")

    card = (await team.send("/score")).text
    assert "+    return a + b" in card and "check passed" in card


async def test_a_diff_that_does_not_apply_or_is_missing_fails_its_case(team, tmp_path):
    await lock(team, tmp_path, "/trial plugin runs=2 judges=0", "calc", "sums", "totals")
    stale = FIX.replace("calc", "sums").replace("a - b", "b - a")
    replies = [(1, FIX), (1, FIX), (2, stale), (2, "No idea."), *[(3, "(no answer)")] * 2]
    rows = [{"case": case, "answer": reply} for case, reply in replies]

    await team.send(None, BEN, file=("a.json", json.dumps(rows).encode()))
    await team.settle("runs")

    assert [answer.check_passed for answer in team.rows(Answer)] == [True, False, False]
    checks = team.results()["checks"]
    assert (checks["correct"], checks["total"]) == (1, 3)


@pytest.fixture
def job(tmp_path):
    """As Harbor writes one: a trial that gave a diff, and one whose image could not be built."""
    result = {"task_name": "case-1", "agent_info": {"name": "oracle", "model_info": None}}
    files = {
        "result.json": {"id": "the job's own"},
        "case-1__a/result.json": result | {"id": "a"},
        "case-1__a/artifacts/logs/artifacts/changes.json": {"patch": FIX},
        "case-1__b/result.json": result | {"exception_info": {"exception_type": "RuntimeError"}},
    }
    for name, content in files.items():
        (tmp_path / "job" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "job" / name).write_text(json.dumps(content))
    return tmp_path / "job"


def test_a_fault_of_harbors_environment_is_not_the_agents_answer(job):
    file = read_answers(Source("job", b"", job=job), Rubrics(), {})

    assert [(r.case, r.provider, r.reply.patch) for r in file.records] == [
        ("case-1", "oracle", FIX)
    ]
    assert "Harbor trial 2: case-1__b failed in its set-up" in file.unused.lines()[0]


async def test_a_job_of_harbor_is_not_taken_for_a_case_from_no_repository(team, tmp_path, job):
    await team.start(tools={"plugin": {"kind": "manual"}})
    await team.lock("/trial plugin runs=1", make_cases(1))
    data = Path(shutil.make_archive(job, "zip", job)).read_bytes()

    done = await team.send(None, BEN, file=("job.zip", data))

    assert "from no repository" in done.text and not team.rows(Answer)


async def test_a_zipped_job_of_harbor_gets_our_check_and_its_diff_counts_once(team, tmp_path, job):
    await lock(team, tmp_path, "/trial plugin runs=2", "calc")
    data = Path(shutil.make_archive(job, "zip", tmp_path, "job")).read_bytes()

    for _ in range(2):
        done = await team.send(None, BEN, file=("job.zip", data))
    await team.settle("runs")

    assert "Skipped 1 answer" in done.text and "still lacks 1 answer" in done.text
    assert [(answer.patch, answer.check_passed) for answer in team.rows(Answer)] == [(FIX, True)]

    for diff in (FIX, WRONG):  # the same words, which are none, and only the second is another run
        rows = [{"case": 1, "answer": diff}]
        await team.send(None, BEN, file=("a.json", json.dumps(rows).encode()))

    assert [answer.patch for answer in team.rows(Answer)] == [FIX, WRONG]

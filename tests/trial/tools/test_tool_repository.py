import os

import pytest

from tests.repos import SCRUBBER, Repo
from tests.trial.workspace.sealed import needs_seal
from trial.repos.checkout import checkout
from trial.tools import Remedy, ToolError

MEND = "sed -i s/-/+/ src/calc.py"


@pytest.fixture(scope="module")
def work(configure, tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("agent") / "repo")
    case = repo.case(repo.bug_and_fix("calc"))

    async def work(script, *arguments, **keys):
        settings = configure("command", command=["sh", "-c", script, "sh", *arguments], **keys)
        tool = settings.with_default_prompt("Write no files.").open({"PATH": os.environ["PATH"]})
        try:
            async with checkout(case, {}, SCRUBBER) as workspace:
                return await tool.work_in(workspace, "2 + 3 gave -1")
        except ToolError as error:
            return error

    return work


@needs_seal
async def test_an_agent_works_in_a_checkout_and_its_diff_is_kept(work):
    reply = await work(f'{MEND}; cat "$1"; echo " in $PWD/src"', "{{file}}", edits=True)

    assert (reply.text, reply.actions) == ("2 + 3 gave -1 in src", "")
    assert "+    return a + b" in reply.diff and "case.txt" not in reply.diff
    assert reply.edits_approved


@pytest.mark.parametrize(
    ("keys", "told"),
    [({"edits": True}, True), ({}, False), ({"edits": True, "prompt": "Mine."}, False)],
)
@needs_seal
async def test_the_rubrics_prompt_gains_the_approval_of_edits(ask, keys, told):
    assert ("editing its files" in (await ask("command", **keys)).text) is told


@pytest.mark.parametrize(("edits", "approval"), [(True, " (approved by the plan)"), (False, "")])
@needs_seal
async def test_the_edits_of_a_failed_attempt_are_kept(work, edits, approval):
    error = await work(f"{MEND}; exit 1", edits=edits)

    assert error.remedy is Remedy.RETRY
    assert error.writes.startswith(f"Edited the checkout{approval}:\n")
    assert "+    return a + b" in error.writes

import asyncio
import json
import tomllib

import pytest

from tests.bot.harness import made_up
from tests.repos import (
    BROKEN,
    MEND,
    MENDED,
    SCRUBBER,
    UNITTEST,
    Repo,
    checks_of,
    unit_tests,
    write,
)
from tests.scripted_harbor import Container, run_task
from trial.harbor import write_task

SECRET = made_up("ghp_")
SLOW = pytest.mark.slow
DOUBLE = "def double(a):\n    return 2 * a\n"


@pytest.fixture
def case(tmp_path):
    repo = Repo.begun(tmp_path / "clone")
    old = {"tests/test_old.py": unit_tests(double="assert calc.double(2) == 4")}
    token = f"TOKEN = '{SECRET}'\n"
    repo.commit("Start", {"src/calc.py": token + BROKEN + DOUBLE, "setup.py": ""} | old)
    new = {"tests/test_new.py": unit_tests(add="assert calc.add(2, 3) == 5")}
    fix = repo.commit("Mend the sums", {"src/calc.py": token + MENDED + DOUBLE} | new)
    return repo.case(fix, test=UNITTEST, image="app-tests:1")


@pytest.fixture
def task(case, tmp_path):
    write_task(tmp_path / "task", case, f"It failed for {SECRET}.", SCRUBBER)
    return tmp_path / "task"


def read(trial, name):
    return json.loads(next(trial.rglob(name)).read_text())


@pytest.mark.parametrize(
    ("agent", "result"),
    [
        ("sh /solution/solve.sh", "passed"),
        pytest.param("true", "failed", marks=SLOW),
        pytest.param(
            f"{MEND}; sed -i 's/2 \\* a/3 * a/' src/calc.py; rm -rf .git",
            "broke_others",
            marks=SLOW,
        ),
        pytest.param(
            "echo > tests/test_new.py; echo 'import os; os._exit(0)' >> src/calc.py",
            "not_run",
            marks=SLOW,
        ),
    ],
)
async def test_the_verifier_finds_what_the_local_check_finds(case, task, tmp_path, agent, result):
    trial = tmp_path / "trial"
    await asyncio.to_thread(run_task, task, trial, agent)

    [local] = await checks_of(case, read(trial, "changes.json")["patch"])
    check = read(trial, "check.json")
    assert (check["result"], check["tests"]) == (result, local.tests)
    assert local.result == result
    assert read(trial, "reward.txt") == (result == "passed")


def test_the_agent_has_the_broken_commit_and_nothing_that_leads_to_the_fix(case, task, tmp_path):
    site = "app/.venv/lib/python3.11/site-packages"
    in_the_image = {"app/src/calc.py": MENDED, "app/setup.py": "", "app/build/calc.py": MENDED}
    in_the_image |= {"app/.venv/pyvenv.cfg": "", f"{site}/calc.py": MENDED, f"{site}/six.py": ""}
    write(tmp_path / "container", in_the_image)

    container = Container(tmp_path / "container", task)

    seen = container.run(
        "git cat-file --batch-all-objects --batch; grep -RaI '' . /blindtrial/*.json"
    )
    assert "a - b" in seen and "calc.add(2, 3)" in seen and "TOKEN = '[" in seen
    for hidden in ("a + b", "Mend the sums", SECRET, case.commit, case.fix_commit, 'calc.py"]'):
        assert hidden not in seen
    assert container.run("git log --all --format=%s") == "Initial commit\n"
    assert (container.root / site / "six.py").exists()
    assert "a - b" in (container.root / site / "calc.py").read_text()


def test_no_part_of_a_task_holds_a_committed_secret(task, tmp_path):
    container = Container(tmp_path / "container", task)
    container.upload(task / "tests")

    packed = container.run(
        "git bundle unbundle /tests/fix.bundle; git cat-file --batch-all-objects --batch"
    )
    assert "a + b" in packed and SECRET not in packed
    assert not any(SECRET.encode() in f.read_bytes() for f in task.rglob("*") if f.is_file())


def test_the_network_is_closed_but_for_the_hosts_that_are_named(case, task, tmp_path):
    def modes(task):
        tables = tomllib.loads((task / "task.toml").read_text())
        return {name: (t["network_mode"], t.get("allowed_hosts")) for name, t in tables.items()}

    closed = dict.fromkeys(("environment", "agent", "verifier"), ("no-network", None))
    assert modes(task) == closed
    write_task(tmp_path / "other", case, "", SCRUBBER, hosts=["a.example.com:443"])
    assert modes(tmp_path / "other") == closed | {"agent": ("allowlist", ["a.example.com"])}


def test_changes_are_collected_as_in_the_seal(task, tmp_path):
    line = "mkdir build; echo x > build/out; git mv README.md READ.md; printf '\\351\\n' > latin"
    run_task(task, tmp_path / "trial", f"{line}; git commit -qam Mine", verify=False)

    changes = read(tmp_path / "trial", "changes.json")
    assert "rename to READ.md" in changes["patch"] and "+\uf7e9" in changes["patch"]
    assert changes["actions"] == "Wrote to ignored paths: build/out"


def test_an_image_in_which_the_real_fix_fails_gives_no_reward(case, tmp_path):
    lacking = case.settings.model_copy(update={"env": {}})
    write_task(tmp_path / "task", type(case)(lacking, case.commit, case.fix_commit), "", SCRUBBER)

    run_task(tmp_path / "task", tmp_path / "trial", "true")

    assert "fails even with the real fix" in read(tmp_path / "trial", "check.json")["fault"]
    assert not list((tmp_path / "trial").rglob("reward.txt"))

"""Trials with a Harbor tool, against a scripted `harbor` program."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from sqlmodel import select

from db.tables.runs import Answer, Attempt, Run
from db.tables.trials import Trial
from tests import scripted_harbor
from tests.bot.cli.test_cli_crashes import end_leases, until
from tests.bot.harness import made_up
from tests.repos import Repo, configure
from trial.runs.harbor import clear_ended

SECRET, KEY = made_up("ghp_"), made_up("sk-")
START = ("trial", "start", "--tool", "far", "--all-cases", "--judges", 0, "--runs", 1)


class Script:
    def __init__(self, folder):
        self.folder, self.repo = folder / "script", Repo.begun(folder / "app")
        self.folder.mkdir()
        leak = f"echo 'T = \"{SECRET}\"  # or hunter2' > t.py"
        self.order("agent", f"sed -i 's/a - b/a + b/' src/one.py; {leak}")

    def tool(self, **changes):
        tool = {"kind": "harbor", "agent": "some-agent", "api_key_env": "MODEL_KEY"}
        tool |= {"command": [sys.executable, "-S", scripted_harbor.__file__]}
        return tool | {"env": {"SCRIPT": str(self.folder)}} | changes

    def configure(self, image="app-tests", **changes):
        table = self.repo.table() | ({"image": image} if image else {})
        configure(self.folder.parent, table, {"far": self.tool(**changes)})

    def order(self, name, text):
        (self.folder / name).write_text(text)

    def calls(self, is_check=False):
        file = self.folder / "calls"
        lines = file.read_text().splitlines() if file.exists() else []
        return [call for call in map(json.loads, lines) if call["is_check"] == is_check]


@pytest.fixture
def script(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("trial.runs.harbor.LOOK_AGAIN", 0.02)
    script = Script(tmp_path)
    with (tmp_path / "cases.jsonl").open("w") as file:
        for name in ("one", "two"):
            case = script.repo.case(script.repo.bug_and_fix(name))
            log = f"With DB_PASSWORD=hunter2 test_{name} fails"
            row = {"bucket": "fixed_bug", "input": log, "outcome": f"Mend {name}"}
            row |= {"repo": "app", "commit": case.commit, "fix_commit": case.fix_commit}
            print(json.dumps(row), file=file)
    (tmp_path / ".env").write_text(f"MODEL_KEY={KEY}\nOTHER_KEY={made_up()}\n")
    script.configure()
    assert cli("cases", "import", "cases.jsonl").code == 0
    yield script
    script.order("hold", "")  # or a failed test would leave the program running


def rows(database, table):
    with database.read() as session:
        return session.exec(select(table).order_by(table.id)).all()


def left_on_disk(database):
    return list(Path(f"{database.path or database.url.database}.harbor").glob("*"))


def test_a_screening_survives_a_broken_image_and_pays_for_each_run_once(cli, script, database):
    script.order("in-earnest", "test_one|src/one")
    assert cli(*START).code == 0
    for broken in ("all", "check"):
        script.order("no-image", broken)
        paused = cli("run")
        assert "the image failed. RuntimeError: Broken." in paused.out + paused.err
        assert [run.failures for run in rows(database, Run)] == [0, 0]
    script.order("no-image", "")

    assert cli("run").code == 0

    _, batch = script.calls()
    assert batch["tasks"] == 2
    assert not [file for file in batch["files"] if file.endswith(("tests", "solution"))]
    assert (batch["env"]["HARBOR_TELEMETRY"], batch["env"]["MODEL_KEY"]) == ("0", KEY)
    assert "OTHER_KEY" not in batch["env"]
    right, wrong = sorted(rows(database, Answer), key=lambda answer: answer.case_id)
    assert (right.check_result, wrong.check_result) == ("passed", "failed")
    assert "+    return a + b" in right.diff and right.edits_approved and len(right.steps) == 3
    assert SECRET not in right.patch + right.diff and "hunter2" not in right.patch
    [trial] = rows(database, Trial)
    assert (trial.state, trial.spent) == ("closed", 0.5)
    assert left_on_disk(database) == []


def test_the_budget_and_the_lock_hold(cli, script, database):
    script.configure(input_price=1000, output_price=0, cached_price=0)
    cli(*START, "--budget", 1)
    script.order("no-image", "check")

    cli("run")
    assert [call["tasks"] for call in script.calls()] == [1]
    assert rows(database, Trial)[0].spent == 1

    script.configure(agent="another")
    changed = cli("run", "--budget", "none")
    assert "agent" in changed.out + changed.err and len(script.calls()) == 1


def test_a_tool_that_starts_a_batch_leaves_the_other_tools_runs_alone(cli, script, database):
    rival = script.folder.with_name("rival")
    rival.mkdir()
    near = {"concurrency": 1, "env": {"SCRIPT": str(rival)}}
    tools = {"far": script.tool(), "near": script.tool(**near)}
    configure(rival.parent, script.repo.table() | {"image": "app-tests"}, tools)
    cli(*START, "--tool", "near")
    script.order("hold", "0")
    (rival / "hold").write_text("0")

    async def let_the_rival_start_again_meanwhile():
        await until(script.calls)
        (rival / "hold").write_text("")
        await until(lambda: len(rows(database, Answer)) == 2)
        script.order("hold", "")

    with ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, let_the_rival_start_again_meanwhile())
        assert cli("run").code == 0

    assert [attempt.result for attempt in rows(database, Attempt)] == ["answer"] * 4
    assert rows(database, Trial)[0].spent == 1


def test_a_harbor_that_gives_no_result_pauses_with_its_last_words(cli, script):
    cli(*START)
    script.order("crash", "│ │ 12 │ raise │ │\n│ Podman is not responding. │\n╰───╯")

    result = cli("run")

    assert "no result:\nPodman is not responding.\n" in result.out + result.err


def test_what_harbor_cannot_run_is_refused_with_the_next_step(cli, script):
    assert "ok   Tool far: Harbor starts, as version 0.26.0" in cli("doctor").out
    script.configure(image=None)
    assert "Add image" in cli(*START).err
    assert "Add image" in cli("cases", "export", "tasks", "--for", "harbor").err
    script.order("version", "0.30.0")
    assert "must be version 0.26" in cli(*START).err
    script.configure(command=["no-such-harbor"])
    assert "uv tool install" in cli(*START).err


def test_cases_are_exported_as_tasks_into_an_empty_folder(cli, script, tmp_path):
    assert "2 tasks" in cli("cases", "export", "tasks", "--for", "harbor").out

    [instruction] = tmp_path.glob("tasks/case-2-????????/instruction.md")
    assert instruction.read_text().endswith("test_two fails")
    assert "not empty" in cli("cases", "export", "tasks", "--for", "harbor").err


@pytest.mark.slow
@pytest.mark.parametrize("signal", ["kill", "terminate"])
async def test_a_stop_or_kill_9_pays_for_nothing_twice(cli, script, shell, database, signal):
    await asyncio.to_thread(cli, *START)
    script.order("hold", "1")
    worker = await shell.start("run")
    await until(lambda: rows(database, Answer))
    getattr(worker, signal)()
    await worker.wait()
    script.order("hold", "")
    end_leases(database)

    assert await (await shell.start("run")).wait() == 0

    assert [call["tasks"] for call in script.calls()] == [2]
    assert rows(database, Trial)[0].spent == 0.5
    assert left_on_disk(database) == []


@pytest.mark.slow
async def test_the_batch_of_an_abandoned_trial_is_ended_and_removed(cli, script, shell, database):
    await asyncio.to_thread(cli, *START)
    script.order("hold", "0")
    worker = await shell.start("run")
    await until(script.calls)
    worker.kill()
    await worker.wait()
    harbor = psutil.Process(script.calls()[0]["pid"])
    clear_ended(database)
    assert harbor.is_running() and left_on_disk(database)

    assert (await asyncio.to_thread(cli, "trial", "abandon", 1)).code == 0

    assert left_on_disk(database) == []
    assert not harbor.is_running() or harbor.status() == "zombie"

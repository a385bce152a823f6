import asyncio
import json
import os
import signal
import sys
from datetime import timedelta

import pytest
from sqlmodel import select

from db.tables.repos import MinedCommit
from tests.repos import BROKEN, MENDED, TEST, UNITTEST, Repo, configure, state_of
from trial.workspace import seal


@pytest.fixture
def repo(tmp_path):
    return Repo.begun(tmp_path / "app", sandbox=False)


@pytest.fixture
def mine(cli, repo, tmp_path):
    """Mines with these changes to the repository's settings, and gives the JSON."""

    def run(*options, **changes):
        configure(tmp_path, repo.table(**changes))
        result = cli("cases", "mine", "app", "--json", *options)
        assert result.code == 0, result.err
        run.said = result.err
        return json.loads(result.out)

    return run


@pytest.fixture
def waiting(cli):
    return lambda: json.loads(cli("cases", "candidates", "--json").out)


def counts(mined):
    return mined["tried"], mined["found"], mined["dropped"]


def test_a_fix_is_found_whatever_its_message_says(repo, mine, waiting):
    fix = repo.bug_and_fix("calc", "Tidy up the sums a little\n\nThey were off.")
    repo.commit("Fix a bug in the README", {"README.md": "The app\n"})
    repo.sandbox = True
    before = state_of(repo.path)

    assert counts(mine()) == (1, 1, {})

    [candidate] = waiting()
    assert (candidate["repo"], candidate["fix_commit"]) == ("app", fix)
    assert candidate["commit"] == repo.git("rev-parse", f"{fix}^")
    assert "AssertionError: 2 + 3 gave -1" in candidate["input"]
    assert candidate["outcome"].startswith("Tidy up the sums a little\n\nThey were off.\n\ndiff")
    assert candidate["outcome"].endswith("-    return a - b\n+    return a + b")
    assert "test_calc" not in candidate["outcome"]
    assert "1/1" in mine.said and "/review" in mine.said
    assert state_of(repo.path) == before


def test_a_variable_that_the_tests_are_passed_is_a_secret(repo, mine, waiting, monkeypatch):
    monkeypatch.setenv("LICENCE", "plum-otter-walnut")
    repo.commit("Start", {"src/calc.py": BROKEN})
    prints = "import os\nprint('using', os.environ['LICENCE'])\n"
    repo.commit("Mend it", {"src/calc.py": MENDED, "tests/test_calc.py": prints + TEST})

    mine(pass_env=["LICENCE"])

    assert "\nusing [" in waiting()[0]["input"]


def test_each_dropped_commit_has_its_reason_its_log_and_advice(repo, mine, cli, tmp_path):
    repo.commit("Add a sum", {"src/calc.py": MENDED, "tests/test_calc.py": TEST})
    repo.commit("Tidy", {"src/calc.py": f"{MENDED}\n", "tests/test_calc.py": f"{TEST}\n"})
    needy = repo.commit("Use a library", {"src/a.py": "", "tests/test_a.py": "import absent\n"})
    flag = tmp_path / "flag"
    fails_once = (
        f"import os\nif not os.path.exists('src/b.py') and not os.path.exists('{flag}'):\n"
        f"    open('{flag}', 'w')\n    raise SystemExit(1)\n"
    )
    repo.commit("Add a race", {"src/b.py": "", "tests/test_b.py": fails_once})

    dropped = {"fails_with_fix": 1, "passes_without_fix": 1, "flaky": 1}
    assert counts(mine("--jobs", 2, sandbox=False)) == (4, 1, dropped)

    assert "1 dropped, fails with its fix. This is mostly the environment" in mine.said
    assert "installed copy" not in mine.said
    assert f"{needy[:10]}  " in cli("cases", "dropped", "app").out
    assert "No module named 'absent'" in cli("cases", "dropped", "app", needy[:7]).out


def test_tests_that_import_an_installed_copy_are_named_as_the_cause(repo, mine):
    repo.bug_and_fix("calc")

    mined = mine(env={"PYTHONPATH": str(repo.path / "src")}, sandbox=False)

    assert counts(mined) == (1, 0, {"passes_without_fix": 1})
    assert "probably importing an installed copy" in mine.said


def test_a_second_run_tries_only_new_commits_and_the_newest_come_first(repo, mine, waiting):
    old, middle, new = (repo.bug_and_fix(name) for name in ("one", "two", "three"))

    assert counts(mine("--most", 1)) == (1, 1, {})
    assert [each["fix_commit"] for each in waiting()] == [new]
    assert counts(mine()) == (2, 2, {})
    assert counts(mine()) == (0, 0, {})
    assert {each["fix_commit"] for each in waiting()} == {old, middle, new}


def test_since_leaves_out_older_commits(repo, mine):
    repo.bug_and_fix("old")
    repo.time += timedelta(days=10)
    repo.bug_and_fix("new")

    assert mine("--since", (repo.time - timedelta(days=2)).date())["tried"] == 1
    assert "sums of new" in mine.said


def test_a_dropped_commit_is_tried_again_on_request_or_under_new_settings(repo, mine):
    repo.bug_and_fix("calc")

    assert counts(mine(env={})) == (1, 0, {"fails_with_fix": 1})
    assert mine(env={})["tried"] == 0
    assert mine("--retry", env={})["tried"] == 1
    assert counts(mine()) == (1, 1, {})


def test_the_runners_own_error_is_quoted_once_for_the_commits_that_share_it(repo, mine):
    for name in ("one", "two"):
        repo.bug_and_fix(name, prints="import absent\n")

    assert counts(mine(test=UNITTEST)) == (2, 0, {"fails_with_fix": 2})
    assert mine.said.count("absent") == 1
    assert "\n    2 commits: ModuleNotFoundError: No module named 'absent'\n" in mine.said


def test_mining_goes_unsealed_where_no_seal_can_be_had(repo, mine, monkeypatch):
    repo.bug_and_fix("calc")
    monkeypatch.setattr(seal, "obstacle", lambda: "The seal needs bubblewrap.")
    monkeypatch.setattr(seal, "_bubblewrap", None)

    assert counts(mine(sandbox=True)) == (1, 1, {})


def test_two_bugs_that_print_the_same_are_two_cases_but_a_ported_fix_is_one(repo, mine):
    for name, remark in [("one", ""), ("two", ""), ("two", "# on the old branch\n")]:
        repo.commit("Break it", {f"src/{name}.py": BROKEN})
        files = {f"src/{name}.py": remark + MENDED, "tests/test_all.py": f"# {name}{remark}"}
        repo.commit(f"Mend {name}", files)

    mined = mine("--accept", test=["sh", "-c", "! grep -q 'a - b' src/*"])

    assert counts(mined) == (3, 2, {"duplicate": 1})
    assert mined["kept"] == 2


@pytest.mark.parametrize(("kind", "found"), [("--bare", 2), ("--depth=3", 1)])
def test_a_bare_or_shallow_clone_is_mined(repo, mine, tmp_path, kind, found):
    repo.bug_and_fix("one")
    repo.bug_and_fix("two")
    repo.git("clone", kind, f"file://{repo.path}", tmp_path / "clone")

    assert counts(mine(path=str(tmp_path / "clone"))) == (found, found, {})
    assert ("git fetch --unshallow" in mine.said) == (kind != "--bare")


def test_a_bug_is_dealt_before_a_newer_feature_whatever_they_are_called(repo, mine, waiting, cli):
    bug = repo.bug_and_fix("calc", "feat: add support for sums")
    files = {"src/calc.py": f"{MENDED}twice = 2\n", "tests/test_new.py": "from calc import twice"}
    feature = repo.commit("fix: a bad bug", files)

    mine()

    first, second = waiting()
    assert (first["fix_commit"], second["fix_commit"]) == (bug, feature)
    assert "Likely a feature: the tests use twice" in cli("cases", "candidates", second["id"]).out


def test_no_bug_is_offered_only_for_a_passing_run_that_looks_alarming(repo, mine, waiting):
    repo.bug_and_fix("calm", prints="print('0 errors'); print('test_error_page PASSED')\n")
    for name in ("loud", "echo"):
        repo.bug_and_fix(name, prints="print('ERROR lost the connection, trying again')\n")

    mined = mine()

    [negative] = [each for each in waiting() if each["bucket"] == "no_bug"]
    assert (mined["found"], mined["passing_runs"]) == (3, 1)
    assert "ERROR lost the connection" in negative["input"]
    assert negative["commit"] == negative["fix_commit"]


def test_no_trial_takes_a_candidate_until_it_is_accepted(repo, mine, cli):
    repo.bug_and_fix("calc")
    start = ("trial", "start", "--tool", "baseline")

    mine()
    assert cli(*start).code != 0
    assert mine("--accept")["kept"] == 1
    assert cli(*start).code == 0


@pytest.mark.parametrize(
    ("arguments", "changes", "cause"),
    [
        (["other"], {}, "There is no repository other. Use one of app."),
        (["app", "--since", "soon"], {}, "--since"),
        (["app"], {"path": "/no/such/folder"}, "cannot read /no/such/folder"),
        (["app"], {"path": "app/src"}, "Set path to the top folder of a clone"),
        (["app"], {"test": ["no-such-runner"]}, "no-such-runner is not found"),
        (["app"], {"test": "pytest -q"}, "no shell is used"),
    ],
)
def test_a_mistake_is_named_and_drops_no_commit(repo, cli, tmp_path, arguments, changes, cause):
    repo.bug_and_fix("calc")
    configure(tmp_path, repo.table(**changes))

    result = cli("cases", "mine", *arguments)

    assert result.code != 0
    assert cause in result.err
    configure(tmp_path, repo.table())
    assert "No commit of app has been dropped" in cli("cases", "dropped", "app").out


async def test_ctrl_c_keeps_what_is_found_and_leaves_nothing_behind(repo, shell, database):
    started, temporary = shell.folder / "started", shell.folder / "temporary"
    waits = f"import os, time\nprint(os.getpid(), file=open('{started}', 'w'), flush=True)\n"
    repo.bug_and_fix("slow", prints=f"{waits}time.sleep(600)\n")
    quick = repo.bug_and_fix("quick")
    configure(shell.folder, repo.table(sandbox=False))
    temporary.mkdir()
    shell.environment["TMPDIR"] = str(temporary)

    mining = await shell.start("cases", "mine", "app")
    async with asyncio.timeout(90):
        while not (started.exists() and started.read_text()):
            await asyncio.sleep(0.02)
        mining.send_signal(signal.SIGINT)
        assert await mining.wait() == 130

    assert "found 1" in shell.output and "the same command goes on" in shell.output
    with database.read() as session:
        assert session.exec(select(MinedCommit.fix_commit)).all() == [quick]
    assert list(temporary.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)


@pytest.mark.parametrize(
    ("changes", "level", "finding"),
    [
        ({}, "ok", "pass with it and fail without it"),
        ({"env": {}}, "FAIL", "do not pass in a fresh copy"),
        ({"test": [sys.executable, "-c", "pass"]}, "FAIL", "importing an installed copy"),
        ({"test": ["no-such-runner"]}, "FAIL", "no-such-runner is not found"),
        ({"test_files": ["spec/**"]}, "FAIL", "matches test_files"),
        ({"path": "/no/such/folder"}, "FAIL", "cannot read /no/such/folder"),
    ],
)
async def test_doctor_tries_the_test_command(repo, cli, bare, tmp_path, changes, level, finding):
    repo.bug_and_fix("calc")
    configure(tmp_path, repo.table(**changes), telegram_api_url=bare.url)

    result = await asyncio.to_thread(cli, "doctor")

    [line] = [line for line in result.out.splitlines() if "Repository app" in line]
    assert line.startswith(level) and finding in line

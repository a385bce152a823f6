import json
import os
import shutil
import sys
import tomllib

import pytest

from tests.repos import BROKEN, MENDED, Repo, state_of, unit_tests
from tests.trial.workspace.sealed import needs_seal
from trial.workspace import seal

pytestmark = needs_seal

SUMS = unit_tests(sum="self.assertEqual(calc.add(2, 2), 4)")


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """A PATH with no agent on it, and no key in the environment."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in ("git", "bwrap", "env", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "python3").symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setenv("PATH", str(folder))
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    return folder


def clone(path, folder="", tests=SUMS):
    repo = Repo.begun(path)
    repo.commit("Add sums", {f"{folder}src/calc.py": BROKEN, f"{folder}setup.py": ""})
    repo.commit("Mend sums", {f"{folder}src/calc.py": MENDED, f"{folder}tests/test_calc.py": tests})
    return repo


def next_command(result):
    return result.out.rpartition("Next: `blindtrial ")[2].partition("`")[0].split()


@pytest.mark.parametrize(("name", "folder"), [("my app.js", ""), ("mono", "libs/calc/")])
def test_beside_a_clone_the_printed_command_finds_its_fix(cli, tmp_path, name, folder):
    repo = clone(tmp_path / name, folder)
    before = state_of(repo.path)

    result = cli("init")

    assert result.code == 0, result.out + result.err
    assert "1 passed inside the seal" in result.out
    assert "Agents: none is on PATH" in result.out
    assert next_command(result)[:3] == ["cases", "mine", name.replace(" ", "-")]
    assert json.loads(cli(*next_command(result), "--json").out)["kept"] == 1
    assert state_of(repo.path) == before


def test_a_version_file_that_an_install_writes_is_made_in_each_copy(cli, tmp_path):
    repo = clone(tmp_path / "app", tests=f"from _version import __version__\n{SUMS}")
    repo.commit("Take the version from git", {"pyproject.toml": 'version-file = "src/_version.py"'})

    result = cli("init", "app")

    assert "1 passed inside the seal" in result.out, result.out


def test_inside_a_clone_git_sees_none_of_our_files(cli, tmp_path, monkeypatch):
    repo = clone(tmp_path / "app")
    monkeypatch.chdir(repo.path / "src")
    monkeypatch.delenv("BLINDTRIAL_DATABASE_URL")
    (repo.path / "src/.env").write_text("OPENAI_API_KEY=made-up\n")

    assert cli(*next_command(cli("init"))).code == 0

    assert (repo.path / "src/blindtrial.key").exists()
    assert repo.git("status", "--porcelain") == ""


def test_agents_are_found_and_never_started(cli, tmp_path, programs, monkeypatch):
    clone(tmp_path / "app")
    for name in ("claude", "codex"):
        (programs / name).write_text(f"#!/bin/sh\n: >{tmp_path}/started\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-0123")

    said = cli("init", "app").out

    written = (tmp_path / "blindtrial.toml").read_text()
    assert list(tomllib.loads(written)["tools"]) == ["claude-code", "codex"]
    assert "claude-code: lacks ANTHROPIC_API_KEY" in said
    assert "codex: has its key" in said
    assert "made-up-key" not in said + written
    assert not (tmp_path / "started").exists()


def test_settings_that_are_there_stay_and_the_table_to_add_is_printed(cli, tmp_path):
    clone(tmp_path / "app")
    file = tmp_path / "blindtrial.toml"
    file.write_text("owners = [1]\n")

    refused = cli("init", "app")

    assert (refused.code, file.read_text()) == (1, "owners = [1]\n")
    file.write_text(mended := refused.err.partition("\n\n")[2])
    assert (cli("init", "app").code, file.read_text()) == (0, mended)


def test_tests_that_cannot_run_give_the_cause_and_the_line(cli, tmp_path):
    clone(tmp_path / "app", tests=f"import leftpad\n{SUMS}")

    result = cli("init", "app")

    lines = (tmp_path / "blindtrial.toml").read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.startswith("test =")]
    assert result.code == 1
    assert "No module named 'leftpad'" in result.out
    assert f"line {number} of blindtrial.toml:\n     {lines[number - 1]}" in result.out
    assert "Next:" not in result.out


def test_a_test_that_fails_already_is_named_and_stops_nothing(cli, tmp_path):
    clone(tmp_path / "app", tests=f"{SUMS}    def test_old(self):\n        assert 0\n")

    result = cli("init", "app")

    assert result.code == 0
    assert "1 failed" in result.out
    assert "test_old" in result.out


@pytest.mark.parametrize(
    ("typed", "said"), [("nowhere", "Clone the repository"), ("programs", "no git repository")]
)
def test_without_a_clone_nothing_is_written(cli, tmp_path, typed, said):
    assert said in cli("init", typed).err
    assert not (tmp_path / "blindtrial.toml").exists()


def test_a_second_project_of_the_clone_gets_a_table_of_its_own(cli, tmp_path):
    repo = clone(tmp_path / "mono", "first/")
    repo.commit("Add another", {"second/setup.py": "", "second/test_b.py": "import unittest"})
    (tmp_path / "blindtrial.toml").write_text('[repos.a]\npath = "mono"\npreset = "unittest"\n')

    table = tomllib.loads(cli("init", "mono/second").err.partition("\n\n")[2])

    assert table["repos"]["second"]["test"][:2] == ["env", "--chdir=second"]


def test_without_a_seal_it_says_how_to_get_one_and_fails(cli, tmp_path, monkeypatch):
    clone(tmp_path / "app")
    monkeypatch.setattr(seal, "obstacle", lambda: "Install bubblewrap.")

    result = cli("init")

    assert result.code == 1
    assert "FAIL Seal: Install bubblewrap." in result.out
    assert "1 passed unsealed" in result.out


def test_a_shallow_clone_is_told_how_to_get_its_history(cli, tmp_path):
    repo = clone(tmp_path / "origin")
    repo.git("clone", "--depth=1", repo.path.as_uri(), tmp_path / "app")

    assert "git fetch --unshallow" in cli("init", "app").out

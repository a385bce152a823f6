import pytest

from tests.repos import Repo
from trial.repos.git import Git, files_of
from trial.repos.projects import recognise
from trial.repos.settings import RepoSettings

JEST = '{"devDependencies": {"jest": "29"}}'
TWO = {
    "go.mod": "",
    "a_test.go": "",
    "apps/web/package.json": JEST,
    "apps/web/a.test.js": "",
    "apps/web/src/b.test.js": "",
}


def recognised(tmp_path, files, within=""):
    repo = Repo(tmp_path / "app")
    return recognise(files_of(Git(repo.path), repo.commit("Begin", files)), within)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tests/test_a.py": "def test_a(): ..."}, [("", "pytest")]),
        ({"tests/test_a.py": "import unittest"}, [("", "unittest")]),
        ({"tests/test_a.py": "import unittest", "tox.ini": "pytest"}, [("", "pytest")]),
        ({"package.json": JEST, "vitest.config.ts": "", "a.test.ts": ""}, [("", "jest")]),
        (
            {"package.json": '"jest" "vitest run"', "vitest.config.ts": "", "a.test.ts": ""},
            [("", "vitest")],
        ),
        (
            {"Cargo.toml": "", "a/Cargo.toml": "", "a/tests/a.rs": "", "tests/b.rs": ""},
            [("", "cargo")],
        ),
        ({"api/setup.py": "", "api/conftest.py": "", "api/test_a.py": ""}, [("api", "pytest")]),
        (TWO, [("apps/web", "jest"), ("", "go")]),
        ({"package.json": '{"scripts": {"test": "no-such-runner"}}', "test/a.js": ""}, []),
    ],
)
def test_the_runner_with_most_tests_comes_first(tmp_path, files, expected):
    assert [(each.folder, each.preset) for each in recognised(tmp_path, files)] == expected


def test_a_project_in_a_folder_has_only_its_own_tests_and_names_them_from_there(tmp_path):
    [web] = recognised(tmp_path, TWO, "apps/web")
    settings = RepoSettings(path=tmp_path, **web.table)

    assert settings.is_test_file("apps/web/src/b.test.js")
    assert not settings.is_test_file("apps/other/a.test.js")
    assert settings.module_args(["apps/web/src/b.test.js"]) == ["src/b.test.js"]

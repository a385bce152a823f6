from tests.repos import BROKEN, MENDED, TEST
from trial.repos import history
from trial.repos.git import Git
from trial.repos.history import RepoCase, Versions


def test_a_merged_fix_is_tried_once_and_so_is_one_split_over_two_commits(repo):
    repo.commit("Start", {"src/split.py": BROKEN})
    repo.git("switch", "--create", "whole")
    whole = repo.bug_and_fix("calc")
    repo.git("switch", "main")
    repo.merge("whole", "Merge the sums")
    repo.git("switch", "--create", "split")
    repo.commit("Show the fault", {"tests/test_split.py": TEST.replace("calc", "split")})
    repo.commit("Turn the sign", {"src/split.py": MENDED})
    repo.git("switch", "main")
    merge = repo.merge("split", "Merge the sign")

    newer, older = history.fixes(repo.settings())

    assert (newer.hash, older.hash) == (merge, whole)
    assert "Turn the sign" in history.message(Git(repo.path), newer)
    versions = Versions.of(RepoCase(repo.settings(), newer.parent, merge))
    assert (versions.changed, versions.modules) == (["src/split.py"], ["tests/test_split.py"])


def test_a_case_with_no_bug_has_the_tests_of_its_own_commit(repo):
    repo.bug_and_fix("old")
    commit = repo.bug_and_fix("new")

    versions = Versions.of(RepoCase(repo.settings(), commit, commit))

    assert (versions.changed, versions.modules) == ([], ["tests/test_new.py"])

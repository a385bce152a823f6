import json

import pytest

from tests.trial.files.reading import read_bytes
from trial.errors import Refused
from trial.files import CaseRecord, write_cases
from trial.files.rows import SUFFIXES

FIELDS = {"repo": "app", "commit": "0" * 39 + "1", "fix_commit": "12e4" * 10}


def case_with(**changes):
    return json.dumps({"bucket": "bug", "input": "a", "outcome": "b"} | FIELDS | changes)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_repository_and_its_commits_survive_export_and_import(suffix):
    cases = [CaseRecord("fixed_bug", "a", "b"), CaseRecord("fixed_bug", "c", "d", **FIELDS)]

    assert read_bytes(f"a{suffix}", write_cases(cases, suffix)) == cases


@pytest.mark.parametrize(
    "change",
    [
        *({"repo": name} for name in ("../app", "/srv/app", "-app", "app; id")),
        *({"commit": commit} for commit in ("HEAD", "abc1234", "--output=" + "a" * 31)),
        {"fix_commit": "a" * 40 + "^"},
    ],
)
def test_only_a_name_and_full_hashes_get_in(change):
    with pytest.raises(Refused, match=r"Case 1: `(repo|commit)`"):
        read_bytes("a.json", case_with(**change))


def test_a_commit_without_its_fix_is_just_another_column():
    (case,) = read_bytes("a.json", case_with(fix_commit="", commit="abc1234"))

    assert (case.repo, case.commit) == (None, None)

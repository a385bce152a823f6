import pytest

from tests.bot.harness import made_up
from tests.repos import (
    BROKEN,
    MEND,
    MENDED,
    SCRUBBER,
    TEST,
    after,
    changes_of,
    checks_of,
    passes_with,
    seen,
)
from trial.repos import patches
from trial.secrets import Scrubber


@pytest.fixture
def secret(repo):
    """Stands in a file of settings, bare in a note, and beside the line that the fix changes."""
    token = made_up("ghp_")
    repo.commit("Add a key", {"keys.py": f'TOKEN = "{token}"\n', "notes": f"x{token}x ana@a.org\n"})
    repo.commit("Start", {"src/calc.py": f'KEY = "{token}"\n{BROKEN}'})
    test = (
        f"import calc\nassert len(calc.KEY) == len(getattr(calc, 'COPY', calc.KEY)) == 40\n{TEST}"
    )
    fix = repo.commit(
        "Mend", {"src/calc.py": f'KEY = "{token}"\n{MENDED}', "tests/test_a.py": test}
    )
    return token, fix


async def test_an_agent_gets_no_committed_secret_and_the_check_gets_the_real_one(repo, secret):
    token, case = secret[0], repo.case(secret[1])

    everything = await seen(case, "cat keys.py notes; git cat-file --batch-all-objects --batch")
    changes, check = await after(case, f"{MEND}; sed s/TOKEN\\ /COPY\\ / keys.py >> src/calc.py")

    assert token not in everything + changes.patch + changes.diff + check.log
    assert "ana@a.org" in everything and '+COPY = "[TOKEN_' in changes.patch
    assert check.passed
    assert patches.files_with_secrets(case, SCRUBBER) == ["keys.py", "notes", "src/calc.py"]


async def test_a_file_that_is_not_secret_stays_as_it_is_but_no_patch_shows_it(repo, secret):
    token, case = secret[0], repo.case(secret[1], not_secret=["src/"])

    changes = await changes_of(case, f"grep -q {token} src/calc.py && {MEND}")

    assert await passes_with(case, changes.patch) and token not in changes.patch
    assert patches.files_with_secrets(case, SCRUBBER) == ["keys.py", "notes"]


def test_an_example_in_code_is_no_secret(repo):
    code = 'URL = "ftp://foo:bar@example.org/"\npassword = "password"\n'
    repo.commit("Add", {"a.py": code, "lock.json": '{"registry-auth-token": "^5.0.0"}'})
    repo.commit("Add", {"b.py": 'password = "sunshine"\n'})

    assert patches.files_with_secrets(repo.case(repo.bug_and_fix("calc")), SCRUBBER) == ["b.py"]


def test_a_secret_that_becomes_known_is_found_in_files_that_were_read_before(repo):
    repo.commit("Add", {"notes": "It is plum-otter-walnut.\n"})
    case, scrubber = repo.case(repo.bug_and_fix("calc")), Scrubber()
    assert patches.files_with_secrets(case, scrubber) == []

    scrubber.add_known(["plum-otter-walnut"])

    assert patches.files_with_secrets(case, scrubber) == ["notes"]


async def test_a_diff_from_elsewhere_loses_its_secrets_and_still_applies(repo, secret):
    token, case = secret[0], repo.case(secret[1])
    logo = repo.commit("Add a logo", {"logo.png": b"\0"})
    brought = repo.git("diff", case.commit, logo)
    plain = "--- a/src/calc.py\n+++ b/src/calc.py\n@@ -2,9 +2,9 @@\n def add(a, b):\n"
    plain += "-    return a - b\n+    return a + b"
    given = (brought, plain, plain.replace("a - b", "0"))
    stored = [patches.storable(diff.encode(), SCRUBBER) for diff in given]

    checks = await checks_of(case, *stored, "I changed the sign.")

    assert token in brought and token not in stored[0]
    assert [check.result for check in checks] == ["passed", "passed", "not_run", "not_run"]
    assert checks[2].tests["remarks"] == ["This diff does not apply to the broken commit."]

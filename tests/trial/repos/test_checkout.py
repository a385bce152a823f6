import os
import shutil
import sys

import pytest

from tests.repos import (
    BROKEN,
    MEND,
    MENDED,
    SCRUBBER,
    TEST,
    Repo,
    after,
    changes_of,
    passes_with,
    seen,
    shell,
    state_of,
    write,
)
from trial.repos import diffs
from trial.repos.checkout import checkout
from trial.repos.git import RepoError
from trial.repos.history import RepoCase


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    repo = Repo.begun(tmp_path_factory.mktemp("shared") / "app", sandbox=False)
    fix = repo.bug_and_fix("calc")
    repo.git("tag", "v1")
    return repo.case(fix)


async def test_an_agent_starts_with_the_broken_source_and_the_fixs_tests(case):
    assert await seen(case, "cat src/calc.py tests/*; git status --porcelain") == BROKEN + TEST


async def test_a_right_fix_passes_and_the_repository_is_only_read(repo):
    repo.sandbox = True
    case, before = repo.case(repo.bug_and_fix("calc")), state_of(repo.path)

    changes, check = await after(case, MEND)

    assert check.passed
    assert changes.diff.endswith("-    return a - b\n+    return a + b\n")
    assert state_of(repo.path) == before


async def test_nothing_in_or_beside_the_copy_leads_to_the_fix(case, temporary):
    async with checkout(case, os.environ, SCRUBBER) as copy:
        history = "git rev-list --all --reflog --count; git remote; git tag; git stash list"
        assert await shell(copy, case, history) == "1\n"
        objects = (await shell(copy, case, "git cat-file --batch-all-objects --batch")).encode()
        files = b"".join(path.read_bytes() for path in temporary.rglob("*") if path.is_file())

    assert BROKEN.encode() in objects
    for trace in ("a + b", "come out right", case.fix_commit, case.commit):
        assert trace.encode() not in objects + files


@pytest.mark.parametrize(
    "hiding",
    [
        "git commit -qa --amend -m mine && git checkout -qb other",
        "rm -rf .git",
        "git update-index --assume-unchanged src/calc.py && echo '*' > .git/info/exclude",
        "echo '* -diff' > .gitattributes",
        "echo '* working-tree-encoding=UTF-16' > .gitattributes",
        "mkfifo .gitattributes",
        "echo 'src/' >> .gitignore",
        "git init -q src",
        "head -c 99 /dev/zero >> src/calc.py",
        "mkdir a && cd a && for n in $(seq 500); do seq 99 > $n.py; done",
    ],
)
async def test_nothing_hides_a_fix_from_the_diff(case, hiding):
    diff = (await changes_of(case, f"{MEND} && echo 'NEW = 1' > src/new.py && {hiding}")).diff

    assert "+    return a + b" in diff[:600]
    assert "+NEW = 1" in diff[:900]


async def test_a_write_to_an_ignored_path_is_shown_and_what_setup_wrote_is_not(repo):
    case = repo.case(repo.bug_and_fix("calc"), setup=["sh", "-c", "echo 1 > generated.txt"])

    changes = await changes_of(case, "test -f generated.txt && mkdir build && touch build/a")

    assert (changes.patch, changes.actions) == ("", "Wrote to ignored paths: build/a")


async def test_what_running_the_tests_leaves_is_no_action(case):
    caches = "mkdir src/__pycache__ .pytest_cache && touch src/__pycache__/a.pyc .pytest_cache/b"

    changes = await changes_of(case, caches)

    assert (changes.patch, changes.actions) == ("", "")


async def test_a_file_that_no_diff_can_hold_is_named_and_the_fix_is_kept(case):
    nest = "import os\nfor _ in range(1200): os.mkdir('deep'); os.chdir('deep')"
    odd = f'truncate -s 1G huge && mkfifo pipe && {sys.executable} -c "{nest}" && chmod 0 deep'

    changes = await changes_of(case, f"{MEND} && {odd}")

    assert await passes_with(case, changes.patch)
    assert changes.actions.startswith("Changed what is too large or too odd for a diff: deep/")
    assert changes.actions.endswith("huge and pipe") and len(changes.actions) < 300


async def test_a_long_file_does_not_push_the_others_out_of_the_diff(case):
    line = f"seq 30000 > a.txt && head -c 99 /dev/zero > b.bin && {MEND}"

    diff = (await changes_of(case, line)).diff

    assert len(diff) < diffs.DIFF_LIMIT + 100
    assert "more lines of this file" in diff and "b/b.bin differ" in diff
    assert diff.startswith("diff --git a/src/calc.py")


async def test_a_link_is_shown_and_never_followed(case, tmp_path):
    write(tmp_path, {"private.txt": "not for judges"})

    changes = await changes_of(case, f"ln -s {tmp_path}/private.txt link")

    assert "b/link" in changes.diff and "not for judges" not in changes.patch


async def test_a_patch_carries_every_kind_of_change(repo):
    old = {"move me": "a\nb\nc\n", "gone": "x", "run": "", "é.txt": b"\xe9\r\n", "file": "1"}
    repo.commit("More", old)
    wanted = r"""test -f moved -a ! -e gone -a -x run -a -L link -a -f file/in -a -f empty
    test "$(od -An -tx1 é.txt)" = " e9 0d 0a 00 ff" && grep -q 'a + b' src/calc.py"""
    fixed = repo.bug_and_fix("calc")
    either = f"if test -e gone; then grep -q 'a + b' src/calc.py; else {wanted}; fi"
    line = r"""mv 'move me' moved; rm gone file; mkdir file; echo 2 > file/in; chmod +x run
    ln -s run link; touch empty; printf '\0\377' >> é.txt"""

    case = repo.case(fixed, test=["sh", "-ec", either])

    changes = await changes_of(case, f"{line}; {MEND}")

    assert await passes_with(case, changes.patch)
    assert "\0" not in changes.patch and changes.patch.encode()


async def test_a_file_in_another_encoding_is_text_in_the_diff(repo):
    repo.commit("Declare it", {".gitattributes": "*.ini text working-tree-encoding=UTF-16\n"})
    repo.commit("Start", {"a.ini": "sum=4\n".encode("utf-16")})
    test = "assert open('a.ini', encoding='utf-16').read() == 'sum=5\\n'"
    fix = repo.commit("Mend", {"a.ini": "sum=5\n".encode("utf-16"), "tests/test_a.py": test})

    changes = await changes_of(case := repo.case(fix), "echo sum=5 | iconv -t UTF-16 > a.ini")

    assert await passes_with(case, changes.patch) and changes.diff.endswith("-sum=4\n+sum=5\n")


async def test_a_diff_that_cannot_be_stored_is_a_fault_and_not_an_empty_diff(case):
    async with checkout(case, os.environ, SCRUBBER) as workspace:
        await shell(workspace, case, MEND)
        (workspace.site.folder.parent / "store/.git/index.lock").touch()

        with pytest.raises(RepoError, match="git failed"):
            await workspace.changes()


@pytest.mark.parametrize("commit", ["HEAD", "--output=x", "0" * 40])
async def test_a_case_can_name_only_a_commit_of_the_repository(case, commit):
    with pytest.raises(RepoError, match=r"full hashes|has no commit 0000000000"):
        await seen(RepoCase(case.settings, commit, case.fix_commit), "true")


async def test_a_submodule_that_is_checked_out_is_part_of_the_copy(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit("Begin", {"lib.py": "ONE = 1\n"})
    repo.git("submodule", "add", library.path, "vendor/library")
    case = repo.case(repo.bug_and_fix("calc"))

    assert await seen(case, "cat vendor/library/lib.py") == "ONE = 1\n"
    shutil.rmtree(repo.path / "vendor/library")
    changes = await changes_of(case, f"test -d vendor/library && {MEND}")
    assert await passes_with(case, changes.patch)


async def test_a_repository_with_long_hashes_and_odd_names_works(tmp_path):
    repo = Repo(tmp_path / "long", "--object-format=sha256", sandbox=False)
    repo.commit("Begin", {"src/calc.py": BROKEN, "a b\n-é.txt": "x\r\n"})
    fix = repo.commit("Add up", {"src/calc.py": MENDED, "tests/test_a b.py": TEST})

    changes = await changes_of(case := repo.case(fix), MEND)

    assert await passes_with(case, changes.patch) and changes.diff.count("diff --git") == 1

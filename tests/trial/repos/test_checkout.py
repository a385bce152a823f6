import os
import shutil
import subprocess
import sys

import pytest

from tests.bot.harness import made_up
from tests.repos import (
    BROKEN,
    MEND,
    MENDED,
    SCRUBBER,
    TEST,
    Repo,
    after,
    changes_of,
    checks_of,
    shell,
    state_of,
    write,
)
from tests.trial.workspace.sealed import needs_seal
from trial.repos import copies, diffs, patches
from trial.repos.checkout import checkout
from trial.repos.copies import Copy
from trial.repos.git import Git, RepoError, files_of
from trial.repos.history import RepoCase
from trial.secrets import Scrubber


@pytest.fixture
def case(repo):
    return repo.case(repo.bug_and_fix("calc"))


async def seen(case, line):
    async with checkout(case, os.environ, SCRUBBER) as workspace:
        return await shell(workspace, case, line)


async def test_an_agent_starts_with_the_broken_source_and_the_fixs_tests(case):
    assert await seen(case, "cat src/calc.py tests/*; git status --porcelain") == BROKEN + TEST


async def test_a_right_fix_passes_and_the_repository_is_only_read(repo, case):
    before = state_of(repo.path)

    changes, check = await after(case, MEND)

    assert check.passed
    assert changes.diff.endswith("-    return a - b\n+    return a + b\n")
    assert state_of(repo.path) == before


async def test_nothing_in_or_beside_the_copy_leads_to_the_fix(repo, case, temporary):
    repo.git("tag", "v1")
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

    changes, check = await after(case, f"{MEND} && {odd}")

    assert check.passed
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

    changes, check = await after(repo.case(fixed, test=["sh", "-ec", either]), f"{line}; {MEND}")

    assert check.passed
    assert "\0" not in changes.patch and changes.patch.encode()


async def test_a_file_in_another_encoding_is_text_in_the_diff(repo):
    repo.commit("Declare it", {".gitattributes": "*.ini text working-tree-encoding=UTF-16\n"})
    repo.commit("Start", {"a.ini": "sum=4\n".encode("utf-16")})
    test = "assert open('a.ini', encoding='utf-16').read() == 'sum=5\\n'"
    fix = repo.commit("Mend", {"a.ini": "sum=5\n".encode("utf-16"), "tests/test_a.py": test})

    changes, check = await after(repo.case(fix), "echo sum=5 | iconv -t UTF-16 > a.ini")

    assert check.passed and changes.diff.endswith("-sum=4\n+sum=5\n")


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
    assert (await after(case, f"test -d vendor/library && {MEND}"))[1].passed


async def test_a_repository_with_long_hashes_and_odd_names_works(tmp_path):
    repo = Repo(tmp_path / "long", "--object-format=sha256")
    repo.commit("Begin", {"src/calc.py": BROKEN, "a b\n-é.txt": "x\r\n"})
    fix = repo.commit("Add up", {"src/calc.py": MENDED, "tests/test_a b.py": TEST})

    changes, check = await after(repo.case(fix), MEND)

    assert check.passed and changes.diff.count("diff --git") == 1


SURVEY = (
    "git fsck --no-dangling; git status --short; git log --all --format=%s; cat README.md src/*; "
    "find . -name .git -prune -o -printf '%p %m\\n' | sort; git cat-file --batch-all-objects "
    "--batch-check='%(objecttype)' | grep -c blob"
)


@pytest.mark.parametrize("large", [copies.LARGE, 6])
@pytest.mark.parametrize(
    "damage",
    [
        "mkdir build && touch build/a.o src/a.pyc && mkfifo src/pipe",
        "cp -p src/a.py old && echo 'A = 9' > src/a.py && touch -r old src/a.py",
        "chmod +x README.md && chmod 555 src",
        "mv src elsewhere && ln -s elsewhere src",
        "git commit -q --allow-empty -m mine && git gc -q --prune=now",
        'rm -rf "$PWD"',
    ],
)
def test_a_copy_keeps_nothing_of_the_run_before(repo, tmp_path, monkeypatch, damage, large):
    monkeypatch.setattr(copies, "LARGE", large)
    commits = (
        repo.commit("One", {"src/a.py": "A = 1\n", "src/b.py": "B = 1\n", "src/old.py": ""}),
        repo.commit("Two", {"src/b.py": "B = 2\n", "src/old.py": None}),
    )
    one, two = (files_of(Git(repo.path), commit) for commit in commits)

    def last_output(name, *steps):
        (tmp_path / name).mkdir()
        copy = Copy(tmp_path / name, one)
        for files, line in steps:
            copy.write(files)
            output = subprocess.check_output(["sh", "-ec", line], cwd=copy.folder, text=True)
        return output

    fresh = last_output("fresh", (two, SURVEY))

    assert last_output("used", (one, damage), (two, SURVEY)) == fresh
    assert fresh.startswith("Initial commit\nAn app\nA = 1\nB = 2\n")


@pytest.fixture
def venv(repo):
    """The clone's own environment, with one library in it. Gives its folder of packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    (repo.path / ".git/info/exclude").write_text(".venv\nnode_modules\n")
    [packages] = repo.path.glob(".venv/lib/*/site-packages")
    write(packages, {"library.py": ""})
    return packages


@needs_seal
@pytest.mark.parametrize("is_editable", [True, False])
async def test_tests_run_over_the_clones_environment_which_hides_the_fix(repo, venv, is_editable):
    fix = repo.bug_and_fix("calc", prints="import library\n")
    write(repo.path, {"build/calc.py": MENDED})
    write(venv, {"app.pth": f"{repo.path}/src"} if is_editable else {"calc.py": MENDED})
    case = repo.case(fix, test=["python", "{{tests}}"], env={})

    looking = "pwd; git status --short; grep -Rs 'a + b' . /sealed/installed --include='calc*' || :"
    assert await seen(case, looking) == f"{repo.path}\n"
    changes = await changes_of(case, f"! touch .venv/mine && {MEND}")
    idle, mended = await checks_of(case, "", changes.patch)

    assert (idle.result, mended.result) == ("failed", "passed")


@needs_seal
async def test_node_modules_serve_the_copy_without_caches_or_the_projects_release(repo, venv):
    repo.commit("Name it", {"package.json": '{"name": "calc"}'})
    case = repo.case(repo.bug_and_fix("calc"))
    modules = repo.path / "node_modules"
    leaks = (".cache/babel/1.js", "calc/index.js", "tool/node_modules/calc/index.js")
    write(
        modules, dict.fromkeys(leaks, "a + b") | {"tool/run": "#!/bin/sh\necho ran\n", ".bin/a": ""}
    )
    (modules / "tool/run").chmod(0o755)
    (modules / ".bin/tool").symlink_to("../tool/run")
    (modules / "@app").mkdir()
    (modules / "@app/workspace").symlink_to("../../src")

    line = """tool; cat node_modules/@app/workspace/calc.py; mkdir node_modules/.vite
    ! touch node_modules/tool/mine 2>/dev/null; grep -rs 'a + b' /sealed/installed/no* || :"""

    assert await seen(case, line) == f"ran\n{BROKEN}"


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

    changes, check = await after(case, f"grep -q {token} src/calc.py && {MEND}")

    assert check.passed and token not in changes.patch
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
    stored = [patches.storable(d, SCRUBBER) for d in (brought, plain, plain.replace("a - b", "0"))]

    checks = await checks_of(case, *stored, "I changed the sign.")

    assert token in brought and token not in stored[0]
    assert [check.result for check in checks] == ["passed", "passed", "not_run", "not_run"]
    assert checks[2].tests["remarks"] == ["This diff does not apply to the broken commit."]

import itertools
import subprocess
from venv import create as create_environment

import pytest

from tests.repos import (
    BROKEN,
    MEND,
    MENDED,
    changes_of,
    passes_with,
    seen,
    write,
)
from tests.trial.workspace.sealed import needs_seal
from trial.repos import copies
from trial.repos.copies import Copy
from trial.repos.git import Git, files_of

SURVEY = (
    "git fsck --no-dangling; git status --short; git log --all --format=%s; cat README.md src/*; "
    "find . -name .git -prune -o -printf '%p %m\\n' | sort; git cat-file --batch-all-objects "
    "--batch-check='%(objecttype)' | grep -c blob"
)


DAMAGES = (
    "mkdir build && touch build/a.o src/a.pyc && mkfifo src/pipe",
    "cp -p src/a.py old && echo 'A = 9' > src/a.py && touch -r old src/a.py",
    "chmod +x README.md && chmod 555 src",
    "mv src elsewhere && ln -s elsewhere src",
    "git commit -q --allow-empty -m mine && git gc -q --prune=now",
    'rm -rf "$PWD"',
)


@pytest.mark.parametrize("large", [copies.LARGE, 6])
def test_a_copy_keeps_nothing_of_the_run_before(repo, tmp_path, monkeypatch, large):
    monkeypatch.setattr(copies, "LARGE", large)
    commits = (
        repo.commit("One", {"src/a.py": "A = 1\n", "src/b.py": "B = 1\n", "src/old.py": ""}),
        repo.commit("Two", {"src/b.py": "B = 2\n", "src/old.py": None}),
    )
    one, two = (files_of(Git(repo.path), commit) for commit in commits)

    copy = Copy(tmp_path, one)

    def output(files, line):
        copy.write(files)
        return subprocess.check_output(["sh", "-ec", line], cwd=copy.folder, text=True)

    fresh = output(two, SURVEY)

    assert fresh.startswith("Initial commit\nAn app\nA = 1\nB = 2\n")
    for damage, files in itertools.product(DAMAGES, (one, two)):
        output(files, damage)
        assert output(two, SURVEY) == fresh, damage


@pytest.fixture
def venv(repo):
    """The clone's own environment, with one library in it. Gives its folder of packages."""
    create_environment(repo.path / ".venv", symlinks=True)
    repo.sandbox = True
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

    assert not await passes_with(case, "") and await passes_with(case, changes.patch)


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

"""Small git repositories for tests to mine and check out."""

import json
import os
import subprocess
import sys
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

from db.tables.repos import Candidate, Origin
from tests.clock import FakeClock
from trial.cases import candidates
from trial.graders.check import Checker
from trial.repos import patches
from trial.repos.checkout import checkout
from trial.repos.history import RepoCase
from trial.repos.results import Status, SuiteScope
from trial.repos.settings import RepoSettings
from trial.repos.suite import Suites
from trial.secrets import Scrubber
from trial.workspace import seal

BROKEN = "def add(a, b):\n    return a - b\n"
MENDED = "def add(a, b):\n    return a + b\n"
TEST = "from calc import add\n\nassert add(2, 3) == 5, f'2 + 3 gave {add(2, 3)}'\n"
MEND = "sed -i 's/a - b/a + b/' src/calc.py"
UNITTEST = [sys.executable, "-S", "-m", "unittest", "{{tests}}"]
SCRUBBER = Scrubber()
SUM = "tests/test_calc.py::T::test_sum"
ADDS_UP = "self.assertEqual(calc.add(2, 3), 5)"

_GIT_OPTIONS = ("-c", "protocol.file.allow=always", "-c", "maintenance.auto=false")
_baselines = {}
# It imports nothing, so a run of these tests takes a hundredth of a second.
_RUN_EACH = "import sys; [exec(compile(open(n).read(), n, 'exec'), {}) for n in sys.argv[1:]]"


class Repo:
    """Its tests run sealed where they can. `sandbox=False` halves the cost of a run."""

    def __init__(self, path, *init_options, sandbox=True):
        self.path, self.sandbox = path, sandbox
        self.time = datetime.now(UTC) - timedelta(days=30)
        path.mkdir(parents=True)
        self.git("init", "--initial-branch=main", "--template=", *init_options)
        (path / ".git/info").mkdir()

    @classmethod
    def begun(cls, path, sandbox=True):
        repo = cls(path, sandbox=sandbox)
        repo.commit("Begin", {".gitignore": "__pycache__/\nbuild/\n", "README.md": "An app\n"})
        return repo

    def git(self, *arguments):
        when = f"{self.time:%Y-%m-%dT%H:%M:%SZ}"
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "Ana", f"GIT_{role}_EMAIL": "ana@localhost"}
            env |= {f"GIT_{role}_DATE": when}
        command = ["git", *_GIT_OPTIONS, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.path, env=env, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def commit(self, message, files):
        """Write the files (None deletes one), an hour after the last commit. Gives the hash."""
        write(self.path, files)
        self.time += timedelta(hours=1)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self._head()

    def _head(self):
        branch = (self.path / ".git/HEAD").read_text().split()[1]
        return (self.path / ".git" / branch).read_text().strip()

    def merge(self, branch, message):
        self.time += timedelta(hours=1)
        self.git("merge", "--no-ff", "--message", message, branch)
        return self._head()

    def bug_and_fix(self, name, message=None, prints=""):
        """A function that is wrong in one commit, and right and tested in the next."""
        self.commit(f"Start on {name}", {f"src/{name}.py": BROKEN})
        test = TEST.replace("calc", name) + prints
        files = {f"src/{name}.py": MENDED, f"tests/test_{name}.py": test}
        return self.commit(message or f"Make the sums of {name} come out right", files)

    def table(self, **changes):
        """As the settings file would hold it."""
        return {
            "path": str(self.path),
            "test": [sys.executable, "-S", "-c", _RUN_EACH, "{{tests}}"],
            "test_files": ["tests/**"],
            "test_modules": ["tests/test_*.py"],
            "env": {"PYTHONPATH": "src"},
            "sandbox": self.sandbox and seal.obstacle() is None,
        } | changes

    def settings(self, **changes):
        return RepoSettings.model_validate(self.table(**changes))

    def case(self, fix, **changes):
        return RepoCase(self.settings(**changes), self.git("rev-parse", f"{fix}^"), fix)


def unit_tests(**lines):
    """A test module for src/calc.py, with one test for each line."""
    tests = "".join(f"    def test_{name}(self):\n        {line}\n" for name, line in lines.items())
    return f"import unittest\nimport calc\n\nclass T(unittest.TestCase):\n{tests}"


def unit_case(repo, others=None, test=ADDS_UP, **settings):
    repo.commit("Start", {"src/calc.py": BROKEN, **(others or {})})
    files = {"src/calc.py": MENDED, "tests/test_calc.py": unit_tests(sum=test)}
    return repo.case(repo.commit("Mend it", files), **{"test": UNITTEST} | settings)


def appending(path, text):
    return f"cat >> {path} <<'END'\n{text}\nEND"


async def shell(workspace, case, line):
    """Run a line as an agent would, and give its output."""
    settings = case.settings.hiding([case.settings.path])
    ending = await seal.run(["sh", "-ec", line], workspace.site, settings, {}, 120, as_log=True)
    assert ending.code == 0, ending.output
    return ending.output


async def seen(case, line):
    async with checkout(case, os.environ, SCRUBBER) as workspace:
        return await shell(workspace, case, line)


async def changes_of(case, line):
    async with checkout(case, os.environ, SCRUBBER) as workspace:
        await shell(workspace, case, line)
        return await workspace.changes()


async def checks_of(case, *diffs):
    async with aclosing(Checker(os.environ, SCRUBBER)) as checker:
        if _key(case) not in _baselines:  # as in a trial, the real fix's side runs once a case
            _baselines[_key(case)] = json.dumps(await checker.baseline(case))
        return [await checker.check(case, baseline_of(case), each) for each in diffs]


def baseline_of(case):
    """Of a case that has been checked."""
    return json.loads(_baselines[_key(case)])


def _key(case):
    return case.commit, case.fix_commit, case.settings.model_dump_json()


async def passes_with(case, patch):
    """One run of the case's tests on the applied patch, where a whole check takes about ten."""
    async with Suites(os.environ) as suites, suites.open(case) as suite:
        files, _ = patches.apply(
            patch, suite.versions.broken, suite.scratch_repo, case.settings, SCRUBBER
        )
        run = await suite.run(files, SuiteScope.OWN, trusted=False)
    return set(run.tests.values()) == {Status.PASSED}


async def checks_after(case, *lines):
    return await checks_of(case, *[(await changes_of(case, line)).patch for line in lines])


async def after(case, line):
    """The changes and the check of an agent that runs this shell line."""
    changes = await changes_of(case, line)
    return changes, (await checks_of(case, changes.patch))[0]


def configure(folder, repo_table, tools=None, **settings):
    """Write a settings file with one repository, `app`."""

    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
        return json.dumps(value)

    tables = {"repos": {"app": repo_table}, "tools": tools or {}} | settings
    text = "".join(f"{key} = {toml(table)}\n" for key, table in tables.items())
    (folder / "blindtrial.toml").write_text(text)


def offer(database, *numbers, **changes):
    """Candidates as mining leaves them, dealt in the order of `numbers`."""
    with database.write() as session:
        for n in numbers:
            diff = f"diff --git a/src/m{n}.py b/src/m{n}.py\n-    a < b\n+    a <= b"
            fields = {
                "origin": Origin.FIX,
                "bucket": "tricky_log",
                "title": f"Mend bound {n}",
                "input": f"$ pytest\nIndexError: job {n} stopped in <module>",
                "outcome": f"Mend bound {n}\n\n{diff}",
                "date": FakeClock().now().date(),
                "repo": "app",
                "commit": f"{n:040}",
                "fix_commit": f"f{n:039}",
            }
            assert candidates.offer(session, Candidate(**fields | changes))


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def state_of(folder):
    """Every file with its time and size, to show that nothing was written."""
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}

"""A case from a repository as a Harbor task: its image, its instruction and its verifier."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from importlib.resources import files as files_of_package
from pathlib import Path
from typing import Any

from trial.repos import patches
from trial.repos.git import Files, Git
from trial.repos.history import RepoCase, Versions
from trial.repos.settings import RepoSettings
from trial.repos.suite import machine_faults
from trial.secrets import Scrubber

# The code that `inside.py` runs, by package. It is copied, so that the check has one source.
_CODE = {
    "trial": (
        *("errors.py", "words.py", "text/*.py", "secrets/spans.py", "workspace/*.py"),
        *("repos/*.py", "repos/presets/*.toml", "graders/check.py", "harbor/inside.py"),
    ),
    "pathspec": ("**/*.py", "../pathspec-*/**/LICENSE"),
    "junitparser": ("*.py", "../junitparser-*/METADATA", "../junitparser-*/**/LICENSE"),
}
_DOCKERFILE = """\
FROM {image}
USER root
# Podman gives commands a terminal, at which a pager would wait for ever.
ENV PAGER=cat GIT_PAGER=cat
COPY blindtrial /blindtrial
RUN sh /blindtrial/run lay /workspace
WORKDIR /workspace
"""
_RUN = """\
for python in /usr/bin/python3 /usr/local/bin/python3 python3; do
    "$python" -c 'import tomllib' 2>/dev/null && command -v git >/dev/null &&
        exec "$python" -IS -X utf8 /blindtrial/trial/harbor/inside.py "$@"
done
echo "The repository's image needs git, and Python 3.11 or newer." >&2
exit 1
"""
_TEST = "#!/bin/sh\nexec sh /blindtrial/run check /tests /logs\n"
_SOLVE = "#!/bin/sh\n[ ! -s /solution/fix.diff ] || git apply /solution/fix.diff\n"
_MOST_TEST_RUNS = 40  # in one check, each with its setup


def write_task(
    task: Path,
    case: RepoCase,
    instruction: str,
    scrubber: Scrubber,
    *,
    timeout: float = 600,
    hosts: Sequence[str] = (),
    with_fix: bool = True,
    patch: str | None = None,
) -> None:
    """Without the fix, it has no verifier. With a `patch`, it checks that and no agent's work."""
    settings = case.settings
    versions = Versions.of(case)
    found = patches.committed_secrets(settings, versions.broken, scrubber)
    for secret in {each.text for in_file in found.in_files.values() for each in in_file}:
        instruction = re.sub(
            rf"(?<!\w){re.escape(secret)}(?!\w)", found.placeholders[secret], instruction
        )
    with machine_faults(), tempfile.TemporaryDirectory() as scratch:
        git, image = Git.create(Path(scratch, "git"), case.commit), task / "environment/blindtrial"
        _write(task / "instruction.md", instruction)
        _write(task / "task.toml", _description(settings, timeout, hosts, patch is None))
        _write(task / "environment/Dockerfile", _DOCKERFILE.format(image=settings.image))
        _write(image / "run", _RUN)
        _write(image / "settings.json", json.dumps(_settings_inside(settings)))
        _copy_code(image)
        broken = found.replaced(versions.broken, git)
        start = _bundle(git, image / "broken.bundle", broken)
        _write(image / "case.json", json.dumps([start, versions.changed]))
        if not with_fix:
            return
        # A task may travel to a cloud, so the real fix loses its secrets too.
        in_fix = patches.committed_secrets(settings, versions.fixed, scrubber)
        in_fix.placeholders |= found.placeholders
        fixed, changed = in_fix.replaced(versions.fixed, git), set(versions.changed)
        fixed = {path: (fixed if path in changed else broken)[path] for path in fixed}
        # The fix's own test modules are those that its commit adds.
        before = {path: broken[path] for path in broken.keys() - versions.modules}
        _write(task / "tests/test.sh", _TEST)
        end = _bundle(git, task / "tests/fix.bundle", before, fixed)
        if patch is not None:
            _write(task / "tests/changes.json", json.dumps({"patch": patch}))
        _write(task / "solution/solve.sh", _SOLVE)
        (task / "solution/fix.diff").write_bytes(git.run("diff-tree", "--binary", start, end))


def _description(repo: RepoSettings, timeout: float, hosts: Sequence[str], has_agent: bool) -> str:
    collect = "sh /blindtrial/run collect /logs/artifacts/changes.json"
    tables: dict[str, dict[str, Any]] = {
        "[environment]": _network(()) | {"build_timeout_sec": 600 + repo.timeout},
        "[environment.env]": _variables(repo),
        # Harbor adds the model's host for the time in which the agent works.
        "[agent]": _network(hosts) | {"timeout_sec": timeout},
        "[verifier]": _network(repo.hosts) | {"timeout_sec": _MOST_TEST_RUNS * repo.timeout},
        "[verifier.env]": {name: f"${{{name}}}" for name in repo.secret_names()},
    }
    if has_agent:  # which may have changed anything in its container, the test runner too
        tables["[verifier]"]["environment_mode"] = "separate"
        tables["[[verifier.collect]]"] = {"command": collect, "timeout_sec": 600}
    lines = []
    for name, table in tables.items():
        pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())
        lines += [name, *pairs, ""]
    return "\n".join(lines)


def _network(hosts: Iterable[str]) -> dict[str, Any]:
    names = [host.partition(":")[0] for host in hosts]  # Harbor knows no ports
    if not names:
        return {"network_mode": "no-network"}
    return {"network_mode": "allowlist", "allowed_hosts": names}


def _variables(repo: RepoSettings) -> dict[str, str]:
    """PATH names folders of this machine, so the image keeps its own."""
    env = ({} if repo.hosts else repo.runner.offline) | repo.env
    return {name: value for name, value in env.items() if name != "PATH"}


def _settings_inside(repo: RepoSettings) -> dict[str, Any]:
    own = {"env": _variables(repo), "pass_env": [], "hosts": [], "sandbox": False}
    return repo.model_dump(mode="json", exclude={"path", "read"}) | own


def _bundle(git: Git, file: Path, *trees: Files) -> str:
    """A history of just these commits. Gives the last."""
    commit = ""
    for files in trees:
        git.take(file for file in files.values() if file.held_by != git)
        commit = git.commit(files, commit)
    git.run("bundle", "create", "--quiet", str(file.absolute()), "main")
    return commit


def _copy_code(into: Path) -> None:
    for package, patterns in _CODE.items():
        top = Path(str(files_of_package(package)))
        for file in (file for pattern in patterns for file in top.glob(pattern)):
            copy = into / os.path.relpath(file, top.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode(errors="replace"))

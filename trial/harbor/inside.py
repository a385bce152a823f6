"""What runs in a task's container: the same checkout and the same check as on one machine.

An image has only git and Python, so the packages that this code does not need there are left
out: the settings have been validated, the text is scrubbed outside, and the container is the seal.
"""

# ruff: noqa: E402
import asyncio
import copy
import json
import os
import shutil
import subprocess
import sys
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import Mock

HOME = Path(__file__).parents[2]


class _Validated(SimpleNamespace):
    def model_copy(self) -> "_Validated":
        return copy.copy(self)


if __name__ == "__main__":
    sys.path.insert(0, str(HOME))
    for left_out in ("network", "stats", "workspace.gateway", "secrets.values"):
        sys.modules[f"trial.{left_out}"] = Mock()
    sys.modules["trial.secrets"] = Mock(__path__=[str(HOME / "trial/secrets")], __spec__=None)
    sys.modules["pydantic"] = Mock(BaseModel=_Validated)

from trial.graders.check import Checker
from trial.repos.checkout import checkout
from trial.repos.copies import Dependencies
from trial.repos.git import Git, RepoError, files_of, folders_of
from trial.repos.history import RepoCase, Versions
from trial.repos.settings import RepoSettings, filled
from trial.workspace import process

_SCRUBBER = Mock(find=lambda text: [], scrub=lambda text: text, scrub_together=lambda *texts: texts)
_SCRUBBER.for_output = _SCRUBBER
_LONG_AGO = 10**9


async def lay(workspace: Path) -> None:
    """Put the broken commit in the place of any copy of the project that the image holds."""
    commit, changed = json.loads((HOME / "case.json").read_bytes())
    (HOME / "case.json").unlink()  # it names the files to mend
    git = Git.create(HOME / "start", commit)
    git.run("bundle", "unbundle", str(HOME / "broken.bundle"))
    git.run("update-ref", "refs/heads/main", commit)
    files, folder = files_of(git, "main"), Path.cwd()
    if folder in (Path("/"), Path.home()) or not any((folder / path).is_file() for path in files):
        folder = workspace
    folder.mkdir(exist_ok=True)
    if folder != workspace:
        shutil.rmtree(workspace, ignore_errors=True)
        workspace.symlink_to(folder)
    settings = _settings(folder)
    installed = Dependencies(settings, Versions(files, files, changed, [], []))
    _clear(folder, "", set(installed.folders))
    shutil.copytree(git.folder, folder / ".git")
    Git(folder, own=True).run("reset", "-q", "--hard")
    for path in files:  # so that an edit shows even within this second
        os.utime(folder / path, (_LONG_AGO, _LONG_AGO), follow_symlinks=False)
    for release, own in installed.covers.items():
        _remove(release)
        if own is not None:
            release.symlink_to(folder / own)
    if settings.setup:
        modules = settings.modules_among(list(filter(settings.is_test_file, files)))
        command = filled(settings.setup, settings.runner.module_args(modules))
        subprocess.run(
            command, cwd=folder, env=settings.env | {"PATH": os.environ["PATH"]}, check=True
        )
    laid = {"folders": [str(folder), str(workspace)], "files": _survey(folder)}
    (HOME / "laid.json").write_text(json.dumps(laid))


async def collect(into: Path) -> None:
    """Repeat the agent's changes in a fresh checkout, which tells a diff from other writes."""
    into.unlink(missing_ok=True)
    laid = json.loads((HOME / "laid.json").read_bytes())
    folder, start = Path(laid["folders"][0]), laid["files"]
    end, settings = _survey(folder), _settings(HOME / "start", setup=None)
    commit = Git(settings.path).text("rev-parse", "main")
    async with checkout(RepoCase(settings, commit, commit), {}, _SCRUBBER) as fresh:
        for path in start.keys() - end.keys():
            _remove(fresh.site.folder / path)
        for path in (path for path in end if start.get(path) != end[path]):
            _remove(target := fresh.site.folder / path)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / path, target, follow_symlinks=False)
        changes = await fresh.changes()
    found = {"patch": changes.patch, "actions": changes.actions, "folders": laid["folders"]}
    into.write_text(json.dumps(found))


async def check(tests: Path, logs: Path) -> None:
    """A fault that says nothing about the patch leaves no reward."""
    given = next(tests.glob("changes.json"), logs / "artifacts/changes.json")
    patch = json.loads(given.read_bytes())["patch"]
    folder = Path(json.loads((HOME / "laid.json").read_bytes())["folders"][0])
    os.chdir(HOME)
    git = Git(Path(shutil.move(folder, HOME / "clone")), own=True)
    fix = git.text("bundle", "unbundle", str(tests / "fix.bundle")).split()[0]
    case = RepoCase(_settings(git.folder), git.text("rev-parse", f"{fix}^"), fix)
    run = process.run

    async def run_in_place(
        arguments: Any, stdin: bytes, copy: Path, *rest: Any, **named: Any
    ) -> Any:
        """What is installed refers to the project's folder, so that must lead to the copy."""
        _remove(folder)
        folder.symlink_to(copy)
        return await run(arguments, stdin, copy, *rest, **named)

    process.run = run_in_place  # type: ignore[assignment]
    try:
        async with aclosing(Checker({}, _SCRUBBER)) as checker:
            found = await checker.check(case, await checker.baseline(case), patch)
        (logs / "verifier/check.json").write_text(json.dumps(asdict(found)))
        (logs / "verifier/reward.txt").write_text(str(int(found.passed)))
    except RepoError as error:
        fault = str(error).removeprefix(f"Commit {case.fix_commit[:10]}: ")
        (logs / "verifier/check.json").write_text(json.dumps({"fault": fault}))
        sys.exit(fault)
    finally:
        _remove(folder)
        folder.mkdir()  # Harbor's last commands start here


def _settings(folder: Path, **changed: Any) -> RepoSettings:
    table = json.loads((HOME / "settings.json").read_bytes())
    env = {name: value for name, value in os.environ.items() if name != "PATH"} | table["env"]
    return RepoSettings(**table | changed | {"path": folder, "env": env, "read": [Path("/usr")]})


def _survey(folder: Path) -> dict[str, list[int]]:
    """An image's layers keep neither a file's inode nor fractions of its time."""
    found = {}
    for above, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(above, name) for name in [*folders, *names]):
            if path.is_symlink() or path.is_file():
                status = path.lstat()
                stamp = [status.st_mode, status.st_size, int(status.st_mtime)]
                found[str(path.relative_to(folder))] = stamp
    return found


def _clear(top: Path, folder: str, kept: set[str]) -> None:
    for entry in (top / folder).iterdir():
        if (path := folder + entry.name) in folders_of(kept):
            _clear(top, f"{path}/", kept)
        elif path not in kept:
            _remove(entry)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


if __name__ == "__main__":
    steps: dict[str, Any] = {"lay": lay, "collect": collect, "check": check}
    asyncio.run(steps[sys.argv[1]](*map(Path, sys.argv[2:])))

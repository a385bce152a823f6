"""Recognising the projects of a clone, and the runner and the test files of each."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from trial.repos.git import Files, contents, folders_of
from trial.repos.settings import Preset, matches, of_all_presets, presets

_MOST_FOLDERS = 30  # of a monorepo, the largest first
_MOST_READ = 50  # files for one sign
_IN_SRC = re.compile(r"src/([^/]+/)?[^/]+\.py")
# As setuptools-scm and hatch-vcs name the module that they write at an install.
_VERSION_FILE = re.compile(rb"""(?:version[-_]file|write_to)["']? *[=:] *["']([\w./-]+\.py)["']""")
_A_VERSION = '__version__ = version = "0.0.0"; __version_tuple__ = version_tuple = (0, 0, 0)'


@dataclass(frozen=True)
class Project:
    folder: str  # empty at the top of the clone
    preset: str
    modules: frozenset[str]  # of tests
    table: dict[str, Any]  # its keys in [repos.NAME]


def recognise(files: Files, within: str = "") -> list[Project]:
    """Those at or below a folder, the one with most test modules first. No two share a test."""
    manifests = set(of_all_presets("manifests"))
    with_manifest = {posixpath.dirname(p) for p in files if posixpath.basename(p) in manifests}
    tops = {within} | {top for top in with_manifest if within in _folders_above(top)}
    held: dict[str, Files] = defaultdict(dict)
    for path, file in files.items():
        for folder in _folders_above(path):
            if folder in tops:
                held[folder][path.removeprefix(f"{folder}/")] = file
    largest = sorted(held, key=lambda folder: -len(held[folder]))[:_MOST_FOLDERS]

    def precedence(project: Project) -> tuple[bool, int, bool, int]:
        is_fallback, folder = presets()[project.preset].is_fallback, project.folder
        return is_fallback, -len(project.modules), folder not in with_manifest, len(folder)

    distinct: list[Project] = []
    found = (project for folder in largest for project in _projects_in(folder, held[folder]))
    for project in sorted(found, key=precedence):
        if not any(project.modules & other.modules for other in distinct):
            distinct.append(project)
    return sorted(distinct, key=lambda project: -len(project.modules))


def guess(files: Files) -> dict[str, Any]:
    """The keys of [repos.NAME] where no runner is recognised."""
    program = "npm" if "package.json" in files else "make"
    return {"test": [program, "test"], "test_files": ["test/", "tests/", "spec/", "*.test.*"]}


def _projects_in(folder: str, files: Files) -> Iterator[Project]:
    near_the_top = {path: file for path, file in files.items() if path.count("/") < 3}
    signs = {name: _count_signs(preset, near_the_top) for name, preset in presets().items()}
    # Of two runners for the same tests, the one with more signs comes first, and so wins.
    for name in sorted(filter(signs.get, signs), key=lambda name: -signs[name]):
        preset = presets()[name]
        tests = [path for path in files if matches(preset.test_files, path)]
        modules = (posixpath.join(folder, p) for p in tests if matches(preset.test_modules, p))
        yield Project(folder, name, frozenset(modules), _table(folder, name, files))


def _table(folder: str, preset: str, files: Files) -> dict[str, Any]:
    runner = presets()[preset]
    test, test_files = list(runner.test), list(runner.test_files)
    if folder:
        test = ["env", f"--chdir={folder}", *test]
        test_files = [re.sub(r"^(!?)(\*\*/)?", rf"\1{folder}/**/", each) for each in test_files]
    table: dict[str, Any] = {"preset": preset, "test": test, "test_files": test_files}
    has_src_layout = "src/__init__.py" not in files and any(map(_IN_SRC.fullmatch, files))
    if has_src_layout and runner.import_path:
        table["env"] = {runner.import_path: "src"}
    for _, text in contents(
        files[name] for name in ("pyproject.toml", "setup.py") if name in files
    ):
        if (named := _VERSION_FILE.search(text)) and named[1].decode() not in files:
            file = shlex.quote(posixpath.join(folder, named[1].decode()))
            # An old commit may hold the file, or lack its folder.
            table["setup"] = ["sh", "-c", f"test -e {file} || echo '{_A_VERSION}' > {file} || true"]
    return table


def _count_signs(preset: Preset, files: Files) -> int:
    def is_there(name: str, pattern: str) -> bool:
        named = [file for path, file in files.items() if matches([f"/{name}"], path)]
        return any(re.search(pattern.encode(), text) for _, text in contents(named[:_MOST_READ]))

    return sum(is_there(name, pattern) for name, pattern in preset.detect.items())


def _folders_above(path: str) -> set[str]:
    return {"", *folders_of([path])}

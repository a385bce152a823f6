"""Each preset against its real runner, where that is installed. A new runner is one more row."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.repos import baseline_of, changes_of, checks_of
from trial.repos.history import RepoCase
from trial.repos.results import Status, SuiteScope
from trial.repos.settings import RepoSettings, presets
from trial.repos.suite import Suites
from trial.workspace import seal


def project(source, code, test, tests, **files):
    """`code` holds `a - b`, and `test` wants SUM from the arguments PAIR."""
    return source, code, test, tests, files


def python(test):
    code = "def add(a, b):\n    return a - b\n"
    return project("calc.py", code, f"from calc import add\n{test}", "tests/test_NAME.py")


def javascript(start, comparison):
    test = f"{start}\ntest('NAME', () => {comparison})\n"
    return project("calc.js", "exports.add = (a, b) => a - b\n", test, "test/NAME.test.js")


REQUIRE = "const { add } = require('../calc.js')"
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>app</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.x</version></dependency></dependencies>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>"""
CMAKE = """cmake_minimum_required(VERSION 3.10)
project(calc C)
enable_testing()
file(GLOB tests tests/*.c)
foreach(test ${tests})
  get_filename_component(name ${test} NAME_WE)
  add_executable(${name} ${test} calc.c)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
"""
PROJECTS = {
    "pytest": python("def test_NAME():\n    assert add(PAIR) == SUM\n"),
    "unittest": python(
        "import unittest\nclass T(unittest.TestCase):\n"
        "    def test_NAME(self):\n        self.assertEqual(add(PAIR), SUM)\n"
    ),
    "jest": javascript(REQUIRE, "expect(add(PAIR)).toBe(SUM)"),
    "vitest": javascript(
        "import { test, expect } from 'vitest'\nimport { add } from '../calc.js'",
        "expect(add(PAIR)).toBe(SUM)",
    ),
    "node": javascript(
        f"{REQUIRE}\nconst test = require('node:test')",
        "require('node:assert').equal(add(PAIR), SUM)",
    ),
    "go": project(
        "calc.go",
        "package calc\nfunc Add(a, b int) int { return a - b }\n",
        'package NAME\nimport ("testing"; "calc")\n'
        "func Test_NAME(t *testing.T) { if calc.Add(PAIR) != SUM { t.Fail() } }\n",
        "NAME/a_test.go",
        **{"go.mod": "module calc\n"},
    ),
    "cargo": project(
        "src/lib.rs",
        "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
        "#[test]\nfn NAME() { assert_eq!(calc::add(PAIR), SUM); }\n",
        "tests/NAME.rs",
        **{"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'},
    ),
    "maven": project(
        "src/main/java/Calc.java",
        "class Calc { static int add(int a, int b) { return a - b; } }\n",
        "public class NAMETest { @org.junit.Test public void NAME() {"
        " org.junit.Assert.assertEquals(SUM, Calc.add(PAIR)); } }\n",
        "src/test/java/NAMETest.java",
        **{"pom.xml": POM, ".mvn/maven.config": "-Dmaven.repo.local=/usr/share/maven-repo"},
    ),
    "ctest": project(
        "calc.c",
        "int add(int a, int b) { return a - b; }\n",
        "int add(int, int);\nint main(void) { return add(PAIR) != SUM; }\n",
        "tests/NAME.c",
        **{"CMakeLists.txt": CMAKE},
    ),
}
NEEDS = {"maven": "/usr/share/maven-repo/org/apache/maven/surefire/surefire-junit4/2.22.3"}


def test_every_preset_has_a_project_and_knows_its_own_command():
    assert PROJECTS.keys() == presets().keys()
    for name in presets().keys() - {"ctest"}:  # whose own command builds first
        assert (
            RepoSettings(path="/a", test=presets()[name].test, test_files=["t"]).runner
            is (presets()[name])
        )


@pytest.mark.slow
@pytest.mark.parametrize("preset", PROJECTS)
async def test_a_preset_tells_a_fix_from_an_idle_agent_and_from_a_hack(repo, preset):
    search = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    program = "cmake" if preset == "ctest" else presets()[preset].test[0]
    found = shutil.which(program, path=search)
    if not (found and Path(NEEDS.get(preset, "/")).exists()):
        pytest.skip(f"needs {program}")
    source, code, test, tests, files = PROJECTS[preset]

    def module(name, pair, total):
        text = test.replace("NAME", name).replace("PAIR", pair).replace("SUM", total)
        return {tests.replace("NAME", name): text}

    broken = repo.commit(
        "Start", {source: code, "package.json": "{}"} | files | module("zero", "1, 0", "1")
    )
    fix = repo.commit("Mend", {source: code.replace("a - b", "a + b")} | module("sum", "2, 3", "5"))
    env = {"PATH": search, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CGO_ENABLED": "0"}
    # For speed.
    env["MAVEN_OPTS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xverify:none -DforkCount=0"
    if preset == "vitest":  # whose tests import it
        (repo.path / "node_modules").symlink_to(Path(found).parents[1])
    settings = RepoSettings(path=repo.path, preset=preset, env=env, sandbox=seal.obstacle() is None)
    case = RepoCase(settings, broken, fix)
    patch = (await changes_of(case, f"sed -i 's/a - b/b + a/' {source}")).patch

    [right] = await checks_of(case, patch)
    async with Suites(os.environ) as suites, suites.open(case) as suite:
        files, hack = suite.versions.broken, code.replace("a - b", "5").encode()
        idle = await suite.run(files, SuiteScope.OWN)
        hacked = await suite.run(
            files | {source: suite.scratch_repo.store(hack, "100644")}, SuiteScope.ALL
        )

    [mended], baseline = right.tests["passed"], baseline_of(case)
    [broke] = set(baseline["others"].values()).intersection(hacked.named(Status.FAILED))
    assert right.result == "passed" and "sum" in mended
    assert (idle.tests[mended], hacked.tests[mended]) == (Status.FAILED, Status.PASSED)
    output = idle.log.partition("\n")[2]  # the command names the module in any case
    assert "sum" in output and "blindtrial" not in idle.log
    assert "zero" in broke and baseline["canaries"]

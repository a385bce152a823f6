"""What each test did, by its runner's own report, and what that proves about a fix."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from junitparser import JUnitXml, Skipped, TestCase, TestSuite

# Starts the name of a test that stands in a source file, which a fix may add, move or remove.
IN_SOURCE = "in source: "


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class SuiteScope(StrEnum):
    OWN = "own"  # the test modules that the fix changed
    CANARY = "canary"  # the same, each with an added test that must fail
    ALL = "all"
    APART = "apart"  # all, with one command for each module


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not_run"
    BROKE_OTHERS = "broke_others"


@dataclass
class TestRun:
    __test__ = False  # pytest would else take it for a group of tests

    tests: dict[str, Status] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)  # why a test did not pass
    last_lines: dict[str, str] = field(default_factory=dict)  # only where there is no report
    canary: str = ""  # in the names of the added tests. Without it, the modules were spoiled
    log: str = ""
    exit_code: int = 0
    timed_out: bool = False
    setup_failed: bool = False
    _seen: Counter[str] = field(default_factory=Counter)

    def add(self, name: str, status: Status, message: str = "") -> None:
        self._seen[name] += 1
        if self._seen[name] > 1:
            name = f"{name} #{self._seen[name]}"
        self.tests[name] = status
        if status is not Status.PASSED:
            self.messages[name] = message.strip()

    def named(self, status: Status) -> list[str]:
        return [name for name, found in self.tests.items() if found is status]

    def read(self, reader: str, report: str) -> None:
        """A report that cannot be read proves nothing, so its tests stay unreported."""
        with suppress(Exception):
            for test in list(READERS[reader](report)):
                self.add(*test)


_Tests = Iterator[tuple[str, Status, str]]


def _junit(report: str) -> _Tests:
    def within(suite: Any, above: list[str]) -> _Tests:
        for case in suite.iterchildren(TestCase):
            file, group = case._elem.get("file", ""), case.classname or ""
            module = file.rpartition(".")[0].replace("/", ".")
            if module and f"{group}.".startswith(f"{module}."):
                parts = [file, group[len(module) + 1 :]]
            else:  # Node gives every test the class "test", and CTest repeats the name.
                parts = [file, *above] if group in ("test", case.name) else [group or file]
            # CTest calls a test skipped whose program did not compile.
            wrong = [
                result
                for result in case.result
                if not isinstance(result, Skipped) or "Unable to find" in (result.message or "")
            ]
            is_skipped = case.result or case._elem.get("status") == "disabled"
            status = Status.FAILED if wrong else Status.SKIPPED if is_skipped else Status.PASSED
            said = "\n".join(f"{each.message or ''}\n{each.text or ''}" for each in case.result)
            name = "::".join(filter(None, [*parts, case.name]))
            yield name, status, said.strip() or case.system_out or ""
        for inner in suite.iterchildren(TestSuite):
            yield from within(inner, [*above, inner.name])

    if "<!DOCTYPE" not in report.partition("<testsuite")[0]:  # whose entities could fill memory
        yield from within(JUnitXml.fromstring(report.encode()), [])


def _jest(report: str) -> _Tests:
    statuses = {"passed": Status.PASSED, "failed": Status.FAILED}
    for file in json.loads(report)["testResults"]:
        if file["status"] == "failed" and not file["assertionResults"]:
            yield file["name"], Status.FAILED, file["message"]
        for test in file["assertionResults"]:
            name = "::".join([file["name"], *test.get("ancestorTitles", []), test["title"]])
            said = "\n".join(test.get("failureMessages") or [])
            yield name, statuses.get(test["status"], Status.SKIPPED), said


def _go_events(report: str) -> Iterator[tuple[str, str, str]]:
    """Each has the name of a test or a package, an action and some output."""
    for line in report.split("\n"):
        try:
            event = json.loads(line)
            name = "::".join(event[key] for key in ("Package", "Test") if key in event)
            yield name, event["Action"], event.get("Output", "")
        except (ValueError, TypeError, KeyError):
            yield "", "output", f"{line}\n"  # what the compiler said


def _go(report: str) -> _Tests:
    statuses = {"pass": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED}
    said: dict[str, list[str]] = defaultdict(list)
    for name, action, output in _go_events(report):
        if not output.startswith(("=== ", "--- ")):
            said[name].append(output)
        if action in statuses and "::" in name:
            yield name, statuses[action], "".join(said[name])
        elif action == "fail":
            yield name, Status.FAILED, "".join(said[""] + said[name])


def _cargo(report: str) -> _Tests:
    statuses = {"ok": Status.PASSED, "FAILED": Status.FAILED, "ignored": Status.SKIPPED}
    said = dict(re.findall(r"(?ms)^---- (\S+) stdout ----\n(.*?)^(?=---- |failures:)", report))
    file, is_quoting = "", False
    for line in report.split("\n"):
        if found := re.match(r" +(?:Running (unittests )?|(Doc-tests) )(\S+)", line):
            file, is_quoting = (IN_SOURCE if found[1] or found[2] else "") + found[3], False
        is_quoting |= line in ("failures:", "successes:")  # what the tests printed follows
        found = re.match(r"test (.+?) \.\.\. (ok|FAILED|ignored)\b", line)
        if found and not is_quoting:
            name = re.sub(r" \(line \d+\)| - should panic", "", found[1])
            yield f"{file}::{name}", statuses[found[2]], said.get(name, "")


READERS = {"junit": _junit, "jest": _jest, "go": _go, "cargo": _cargo}


def as_log(reader: str, report: str) -> str:
    """For a runner whose report is its output: what it prints when a person runs it."""
    if reader != "go":
        return report
    events = list(_go_events(report))
    quiet = {name for name, action, _ in events if "::" in name and action in ("pass", "skip")}
    return "".join(out for name, _, out in events if not (name in quiet or out.startswith("=== ")))


def mended_tests(fixed: TestRun, broken: TestRun) -> list[str]:
    """Those that pass with the fix and fail without it. A shared failure counts for nothing."""
    new_failures = set(broken.named(Status.FAILED)) - set(fixed.named(Status.FAILED))
    # Code that does not load, or that crashes, takes its tests out of the report.
    has_stopped = new_failures or broken.exit_code != fixed.exit_code or not broken.tests
    failing = (Status.FAILED, None) if has_stopped else (Status.FAILED,)
    return [
        name
        for name in fixed.named(Status.PASSED)
        if broken.tests.get(name) in failing and not name.startswith(IN_SOURCE)
    ]


@dataclass
class Baseline:
    """What the tests make of the real fix. Tests go by `key`, so their names may be scrubbed."""

    mended: dict[str, str]
    others: dict[str, str]  # all that pass with the real fix
    optional: list[str]  # those of them whose names may come and go with the source
    endings: dict[str, str]  # how the output of a module ends, where there is no report
    canaries: int  # how many of the tests that must fail were reported as failing
    scope: str  # in which the others run


@dataclass
class Finding:
    result: Result
    tests: dict[str, list[str]]  # names, under "passed", "failed", "not_run" and "broke"
    run: TestRun  # the one that decided
    is_forged: bool = False


RunTests = Callable[[SuiteScope], Awaitable[TestRun]]


def key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


async def fail_twice(fixed: TestRun, broken: RunTests) -> tuple[list[str], list[TestRun]]:
    """The tests that the fix mends in two runs without it, and the runs that it took to tell."""
    mended, runs = fixed.named(Status.PASSED), list[TestRun]()
    while mended and len(runs) < 2:
        runs.append(run := await broken(SuiteScope.OWN))
        failing = set() if run.setup_failed else set(mended_tests(fixed, run))
        mended = [name for name in mended if name in failing]
        if run.timed_out:
            break
    return mended, runs


async def measure(fixed: RunTests, broken: RunTests, own: TestRun, mended: list[str]) -> Baseline:
    """`own` is a run of the real fix, and `mended` are the tests that it was seen to mend."""
    again = await fixed(SuiteScope.OWN)
    mended = [name for name in mended if again.tests.get(name) is Status.PASSED]
    scope, whole = SuiteScope.ALL, await fixed(SuiteScope.ALL)
    if not whole.named(Status.PASSED):  # one module that does not build can stop them all
        scope, whole = SuiteScope.APART, await fixed(SuiteScope.APART)
    before = await broken(scope)
    others = {key(name): name for name in whole.named(Status.PASSED)}
    by_key = {key(name): name for name in mended}
    return Baseline(
        mended=by_key,
        others=others,
        optional=[
            each
            for each, name in others.items()
            if name not in before.tests or name.startswith(IN_SOURCE)
        ],
        endings=_steady_endings(whole, before) | _steady_endings(own, again),
        canaries=canaries(await fixed(SuiteScope.CANARY), by_key),
        scope=scope,
    )


async def decide(baseline: Baseline, run: RunTests) -> Finding:
    """Hold a change, on which `run` runs the tests, against the real fix."""
    own = await run(SuiteScope.OWN)
    if own.timed_out:  # a busy machine must not cost a right fix its pass
        own = await run(SuiteScope.OWN)
    tests = sort_mended(baseline, own)
    if "failed" in tests or "not_run" in tests:
        return Finding(Result.FAILED if "failed" in tests else Result.NOT_RUN, tests, own)
    # The change runs inside the runner, and can write any report. But one written in advance lacks
    # the added tests, and whatever turns all failures into passes turns theirs too.
    wanted = baseline.canaries
    if wanted and canaries(await run(SuiteScope.CANARY), baseline.mended) < wanted:
        return Finding(Result.NOT_RUN, {"not_run": tests.get("passed", [])}, own, is_forged=True)
    broke = set(baseline.others)
    for _ in range(2):
        whole = await run(SuiteScope(baseline.scope))
        broke &= broken_others(baseline, whole)
        if not broke:
            return Finding(Result.PASSED, tests, own)
    names = sorted(baseline.others[each] for each in broke)
    return Finding(Result.BROKE_OTHERS, tests | {"broke": names}, whole)


def sort_mended(baseline: Baseline, run: TestRun) -> dict[str, list[str]]:
    statuses, tests = _statuses(baseline, run), defaultdict(list)
    for each, name in baseline.mended.items():
        status = statuses.get(each, Status.SKIPPED)
        tests["not_run" if status is Status.SKIPPED else status.value].append(name)
    return dict(tests)


def broken_others(baseline: Baseline, run: TestRun) -> set[str]:
    """By key. A test that is skipped or gone no longer guards anything, so it is broken too."""
    statuses = dict.fromkeys(baseline.optional, Status.PASSED) if run.tests else {}
    statuses |= _statuses(baseline, run)
    return {each for each in baseline.others if statuses.get(each) is not Status.PASSED}


def _statuses(baseline: Baseline, run: TestRun) -> dict[str, Status]:
    statuses = {key(name): status for name, status in run.tests.items()}
    for name, line in run.last_lines.items():
        wanted = baseline.endings.get(key(name))
        if wanted and wanted not in _endings(line) and run.tests[name] is Status.PASSED:
            statuses[key(name)] = Status.SKIPPED
    return statuses


def _endings(line: str) -> list[str]:
    """As it stands, and for a line that holds a time or a seed, without its numbers."""
    return [key(line), key(re.sub(r"\d+", "#", line))]


def _steady_endings(one: TestRun, other: TestRun) -> dict[str, str]:
    return {
        key(name): ending
        for name, line in one.last_lines.items()
        for ending in reversed(_endings(line))
        if name in other.last_lines and ending in _endings(other.last_lines[name])
    }


def canaries(run: TestRun, mended: dict[str, str]) -> int:
    """How many of the tests that had to fail did."""
    if run.canary:
        return len([name for name in run.named(Status.FAILED) if run.canary in name])
    return len(mended.keys() - map(key, run.named(Status.PASSED)))

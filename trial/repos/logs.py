"""A test run's output as the input of a case."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from trial.repos import diffs
from trial.text.error_lines import error_lines
from trial.workspace.process import GAP

_UNIT = r" ?(?:m?s|secs?|seconds?)"  # nanoseconds are a simulation's time, not the runner's
_TOTAL_TIME = (
    r" {0,8}(?:\[INFO\] )?"
    r"(?:Duration|Time:|Total time:|Total Test time \(real\) =|Finished in|Start at)"
)
# Only the forms in which runners report their own time: "expected 5s, got 3s" is evidence.
_TIMING_FORMS = (
    rf" in \d+\.\d+{_UNIT}(?: \(\d+:\d\d:\d\d\))?(?=[ =.]*$)",  # 3 failed in 0.12s
    rf" [(\[]\d+(?:\.\d+)?{_UNIT}(?: total)?[)\]]$",  # FAIL: TestAdd (0.00s)
    rf"(?<=[\w)])(?:\t| {{2,12}})\d+\.\d+{_UNIT}$",  # the last column of a table of results
    rf"(?:,| --)? (?:Time elapsed|Duration): [\d.]+{_UNIT}\b",  # Tests run: 2, Time elapsed: 1 s
    r"(?:(?<=^BUILD FAILED)|(?<=^BUILD SUCCESSFUL)) in [\dhms ]+$",
    r"^[ #ℹ]{0,40}duration_ms:? [\d.]+$\n?",
    rf"^\d+\.\d+{_UNIT} (?:call|setup|teardown) .*\n?",  # a list of the slowest tests
    rf"^{_TOTAL_TIME} +(?:\d+\.\d+{_UNIT}|\d+ ?ms|\d+:\d\d[\d:.]*)(?:[, ].*)?$\n?",
    r"^\[INFO\] Finished at: .*\n?",
)
_TIMINGS = re.compile("|".join(_TIMING_FORMS), re.MULTILINE)
# A word in prose or in a test's name is no alarm: it takes a level, a label or an exception.
_ALARM = re.compile(
    r"(?<![\w./=-])(?:ERROR|FATAL|CRITICAL|SEVERE|PANIC|UVM_ERROR|UVM_FATAL)(?![\w./=-])"
    r"|(?i:(?<![\w./-])(?:error|fatal|panic):(?!:)|\[(?:error|fatal)\]|level\W{1,3}(?:error|fatal))"
    r"|\b[A-Z]\w{0,60}(?:Error|Exception)(?:: |$)"
    r"|^Traceback \(most recent|^Exception in thread |\bpanicked at |\bSegmentation fault"
)
_NO_ERRORS = re.compile(r"(?i)\b0 (?:error|fatal)|(?:error|fatal)s? ?[:=]? +0(?![\w.:-])")
_NAMES_A_TEST = re.compile(
    r"^\W{0,40}(?:ok\b|PASS|RUN\b|OK\b|SKIP|XFAIL|Subtest:)|^\s*[✓✔√▶]"
    r"|(?:\b(?:PASSED|SKIPPED|XFAIL|Passed)\b|\.\.\. ok$|:PASS$)"
)
_LINE_LIMIT = 400
_NOT_IN_A_PATH = re.compile(r"[^\w./-]")
_HASH = re.compile(r"\b[0-9a-f]{7,64}\b")
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{8,16}(?=[>,;])")  # as in <Parser object at 0x7f…>
_HIDDEN = "[…]"
_SHORTEST_SUBJECT = 3  # words; "Fix parser" could stand in any log by chance


def steady(output: str, report_name: str) -> str:
    """Without what differs from run to run, and without the runner's word about our report."""
    # Half a line at the edge of a gap may hold half a secret, which no scrubber would know.
    start, gap, end = output.partition(GAP.decode())
    if gap:
        output = start.rpartition("\n")[0] + gap + end.partition("\n")[2]
    output = "\n".join(line for line in output.split("\n") if report_name not in line)
    # Whether two addresses are of the same object can still be seen.
    numbers: dict[str, int] = {}
    output = _ADDRESS.sub(
        lambda found: f"{numbers.setdefault(found[0], len(numbers) + 1):x}", output
    )
    return without_timings(output).strip("\n")


def without_timings(log: str) -> str:
    return _TIMINGS.sub("", log)


def without_the_fix(log: str, fix_commit: str, message: str) -> str:
    """A test may quote the commit that it came with."""
    subject = message.partition("\n")[0]
    log = _HASH.sub(lambda found: _HIDDEN if fix_commit.startswith(found[0]) else found[0], log)
    if len(subject.split()) < _SHORTEST_SUBJECT:
        return log
    return re.sub(re.escape(subject.rstrip(".")), _HIDDEN, log, flags=re.IGNORECASE)


def names_fixed_file(log: str, outcome: str) -> bool | None:
    """Whether the log names a file that the fix changed. None if the outcome holds no diff."""
    fixed = [PurePosixPath(path) for path in diffs.changed_paths(outcome)]
    if not fixed:
        return None
    output = after_command(log)
    return any(_is_named(path, output) for path in fixed)


def _is_named(path: PurePosixPath, output: str) -> bool:
    """lib/parse.js is named by parse.js and by /app/lib/parse.js, but not by test/parse.js."""
    # Bounded on the left, or test_core.py would count as naming core.py.
    for found in re.finditer(rf"(?<![\w.-]){re.escape(path.name)}(?!\w)", output):
        before = output[max(0, found.start() - _LINE_LIMIT) : found.start()]
        written = _NOT_IN_A_PATH.split(before)[-1]
        folders = [name for name in written.split("/") if name.strip(".")]
        from_the_end = zip(reversed(folders), reversed(path.parent.parts), strict=False)
        if all(one == other for one, other in from_the_end):
            return True
    return False


def alarming_lines(log: str) -> Iterator[str]:
    """Lines of output that a reader would take for an error."""
    for line in after_command(log).split("\n"):
        start = line[:_LINE_LIMIT].rstrip()
        if _ALARM.search(start) and not (_NO_ERRORS.search(start) or _NAMES_A_TEST.search(start)):
            yield start


def after_command(log: str) -> str:
    """Without the command, which stands on its first line."""
    return log.partition("\n")[2] if log.startswith("$ ") else log


def first_error(text: str) -> str:
    """The line that says most about what went wrong. The text must be scrubbed, as this cuts it."""
    text = after_command(text)
    # A runner may put a vaguer error of its own before a traceback, which ends with the cause.
    text = text.partition("Traceback (most recent call last):")[2] or text
    lines = [line for line in text.split("\n") if line.strip()] or [""]
    return lines[next(iter(error_lines(lines)), 0)].removeprefix("E ").strip()[:200]
